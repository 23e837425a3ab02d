import type { Functions } from "../runtime/signature.ts";
import { aesFunctions } from "../sprig/aes.ts";
import { dateFunctions } from "../sprig/dates.ts";
import { dictFunctions } from "../sprig/dicts.ts";
import { encodingFunctions } from "../sprig/encoding.ts";
import { letterCaseFunctions } from "../sprig/letter-case.ts";
import { listFunctions } from "../sprig/lists.ts";
import { logicFunctions } from "../sprig/logic.ts";
import { numberFunctions } from "../sprig/numbers.ts";
import { pathFunctions } from "../sprig/paths.ts";
import { randomFunctions } from "../sprig/random.ts";
import { regexFunctions } from "../sprig/regexes.ts";
import { semverFunctions } from "../sprig/semver.ts";
import { stringFunctions } from "../sprig/strings.ts";
import { urlFunctions } from "../sprig/urls.ts";
import { argoFunctions } from "./argo.ts";
import { builtins } from "./builtins.ts";

export const FUNCTIONS: Functions = {
  ...builtins,
  ...stringFunctions,
  ...letterCaseFunctions,
  ...logicFunctions,
  ...listFunctions,
  ...dictFunctions,
  ...numberFunctions,
  ...encodingFunctions,
  ...aesFunctions,
  ...dateFunctions,
  ...pathFunctions,
  ...randomFunctions,
  ...regexFunctions,
  ...semverFunctions,
  ...urlFunctions,
  ...argoFunctions,
};

/** Sprig's key, certificate and password-hash functions. */
export const LEFT_OUT: readonly string[] = [
  "bcrypt",
  "htpasswd",
  "derivePassword",
  "genPrivateKey",
  "buildCustomCert",
  "genCA",
  "genCAWithKey",
  "genSelfSignedCert",
  "genSelfSignedCertWithKey",
  "genSignedCert",
  "genSignedCertWithKey",
];
