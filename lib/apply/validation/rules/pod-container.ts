import { checkUnique, type Field, type Syntax } from "./field.ts";
import { checkContainerSecurity } from "./pod-security.ts";
import {
  amountOf,
  checkProtocol,
  DATA_KEY,
  DNS_LABEL,
  DNS_SUBDOMAIN,
  MAX_PORT,
  PORT_NAME,
} from "./values.ts";

const ENV_NAME: Syntax = {
  accepts: (text) => /^[ -<>-~]+$/.test(text),
  cause: `must be printable ASCII without "="`,
};

const POD_FIELD: Syntax = {
  accepts: (text) =>
    /^(?:metadata\.(?:name|namespace|uid|(?:labels|annotations)\['.+'\])|spec\.(?:nodeName|host|serviceAccountName)|status\.(?:host|pod)IPs?)$/.test(
      text,
    ),
  cause:
    "must be a field that a variable can read, such as metadata.name, metadata.labels['KEY'] or status.podIP",
};

export function checkContainer(container: Field): void {
  container.at("name").required().matches(DNS_LABEL);
  container.at("image").required();
  container.at("imagePullPolicy").oneOf("Always", "IfNotPresent", "Never");
  container.at("terminationMessagePolicy").oneOf("File", "FallbackToLogsOnError");
  checkPorts(container.at("ports"));
  container.at("env").each(checkVariable);
  container.at("envFrom").each(checkVariableSource);
  container.at("resources").check(checkResources);
  container.at("securityContext").check(checkContainerSecurity);
}

function checkPorts(ports: Field): void {
  ports.each((port) => {
    port.at("name").matches(PORT_NAME);
    port.at("containerPort").required().between(1, MAX_PORT);
    port.at("hostPort").between(0, MAX_PORT);
    checkProtocol(port.at("protocol"));
  });
  checkUnique(
    ports.items.map((port) => port.at("name")),
    "repeats the name of another port",
  );
}

function checkVariable(variable: Field): void {
  variable.at("name").required().matches(ENV_NAME);
  variable.atMostOneOf("value", "valueFrom");
  const source = variable.at("valueFrom");
  source.exactlyOneOf("fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef");
  source.at("fieldRef").check((field) => field.at("fieldPath").required().matches(POD_FIELD));
  source.at("resourceFieldRef").check((field) => field.at("resource").required());
  for (const name of ["configMapKeyRef", "secretKeyRef"]) {
    source.at(name).check((reference) => {
      reference.at("name").required().matches(DNS_SUBDOMAIN);
      reference.at("key").required().matches(DATA_KEY);
    });
  }
}

function checkVariableSource(source: Field): void {
  source.exactlyOneOf("configMapRef", "secretRef");
  // The server checks these names as prefixes, so they may end in "-".
  const accepts = (name: string) => DNS_SUBDOMAIN.accepts(name.replace(/.-$/, "a"));
  for (const name of ["configMapRef", "secretRef"])
    source.at(name).check((reference) =>
      reference
        .at("name")
        .required()
        .matches({ ...DNS_SUBDOMAIN, accepts }),
    );
}

function checkResources(resources: Field): void {
  const limits = resources.at("limits");
  const requests = resources.at("requests");
  for (const list of [limits, requests]) for (const name of list.keys) checkAmount(list.at(name), name);

  for (const name of requests.keys) {
    const request = amountOf(requests.at(name));
    const limit = amountOf(limits.at(name));
    if (request === undefined) continue;
    const isExact = isExtended(name) || name.startsWith("hugepages-");
    if (limit === undefined) {
      if (isExact && limits.at(name).isAbsent)
        limits.at(name).report("is required, since the resource is requested", "missing");
    } else if (request > limit) requests.at(name).report("must not be above its limit");
    else if (isExact && request < limit) requests.at(name).report("must equal its limit");
  }
}

function checkAmount(field: Field, resource: string): void {
  const amount = amountOf(field);
  if (amount === undefined) return;
  if (!/^(?:cpu|memory|ephemeral-storage)$|^hugepages-|\//.test(resource))
    field.report(
      "is not a container's resource: use cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME",
    );
  else if (amount < 0n) field.report("must not be negative");
  else if (isExtended(resource) && amount % 1000n !== 0n) field.report("must be a whole number");
}

/** A resource that a device plugin offers, such as `nvidia.com/gpu`. */
function isExtended(resource: string): boolean {
  return resource.includes("/") && !resource.includes("kubernetes.io/");
}
