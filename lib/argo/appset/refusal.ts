import { attempt, Failure, within } from "../../base/failure.ts";
import type { Json } from "../../base/json.ts";
import { hasTags } from "../../gotemplate/renderer.ts";
import { UNMETERED } from "../../gotemplate/runtime/context.ts";
import { checkedSources, sourcesOf, toApplicationSpec } from "../application/application.ts";
import { toSetSpec } from "./application-set.ts";
import { compileApplication, templateOf } from "./application-template.ts";
import { checkGenerators } from "./check.ts";
import { indexByKeys } from "./combine.ts";
import { rendererFor } from "./expand.ts";
import { listRows } from "./generators/list.ts";
import { allNodes, childrenOf, isFinal, mergeKeysOf, topNodes } from "./nodes.ts";
import { selected } from "./rows.ts";

/**
 * Why an Application or ApplicationSet is invalid, judged by its spec alone. A feature that only driftgate lacks does
 * not count, since Argo CD may support it.
 */
export function reasonToRefuse(
  kind: "Application" | "ApplicationSet",
  spec: Json | undefined,
): string | undefined {
  const outcome = attempt(() =>
    kind === "Application" ? checkedSources(toApplicationSpec(spec)) : checkSet(spec),
  );
  return outcome instanceof Failure && outcome.kind !== "unsupported" ? outcome.message : undefined;
}

function checkSet(written: Json | undefined): void {
  const spec = toSetSpec(written);
  // Templates are only parsed here.
  const renderer = rendererFor(spec, UNMETERED);
  checkGenerators(spec, renderer);

  for (const node of allNodes(spec)) {
    const lists = (node.kind === "merge" ? childrenOf(node) : [node]).filter(({ kind }) => kind === "list");
    for (const list of lists.filter((each) => isFinal(each, [each.spec, each.selector ?? null]))) {
      const rows = within(list.place, () => listRows(list.spec, !!spec.goTemplate)).map((row) => ({
        row,
        parts: [],
      }));
      if (list !== node && isFinal(node, node.spec.mergeKeys))
        within(list.place, () => indexByKeys(selected(list, rows), mergeKeysOf(node)));
    }
  }

  for (const node of topNodes(spec)) {
    compileApplication(spec, "", node, renderer);
    // A patch can add sources, and a tag can name any ref, or no chart.
    const template = templateOf(spec, node).spec;
    if (spec.templatePatch || sourcesOf(template).some(({ ref, chart }) => hasTags(ref) || hasTags(chart)))
      continue;
    within("template", () => checkedSources(template));
  }
}
