// A check may ask for objects of the unchanged applications that a plan has not rendered. Their files tell which of
// those applications are worth rendering.

import pLimit from "p-limit";
import { once, remember } from "../../base/concurrency.ts";
import { stringifyJson } from "../../base/json.ts";
import type { DesiredApplication } from "../../desired/fleet/state.ts";
import type { Scope } from "../../kube/scope.ts";
import type { JobFile } from "../../render/renderer/job.ts";
import type { RenderPostponed } from "../checks/cluster/contents.ts";
import type { EvaluatedSide } from "./sides.ts";

type Mentions = { readonly kinds: ReadonlySet<string>; readonly words: () => Promise<ReadonlySet<string>> };

const APPLICATIONS_AT_ONCE = 8;

// After a key such as `kind` or `controllerKind`, or in quotes, as where a template chooses between two kinds.
const KIND = /(?<=[kK]ind\\?["']?\s{0,40}[:=]\s{0,40}|["'])[A-Z][A-Za-z\d]*/g;
const WORD = /[a-z\d]+/g;

/**
 * An application may have an object in a scope if its spec or files name the kind, and have every word of the
 * namespace. A template may join those words, as in `{{ .Values.stage }}-shop`.
 */
export function renderOnDemand({ side, state }: EvaluatedSide): RenderPostponed {
  const limit = pLimit(APPLICATIONS_AT_ONCE);
  const byFile = new Map<string, Promise<Mentions>>();
  const byApplication = new Map<string, Promise<Mentions[] | undefined>>();
  const byKinds = new Map<string, Promise<Candidate[]>>();
  const renders = new Map<string, Promise<DesiredApplication[]>>();

  const inFile = ({ id, read }: JobFile) =>
    remember(byFile, id, () => mentionsIn(async () => new TextDecoder().decode(await read())));

  async function inInputs(id: string): Promise<Mentions[] | undefined> {
    const files = await side.filesOf(id, state);
    const spec = async () =>
      stringifyJson(state.applications.get(id)?.application.spec).replaceAll("\\n", "\n");
    return files && Promise.all([mentionsIn(spec), ...files.all.map(inFile)]);
  }

  async function namingKinds(ids: readonly string[], kinds: Scope["kinds"]): Promise<Candidate[]> {
    const names = kinds?.map((kind) => kind.slice(kind.indexOf("/") + 1));
    const all = await limit.map(ids, async (id) => ({
      id,
      mentions: await remember(byApplication, id, () => inInputs(id)),
    }));
    return all.filter(
      ({ mentions }) =>
        !names || !mentions || mentions.some((each) => names.some((name) => each.kinds.has(name))),
    );
  }

  return async (ids, { kinds, namespace = "", mentioning = "" }) => {
    // An application is on one cluster, so the first id stands for all of them.
    const candidates = await remember(byKinds, `${ids[0]} ${kinds}`, () => namingKinds(ids, kinds));
    const wanted: string[] = [];
    for (const { id, mentions } of candidates)
      if (!mentions || (await haveWords(mentions, `${namespace} ${mentioning}`.match(WORD) ?? [])))
        wanted.push(id);
    const rendered = await limit.map(wanted, (id) =>
      remember(renders, id, () => side.renderAssuming(id, state, [])),
    );
    return rendered.flat();
  };
}

/** `mentions` is absent if the application's files cannot be found. */
type Candidate = { readonly id: string; readonly mentions?: readonly Mentions[] };

/** Most plans ask only for kinds, so the words wait, and the text is not kept for them. */
async function mentionsIn(read: () => Promise<string>): Promise<Mentions> {
  return {
    kinds: new Set((await read()).match(KIND)),
    words: once(async () => new Set((await read()).match(WORD))),
  };
}

async function haveWords(mentions: readonly Mentions[], words: readonly string[]): Promise<boolean> {
  if (words.length === 0) return true;
  const found = await Promise.all(mentions.map((each) => each.words()));
  return words.every((word) => found.some((each) => each.has(word)));
}
