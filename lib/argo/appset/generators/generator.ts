import { invalidInput } from "../../../base/failure.ts";
import type { JsonObject } from "../../../base/json.ts";
import type { Tree } from "../../../repository/tree.ts";
import type { Cluster } from "../../installation/clusters.ts";
import type { SetController } from "../../installation/parameters.ts";
import type { RemoteInputs } from "./remote-inputs.ts";

/** One set of parameters. Nested with `goTemplate`, flat without. Its numbers are never bigints. */
export type Row = JsonObject;

/** What a generator may know without the network. ConfigMaps and Secrets are those of the set's namespace. */
export type LocalInputs = {
  readonly clusters: readonly Cluster[];
  configMap(name: string): Readonly<Record<string, string>> | undefined;
};

/** All that generators read, from the CLI or the service. A failed read throws a Failure, and never returns empty. */
export type GeneratorInputs = LocalInputs &
  RemoteInputs & {
    /** Without it, the controller has its default flags. */
    readonly controller?: SetController;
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
export type GeneratorEndpoint = { readonly url: string; readonly secrets: readonly string[] };

/**
 * One kind of generator. `spec` is the value under its key, such as `git`. Its `selector`, `template` and
 * `values` are applied by the caller.
 */
export type Generator = {
  /** Seconds until the generator runs again, unless `requeueAfterSeconds` says otherwise. 0 is never. */
  readonly requeueSeconds: number;
  /** Set if the generator supports `values`. `rendered`: they are templates over its row. */
  readonly values?: "rendered" | "literal";
  /** Throws a Failure if `spec` can never work. Inside a matrix its strings may still hold `{{tags}}`. */
  check(spec: JsonObject): void;
  /** The endpoints that registering the set directly allows. Never throws: an invalid spec names none. */
  endpoints?(spec: JsonObject, inputs: LocalInputs): GeneratorEndpoint[];
  /** Whether an event in the repository at this web or clone URL can change its rows. It never throws. */
  concerns?(spec: JsonObject, event: "push" | "pull-request", repositoryUrl: string): boolean;
  generate(spec: JsonObject, context: GeneratorContext): Promise<Row[]>;
  /** A last step, once the rows have their `values`. */
  gather?(spec: JsonObject, rows: Row[]): Row[];
};

const MAX_ROWS = 250_000;

const MAX_FIELDS = 10_000_000;

const MAX_GENERATED_MEGABYTES = 1024;

/** How many more fields rows may have, counted down in place. Even a few rows can fill the memory if they are wide. */
export type FieldBudget = { fields: number };

export function newFieldBudget(): FieldBudget {
  return { fields: MAX_FIELDS };
}

export function spendFields(budget: FieldBudget, fields: number): void {
  budget.fields -= fields;
  if (budget.fields < 0) throw invalidInput(`the rows hold more than ${MAX_FIELDS} fields in all`);
}

export function checkRowCount(count: number): void {
  if (count > MAX_ROWS) throw invalidInput(`gives more than ${MAX_ROWS} rows`);
}

/** Applications share the parts of a template that have no tag, but each is printed and stored whole. */
export function checkGeneratedSize(bytes: number): void {
  if (bytes > MAX_GENERATED_MEGABYTES * 2 ** 20)
    throw invalidInput(`the template, once for each row, exceeds ${MAX_GENERATED_MEGABYTES} MB`);
}
