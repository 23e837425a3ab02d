import { invalidInput } from "../../lib/base/failure.ts";
import { readToken } from "../../lib/guard/token.ts";
import { table } from "../../lib/views/common/table.ts";
import { printReport, type ReportFormat } from "../output/report.ts";
import { clusterAccess } from "../service/cluster-access.ts";

type Options = { output: ReportFormat };

export async function tokens(cluster: string, { output }: Options): Promise<void> {
  const reply = await clusterAccess(cluster).tokens();
  const rows = reply.tokens.map(({ id, createdAt, failClosed }) => [
    id,
    createdAt,
    failClosed ? "closed" : "open",
  ]);
  printReport(reply, output, () =>
    rows.length === 0
      ? `${cluster} has no tokens; driftgate connect mints one`
      : table([["ID", "MINTED", "FAILS"], ...rows]).join("\n"),
  );
}

export async function revoke(
  cluster: string,
  ids: string[],
  options: Options & { old?: boolean },
): Promise<void> {
  if (ids.length > 0 === !!options.old) throw invalidInput("give either the ids of tokens or --old");
  // Ids travel in the URL, which a proxy may log.
  if (ids.some(readToken))
    throw invalidInput("give the token's id, which driftgate tokens lists, not the token");
  const reply = await clusterAccess(cluster).revoke(options.old ? "old" : ids);
  printReport(
    reply,
    options.output,
    () => `revoked ${reply.revoked.map(({ id }) => id).join(", ") || "nothing"}`,
  );
}
