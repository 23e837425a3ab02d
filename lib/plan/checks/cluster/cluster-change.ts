// What a check is given, and what it answers.

import type { KnownCapabilities } from "../../../argo/installation/capabilities.ts";
import type { PointerPath } from "../../../base/field-path.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { Kind } from "../../../kube/catalog.ts";
import type { Manifest } from "../../../kube/manifest.ts";
import type { Scope } from "../../../kube/scope.ts";
import type { Finding } from "../../model/finding.ts";
import type { Resource } from "../../model/resource.ts";

/** An object that Git asks for, as it is written: without defaults, and with digests in place of a Secret's values. */
export type ClusterObject = {
  readonly manifest: Manifest;
  readonly kind: Kind;
  /** As `namespace/name`. */
  readonly application?: string;
  readonly file?: string;
  /** No manifest defines it: it is the Namespace of `CreateNamespace=true`. */
  readonly isImplied?: true;
  /** The paths whose values derive from a Secret. A finding must not quote them. */
  readonly sensitive?: readonly PointerPath[];
  /** The paths whose real values Git does not tell: random, encrypted, or filled in by a data input. */
  readonly unknownPaths?: readonly PointerPath[];
};

/**
 * An object that the plan lists. `old` is absent if it is new, and `next` if it leaves Git; `resource.removal` then says
 * whether it is pruned. An object that only changes applications is one change, with both sides.
 */
export type ObjectChange = {
  readonly resource: Resource;
  readonly application?: string;
  readonly old?: ClusterObject;
  readonly next?: ClusterObject;
  /** Argo CD sees no difference in its application, as under `ignoreDifferences`. */
  readonly startsNoSync?: boolean;
  /** No automated sync of its application starts, so it reaches the cluster only when somebody syncs. */
  readonly awaitsSync?: boolean;
  /** It is an Application or a set, and the plan lists what becomes of the objects below it. */
  readonly isFollowed?: boolean;
};

export type { Scope };

export type Contents = {
  readonly before: readonly ClusterObject[];
  readonly after: readonly ClusterObject[];
  /** The applications that may have more such objects, and that cannot be rendered. */
  readonly unknown: readonly string[];
};

/** What an applier adds to an object's metadata. A null stands for a text that Git does not tell. */
export type Marks = { readonly labels?: JsonObject; readonly annotations?: JsonObject };

/** What a change does to one cluster, across all its applications. */
export type ClusterChange = {
  readonly changes: readonly ObjectChange[];
  /**
   * The objects of every application on the cluster, changed or not. It may have to render applications that the change
   * does not touch, so a check asks only once it has a suspect, and for as little as it can.
   */
  read(scope: Scope): Promise<Contents>;
  capabilities(): Promise<KnownCapabilities>;
  /** Absent in a comparison of plain manifests, which have no applier. */
  marksOn?(object: ClusterObject): Marks;
};

/** A finding, with the change that causes it. `object` is by default the one that changes. */
export type Risk = Pick<Finding, "code" | "severity" | "message" | "remedy"> &
  Partial<Pick<Finding, "object">> & { readonly cause: ObjectChange };

/** Reports only what the change introduces: a risk that the base has too is left out. */
export type Check = (cluster: ClusterChange) => readonly Risk[] | Promise<readonly Risk[]>;
