import { expect, test } from "vitest";
import { toCluster } from "../../../lib/argo/installation/secrets.ts";
import { selfSigned } from "../../support/certificates.ts";
import { argoSecret } from "../../support/fixtures.ts";

const appliersOf = (annotations, config = "{}") =>
  toCluster(argoSecret("cluster", "prod", { server: "https://prod.example.test", config }, annotations))
    .appliers;
const listed = (text) => appliersOf({ "driftgate.io/trusted-appliers": text });

test("the annotation holds a list in YAML or JSON", () => {
  const want = [{ user: "keda", kinds: ["apps/Deployment"], paths: ["/spec/replicas"] }, { group: "ops-*" }];
  expect(listed(JSON.stringify(want))).toEqual(want);
  expect(listed("- {user: keda, kinds: [apps/Deployment], paths: [/spec/replicas]}\n- group: ops-*")).toEqual(
    want,
  );
  expect(listed("")).toEqual([]);
});

test.each([
  ["user: a", "expected array"],
  ["- {}", "either user or group"],
  ["- {user: a, group: b}", "either user or group"],
  ["- {user: ' '}", "must not be empty"],
  ["- {user: a, path: [/spec]}", '"path"'],
  ["- {user: a, paths: []}", "leave it out"],
  ["- {user: a, paths: [spec.replicas]}", "JSON pointer"],
  ["- {user: a, kinds: [deployments]}", "expected a kind"],
  [`- {user: a, paths: [/${"a".repeat(3000)}]}`, "2 KB"],
  ["- [", ":2:"],
])("a wrong annotation is refused, case %#", (text, says) => {
  expect(() => listed(text)).toThrow(says);
  expect(() => listed(text)).toThrow("driftgate.io/trusted-appliers");
});

const ACCOUNT = "system:serviceaccount:driftgate:sync";
const bearer = (sub) => ({
  bearerToken: `e30.${Buffer.from(JSON.stringify({ sub })).toString("base64url")}.c2ln`,
});
const client = (name) => ({ tlsClientConfig: { certData: btoa(selfSigned(name).certificate) } });

test.each([
  { name: "a service account's token", config: bearer(ACCOUNT), want: [ACCOUNT] },
  { name: "a client certificate", config: client("sync, inc"), want: ["sync, inc"] },
  { name: "both", config: { ...bearer(ACCOUNT), ...client("sync") }, want: [ACCOUNT, "sync"] },
  { name: "another issuer's token", config: bearer("alice"), want: [] },
  { name: "names like patterns", config: { ...bearer("system:serviceaccount:*"), ...client("*") }, want: [] },
  { name: "an opaque token", config: { bearerToken: "CANARY.CANARY" }, want: [] },
  { name: "a broken certificate", config: { tlsClientConfig: { certData: "CANARY" } }, want: [] },
  { name: "broken JSON", config: "{CANARY", want: [] },
])("driftgate's own identity, from $name, is trusted only with sync", ({ config, want }) => {
  const text = typeof config === "string" ? config : JSON.stringify(config);
  expect(appliersOf({ "driftgate.io/sync": "true" }, text)).toEqual(want.map((user) => ({ user })));
  expect(appliersOf({ "driftgate.io/sync": "false" }, text)).toEqual([]);
});
