import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { validate } from "../../base/validate.ts";
import type { Source } from "./application.ts";

const text = z.string().nullish();
const flag = z.boolean().nullish();
const name = z.string().min(1, "a name is required");

const optionsShape = z.object({
  valueFiles: z.array(z.string()).nullish(),
  ignoreMissingValueFiles: flag,
  values: text,
  valuesObject: z.custom<JsonObject>(isObject, "expected a map").nullish(),
  parameters: z.array(z.object({ name, value: text, forceString: flag })).nullish(),
  fileParameters: z.array(z.object({ name, path: z.string() })).nullish(),
  releaseName: text,
  namespace: text,
  kubeVersion: text,
  apiVersions: z.array(z.string()).nullish(),
  skipCrds: flag,
  skipTests: flag,
  skipSchemaValidation: flag,
  passCredentials: flag,
  version: text,
});

const inSource = z.object({ helm: optionsShape });

export type HelmOptions = z.infer<typeof optionsShape>;

export function helmOptions(source: Source): HelmOptions {
  const { helm } = validate(inSource, { helm: source.helm ?? {} });
  if (helm.version && !["v3", "v4"].includes(helm.version)) {
    throw new Failure("unsupported", `helm.version: Helm ${JSON.stringify(helm.version)} is not supported`);
  }
  return helm;
}
