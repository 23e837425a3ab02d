import type { Blame } from "../../lib/service/queries/blame.ts";
import { blameText } from "../../lib/views/blame.ts";
import { printReport, type ReportFormat } from "../output/report.ts";
import { clientFromEnvironment } from "../service/service-client.ts";

export async function blame(
  object: string,
  { namespace, cluster, output }: { namespace?: string; cluster?: string; output: ReportFormat },
): Promise<void> {
  const [, kind, name] = /^([^/]+)\/([^/]+)$/.exec(object) ?? [];
  if (!kind || !name)
    throw new Error("name the object as KIND/NAME, such as deployment/web; its namespace goes in -n");
  const query = new URLSearchParams({
    kind,
    name,
    ...(namespace && { namespace }),
    ...(cluster && { cluster }),
  });
  const reply = (await clientFromEnvironment().call(`/api/blame?${query}`)) as Blame;
  printReport(reply, output, blameText);
}
