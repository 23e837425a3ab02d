import { gzipSync } from "node:zlib";
import { invalidInput } from "../../base/failure.ts";
import { stringifyJson } from "../../base/json.ts";
import type { GuardWriter } from "../../service/state/guard-store.ts";
import { claimAttributes, clusterKey, objectItemKey } from "./guard-reader.ts";
import { number, type Table, text, unlessSuperseded, updateAttributes } from "./table.ts";

export function guardWriter(table: Table): GuardWriter {
  function claimUpdate(application: string, fence: number) {
    const { claim, since, released, fence: attribute } = claimAttributes(application);
    return {
      names: { "#claim": claim, "#since": since, "#released": released },
      fence: [attribute, fence] as const,
    };
  }

  return {
    async putClaim(object, claim, fence) {
      const write = updateAttributes(table, objectItemKey(object), {
        ...claimUpdate(claim.application, fence),
        set: "#claim = :claim, #since = if_not_exists(#since, :fence)",
        // Reviews stop updating `sighted` once nothing is watched, so it would go stale.
        remove: claim.watched ? "#released" : "#released, sighted",
        values: { ":claim": { B: gzipSync(stringifyJson(claim)) } },
      });
      await unlessSuperseded(write).catch((error) => {
        if (!(error instanceof Error && /item size/i.test(error.message))) throw error;
        throw invalidInput(`${claim.file}: a ${claim.kind} there is claimed by too many other applications`);
      });
    },

    releaseClaim: (object, application, fence, now) =>
      unlessSuperseded(
        updateAttributes(table, objectItemKey(object), {
          ...claimUpdate(application, fence),
          set: "#released = :now",
          // Nothing is observed of an object that nobody claims, so these would go stale.
          remove: "#claim, #since, observed, sighted",
          values: { ":now": number(Math.floor(now / 1000)) },
        }),
      ),

    putClusterSettings: (cluster, settings, fence) =>
      unlessSuperseded(
        updateAttributes(table, clusterKey(cluster), {
          set: "settings = :settings",
          values: { ":settings": text(JSON.stringify(settings)) },
          fence: ["fence", fence],
        }),
      ),
  };
}
