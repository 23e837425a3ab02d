import { expect, test } from "vitest";
import { createMemoryTable } from "../simulation/memory-table.ts";
import { simulate } from "../simulation/schedules.ts";
import { startTable } from "../support/service.ts";

/** The SDK gives bytes as a Uint8Array, and dynalite answers a batch in any order. */
function comparable({ Item, Items, Attributes, Responses, LastEvaluatedKey, name }) {
  const plain = (item) =>
    Object.fromEntries(
      Object.entries(item).map(([key, value]) => [
        key,
        value.B ? Buffer.from(value.B).toString("hex") : value,
      ]),
    );
  const batch = Responses?.Table.toSorted((a, b) =>
    `${a.pk.S} ${a.sk.S}`.localeCompare(`${b.pk.S} ${b.sk.S}`),
  );
  return { name, items: (Items ?? batch ?? [Item ?? Attributes ?? {}]).map(plain), LastEvaluatedKey };
}

test.each(["children:stall:60", "pull:stall:25", "set:stall:45"])(
  "dynalite answers every request of the schedule %s as the simulated table did",
  async (seed) => {
    const [memory, { client }] = [createMemoryTable(), await startTable()];
    const exchanges = [];
    function execute(command, skips) {
      try {
        const reply = memory.execute(command, skips);
        exchanges.push({ command, reply });
        return reply;
      } catch (error) {
        exchanges.push({ command, reply: error });
        throw error;
      }
    }
    await simulate(seed, { table: { execute } });

    // The checks repeat their reads after each write, which would only take time here.
    const asked = new Set();
    for (const { command, reply } of exchanges) {
      const question = JSON.stringify([command.input, comparable(reply)]);
      if (/Get|Query/.test(command.constructor.name) && asked.has(question)) continue;
      asked.add(question);
      const answer = await client.send(command).catch((error) => error);
      expect(comparable(answer), question).toEqual(comparable(reply));
    }
    expect(exchanges.some(({ reply }) => reply.name === "ConditionalCheckFailedException")).toBe(true);
  },
);
