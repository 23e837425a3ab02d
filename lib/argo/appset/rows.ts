import * as z from "zod";
import { locate, within } from "../../base/failure.ts";
import {
  canonicalJson,
  isObject,
  type JsonObject,
  mapValues,
  without,
  withoutNulls,
} from "../../base/json.ts";
import { textMap } from "../../base/text-map.ts";
import { validate } from "../../base/validate.ts";
import { hasTags, type Render, type Renderer } from "../../gotemplate/renderer.ts";
import { asStringMap } from "../../gotemplate/runtime/context.ts";
import { selects, toSelector } from "../../kube/selector.ts";
import { crossRows, indexByKeys, mergeRows, newFields, type TracedRow } from "./combine.ts";
import { flatten } from "./generators/flatten.ts";
import {
  checkRowCount,
  type FieldBudget,
  type Generator,
  type GeneratorContext,
  type Row,
  spendFields,
} from "./generators/generator.ts";
import { childrenOf, mergeKeysOf, type Node, plainGenerator } from "./nodes.ts";

type RowContext = GeneratorContext & { readonly renderer: Renderer; readonly budget: FieldBudget };

/** A generator's rows, after its selector. Any error names the generator, and means no rows at all. */
export async function rowsOf(node: Node, context: RowContext): Promise<TracedRow[]> {
  const generator = plainGenerator(node);
  const rows = await (generator
    ? plainRows(node, generator, context)
    : (node.kind === "matrix" ? matrixRows : mergedRows)(node, context));
  return selected(node, rows);
}

export function selectorOf(node: Node) {
  return within(node.place.replace(/\w+$/, "selector"), () => toSelector(node.selector, "parameters"));
}

export function selected(node: Node, rows: TracedRow[]): TracedRow[] {
  const selector = node.selector ? selectorOf(node) : [];
  return selector.length === 0 ? rows : rows.filter(({ row }) => selects(selector, flatten(row)));
}

async function plainRows(node: Node, generator: Generator, context: RowContext): Promise<TracedRow[]> {
  const { spec, place } = node;
  try {
    const addValues = compileValues(spec, generator, context);
    const bare = await generator.generate(spec, context);
    checkRowCount(bare.length);
    const rows = bare.map((row) => {
      const whole = addValues(row);
      spendFields(context.budget, 1 + newFields(whole, row, row));
      return whole;
    });
    return (generator.gather?.(spec, rows) ?? rows).map((row) => ({ row, parts: [{ place, row }] }));
  } catch (error) {
    throw locate(place, error);
  }
}

const valuesShape = z.object({ values: textMap.nullish() });

/** Each of a generator's `values` is rendered with the bare row, so none sees another. */
export function compileValues(
  spec: JsonObject,
  generator: Generator,
  { renderer, goTemplate }: Pick<RowContext, "renderer" | "goTemplate">,
): Render<Row> {
  const written = (generator.values && validate(valuesShape, spec).values) || {};
  if (Object.keys(written).length === 0) return (row) => row;
  const templates = mapValues(written, (text, key) =>
    generator.values === "rendered" ? renderer.text(text, ["values", key]) : () => text,
  );
  return (row) => {
    const values = mapValues(templates, (render) => render(row));
    if (goTemplate) return { ...row, values: asStringMap(values) };
    return {
      ...row,
      ...Object.fromEntries(Object.entries(values).map(([key, value]) => [`values.${key}`, value])),
    };
  };
}

async function mergedRows(node: Node, context: RowContext): Promise<TracedRow[]> {
  const children = childrenOf(node);
  const keys = mergeKeysOf(node);
  const indexes: Map<string, TracedRow>[] = [];
  for (const child of children) {
    const rows = await rowsOf(child, context);
    indexes.push(within(child.place, () => indexByKeys(rows, keys)));
  }
  return within(node.place, () => mergeRows(indexes, context.goTemplate));
}

async function matrixRows(node: Node, context: RowContext): Promise<TracedRow[]> {
  const [first, second] = childrenOf(node) as [Node, Node];
  // Rendering also drops null entries, with or without tags.
  const written = withoutNulls(second.spec) as JsonObject;
  const varies = hasTags(written);
  const specFor = varies ? compileSecondChild({ ...second, spec: written }, context.renderer) : () => written;
  // Rows that render the second child alike share one run of it, and so one call to a forge.
  const results = new Map<string, TracedRow[]>();
  const cells: TracedRow[] = [];

  const lefts = await rowsOf(first, context);
  for (const left of lefts) {
    const spec =
      Object.keys(left.row).length > 0 ? within(second.place, () => specFor(left.row)) : second.spec;
    const key = spec === written ? "" : canonicalJson(spec);
    const rights = results.get(key) ?? (await rowsOf({ ...second, spec, templated: false }, context));
    results.set(key, rights);
    within(node.place, () => {
      if (!varies && left === lefts[0]) checkProduct(lefts, rights.length, context.budget);
      checkRowCount(cells.length + rights.length);
      spendFields(context.budget, key.length >> 6);
      for (const right of rights) {
        const cell = crossRows(left, right, context.goTemplate);
        spendFields(context.budget, newFields(cell.row, left.row, right.row));
        cells.push(cell);
      }
    });
  }
  return cells;
}

/** Refuses an oversized matrix before any cell is made. Each cell has at least the fields of its first child's row. */
function checkProduct(lefts: readonly TracedRow[], rights: number, budget: FieldBudget): void {
  checkRowCount(lefts.length * rights);
  spendFields({ ...budget }, rights * lefts.reduce((sum, { row }) => sum + Object.keys(row).length, 0));
}

/**
 * A matrix renders its second child with each row of the first. An entry of `values` that needs a key from the child's
 * own row is left for the child to render.
 */
export function compileSecondChild(node: Node, renderer: Renderer): Render<JsonObject> {
  const { values } = node.spec;
  const deferred = plainGenerator(node)?.values && isObject(values) ? values : undefined;
  return within(node.place, () => {
    const rest = renderer.value(without(node.spec, deferred ? ["template", "values"] : ["template"]), []);
    if (!deferred) return rest as Render<JsonObject>;
    const entries = Object.entries(deferred).map(([key, text]) => ({
      key: renderer.textIfComplete(key, ["values", key]),
      text: typeof text === "string" ? renderer.textIfComplete(text, ["values", key]) : () => text,
    }));
    return (row) => ({
      ...(rest(row) as JsonObject),
      values: Object.fromEntries(entries.map(({ key, text }) => [key(row), text(row)])),
    });
  });
}
