import type { ObjectReference } from "../../kube/identity.ts";
import type { Attribution } from "./finding.ts";

/** What a change means for the pods of one workload, which is `object`. */
export type Effect = { readonly object: ObjectReference } & (
  | /** `old` is absent for a new container, and `new` for one that goes. */
  { readonly type: "image"; readonly container: string; readonly old?: string; readonly new?: string }
  /** Its pods are replaced. `causes` are short, such as `image`, `env` or `labels`. */
  | { readonly type: "restart"; readonly causes: readonly string[] }
  /** It reads these changed ConfigMaps and Secrets, and its pods keep running. */
  | { readonly type: "no-restart"; readonly reads: readonly StaleRead[] }
);

/** The kubelet refreshes a mounted `volume` in time. An `env` value or a `subPath` mount stays as it was. */
export type StaleRead = { readonly object: ObjectReference; readonly through: "env" | "subPath" | "volume" };

/** What a change means for the pods of one workload, which is `object`, in one application. */
export type Consequence = Attribution & Effect;
