import { invalidInput } from "../base/failure.ts";
import { objectKey } from "../kube/identity.ts";
import { describeManifest } from "../kube/manifest.ts";
import type { Consumer } from "./input.ts";

/** The objects with every source before its consumers, and otherwise as they were. A cycle throws, and is named. */
export function inDependencyOrder<Each extends Consumer>(objects: readonly Each[]): Each[] {
  const byKey = new Map(objects.map((object) => [objectKey(object.manifest), object]));
  const sourcesOf = ({ inputs = [] }: Each) => inputs.flatMap(({ from }) => byKey.get(objectKey(from)) ?? []);
  const ordered = new Set<Each>();

  // Iterative, since a chain of dependencies may be too long for the call stack.
  for (const first of objects) {
    const trail = [{ object: first, sources: sourcesOf(first).values() }];
    const onTrail = new Set([first]);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const source = top.sources.next().value;
      if (!source) {
        ordered.add(top.object);
        onTrail.delete(top.object);
        trail.pop();
      } else if (onTrail.has(source)) {
        const walked = trail.map(({ object }) => object);
        throw cycle([...walked.slice(walked.indexOf(source)), source]);
      } else if (!ordered.has(source)) {
        onTrail.add(source);
        trail.push({ object: source, sources: sourcesOf(source).values() });
      }
    }
  }
  return [...ordered];
}

function cycle(loop: readonly Consumer[]) {
  const names = loop.map(({ manifest }) => describeManifest(manifest));
  return invalidInput(`data dependencies form a cycle, each waiting for the next: ${names.join(" -> ")}`);
}
