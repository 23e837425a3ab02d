import * as z from "zod";
import { invalidInput } from "../../../base/failure.ts";
import { isList, isObject, type JsonObject, textAt } from "../../../base/json.ts";
import { validate } from "../../../base/validate.ts";
import { normalize } from "../../../gotemplate/functions/argo.ts";
import { hasTags } from "../../../gotemplate/renderer.ts";
import { listOf } from "../../../gotemplate/runtime/values.ts";
import { readFirstDocument } from "../../../kube/yaml/documents.ts";
import { newParseBudget, type ParseBudget } from "../../../kube/yaml/parse-budget.ts";
import { decodeText } from "../../../kube/yaml/text.ts";
import { gather } from "../../../repository/hosts.ts";
import { sameRepository } from "../../../repository/repository-url.ts";
import { lookUp, type Tree } from "../../../repository/tree.ts";
import { flatten, withFloats } from "./flatten.ts";
import { checkRowCount, type Generator, newFieldBudget, type Row } from "./generator.ts";
import { matchingDirectories, matchingFiles } from "./git-paths.ts";

const rules = z.array(z.object({ path: z.string().max(4096), exclude: z.boolean().nullish() })).nullish();

const gitShape = z.object({
  repoURL: z.string().min(1),
  revision: z.string().nullish(),
  pathParamPrefix: z.string().nullish(),
  directories: rules,
  files: rules,
});

function toGitSpec(spec: JsonObject) {
  const git = validate(gitShape, spec);
  if (git.directories?.length || git.files?.length) return git;
  throw invalidInput("is empty: it needs directories or files");
}

export const gitGenerator: Generator = {
  requeueSeconds: 180,
  values: "rendered",
  check: toGitSpec,

  concerns(spec, event, url) {
    const repoURL = textAt(spec, "repoURL") ?? "";
    return event === "push" && (hasTags(repoURL) || sameRepository(url, repoURL));
  },

  async generate(spec, { inputs, goTemplate }) {
    const { repoURL, revision, pathParamPrefix, directories, files } = toGitSpec(spec);
    const tree = await inputs.tree(repoURL, revision ?? "");
    const parameters = (directory: string, filename?: string) =>
      pathParameters(directory, filename, pathParamPrefix, goTemplate);
    if (directories?.length)
      return matchingDirectories(tree, directories).map((directory) => parameters(directory));

    const paths = matchingFiles(tree, files ?? [], inputs.controller);
    const parseBudget = newParseBudget();
    const budget = newFieldBudget();
    // Read concurrently, so that the files are fetched in one batch. The first file's error is reported.
    const read = await gather(paths.map((path) => contentsOf(tree, path, parseBudget)));
    checkRowCount(read.reduce((count, contents) => count + contents.length, 0));
    return read.flatMap((contents, index) => {
      const [, directory = ".", filename] = /^(?:(.*)\/)?([^/]*)$/s.exec(paths[index] ?? "") ?? [];
      return contents.map((content) => ({
        ...(goTemplate ? content : flatten(content, budget)),
        ...parameters(directory, filename),
      }));
    });
  },
};

/** A map or an empty file gives one row. A list of maps gives a row for each map. Only the first document is read. */
async function contentsOf(tree: Tree, path: string, parseBudget: ParseBudget): Promise<Row[]> {
  const file = await lookUp(tree, path);
  if (file?.type !== "file") throw invalidInput(`${path} is a symlink that leads to no file`);
  const content = withFloats(
    readFirstDocument(decodeText(await tree.read(file.id), path), path, parseBudget),
  );
  return (isList(content) ? content : [content]).map((item) => {
    if (item === null || isObject(item)) return item ?? {};
    throw invalidInput(`${path}: expected a map, or a list of maps`);
  });
}

function pathParameters(
  directory: string,
  filename: string | undefined,
  prefix: string | null | undefined,
  goTemplate: boolean,
): Row {
  const segments = directory.split("/");
  const basename = segments.at(-1) ?? "";
  const names = {
    basename,
    basenameNormalized: normalize(basename),
    ...(filename !== undefined && { filename, filenameNormalized: normalize(filename) }),
  };
  if (goTemplate) {
    const path = { path: directory, ...names, segments: listOf("string", segments) };
    return prefix ? { [prefix]: { path } } : { path };
  }
  const key = prefix ? `${prefix}.path` : "path";
  return Object.fromEntries([
    [key, directory],
    ...Object.entries(names).map(([name, value]) => [`${key}.${name}`, value]),
    ...segments.map((segment, index) => [`${key}[${index}]`, segment]),
  ]);
}
