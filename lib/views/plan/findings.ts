import { groupBy } from "../../base/json.ts";
import { someOf } from "../../base/printable.ts";
import { describeObject } from "../../kube/manifest.ts";
import { type Finding, SEVERITIES } from "../../plan/model/finding.ts";
import { counted } from "../common/text.ts";
import { type Names, PLACEHOLDER, ROLES, rewriter } from "./placeholders.ts";
import { describeOwner, describePlaces, distinctPlaces, type Place, type Quote } from "./places.ts";

/** One finding, and everywhere that it repeats. Its texts may hold `<application>`, `<cluster>` and `<namespace>`. */
export type FindingGroup = Pick<Finding, "severity" | "code" | "message" | "remedy" | "waived"> & {
  readonly places: readonly Place[];
  readonly files: readonly string[];
};

/** The gravest first, and the waived ones last. */
export function groupFindings(findings: readonly Finding[]): FindingGroup[] {
  const keyed = findings.map((finding) => ({
    finding,
    exact: keyOf(finding),
    general: generalKeyOf(finding),
  }));
  const byExact = groupBy(keyed, ({ exact }) => exact);
  const byGeneral = groupBy(keyed, ({ general }) => general);
  // A name may occur by chance, as `prod` does in a message that every cluster gets. The wider match wins.
  const groups = groupBy(keyed, ({ exact, general }) => {
    const alike = byGeneral.get(general) ?? [];
    const same = byExact.get(exact) ?? [];
    return alike.length > same.length ? alike : same;
  });
  const rankOf = ({ severity, waived }: FindingGroup) =>
    SEVERITIES.indexOf(severity) - (waived ? SEVERITIES.length : 0);
  return [...groups.values()]
    .flatMap((group) => merge(group.map(({ finding }) => finding)))
    .sort((a, b) => rankOf(b) - rankOf(a));
}

function keyOf({ severity, code, waived, message, remedy }: Finding): string {
  return JSON.stringify([severity, code, waived, message, remedy]);
}

function generalKeyOf(finding: Finding): string {
  // A text that holds a placeholder already could collide with another finding's key.
  if (PLACEHOLDER.test(finding.message + finding.remedy)) return `literal ${keyOf(finding)}`;
  const rewrite = rewriter(namesOf(finding), ROLES);
  return keyOf({ ...finding, message: rewrite(finding.message), remedy: rewrite(finding.remedy) });
}

function namesOf({ application = "", cluster = "", object }: Finding): Names {
  const name = application.slice(application.indexOf("/") + 1);
  return { application: name, cluster, namespace: object.namespace ?? "" };
}

function merge(findings: readonly Finding[]): FindingGroup[] {
  const [first] = findings;
  if (!first) return [];
  const names = namesOf(first);
  const isExact = findings.every((finding) => keyOf(finding) === keyOf(first));
  const varying = ROLES.filter((role) => findings.some((finding) => namesOf(finding)[role] !== names[role]));
  const rewrite = rewriter(names, isExact ? [] : varying);
  const { severity, code, waived, message, remedy } = first;
  return [
    {
      severity,
      code,
      waived,
      message: rewrite(message),
      remedy: rewrite(remedy),
      places: distinctPlaces(findings),
      files: [...new Set(findings.flatMap(({ file }) => file ?? []))],
    },
  ];
}

/**
 * `subject` starts the message's sentence: the object, or `each of 12 objects`. `where` has what the subject leaves
 * out: the applications, and the objects if there are several. `most` limits its lists.
 */
export function locateFinding(
  { places }: FindingGroup,
  quote: Quote,
  most = Number.POSITIVE_INFINITY,
): { readonly subject: string; readonly where: readonly string[] } {
  const [object = "", ...others] = new Set(places.map((place) => describeObject(place.object)));
  if (others.length > 0)
    return { subject: `each of ${places.length} objects`, where: describePlaces(places, quote, most) };
  const owners = places.map((place) => describeOwner(place, quote)).filter(Boolean);
  const count = owners.length > 1 ? `${owners.length} applications: ` : "";
  return { subject: quote(object), where: owners.length > 0 ? [count + someOf(owners, most)] : [] };
}

/** As in `1 error, 2 warnings, 1 waived`. Undefined if there are no findings. */
export function countFindings(findings: readonly Finding[]): string | undefined {
  const standing = findings.filter(({ waived }) => !waived);
  const counts = SEVERITIES.toReversed().flatMap((severity) => {
    const { length } = standing.filter((finding) => finding.severity === severity);
    if (length === 0) return [];
    return severity === "info" ? `${length} info` : counted(length, severity);
  });
  const waived = findings.length - standing.length;
  return [...counts, ...(waived > 0 ? [`${waived} waived`] : [])].join(", ") || undefined;
}
