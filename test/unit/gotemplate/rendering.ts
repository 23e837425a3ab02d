import { randomBytes } from "node:crypto";
import { compileGoTemplate } from "../../../lib/gotemplate/go.ts";

export function contextWith(overrides = {}) {
  const budget = { steps: 1_000_000, bytes: 4_000_000 };
  return { missingKey: "default", budget, now: Date.now, randomBytes, ...overrides };
}

export function render(text, data = {}, overrides = {}) {
  return compileGoTemplate(text)(data, contextWith(overrides));
}

/** What `work` throws, or undefined. */
export function errorOf(work) {
  try {
    work();
    return undefined;
  } catch (error) {
    return error;
  }
}
