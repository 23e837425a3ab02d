import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { BUILTIN_KINDS, BUILTIN_TYPES } from "../../lib/kube/schema/builtin-schemas.generated.ts";
import { eventually } from "./processes.ts";

const ZEROS = { string: "", bytes: "", integer: 0, number: 0, "int-or-string": 0, boolean: false };

/** The server shows the first group to no webhook, and the rest cannot be created. */
const UNSEEN = /^admissionregistration\.|^\/ComponentStatus$/;

export function collectionOf({ apiVersion, kind }) {
  const group = apiVersion.includes("/") ? apiVersion.split("/")[0] : "";
  const { plural, namespaced } = BUILTIN_KINDS[`${group}/${kind}`];
  return `/${group ? "apis" : "api"}/${apiVersion}${namespaced ? "/namespaces/default" : ""}/${plural}`;
}

/** For each built-in type: its fields' zero values, how to put a value of it in an object, and how to find it again. */
export function probes() {
  const found = new Map();
  const visit = (schema, place, path) => {
    if (schema.items) return visit(schema.items, (value) => place([value]), [...path, 0]);
    if (schema.values) return visit(schema.values, (value) => place({ key: value }), [...path, "key"]);
    const fields = schema.ref && !found.has(schema.ref) && BUILTIN_TYPES[schema.ref]().fields;
    if (!fields) return;
    const open = Object.entries(fields).filter(
      ([name]) => path.length > 0 || !["apiVersion", "kind", "metadata"].includes(name),
    );
    const zeros = open.flatMap(([name, { type }]) => (type in ZEROS ? [[name, ZEROS[type]]] : []));
    const find = (object) => path.reduce((value, step) => value?.[step], object);
    found.set(schema.ref, { type: schema.ref, zeros: Object.fromEntries(zeros), place, find });
    for (const [name, field] of open) visit(field, (value) => place({ [name]: value }), [...path, name]);
  };
  // A pod's parts are probed in a template, which admission plugins leave alone.
  const kinds = Object.keys(BUILTIN_KINDS).filter((name) => name !== "/PodTemplate" && !UNSEEN.test(name));
  for (const name of ["/PodTemplate", ...kinds]) {
    const [group, kind] = name.split("/");
    for (const [version, ref] of Object.entries(BUILTIN_KINDS[name].types)) {
      const apiVersion = group ? `${group}/${version}` : version;
      visit({ ref }, (value) => ({ apiVersion, kind, metadata: { name: "probe" }, ...value }), []);
    }
  }
  return [...found.values()].sort((a, b) => (a.type < b.type ? -1 : 1));
}

/** A mutating webhook sees an object decoded and defaulted but not yet validated, so any shape can be tried. */
export async function startDecoder(kube, send) {
  let seen;
  const cert = readFileSync(kube.tls.certificate);
  const server = createServer({ cert, key: readFileSync(kube.tls.key) }, async (incoming, reply) => {
    const { request, ...review } = (await json(incoming)) as { request: { uid: string; object: unknown } };
    seen = request.object;
    reply.end(JSON.stringify({ ...review, response: { uid: request.uid, allowed: false } }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const configuration = {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: "decoder" },
    webhooks: [
      {
        name: "decoder.example.test",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        matchConditions: [{ name: "probe", expression: "request.name == 'probe'" }],
        rules: [{ operations: ["CREATE"], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"] }],
        clientConfig: {
          url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
          caBundle: cert.toString("base64"),
        },
      },
    ],
  };
  await send("POST", collectionOf(configuration), configuration);

  async function decode(manifest) {
    seen = undefined;
    const { body } = await send("POST", `${collectionOf(manifest)}?dryRun=All`, manifest);
    if (!seen) throw new Error(`the webhook saw no ${manifest.kind}: ${body.message}`);
    return seen;
  }
  await eventually("the webhook", () =>
    decode({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "probe" } }),
  );
  return { decode, stop: () => server.close().closeAllConnections() };
}

/** The text of `zeros.generated.ts`. */
export async function zerosModule(decode): Promise<string> {
  const [omitted, replaced]: string[][] = [[], []];
  for (const { type, zeros, place, find } of probes()) {
    const stored = find(await decode(place(zeros)));
    // A feature gate or a conversion took the whole value away, which says nothing about its fields.
    if (!stored) continue;
    const add = (table: string[], fits: (value: unknown) => unknown) => {
      const fields = Object.keys(zeros).filter((name) => fits(stored[name]));
      if (fields.length > 0) table.push(`  "${type}": ${JSON.stringify(fields)},`);
    };
    add(omitted, (value) => value === undefined);
    add(replaced, (value) => value);
  }
  const table = (name: string, rows: string[]) =>
    `export const ${name}: Readonly<Record<string, readonly string[]>> = {\n${rows.join("\n")}\n};\n`;
  return [
    "// Generated by `npx vitest run --update test/cluster/normalise.test.ts` from a real API server. Do not edit.\n",
    '/** By type, the fields whose `false`, `0` or `""` the server leaves out. */',
    table("OMITTED_ZEROS", omitted),
    "/** By type, the fields where it puts a default in place of that zero. */",
    table("REPLACED_ZEROS", replaced),
  ].join("\n");
}
