// The package's whole interface. It is shipped as it is, so it imports nothing. Later releases may only add to it.

/** JSON as Kubernetes holds it. An integer beyond 2^53 is a bigint, so that it stays exact. */
export type Json = null | boolean | number | bigint | string | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json };

/** What the functions return. They take any `object`, so that other libraries' types fit, and check it. */
export type Manifest = JsonObject & {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: JsonObject & { readonly name?: string; readonly namespace?: string };
};

/** Input that cannot be used. The message names the place and the cause, and no Secret's value. */
export declare class InputError extends Error {
  readonly name: "InputError";
  /** `unsupported`: it may be valid, but is beyond this library. */
  readonly code: "invalid" | "unsupported";
  constructor(code: InputError["code"], message: string);
}

/** The objects in YAML or JSON text, read as kubectl reads them. `file` names the text in errors. */
export declare function parse(text: string, file?: string): Manifest[];

export type GenerateOptions = {
  /** Argo CD's cluster Secrets. With them, it is an error if a set generates an unknown destination. */
  readonly clusters?: readonly object[] | undefined;
  /** For Git generators: by a repository's URL, the text of its files by path. They stand for every revision. */
  readonly repositories?: Readonly<Record<string, Readonly<Record<string, string>>>> | undefined;
};

export type GenerateResult = { readonly applications: Manifest[]; readonly warnings: string[] };

/** The Applications among `manifests`, and those that the ApplicationSets among them generate. */
export declare function generate(
  manifests: readonly object[],
  options?: GenerateOptions,
): Promise<GenerateResult>;

export type MergeOptions = {
  /** The field manager that writes. */
  readonly manager: string;
  /** The object in the cluster, with its `managedFields`. Without it, the write is a creation. */
  readonly live?: object | undefined;
  /** CustomResourceDefinitions to take schemas from. */
  readonly crds?: readonly object[] | undefined;
  /** Take conflicting fields from their owners. */
  readonly force?: boolean | undefined;
  /** Create or replace the whole object, instead of applying. */
  readonly update?: boolean | undefined;
};

export type Conflict = { readonly manager: string; readonly path: string };

export type MergeResult =
  | { readonly outcome: "merged"; readonly object: Manifest; readonly warnings: string[] }
  | { readonly outcome: "conflict"; readonly conflicts: Conflict[]; readonly warnings: string[] };

/**
 * What the API server makes of a server-side apply. The object is whole, so a Secret's values are in it.
 * A change to an immutable field is merged too, though the server refuses it: `diff` finds those.
 */
export declare function merge(config: object, options: MergeOptions): MergeResult;

export type DiffOptions = {
  /** The namespace of the objects that name none. */
  readonly namespace?: string | undefined;
  /** CustomResourceDefinitions to take schemas from, beside those on either side. */
  readonly crds?: readonly object[] | undefined;
  /** Predict a client-side apply, as Argo CD makes by default, in place of a server-side one. */
  readonly clientSide?: boolean | undefined;
};

export type Change = {
  /** Such as `spec.containers[name="web"].image`. */
  readonly path: string;
  readonly type: "add" | "remove" | "change" | "reorder";
  /** Both are absent for a secret, and for a text that has `lines`. */
  readonly old?: Json;
  readonly new?: Json;
  readonly secret?: true;
  /** The hunks of a multi-line text. Each line starts with `@@`, a space, `+` or `-`. */
  readonly lines?: readonly string[];
  /** Set if the API server refuses this change, or may. */
  readonly forces?: { readonly action: "replace" | "may-replace"; readonly reason: string };
};

export type Resource = {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty if it has none. */
  readonly namespace: string;
  readonly name: string;
  readonly action: "create" | "update" | "replace" | "may-replace" | "delete" | "same";
  readonly changes: Change[];
  /** Why the write fails, where making the object anew would not help. */
  readonly refusal?: string;
  /** What is lost if the object is deleted or recreated. */
  readonly dataAtRisk?: string;
  readonly warnings?: readonly string[];
};

/** A cluster-scoped object has no namespace. */
export type ObjectReference = ObjectName & { readonly namespace?: string };

export type Severity = "info" | "warning" | "error";

/** A risk that the change introduces. */
export type Finding = {
  /** Such as `data-loss`. docs/checks.md lists them, and later releases may add more. */
  readonly code: string;
  readonly severity: Severity;
  readonly object: ObjectReference;
  /** What is wrong. It completes a line that starts with the object. */
  readonly message: string;
  readonly remedy: string;
};

/** What the change means for the pods of one workload, which is `object`. */
export type Consequence = { readonly object: ObjectReference } & (
  | /** `old` is absent for a new container, and `new` for one that goes. */
  { readonly type: "image"; readonly container: string; readonly old?: string; readonly new?: string }
  /** Its pods are replaced. `causes` are short, such as `image` or `env`. */
  | { readonly type: "restart"; readonly causes: readonly string[] }
  /** It reads these changed ConfigMaps and Secrets, and its pods keep running. */
  | {
      readonly type: "no-restart";
      readonly reads: readonly {
        readonly object: ObjectReference;
        readonly through: "env" | "subPath" | "volume";
      }[];
    }
);

export type DiffResult = {
  readonly resources: Resource[];
  /** The gravest first. The checks take the two sides for all that one cluster has. */
  readonly findings: Finding[];
  readonly consequences: Consequence[];
  readonly warnings: string[];
};

/** What applying `next` over `old` does to each object. No Secret's value is in the result. */
export declare function diff(
  old: readonly object[],
  next: readonly object[],
  options?: DiffOptions,
): Promise<DiffResult>;

export type DependenciesOptions = {
  /** The namespace of the objects that name none. */
  readonly namespace: string;
  /** The objects in the cluster. Any other is taken not to exist. */
  readonly live?: readonly object[] | undefined;
  /** CustomResourceDefinitions to take scopes from, beside those among the manifests. */
  readonly crds?: readonly object[] | undefined;
};

export type ObjectName = { readonly apiVersion: string; readonly kind: string; readonly name: string };

/** An input that is not met. `invalid` means that waiting will not help. */
export type Unsatisfied = {
  readonly state: "waiting" | "invalid";
  readonly reason: string;
  readonly output: string;
  readonly from: ObjectName & { readonly fieldPath?: string };
  readonly to: ObjectName & { readonly fieldPaths: readonly string[] };
};

export type ResolvedObject = {
  /** Ready to apply, with the value of each input that is met. That includes values from Secrets. */
  readonly object: Manifest;
  /** It must be neither created nor updated yet. */
  readonly held: boolean;
  readonly unsatisfied: Unsatisfied[];
};

/** Every source comes before its consumers. */
export type DependenciesResult = { readonly objects: ResolvedObject[]; readonly warnings: string[] };

/** One application's objects, with their data inputs resolved against the live ones. */
export declare function dependencies(
  manifests: readonly object[],
  options: DependenciesOptions,
): DependenciesResult;

export type GuardOptions = {
  /** The Argo CD Application, for its `driftgate.io/guard`, its namespace and its `ignoreDifferences`. */
  readonly application: object;
  /** What it renders to. */
  readonly manifests: readonly object[];
  /** The commit or chart version that they are from, which the message quotes. */
  readonly revision: string;
  /** The Argo CD Secret of the application's destination, for its default mode and whom it trusts. */
  readonly cluster?: object | undefined;
  /** CustomResourceDefinitions to take schemas from, beside those among the manifests. */
  readonly crds?: readonly object[] | undefined;
};

/** `warnings` and `message` are for whoever made the request. `notes` are doubts about the manifests. */
export type Verdict =
  | { readonly allowed: true; readonly warnings: readonly string[]; readonly notes: readonly string[] }
  | { readonly allowed: false; readonly message: string; readonly notes: readonly string[] };

/** The guard's decision on an AdmissionReview, if Git holds one application's manifests. */
export declare function guard(review: object, options: GuardOptions): Promise<Verdict>;
