import { attempt, Failure, invalidInput } from "../../base/failure.ts";
import { isList, isObject, type Json } from "../../base/json.ts";
import { readJson } from "../../kube/yaml/documents.ts";
import { type Chart, withSubcharts } from "./chart.ts";
import { readText } from "./chart-files.ts";

const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"];
const BUILT_IN_DIALECT =
  /^https?:\/\/json-schema\.org\/(?:draft-0[467]\/|draft\/(?:2019-09|2020-12)\/)?schema#?$/;
const WAY_OUT = "or set helm.skipSchemaValidation";

/** Helm would fetch whatever a schema refers to, from any host or file, so a schema may refer only to itself. */
export async function checkSchemas(chart: Chart): Promise<void> {
  const files = withSubcharts(chart).flatMap(({ files }) => files.get("values.schema.json") ?? []);
  const schemas = await Promise.all(files.map(async (file) => ({ ...file, text: await readText(file) })));
  for (const { place, text } of schemas) {
    if (text.trim() === "") continue;
    const keyword = outsideReference(readSchema(text, place), false);
    if (keyword === undefined) continue;
    throw new Failure(
      "unsupported",
      `${place}: ${keyword} points outside the schema, which is not supported; use only references that start with #, ${WAY_OUT}`,
    );
  }
}

/** An unreadable schema is refused, because Helm might still read it and follow its references. */
function readSchema(text: string, place: string): Json {
  const schema = attempt(() => readJson(text, place));
  if (schema instanceof Failure) throw invalidInput(`${schema.message}; mend it, ${WAY_OUT}`);
  return schema;
}

/** Looks everywhere, since a pointer can make a schema of any part of the document. */
function outsideReference(value: Json, inLiteral: boolean): string | undefined {
  const entries = isList(value) ? value.entries() : isObject(value) ? Object.entries(value) : [];
  for (const [step, child] of entries) {
    const key = String(step);
    const found =
      typeof child === "string"
        ? leadsOutside(key, child, inLiteral) && key
        : outsideReference(child, inLiteral || key === "const" || key === "enum");
    if (found) return found;
  }
  return undefined;
}

function leadsOutside(key: string, target: string, inLiteral: boolean): boolean {
  if (key === "$schema") return !BUILT_IN_DIALECT.test(target);
  // `#...` is relative to the nearest `$id`. Helm finds that id in this document, unless it is in `const` or `enum`.
  const isFollowed = REFERENCES.includes(key) || (inLiteral && (key === "$id" || key === "id"));
  return isFollowed && !target.startsWith("#");
}
