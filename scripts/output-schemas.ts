// The JSON Schemas of what `plan` and `diff` print. They come from the types in lib/plan/model, and their descriptions
// from those types' comments. `npm run output-schemas` writes them to docs/.

import { realpathSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createGenerator, type Definition, type Schema } from "ts-json-schema-generator";

const fromRoot = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const OUTPUTS = { plan: "Plan", diff: "Diff" };

/** Later releases add codes, so the schema lists today's as examples, and takes any text. */
const OPEN_CODES = ["FindingCode", "WarningCode", "FailureCode", "Untried"];

/** By file, the schema's text. */
export function outputSchemas(): Record<string, string> {
  const generator = createGenerator({
    path: fromRoot("lib/plan/model/*.ts"),
    tsconfig: fromRoot("tsconfig.json"),
    // `npm run typecheck` does that, with the project's own TypeScript.
    skipTypeCheck: true,
    additionalProperties: true,
    topRef: false,
  });
  return Object.fromEntries(
    Object.entries(OUTPUTS).map(([command, type]) => [
      fromRoot(`docs/${command}.schema.json`),
      `${JSON.stringify(published(generator.createSchema(type), command), null, 2)}\n`,
    ]),
  );
}

function published({ $schema, definitions: generated, ...root }: Schema, command: string): Schema {
  const definitions = generated as Record<string, Definition>;
  const valuesOf = ({ $ref, anyOf, enum: values, const: value }: Definition): string[] => {
    if ($ref) return valuesOf(definitions[$ref.replace("#/definitions/", "")] ?? {});
    return anyOf ? (anyOf as Definition[]).flatMap(valuesOf) : (values ?? [value]).map(String);
  };
  const opened = Object.entries(definitions).map(([name, definition]): [string, Definition] => [
    name,
    OPEN_CODES.includes(name)
      ? { description: definition.description, type: "string", examples: valuesOf(definition) }
      : definition,
  ]);
  // Opening a code can leave a definition that nothing refers to.
  const text = JSON.stringify([root, opened]);
  const used = opened.filter(([name]) => text.includes(`"#/definitions/${encodeURIComponent(name)}"`));
  return {
    $schema,
    title: `The output of driftgate ${command} -o json`,
    $comment: "Later releases may add fields and codes. Ignore those that you do not know.",
    ...root,
    definitions: Object.fromEntries(used),
  };
}

// Tests import `outputSchemas`.
if (realpathSync(process.argv[1] ?? ".") === fileURLToPath(import.meta.url))
  for (const [file, text] of Object.entries(outputSchemas())) writeFileSync(file, text);
