import type { FieldPath } from "../base/field-path.ts";
import { type JsonObject, textAt } from "../base/json.ts";
import type { Claim } from "../guard/claims/claim.ts";
import { type Aids, compareWithClaim, differencesIn } from "../guard/comparison.ts";
import type { Review } from "../guard/review.ts";
import { splitApiVersion } from "../kube/manifest.ts";

/** The declared fields where a live object differs from Git. It asks the guard, so that the two agree on what drift is. */
export function driftedPaths(live: JsonObject, claim: Claim, aids: Aids): FieldPath[] {
  const { group, version } = splitApiVersion(claim.apiVersion);
  const review: Review = {
    uid: "sync",
    operation: "CREATE",
    kind: { group, version, kind: claim.kind },
    resource: { group, resource: "" },
    namespace: textAt(live, "metadata", "namespace") ?? "",
    name: textAt(live, "metadata", "name") ?? "",
    userInfo: {},
    object: live,
  };
  const comparison = compareWithClaim(review, claim, aids);
  return differencesIn(comparison, comparison.after).map(({ path }) => path);
}
