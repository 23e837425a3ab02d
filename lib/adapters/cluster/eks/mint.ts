import { AssumeRoleCommand, STSClient } from "@aws-sdk/client-sts";
import { SignatureV4 } from "@smithy/signature-v4";
import { Failure } from "../../../base/failure.ts";
import type { EksAccess, EksToken } from "./tokens.ts";

type AwsCredentials = Awaited<ReturnType<STSClient["config"]["credentials"]>>;

type Signing = {
  readonly credentials: AwsCredentials;
  readonly region: string;
  readonly endpoint: URL;
  readonly sha256: STSClient["config"]["sha256"];
  readonly at: Date;
};

/** STS accepts a presigned request for this long, regardless of `X-Amz-Expires`. It is also the shortest role session. */
const TOKEN_SECONDS = 900;
/** Early authenticators refuse a higher `X-Amz-Expires`. */
const STATED_SECONDS = 60;
const STS_MILLISECONDS = 5000;
/** Fixed, because EKS makes the session name part of an assumed role's user name. */
const SESSION_NAME = "driftgate";

export async function mintEksToken({ clusterName, roleArn }: EksAccess): Promise<EksToken> {
  const sts = new STSClient();
  try {
    const [region, own] = await ownIdentity(sts);
    const credentials = roleArn ? await assumeRole(sts, roleArn) : own;
    // EKS calls this URL itself, and accepts only STS's public endpoints. So a configured endpoint is ignored.
    const endpoint = sts.config.endpointProvider({ Region: region }).url;
    const at = new Date();
    const token = await signEksToken(clusterName, {
      credentials,
      region,
      endpoint,
      sha256: sts.config.sha256,
      at,
    });
    const lastsUntil = at.getTime() + TOKEN_SECONDS * 1000;
    return { token, expiresAt: Math.min(lastsUntil, credentials.expiration?.getTime() ?? lastsUntil) };
  } finally {
    sts.destroy();
  }
}

/** A token is a presigned GetCallerIdentity request. The cluster sends it to STS, with its own name in a signed header. */
export async function signEksToken(clusterName: string, signing: Signing): Promise<string> {
  const { credentials, region, endpoint, sha256, at } = signing;
  const { protocol, hostname, host, origin } = endpoint;
  const { query = {} } = await new SignatureV4({ service: "sts", region, credentials, sha256 }).presign(
    {
      method: "GET",
      protocol,
      hostname,
      path: "/",
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host, "x-k8s-aws-id": clusterName },
    },
    { expiresIn: STATED_SECONDS, signingDate: at },
  );
  const parameters = Object.entries(query).map(
    ([name, value]) => `${name}=${encodeURIComponent(`${value}`)}`,
  );
  return `k8s-aws-v1.${Buffer.from(`${origin}/?${parameters.join("&")}`).toString("base64url")}`;
}

async function ownIdentity({ config }: STSClient): Promise<[string, AwsCredentials]> {
  try {
    return [await config.region(), await config.credentials()];
  } catch {
    throw new Failure("unavailable", "awsAuthConfig: driftgate has no AWS region or credentials here");
  }
}

async function assumeRole(sts: STSClient, roleArn: string): Promise<AwsCredentials> {
  const failure = (cause: string) =>
    new Failure("unavailable", `awsAuthConfig: ${roleArn} could not be assumed: ${cause}`);
  const abortSignal = AbortSignal.timeout(STS_MILLISECONDS);
  const command = new AssumeRoleCommand({
    RoleArn: roleArn,
    RoleSessionName: SESSION_NAME,
    DurationSeconds: TOKEN_SECONDS,
  });
  const { Credentials: given } = await sts.send(command, { abortSignal }).catch((error: unknown) => {
    throw failure(abortSignal.aborted ? `no answer within ${STS_MILLISECONDS / 1000} s` : explain(error));
  });
  if (!given?.AccessKeyId || !given.SecretAccessKey || !given.SessionToken)
    throw failure("STS gave no credentials");
  return {
    accessKeyId: given.AccessKeyId,
    secretAccessKey: given.SecretAccessKey,
    sessionToken: given.SessionToken,
    expiration: given.Expiration,
  };
}

/** Shows only the error code: the message about a wrong signature quotes the request, with its session token. */
function explain(error: unknown): string {
  const { name, code = name }: NodeJS.ErrnoException = error instanceof Error ? error : new Error();
  return name === "AccessDenied"
    ? "access is denied; list it in the stack's ClusterRoleArns, and let it trust the worker's role"
    : `the call to STS failed (${code})`;
}
