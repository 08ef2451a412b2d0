// 64-bit integers. V8 compiles an access to a typed array of them inline, but calls a function for
// that of a `DataView`, so they pass through these arrays, which share eight bytes.

import { IS_LITTLE_ENDIAN, peekI32 } from "./bytes.js";
import { misfit, type Step } from "./errors.js";

const memory = /* @__PURE__ */ new ArrayBuffer(8);
const signed = /* @__PURE__ */ new BigInt64Array(memory);
const unsigned = /* @__PURE__ */ new BigUint64Array(memory);
const halves = /* @__PURE__ */ new Int32Array(memory);
const LOW = IS_LITTLE_ENDIAN ? 0 : 1;
const HIGH = IS_LITTLE_ENDIAN ? 1 : 0;

export function readU64(data: DataView, at: number): bigint {
  halves[LOW] = data.getInt32(at, true);
  halves[HIGH] = data.getInt32(at + 4, true);
  return unsigned[0]!;
}

export function readI64(data: DataView, at: number): bigint {
  halves[LOW] = data.getInt32(at, true);
  halves[HIGH] = data.getInt32(at + 4, true);
  return signed[0]!;
}

export function peekU64(bytes: Uint8Array, at: number): bigint {
  halves[LOW] = peekI32(bytes, at);
  halves[HIGH] = peekI32(bytes, at + 4);
  return unsigned[0]!;
}

export function peekI64(bytes: Uint8Array, at: number): bigint {
  halves[LOW] = peekI32(bytes, at);
  halves[HIGH] = peekI32(bytes, at + 4);
  return signed[0]!;
}

/** Stores the low 64 bits of `value`, and tells whether it is an i64. */
export function storeI64(data: DataView, at: number, value: bigint): boolean {
  signed[0] = value;
  data.setInt32(at, halves[LOW]!, true);
  data.setInt32(at + 4, halves[HIGH]!, true);
  return signed[0] === value;
}

export function putU64(data: DataView, at: number, value: bigint | number, step: Step): void {
  const integer = typeof value === "bigint" ? value : fromNumber("a u64", value, step);
  unsigned[0] = integer;
  if (unsigned[0] !== integer) throw misfit("a u64", value, step);
  data.setInt32(at, halves[LOW]!, true);
  data.setInt32(at + 4, halves[HIGH]!, true);
}

export function putI64(data: DataView, at: number, value: bigint | number, step: Step): void {
  const integer = typeof value === "bigint" ? value : fromNumber("an i64", value, step);
  if (!storeI64(data, at, integer)) throw misfit("an i64", value, step);
}

function fromNumber(type: string, value: number, step: Step): bigint {
  if (Number.isSafeInteger(value)) return BigInt(value);
  const hint = Number.isInteger(value) ? ", which is no safe integer; use a bigint" : "";
  throw misfit(type, value, step, hint);
}
