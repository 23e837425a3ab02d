// What Secrets Manager has and the emulator's file has not: versions, and a recovery window.
import { randomUUID } from "node:crypto";
import {
  DeleteSecretCommand,
  GetSecretValueCommand,
  RestoreSecretCommand,
  SecretsManagerClient,
} from "@aws-sdk/client-secrets-manager";
import { expect, test } from "vitest";
import { createCredentials } from "../../lib/adapters/aws/secret-store.ts";
import { useBackend } from "../support/backend.ts";

await useBackend();
const client = new SecretsManagerClient();
const credential = (password) => ({ for: "", data: { password } });

async function start() {
  const prefix = `${randomUUID()}/`;
  const credentials = createCredentials(prefix);
  await credentials.put("argocd/repo", credential("a"));
  return { credentials, secret: { SecretId: `${prefix}argocd/repo` } };
}

test("only a changed credential makes a new version", async () => {
  const { credentials, secret } = await start();
  const version = async () => (await client.send(new GetSecretValueCommand(secret))).VersionId;
  const first = await version();
  await credentials.put("argocd/repo", credential("a"));
  expect(await version()).toBe(first);
  await credentials.put("argocd/repo", credential("b"));
  expect(await version()).not.toBe(first);
});

test("a deleted credential is absent, and registering it says to restore it", async () => {
  const { credentials, secret } = await start();
  await client.send(new DeleteSecretCommand(secret));
  expect(await credentials.get("argocd/repo")).toBeUndefined();
  await expect(credentials.put("argocd/repo", credential("b"))).rejects.toMatchObject({
    kind: "invalid-input",
    message: expect.stringContaining("restore it"),
  });
  await client.send(new RestoreSecretCommand(secret));
  await credentials.put("argocd/repo", credential("b"));
  expect(await credentials.get("argocd/repo")).toEqual(credential("b"));
});
