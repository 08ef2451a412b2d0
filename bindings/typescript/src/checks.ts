// The checks of values that are about to be packed. Generated code has those of bools,
// numbers and objects inline. They trust no static type, since a caller may be plain JavaScript.

import { fromHex } from "./bytes.js";
import { Fault, misfit, type Step } from "./errors.js";
import { writeBytes, type Writer } from "./writer.js";

/** Returns the fault of a value that no `f32` holds. */
export function notF32(value: unknown, step: Step): Fault {
  const hint = typeof value === "number" ? "; to round it, use Math.fround" : "";
  return misfit("an f32", value, step, hint);
}

/** Returns a field such as `constructor`, unless `value` has it only as every object or class does. */
export function own<T extends object, K extends keyof T>(value: T, name: K): T[K] {
  const field = value[name];
  if (Object.hasOwn(value, name)) return field;
  // What is inherited may still be a field, as a view's getter is.
  const isBuiltIn = typeof field === "function" || field === Object.getPrototypeOf(value);
  return (isBuiltIn ? undefined : field) as T[K];
}

/** Returns the length of a list, which may be a typed array. */
export function length(value: ArrayLike<unknown>): number {
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) return value.length;
  throw misfit("an array", value, "");
}

/** Checks the length of a fixed-size array. */
export function exactly(value: ArrayLike<unknown>, count: number): void {
  if (length(value) !== count) throw misfit(`${count} elements`, value.length, "");
}

/** Returns the fault of a name that no variant of the enum has. */
export function noVariant(type: string, name: unknown, step: Step): Fault {
  if (typeof name !== "string") return misfit(`the name of a variant of ${type}`, name, step);
  return new Fault("value", `${type} has no variant ${JSON.stringify(name.slice(0, 64))}`, step);
}

/** As `noVariant`, for an enum with payloads. */
export function noCase(type: string, value: unknown): Fault {
  return noVariant(type, (value as { case?: unknown }).case, "case");
}

/** Checks that a variant without a payload was given none. */
export function bare(value: { readonly value?: unknown }, step: Step): void {
  if (value.value != null) throw misfit("no payload", value.value, step);
}

/** Returns each of the names with its index. */
export function indexes(names: readonly string[]): ReadonlyMap<string, number> {
  return new Map(names.map((name, index) => [name, index]));
}

/** The default of a field, already encoded. */
export interface Default {
  readonly bytes: Uint8Array;
  /** How many levels it adds below its tuple. */
  readonly levels: number;
}

export function encoded(hex: string, levels: number): Default {
  return { bytes: fromHex(hex), levels };
}

/** Writes the default of a variable-size field of a tuple at this depth. */
export function writeDefault(
  w: Writer,
  at: number,
  it: Default,
  depth: number,
  step: Step,
): number {
  w.enter(depth + it.levels, step);
  return writeBytes(w, at, it.bytes, step);
}

/** Writes the default of a fixed-size field. */
export function putDefault(data: DataView, at: number, { bytes }: Default): void {
  for (let index = 0; index < bytes.length; index++) data.setUint8(at + index, bytes[index]!);
}
