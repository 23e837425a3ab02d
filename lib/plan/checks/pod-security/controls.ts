// The controls of the Pod Security Standards, as the API server applies them in each version.

import { at, isObject, type Json, type JsonObject, listAt, objectAt, textAt } from "../../../base/json.ts";
import { containersOf, type PodTemplate } from "../../../kube/workloads.ts";

export type Pod = Pick<PodTemplate, "metadata" | "spec">;

/** One setting that a control forbids, or asks for in vain. `container` is absent for a setting of the whole pod. */
export type Breach = {
  readonly setting: string;
  readonly container?: string;
  /** The fault is that nothing is set. */
  readonly isOmission?: true;
};

/** `version` is the minor number of the standard's version. */
export type Control = (pod: Pod, version: number) => Breach[];

const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );
const SAFE_VOLUMES =
  "configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret".split(" ");
const CONFINING_PROFILES = ["RuntimeDefault", "Localhost"];

/** Each with the first version that allows it. */
const SAFE_SYSCTLS = new Map(
  Object.entries({
    "kernel.shm_rmid_forced": 0,
    "net.ipv4.ip_local_port_range": 0,
    "net.ipv4.ip_unprivileged_port_start": 0,
    "net.ipv4.ping_group_range": 0,
    "net.ipv4.tcp_syncookies": 0,
    "net.ipv4.ip_local_reserved_ports": 27,
    "net.ipv4.tcp_fin_timeout": 29,
    "net.ipv4.tcp_keepalive_intvl": 29,
    "net.ipv4.tcp_keepalive_probes": 29,
    "net.ipv4.tcp_keepalive_time": 29,
    "net.ipv4.tcp_rmem": 32,
    "net.ipv4.tcp_wmem": 32,
    "net.ipv4.tcp_notsent_lowat": 37,
    "net.ipv4.tcp_slow_start_after_idle": 37,
  }),
);
const SAFE_SELINUX_TYPES = new Map(
  Object.entries({ container_t: 0, container_init_t: 0, container_kvm_t: 0, container_engine_t: 31 }),
);

const HANDLERS = [
  ["livenessProbe"],
  ["readinessProbe"],
  ["startupProbe"],
  ["lifecycle", "postStart"],
  ["lifecycle", "preStop"],
];

export const BASELINE = {
  privileged: (pod) =>
    inContainers(pod, (each) => (security(each, "privileged") === true ? ["privileged: true"] : [])),
  hostProcess: (pod) =>
    anywhere(pod, (each) =>
      security(each, "windowsOptions", "hostProcess") === true ? ["hostProcess: true"] : [],
    ),
  capabilities: (pod) => addedCapabilities(pod, DEFAULT_CAPABILITIES),
  hostNamespaces: ({ spec }) =>
    ["hostNetwork", "hostPID", "hostIPC"].flatMap((name) =>
      spec[name] === true ? { setting: `${name}: true` } : [],
    ),
  hostPaths: ({ spec }) =>
    listAt(spec, "volumes").flatMap((volume) =>
      isObject(at(volume, "hostPath"))
        ? { setting: `hostPath ${textAt(volume, "hostPath", "path") ?? ""}` }
        : [],
    ),
  hostPorts: (pod) =>
    inContainers(pod, (each) =>
      listAt(each, "ports").flatMap((port) =>
        at(port, "hostPort") ? `hostPort ${at(port, "hostPort")}` : [],
      ),
    ),
  probeHosts: since(34, (pod) =>
    inContainers(pod, (each) =>
      HANDLERS.filter((path) =>
        ["httpGet", "tcpSocket"].some((how) => textAt(each, ...path, how, "host")),
      ).map((path) => `a host in ${path.join(".")}`),
    ),
  ),
  appArmor: (pod) => [
    ...unconfined(pod, "appArmorProfile"),
    ...annotated(
      pod,
      (name) => name.startsWith("container.apparmor.security.beta.kubernetes.io/"),
      /^(?:runtime\/default)?$|^localhost\//,
    ),
  ],
  seccomp: (pod, version) => (version >= 19 ? unconfined(pod, "seccompProfile") : seccompAnnotations(pod)),
  seLinux: (pod, version) =>
    anywhere(pod, (each) =>
      ["type", "user", "role"].flatMap((field) => {
        const value = textAt(each, "securityContext", "seLinuxOptions", field);
        const isSafe = !value || (field === "type" && isAllowed(SAFE_SELINUX_TYPES, value, version));
        return isSafe ? [] : `seLinuxOptions.${field}: ${value}`;
      }),
    ),
  procMount: (pod, version) => (hasOwnUsers(pod, version) ? [] : unmaskedProc(pod)),
  sysctls: ({ spec }, version) =>
    listAt(spec, "securityContext", "sysctls")
      .map((sysctl) => textAt(sysctl, "name") ?? "")
      .flatMap((name) => (isAllowed(SAFE_SYSCTLS, name, version) ? [] : { setting: `sysctl ${name}` })),
} satisfies Record<string, Control>;

export const RESTRICTED = {
  ...BASELINE,
  procMount: unmaskedProc,
  volumeTypes: ({ spec }) =>
    listAt(spec, "volumes")
      .flatMap((volume) => Object.keys(objectAt(volume)).filter((type) => isObject(at(volume, type))))
      .flatMap((type) =>
        type === "hostPath" || SAFE_VOLUMES.includes(type) ? [] : { setting: `a volume of type ${type}` },
      ),
  privilegeEscalation: since(8, (pod, version) =>
    isWindows(pod, version)
      ? []
      : required(
          pod,
          ["allowPrivilegeEscalation"],
          (value) => value === false,
          "allowPrivilegeEscalation must be false",
        ),
  ),
  capabilities(pod, version) {
    if (version < 22) return BASELINE.capabilities(pod);
    if (isWindows(pod, version)) return [];
    const dropsAll = (value: Json) => listAt(value).includes("ALL");
    return [
      ...required(pod, ["capabilities", "drop"], dropsAll, "capabilities.drop must include ALL"),
      ...addedCapabilities(pod, ["NET_BIND_SERVICE"]),
    ];
  },
  runAsNonRoot: (pod, version) =>
    hasOwnUsers(pod, version)
      ? []
      : [
          ...anywhere(pod, (each) =>
            security(each, "runAsNonRoot") === false ? ["runAsNonRoot: false"] : [],
          ),
          ...unsetAtBothLevels(pod, "runAsNonRoot", "runAsNonRoot must be true"),
        ],
  runAsUser: since(23, (pod, version) =>
    hasOwnUsers(pod, version)
      ? []
      : anywhere(pod, (each) => (security(each, "runAsUser") === 0 ? ["runAsUser: 0"] : [])),
  ),
  seccomp(pod, version) {
    if (version < 19) return seccompAnnotations(pod);
    if (isWindows(pod, version)) return [];
    return [
      ...unconfined(pod, "seccompProfile"),
      ...unsetAtBothLevels(pod, "seccompProfile", "seccompProfile.type must be RuntimeDefault or Localhost"),
    ];
  },
} satisfies Record<string, Control>;

export type ControlName = keyof typeof RESTRICTED;

function since(first: number, control: Control): Control {
  return (pod, version) => (version >= first ? control(pod, version) : []);
}

function isAllowed(firstVersions: ReadonlyMap<string, number>, value: string, version: number): boolean {
  return version >= (firstVersions.get(value) ?? Number.POSITIVE_INFINITY);
}

/** The server rejects Linux's settings on a Windows pod, so the standard stopped asking for them. */
function isWindows({ spec }: Pod, version: number): boolean {
  return version >= 25 && textAt(spec, "os", "name") === "windows";
}

/** In a user namespace of its own, a pod's root is not the node's. */
function hasOwnUsers({ spec }: Pod, version: number): boolean {
  return version >= 35 && spec.hostUsers === false;
}

/** A field of the security context of a container or a pod's spec. Null counts as absent. */
function security(holder: JsonObject, ...path: string[]): Json | undefined {
  return at(holder, "securityContext", ...path) ?? undefined;
}

function inContainers(pod: Pod, settingsOf: (container: JsonObject) => string[]): Breach[] {
  return containersOf(pod).flatMap((each) =>
    settingsOf(each).map((setting) => ({ setting, container: textAt(each, "name") })),
  );
}

function anywhere(pod: Pod, settingsOf: (holder: JsonObject) => string[]): Breach[] {
  return [...settingsOf(pod.spec).map((setting) => ({ setting })), ...inContainers(pod, settingsOf)];
}

/** For a field that every container must set for itself. */
function required(pod: Pod, path: string[], isRight: (value: Json) => boolean, wanted: string): Breach[] {
  return containersOf(pod).flatMap((each) => {
    const value = security(each, ...path);
    if (value !== undefined && isRight(value)) return [];
    return {
      setting: wanted,
      container: textAt(each, "name"),
      ...(value === undefined && { isOmission: true as const }),
    };
  });
}

/** For a field that a container inherits from its pod. */
function unsetAtBothLevels(pod: Pod, field: string, wanted: string): Breach[] {
  return security(pod.spec, field) === undefined ? required(pod, [field], () => true, wanted) : [];
}

function addedCapabilities(pod: Pod, allowed: readonly string[]): Breach[] {
  return inContainers(pod, (each) =>
    listAt(each, "securityContext", "capabilities", "add").flatMap((name) =>
      typeof name !== "string" || allowed.includes(name) ? [] : `capability ${name}`,
    ),
  );
}

function unconfined(pod: Pod, profile: string): Breach[] {
  return anywhere(pod, (each) => {
    const type = textAt(each, "securityContext", profile, "type");
    return type === undefined || CONFINING_PROFILES.includes(type) ? [] : [`${profile}: ${type}`];
  });
}

function unmaskedProc(pod: Pod): Breach[] {
  return inContainers(pod, (each) => {
    const mount = textAt(each, "securityContext", "procMount") ?? "Default";
    return mount === "Default" ? [] : [`procMount: ${mount}`];
  });
}

function seccompAnnotations(pod: Pod): Breach[] {
  const names = [
    "seccomp.security.alpha.kubernetes.io/pod",
    ...containersOf(pod).map(
      (each) => `container.seccomp.security.alpha.kubernetes.io/${textAt(each, "name")}`,
    ),
  ];
  return annotated(pod, (name) => names.includes(name), /^(?:runtime|docker)\/default$|^localhost\//);
}

function annotated({ metadata }: Pod, isProfile: (name: string) => boolean, allowed: RegExp): Breach[] {
  return Object.entries(objectAt(metadata, "annotations")).flatMap(([name, value]) =>
    isProfile(name) && typeof value === "string" && !allowed.test(value)
      ? { setting: `${name}: ${value}` }
      : [],
  );
}
