import { expect } from "vitest";
import { parseYaml } from "../../../../lib/kube/yaml/yaml.ts";
import { SHOP } from "../../../support/docs/desk.ts";
import { expectMessage } from "../../../support/docs/shown.ts";
import { secret } from "../../../support/fixtures.ts";
import { startGitHub } from "../../../support/forge-stand-ins.ts";
import { CANARY } from "../../../support/remote-generators.ts";

const GENERATE = "driftgate generate set.yaml";

const set = (generator, metadata) => ({
  apiVersion: "argoproj.io/v1alpha1",
  kind: "ApplicationSet",
  metadata: { name: "shop" },
  spec: {
    goTemplate: true,
    goTemplateOptions: ["missingkey=error"],
    generators: [generator],
    template: {
      metadata,
      spec: { source: { repoURL: SHOP, path: "shop" }, destination: { name: "in-cluster" } },
    },
  },
});

const namesOf = (applications) => applications.map(({ metadata }) => metadata.name);

export const examples = [
  {
    page: "docs/applicationsets.md",
    blocks: ["--explain"],
    async run(desk, transcript) {
      desk.copyExample("fleet", "examples/fleet");
      await desk.run(transcript);
    },
  },
  {
    page: "docs/templates.md",
    blocks: ["normalize"],
    async run(desk, metadata) {
      const elements = [{ cluster: "EU_1", labels: { env: "prod" } }, { cluster: "lab" }];
      desk.write({ "set.yaml": set({ list: { elements } }, parseYaml(metadata, "block")) });
      expect(namesOf(await desk.json(GENERATE))).toEqual(["eu-1-prod", "lab-dev"]);
    },
  },
  {
    page: "docs/templates.md",
    blocks: ["map has no entry"],
    async run(desk, shown) {
      const metadata = { name: "web-{{ .values.env }}" };
      desk.write({ "set.yaml": set({ list: { elements: [{ values: {} }] } }, metadata) });
      expectMessage(await desk.error(GENERATE), shown);
    },
  },
  {
    page: "docs/remote-generators.md",
    blocks: ["pullRequest:"],
    async run(desk, block) {
      const pulls = [{ labels: ["preview"] }, {}, { labels: ["preview"], target: "release" }];
      const generator = parseYaml(block, "block");
      generator.pullRequest.github.api = (await startGitHub([{ name: "web", pulls }])).url;
      const token = secret("forge", { stringData: { token: CANARY } });
      desk.write({ "set.yaml": [set(generator, { name: "web-{{ .number }}" }), token] });
      expect(namesOf(await desk.json(GENERATE))).toEqual(["web-1"]);
    },
  },
];
