// UTF-8. A call of `TextDecoder` costs as much as decoding some dozens of bytes by hand.

import { IS_LITTLE_ENDIAN, peekI32 } from "./bytes.js";

// These types are spelt out so that the package's declarations need neither Node's nor the DOM's.
export const encoder: {
  encode(text: string): Uint8Array;
  encodeInto(text: string, target: Uint8Array): { read: number; written: number };
} = /* @__PURE__ */ new TextEncoder();
export const decoder: { decode(bytes: Uint8Array): string } = /* @__PURE__ */ new TextDecoder(
  "utf-8",
  { ignoreBOM: true },
);

/** Tells whether a browser decodes these bytes. It refuses shared or resizable memory. */
function suitsText({ buffer }: Uint8Array): boolean {
  return buffer instanceof ArrayBuffer && !(buffer as { resizable?: boolean }).resizable;
}

/**
 * Returns a UTF-16 unit. A place that has looked the method up on more than four of V8's many kinds
 * of string would look it up again for each unit, which takes four times as long.
 */
export function unitAt(text: string, index: number): number {
  return String.prototype.charCodeAt.call(text, index);
}

// UTF-8 is checked by an automaton, which needs no branch. A state is a count of bits, and the next
// state is the lowest five bits of the byte's row once that is shifted by the state. These numbers
// were chosen so that the nine fields of each row agree wherever they overlap. 0 is the dead end.
const WHOLE = 6;
const NEEDS_1 = 16;
const NEEDS_2 = 1;
const NEEDS_3 = 11;
const AFTER_E0 = 19;
const AFTER_ED = 25;
const AFTER_F0 = 24;
const AFTER_F4 = 30;

function rowOf(byte: number): number {
  if (byte < 0x80) return WHOLE << WHOLE;
  if (byte < 0xc0) {
    // The second byte rules out overlong forms, surrogates and what lies beyond U+10FFFF.
    const second =
      (NEEDS_1 << (byte < 0xa0 ? AFTER_ED : AFTER_E0)) |
      (NEEDS_2 << (byte < 0x90 ? AFTER_F4 : AFTER_F0));
    return second | (WHOLE << NEEDS_1) | (NEEDS_1 << NEEDS_2) | (NEEDS_2 << NEEDS_3);
  }
  if (byte < 0xc2 || byte > 0xf4) return 0;
  if (byte < 0xe0) return NEEDS_1 << WHOLE;
  if (byte < 0xf0) return (byte === 0xe0 ? AFTER_E0 : byte === 0xed ? AFTER_ED : NEEDS_2) << WHOLE;
  return (byte === 0xf0 ? AFTER_F0 : byte === 0xf4 ? AFTER_F4 : NEEDS_3) << WHOLE;
}

const ROWS = /* @__PURE__ */ Int32Array.from({ length: 256 }, (_, byte) => rowOf(byte));

export function isUtf8(data: DataView, at: number, end: number): boolean {
  let state = WHOLE;
  for (; end - at >= 8; at += 8) {
    const first = data.getInt32(at, true);
    const second = data.getInt32(at + 4, true);
    if ((((first | second) & 0x80808080) | (state ^ WHOLE)) === 0) continue;
    state = ROWS[first & 0xff]! >>> state;
    state = ROWS[(first >> 8) & 0xff]! >>> state;
    state = ROWS[(first >> 16) & 0xff]! >>> state;
    state = ROWS[first >>> 24]! >>> state;
    state = ROWS[second & 0xff]! >>> state;
    state = ROWS[(second >> 8) & 0xff]! >>> state;
    state = ROWS[(second >> 16) & 0xff]! >>> state;
    state = (ROWS[second >>> 24]! >>> state) & 31;
  }
  for (; at < end; at++) state = (ROWS[data.getUint8(at)]! >>> state) & 31;
  return state === WHOLE;
}

/** Returns where the first sequence that is not UTF-8 starts. */
export function validEnd(bytes: Uint8Array, at: number, end: number): number {
  for (let next = at, state = WHOLE; next < end && state !== 0;) {
    state = (ROWS[bytes[next++]!]! >>> state) & 31;
    if (state === WHOLE) at = next;
  }
  return at;
}

/** The most bytes that `decodeByHand` takes. */
export const MOST_BY_HAND = 4096;
/** Text that may be ASCII is left to `TextDecoder` beyond this many bytes. */
const MOST_UNTESTED = 512;

/** Between calls these are all below 256, so that what follows a text in them cannot widen it. */
const units = /* @__PURE__ */ new Uint16Array(MOST_BY_HAND);
/** Item n is the first 32 × n of `units`. */
const unitStarts: Uint16Array[] = [];
const unitDecoder = /* @__PURE__ */ new TextDecoder(IS_LITTLE_ENDIAN ? "utf-16le" : "utf-16be", {
  ignoreBOM: true,
});

/** Returns the text of these bytes, or nothing if they are not UTF-8. */
export function decodeByHand(bytes: Uint8Array, at: number, end: number): string | undefined {
  if (end - at > 8) return decodeUnits(bytes, at, end);
  // Short ASCII needs no loop. The header comes before any text, so these bytes exist.
  const a = peekI32(bytes, end - 8);
  const b = peekI32(bytes, end - 4);
  // The product gathers the eight high bits, so that bit 24 + n stands for byte n.
  const high = Math.imul(((a >> 7) & 0x01010101) | ((b >> 3) & 0x10101010), 0x01020408) >>> 24;
  const skipped = 8 - (end - at);
  if (high >> skipped !== 0) return decodeUnits(bytes, at, end);
  // prettier-ignore
  const eight = String.fromCharCode(
    a & 0x7f, (a >> 8) & 0x7f, (a >> 16) & 0x7f, (a >> 24) & 0x7f,
    b & 0x7f, (b >> 8) & 0x7f, (b >> 16) & 0x7f, (b >> 24) & 0x7f,
  );
  return eight.substring(skipped);
}

function decodeUnits(bytes: Uint8Array, at: number, end: number): string | undefined {
  const count = fillUnits(bytes, at, end);
  const text = count < 0 ? undefined : firstUnits(count).substring(0, count);
  // A sequence that is cut short may have added one unit more than it has bytes.
  if (count !== end - at) units.fill(0, 0, end - at + 1);
  return text;
}

/** Puts the text into `units` and returns their count, or -1 if it is not UTF-8. */
function fillUnits(bytes: Uint8Array, at: number, end: number): number {
  const size = end - at;
  let count = 0;
  for (; count + 4 <= size; count += 4) {
    const a = bytes[at + count]!;
    const b = bytes[at + count + 1]!;
    const c = bytes[at + count + 2]!;
    const d = bytes[at + count + 3]!;
    if ((a | b | c | d) >= 0x80) break;
    units[count] = a;
    units[count + 1] = b;
    units[count + 2] = c;
    units[count + 3] = d;
  }
  // This is 0 as long as each later byte of a sequence is of the form 10xxxxxx, and each code
  // point is one that takes so many bytes.
  let faults = 0;
  let index = count;
  while (index < size) {
    let code = bytes[at + index++]!;
    if (code >= 0x80) {
      const second = bytes[at + index++]! ^ 0x80;
      if (code < 0xe0) {
        faults |= (second >> 6) | +(code < 0xc2);
        code = ((code & 0x1f) << 6) | second;
      } else if (code < 0xf0) {
        const third = bytes[at + index++]! ^ 0x80;
        code = ((code & 0xf) << 12) | (second << 6) | third;
        faults |= ((second | third) >> 6) | +(code < 0x800) | +(code >> 11 === 0x1b);
      } else {
        const third = bytes[at + index++]! ^ 0x80;
        const fourth = bytes[at + index++]! ^ 0x80;
        code = (((code & 0xf) << 18) | (second << 12) | (third << 6) | fourth) - 0x10000;
        faults |= ((second | third | fourth) >> 6) | (code >> 20);
        units[count++] = 0xd800 | (code >> 10);
        code = 0xdc00 | (code & 0x3ff);
      }
    }
    units[count++] = code;
  }
  return faults === 0 && index === size ? count : -1;
}

/** Returns the first `count` units or some more. Spelling arguments out is faster than `apply`. */
// prettier-ignore
function firstUnits(count: number): string {
  const u = units;
  if (count <= 16) return String.fromCharCode(
    u[0]!, u[1]!, u[2]!, u[3]!, u[4]!, u[5]!, u[6]!, u[7]!,
    u[8]!, u[9]!, u[10]!, u[11]!, u[12]!, u[13]!, u[14]!, u[15]!,
  );
  if (count <= 32) return String.fromCharCode(
    u[0]!, u[1]!, u[2]!, u[3]!, u[4]!, u[5]!, u[6]!, u[7]!,
    u[8]!, u[9]!, u[10]!, u[11]!, u[12]!, u[13]!, u[14]!, u[15]!,
    u[16]!, u[17]!, u[18]!, u[19]!, u[20]!, u[21]!, u[22]!, u[23]!,
    u[24]!, u[25]!, u[26]!, u[27]!, u[28]!, u[29]!, u[30]!, u[31]!,
  );
  if (count <= 48) return String.fromCharCode(
    u[0]!, u[1]!, u[2]!, u[3]!, u[4]!, u[5]!, u[6]!, u[7]!,
    u[8]!, u[9]!, u[10]!, u[11]!, u[12]!, u[13]!, u[14]!, u[15]!,
    u[16]!, u[17]!, u[18]!, u[19]!, u[20]!, u[21]!, u[22]!, u[23]!,
    u[24]!, u[25]!, u[26]!, u[27]!, u[28]!, u[29]!, u[30]!, u[31]!,
    u[32]!, u[33]!, u[34]!, u[35]!, u[36]!, u[37]!, u[38]!, u[39]!,
    u[40]!, u[41]!, u[42]!, u[43]!, u[44]!, u[45]!, u[46]!, u[47]!,
  );
  const size = (count + 31) >> 5;
  return unitDecoder.decode((unitStarts[size] ??= units.subarray(0, 32 * size)));
}

/** Returns the text of bytes that are known to be UTF-8. */
export function peekString(bytes: Uint8Array, at: number, end: number): string {
  const text = end - at <= MOST_UNTESTED ? decodeByHand(bytes, at, end) : undefined;
  if (text !== undefined) return text;
  const part = bytes.subarray(at, end);
  return decoder.decode(suitsText(part) ? part : new Uint8Array(part));
}

/** Compares two strings as their UTF-8 bytes compare, which differs from `<` beyond U+D7FF. */
export function compareText(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let index = 0; index < length; index++) {
    if (unitAt(a, index) !== unitAt(b, index)) {
      return a.codePointAt(index)! - b.codePointAt(index)!;
    }
  }
  return a.length - b.length;
}
