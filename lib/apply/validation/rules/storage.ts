import type { Field } from "./field.ts";
import { amountOf, DNS_SUBDOMAIN } from "./values.ts";

export function checkClaimSpec(spec: Field): void {
  checkVolumeAccess(spec);
  checkSize(spec.at("resources", "requests", "storage"));
}

export function checkPersistentVolume(volume: Field): void {
  const spec = volume.at("spec");
  checkVolumeAccess(spec);
  checkSize(spec.at("capacity", "storage"));
  spec.at("persistentVolumeReclaimPolicy").oneOf("Retain", "Delete", "Recycle");
  if (spec.at("local").isSet) spec.at("nodeAffinity").required();
}

export function checkStorageClass(storageClass: Field): void {
  storageClass.at("provisioner").required();
  storageClass.at("reclaimPolicy").oneOf("Retain", "Delete");
  storageClass.at("volumeBindingMode").oneOf("Immediate", "WaitForFirstConsumer");
}

function checkVolumeAccess(spec: Field): void {
  const modes = spec.at("accessModes").required();
  modes.each((mode) => mode.oneOf("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"));
  const distinct = new Set(modes.items.flatMap(({ text }) => text ?? []));
  if (distinct.has("ReadWriteOncePod") && distinct.size > 1)
    modes.report("must not have other modes beside ReadWriteOncePod");
  spec.at("volumeMode").oneOf("Filesystem", "Block");
  spec.at("storageClassName").matches(DNS_SUBDOMAIN);
}

function checkSize(size: Field): void {
  if ((amountOf(size.required()) ?? 1n) <= 0n) size.report("must be above 0");
}
