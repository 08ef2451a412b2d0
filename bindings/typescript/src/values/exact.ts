import { TuplewireError } from "../errors.js";

/**
 * Converts a value that no `number` can be trusted to hold to text. Throws for `<`, `-` and the
 * like, which would otherwise compare text or round.
 *
 * The classes share no base class for this, since V8 makes an instance of a subclass more slowly.
 */
export function toPrimitive(value: { toString(): string }, hint: string): string {
  if (hint === "number") throw new TypeError("use compare(), or convert this value explicitly");
  return value.toString();
}

export function compareIntegers(a: bigint, b: bigint): -1 | 0 | 1 {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function invalid(expected: string): TuplewireError {
  return new TuplewireError("value", `expected ${expected}`);
}

/** Returns an integer that a caller gave as a `bigint` or as a safe `number`. */
export function integer(value: bigint | number): bigint {
  if (typeof value === "bigint") return value;
  if (Number.isSafeInteger(value)) return BigInt(value);
  throw invalid(`a bigint or a safe integer, found ${value}`);
}
