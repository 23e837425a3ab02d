import { invalidInput } from "../../base/failure.ts";
import { hasPassword } from "../../repository/repository-url.ts";

export type RemoteBase = {
  readonly repoURL: string;
  readonly revision: string;
  readonly path: string;
  /** The URL does not say where the repository's name ends, so it may as well be a file's. */
  readonly guessed: boolean;
};

const HOST_FORMS = [/^(?:https?|ssh):\/\/[^/]+\//i, /^(?:[a-z][a-z\d-]*@[^/:]+|github\.com)[/:]/i];
// In Kustomize's order. Each gives the repository and the path in it.
const MARKED_FORMS = [/^(.*?_git\/[^/]*)(.*)$/s, /^(.*?)\/\/(.*)$/s, /^(.*?\.git)(\/.*|)$/s];
const UNMARKED_FORM = /^([^/]+\/[^/]+)(.*)$/s;

/** Whether Kustomize would download this reference where it expects a file. */
export function isHttp(reference: string): boolean {
  return /^https?:/i.test(reference);
}

export function namesManifestFile(url: string): boolean {
  return /^[^?#]*\.(?:ya?ml|json)(?:[?#]|$)/i.test(url);
}

/** A query may hold a token. */
export function withoutQuery(url: string): string {
  return url.replace(/[?#].*/s, "");
}

export function refusePassword(url: string): void {
  if (hasPassword(url.replace(/^git::/i, ""))) {
    throw invalidInput("the URL holds a password or token; move it to a repository Secret");
  }
}

/** Undefined for what Kustomize would take for a local path. */
export function parseRemoteBase(reference: string): RemoteBase | undefined {
  const [address = "", ...query] = reference.replace(/^git::/i, "").split("?");
  const host = HOST_FORMS.map((form) => form.exec(address)?.[0]).find(Boolean);
  if (!host) return undefined;
  const rest = address.slice(host.length);
  const marked = MARKED_FORMS.map((form) => form.exec(rest)).find(Boolean);
  const [, repository, path = ""] = marked ?? UNMARKED_FORM.exec(rest) ?? [];
  if (!repository) return undefined;
  const parameters = new URLSearchParams(query.join("?"));
  return {
    repoURL: `${spellHost(host)}${repository}`,
    revision: parameters.get("ref") || parameters.get("version") || "",
    path: path.replace(/^\/+/, ""),
    guessed: !marked,
  };
}

function spellHost(host: string): string {
  if (/^(?:https?:\/\/)?github\.com[/:]$/i.test(host)) return "https://github.com/";
  return host.includes("://") ? host : `${host.slice(0, -1)}:`;
}
