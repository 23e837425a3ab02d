import * as z from "zod";
import { DEFAULT_NAMESPACE } from "../../argo/application/metadata.ts";
import { credentialsIn, type Registration, registrationId } from "../../argo/installation/registrations.ts";
import {
  credentialName,
  type PlacedManifest,
  type Resource,
  readManifests,
  sortResources,
  toResource,
} from "../../argo/resources.ts";
import { invalidInput, within } from "../../base/failure.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import { hostRegistrations } from "../../desired/access/hosts.ts";
import { describeManifest, toManifests } from "../../kube/manifest.ts";
import { readJson } from "../../kube/yaml/documents.ts";
import type { Ports } from "../ports/ports.ts";
import { type IngestPorts, ingest, type Run } from "../runs/runs.ts";
import type { ImportSource } from "../state/activity.ts";
import { writeAll } from "../state/write-all.ts";

export type RegisterPorts = IngestPorts & Pick<Ports, "credentials">;

/**
 * Registers the resources in a YAML or JSON text, all or none, and reconciles what they affect.
 * Credentials go to the secret store here; the worker stores the rest, under its lease.
 */
export async function register(ports: RegisterPorts, text: string): Promise<Run> {
  const resources = toResources(readManifests(text, "body"));
  if (resources.length === 0) throw invalidInput("the body holds no resources");
  const hasRegistrations = resources.some((resource) => "registration" in resource);
  return submit(ports, resources, hasRegistrations ? await ports.store.listRegistrations() : []);
}

const importShape = z.strictObject({
  source: z.strictObject({
    server: z.string().max(2048),
    namespace: z.string().max(253),
    uid: z.string().max(64),
  }),
  resources: z.array(z.custom<JsonObject>(isObject, "expected a map")),
  withCredentials: z.boolean().optional(),
});

/** Registers an import's resources. Unless they come `withCredentials`, each Secret keeps those that it has. */
export async function registerImport(ports: RegisterPorts, text: string): Promise<Run> {
  const { source, resources, withCredentials } = validate(importShape, readJson(text, "body"));
  const manifests = resources.flatMap((object, index) =>
    within(`resources[${index}]`, () => toManifests(object)).map((manifest) => ({
      place: describeManifest(manifest),
      manifest,
    })),
  );
  const before = await ports.store.listRegistrations();
  const stored = new Set(credentialsIn(before));
  const imported = toResources(manifests).map((resource): Resource => {
    if (!("registration" in resource)) return resource;
    const { registration } = resource;
    const credential = credentialName(registration);
    const kept = !withCredentials && stored.has(credential) && { credential };
    return { ...resource, registration: { ...kept, ...registration, imported: true } };
  });
  return submit(ports, imported, before, source);
}

async function submit(
  ports: RegisterPorts,
  resources: readonly Resource[],
  before: readonly Registration[],
  importedFrom?: ImportSource,
): Promise<Run> {
  const { credentials, ...sorted } = sortResources(resources);
  await writeAll(credentials, ([name, credential]) => ports.credentials.put(name, credential));
  const run = await ingest(ports, { kind: "register", ...sorted, importedFrom });
  await writeAll(droppedCredentials(before, sorted.registrations), ports.credentials.remove);
  return run;
}

/** The credentials of Secrets that now come without any, or for another URL. Nothing would refer to them afterwards. */
function droppedCredentials(before: readonly Registration[], next: readonly Registration[]): string[] {
  const [replaced, kept] = [new Set(next.map(registrationId)), new Set(credentialsIn(next))];
  return credentialsIn(before.filter((each) => replaced.has(registrationId(each)))).filter(
    (name) => !kept.has(name),
  );
}

function toResources(manifests: readonly PlacedManifest[]): Resource[] {
  const resources = new Map<string, Resource>();
  for (const { place, manifest } of manifests) {
    within(place, () => {
      const id = `${manifest.kind}/${manifest.metadata.namespace ?? DEFAULT_NAMESPACE}/${manifest.metadata.name}`;
      if (resources.has(id)) throw invalidInput("is in the body twice");
      const resource = toResource(manifest);
      if (!resource)
        throw invalidInput(
          "only Argo CD's Applications, ApplicationSets and AppProjects, Secrets, argocd-cm, plugins' definitions and generators' ConfigMaps can be registered",
        );
      resources.set(id, resource);
    });
  }
  return [...resources.values()];
}

const hostsShape = z.object({ hosts: z.array(z.string()).min(1).max(100) });

/** Allows the hosts in `{hosts: [...]}`, and reconciles what was waiting for one. */
export function allowHosts(ports: IngestPorts, text: string): Promise<Run> {
  const registrations = hostRegistrations(validate(hostsShape, readJson(text, "body")).hosts);
  return ingest(ports, { kind: "register", applications: [], registrations });
}
