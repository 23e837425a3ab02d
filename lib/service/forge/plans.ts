import { createHmac } from "node:crypto";
import { sameSecret } from "../../base/digest.ts";
import type { Plan } from "../../plan/model/plan.ts";
import type { LinkPorts, WorkerPorts } from "../ports/forge.ts";
import type { Ports } from "../ports/ports.ts";
import type { PlanReference, PlanSubject, StoredPlan } from "../state/records.ts";

const KEPT_SECONDS = 30 * 24 * 3600;

type Reader = Pick<Ports, "store" | "clock">;

/** Stores a plan, and signs a link that lasts as long as it does. */
export async function keepPlan(ports: WorkerPorts, plan: Plan, about: PlanSubject): Promise<PlanReference> {
  const id = Buffer.from(ports.randomBytes(16)).toString("hex");
  const expires = Math.floor(ports.clock.now() / 1000) + KEPT_SECONDS;
  await ports.store.putPlan({ id, ...about, expiresAt: new Date(expires * 1000).toISOString(), ...plan });
  const signature = await sign(ports, id, `${expires}`);
  const url = `${ports.publicUrl}/plans/${id}?expires=${expires}&signature=${signature}`;
  return { id, url, summary: plan.summary };
}

export async function getPlan({ store, clock }: Reader, id: string): Promise<StoredPlan | undefined> {
  return /^[\da-f]{32}$/.test(id) ? store.getPlan(id, clock.now()) : undefined;
}

export async function checkLink(
  ports: LinkPorts & Pick<Ports, "clock">,
  id: string,
  { expires = "", signature = "" }: { readonly expires?: string; readonly signature?: string },
): Promise<"valid" | "invalid" | "expired"> {
  if (!sameSecret(signature, await sign(ports, id, expires))) return "invalid";
  return Number(expires) * 1000 > ports.clock.now() ? "valid" : "expired";
}

/** In hex, which no Markdown renderer takes for emphasis. */
async function sign({ linkKey }: LinkPorts, id: string, expires: string): Promise<string> {
  return createHmac("sha256", await linkKey())
    .update(JSON.stringify(["plan link", id, expires]))
    .digest("hex");
}
