import { quantityAmount } from "../../../kube/quantity.ts";
import { Fault, Opaque, Unknown } from "../runtime/values.ts";
import { isA, isInt, isText, type Overload, order, orderings, overload } from "./overload.ts";

const BILLION = 1_000_000_000n;

class Quantity extends Opaque {
  readonly billionths: bigint;
  /**
   * Whether Kubernetes holds it as an integer. That depends on the spelling: `1000m` and `1.5Gi` are none. Undefined
   * where it depends on the number of digits too.
   */
  readonly isInteger: boolean | undefined;

  constructor(billionths: bigint, isInteger: boolean | undefined) {
    super("kubernetes.Quantity", `${billionths}`);
    this.billionths = billionths;
    this.isInteger = isInteger;
  }
}

const isQuantity = isA(Quantity);
const SMALL_INTEGER = /^[-+]?(?:\d{1,18}|\d{1,6}[kMGT]|\d{1,8}Ki|\d{1,5}Mi|\d{1,2}Gi)$/;
const SCALED_DOWN = /^[-+]?(?:\d*\.\d+(?:[KMGTPE]i)?|[\d.]+[num])$/;
const SPELLING = new Unknown("how the API server holds a quantity");

function parseQuantity(text: string): Quantity | Fault {
  const amount = text === text.trim() ? quantityAmount(text, "nano") : undefined;
  if (amount === undefined) return new Fault("a text is no quantity");
  const isFraction = amount % BILLION !== 0n || SCALED_DOWN.test(text);
  return new Quantity(amount, isFraction ? false : SMALL_INTEGER.test(text) || undefined);
}

function sums(name: string, sign: bigint): Overload[] {
  const add = (a: Quantity, b: Quantity) => {
    const total = a.billionths + sign * b.billionths;
    return new Quantity(total, total % BILLION === 0n && ((a.isInteger && b.isInteger) || undefined));
  };
  return [
    overload(name, [isQuantity, isQuantity], ([a, b]) => add(a, b)),
    overload(name, [isQuantity, isInt], ([a, b]) => add(a, new Quantity(b * BILLION, true))),
  ];
}

export const QUANTITIES: readonly Overload[] = [
  overload("quantity", [isText], ([text]) => parseQuantity(text)),
  overload("isQuantity", [isText], ([text]) => parseQuantity(text) instanceof Quantity),
  ...["sign", ".sign"].map((name) =>
    overload(name, [isQuantity], ([{ billionths }]) => BigInt(order(billionths, 0n))),
  ),
  overload(".isInteger", [isQuantity], ([{ isInteger }]) => isInteger ?? SPELLING),
  overload(".asInteger", [isQuantity], ([{ isInteger, billionths }]) => {
    if (isInteger === undefined) return SPELLING;
    return isInteger ? billionths / BILLION : new Fault("cannot convert value to integer");
  }),
  overload(".asApproximateFloat", [isQuantity], ([{ billionths }]) => Number(`${billionths}e-9`)),
  ...sums(".add", 1n),
  ...sums(".sub", -1n),
  ...orderings(isQuantity, (a, b) => order(a.billionths, b.billionths)),
];
