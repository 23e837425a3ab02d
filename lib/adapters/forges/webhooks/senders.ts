import type { ForgeKind } from "../../../argo/appset/generators/remote-inputs.ts";
import { type Json, textAt } from "../../../base/json.ts";
import {
  basicPassword,
  type Proof,
  secretIn,
  signedBody,
  signedPayload,
  standardSignature,
} from "./proofs.ts";
import { mergeRequestToPlan, pullToPlan } from "./pull-events.ts";

/** `ignored` is for events that a hook cannot be told to leave out. */
type Meaning = "push" | "pull-request" | "ping" | "ignored";

export type Sender = {
  /** The header that tells it from the senders after it. */
  readonly mark: string;
  /** One is enough. */
  readonly proofs: readonly Proof[];
  /** Where the event is named. */
  readonly event: { readonly header: string } | { readonly field: string };
  readonly meanings: Readonly<Record<string, Meaning | ((payload: Json) => Meaning)>>;
  /** The paths of the repository's URLs in the payload. `*` is each item of a list. */
  readonly urls: readonly string[];
  /** For a forge that gets comments and statuses. */
  readonly reviews?: { readonly forge: ForgeKind; readonly toPlan: (payload: Json) => number | undefined };
};

const LIKE_GITHUB = {
  // When a branch is deleted, Gitea sends only `delete`.
  meanings: { push: "push", create: "push", delete: "push", pull_request: "pull-request", ping: "ping" },
  urls: ["repository.html_url", "repository.clone_url", "repository.ssh_url"],
} as const;

function systemHookMeaning(payload: Json): Meaning {
  if (textAt(payload, "object_kind") === "merge_request") return "pull-request";
  const name = textAt(payload, "event_name") ?? "";
  return ["push", "tag_push", "repository_update"].includes(name) ? "push" : "ignored";
}

/** In order: Gitea also sends the headers of Gogs, and both those of GitHub. The Bitbuckets share theirs. */
export const SENDERS: readonly Sender[] = [
  {
    mark: "x-vss-activityid",
    proofs: [basicPassword],
    event: { field: "eventType" },
    meanings: { "git.push": "push" },
    urls: ["resource.repository.remoteUrl"],
  },
  {
    mark: "x-gitea-event",
    proofs: [signedPayload("x-gitea-signature"), signedPayload("x-hub-signature-256", "sha256=")],
    event: { header: "x-gitea-event" },
    reviews: { forge: "gitea", toPlan: pullToPlan },
    ...LIKE_GITHUB,
  },
  {
    mark: "x-gogs-event",
    proofs: [signedPayload("x-gogs-signature")],
    event: { header: "x-gogs-event" },
    ...LIKE_GITHUB,
  },
  {
    mark: "x-github-event",
    proofs: [signedBody("x-hub-signature-256")],
    event: { header: "x-github-event" },
    reviews: { forge: "github", toPlan: pullToPlan },
    ...LIKE_GITHUB,
  },
  {
    mark: "x-gitlab-event",
    proofs: [standardSignature, secretIn("x-gitlab-token")],
    event: { header: "x-gitlab-event" },
    reviews: { forge: "gitlab", toPlan: mergeRequestToPlan },
    meanings: {
      "Push Hook": "push",
      "Tag Push Hook": "push",
      "Merge Request Hook": "pull-request",
      "System Hook": systemHookMeaning,
    },
    // For a merge request from a fork, `project` is the target.
    urls: ["project.web_url", "project.git_http_url", "project.git_ssh_url"],
  },
  // Bitbucket Cloud
  {
    mark: "x-hook-uuid",
    proofs: [signedBody("x-hub-signature"), secretIn("x-hook-uuid")],
    event: { header: "x-event-key" },
    meanings: { "repo:push": "push" },
    urls: ["repository.links.html.href"],
  },
  // Bitbucket Data Center
  {
    mark: "x-event-key",
    proofs: [signedBody("x-hub-signature")],
    event: { header: "x-event-key" },
    meanings: { "repo:refs_changed": "push", "diagnostics:ping": "ping" },
    urls: ["repository.links.clone.*.href"],
  },
];
