import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startEmulator } from "../../../infra/emulator/emulator.ts";
import { createQueues } from "../../../infra/emulator/queue.ts";
import { eventually } from "../../support/processes.ts";
import { temporaryFolder } from "../../support/repositories.ts";
import { holdTimer } from "../../support/timers.ts";

const ECHO = `export async function handler(event) {
  while (event.pathParameters.name === "hang");
  return { statusCode: 201, cookies: ["a=1; Secure", "b=2"], body: JSON.stringify({ event, env: process.env }) };
}`;

/** The emulator on a template that is not driftgate's, to show that it knows nothing of its own. */
async function startEcho(variable = { "Fn::Sub": "${Colour} ${Store}" }) {
  const folder = temporaryFolder();
  const route = { Type: "HttpApi", Properties: { Method: "PUT", Path: "/echo/{name}" } };
  const key = { AttributeName: "id", AttributeType: "S", KeyType: "HASH" };
  const template = {
    Parameters: { Colour: { Default: "green" } },
    Globals: {
      Function: { Handler: "echo.handler", Timeout: 123, Environment: { Variables: { SHARED: "yes" } } },
    },
    Resources: {
      Echo: {
        Type: "AWS::Serverless::Function",
        Properties: {
          CodeUri: "code",
          Role: { "Fn::GetAtt": ["Role", "Arn"] },
          Environment: { Variables: { OWN: variable } },
          Events: { route },
        },
      },
      Role: { Type: "AWS::IAM::Role", Properties: { Policies: [] } },
      Store: {
        Type: "AWS::DynamoDB::Table",
        Properties: { BillingMode: "PAY_PER_REQUEST", AttributeDefinitions: [key], KeySchema: [key] },
      },
    },
  };
  mkdirSync(join(folder, "code"));
  writeFileSync(join(folder, "code/echo.mjs"), ECHO);
  writeFileSync(join(folder, "template.json"), JSON.stringify(template));
  const emulator = await startEmulator({
    template: join(folder, "template.json"),
    port: 0,
    data: join(folder, "data"),
    log: () => {},
  });
  onTestFinished(emulator.stop);
  return emulator;
}

test("routes and environment come from the template, and events have format 2.0", async () => {
  const { url } = await startEcho();
  const response = await fetch(`${url}/echo/a%20b?x=1&x=2`, {
    method: "PUT",
    headers: { "X-Case": "kept", cookie: "c=3; d=4" },
    body: Buffer.of(0xff),
  });
  const { event, env } = await response.json();
  expect(response.status).toBe(201);
  expect(event).toMatchObject({
    version: "2.0",
    routeKey: "PUT /echo/{name}",
    pathParameters: { name: "a b" },
    queryStringParameters: { x: "1,2" },
    headers: { "x-case": "kept" },
    cookies: ["c=3", "d=4"],
    body: "/w==",
    isBase64Encoded: true,
  });
  expect(event.headers).not.toHaveProperty("cookie");
  expect(response.headers.getSetCookie()).toEqual(["a=1; Secure", "b=2"]);
  expect(env).toMatchObject({ SHARED: "yes", OWN: "green Store", AWS_EC2_METADATA_DISABLED: "true" });
  expect(env).not.toHaveProperty("PATH");
  expect((await fetch(`${url}/echo/a`)).status).toBe(404);
  expect((await fetch(`${url}/echo/a%2Fb`, { method: "PUT" })).status).toBe(404);
});

test("a function that overruns its timeout is ended, and the next invocation works", async () => {
  const { url } = await startEcho();
  const passTimeout = holdTimer(123_000);
  const [overrun] = await Promise.all([fetch(`${url}/echo/hang`, { method: "PUT" }), passTimeout()]);
  expect(overrun.status).toBe(500);
  expect((await fetch(`${url}/echo/a`, { method: "PUT" })).status).toBe(201);
});

test("what the emulator cannot evaluate is an error, not a guess", async () => {
  await expect(startEcho({ "Fn::ImportValue": "other" })).rejects.toThrow(
    "Echo: the emulator cannot evaluate Fn::ImportValue",
  );
  await expect(startEcho({ Ref: "Nothing" })).rejects.toThrow("Nothing is no resource");
});

test("the local AWS endpoint serves only the functions", async () => {
  const { aws } = await startEcho();
  const headers = { "x-amz-target": "secretsmanager.GetSecretValue" };
  const response = await fetch(aws.environment.AWS_ENDPOINT_URL, { method: "POST", headers, body: "{}" });
  expect(await response.json()).toMatchObject({ __type: "UnrecognizedClientException" });
});

test("a failed message comes again, until it is a dead letter", async () => {
  const [lines, receives] = [[], []];
  const queues = createQueues(
    { Q: { VisibilityTimeout: 0, RedrivePolicy: { maxReceiveCount: 3 } } },
    (line) => lines.push(line),
  );
  queues.consume("Q", async ({ Records: [record] }) => {
    receives.push(record.attributes.ApproximateReceiveCount);
    return { batchItemFailures: [{ itemIdentifier: record.messageId }] };
  });
  queues.operations["AmazonSQS.SendMessage"]({ QueueUrl: "Q", MessageBody: "wake" });
  expect(await eventually("the dead letter", () => lines[0])).toContain("dead letter");
  expect(receives).toEqual(["1", "2", "3"]);
});
