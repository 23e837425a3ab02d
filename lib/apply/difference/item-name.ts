import { at, isList, isObject, type Json, type JsonObject, stringifyJson } from "../../base/json.ts";

// The first field that an item has names it. Any field such as `job_name` or `secretName` comes between the two lists.
const NAMES = ["name", "alert", "record", "host", "hostname", "title", "id"];
const WEAKER_NAMES = [
  ...["key", "secretKey", "path", "mountPath", "port", "containerPort", "topologyKey", "ip", "cidr"],
  ...["repoURL", "url", "match", "targetLabel", "target_label", "refId", "uid"],
  ...["hosts", "hostnames", "resources", "nonResourceURLs", "kind", "type"],
];
const MAX_LENGTH = 120;

/** The field that tells people which item of an atomic list is meant, such as `{alert: "DiskFull"}`. */
export function nameOfItem(item: Json | undefined): JsonObject | undefined {
  if (!isObject(item)) return undefined;
  const ownName = at(item, "metadata", "name");
  if (isName(ownName)) return { name: ownName };
  const likeNames = Object.keys(item).filter((field) => /(?:Name|_name)$/.test(field));
  for (const field of [...NAMES, ...likeNames.sort(), ...WEAKER_NAMES]) {
    const value = at(item, field);
    if (isName(value)) return { [field]: value };
  }
  return undefined;
}

function isName(value: Json | undefined): value is Json {
  const isWord = (part: Json | undefined) =>
    typeof part === "number" || (typeof part === "string" && part !== "" && !part.includes("\n"));
  const isWords = isList(value) ? value.length > 0 && value.every(isWord) : isWord(value);
  return isWords && stringifyJson(value).length <= MAX_LENGTH;
}
