import fc from "fast-check";
import { expect, test } from "vitest";
import { expandVariables } from "../../../lib/argo/application/variables.ts";
import { digest } from "../../../lib/base/digest.ts";
import { markUnstable } from "../../../lib/desired/objects/unstable.ts";
import { lookUp, walkTree } from "../../../lib/repository/tree.ts";
import { readWatched, watchTree } from "../../../lib/repository/watch.ts";
import { application, configMap } from "../../support/fixtures.ts";

/** A Tree over nested maps whose ids follow their content, as Git's do. Text with `->` is a symlink. */
function contentTree(root) {
  const nodes = new Map();
  const entryOf = (node) => {
    nodes.set(digest(node), node);
    return {
      id: digest(node),
      type: typeof node !== "string" ? "directory" : node.startsWith("->") ? "symlink" : "file",
    };
  };
  return {
    root: entryOf(root).id,
    list: (id) => new Map(Object.entries(nodes.get(id)).map(([name, node]) => [name, entryOf(node)])),
    read: async (id) => Buffer.from(nodes.get(id).replace("->", "")),
  };
}

/** What a planner would learn from these paths: files, absences, and directories' whole content. */
async function look(tree, looks) {
  const seen = [];
  for (const { path, lists } of looks) {
    const found = await lookUp(tree, path).catch(({ message }) => ({ type: message }));
    const below = found?.type === "directory" && lists ? walkTree(tree, found.id, () => true) : [];
    seen.push(
      [found, ...below].map((entry) => [
        entry?.type,
        entry?.path,
        entry?.type === "directory" ? "" : entry?.id,
      ]),
    );
  }
  return JSON.stringify(seen);
}

test("if the watched paths read the same in another tree, the same looks find the same there", async () => {
  const name = fc.constantFrom("a", "b");
  const { directory } = fc.letrec((tie) => ({
    directory: fc.dictionary(
      name,
      fc.oneof({ maxDepth: 2 }, fc.constantFrom("1", "2", "->b", "->../a"), tie("directory")),
    ),
  }));
  const looks = fc.array(
    fc.record({
      path: fc.array(name, { maxLength: 3 }).map((steps) => steps.join("/")),
      lists: fc.boolean(),
    }),
    { minLength: 1, maxLength: 2 },
  );
  let skipped = 0;
  await fc.assert(
    fc.asyncProperty(directory, directory, looks, async (first, second, paths) => {
      const [before, after] = [contentTree(first), contentTree(second)];
      const watched = watchTree(before);
      const seen = await look(watched.tree, paths);
      expect(seen).toBe(await look(before, paths));
      if (`${readWatched(before, watched.paths())}` !== `${readWatched(after, watched.paths())}`) return;
      if (before.root !== after.root) skipped++;
      expect(await look(after, paths)).toBe(seen);
    }),
    { numRuns: 3000 },
  );
  expect(skipped).toBeGreaterThan(100);
});

test("only what was looked at is watched, absent files too", async () => {
  const watched = watchTree(contentTree({ app: { a: "1", sub: { b: "2" } }, base: { c: "3", d: "4" } }));
  await look(watched.tree, [{ path: "app", lists: true }, { path: "base/c" }, { path: "base/optional" }]);
  expect(watched.paths()).toEqual(["/app/", "/base/c", "/base/optional"]);
});

test("build variables expand as in a shell, and only a revision's makes the commit an input", () => {
  const app = { ...application("web", {}), metadata: { name: "web", namespace: "team" } };
  const expand = (text, revision) =>
    expandVariables(text, { application: app, source: { path: "p" }, argoNamespace: "argocd" }, revision);
  const unasked = () => expect.unreachable();
  expect(expand("$ARGOCD_APP_NAME/${ARGOCD_APP_NAMESPACE}x $$5 $HOME$1a $ $constructor.", unasked)).toBe(
    "team_web/shopx $5 a $ .",
  );
  expect(expand("$ARGOCD_APP_REVISION_SHORT-$ARGOCD_APP_REVISION_SHORT_8", () => "0123456789")).toBe(
    "0123456-01234567",
  );
});

test("an object whose name differs on every render has none, and other objects are an error", () => {
  const render = (...manifests) => manifests.map((manifest) => ({ manifest, file: "f", source: 0 }));
  const [marked] = markUnstable(render(configMap("a-1", { k: "v" })), render(configMap("a-2", { k: "v" })));
  expect(marked).toMatchObject({ unstable: [["metadata", "name"]], manifest: { data: { k: "v" } } });
  expect(marked.manifest.metadata).toEqual({});
  expect(() => markUnstable(render(configMap("a")), [])).toThrow("give different objects");
});
