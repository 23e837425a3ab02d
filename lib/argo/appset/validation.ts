import { attempt, Failure } from "../../base/failure.ts";
import { firstOf } from "../../base/printable.ts";
import { type Application, checkRegistrable } from "../application/application.ts";
import type { Installation } from "../installation/installation.ts";

/**
 * Why a generated Application cannot be written. `clash` and `unnamed`, which includes a repeated `<no value>`, are wrong anywhere;
 * `unregistrable` and `unknown-cluster` depend on where it goes.
 */
export type ValidationError = {
  readonly name: string;
  readonly kind: "unnamed" | "clash" | "unregistrable" | "unknown-cluster";
  readonly message: string;
};

/** At most one error for each name. A repeated name invalidates every row that gives it. */
export function validateGenerated(
  applications: readonly Application[],
  installation: Installation,
): ValidationError[] {
  const firstRows = new Map<string, number>();

  function errorOf(application: Application, row: number): [ValidationError["kind"], string | undefined] {
    const { name } = application.metadata;
    const { destination } = application.spec;
    if (name === "") return ["unnamed", `row ${row} gives an empty name`];
    const unregistrable = causeOf(() => checkRegistrable(application));
    if (firstRows.has(name))
      return [
        unregistrable ? "unnamed" : "clash",
        `rows ${firstRows.get(name)} and ${row} give a duplicate name`,
      ];
    firstRows.set(name, row);
    if (destination?.name && destination.server)
      return ["clash", "spec.destination has both name and server; keep one"];
    if (unregistrable) return ["unregistrable", unregistrable];

    return ["unknown-cluster", causeOf(() => installation.serverOf(destination))];
  }

  const errors = new Map<string, ValidationError>();
  for (const [index, application] of applications.entries()) {
    const { name } = application.metadata;
    const [kind, cause] = errorOf(application, index + 1);
    if (cause) errors.set(name, { name, kind, message: `Application ${JSON.stringify(name)}: ${cause}` });
  }
  return [...errors.values()];
}

function causeOf(check: () => unknown): string | undefined {
  const outcome = attempt(check);
  return outcome instanceof Failure ? outcome.message : undefined;
}

/** The first few errors, as one message. */
export function describeValidationErrors(errors: readonly Pick<ValidationError, "message">[]): string {
  const messages = errors.map(({ message }) => message);
  return firstOf(messages, 5).join("; ");
}
