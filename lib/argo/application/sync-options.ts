import type { JsonObject } from "../../base/json.ts";
import { annotation } from "../../kube/manifest.ts";
import type { Application } from "./application.ts";

const SYNC_OPTIONS_ANNOTATION = "argocd.argoproj.io/sync-options";

export type ReplaceOptions = { readonly replace: boolean; readonly force: boolean };

/** The object's own come first, since they win over its application's. */
function optionsOf(object: JsonObject, ofApplication: readonly string[]): string[] {
  const ofObject = annotation(object, SYNC_OPTIONS_ANNOTATION)?.split(",") ?? [];
  return [...ofObject, ...ofApplication].map((option) => option.trim());
}

export function syncOption(name: string, object: JsonObject, { spec }: Application): string | undefined {
  return optionsOf(object, spec.syncPolicy?.syncOptions ?? [])
    .map((option) => option.split("="))
    .find(([key]) => key === name)?.[1];
}

export function replaceOptionsOf(object: JsonObject, ofApplication: readonly string[] = []): ReplaceOptions {
  const options = optionsOf(object, ofApplication);
  const isOn = (name: string) => options.find((option) => option.startsWith(`${name}=`)) === `${name}=true`;
  return { replace: isOn("Replace"), force: isOn("Force") };
}
