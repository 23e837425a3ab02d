import * as z from "zod";
import { Failure, invalidInput, within } from "../../../base/failure.ts";
import { isObject, type JsonObject, own } from "../../../base/json.ts";
import { validate } from "../../../base/validate.ts";
import { hasTags } from "../../../gotemplate/renderer.ts";
import { findRepository } from "../../../repository/repository-url.ts";
import type { GeneratorEndpoint, GeneratorInputs } from "./generator.ts";
import type { Forge, ForgeKind } from "./remote-inputs.ts";
import { isSettled, type SpecStage, settingsIn, toBaseUrl } from "./remote-spec.ts";

// The `github`, `gitlab` or `gitea` block of a pullRequest or scmProvider: where the forge is, and how to get in.

/** If a spec has several providers, the first in this list wins, as in Argo CD. */
const KINDS: readonly ForgeKind[] = ["github", "gitlab", "gitea"];
const MAPS_THAT_ARE_NO_PROVIDER = ["template", "values", "filters"];

const DEFAULT_API = { github: "https://api.github.com", gitlab: "https://gitlab.com", gitea: undefined };
const API_PATH = { github: "/api/v3", gitlab: "/api/v4", gitea: "/api/v1" };

const connectionShape = z.lazy(() =>
  z.object({
    api: z.string().nullish(),
    tokenRef: z.object({ secretName: z.string().min(1), key: z.string().min(1) }).nullish(),
    caRef: z.object({ configMapName: z.string().min(1), key: z.string().min(1) }).nullish(),
    insecure: z.boolean().nullish(),
    appSecretName: z.string().nullish(),
  }),
);

export type Provider = Pick<z.infer<typeof connectionShape>, "tokenRef" | "caRef" | "insecure"> & {
  readonly kind: ForgeKind;
  /** The root of the REST API. At the stage "check" it may hold tags. */
  readonly api: string;
  /** The whole block, for the options that depend on the generator. */
  readonly block: JsonObject;
};

export function readProvider(spec: JsonObject, stage: SpecStage): Provider {
  const kind = providerKind(spec);
  const block = own(spec, kind);
  if (!isObject(block)) throw invalidInput(`${kind}: expected a map`);
  const { api, appSecretName, ...access } = within(kind, () => validate(connectionShape, block));
  if (appSecretName) {
    throw new Failure("unsupported", `${kind}.appSecretName: GitHub Apps are not supported; use tokenRef`);
  }
  const url = api || DEFAULT_API[kind];
  if (!url) throw invalidInput(`${kind}.api: the server's URL is required`);
  return { ...access, kind, block, api: isSettled(url, stage) ? apiRoot(kind, url) : url };
}

function providerKind(spec: JsonObject): ForgeKind {
  const kind = KINDS.find((name) => (own(spec, name) ?? null) !== null);
  if (kind) return kind;
  const other = Object.keys(spec).find(
    (key) => isObject(spec[key]) && !MAPS_THAT_ARE_NO_PROVIDER.includes(key),
  );
  if (!other) throw invalidInput("a provider is required: github, gitlab or gitea");
  throw new Failure("unsupported", `the provider ${other} is not supported; use github, gitlab or gitea`);
}

function apiRoot(kind: ForgeKind, text: string): string {
  const url = toBaseUrl(text, `${kind}.api`);
  const isApiHost = kind === "github" && /(?:^|\.)api\./.test(new URL(url).host);
  return isApiHost || url.endsWith(API_PATH[kind]) ? url : url + API_PATH[kind];
}

/** Where people browse and Git clones. GitHub's hosted service keeps its API on a host of its own. */
export function webRoot({ kind, api }: Provider): URL {
  const root = API_PATH[kind];
  return new URL(api.endsWith(root) ? api.slice(0, -root.length) : api.replace("://api.", "://"));
}

export async function openForge(provider: Provider, inputs: GeneratorInputs): Promise<Forge> {
  const { kind, api, tokenRef, caRef, insecure } = provider;
  inputs.checkHost(api);
  const ca =
    caRef && within(`${kind}.caRef`, () => settingsIn(caRef.configMapName, inputs).required(caRef.key));
  const token = tokenRef && (await inputs.secret(tokenRef.secretName, tokenRef.key, api)).trim();
  // Without the token the forge would list only public repositories, as if the others were gone.
  if (token === "") throw invalidInput(`${kind}.tokenRef: the Secret's key is empty`);
  return inputs.openForge({
    kind,
    api,
    ...(token && { token }),
    ...(ca && { ca }),
    ...(insecure && { insecure }),
  });
}

/** The endpoint that registering the set allows. Templated parts are not allowed: other generators' rows fill them. */
export function apiEndpoint({ api, tokenRef }: Provider): GeneratorEndpoint | undefined {
  if (hasTags(api)) return undefined;
  return { url: api, secrets: tokenRef && !hasTags(tokenRef.secretName) ? [tokenRef.secretName] : [] };
}

/**
 * The lower-case path segments of a repository below the forge's root, or undefined if it is on another host.
 * Scheme and port are ignored, since they often differ behind a proxy.
 */
export function pathOnForge(provider: Provider, repositoryUrl: string): string[] | undefined {
  const repository = findRepository(repositoryUrl);
  if (!repository) return undefined;
  const { hostname, pathname } = new URL(repository.id);
  const segments = (path: string) => path.split("/").filter(Boolean);
  if (hasTags(provider.api)) return segments(pathname);
  const root = webRoot(provider);
  if (root.hostname !== hostname) return undefined;
  // A forge may be served below a path, which its SSH URLs lack.
  const prefix = `${root.pathname.replace(/\/$/, "").toLowerCase()}/`;
  return segments(pathname.startsWith(prefix) ? pathname.slice(prefix.length) : pathname);
}

/** Whether `path` may end in what a spec calls `name`. A tag can stand for anything, and so can a GitLab id. */
export function mayBeNamed(provider: Provider, path: readonly string[], name: string): boolean {
  if (hasTags(name) || (provider.kind === "gitlab" && /^\d+$/.test(name))) return true;
  const actual = path.join("/");
  const wanted = name.toLowerCase();
  // If the API's URL is templated, the forge's own path prefix is unknown, so a suffix match suffices.
  return actual === wanted || (hasTags(provider.api) && actual.endsWith(`/${wanted}`));
}
