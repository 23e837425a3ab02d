import type { ForgeKind } from "../../../argo/appset/generators/remote-inputs.ts";
import { type Json, textAt } from "../../../base/json.ts";
import { mergeRequestToPlan, pullToPlan } from "./pull-events.ts";
import {
  basicPassword,
  secretIn,
  signedBody,
  signedPayload,
  standardSignature,
  type Verifier,
} from "./verifiers.ts";

/** `ignored` is for events that a webhook cannot be configured to leave out. */
type EventKind = "push" | "pull-request" | "ping" | "ignored";

export type Sender = {
  /** The header that identifies this forge. The first match in `SENDERS` wins. */
  readonly markerHeader: string;
  /** A delivery is authentic if any of these accepts it. */
  readonly verifiers: readonly Verifier[];
  /** The header or payload field that holds the event's name. */
  readonly event: { readonly header: string } | { readonly field: string };
  readonly eventKinds: Readonly<Record<string, EventKind | ((payload: Json) => EventKind)>>;
  /** The paths of the repository's URLs in the payload. `*` is each item of a list. */
  readonly urls: readonly string[];
  /** For a forge that gets comments and statuses. */
  readonly reviews?: { readonly forge: ForgeKind; readonly toPlan: (payload: Json) => number | undefined };
};

const LIKE_GITHUB = {
  // When a branch is deleted, Gitea sends only `delete`.
  eventKinds: { push: "push", create: "push", delete: "push", pull_request: "pull-request", ping: "ping" },
  urls: ["repository.html_url", "repository.clone_url", "repository.ssh_url"],
} as const;

function systemHookKind(payload: Json): EventKind {
  if (textAt(payload, "object_kind") === "merge_request") return "pull-request";
  const name = textAt(payload, "event_name") ?? "";
  return ["push", "tag_push", "repository_update"].includes(name) ? "push" : "ignored";
}

/** The order matters: Gitea also sends Gogs's headers, both send GitHub's, and the two Bitbuckets share one. */
export const SENDERS: readonly Sender[] = [
  {
    markerHeader: "x-vss-activityid",
    verifiers: [basicPassword],
    event: { field: "eventType" },
    eventKinds: { "git.push": "push" },
    urls: ["resource.repository.remoteUrl"],
  },
  {
    markerHeader: "x-gitea-event",
    verifiers: [signedPayload("x-gitea-signature"), signedPayload("x-hub-signature-256", "sha256=")],
    event: { header: "x-gitea-event" },
    reviews: { forge: "gitea", toPlan: pullToPlan },
    ...LIKE_GITHUB,
  },
  {
    markerHeader: "x-gogs-event",
    verifiers: [signedPayload("x-gogs-signature")],
    event: { header: "x-gogs-event" },
    ...LIKE_GITHUB,
  },
  {
    markerHeader: "x-github-event",
    verifiers: [signedBody("x-hub-signature-256")],
    event: { header: "x-github-event" },
    reviews: { forge: "github", toPlan: pullToPlan },
    ...LIKE_GITHUB,
  },
  {
    markerHeader: "x-gitlab-event",
    verifiers: [standardSignature, secretIn("x-gitlab-token")],
    event: { header: "x-gitlab-event" },
    reviews: { forge: "gitlab", toPlan: mergeRequestToPlan },
    eventKinds: {
      "Push Hook": "push",
      "Tag Push Hook": "push",
      "Merge Request Hook": "pull-request",
      "System Hook": systemHookKind,
    },
    // For a merge request from a fork, `project` is the target.
    urls: ["project.web_url", "project.git_http_url", "project.git_ssh_url"],
  },
  // Bitbucket Cloud
  {
    markerHeader: "x-hook-uuid",
    verifiers: [signedBody("x-hub-signature"), secretIn("x-hook-uuid")],
    event: { header: "x-event-key" },
    eventKinds: { "repo:push": "push" },
    urls: ["repository.links.html.href"],
  },
  // Bitbucket Data Center
  {
    markerHeader: "x-event-key",
    verifiers: [signedBody("x-hub-signature")],
    event: { header: "x-event-key" },
    eventKinds: { "repo:refs_changed": "push", "diagnostics:ping": "ping" },
    urls: ["repository.links.clone.*.href"],
  },
];
