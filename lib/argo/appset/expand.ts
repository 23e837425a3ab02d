import { locate, within } from "../../base/failure.ts";
import { stringifyJson } from "../../base/json.ts";
import { createRenderer } from "../../gotemplate/renderer.ts";
import type { TemplateContext } from "../../gotemplate/runtime/context.ts";
import type { Application } from "../application/application.ts";
import { type ApplicationSet, missingKeyOf, type SetSpec } from "./application-set.ts";
import { compileApplication, templateOf } from "./application-template.ts";
import { checkGenerators } from "./check.ts";
import type { TracedRow } from "./combine.ts";
import {
  checkGeneratedSize,
  checkRowCount,
  type GeneratorInputs,
  newFieldBudget,
} from "./generators/generator.ts";
import { topNodes } from "./nodes.ts";
import { rowsOf } from "./rows.ts";

type Generated = { readonly application: Application; readonly from: TracedRow };

export type TemplateHost = Pick<TemplateContext, "now" | "randomBytes">;

/** The budget that all templates of one expansion share. */
const BUDGET = { steps: 50_000_000, bytes: 256 << 20 };

export function rendererFor(spec: SetSpec, host: TemplateHost) {
  return createRenderer(!!spec.goTemplate, {
    ...host,
    missingKey: missingKeyOf(spec),
    budget: { ...BUDGET },
  });
}

/** A set's Applications, in its generators' order. Any error fails the whole set, and never gives an empty list. */
export async function expandSet(
  { metadata, spec }: ApplicationSet,
  inputs: GeneratorInputs,
  host: TemplateHost,
): Promise<Generated[]> {
  const { name: setName, namespace } = metadata;
  const renderer = rendererFor(spec, host);
  const context = {
    setName,
    namespace,
    goTemplate: !!spec.goTemplate,
    inputs,
    renderer,
    budget: newFieldBudget(),
  };
  // Report the errors that need no network first.
  checkGenerators(spec, renderer);
  const entries = topNodes(spec).map((node) => ({
    node,
    render: compileApplication(spec, namespace, node, renderer),
  }));

  const generated: Generated[] = [];
  let bytes = 0;
  for (const { node, render } of entries) {
    const rows = await rowsOf(node, context);
    bytes += rows.length * stringifyJson(templateOf(spec, node)).length;
    within("spec.generators", () => {
      checkRowCount(generated.length + rows.length);
      checkGeneratedSize(bytes);
    });
    for (const from of rows) {
      try {
        generated.push({ application: render(from.row), from });
      } catch (error) {
        throw locate(`row ${rows.indexOf(from) + 1} of ${node.place}`, error);
      }
    }
  }
  return generated;
}
