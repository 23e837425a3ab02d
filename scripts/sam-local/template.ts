import { readFileSync } from "node:fs";
import { readStack } from "../../infra/emulator/template.ts";
import { type Json, textAt } from "../../lib/base/json.ts";
import { parseYaml } from "../../lib/kube/yaml/yaml.ts";

/**
 * The functions that have routes, with the emulator's names and `endpoint` in their environment.
 * SAM's `--env-vars` would not do: it sets only variables that the template declares.
 */
export function localTemplate(file: string, endpoint: string): Json {
  const Runtime = textAt(parseYaml(readFileSync(file, "utf8"), file), "Globals", "Function", "Runtime") ?? "";
  const functions = Object.entries(readStack(file).functions).flatMap(([name, definition]) => {
    const { CodeUri, Handler, Timeout, Environment, Events } = definition;
    const routes = Object.entries(Events).filter(([, event]) => event.Type === "HttpApi");
    if (routes.length === 0) return [];
    const Properties = {
      CodeUri,
      Handler,
      Runtime,
      Timeout,
      Environment: { Variables: { ...Environment.Variables, AWS_ENDPOINT_URL: endpoint } },
      Events: Object.fromEntries(routes),
    };
    return [[name, { Type: "AWS::Serverless::Function", Properties }] as const];
  });
  return { Transform: "AWS::Serverless-2016-10-31", Resources: Object.fromEntries(functions) };
}
