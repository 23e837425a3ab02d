import * as z from "zod";
import { within } from "../../base/failure.ts";
import { without } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import type { Renderer } from "../../gotemplate/renderer.ts";
import type { SetSpec } from "./application-set.ts";
import { allNodes, isFinal, mergeKeysOf, type Node, plainGenerator } from "./nodes.ts";
import { compileSecondChild, compileValues, selectorOf } from "./rows.ts";

const requeueShape = z.object({ requeueAfterSeconds: z.int().nullish() });

export function requeueSecondsOf(node: Node): number {
  const usual = plainGenerator(node)?.requeueSeconds ?? 0;
  return usual === 0 ? 0 : (validate(requeueShape, node.spec).requeueAfterSeconds ?? usual);
}

/** Checks a set's generators without running them: their shapes, selectors and templates. */
export function checkGenerators(spec: SetSpec, renderer: Renderer): void {
  for (const node of allNodes(spec)) {
    if (node.selector && isFinal(node, node.selector)) selectorOf(node);
    if (node.kind === "merge") mergeKeysOf(node);
    const generator = plainGenerator(node);
    if (!generator) continue;
    if (node.templated) compileSecondChild(node, renderer);
    within(node.place, () => {
      generator.check(without(node.spec, ["template"]));
      requeueSecondsOf(node);
      compileValues(node.spec, generator, { renderer, goTemplate: !!spec.goTemplate });
    });
  }
}
