import * as z from "zod";
import { Failure, within } from "../../base/failure.ts";
import { validate } from "../../base/validate.ts";
import { readJson } from "../../kube/yaml/documents.ts";
import type { Tls } from "../http/dispatcher.ts";
import { eksToken } from "./eks/tokens.ts";

export type ClusterCredentials = {
  /** A bearer token. A token that expires is given as a function, which is called before each request. */
  readonly token?: string | (() => Promise<string>);
  readonly tls: Tls;
};

const UNSUPPORTED = ["execProviderConfig", "username", "password", "proxyUrl"] as const;

const ROLE_ARN = /^(?:arn:[a-z-]+:iam::\d{12}:role\/[!-~]+)?$/;

const configShape = z.lazy(() => {
  const text = z.string().nullish();
  const base64 = z
    .string()
    .regex(/^[A-Za-z\d+/=\s]*$/, "expected PEM in base64")
    .nullish();
  return z.looseObject({
    bearerToken: text,
    awsAuthConfig: z
      .object({
        clusterName: z.string().regex(/^[\w.-]+$/, "expected the cluster's name in EKS, not its ARN"),
        roleARN: z.string().regex(ROLE_ARN, "expected the ARN of an IAM role").nullish(),
        profile: text,
      })
      .nullish(),
    tlsClientConfig: z
      .object({
        insecure: z.boolean().nullish(),
        serverName: text,
        caData: base64,
        certData: base64,
        keyData: base64,
      })
      .refine((tls) => !tls.certData === !tls.keyData, "certData and keyData go together")
      .nullish(),
  });
});

const decode = (base64: string) => Buffer.from(base64, "base64").toString();

const notSupported = (field: string, advice: string) =>
  new Failure("unsupported", `config: ${field} is not supported; ${advice}`);

/**
 * Reads the `config` of an Argo CD cluster Secret. A Failure names fields, and never their values.
 * `awsAuthConfig` spends this process's own AWS identity, so the text must never come from a repository.
 */
export function readClusterConfig(text: string | undefined, { mayUseAws = true } = {}): ClusterCredentials {
  const json = text?.trim() ? readJson(text, "config") : {};
  const config = within("config", () => validate(configShape, json));
  const unsupported = UNSUPPORTED.find((field) => config[field]);
  if (unsupported)
    throw notSupported(
      unsupported,
      "connect directly, with bearerToken, a client certificate or awsAuthConfig",
    );
  const aws = config.awsAuthConfig;
  if (aws && !mayUseAws)
    throw notSupported(
      "awsAuthConfig",
      "only the service uses it, so give bearerToken or a client certificate",
    );
  if (aws?.profile) throw notSupported("awsAuthConfig.profile", "name the role in roleARN");
  // As in Argo CD, `awsAuthConfig` takes precedence over a bearer token.
  const token = aws
    ? () => eksToken({ clusterName: aws.clusterName, ...(aws.roleARN && { roleArn: aws.roleARN }) })
    : config.bearerToken?.trim();
  const { insecure, serverName, caData, certData, keyData } = config.tlsClientConfig ?? {};
  return {
    token,
    tls: {
      ...(insecure && { insecure }),
      ...(serverName && { serverName }),
      ...(caData && { ca: decode(caData) }),
      ...(certData && keyData && { client: { certificate: decode(certData), key: decode(keyData) } }),
    },
  };
}
