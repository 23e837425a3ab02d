import { at, type Json, type JsonObject, listAt, objectAt, textAt } from "../../base/json.ts";
import {
  conditionOf,
  countAt,
  degraded,
  generationOf,
  HEALTHY,
  type Health,
  progressing,
  UNOBSERVED,
  UNREPORTED,
} from "./status.ts";
import { type Sign, signsOfReadiness } from "./well-known.ts";

const READY_IF_SAID: Sign = { by: "condition", type: "Ready", optional: true };

/**
 * The health of a custom resource that has no check of its own. Many kinds never get a status, so only a well-known
 * kind is waited for before it has one.
 */
export function customHealth(live: JsonObject): Health | undefined {
  const signs = signsOfReadiness(live);
  const ready = conditionOf(live, "Ready");
  if (signs.length === 0 && !ready && countAt(live, "status", "observedGeneration") === undefined)
    return undefined;
  if (isBehind(live.status, live)) return UNOBSERVED;
  return firstUnhealthy((signs.length > 0 ? signs : [READY_IF_SAID]).map((sign) => healthBy(sign, live)));
}

function healthBy(sign: Sign, live: JsonObject): Health {
  switch (sign.by) {
    case "condition": {
      const condition = conditionOf(live, sign.type);
      if (!condition) return sign.optional ? HEALTHY : UNREPORTED;
      return isBehind(condition, live) ? UNOBSERVED : healthByCondition(condition);
    }
    case "field":
      return healthByField(sign, live);
    case "parents":
      return routeHealth(live);
    case "status":
      return Object.keys(objectAt(live, "status")).length > 0 ? healthBy(READY_IF_SAID, live) : UNREPORTED;
  }
}

/** Whether a status or a condition says that it describes an earlier spec. */
function isBehind(report: Json | undefined, live: JsonObject): boolean {
  return (countAt(report, "observedGeneration") ?? Number.POSITIVE_INFINITY) < generationOf(live);
}

function firstUnhealthy(healths: readonly Health[]): Health {
  return healths.find(({ status }) => status !== "Healthy") ?? HEALTHY;
}

/** Controllers report a false condition while they are still working, so it does not mean failure. */
function healthByCondition(condition: Json): Health {
  return textAt(condition, "status") === "True" ? HEALTHY : progressing("it is not ready", condition);
}

function healthByField({ path, healthy, failed }: Sign & { by: "field" }, live: JsonObject): Health {
  const value = at(live, "status", ...path.split("."));
  if (value === undefined || value === "") return UNREPORTED;
  if (healthy.includes(`${value}`)) return HEALTHY;
  return failed.includes(`${value}`)
    ? degraded(`status.${path} is ${value}`)
    : progressing(`status.${path} is not ${healthy.join(" or ")}`, { reason: value });
}

/** A route of the Gateway API has a list of conditions for each Gateway that it is attached to. */
function routeHealth(live: JsonObject): Health {
  const conditions = listAt(live, "status", "parents")
    .flatMap((parent) => listAt(parent, "conditions"))
    .filter((condition) =>
      ["Accepted", "Programmed", "ResolvedRefs"].includes(textAt(condition, "type") ?? ""),
    );
  if (conditions.length === 0) return UNREPORTED;
  // A Gateway that the route has left may keep its old entry for ever.
  const current = conditions.filter((condition) => !isBehind(condition, live));
  return current.length > 0 ? firstUnhealthy(current.map(healthByCondition)) : UNOBSERVED;
}
