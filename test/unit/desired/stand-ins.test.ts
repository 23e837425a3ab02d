import { describe, expect, test } from "vitest";
import { diffManifests } from "../../../lib/plan/manifests/diff.ts";
import { standInText } from "../../../lib/render/encrypted/stand-in.ts";
import { assembled, claimsOf, inFile, planned } from "../../support/assembled.ts";
import { configMap, deployment, secret } from "../../support/fixtures.ts";
import { encrypted, sealed } from "../../support/sops.ts";

const unknownIn = (manifest) =>
  (assembled(manifest).objects[0].unknown ?? []).map(({ path, cause }) => `${cause} ${path.join(".")}`);
const DECRYPTED = "known once SOPS decrypts it";

describe("a manifest that SOPS encrypted", () => {
  const db = (field, token, time?) =>
    sealed(secret("db", { [field]: { token: encrypted(token), user: encrypted("u"), open: "YQ==" } }), time);

  test.each(["data", "stringData"])("changes by key in %s, and not with its sops block", async (field) => {
    const old = assembled(db(field, "a"));
    expect(await planned(old, assembled(db(field, "a", "2027-01-01T00:00:00Z")))).toEqual([]);
    expect(await planned(old, assembled(db(field, "b", "2027-01-01T00:00:00Z")))).toEqual([
      `update Secret db data.token: (secret, ${DECRYPTED})`,
    ]);
  });

  test("is claimed only where it is plain, and a note says where it is not", () => {
    const render = assembled(db("data", "a"));
    expect(claimsOf(render).db).toContain("f:open");
    expect(claimsOf(render).db).not.toMatch(/token|user|sops/);
    expect(render.warnings.map(({ message }) => message)).toEqual([
      "Secret shop/db depends on values that SOPS encrypts at data.token, data.user",
    ]);
  });

  test("may have a value of any type encrypted", async () => {
    const web = (replicas, image) => sealed(deployment({ replicas: encrypted(replicas, "int"), image }));
    expect(await planned(assembled(web(1, "web:1")), assembled(web(2, "web:2")))).toEqual([
      `update Deployment web spec.replicas: (${DECRYPTED})`,
      'update Deployment web spec.template.spec.containers[name="web"].image: "web:1" -> "web:2"',
    ]);
  });

  test("may need a replacement, since a new ciphertext may hold the old value", async () => {
    const frozen = (label) => sealed({ ...configMap("a", { key: encrypted(label) }), immutable: true });
    expect(await planned(assembled(frozen("a")), assembled(frozen("b")))).toEqual([
      `may-replace ConfigMap a data.key: (${DECRYPTED})`,
    ]);
  });

  test("goes by its file if its kind and name are encrypted too, and is never read as deleted", async () => {
    const whole = (name, token) =>
      assembled(
        sealed({
          apiVersion: encrypted(`v1 ${name}`),
          kind: encrypted(`kind ${name}`),
          metadata: { name: encrypted(name), namespace: encrypted(`namespace ${name}`) },
          stringData: { token: encrypted(token), note_unencrypted: "CANARY" },
        }),
      );
    expect(await planned(whole("a", "a"), whole("a", "b"))).toEqual([
      `update Secret (in app.yaml) data.token: (secret, ${DECRYPTED})`,
    ]);
    expect(await planned(whole("a", "a"), whole("b", "a"))).toContain(
      `update Secret (in app.yaml) metadata.name: (${DECRYPTED})`,
    );
    expect(claimsOf(whole("a", "a"))).toEqual({});
    expect(JSON.stringify(whole("a", "a").objects)).not.toContain("CANARY");
  });

  test("is left as it is if an operator decrypts it in the cluster", () => {
    const type = { apiVersion: "isindir.github.com/v1alpha3", kind: "SopsSecret" };
    const manifest = sealed({
      ...type,
      metadata: { name: "a", namespace: "shop" },
      spec: { key: encrypted("a") },
    });
    expect(assembled(manifest).objects).toEqual([{ manifest, source: 0, file: "app.yaml" }]);
  });

  test("is compared by key in a diff of two files too", async () => {
    const [old, next] = ["a", "b"].map((token) => inFile(db("data", token)));
    const [{ changes }] = (await diffManifests(old, next, { crds: [], warn: () => {} })).resources;
    expect(changes).toMatchObject([{ path: "data.token", secret: true, waitsFor: ["SOPS decrypts it"] }]);
  });
});

describe("a stand-in in a render", () => {
  const [one, two] = ["1", "2"].map((digit) => standInText(digit.repeat(16)));

  test("leaves the rest of a text to be compared", async () => {
    const settings = (host, password) =>
      assembled(configMap("a", { ini: `host=${host}\npassword=${password}\n` }));
    expect(await planned(settings("a", one), settings("b", two))).toEqual([
      "update ConfigMap a data.ini: -host=a -password=(encrypted 11111111) +host=b +password=(encrypted 22222222)",
    ]);
  });

  test("is found in base64, and as a key", () => {
    expect(unknownIn(configMap("a", { auth: btoa(`me:${one}`), [two]: "x", plain: "x" }))).toEqual([
      "encrypted data.auth",
      `encrypted data.${two}`,
    ]);
  });

  test("makes the name that Kustomize hashes from it unknown to those that refer to it", () => {
    const name = "db-k5t7gh92mc";
    const web = deployment({ container: { envFrom: [{ secretRef: { name } }] } });
    expect(claimsOf(assembled(secret(name, { stringData: { a: one } }), web)).web).toContain('"ignored"');
    expect(claimsOf(assembled(secret(name, { stringData: { a: "plain" } }), web)).web).not.toContain(
      '"ignored"',
    );
  });
});

describe("a vault placeholder", () => {
  const path = { annotations: { "avp.kubernetes.io/path": "kv/data/shop" } };
  const ignored = { annotations: { "avp.kubernetes.io/ignore": "true" } };

  test.each([
    ["with a path", configMap("a", { key: "<path:kv/data/shop#key>" })],
    ["with a version and a modifier", configMap("a", { key: "u:<path:kv/shop#key#2 | base64encode>@h" })],
    ["with a key, under the annotation", configMap("a", { key: "<host>" }, path)],
    ["in place of base64", secret("a", { data: { key: "<licence-key>" } })],
    ["inside base64", secret("a", { data: { key: btoa("<path:kv/shop#key>") } })],
    ["in stringData", secret("a", { stringData: { key: "<key | trim>" } }, path)],
  ])("%s is unknown, and is not claimed", (_, manifest) => {
    expect(unknownIn(manifest)).toEqual(["vault data.key"]);
    expect(claimsOf(assembled(manifest)).a).not.toContain("f:key");
  });

  test.each([
    ["HTML", configMap("a", { key: "<html><b>hi</b><br></html>" })],
    ["HTML under the annotation", configMap("a", { key: '<!DOCTYPE html><p>a<br><img src="b"></p>' }, path)],
    ["a key without the annotation", configMap("a", { key: "usage: run <file>" })],
    ["an address", secret("a", { stringData: { key: "Ops <ops@example.test>" } }, path)],
    ["XML in a Secret", secret("a", { data: { key: btoa("<password>a<salt>") } })],
    ["an object that the plugin ignores", configMap("a", { key: "<path:kv/shop#key>" }, ignored)],
  ])("%s is ordinary text", (_, manifest) => {
    expect(unknownIn(manifest)).toEqual([]);
    expect(claimsOf(assembled(manifest)).a).toContain("f:key");
  });

  test("other text in a Secret's data is still an error", () => {
    expect(() => assembled(secret("a", { data: { key: "<b>hi</b>" } }))).toThrow("data.key is not base64");
  });

  test("changes when it names another value, and may stand for a number", async () => {
    const web = (key) => assembled(deployment({ replicas: `<path:kv/shop#${key}>` }));
    expect(await planned(web("a"), web("a"))).toEqual([]);
    expect(await planned(web("a"), web("b"))).toEqual([
      "update Deployment web spec.replicas: (known once the vault plugin fills it in)",
    ]);
  });
});
