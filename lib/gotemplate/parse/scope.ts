import { type Slot, UNDECLARED } from "./syntax.ts";

/** The variables in scope. Each declaration gets its own slot, so execution looks up no names. */
export type Scope = {
  readonly parent?: Scope;
  readonly slots: Map<string, Slot>;
  readonly used: { count: number };
  readonly inLoop: boolean;
};

export function templateScope(): Scope {
  return { slots: new Map([["$", 0]]), used: { count: 1 }, inLoop: false };
}

export function innerScope(parent: Scope, inLoop = parent.inLoop): Scope {
  return { parent, slots: new Map(), used: parent.used, inLoop };
}

export function findVariable(scope: Scope | undefined, name: string): Slot | undefined {
  return scope && (scope.slots.get(name) ?? findVariable(scope.parent, name));
}

export function declareVariable(scope: Scope, name: string): Slot {
  scope.slots.set(name, scope.used.count);
  return scope.used.count++;
}

/** Lets a name parse from here on, without declaring it. */
export function mentionVariable(scope: Scope, name: string): Slot {
  const slot = findVariable(scope, name) ?? UNDECLARED;
  scope.slots.set(name, slot);
  return slot;
}
