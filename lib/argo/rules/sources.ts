// What a project says of an application's repositories.

import type { Source } from "../application/application.ts";
import { matchesGlob, matchesUrlGlob, readNegation } from "./patterns.ts";
import type { Project } from "./project.ts";

/**
 * The form in which Argo CD compares URLs. Letter case, a final `.git` and the two spellings of SSH make no difference.
 * The scheme, a port and a final slash do. What is no URL at all becomes empty, as does a pattern with a glob for
 * its scheme or its port.
 */
function comparableUrl(url: string): string {
  const lower = url.trim().toLowerCase();
  const isScpLike = /^[^/:]*@[^@]+$/.test(lower);
  const full = (isScpLike ? `ssh://${lower.replace(":", "/")}` : lower).replace(/\.git$/, "");
  const hasBadScheme = /^[^/?#]*:/.test(full) && !/^[a-z][a-z\d+.-]*:/.test(full);
  const hasBadPort = /^[^/]*\/\/[^/?#]*:\d*[^\d/?#:@\]][^/?#:@\]]*(?:[/?#]|$)/.test(full);
  return hasBadScheme || hasBadPort ? "" : full.replace(/^ssh:\/\//, "");
}

/** No denial may match the URL. As in Argo CD, a denial also permits every URL that it does not match. */
export function permitsRepository({ sourceRepos }: Project, url: string): boolean {
  const text = comparableUrl(url);
  const entries = (sourceRepos ?? []).map((pattern) => {
    const { isDenial, glob } = readNegation(pattern);
    const comparable = comparableUrl(glob);
    return { isDenial, matches: (comparable === "*" && !isDenial) || matchesUrlGlob(comparable, text) };
  });
  const denials = entries.filter(({ isDenial }) => isDenial);
  return denials.length > 0
    ? !denials.some(({ matches }) => matches)
    : entries.some(({ matches }) => matches);
}

/** The field of the project that makes Argo CD verify the signatures of this source's commits, if any does. */
export function signatureRuleFor(project: Project, { repoURL, chart }: Source): string | undefined {
  const url = repoURL ?? "";
  if (chart || url.startsWith("oci://")) return undefined;
  const git = project.sourceIntegrity?.git;
  if (!git) return project.signatureKeys?.length ? "signatureKeys" : undefined;
  const isVerified = git.policies?.some(({ repos, gpg }) => {
    const matching = (repos ?? [])
      .map((each) => readNegation(each.url))
      .filter(({ glob }) => matchesGlob(glob, url));
    return gpg && gpg.mode !== "none" && matching.length > 0 && !matching.some(({ isDenial }) => isDenial);
  });
  return isVerified ? "sourceIntegrity" : undefined;
}
