import * as z from "zod";
import { invalidInput, within } from "../../base/failure.ts";
import { validate } from "../../base/validate.ts";
import { parseYaml } from "../../kube/yaml/yaml.ts";
import type { IgnoreRule } from "../application/application.ts";

// The `ignoreDifferences` of `argocd-cm`, which hold for every application, and the options that Kustomize is run with.

export const SETTINGS_NAME = "argocd-cm";

export type Settings = Readonly<Record<string, string>>;

export const BUILD_OPTIONS = "kustomize.buildOptions";

/** Followed by `GROUP_KIND`, `KIND` or `all`. */
export const BY_KIND = "resource.customizations.ignoreDifferences.";
/** The older form: a map from `GROUP/KIND` or `KIND` to every sort of customisation. */
export const TOGETHER = "resource.customizations";

const texts = z.array(z.string()).nullish();
const ignoredShape = z.object({
  jsonPointers: texts,
  jqPathExpressions: texts,
  managedFieldsManagers: texts,
});
const togetherShape = z.record(
  z.string(),
  z
    .looseObject({
      ignoreDifferences: z.string().nullish(),
      "health.lua": z.string().nullish(),
      "health.lua.useOpenLibs": z.boolean().nullish(),
    })
    .nullable(),
);

function toRule(groupKind: readonly string[], text: string, place: string): IgnoreRule {
  if (groupKind.length > 2) throw invalidInput(`${place}: expected a group and a kind, or a kind`);
  const ignored = parseYaml(text, place) ?? {};
  const [kind, group = ""] = groupKind.toReversed();
  return { group, kind, ...within(place, () => validate(ignoredShape, ignored)) };
}

export function customisationsIn(data: Settings) {
  const parsed = parseYaml(data[TOGETHER] ?? "", TOGETHER) ?? {};
  return Object.entries(within(TOGETHER, () => validate(togetherShape, parsed)));
}

/** As in Argo CD, a key of its own replaces the older form's entry for that kind. */
export function sharedIgnoreRules(data: Settings): IgnoreRule[] {
  const older = customisationsIn(data).flatMap(([key, entry]) =>
    entry?.ignoreDifferences ? toRule(key.split("/"), entry.ignoreDifferences, `${TOGETHER}: ${key}`) : [],
  );
  const newer = Object.keys(data)
    .filter((key) => key.startsWith(BY_KIND))
    .sort()
    .map((key) => {
      const subject = key.slice(BY_KIND.length);
      return toRule(subject === "all" ? ["*", "*"] : subject.split("_"), data[key] ?? "", key);
    });
  return [...new Map([...older, ...newer].map((rule) => [`${rule.group}/${rule.kind}`, rule])).values()];
}
