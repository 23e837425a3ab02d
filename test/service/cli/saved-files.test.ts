import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CLI, SECRETS, startDev } from "../../support/dev.ts";
import { stream } from "../../support/fixtures.ts";
import { run, succeeded } from "../../support/processes.ts";
import { temporaryFolder } from "../../support/repositories.ts";
import { applicationSet, REPOSITORY } from "../../support/sets.ts";

const crlf = (text) => text.replaceAll("\n", "\r\n");
const utf16 = (text) => Buffer.from(text, "utf16le");

const READABLE = {
  "a byte order mark": (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(crlf(text)),
  "UTF-16LE with CRLF": (text) => utf16(`\ufeff${crlf(text)}`),
  "UTF-16BE": (text) => utf16(`\ufeff${text}`).swap16(),
};

// Nothing listens there.
const APPLICATION = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  annotations:
    note: |
      Zürich
      Genève
spec:
  source: { repoURL: "http://127.0.0.1:1/deploy.git", path: shop }
  destination: { name: in-cluster }
`;
const SET = stream(
  applicationSet([{ git: { repoURL: REPOSITORY, files: [{ path: "row.*" }] } }], {
    metadata: { annotations: { note: "{{.note}}" } },
  }),
);
const NOTE = "Zürich\nGenève\n";

function generate(save, application = APPLICATION) {
  const cwd = temporaryFolder();
  mkdirSync(join(cwd, "repo"));
  const files = {
    "in.yaml": `${application}---\n${SET}\n`,
    "repo/row.json": JSON.stringify({ name: "json", note: NOTE }, null, 2),
    "repo/row.yaml": "name: yaml\nnote: |\n  Zürich\n  Genève\n",
  };
  for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), save(text));
  return run(process.execPath, [CLI, "generate", "in.yaml", "--repo", `${REPOSITORY}=repo`, "-o", "json"], {
    cwd,
  });
}

test.each(Object.entries(READABLE))("files with %s read as the clean ones", async (_name, save) => {
  const generated = JSON.parse(succeeded(await generate(save)));
  expect(generated.map(({ metadata }) => [metadata.name, metadata.annotations.note])).toEqual(
    ["shop", "json", "yaml"].map((name) => [name, NOTE]),
  );
});

test.each([
  { save: (text) => utf16(text.replace(/[üè]/g, "e")), says: "in.yaml:1: null byte is not allowed" },
  { save: (text) => utf16([...`\ufeff${text}`, ""].join("\0")), says: "in.yaml:1: null byte is not allowed" },
  { save: (text) => Buffer.from(text, "latin1"), says: "in.yaml: the text is not valid UTF-8" },
  {
    application: APPLICATION.replace("Application", "application"),
    says: '"application" must be spelt Application',
  },
  {
    application: APPLICATION.replace("shop", '"\\e[32mshop"'),
    says: "Application \\u001b[32mshop: metadata.name",
  },
])("refused: $says", async ({ save = Buffer.from, application, says }) => {
  expect(await generate(save, application)).toMatchObject({ code: 2, stderr: expect.stringContaining(says) });
});

test("a body reads as the clean one, or is refused if it is not valid text", async () => {
  const dev = await startDev({ data: temporaryFolder() });
  onTestFinished(() => dev.stop());
  const authorization = `Bearer ${SECRETS.DRIFTGATE_API_TOKEN}`;
  const post = (type, body) =>
    dev.send("POST", "/api/resources", { headers: { authorization, "content-type": type }, body });

  for (const [index, save] of Object.values(READABLE).entries()) {
    const name = `shop-${index}`;
    await dev.ended(
      (await post("application/octet-stream", save(APPLICATION.replace("shop", name)))).body.id,
    );
    expect((await dev.api("GET", `/applications/${name}`)).body.metadata.annotations.note).toBe(NOTE);
  }
  expect(await post("application/octet-stream", Buffer.from(APPLICATION, "latin1"))).toMatchObject({
    status: 400,
    body: { error: expect.stringContaining("body: the text is not valid UTF-8") },
  });
  // The gateway decodes a textual content type as UTF-8, which garbles UTF-16.
  expect((await post("text/yaml", READABLE["UTF-16BE"](APPLICATION))).status).toBe(400);
});
