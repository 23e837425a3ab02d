import type { HealthCheck } from "../../argo/installation/rule-settings.ts";
import { at, type JsonObject, objectAt, textAt } from "../../base/json.ts";
import type { Lua } from "../../base/lua.ts";
import { applicationId } from "../../kube/identity.ts";
import { annotation } from "../../kube/manifest.ts";
import { builtInHealth } from "./health.ts";
import { checkFor, healthFromScript } from "./script.ts";
import { BEING_DELETED, type Health } from "./status.ts";

const IGNORE_ANNOTATION = "argocd.argoproj.io/ignore-healthcheck";

const OUTCOMES = {
  Healthy: "succeeded",
  Degraded: "failed",
  Unknown: "failed",
  Missing: "running",
  Progressing: "running",
  Suspended: "running",
} as const;

/** Judges live objects by the Lua checks of `argocd-cm`, and else by the built-in checks. */
export type HealthJudge = {
  /** What a wave waits for. Undefined for an object that has no notion of health. */
  of(live: JsonObject): Promise<Health | undefined>;
  /** What counts towards the health of the application. */
  inStatus(live: JsonObject): Promise<Health | undefined>;
  /** A hook that has ended keeps its outcome while it is deleted, as a Job is after its time to live. */
  hookOutcome(live: JsonObject): Promise<"running" | "succeeded" | "failed">;
};

type JudgeContext = {
  /** The id of the application whose objects are judged. */
  readonly application: string;
  readonly checks: readonly HealthCheck[];
  readonly lua: Lua;
  readonly now: () => number;
  /** An Application with the status that driftgate has for it. */
  readonly applicationNamed: (id: string) => Promise<JsonObject | undefined>;
};

export function createHealthJudge({
  application,
  checks,
  lua,
  now,
  applicationNamed,
}: JudgeContext): HealthJudge {
  const judged = new WeakMap<JsonObject, Promise<Health | undefined>>();

  function reported(live: JsonObject): Promise<Health | undefined> {
    const health = judged.get(live) ?? judge(live);
    judged.set(live, health);
    return health;
  }

  async function judge(live: JsonObject): Promise<Health | undefined> {
    const check = checkFor(live, checks);
    if (!check) return builtInHealth(live);
    // Under sync, no Argo CD writes the status of a child Application.
    const child = idIfApplication(live);
    const status = objectAt(child && (await applicationNamed(child)), "status");
    const object = status.health ? { ...live, status } : live;
    return healthFromScript(await lua.run({ ...check, object, now: now() }), check, object);
  }

  async function of(live: JsonObject): Promise<Health | undefined> {
    // An application that manages itself would wait for its own health.
    if (idIfApplication(live) === application) return undefined;
    return at(live, "metadata", "deletionTimestamp") ? BEING_DELETED : reported(live);
  }

  return {
    of,
    inStatus: async (live) => (annotation(live, IGNORE_ANNOTATION) === "true" ? undefined : of(live)),
    hookOutcome: async (live) => OUTCOMES[(await reported(live))?.status ?? "Healthy"],
  };
}

function idIfApplication(live: JsonObject): string | undefined {
  if (live.kind !== "Application" || !textAt(live, "apiVersion")?.startsWith("argoproj.io/"))
    return undefined;
  const { namespace, name } = objectAt(live, "metadata");
  return applicationId({ namespace: `${namespace}`, name: `${name}` });
}
