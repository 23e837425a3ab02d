import { resolveSchema } from "../../../kube/schema/builtin-types.ts";
import { checkUnique, type FaultType, type Field } from "./field.ts";
import { checkClaimSpec } from "./storage.ts";
import { DNS_LABEL, RELATIVE_PATH } from "./values.ts";

/** The field that each source needs in order to find what it mounts. */
const NEEDED = {
  configMap: ["name"],
  secret: ["secretName"],
  persistentVolumeClaim: ["claimName"],
  hostPath: ["path"],
  nfs: ["server", "path"],
  csi: ["driver"],
  ephemeral: ["volumeClaimTemplate"],
};

const HOST_PATH_TYPES = [
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
  "CharDevice",
  "BlockDevice",
];

export function checkVolumes(volumes: readonly Field[]): void {
  if (volumes.length === 0) return;
  const sources = Object.keys(resolveSchema({ ref: "core.v1.Volume" }).fields ?? {}).filter(
    (name) => name !== "name",
  );
  for (const volume of volumes) {
    volume.at("name").required().matches(DNS_LABEL);
    volume.atMostOneOf(...volume.keys.filter((name) => sources.includes(name)));
    for (const [name, fields] of Object.entries(NEEDED))
      if (volume.at(name).isSet) for (const field of fields) volume.at(name, field).required();
    volume.at("hostPath", "type").oneOf(...HOST_PATH_TYPES);
    volume.at("ephemeral", "volumeClaimTemplate").check((template) => checkClaimSpec(template.at("spec")));
    for (const name of ["configMap", "secret"]) volume.at(name, "items").each(checkFile);
    for (const name of ["configMap", "secret", "projected", "downwardAPI"])
      checkMode(volume.at(name, "defaultMode"));
  }
  checkUnique(
    volumes.map((volume) => volume.at("name")),
    "repeats the name of another volume",
    { type: "repeated" },
  );
}

function checkFile(file: Field): void {
  file.at("key").required();
  file.at("path").required().matches(RELATIVE_PATH);
  checkMode(file.at("mode"));
}

function checkMode(mode: Field): void {
  const { number = 0 } = mode;
  if (number < 0 || number > 0o777)
    mode.report("must be between 0 and 0777: write an octal mode with its leading 0");
}

/** `volumeNames` is undefined if some name is unknown. `unmatched` is the type of fault for a mount without a volume. */
export function checkMounts(
  container: Field,
  volumeNames: readonly string[] | undefined,
  unmatched: FaultType,
): void {
  const mounts = container.at("volumeMounts");
  mounts.each((mount) => {
    mount.at("mountPath").required();
    mount.at("subPath").matches(RELATIVE_PATH);
    mount.atMostOneOf("subPath", "subPathExpr");
    mount.at("mountPropagation").oneOf("None", "HostToContainer", "Bidirectional");
  });
  checkUnique(
    mounts.items.map((mount) => mount.at("mountPath")),
    "repeats the path of another mount",
    { type: "repeated" },
  );
  for (const use of [...mounts.items, ...container.at("volumeDevices").items]) {
    const accepts = (name: string) => volumeNames?.includes(name) ?? true;
    use
      .at("name")
      .required()
      .matches({ accepts, cause: "names a volume that the Pod does not have" }, unmatched);
  }
}
