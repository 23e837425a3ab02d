import { expect, test } from "vitest";
import { applicationsIn, createQueue } from "../../../lib/adapters/aws/queue.ts";
import { useBackend } from "../../support/backend.ts";
import { eventually } from "../../support/processes.ts";

const backend = await useBackend();

async function start() {
  const { url, take } = await backend.createQueue();
  // SQS may deliver a message twice.
  const bodies = new Set();
  const receive = (count) =>
    eventually(`${count} messages`, async () => {
      for (const body of await take()) bodies.add(body);
      return bodies.size >= count && [...bodies];
    });
  return { url, queue: createQueue(url), receive };
}

test("a wake arrives, and names its application if it has one", async () => {
  const { queue, receive } = await start();
  await queue.wake(0);
  expect(applicationsIn(await receive(1))).toEqual([]);
  await queue.wake(0, "argocd/shop");
  await queue.wake(0, "team/日本");
  expect(applicationsIn(await receive(3)).sort()).toEqual(["argocd/shop", "team/日本"]);
});

test.each([
  { name: "a long delay", seconds: 900 },
  { name: "a delay longer than SQS takes", seconds: 3600 },
  { name: "a delay that is no whole number", seconds: 600.5 },
])("$name holds a message back while a later one arrives", async ({ seconds }) => {
  const { queue, receive } = await start();
  await queue.wake(seconds, "argocd/late");
  await queue.wake(1, "argocd/soon");
  expect(applicationsIn(await receive(1))).toEqual(["argocd/soon"]);
});

test("a queue that does not exist is an error", async () => {
  const { url } = await start();
  await expect(createQueue(`${url}-gone`).wake(0)).rejects.toMatchObject({ name: "QueueDoesNotExist" });
});
