import { parsePath, writePath } from "../../../lib/base/field-path.ts";

/** A copy with each value at its path. `undefined` removes a field. */
export function edited(manifest, edits) {
  const written = Object.entries(edits).reduce(
    (rest, [path, value]) => writePath(rest, parsePath(path), value),
    manifest,
  );
  return JSON.parse(JSON.stringify(written));
}

export const object = (apiVersion, kind, rest, namespace = "default") => ({
  apiVersion,
  kind,
  metadata: { name: "example", ...(namespace && { namespace }) },
  ...rest,
});

/**
 * Each row is a path below `prefix`, a value there that the API server refuses, and a near miss that it accepts.
 * A fourth entry is the path that driftgate's message starts with, where that neither holds nor lies within the row's.
 */
export function examples(base, prefix, rows) {
  return rows.map(([path, refused, accepted, reported = path]) => ({
    name: `${base.kind} ${prefix}${path}: ${JSON.stringify(refused)?.slice(0, 80)}`,
    field: prefix + reported,
    refused: edited(base, { [prefix + path]: refused }),
    accepted: edited(base, { [prefix + path]: accepted }),
  }));
}
