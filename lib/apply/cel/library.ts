import { type CelFunc, CelScalar, celFunc, celMethod, isCelList, isCelMap, listType } from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { quantityAmount } from "../../kube/quantity.ts";

const { BOOL, DYN, INT, STRING } = CelScalar;

/** The CEL library has no optionals, so an optional is modelled as a list of at most one value. */
const OPTIONAL = listType(DYN);

/** What `x.?name` is rewritten to call. */
export const OPTIONAL_FIELD = "optionalField";

/** Left out: one call can return far more text than it takes, before the budget can stop it. */
const UNBOUNDED = ["replace", "format", "join"];

function fail(message: string): never {
  throw new Error(message);
}

/** The part of Kubernetes' CEL libraries that transition rules commonly use. A quantity is an integer of thousandths. */
export const LIBRARY: readonly CelFunc[] = [
  ...strings.filter(({ name }) => !UNBOUNDED.includes(name)),
  celFunc("optional.none", [], OPTIONAL, () => []),
  celFunc("optional.of", [DYN], OPTIONAL, (value) => [value]),
  celMethod("hasValue", OPTIONAL, [], BOOL, function () {
    return this.size > 0;
  }),
  celMethod("value", OPTIONAL, [], DYN, function () {
    return this.get(0) ?? fail("no such key: the optional is empty");
  }),
  celMethod("orValue", OPTIONAL, [DYN], DYN, function (other) {
    return this.get(0) ?? other;
  }),
  celMethod(OPTIONAL_FIELD, DYN, [STRING], OPTIONAL, function (name) {
    const parent = isCelList(this) ? this.get(0) : this;
    const value = isCelMap(parent) ? parent.get(name) : undefined;
    return value === undefined ? [] : [value];
  }),
  celFunc("isQuantity", [STRING], BOOL, (text) => quantityAmount(text) !== undefined),
  celFunc("quantity", [STRING], INT, (text) => quantityAmount(text) ?? fail("not a quantity")),
  celMethod("compareTo", INT, [INT], INT, function (other) {
    return BigInt(Math.sign(Number(this - other)));
  }),
  celMethod("isGreaterThan", INT, [INT], BOOL, function (other) {
    return this > other;
  }),
  celMethod("isLessThan", INT, [INT], BOOL, function (other) {
    return this < other;
  }),
];
