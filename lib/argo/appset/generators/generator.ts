import type { JsonObject } from "../../../base/json.ts";
import type { Tree } from "../../../repository/tree.ts";
import type { Cluster } from "../../installation/clusters.ts";
import type { RemoteInputs } from "./remote-inputs.ts";

/** One set of parameters. Nested with `goTemplate`, flat without. Its numbers are never bigints. */
export type Row = JsonObject;

/** What a generator may know without the network. ConfigMaps and Secrets are those of the set's namespace. */
export type Surroundings = {
  readonly clusters: readonly Cluster[];
  configMap(name: string): Readonly<Record<string, string>> | undefined;
};

/** The world outside, as the CLI or the service provides it. Every method throws a Failure, never "nothing". */
export type GeneratorInputs = Surroundings &
  RemoteInputs & {
    tree(repoURL: string, revision: string): Promise<Tree>;
    /** Call it before each use of a URL from a spec. It throws if the host is not allowed. */
    checkHost(url: string): void;
    /** A key of a Secret, to be sent to `url` and nowhere else. */
    secret(name: string, key: string, url: string): Promise<string>;
    /** The `config` of a cluster's Secret, as JSON text. */
    clusterConfig(cluster: Cluster): Promise<string | undefined>;
  };

export type GeneratorContext = {
  readonly setName: string;
  readonly namespace: string;
  readonly goTemplate: boolean;
  readonly inputs: GeneratorInputs;
};

/** A host that a spec names, and the Secrets that the spec sends there. */
export type Endpoint = { readonly url: string; readonly secrets: readonly string[] };

/**
 * One kind of generator. `spec` is the value under its key, such as `git`. Its `selector`, `template` and
 * `values` are applied by the caller.
 */
export type Generator = {
  /** Seconds until it is run again, unless `requeueAfterSeconds` says otherwise. 0 is never. */
  readonly requeueSeconds: number;
  /** Whether it has `values`, and whether they are templates over its row. */
  readonly values?: "rendered" | "literal";
  /** Throws a Failure if `spec` can never work. Inside a matrix its strings may still hold `{{tags}}`. */
  check(spec: JsonObject): void;
  /** Registering a set directly allows these. It never throws: a spec that is wrong names nothing. */
  endpoints?(spec: JsonObject, surroundings: Surroundings): Endpoint[];
  /** Whether an event in the repository at this web or clone URL can change its rows. It never throws. */
  concerns?(spec: JsonObject, event: "push" | "pull-request", repositoryUrl: string): boolean;
  generate(spec: JsonObject, context: GeneratorContext): Promise<Row[]>;
  /** A last step, once the rows have their `values`. */
  gather?(spec: JsonObject, rows: Row[]): Row[];
};
