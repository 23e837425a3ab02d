// The action runs this if driftgate could not be built, so it imports nothing that must be installed.
// It replaces the plan that an earlier run posted.

import { readFileSync } from "node:fs";

const { env } = process;
const { number, head } = JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, "utf8")).pull_request;
const home = `repos/${env.GITHUB_REPOSITORY}`;
const marker = `<!-- driftgate plan in CI${env.DRIFTGATE_NAME ? `: ${encodeURIComponent(env.DRIFTGATE_NAME)}` : ""} -->`;
const body = `${marker}\n\n### driftgate: the plan failed\n\ndriftgate could not be installed, so what commit ${head.sha} changes is unknown.`;

async function api(path, options) {
  const headers = { authorization: `Bearer ${env.PLAN_COMMENT_TOKEN}`, "content-type": "application/json" };
  const reply = await fetch(`${env.GITHUB_API_URL}/${path}`, { headers, ...options });
  if (!reply.ok) throw new Error(`${path}: HTTP ${reply.status}`);
  return reply.json();
}

if ((await api(`${home}/pulls/${number}`)).head.sha === head.sha) {
  const { login } = await api("user").catch(() => ({ login: env.DRIFTGATE_COMMENT_AUTHOR }));
  for (let page = 1, isFull = true; isFull; page++) {
    const comments = await api(`${home}/issues/${number}/comments?per_page=100&page=${page}`);
    for (const { id } of comments.filter(
      (each) => each.user?.login === login && each.body?.startsWith(marker),
    ))
      await api(`${home}/issues/comments/${id}`, { method: "PATCH", body: JSON.stringify({ body }) });
    isFull = comments.length === 100;
  }
}
