import { remember } from "../../base/concurrency.ts";
import { stringifyJson } from "../../base/json.ts";
import type { ApplicationPlan, Plan } from "../../plan/model/plan.ts";
import type { Resource } from "../../plan/model/resource.ts";

// Lambda returns 6 MB at most, and escapes the body once more.
const PAGE_BYTES = 2_000_000;
const PAGE_CHARACTERS = 900_000;

const sizeOf = (value: unknown) => Buffer.byteLength(stringifyJson(value));

/** `offset` counts resources. An application without any counts as one. An application may continue on the next page. */
export function planPage<Whole extends Plan>(plan: Whole, offset: number): Whole & { nextOffset?: number } {
  const rows = plan.applications.flatMap((application): [ApplicationPlan, Resource?][] =>
    application.resources.length > 0
      ? application.resources.map((resource) => [application, resource])
      : [[application]],
  );
  const page = new Map<ApplicationPlan, Resource[]>();
  let [next, bytes] = [offset, sizeOf({ ...plan, applications: [] })];
  for (const [application, resource] of rows.slice(offset)) {
    const added = resource ? [withinPage(resource)] : [];
    bytes += sizeOf(added) + (page.has(application) ? 0 : sizeOf({ ...application, resources: [] }));
    if (bytes > PAGE_BYTES && next > offset) break;
    remember(page, application, () => []).push(...added);
    next++;
  }
  const applications = [...page].map(([application, resources]) => ({ ...application, resources }));
  return { ...plan, applications, ...(next < rows.length && { nextOffset: next }) };
}

function withinPage(resource: Resource): Resource {
  if (sizeOf(resource) <= PAGE_BYTES) return resource;
  const warning = `its ${resource.changes.length} changes are too large for a page of JSON; the text has them`;
  return { ...resource, changes: [], warnings: [...(resource.warnings ?? []), warning] };
}

/** `offset` counts characters. A page ends with a line, if it holds the end of one. */
export function textPage(whole: string, offset: number): { text: string; nextOffset?: number } {
  const most = whole.slice(offset, offset + PAGE_CHARACTERS);
  if (offset + most.length >= whole.length) return { text: most };
  const text = most.slice(0, most.lastIndexOf("\n") + 1) || most;
  return { text, nextOffset: offset + text.length };
}
