import type { Outline } from "../plan/outline.ts";
import { amountOf, badge, commits, facts, notice } from "./elements.ts";
import { type Content, html } from "./html.ts";
import { applicationPieces, consequencePieces, findingPieces, SEVERITY_TONES } from "./overview.ts";
import { leaf } from "./pieces.ts";
import { type Chapter, chapter, sectionChapter, targetsOf } from "./sections.ts";

// A plan or a diff as HTML, for the file that the commands print and for the service's pages.

/** The top of each page: the title, the verdict, and what was compared. `about` has more terms for the last. */
export function verdictOf(
  title: string,
  { verdict, findings }: Outline,
  about: Readonly<Record<string, Content>> = {},
): Content {
  const { summary, isIncomplete, destructive, massDeletion, revisions, basis } = verdict;
  const gravest = findings.find(({ waived }) => !waived);
  const badges = [
    verdict.findings && badge(gravest ? SEVERITY_TONES[gravest.severity] : "quiet", verdict.findings),
    destructive > 0 && badge("bad", amountOf(destructive, "destructive change")),
  ];
  const listed = (revision: string) => commits(revision.split(", "));
  return html`<div class="title"><h1>${title}</h1>${badges}</div>
    ${massDeletion && notice("bad", "Mass deletion:", massDeletion)}
    ${notice(isIncomplete ? "bad" : "info", `${summary}.`, basis)}
    ${revisions && facts({ From: listed(revisions.base), To: listed(revisions.head), ...about })}`;
}

/** All that follows the verdict. */
export function chaptersOf({
  findings,
  consequences,
  applications,
  untouched,
  sections,
}: Outline): Chapter[] {
  return [
    chapter("findings", "Findings", findingPieces(findings)),
    chapter("consequences", "Consequences", consequencePieces(consequences)),
    chapter("applications", "Applications", [
      ...applicationPieces(applications, targetsOf(sections)),
      ...(untouched ? [leaf(untouched.length, () => html`<p class="quiet">${untouched}</p>`)] : []),
    ]),
    ...sections.map(sectionChapter),
  ].filter(({ children }) => children?.length);
}

export function contentsOf(chapters: readonly Chapter[], linkTo: (chapter: Chapter) => Content): Content {
  return (
    chapters.length > 2 && html`<nav class="contents" aria-label="Sections">${chapters.map(linkTo)}</nav>`
  );
}
