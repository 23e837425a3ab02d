import { createHash, randomUUID } from "node:crypto";
import type { SQSBatchResponse, SQSRecord } from "aws-lambda";
import { at, own, textAt } from "../../lib/base/json.ts";
import { AwsError, type Operations } from "./aws.ts";
import { REGION } from "./intrinsics.ts";
import type { QueueDefinition } from "./template.ts";

type Message = {
  readonly id: string;
  readonly body: string;
  readonly sentAt: number;
  readonly receives: number;
};
type Consumer = (event: { Records: SQSRecord[] }) => Promise<unknown>;

const md5 = (text: string) => createHash("md5").update(text).digest("hex");

/** SQS with delays, redelivery and dead letters. It is in memory: messages only wake, and a start runs the schedule. */
export function createQueues(definitions: Record<string, QueueDefinition>, log: (line: string) => void) {
  const consumers = new Map<string, Consumer>();
  const stopped = new AbortController();

  function deliverIn(seconds: number, queue: string, message: Message): void {
    const deliverUnlessStopped = () =>
      stopped.signal.aborted || deliver(queue, { ...message, receives: message.receives + 1 });
    setTimeout(deliverUnlessStopped, seconds * 1000).unref();
  }

  async function deliver(queue: string, message: Message): Promise<void> {
    const failed = await consumers
      .get(queue)?.({ Records: [toRecord(queue, message)] })
      .then(
        (reply) => !!(reply as SQSBatchResponse | undefined)?.batchItemFailures?.length,
        () => true,
      );
    const definition = own(definitions, queue);
    if (!failed || !definition) return;
    if (message.receives === definition.RedrivePolicy?.maxReceiveCount)
      log(`${queue}: message ${message.id} is a dead letter`);
    else deliverIn(definition.VisibilityTimeout, queue, message);
  }

  const operations: Operations = {
    "AmazonSQS.SendMessage"(input) {
      const queue = textAt(input, "QueueUrl") ?? "";
      if (!own(definitions, queue)) throw new AwsError("QueueDoesNotExist", `there is no queue ${queue}`);
      const message = {
        id: randomUUID(),
        body: textAt(input, "MessageBody") ?? "",
        sentAt: Date.now(),
        receives: 0,
      };
      deliverIn(Number(at(input, "DelaySeconds") ?? 0), queue, message);
      return { MessageId: message.id, MD5OfMessageBody: md5(message.body) };
    },
  };
  return {
    operations,
    consume: (queue: string, consumer: Consumer) => consumers.set(queue, consumer),
    stop: () => stopped.abort(),
  };
}

function toRecord(queue: string, { id, body, sentAt, receives }: Message): SQSRecord {
  return {
    messageId: id,
    receiptHandle: randomUUID(),
    body,
    md5OfBody: md5(body),
    attributes: {
      ApproximateReceiveCount: `${receives}`,
      ApproximateFirstReceiveTimestamp: `${Date.now()}`,
      SentTimestamp: `${sentAt}`,
      SenderId: "local",
    },
    messageAttributes: {},
    eventSource: "aws:sqs",
    eventSourceARN: queue,
    awsRegion: REGION,
  };
}
