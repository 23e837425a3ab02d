import type { Field } from "./field.ts";

const MAX_ID = 2 ** 31 - 1;

export function checkPodSecurity(context: Field): void {
  checkShared(context);
  context.at("fsGroup").between(0, MAX_ID);
  context.at("fsGroupChangePolicy").oneOf("Always", "OnRootMismatch");
}

export function checkContainerSecurity(context: Field): void {
  checkShared(context);
  if (context.at("privileged").isTrue && context.at("allowPrivilegeEscalation").isFalse)
    context.at("allowPrivilegeEscalation").report("must not be false in a privileged container");
}

function checkShared(context: Field): void {
  for (const name of ["runAsUser", "runAsGroup"]) context.at(name).between(0, MAX_ID);
  for (const name of ["seccompProfile", "appArmorProfile"]) {
    context.at(name).check((profile) => {
      const type = profile.at("type").required().oneOf("RuntimeDefault", "Localhost", "Unconfined");
      if (type.text === "Localhost" && !profile.keys.includes("localhostProfile"))
        profile.at("localhostProfile").required();
    });
  }
}
