import type { PointerPath } from "../base/field-path.ts";
import { isList, isObject, type Json } from "../base/json.ts";
import type { Manifest } from "../kube/manifest.ts";
import { isSecret, maskedAnnotations } from "./secret.ts";
import { compileTraces, isChecksum } from "./traces.ts";

/** These fields are never hidden. A Secret with the user `postgres` must not hide a new `postgres` image. */
const PUBLIC_FIELDS = ["apiVersion", "kind", "name", "namespace", "image"];
/** In these maps the user chooses the keys, so a key called `name` is not a public field. */
const FREE_MAPS = ["data", "binaryData", "annotations"];

/** Finds the paths in a masked manifest whose values derive from the data of the `secrets`. */
export function compileSensitive(
  secrets: readonly Record<string, string>[],
): (masked: Manifest) => PointerPath[] {
  if (secrets.length === 0) return () => [];
  const holdsTrace = compileTraces(secrets.flatMap((data) => Object.values(data)));

  function isDerived(text: string, name = "", parent = ""): boolean {
    if (PUBLIC_FIELDS.includes(name) && !FREE_MAPS.includes(parent)) return false;
    return (parent === "annotations" && isChecksum(name, text)) || holdsTrace(text);
  }

  return (masked) => {
    const found: PointerPath[] = [];
    const path: string[] = [];
    function search(value: Json | undefined, step: string): void {
      path.push(step);
      if (isList(value)) for (const [index, item] of value.entries()) search(item, `${index}`);
      else if (isObject(value)) for (const name of Object.keys(value)) search(value[name], name);
      else if (isDerived(`${value}`, step, path.at(-2))) found.push([...path]);
      path.pop();
    }
    for (const name of isSecret(masked) ? ["metadata"] : Object.keys(masked)) search(masked[name], name);
    const isNew = ([, , name]: PointerPath) =>
      !found.some((other) => other[1] === "annotations" && other[2] === name);
    return [...found, ...maskedAnnotations(masked).filter(isNew)];
  };
}
