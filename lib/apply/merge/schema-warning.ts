import { formatPath } from "../../base/field-path.ts";
import { someOf } from "../../base/printable.ts";
import { decodeStep, type FieldsV1Path } from "./field-set.ts";
import type { SchemaChange } from "./schema-change.ts";

const MAX_NAME_LENGTH = 200;

const REAPPLY = "apply the unchanged config once more before removing any";
const ONE_WRITER = "leave the whole field to one manager";

/** The field, what became of its owners, and the remedy. */
export function describeSchemaChange(change: SchemaChange): string {
  const field = shown(change.path);
  const managers = someOf(change.managers.map(quoted));
  switch (change.kind) {
    case "granular":
    case "rekeyed": {
      const cause = change.kind === "granular" ? "changed from atomic to granular" : "has new list keys";
      const stranded = someOf(change.stranded.map((step) => shown([step])));
      return `${field} ${cause}, which strands ${stranded}: ${managers || "the applier"} can no longer remove them; ${REAPPLY}`;
    }
    case "atomic":
    case "atomic-open": {
      const owners = managers || "any managers of its parts";
      const effect =
        change.kind === "atomic"
          ? `the whole is now held by ${owners}, and a change by anybody else conflicts with each`
          : `it is an open object, so any apply now replaces what ${owners} wrote, without a conflict`;
      const bystanders = someOf(change.containerOnly.map(quoted));
      const aside =
        bystanders && ` (${bystanders} claimed none of its contents, but would replace them by applying it)`;
      return `${field} changed from granular to atomic: ${effect}${aside}; ${ONE_WRITER}`;
    }
  }
}

const shown = (path: FieldsV1Path) => formatPath(path.map(decodeStep)).slice(0, MAX_NAME_LENGTH);
const quoted = (manager: string) => JSON.stringify(manager);
