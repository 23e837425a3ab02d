import type { ZodType } from "zod";
import type { ForgeBranch, ForgeRepository } from "../../argo/appset/generators/remote-inputs.ts";
import type { ForgeApi } from "./api.ts";

/** The branches of a GitHub or Gitea repository, whose route is `repository`. */
export function branchReader(
  api: ForgeApi,
  repository: readonly string[],
  defaultName: string,
  shape: ZodType<ForgeBranch>,
): Pick<ForgeRepository, "branches" | "defaultBranch"> {
  const path = [...repository, "branches"];
  const branches = () => api.list({ path }, shape, (branch) => branch.name);
  return {
    branches,
    async defaultBranch() {
      const branch = defaultName ? await api.find({ path: [...path, defaultName] }, shape) : undefined;
      // A 404 means that the repository is empty or hidden. Listing branches tells which: it fails for a hidden one.
      return branch ?? (await branches()).find(({ name }) => name === defaultName);
    },
  };
}
