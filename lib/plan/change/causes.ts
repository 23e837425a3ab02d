// A rendered object knows its manifest or template. The edit behind a finding is often elsewhere: in a values file, a
// patch, or the Application itself.

import { remember } from "../../base/concurrency.ts";
import { idOf } from "../../desired/fleet/fleet.ts";
import { lineageOf } from "../../desired/fleet/lineage.ts";
import { lookUp, type Tree } from "../../repository/tree.ts";
import type { FindCause } from "../checks/loss/mass-deletion.ts";
import type { Finding } from "../model/finding.ts";
import { type EvaluatedChange, type EvaluatedSide, type RepositoryChange, SIDES } from "./sides.ts";

const MAX_FILES_COMPARED = 100;
const WORD = /[\w.-]+/g;

export async function withCauses(findings: readonly Finding[], findCause: FindCause): Promise<Finding[]> {
  const caused: Finding[] = [];
  for (const finding of findings) caused.push({ ...finding, file: await findCause(finding) });
  return caused;
}

/** Finds the changed file that most likely caused a finding. `rootFiles` define the roots. */
export function createCauseFinder(
  sides: EvaluatedChange,
  change: RepositoryChange,
  rootFiles: readonly string[],
): FindCause {
  const changed = new Set(change.files);
  const suspects = new Map<string, Promise<string[]>>();
  const edits = new Map<string, Promise<ReadonlySet<string>>>();

  async function suspectsOf(id: string): Promise<string[]> {
    const read = await Promise.all(SIDES.map((name) => filesReadFor(id, sides[name])));
    return [...new Set([...read.flat(), ...rootFiles])].filter((file) => changed.has(file));
  }

  async function causeOf({ file, application, object, message }: Finding): Promise<string | undefined> {
    if (!application || (file && changed.has(file))) return file;
    const files = (await remember(suspects, application, () => suspectsOf(application))).slice(
      0,
      MAX_FILES_COMPARED,
    );
    if (files.length < 2) return files[0] ?? file;
    // The file whose edited lines have the most words of the finding. Among equals, the nearest to the application.
    const words = [...new Set(`${object.kind} ${object.name} ${message}`.match(WORD))].filter(isTelling);
    const scores: number[] = [];
    for (const each of files) {
      const edited = await remember(edits, each, () => editedWords(each, change));
      scores.push(words.filter((word) => edited.has(word)).length);
    }
    return files[scores.indexOf(Math.max(...scores))];
  }

  return causeOf;
}

/** Short words are mostly the sentence's own. */
function isTelling(word: string): boolean {
  return word.length > 3;
}

/** What an application reads, then what its set and its parents read. */
async function filesReadFor(id: string, { side, state }: EvaluatedSide): Promise<string[]> {
  const application = state.applications.get(id);
  const files: string[] = [];
  for (const link of application ? lineageOf(application, state) : []) {
    const read =
      "set" in link ? side.generatorReads.get(idOf(link)) : (await side.readsOf(idOf(link), state)).files;
    files.push(...(read ?? []));
  }
  return files;
}

async function editedWords(path: string, { base, head }: RepositoryChange): Promise<Set<string>> {
  const [old, next] = [await linesOf(path, base.tree), await linesOf(path, head.tree)];
  const edited = [...old, ...next].filter((line) => old.has(line) !== next.has(line));
  return new Set(edited.join("\n").match(WORD));
}

async function linesOf(path: string, tree: Tree): Promise<Set<string>> {
  const found = await lookUp(tree, path).catch(() => undefined);
  return new Set(
    found?.type === "file" ? new TextDecoder().decode(await tree.read(found.id)).split("\n") : [],
  );
}
