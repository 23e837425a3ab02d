import type { HealthCheck } from "../../argo/installation/rule-settings.ts";
import { unlessFailing } from "../../base/failure.ts";
import { compileGlob } from "../../base/glob.ts";
import { type JsonObject, listAt, textAt } from "../../base/json.ts";
import type { LuaResult } from "../../base/lua.ts";
import { printable } from "../../base/printable.ts";
import { splitApiVersion } from "../../kube/manifest.ts";
import { HEALTH_WORST_FIRST, type Health, REASON } from "./status.ts";

const MAX_MESSAGE_LENGTH = 300;

/** The words of Lua's own run-time errors. */
const ERROR_WORDS = `script line a attempt to index call concatenate compare perform arithmetic on get length of field global
  local upvalue method constant nil boolean number string table function value values with two bad argument expected got
  no for iterator initial limit step must be is stack overflow C assertion failed module not found invalid malformed pattern`;

/** The check for the object's kind. A check that names the kind wins over a wildcard, and a longer wildcard over a shorter. */
export function checkFor(live: JsonObject, checks: readonly HealthCheck[]): HealthCheck | undefined {
  const { group } = splitApiVersion(textAt(live, "apiVersion") ?? "");
  const subject = group ? `${group}/${live.kind}` : `${live.kind}`;
  return (
    checks.find(({ key }) => key === subject) ??
    checks
      .filter(({ key }) => unlessFailing(() => compileGlob(key)(subject)))
      .sort((a, b) => b.key.length - a.key.length)[0]
  );
}

/** What a run of the check says of the object. A check that gives no verdict makes the health `Unknown`. */
export function healthFromScript(result: LuaResult, check: HealthCheck, live: JsonObject): Health {
  const unknown = (fault: string): Health => ({
    status: "Unknown",
    message: printable(`the health check for ${check.key} in argocd-cm ${fault}`).slice(
      0,
      MAX_MESSAGE_LENGTH,
    ),
  });
  switch (result.kind) {
    case "exhausted":
      return unknown(`reached its limit of ${result.limit}`);
    case "not-compiled":
      return unknown(`does not compile: ${withLine(result.message)}`);
    case "failed": {
      const cause = safeStart(withLine(result.message), `${check.script} ${ERROR_WORDS}`);
      const needsLibraries = !check.useOpenLibs && /global '(?:string|math)'|method '/.test(cause);
      return unknown(`failed${cause && `: ${cause}`}${needsLibraries ? "; it may need useOpenLibs" : ""}`);
    }
    case "returned": {
      const status = HEALTH_WORST_FIRST.find((each) => each === result.status);
      if (!status)
        return unknown(`returned ${result.status ? "a status that Argo CD does not have" : "no status"}`);
      const reasons = reasonsIn(live, result.message);
      const message = safeStart(result.message, `${check.script} ${reasons.join(" ")}`);
      if (message || status === "Healthy") return { status, ...(message && { message }) };
      const reason = reasons[0] ? ` (${reasons[0]})` : "";
      return { status, message: `its health check says so${reason}` };
    }
  }
}

const withLine = (message: string) => message.replace(/^script:(\d+):/, "line $1:");

/** The status's one-word reasons and phase that the message is about. */
function reasonsIn(live: JsonObject, message: string): string[] {
  const conditions = listAt(live, "status", "conditions").filter((condition) =>
    ["message", "reason", "type"].some((field) => message.includes(textAt(condition, field) || "\0")),
  );
  return [
    ...["reason", "type"].flatMap((field) => conditions.map((condition) => textAt(condition, field))),
    textAt(live, "status", "phase"),
    textAt(live, "status", "state"),
  ].flatMap((word) => (word && REASON.test(word) ? word : []));
}

/**
 * A script may copy any of the object's text into its message, and that text may quote a secret. So the message is cut
 * at the first word that is neither in the `known` text nor a count.
 */
function safeStart(message: string, known: string): string {
  const wordsOf = (text: string) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const knownWords = new Set<string>(wordsOf(known));
  const parts = message.slice(0, MAX_MESSAGE_LENGTH).split(/\s+/).filter(Boolean);
  const end = parts.findIndex(
    (part) => !wordsOf(part).every((word) => knownWords.has(word) || /^\d{1,3}$/.test(word)),
  );
  if (end === 0) return "";
  return printable(end === -1 ? parts.join(" ") : `${parts.slice(0, end).join(" ")} ...`);
}
