import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import type { Queue } from "../../service/ports/ports.ts";

const INPUTS = "inputs ";

/** SQS's maximum. A worker that wakes early finds nothing due, and the schedule picks the work up later. */
const LONGEST_DELAY_SECONDS = 900;

/** The applications that these messages were sent for. */
export function applicationsIn(bodies: readonly string[]): string[] {
  return [...new Set(bodies.flatMap((body) => (body.startsWith(INPUTS) ? body.slice(INPUTS.length) : [])))];
}

export function createQueue(queueUrl: string): Queue {
  // Give up quickly: a forge is waiting for our reply, and the schedule makes up for a lost message.
  const client = new SQSClient({
    maxAttempts: 2,
    // Otherwise the SDK ignores a configured endpoint, and logs an error for each message to the emulator's queue.
    useQueueUrlAsEndpoint: false,
    requestHandler: { connectionTimeout: 1000, socketTimeout: 1500 },
  });
  return {
    async wake(delaySeconds, application) {
      const body = application === undefined ? "wake" : `${INPUTS}${application}`;
      const DelaySeconds = Math.min(Math.ceil(delaySeconds), LONGEST_DELAY_SECONDS);
      await client.send(new SendMessageCommand({ QueueUrl: queueUrl, MessageBody: body, DelaySeconds }));
    },
  };
}
