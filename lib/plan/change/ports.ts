import type { Application } from "../../argo/application/application.ts";
import type { Target } from "../../argo/application/revision.ts";
import type { ApplicationSet } from "../../argo/appset/application-set.ts";
import type { Cluster } from "../../argo/installation/clusters.ts";
import type { Failure } from "../../base/failure.ts";
import type { Workshop } from "../../desired/workshop.ts";
import type { Kind, ObjectType } from "../../kube/catalog.ts";
import { applicationId } from "../../kube/identity.ts";
import type { Tree } from "../../repository/tree.ts";
import type { CredentialReader, Ports } from "../../service/ports/ports.ts";
import type { Children } from "../../service/state/records.ts";
import type { LiveState, Version } from "../application.ts";

export type Definition = Application | ApplicationSet;

/** Where planning starts. One with a `file` was only found there, and gives way to whatever renders that file. */
export type Root = { readonly definition: Definition; readonly file?: string };

export type Side = {
  readonly label: string;
  readonly commit: string;
  readonly tree: Tree;
  readonly roots: readonly Root[];
};

/** One repository, before and after. */
export type RepositoryChange = {
  readonly base: Side;
  readonly head: Side;
  readonly files: readonly string[];
  /** Whether a source reads the branch that changes. */
  follows(target: Target): boolean;
};

/** What the service knows already, and so need not work out for a whole fleet. Each answers undefined if it does not. */
export type Stored = {
  /** False if the application is stored with this spec, and cannot read the change. */
  mayRead(application: Application): boolean;
  children(application: Application): Promise<Children | undefined>;
  generated(set: ApplicationSet): readonly Application[] | undefined;
  /** What a parent or set has made so far, even if it now fails. */
  offspring(maker: Definition): readonly Definition[];
  lastGood(application: Application): Promise<Version | undefined>;
};

export type PlanPorts = Pick<Ports, "remote" | "randomBytes"> &
  CredentialReader & {
    readonly workshop: Workshop;
    readonly now: () => number;
    /** Throws a Failure for a destination that does not exist. */
    serverOf(application: Application, clusters: readonly Cluster[]): string;
    /** By `typeName`, from outside the plan's own applications. */
    kinds(server: string, types: readonly ObjectType[]): Promise<ReadonlyMap<string, Kind>>;
    /** What is known of these objects in their cluster. `old` includes those that arrive from other applications. */
    see(old: Version | undefined, next: Version | undefined): Promise<LiveState | undefined>;
    /** Keeps one application's fault from ending the plan. */
    contain<T>(work: Promise<T>): Promise<T | Failure>;
    readonly stored?: Stored;
    readonly progress?: (stage: string, done: number, total: number) => void;
  };

export const NO_CHILDREN: Children = { applications: [], sets: [], clusters: [] };

export function nameOf({ kind, metadata }: Definition): string {
  return `${kind} ${applicationId(metadata)}`;
}
