import { invalidInput } from "../../lib/base/failure.ts";
import { at, isList, isObject, type Json, own } from "../../lib/base/json.ts";

export const [REGION, ACCOUNT] = ["us-east-1", "000000000000"];

const PSEUDO_PARAMETERS: Readonly<Record<string, Json>> = {
  "AWS::StackName": "driftgate",
  "AWS::Region": REGION,
  "AWS::AccountId": ACCOUNT,
  "AWS::Partition": "aws",
  "AWS::URLSuffix": "invalid",
  // CloudFormation allows no null of a template's own, so it can stand for "leave this out".
  "AWS::NoValue": null,
};

/** Resolves CloudFormation's intrinsic functions, with every parameter at its default. */
export function evaluate(value: Json, template: Json): Json {
  if (isList(value)) return value.map((item) => evaluate(item, template)).filter((item) => item !== null);
  if (!isObject(value)) return value;
  const entries = Object.entries(value);
  const call = entries.find(([key]) => key === "Ref" || key.startsWith("Fn::"));
  if (call) return apply(...call, template);
  return Object.fromEntries(
    entries.map(([key, child]) => [key, evaluate(child, template)]).filter(([, child]) => child !== null),
  );
}

function apply(name: string, argument: Json, template: Json): Json {
  const operand = (index: number) => evaluate((isList(argument) ? argument[index] : null) ?? null, template);
  if (name === "Ref") return lookUp(`${argument}`, template);
  if (name === "Fn::Sub" && typeof argument === "string")
    return argument.replace(/\$\{([^}]+)\}/g, (_, variable: string) => `${lookUp(variable, template)}`);
  switch (name) {
    case "Fn::GetAtt":
      return lookUp(`${operand(0)}`, template);
    case "Fn::Join":
      return [operand(1)].flat().join(`${operand(0)}`);
    case "Fn::Equals":
      return `${operand(0)}` === `${operand(1)}`;
    case "Fn::Not":
      return !operand(0);
    case "Fn::If": {
      const condition = at(template, "Conditions", `${operand(0)}`);
      if (condition === undefined) throw invalidInput(`${operand(0)} is no condition`);
      return operand(evaluate(condition, template) ? 1 : 2);
    }
    default:
      throw invalidInput(`the emulator cannot evaluate ${name}`);
  }
}

function lookUp(name: string, template: Json): Json {
  if (at(template, "Resources", name)) return name;
  const found = at(template, "Parameters", name, "Default") ?? own(PSEUDO_PARAMETERS, name);
  if (found === undefined) throw invalidInput(`${name} is no resource, and no parameter with a default`);
  return at(template, "Parameters", name, "Type") === "CommaDelimitedList" ? `${found}`.split(",") : found;
}
