import fc from "fast-check";
import { expect, test } from "vitest";
import { applyDelta } from "../../../lib/adapters/git/delta.ts";
import { parentIds, parseTree, pointedId } from "../../../lib/adapters/git/objects.ts";
import { parsePack } from "../../../lib/adapters/git/pack.ts";
import { encodePackets, FLUSH, readLines, readPack } from "../../../lib/adapters/git/pkt-line.ts";
import { attempt, Failure } from "../../../lib/base/failure.ts";
import { damage, runs } from "../../support/fuzz.ts";
import {
  BLOB,
  delta,
  distanceBytes,
  entry,
  idOf,
  OFFSET_DELTA,
  packOf,
  REF_DELTA,
  sideBand,
  withChecksum,
} from "../../support/packs.ts";

// `attempt` throws any error that is no Failure, and that fails a property.

const LIMITS = { objectBytes: 1 << 16, totalBytes: 1 << 20 };
const bytes = (minLength, maxLength) =>
  fc.uint8Array({ minLength, maxLength, size: "max" }).map((array) => Buffer.from(array));
const edits = fc.array(fc.oneof(bytes(1, 127), fc.tuple(fc.nat(), fc.nat())), { maxLength: 4 });

/** A delta whose copies lie within `base`, and what it must give. */
function edited(base, wanted) {
  const steps = wanted.flatMap((step) => {
    if (!Array.isArray(step)) return [step];
    const start = step[0] % base.length;
    return base.length > 0 ? [[start, 1 + (step[1] % (base.length - start))]] : [];
  });
  const parts = steps.map((step) => (Array.isArray(step) ? base.subarray(step[0], step[0] + step[1]) : step));
  return { instructions: delta(base.length, steps), result: Buffer.concat(parts) };
}

/** A blob, and deltas of both sorts that each build on any earlier object. */
const packs = fc
  .tuple(bytes(0, 300), fc.array(fc.tuple(fc.nat(), fc.boolean(), edits), { maxLength: 4 }))
  .map(([first, deltas]) => {
    const [blobs, entries] = [[first], [entry(BLOB, first)]];
    for (const [choice, byOffset, wanted] of deltas) {
      const index = choice % blobs.length;
      const { instructions, result } = edited(blobs[index], wanted);
      const base = byOffset
        ? distanceBytes(Buffer.concat(entries.slice(index)).length)
        : Buffer.from(idOf("blob", blobs[index]), "hex");
      entries.push(entry(byOffset ? OFFSET_DELTA : REF_DELTA, instructions, { base }));
      blobs.push(result);
    }
    return { blobs, pack: packOf(entries) };
  });

test("a pack gives back its objects, however it is cut into packets", () => {
  fc.assert(
    fc.property(packs, fc.integer({ min: 1, max: 500 }), ({ blobs, pack }, size) => {
      const objects = parsePack(readPack(sideBand(pack, size)));
      expect(new Set(objects.keys())).toEqual(new Set(blobs.map((blob) => idOf("blob", blob))));
      for (const blob of blobs) expect(objects.get(idOf("blob", blob)).data.equals(blob)).toBe(true);
    }),
  );
});

test("a damaged pack with a right checksum gives a Failure, or objects under their true ids", () => {
  fc.assert(
    fc.property(packs, damage, ({ pack }, { apply }) => {
      const objects = attempt(() => parsePack(withChecksum(apply(pack.subarray(0, -20))), LIMITS));
      return (
        objects instanceof Failure || [...objects].every(([id, { type, data }]) => id === idOf(type, data))
      );
    }),
    runs(3),
  );
});

test("a damaged delta gives a Failure, or an object within the limit", () => {
  fc.assert(
    fc.property(bytes(0, 300), edits, damage, (base, wanted, { apply }) => {
      const built = attempt(() => applyDelta(base, apply(edited(base, wanted).instructions), 500));
      return built instanceof Failure || built.length <= 500;
    }),
    runs(5),
  );
});

const lines = fc.array(
  fc.string({ unit: "binary" }).filter((line) => !line.startsWith("ERR ")),
  { maxLength: 5 },
);

test("lines survive their packets, and a reply that is cut short is refused", () => {
  fc.assert(
    fc.property(lines, fc.nat(), (sent, cut) => {
      const reply = encodePackets([...sent, FLUSH]);
      expect(readLines(reply)).toEqual(sent);
      expect(() => readLines(reply.subarray(0, cut % reply.length))).toThrow(Failure);
    }),
    runs(3),
  );
});

test("damaged packets give a Failure, or no more than was sent", () => {
  fc.assert(
    fc.property(lines, bytes(1, 60), damage, (sent, pack, { apply }) => {
      const reply = apply(Buffer.concat([encodePackets(sent), sideBand(pack, 7)]));
      return [readLines, readPack]
        .map((read) => attempt(() => read(reply)))
        .every((result) => result instanceof Failure || result.length <= reply.length);
    }),
    runs(5),
  );
});

test("a tree gives back its names; damaged, it gives a Failure or names that stay in their directory", () => {
  const name = fc.oneof(fc.stringMatching(/^[\w é-]{1,6}$/), fc.constantFrom("__proto__", "...", ".gitx"));
  fc.assert(
    fc.property(fc.uniqueArray(name, { maxLength: 4 }), bytes(20, 20), damage, (names, id, { apply }) => {
      const tree = Buffer.concat(names.flatMap((each) => [Buffer.from(`100644 ${each}\0`), id]));
      expect([...parseTree(tree)]).toEqual(
        names.map((each) => [each, { type: "file", id: id.toString("hex") }]),
      );
      const entries = attempt(() => parseTree(apply(tree)));
      if (entries instanceof Failure) return;
      for (const each of entries.keys()) expect(each).not.toMatch(/\/|^\.{0,2}$/);
    }),
    runs(3),
  );
});

test("a damaged commit gives a Failure or whole ids", () => {
  const commit = Buffer.from(`tree ${"a".repeat(40)}\nparent ${"b".repeat(40)}\n\nparent of nothing`);
  fc.assert(
    fc.property(damage, ({ apply }) =>
      [attempt(() => pointedId(apply(commit))), ...parentIds(apply(commit))].every(
        (id) => id instanceof Failure || /^[\da-f]{40}$/.test(id),
      ),
    ),
    runs(3),
  );
});
