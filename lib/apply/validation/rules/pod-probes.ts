import type { Field } from "./field.ts";
import { checkPortReference, MAX_PORT } from "./values.ts";

const PROBES = ["livenessProbe", "readinessProbe", "startupProbe"];
const COUNTS = [
  "initialDelaySeconds",
  "timeoutSeconds",
  "periodSeconds",
  "successThreshold",
  "failureThreshold",
];

/** The probes and lifecycle hooks of a container that keeps running. */
export function checkProbes(container: Field): void {
  for (const name of PROBES) {
    container.at(name).check((probe) => {
      probe.exactlyOneOf("exec", "httpGet", "tcpSocket", "grpc");
      checkAction(probe);
      probe.at("grpc").check((call) => call.at("port").required().between(1, MAX_PORT));
      probe.at("tcpSocket").check((socket) => checkPortReference(socket.at("port").required()));
      for (const count of COUNTS) probe.at(count).atLeast(0);
      if (name === "readinessProbe")
        probe.at("terminationGracePeriodSeconds").forbidden("in a readiness probe");
      else if ((probe.at("successThreshold").number ?? 1) > 1)
        probe.at("successThreshold").report("must be 1");
    });
  }
  for (const name of ["postStart", "preStop"]) {
    const hook = container.at("lifecycle", name);
    hook.exactlyOneOf("exec", "httpGet", "tcpSocket", "sleep");
    checkAction(hook);
  }
}

/** An init container has probes and hooks only if it is a sidecar. */
export function checkInitProbes(container: Field): void {
  const policy = container.at("restartPolicy");
  if (policy.text === "Always") checkProbes(container);
  else if (!policy.isUnknown) {
    for (const name of [...PROBES, "lifecycle"])
      container.at(name).forbidden("in an init container without restartPolicy: Always");
  }
}

function checkAction(handler: Field): void {
  handler.at("exec").check((exec) => exec.at("command").required());
  handler.at("httpGet").check((request) => {
    checkPortReference(request.at("port").required());
    request.at("scheme").oneOf("HTTP", "HTTPS");
  });
}
