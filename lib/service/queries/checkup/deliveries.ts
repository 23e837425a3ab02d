import { sourcesOf } from "../../../argo/application/application.ts";
import { someOf } from "../../../base/printable.ts";
import { repositoryAt } from "../../../desired/access/hosts.ts";
import { type Repository, sameRepository } from "../../../repository/repository-url.ts";
import { queuedAt } from "../../runs/runs.ts";
import type { LastDelivery } from "../../state/activity.ts";
import type { StoredFleet } from "../../state/fleet.ts";
import { ago, type Check, ok, warning } from "./check.ts";

// The schedule may find a push a moment before its webhook comes.
const GRACE_MILLISECONDS = 120_000;

const SET_UP =
  "add a push webhook to DRIFTGATE_URL/git, with the webhook secret; until then the schedule finds a push within a minute";
const REPAIR =
  "read the hook's recent deliveries in the forge: 401 means another secret, and no answer a wrong URL";

/** Refused deliveries are not recorded, since anybody can send one. So this looks for pushes that came with no delivery. */
export function checkDeliveries(
  fleet: StoredFleet,
  deliveries: readonly LastDelivery[],
  now: number,
): Check[] {
  const found = gitRepositoriesIn(fleet).map((repository) => {
    const times = deliveries
      .filter(({ repositories }) => repositories.some((url) => sameRepository(url, repository.url)))
      .map(({ at }) => at);
    const delivered = times.length > 0 ? Math.max(...times) : undefined;
    const missed = [...fleet.pointers.values()]
      .flatMap(({ repository: id, unreported }) =>
        id === repository.id && unreported ? queuedAt(unreported) : [],
      )
      .some((at) => at > (delivered ?? at) && now - at > GRACE_MILLISECONDS);
    return { url: repository.url, delivered, missed };
  });
  const never = found.filter(({ delivered }) => delivered === undefined).map(({ url }) => url);
  const checks = found.flatMap(({ url, delivered = now, missed }): Check[] => {
    const message = `${url} has moved without a delivery; its last came ${ago(now - delivered)}`;
    return missed ? [warning("webhooks", message, REPAIR)] : [];
  });
  if (never.length > 0)
    checks.push(warning("webhooks", `no push was ever delivered for ${someOf(never)}`, SET_UP));
  const working = found
    .filter(({ delivered, missed }) => delivered !== undefined && !missed)
    .map(({ url }) => url);
  if (working.length > 0) checks.push(ok("webhooks", `pushes are delivered for ${someOf(working)}`));
  return checks;
}

function gitRepositoriesIn({ applications }: StoredFleet): Repository[] {
  const sources = [...applications.values()].flatMap(({ application }) => sourcesOf(application.spec));
  const urls = new Set(
    sources.flatMap(({ repoURL, chart }) =>
      repoURL && !chart && !repoURL.startsWith("oci://") ? repoURL : [],
    ),
  );
  const repositories = [...urls].flatMap((repoURL) => repositoryAt({ repoURL }) ?? []);
  return [...new Map(repositories.map((repository) => [repository.id, repository])).values()];
}
