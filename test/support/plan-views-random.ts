import fc from "fast-check";
import { application, planOf } from "./plan-views.ts";

const PIECES = [
  ...[
    "EVIL",
    "@EVIL",
    "#12",
    "[EVIL](https://evil.test)",
    "<img src=EVIL>",
    "</details>",
    "<!--",
    "<cluster>",
  ],
  ...["`", "``", "```", "\n```\n", "~~~", "|", "\\", "**", " ", "/close", "\n/lgtm\n", "\r/merge"],
  ...[
    "\u001b[2J",
    "\u009b",
    "\0",
    "\u202e",
    "\u2028/hold",
    "\ud83d",
    "変",
    "😀".repeat(90),
    "EVIL ".repeat(500),
  ],
];

const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 4 }).map((pieces) => pieces.join(""));
const few = (item, maxLength = 3) => fc.array(item, { maxLength });
const some = (fields, requiredKeys) => fc.record(fields, { requiredKeys });
const value = fc.oneof(text, few(text), fc.dictionary(text, fc.oneof(text, few(text)), { maxKeys: 3 }));

const change = some(
  {
    path: text,
    type: fc.constantFrom("add", "remove", "change", "reorder"),
    old: value,
    new: value,
    lines: few(fc.tuple(fc.constantFrom("@@", " ", "+", "-"), text).map((parts) => parts.join(""))),
    waitsFor: fc.oneof(fc.constant(undefined), few(text)),
    forces: fc.record({ reason: text }),
  },
  ["path", "type"],
);

const resource = some(
  {
    action: fc.constantFrom("create", "update", "replace", "may-replace", "delete"),
    apiVersion: text,
    kind: text,
    namespace: text,
    name: text,
    changes: few(change),
    hook: few(text),
    replacement: fc.record({ sync: fc.constant("fails"), remedy: text }),
    removal: fc.record({ fate: fc.constantFrom("pruned", "left", "moved"), reason: text }),
    dataAtRisk: text,
    movedFrom: text,
    unstable: few(text),
    warnings: few(text),
  },
  ["action", "apiVersion", "kind", "namespace", "name", "changes"],
);

const facts = some(
  {
    outcome: fc.constantFrom("planned", "failed", "unsupported"),
    message: text,
    untouched: fc.constant(true),
    lifecycle: fc.constantFrom("added", "removed"),
    hooks: few(text),
    notes: few(text),
    drift: few(some({ object: text, path: text, git: text, live: text, by: text }, ["object"])),
  },
  [],
);

const places = few(fc.record({ name: text, namespace: text, cluster: text }), 8);

/** Applications that share their changes, with hostile text wherever a repository has a say. */
const alike = fc
  .tuple(places, few(resource), facts)
  .map(([all, resources, more]) =>
    all.map((place) => application(place.name, resources, { ...more, ...place })),
  );

const object = fc.record({ apiVersion: text, kind: text, namespace: text, name: text });
const placesOfObjects = few(some({ object, application: text, cluster: text, file: text }, ["object"]), 9);

/** Findings or consequences, each of which repeats at some places. */
const repeated = (facts) =>
  few(fc.tuple(facts, placesOfObjects)).map((groups) =>
    groups.flatMap(([fact, all]) => all.map((place) => ({ ...fact, ...place }))),
  );

const findings = repeated(
  some(
    {
      code: fc.constant("data-loss"),
      severity: fc.constantFrom("info", "warning", "error"),
      message: text,
      remedy: text,
      waived: some({ reason: text }, []),
    },
    ["code", "severity", "message", "remedy"],
  ),
);

const consequences = repeated(
  fc.oneof(
    some({ type: fc.constant("image"), container: text, old: text, new: text }, ["type", "container"]),
    fc.record({ type: fc.constant("restart"), causes: few(text) }),
    fc.record({
      type: fc.constant("no-restart"),
      reads: few(fc.record({ object, through: fc.constant("env") })),
    }),
  ),
);

export const hostilePlan = fc
  .tuple(
    few(alike),
    some(
      {
        base: text,
        head: text,
        massDeletion: text,
        unread: few(text),
        notes: few(text),
        findings,
        consequences,
      },
      [],
    ),
  )
  .map(([groups, more]) => planOf(groups.flat(), more));
