import * as z from "zod";

export const commitShape = z.string().regex(/^[\da-f]{40}$/);

export const identifiedShape = z.object({ id: z.number() });
