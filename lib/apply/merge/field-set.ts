/**
 * A set of paths, as a tree of the steps that `encodeStep` writes. A node may lead to members without being
 * one. No child is empty, so equal sets have equal trees.
 */
export type FieldSet = { readonly member: boolean; readonly children: ReadonlyMap<string, FieldSet> };
export type Path = readonly string[];

export const NOTHING: FieldSet = { member: false, children: new Map() };
/** Only the path that leads here. */
export const ITSELF: FieldSet = { member: true, children: new Map() };

export function isEmpty(set: FieldSet): boolean {
  return !set.member && set.children.size === 0;
}

export function fieldSet(member: boolean, children: Iterable<readonly [string, FieldSet]>): FieldSet {
  return { member, children: new Map([...children].filter(([, child]) => !isEmpty(child))) };
}

export function childOf(set: FieldSet, step: string): FieldSet {
  return set.children.get(step) ?? NOTHING;
}

export function withItself(set: FieldSet): FieldSet {
  return { member: true, children: set.children };
}

export function mapChildren(set: FieldSet, change: (child: FieldSet, step: string) => FieldSet): FieldSet {
  return fieldSet(
    set.member,
    [...set.children].map(([step, child]) => [step, change(child, step)]),
  );
}

export function fromPaths(paths: readonly Path[]): FieldSet {
  return paths
    .map((path) => path.reduceRight((rest, step) => fieldSet(false, [[step, rest]]), ITSELF))
    .reduce(union, NOTHING);
}

export function pathsOf(set: FieldSet): Path[] {
  const below = [...set.children].flatMap(([step, child]) => pathsOf(child).map((rest) => [step, ...rest]));
  return set.member ? [[], ...below] : below;
}

export function union(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(a)) return b;
  if (isEmpty(b)) return a;
  const children = new Map(a.children);
  for (const [step, child] of b.children) children.set(step, union(childOf(a, step), child));
  return { member: a.member || b.member, children };
}

export function intersection(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(b)) return NOTHING;
  const { children } = mapChildren(a, (child, step) => intersection(child, childOf(b, step)));
  return { member: a.member && b.member, children };
}

export function difference(a: FieldSet, b: FieldSet): FieldSet {
  if (isEmpty(b)) return a;
  const { children } = mapChildren(a, (child, step) => difference(child, childOf(b, step)));
  return { member: a.member && !b.member, children };
}

/** Without the paths of `roots`, and without anything beneath them. */
export function withoutSubtrees(set: FieldSet, roots: FieldSet): FieldSet {
  if (roots.member) return NOTHING;
  if (isEmpty(roots)) return set;
  return mapChildren(set, (child, step) => withoutSubtrees(child, childOf(roots, step)));
}
