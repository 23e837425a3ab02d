import type { Outline } from "../plan/outline.ts";
import { amountOf, badge, commits, facts, notice } from "./elements.ts";
import { type Content, html } from "./html.ts";
import { applicationPieces, consequencePieces, findingPieces, SEVERITY_TONES } from "./overview.ts";
import { type Chapter, chapter, leaf, MARKUP_SIZE, type Piece } from "./pieces.ts";
import { blockPieces, type PageSection, sectionChapter, targetsOf } from "./sections.ts";
import type { Unabridged } from "./unabridged.ts";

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
export function chaptersOf(plan: Unabridged): Chapter[] {
  const sections: PageSection[] = [
    ...plan.sections,
    { topic: "crds", title: "CRDs in full", blocks: plan.crds },
  ];
  return [
    chapter("findings", "Findings", findingPieces(plan.findings)),
    chapter("consequences", "Consequences", consequencePieces(plan.consequences)),
    chapter("applications", "Applications", [
      ...applicationPieces(plan.applications, targetsOf(sections)),
      ...untouchedPieces(plan),
    ]),
    ...sections.map(sectionChapter),
  ].filter(({ children }) => children?.length);
}

function untouchedPieces({ untouched, untouchedFailures }: Unabridged): Piece[] {
  if (!untouched) return [];
  const causes: Piece = {
    id: "untouched",
    overflow: "Why they cannot be planned",
    size: MARKUP_SIZE,
    children: blockPieces(untouchedFailures, "untouched"),
    render: (content) => content,
  };
  return [
    leaf(untouched.length, () => html`<p class="quiet">${untouched}</p>`),
    ...(untouchedFailures.length > 0 ? [causes] : []),
  ];
}

export function contentsOf(chapters: readonly Chapter[], linkTo: (chapter: Chapter) => Content): Content {
  return (
    chapters.length > 2 && html`<nav class="contents" aria-label="Sections">${chapters.map(linkTo)}</nav>`
  );
}
