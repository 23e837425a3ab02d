import { planCheckout } from "../../../cli/commands/plan/plan.ts";
import type { Plan } from "../../../lib/plan/model/plan.ts";
import { commitOf } from "../../simulation/repository.ts";
import { repositoryOf } from "../manifests.ts";
import type { Files, Scenario } from "../scenario.ts";

function sideOf(files: Files) {
  const { id, tree } = commitOf(files);
  const idOf = (path: string) =>
    path.split("/").reduce((parent, name) => tree.list(parent).get(name)?.id ?? "", tree.root);
  const entries = Object.keys(files).map((path) => ({ path, type: "file" as const, id: idOf(path) }));
  return { commit: id, tree, entries };
}

/** What `driftgate plan --offline -o json` prints for the scenario, from a checkout in memory. */
export async function planOf({ name, before, after }: Scenario): Promise<Plan> {
  const paths = Object.keys({ ...before.files, ...after.files }).sort();
  const checkout = {
    folder: `/${name}`,
    target: undefined,
    isWorking: (revision: string) => revision === "HEAD",
    base: sideOf(before.files),
    tip: sideOf(before.files),
    head: sideOf(after.files),
    files: paths.filter((path) => before.files[path] !== after.files[path]),
    remotes: [repositoryOf(name)],
    mentioning: async (text: string) =>
      new Set(paths.filter((path) => [before, after].some(({ files }) => files[path]?.includes(text)))),
  };
  return JSON.parse(JSON.stringify(await planCheckout(checkout, { offline: true })));
}
