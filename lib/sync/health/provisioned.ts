import { type JsonObject, listAt, textAt } from "../../base/json.ts";
import {
  conditionOf,
  countAt,
  degraded,
  generationOf,
  HEALTHY,
  type Health,
  progressing,
  UNOBSERVED,
} from "./status.ts";

// Health of the kinds that wait for a controller to provide something, such as a volume or an address.

export function namespaceHealth(live: JsonObject): Health {
  return textAt(live, "status", "phase") === "Terminating" ? progressing("it is being deleted") : HEALTHY;
}

export function claimHealth(live: JsonObject): Health {
  const phase = textAt(live, "status", "phase");
  if (phase === "Lost") return degraded("its volume is lost");
  return phase === "Bound" ? HEALTHY : progressing("it is not bound to a volume");
}

export function ingressHealth(live: JsonObject): Health {
  const hasAddress = listAt(live, "status", "loadBalancer", "ingress").length > 0;
  return hasAddress ? HEALTHY : progressing("its load balancer has no address");
}

export function serviceHealth(live: JsonObject): Health {
  return textAt(live, "spec", "type") === "LoadBalancer" ? ingressHealth(live) : HEALTHY;
}

export function apiServiceHealth(live: JsonObject): Health {
  if (conditionOf(live, "Available", "True")) return HEALTHY;
  return progressing("it is not available", conditionOf(live, "Available"));
}

export function definitionHealth(live: JsonObject): Health {
  const clash = conditionOf(live, "NamesAccepted", "False");
  if (clash) return degraded("its names are not accepted", clash);
  if (!conditionOf(live, "Established", "True"))
    return progressing("it is not established", conditionOf(live, "Established"));
  const violation = conditionOf(live, "NonStructuralSchema", "True");
  return violation ? degraded("its schema is not structural", violation) : HEALTHY;
}

export function customHealth(live: JsonObject): Health | undefined {
  const ready = conditionOf(live, "Ready");
  const observed = [live.status, ready].flatMap((holder) => countAt(holder, "observedGeneration") ?? []);
  if (observed.some((generation) => generation < generationOf(live))) return UNOBSERVED;
  if (!ready) return observed.length > 0 ? HEALTHY : undefined;
  // Controllers report Ready=False while they are still working, so it does not mean failure.
  return textAt(ready, "status") === "True" ? HEALTHY : progressing("it is not ready", ready);
}
