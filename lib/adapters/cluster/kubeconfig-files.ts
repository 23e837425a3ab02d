import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { Failure, invalidInput, within } from "../../base/failure.ts";
import type { Json } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import { readFirstDocument } from "../../kube/yaml/documents.ts";

const text = z.string().nullish();
const base64 = z
  .string()
  .regex(/^[A-Za-z\d+/=\s]*$/, "expected PEM in base64")
  .nullish();

const clusterShape = z.object({
  server: z.string().min(1, "must not be empty"),
  "certificate-authority": text,
  "certificate-authority-data": base64,
  "insecure-skip-tls-verify": z.boolean().nullish(),
  "tls-server-name": text,
  "proxy-url": text,
  extensions: z.array(z.object({ name: text, extension: z.unknown().optional() })).nullish(),
});

const execShape = z.object({
  apiVersion: z.enum(["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]),
  command: z.string().min(1, "must not be empty"),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  installHint: text,
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: z.enum(["Never", "IfAvailable", "Always"]).nullish(),
});

const userShape = z.looseObject({
  token: text,
  tokenFile: text,
  "client-certificate": text,
  "client-certificate-data": base64,
  "client-key": text,
  "client-key-data": base64,
  exec: execShape.nullish(),
});

const contextShape = z.object({ cluster: z.string(), user: text });

const named = z.array(z.looseObject({ name: z.string() })).nullish();

// Only the selected entries are validated in full, so a broken context that is not used does no harm.
const fileShape = z.object({ "current-context": text, contexts: named, clusters: named, users: named });

export type ClusterEntry = z.infer<typeof clusterShape>;
export type UserEntry = z.infer<typeof userShape>;
export type ExecConfig = z.infer<typeof execShape>;

/** Relative paths in `entry` start at `folder`. `place` is for messages. */
export type Located<T> = { readonly entry: T; readonly folder: string; readonly place: string };

type Selection = {
  readonly context: string;
  readonly clusterName: string;
  readonly cluster: Located<ClusterEntry>;
  readonly user?: Located<UserEntry>;
};

export type KubeconfigOptions = { readonly path?: string; readonly context?: string };

type ConfigFile = { readonly path: string; readonly content: z.infer<typeof fileShape> };

/** As in kubectl, the first file to set a name or the current context wins. */
export async function selectContext(options: KubeconfigOptions): Promise<Selection> {
  const files = await readFiles(options.path);
  const paths = files.map(({ path }) => path).join(", ");
  function find<T>(what: "context" | "cluster" | "user", name: string, shape: z.ZodType<T>): Located<T> {
    for (const { path, content } of files) {
      const found = content[`${what}s`]?.find((item) => item.name === name);
      if (!found) continue;
      const place = `${path}: ${what} ${JSON.stringify(name)}`;
      return {
        entry: within(place, () => validate(shape, found[what] ?? {})),
        folder: dirname(resolve(path)),
        place,
      };
    }
    const known = new Set(files.flatMap(({ content }) => content[`${what}s`] ?? []).map((item) => item.name));
    const choice = known.size > 0 ? `; there are ${[...known].join(", ")}` : "";
    throw invalidInput(`${paths}: no ${what} is named ${JSON.stringify(name)}${choice}`);
  }

  const context = options.context || files.map(({ content }) => content["current-context"]).find(Boolean);
  if (!context)
    throw invalidInput(`${paths}: no current context; name one, or run kubectl config use-context`);
  const { cluster, user } = find("context", context, contextShape).entry;
  return {
    context,
    clusterName: cluster,
    cluster: find("cluster", cluster, clusterShape),
    user: user ? find("user", user, userShape) : undefined,
  };
}

async function readFiles(given: string | undefined): Promise<ConfigFile[]> {
  const listed = given ? [given] : (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const paths = listed.length > 0 ? [...new Set(listed)] : [join(homedir(), ".kube", "config")];
  const files: ConfigFile[] = [];
  for (const path of paths) {
    const content = await readFile(path, "utf8").catch((error: NodeJS.ErrnoException) => {
      if (error.code === "ENOENT") return undefined;
      throw invalidInput(`${path}: cannot be read (${error.code})`);
    });
    if (content === undefined) continue;
    const parsed = parse(content, path) ?? {};
    files.push({ path, content: within(path, () => validate(fileShape, parsed)) });
  }
  if (files.length === 0) throw invalidInput(`no kubeconfig at ${paths.join(", ")}`);
  return files;
}

function parse(content: string, path: string): Json {
  try {
    return readFirstDocument(content, path);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // The cause may quote a token that looks like a tag or an alias, so only the line is kept.
    const line = /^:\d+/.exec(error.message.slice(path.length))?.[0] ?? "";
    throw invalidInput(`${path}${line}: not valid YAML or JSON`);
  }
}
