// The header and the checksum that surround a body.

import { isBytes, peekU32, toHex } from "./bytes.js";
import { type ErrorKind, TuplewireError } from "./errors.js";
import { changeLimits, DEFAULT_LIMITS, type Limits } from "./limits.js";

export const HEADER = 16;
export const CHECKSUM = 4;

export const VALUE = 0;
export const BATCH = 1;
export const SCHEMA = 2;
const HAS_CHECKSUM = 0x80;

const KINDS = ["value", "batch", "schema"] as const;

/** What a blob says of itself. */
export interface Header {
  readonly kind: "value" | "batch" | "schema";
  /** The fingerprint of the root type, as 16 hex digits. */
  readonly fingerprint: string;
  readonly hasChecksum: boolean;
}

/** Checks a blob's header, length and checksum, but not its body, and returns the header. */
export function header(blob: Uint8Array, limits: Partial<Limits> = {}): Header {
  checkFrame(blob, changeLimits(DEFAULT_LIMITS, limits));
  return {
    kind: KINDS[kindOf(blob)]!,
    fingerprint: fingerprintOf(blob),
    hasChecksum: hasChecksum(blob),
  };
}

export function kindOf(blob: Uint8Array): number {
  return blob[3]! & ~HAS_CHECKSUM;
}

export function hasChecksum(blob: Uint8Array): boolean {
  return blob[3]! >= HAS_CHECKSUM;
}

export function fingerprintOf(blob: Uint8Array): string {
  return toHex(blob.subarray(4, 12));
}

export function wrongKind(expected: number, blob: Uint8Array): TuplewireError {
  return refusal("wrong-kind", `a ${KINDS[expected]}`, `a ${KINDS[kindOf(blob)]}`, 3);
}

function refusal(kind: ErrorKind, expected: string, found: unknown, at: number): TuplewireError {
  return new TuplewireError(kind, `expected ${expected}, found ${found as string}`, at);
}

/** Checks the header at the start of `bytes`, and returns the length of its whole blob. */
export function blobLength(bytes: Uint8Array, limits: Limits): number {
  // A header that is cut short is still refused first for what it has.
  const version = bytes[2] ?? 1;
  if ((bytes[0] ?? 0xf7) !== 0xf7 || (bytes[1] ?? 0x54) !== 0x54) {
    const magic = toHex(bytes.subarray(0, 2));
    throw refusal("corrupt", "a tuplewire blob, which starts with the bytes f754", magic, 0);
  }
  if (version !== 1) throw refusal("corrupt", "format version 1", version, 2);
  if (kindOf(bytes) > SCHEMA) throw refusal("corrupt", "a known kind of blob", bytes[3], 3);
  if (bytes.length < HEADER) {
    throw refusal("truncated", `a header of ${HEADER} bytes`, bytes.length, bytes.length);
  }
  const body = peekU32(bytes, 12);
  if (body > limits.maxBody) {
    throw refusal("limit", `a body within the limit of ${limits.maxBody} bytes`, body, 12);
  }
  return HEADER + body + (hasChecksum(bytes) ? CHECKSUM : 0);
}

/** Checks that `blob` is exactly one blob with the right checksum. Returns where its body ends. */
export function checkFrame(blob: Uint8Array, limits: Limits): number {
  if (!isBytes(blob)) throw new TypeError("expected a blob as a Uint8Array");
  const length = blobLength(blob, limits);
  if (length !== blob.length) throw wrongLength(length, blob.length);
  return hasChecksum(blob) || limits.requireChecksum ? checkChecksum(blob) : length;
}

export function wrongLength(length: number, found: number): TuplewireError {
  const kind = found < length ? "truncated" : "corrupt";
  return refusal(kind, `one blob of ${length} bytes`, `${found} bytes`, Math.min(length, found));
}

function checkChecksum(blob: Uint8Array): number {
  if (!hasChecksum(blob)) throw refusal("checksum", "a blob with a checksum", "none", 3);
  const end = blob.length - CHECKSUM;
  const [computed, stored] = [crc32c(blob, 0, end), peekU32(blob, end)];
  if (computed !== stored) {
    throw refusal("checksum", `the checksum ${computed.toString(16)}`, stored.toString(16), end);
  }
  return end;
}

/** Returns the first four bytes of a header, as a little-endian integer. */
export function firstWord(kind: number, withChecksum: boolean): number {
  return 0x0154f7 | ((withChecksum ? kind | HAS_CHECKSUM : kind) << 24);
}

/** Row n of the table gives the effect of a byte that has n bytes after it. */
let crcTable: Int32Array | undefined;

function makeCrcTable(): Int32Array {
  const table = new Int32Array(4 * 256);
  for (let index = 0; index < table.length; index++) {
    let crc = index < 256 ? index : table[index - 256]!;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
    table[index] = crc;
  }
  return table;
}

export function crc32c(bytes: Uint8Array, at: number, end: number): number {
  const table = (crcTable ??= makeCrcTable());
  let crc = -1;
  for (; at + 4 <= end; at += 4) {
    crc =
      table[768 + ((crc ^ bytes[at]!) & 0xff)]! ^
      table[512 + (((crc >>> 8) ^ bytes[at + 1]!) & 0xff)]! ^
      table[256 + (((crc >>> 16) ^ bytes[at + 2]!) & 0xff)]! ^
      table[(crc >>> 24) ^ bytes[at + 3]!]!;
  }
  for (; at < end; at++) crc = table[(crc ^ bytes[at]!) & 0xff]! ^ (crc >>> 8);
  return ~crc >>> 0;
}
