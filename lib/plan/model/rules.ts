// The keys of driftgate.yaml that say which findings fail a plan.

import * as z from "zod";
import { unlessFailing } from "../../base/failure.ts";
import { compileGlob } from "../../base/glob.ts";
import { nearest } from "../../base/nearest.ts";
import { FINDING_CODES, SEVERITIES } from "./finding.ts";

const OBJECT_HINT =
  'expected an object as the plan prints it, such as "PersistentVolumeClaim shop/data", or a glob such as "* shop/*"';

const glob = (error?: string) =>
  z
    .string(error)
    .min(1)
    .refine((text) => !!unlessFailing(() => compileGlob(text)), "expected a valid glob");

/** `shop/data` and `pvc/data` would match nothing, and nobody would know why. */
const mayMatchObject = (text: string) => /^(?:\*|[^a-z\s/][^\s/]*(?: \S|\*))/.test(text);

export const waiverShape = z.strictObject({
  code: z.enum(FINDING_CODES, {
    error: ({ input }) =>
      typeof input === "string"
        ? `no finding has this code; the nearest is ${nearest(input, FINDING_CODES)}`
        : "expected a finding's code, such as data-loss",
  }),
  object: glob(OBJECT_HINT)
    .refine(mayMatchObject, OBJECT_HINT)
    .describe("As the plan prints it, such as PersistentVolumeClaim shop/data, or a glob."),
  application: glob().optional().describe("Only in this application: NAME, NAMESPACE/NAME or a glob."),
  cluster: glob().optional().describe("Only on this cluster: its name, or a glob."),
  installation: glob().optional().describe("Only in this Argo CD installation: its name, or a glob."),
  reason: z.string().optional().describe("Why the risk is accepted. The plan shows it."),
});

export const rulesShape = z.object({
  failOn: z
    .enum(SEVERITIES)
    .optional()
    .describe("A finding of this severity or higher fails the plan. Taken from the base."),
  waivers: z.array(waiverShape).optional().describe("Findings that fail no plan. Taken from the base."),
});

export type Waiver = z.infer<typeof waiverShape>;
export type Rules = z.infer<typeof rulesShape>;
