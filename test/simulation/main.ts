import { parseArgs } from "node:util";
import { checkRandomAgreement } from "./agreement/property.ts";
import { FAULTS_AT_A_WRITE, seedsAtEachWrite, simulate } from "./schedules.ts";
import { STORIES } from "./stories.ts";

function numberedSeeds(from: string, count: string): string[] {
  if (!/^\d+$/.test(from) || !/^[1-9]\d*$/.test(count))
    throw new Error("--from takes a whole number, and --count one above 0");
  return Array.from({ length: Number(count) }, (_, index) => `${Number(from) + index}`);
}

async function seedsOfAllStories(): Promise<string[]> {
  const seeds: string[] = [];
  for (const story of Object.keys(STORIES))
    for (const fault of FAULTS_AT_A_WRITE) seeds.push(...(await seedsAtEachWrite(story, fault)));
  return seeds;
}

async function playAll(seeds: readonly string[], play: (seed: string) => Promise<unknown>): Promise<void> {
  let [done, failed] = [0, 0];
  for (const seed of seeds) {
    await play(seed).catch((error: Error) => {
      failed++;
      process.exitCode = 1;
      console.error(error.message);
    });
    if (++done % 250 === 0 || done === seeds.length)
      console.log(`${done} schedules, ${failed} failed, ${Math.round(process.uptime())} s`);
  }
}

try {
  const { values } = parseArgs({
    options: {
      seed: { type: "string" },
      from: { type: "string", default: "0" },
      count: { type: "string", default: "10000" },
      "each-write": { type: "boolean" },
      agreement: { type: "boolean" },
    },
  });
  const play = (seed: string, trace?: (line: string) => void) =>
    values.agreement ? checkRandomAgreement(seed, trace) : simulate(seed, { trace });
  if (values.seed !== undefined) await play(values.seed, console.log);
  else
    await playAll(
      values["each-write"] ? await seedsOfAllStories() : numberedSeeds(values.from, values.count),
      play,
    );
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
