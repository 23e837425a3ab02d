import { invalidInput } from "../../lib/base/failure.ts";
import { own } from "../../lib/base/json.ts";
import { type Authorize, AwsError } from "./aws.ts";
import { callsOf, platformCalls } from "./calls.ts";
import { allows, type Call } from "./policy.ts";
import type { FunctionDefinition, Stack } from "./template.ts";

export type IamOptions = {
  readonly log: (line: string) => void;
  /** Told of every call that a role is allowed. */
  readonly onCall?: (role: string, call: Call) => void;
};

/** Holds a function to its role. Throws at once if Lambda could not run it with that role. */
export function assumeRole(stack: Stack, definition: FunctionDefinition, options: IamOptions): Authorize {
  const role = definition.Role;
  const statements = own(stack.roles, role);
  if (!statements) throw invalidInput(`${role} is no role in the template`);

  function refuse(what: string): never {
    const message = `${role} is not authorized to perform ${what}`;
    // A function may swallow the error, as admission does when it fails open.
    options.log(message);
    throw new AwsError("AccessDeniedException", message);
  }

  const check = (call: Call) => {
    if (!statements.some((statement) => allows(statement, call)))
      refuse(
        `${call.action} on ${call.resource}${call.context ? ` with ${JSON.stringify(call.context)}` : ""}`,
      );
    options.onCall?.(role, call);
  };

  for (const call of platformCalls(definition)) check(call);
  return (target, input) => {
    for (const call of callsOf(target, input, stack) ?? refuse(`${target}, which is not emulated`))
      check(call);
  };
}
