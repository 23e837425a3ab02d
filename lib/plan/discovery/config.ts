// driftgate.yaml. `docs/driftgate.schema.json` is generated from these shapes.

import * as z from "zod";
import { pluginSettingShape } from "../../argo/installation/plugins.ts";
import { invalidInput, within } from "../../base/failure.ts";
import { isObject, type Json } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import { readDocuments } from "../../kube/yaml/documents.ts";
import { decodeText } from "../../kube/yaml/text.ts";
import { cleanPath } from "../../render/kustomize/paths.ts";
import { originsToAllow } from "../../repository/hosts.ts";
import { rulesShape } from "../model/rules.ts";
import { matchPaths } from "./paths.ts";

export const CONFIG_FILE = "driftgate.yaml";

const path = z
  .string()
  .min(1)
  .refine(
    (text) => !text.startsWith("/") && cleanPath("", text) !== undefined,
    "expected a path inside the checkout, from its top",
  );

const helm = z.strictObject({
  valueFiles: z.array(z.string()).optional().describe("Values files, from the chart's folder."),
  valuesObject: z.record(z.string(), z.json()).optional().describe("Values that override those files."),
  releaseName: z.string().optional().describe("By default, the name of the chart's folder."),
});

const root = z.union(
  [
    path.describe(
      "A chart or an overlay, or a file, folder or glob in which to look for Applications and sets.",
    ),
    z.strictObject({
      path: path.describe("The folder of a chart or an overlay."),
      helm: helm.optional(),
      namespace: z.string().optional().describe("Where objects without a namespace go. By default, argocd."),
    }),
  ],
  "expected a path, or {path, namespace, helm: {valueFiles, valuesObject, releaseName}}",
);

const roots = z.array(root).describe("Where the plan starts.");
const texts = z.record(z.string(), z.string());
const cluster = z.strictObject({
  name: z.string().min(1),
  server: z.string().min(1).optional().describe("Needed only if a destination or a template spells it out."),
  labels: texts.optional(),
  annotations: texts.optional(),
  guessed: z
    .boolean()
    .optional()
    .describe("Set by driftgate init. Plans warn of it until somebody checks the cluster and removes this."),
});
const clusters = z
  .array(
    z.union(
      [path.describe("A file with Argo CD's cluster Secrets, and with what else --clusters takes."), cluster],
      "expected a file, or {name, server, labels, annotations}",
    ),
  )
  .describe("The clusters that Argo CD knows, beside those whose Secrets are in Git.");

export const configShape = z
  .strictObject({
    roots: roots.optional(),
    clusters: clusters.optional(),
    installations: z
      .record(z.string().min(1), z.strictObject({ roots: roots.min(1), clusters: clusters.optional() }))
      .optional()
      .describe("By name, each Argo CD that deploys from this repository."),
    exclude: z.array(path).optional().describe("Paths and globs that are not deployed."),
    urls: z
      .array(z.string().min(1))
      .optional()
      .describe("Other URLs under which Applications read this repository, such as a mirror's."),
    allow: z
      .array(z.string().min(1))
      .optional()
      .describe("Private or plain HTTP hosts that may be read. Taken from the base."),
    plugins: z
      .record(z.string().min(1), pluginSettingShape)
      .optional()
      .describe("By name, how to render config management plugins' sources. Taken from the base."),
    ...rulesShape.shape,
  })
  .meta({ title: CONFIG_FILE, description: "What driftgate plan plans in a repository." });

export type Config = z.infer<typeof configShape>;
export type ClusterSetting = z.infer<typeof cluster>;
export type RootSetting = Exclude<z.infer<typeof root>, string>;

export function parseConfig(bytes: Uint8Array, file: string): Config {
  const value = readConfigDocument(bytes, file);
  const config = within(file, () => validate(configShape, value));
  // These take effect only from the base, so a fault in them must show before it is merged.
  within(`${file}: allow`, () => config.allow?.map(originsToAllow));
  within(`${file}: exclude`, () => matchPaths(config.exclude ?? []));
  return config;
}

/** The file's content, not yet validated. */
export function readConfigDocument(bytes: Uint8Array, file: string): Json {
  const [first, second] = [...readDocuments(decodeText(bytes, file), file)].filter(
    ({ value }) => value !== null,
  );
  if (second) throw invalidInput(`${file}:${second.line}: expected one document`);
  // A key with nothing after it, as when its last entry is commented out, counts as absent.
  return first ? withoutEmptyKeys(first.value) : {};
}

function withoutEmptyKeys(value: Json): Json {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).filter(([, each]) => each !== null))
    : value;
}

/** In its long form, with a path that has no `.`, `..` or trailing slash. The checkout's top is the empty path. */
export function toRootSetting(written: z.infer<typeof root>): RootSetting {
  const setting = typeof written === "string" ? { path: written } : written;
  return { ...setting, path: cleanPath("", setting.path) ?? setting.path };
}
