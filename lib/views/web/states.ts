import type { PauseView } from "../../service/access/pauses.ts";
import { type Row, type State, statesOf } from "../../service/queries/web/fleet.ts";
import { shortTime } from "../common/text.ts";
import { badge, type Tone } from "../html/elements.ts";
import { type Content, html, joined } from "../html/html.ts";
import { describeCause, withToken } from "../status.ts";
import { applicationLink, time } from "./parts.ts";

export const STATE_NAMES: Record<State, { readonly text: string; readonly tone: Tone }> = {
  failing: { text: "Failing", tone: "bad" },
  degraded: { text: "Degraded", tone: "bad" },
  "out-of-sync": { text: "Out of sync", tone: "warning" },
  stale: { text: "Stale inputs", tone: "warning" },
  waiting: { text: "Waiting", tone: "info" },
  syncing: { text: "Syncing", tone: "info" },
  paused: { text: "Paused", tone: "warning" },
};

export function stateBadges(row: Row): Content {
  const badges = statesOf(row).map((state) => badge(STATE_NAMES[state].tone, STATE_NAMES[state].text));
  if (row.record.removal) badges.push(badge("warning", "Being removed"));
  return badges.length > 0 ? joined(badges, " ") : calmBadge(row);
}

/** Reviews can show drift, but never that there is none. Only a sync can. */
function calmBadge({ record, summary }: Row): Content {
  if (summary.sync === "Synced") return badge("good", "Synced");
  return badge("quiet", record.published ? "No drift seen" : "Not planned yet");
}

/** The CLI's description of a cause, with the time formatted for the web. */
export function causeOf(cause: Parameters<typeof describeCause>[0]): Content {
  const words = describeCause(cause);
  const at = shortTime(cause.at);
  const place = words.lastIndexOf(at);
  return [words.slice(0, place), time(cause.at), words.slice(place + at.length)];
}

export function describePause({ kind, name, until, by, token, reason }: PauseView): Content {
  const subject = kind === "application" ? applicationLink(name) : `cluster ${name}`;
  return html`${subject} until ${time(until)}, ${withToken(token)}by <bdi>${by}</bdi>: <bdi>${reason}</bdi>`;
}
