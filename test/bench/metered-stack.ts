// The built functions on local services, with a count of everything that AWS would bill.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, request as httpRequest } from "node:http";
import { join } from "node:path";
import { json, text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startLocalAws } from "../../infra/emulator/aws.ts";
import { close, listen } from "../../infra/emulator/listen.ts";
import { createQueues } from "../../infra/emulator/queue.ts";
import { startFunction } from "../../infra/emulator/runtime.ts";
import { openSecretStore } from "../../infra/emulator/secret-store.ts";
import { readStack, withGatewayUrl } from "../../infra/emulator/template.ts";
import { parseYaml } from "../../lib/kube/yaml/yaml.ts";
import { eventually } from "../support/processes.ts";

const TEMPLATE = "infra/template.yaml";
const READS = ["GetItem", "BatchGetItem", "Query", "Scan"];
// Lambda also receives and deletes each message.
const REQUESTS_PER_MESSAGE = 3;
// An assumption: on loopback there is no network to wait for.
const MILLISECONDS_PER_CALL = 5;

/** Passes calls on to `endpoint`. DynamoDB's units are those that dynalite works out from the items' bytes. */
async function startMeter(endpoint, add, onCall) {
  const server = createServer(async (request, response) => {
    const { "content-length": _, ...headers } = request.headers;
    const [service, operation] = headers["x-amz-target"].split(".");
    const isTable = service.startsWith("DynamoDB");
    const input = { ...(await json(request)), ...(isTable && { ReturnConsumedCapacity: "TOTAL" }) };
    const onward = httpRequest(endpoint, { method: "POST", headers }).end(JSON.stringify(input));
    const [reply] = await once(onward, "response");
    const body = await text(reply);
    onCall();
    if (isTable) {
      // A write whose condition fails reports nothing, and costs at least one unit.
      const consumed = [JSON.parse(body).ConsumedCapacity ?? { CapacityUnits: 1 }].flat();
      for (const { CapacityUnits } of consumed)
        add(READS.includes(operation) ? "readUnits" : "writeUnits", CapacityUnits);
      add("tableCalls", 1);
    } else if (service === "AmazonSQS") add("queueRequests", REQUESTS_PER_MESSAGE);
    else add("secretReads", 1);
    response.writeHead(reply.statusCode, reply.headers).end(body);
  });
  server.keepAliveTimeout = 0;
  return { url: `http://127.0.0.1:${await listen(server, 0)}`, stop: () => close(server) };
}

export async function startMeteredStack(folder) {
  const stack = readStack(TEMPLATE);
  const resources = parseYaml(readFileSync(TEMPLATE, "utf8"), TEMPLATE).Resources;
  const secrets = openSecretStore(join(folder, "secrets.json"), stack.secrets, new Map());
  const queues = createQueues(stack.queues, console.error);
  const operations = { ...secrets.operations, ...queues.operations };
  const aws = await startLocalAws({ tables: stack.tables, operations });

  let [usage, running, calls] = [{}, 0, 0];
  const add = (name, amount) => (usage[name] = (usage[name] ?? 0) + amount);
  const meter = await startMeter(aws.environment.AWS_ENDPOINT_URL, add, () => calls++);
  const environment = { ...aws.environment, AWS_ENDPOINT_URL: meter.url };
  const functions = new Map(
    Object.entries(stack.functions).map(([name, definition]) => [
      name,
      startFunction(
        name,
        withGatewayUrl(definition, "https://driftgate.example.test"),
        environment,
        (line) => /"ERROR"|crashed|failed: /.test(line) && console.error(line),
      ),
    ]),
  );

  /** Unlike the wall clock, it does not depend on what else this machine does. It counts dynalite's CPU too. */
  function billedClock() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000 + calls * MILLISECONDS_PER_CALL;
  }

  async function invoke(name, event) {
    const begun = billedClock();
    running++;
    try {
      return await functions.get(name).invoke(event);
    } finally {
      running--;
      add("invocations", 1);
      add("gatewayRequests", event.rawPath ? 1 : 0);
      add(
        "gigabyteSeconds",
        (Math.ceil(billedClock() - begun) / 1000) * (resources[name].Properties.MemorySize / 1024),
      );
    }
  }
  queues.consume("Queue", (event) => invoke("WorkerFunction", event));

  return {
    invoke,
    client: aws.client,
    secret: secrets.get,
    secretCount: Object.keys(stack.secrets).length,
    /** What `work` uses, with the invocations that it sets off. */
    async usageOf(work) {
      usage = {};
      await work();
      await sleep(20);
      await eventually("the functions to rest", () => running === 0, 900);
      return { ...usage };
    },
    async stop() {
      queues.stop();
      await Promise.all([...functions.values()].map((each) => each.stop()));
      await meter.stop();
      await aws.stop();
    },
  };
}
