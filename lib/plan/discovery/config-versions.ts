// driftgate.yaml on the two sides of a change. A change under review is untrusted, so some keys count only from the base.

import { attempt, Failure, unlessFailing } from "../../base/failure.ts";
import { at, canonicalJson, listAt } from "../../base/json.ts";
import { type Warning, warningsOf } from "../../base/warning.ts";
import { lookUp, type Tree } from "../../repository/tree.ts";
import { type Rules, rulesShape, waiverShape } from "../model/rules.ts";
import { CONFIG_FILE, type Config, parseConfig, readConfigDocument } from "./config.ts";

/** If the file has a `fault`, `config` holds only the rules that are valid by themselves. */
export type ConfigVersion = { readonly config: Config; readonly fault?: Failure };

/** A typo in one key, or a key of a later release, must neither stop a plan nor switch `failOn` off. */
export async function readConfigVersion(tree: Tree): Promise<ConfigVersion> {
  let bytes: Uint8Array;
  try {
    const found = await lookUp(tree, CONFIG_FILE);
    if (found?.type !== "file") return { config: {} };
    bytes = await tree.read(found.id);
  } catch (error) {
    // An outage says nothing about the file.
    if (!(error instanceof Failure) || error.kind === "unavailable") throw error;
    return { config: {}, fault: error };
  }
  const config = attempt(() => parseConfig(bytes, CONFIG_FILE));
  return config instanceof Failure ? { config: validRulesIn(bytes), fault: config } : { config };
}

function validRulesIn(bytes: Uint8Array): Rules {
  const document = unlessFailing(() => readConfigDocument(bytes, CONFIG_FILE)) ?? {};
  return {
    failOn: rulesShape.shape.failOn.safeParse(at(document, "failOn")).data,
    waivers: listAt(document, "waivers").flatMap((waiver) => waiverShape.safeParse(waiver).data ?? []),
  };
}

/**
 * `tip` is that of the branch which the change goes into. The rules come from there, since a change's author chooses
 * its merge base.
 */
export type ConfigVersions = Readonly<Record<"base" | "head" | "tip", ConfigVersion>>;

/** Says what is wrong with any version, and which edits to `keys` do not count yet. */
export function warnOfVersions(
  { base, head, tip }: ConfigVersions,
  keys: readonly (keyof Config)[],
): Warning[] {
  const merged = tip.fault ?? base.fault;
  const isNewFault = head.fault && head.fault.message !== base.fault?.message;
  const faults = [
    merged && `on the base, ${merged.message}. Of that file, only a valid failOn and valid waivers count`,
    isNewFault && `in this change, ${head.fault?.message}`,
  ].filter((message) => typeof message === "string");
  const textOf = ({ config }: ConfigVersion, key: keyof Config) => canonicalJson(config[key] ?? []);
  const edited = head.fault ? [] : keys.filter((key) => textOf(base, key) !== textOf(head, key));
  return [
    ...warningsOf("unreadable-settings", faults),
    ...warningsOf(
      "setting-not-in-base",
      edited.map(
        (key) =>
          `${CONFIG_FILE}: the key ${key} is read from the base, and differs here; an edit to it counts only once it is merged`,
      ),
    ),
  ];
}
