import { checkUnique, type Field } from "./field.ts";
import { checkLabelsAndAnnotations } from "./labels.ts";
import { checkContainer } from "./pod-container.ts";
import { checkInitProbes, checkProbes } from "./pod-probes.ts";
import { checkScheduling } from "./pod-scheduling.ts";
import { checkPodSecurity } from "./pod-security.ts";
import { checkMounts, checkVolumes } from "./pod-volumes.ts";
import { DNS_LABEL, DNS_SUBDOMAIN, IP_ADDRESS } from "./values.ts";

type PodOptions = {
  /** A StatefulSet's `volumeClaimTemplates`. Its controller adds a volume for each. */
  readonly claimTemplates?: Field;
  /** A webhook is asked to inject something, which may be a volume. */
  readonly isInjected?: boolean;
};

/** Injecting webhooks change Pods and not templates, so they can only mend a Pod that is itself in Git. */
export function checkPod(pod: Field): void {
  const keys = ["labels", "annotations"].flatMap((name) => pod.at("metadata", name).keys);
  checkPodSpec(pod.at("spec"), { isInjected: keys.some((key) => key.includes("inject")) });
  pod.at("spec", "restartPolicy").oneOf("Always", "OnFailure", "Never");
}

/** Leaves `restartPolicy` to the caller, since each workload allows other values. */
export function checkPodTemplate(template: Field, options: PodOptions = {}): void {
  checkLabelsAndAnnotations(template.at("metadata"));
  checkPodSpec(template.at("spec"), options);
}

function checkPodSpec(spec: Field, { claimTemplates, isInjected }: PodOptions): void {
  const containers = spec.at("containers").required();
  const initContainers = spec.at("initContainers");
  const claimNames = claimTemplates?.items.map((claim) => claim.at("metadata", "name")) ?? [];
  const volumes = spec.at("volumes");
  const names = [...volumes.items.map((volume) => volume.at("name")), ...claimNames];
  const areNamesKnown = ![volumes, claimTemplates, ...names].some((field) => field?.isUnknown);
  const volumeNames = areNamesKnown ? names.flatMap(({ text }) => text ?? []) : undefined;

  for (const container of [...containers.items, ...initContainers.items]) {
    checkContainer(container);
    checkMounts(container, volumeNames, isInjected ? "doubtful" : "missing");
  }
  containers.each(checkProbes);
  initContainers.each(checkInitProbes);
  checkContainerNames(containers, initContainers);
  if (spec.at("hostNetwork").isTrue)
    containers.each((container) => container.at("ports").each(checkHostPort));
  // A claim template takes the place of a volume with its name, which is then not checked.
  const isKept = (volume: Field) =>
    claimNames.every((name) => areNamesKnown && name.text !== volume.at("name").text);
  checkVolumes(claimTemplates?.isUnknown ? [] : volumes.items.filter(isKept));

  checkScheduling(spec);
  spec.at("securityContext").check(checkPodSecurity);
  for (const name of ["serviceAccountName", "priorityClassName"]) spec.at(name).matches(DNS_SUBDOMAIN);
  checkNetwork(spec);
}

function checkContainerNames(containers: Field, initContainers: Field): void {
  const cause = "repeats the name of another container";
  const namesIn = (list: Field) => list.items.map((container) => container.at("name"));
  for (const list of [containers, initContainers]) checkUnique(namesIn(list), cause, { type: "repeated" });
  const taken = namesIn(containers).map(({ text }) => text);
  for (const name of namesIn(initContainers))
    name.matches({ accepts: (text) => !taken.includes(text), cause });
}

function checkHostPort(port: Field): void {
  const onHost = port.at("hostPort").number;
  const inContainer = port.at("containerPort").number;
  if (onHost && inContainer && onHost !== inContainer)
    port.at("hostPort").report("must equal containerPort with hostNetwork");
}

function checkNetwork(spec: Field): void {
  for (const name of ["hostname", "subdomain"]) spec.at(name).matches(DNS_LABEL);
  const policy = spec.at("dnsPolicy").oneOf("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None");
  const nameservers = spec.at("dnsConfig", "nameservers");
  if (policy.text === "None") nameservers.required();
  nameservers.each((server) => server.matches(IP_ADDRESS));
  spec.at("hostAliases").each((alias) => alias.at("ip").required().matches(IP_ADDRESS));
}
