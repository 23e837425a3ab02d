import { scenariosOf } from "../scenario.ts";
import { applications } from "./applications.ts";
import { clientSide } from "./client-side.ts";
import { customResources } from "./custom-resources.ts";
import { deleting } from "./deleting.ts";
import { hooks } from "./hooks.ts";
import { projects } from "./projects.ts";
import { rbac } from "./rbac.ts";
import { replacing } from "./replacing.ts";
import { serverSide } from "./server-side.ts";
import { sets } from "./sets.ts";
import { settings } from "./settings.ts";
import { sources } from "./sources.ts";
import { starting } from "./starting.ts";
import { validation } from "./validation.ts";

export const SCENARIOS = scenariosOf({
  "client-side": clientSide,
  "custom-resources": customResources,
  "server-side": serverSide,
  replacing,
  rbac,
  starting,
  hooks,
  deleting,
  applications,
  sets,
  projects,
  settings,
  validation,
  sources,
});
