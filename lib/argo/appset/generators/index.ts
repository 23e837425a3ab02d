import { clusterDecisionGenerator } from "./cluster-decision.ts";
import { clustersGenerator } from "./clusters.ts";
import type { Generator } from "./generator.ts";
import { gitGenerator } from "./git.ts";
import { listGenerator } from "./list.ts";
import { pluginGenerator } from "./plugin.ts";
import { pullRequestGenerator } from "./pull-request.ts";
import { scmProviderGenerator } from "./scm-provider.ts";

/** The generators that make rows of their own. A matrix and a merge only combine theirs. */
export const GENERATORS: Readonly<Record<string, Generator>> = {
  list: listGenerator,
  clusters: clustersGenerator,
  git: gitGenerator,
  scmProvider: scmProviderGenerator,
  clusterDecisionResource: clusterDecisionGenerator,
  pullRequest: pullRequestGenerator,
  plugin: pluginGenerator,
};
