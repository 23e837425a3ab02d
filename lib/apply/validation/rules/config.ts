import { own } from "../../../base/json.ts";
import type { Field } from "./field.ts";
import { checkKeys, DATA_KEY } from "./values.ts";

const MAX_DATA_BYTES = 1024 * 1024;

/** By a Secret's type: groups of keys, of each of which it needs one. */
const NEEDED_KEYS: Readonly<Record<string, readonly (readonly string[])[]>> = {
  "kubernetes.io/tls": [["tls.crt"], ["tls.key"]],
  "kubernetes.io/dockerconfigjson": [[".dockerconfigjson"]],
  "kubernetes.io/dockercfg": [[".dockercfg"]],
  "kubernetes.io/ssh-auth": [["ssh-privatekey"]],
  "kubernetes.io/basic-auth": [["username", "password"]],
};

export function checkConfigMap(configMap: Field): void {
  const data = configMap.at("data");
  const binary = configMap.at("binaryData");
  checkKeys(data, DATA_KEY);
  checkKeys(binary, DATA_KEY);
  const textKeys = new Set(data.keys);
  for (const key of binary.keys) if (textKeys.has(key)) binary.at(key).report("is in data too");

  const bytesIn = (map: Field, encoding: BufferEncoding) =>
    map.keys.reduce((sum, key) => sum + Buffer.from(map.at(key).text ?? "", encoding).length, 0);
  if (bytesIn(data, "utf8") + bytesIn(binary, "base64") > MAX_DATA_BYTES)
    data.report("must not hold more than 1 MiB");
}

/** Reads only the keys: the values are masked by now. */
export function checkSecret(secret: Field): void {
  const maps = [secret.at("data"), secret.at("stringData")];
  const keys = maps.flatMap((map) => map.keys);
  // A malformed key may hold a value, as in `password:hunter2`, so the message does not name the key.
  for (const map of maps)
    if (!map.keys.every(DATA_KEY.accepts)) map.report(`has a key that ${DATA_KEY.cause}`);

  const type = secret.at("type").text ?? "";
  if (type === "kubernetes.io/service-account-token")
    secret.at("metadata", "annotations", "kubernetes.io/service-account.name").required();
  if (maps.some((map) => map.isUnknown)) return;
  for (const group of own(NEEDED_KEYS, type) ?? []) {
    if (!group.some((key) => keys.includes(key)))
      secret
        .at("data")
        .report(`needs the key ${group.join(" or ")} in a Secret of the type ${type}`, "missing");
  }
}
