import type { Inspected, ObjectRow } from "../../service/queries/web/application.ts";
import type { Page } from "../../service/queries/web/paging.ts";
import { inApplication } from "./application-frame.ts";
import type { View } from "./document.ts";
import { type Content, html, joined } from "./html.ts";
import {
  amountOf,
  aside,
  badge,
  code,
  commit,
  empty,
  hiddenField,
  objectLink,
  pager,
  quiet,
  searchBox,
  type Tone,
  table,
} from "./parts.ts";

const HEALTH: Record<string, Tone> = { Healthy: "good", Degraded: "bad", Missing: "warning" };

export function objectsView(inspected: Inspected, rows: Page<ObjectRow>, search: string | undefined): View {
  const application = inspected.summary.name;
  return inApplication(
    inspected,
    "objects",
    html`<form class="filter" role="search">
      ${hiddenField("application", application)}${searchBox(search, "Kind, namespace, name or file")}
      <button>Filter</button>
    </form>`,
    rows.total === 0
      ? empty(search ? "No object matches." : "Git owns no object through this application.")
      : [
          html`<p>${quiet(`${amountOf(rows.total, "object")}. Each one's page says who owns its fields.`)}</p>`,
          table("Objects", rows.items, {
            Object: ({ object }) => objectLink(object),
            State: stateOf,
            Version: ({ object }) => code(object.apiVersion),
            File: ({ object }) => code(object.file),
            Commit: ({ object }) => commit(object.commit),
          }),
        ],
    pager(rows, { application, search }),
  );
}

function stateOf({ drift, sharedWith, surveyed }: ObjectRow): Content {
  const { status, health } = surveyed ?? {};
  const badges = [
    drift.length > 0 && badge("warning", drift.every(({ field }) => field) ? "Drifted" : "Deleted"),
    status === "Synced" && drift.length === 0 && badge("good", "Synced"),
    status === "OutOfSync" && badge("warning", "Out of sync"),
    status === "Unknown" && badge("warning", "Not read"),
    health && badge(HEALTH[health.status] ?? "info", health.status),
    sharedWith.length > 0 && badge("warning", "Shared"),
  ].filter(Boolean);
  return [joined(badges, " "), health && "message" in health && health.message && aside(health.message)];
}
