// The rules for reading values. Generated code and the validator of run-time schemas both use them.
//
// A value is known by the offsets `at` and `end` in its blob, and by its `depth`, which is 1 for
// the root. Whoever holds a fixed-size value checks its size and its depth.
//
// At least 16 bytes come before every value, as the header does in a blob. So a few bytes can be
// read with no loop or branch, as the words that end where they do.

import { CHECKSUM } from "./blob.js";
import { dataOf, IS_LITTLE_ENDIAN, tableWidth, widthToWrite } from "./bytes.js";
import { corrupt, type Fault, type Step, tooDeep } from "./errors.js";
import { decodeByHand, decoder, isUtf8, MOST_BY_HAND, peekString, validEnd } from "./text.js";

/** The most bytes that are decoded at once, and so the most that one kept string can pin. */
const WINDOW = 4096;
/** A string of up to this many bytes does not open a window. */
const SHORT = 8;
/** Nor does one that starts within this many bytes of the body's end. */
const LAST = 32;

/** The items n, n + 4, n + 8 and n + 12 select bit 7 of the last n bytes of four words. */
const TAILS = /* @__PURE__ */ Int32Array.from({ length: 29 }, (_, index) =>
  index <= 12 ? 0 : 0x80808080 << (8 * Math.max(16 - index, 0)),
);

const masked = /* @__PURE__ */ new Int32Array(WINDOW / 4);
/** Item n is the first 32 × n bytes of `masked`. Making one costs as much as decoding it. */
const maskedStarts: Uint8Array[] = [];

export class Reader {
  declare readonly bytes: Uint8Array;
  declare readonly data: DataView;
  /** Where the body ends. */
  end = 0;
  maxDepth = 0;
  /** The arrays that `boundsOf` returns. */
  readonly levels: Uint32Array[] = [];
  /** A window on the blob, with bit 7 of each byte cleared. ASCII strings are slices of it. */
  #text = "";
  #textAt = 0;
  #textEnd = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
    this.data = dataOf(bytes);
  }

  start(end: number, maxDepth: number): this {
    this.end = end;
    this.maxDepth = maxDepth;
    this.#textEnd = 0;
    return this;
  }

  /** Checks that the value at `at` may reach this depth. */
  enter(depth: number, at: number): void {
    if (depth > this.maxDepth) throw this.tooDeep(at);
  }

  /** This keeps `enter` so short that V8 always inlines it. */
  private tooDeep(at: number): Fault {
    return tooDeep(this.maxDepth, "", at);
  }

  /** Checks a fixed-size value that was given bounds and that reaches `depth`. Returns `at`. */
  fixed(at: number, end: number, size: number, depth: number, step: Step): number {
    if (end - at !== size) throw corrupt(`${size} bytes`, end - at, step, at);
    if (depth > this.maxDepth) throw tooDeep(this.maxDepth, step, at);
    return at;
  }

  /** Checks that a tuple has room for its fixed-size fields and its table. */
  least(at: number, end: number, size: number): void {
    if (end - at < size) throw corrupt(`${size} bytes or more`, end - at, "", at);
  }

  /**
   * Opens a tuple with `fixed` bytes of fixed-size fields and `count` table entries, and returns
   * their width. The caller checks the entries.
   */
  tuple(at: number, end: number, fixed: number, count: number): number {
    const width = tableWidth(end - at);
    this.least(at, end, fixed + count * width);
    if (width > 1) checkWidth(at, end, count, width);
    return width;
  }

  /** Opens a list of variable-size elements, and returns their count. The caller checks the entries. */
  list(at: number, end: number, depth: number): number {
    this.enter(depth, at);
    if (at === end) return 0;
    const width = tableWidth(end - at);
    const content = this.data.getInt32(end - 4, true) >>> (32 - 8 * width);
    const table = end - at - content;
    if (table <= 0 || (table & (width - 1)) !== 0) {
      throw corrupt("the last entry to be the start of the table", content, "", end - width);
    }
    const count = table >>> (width >> 1);
    if (width > 1) checkWidth(at, end, count, width);
    return count;
  }

  /** Returns where the element `index` of an open list ends, given that it starts at `from`. */
  elementEnd(at: number, table: number, width: number, index: number, from: number): number {
    const place = table + index * width;
    const to = at + (this.data.getInt32(place + width - 4, true) >>> (32 - 8 * width));
    if (to < from || to > table) throw badEntry(from - at, table - at, to - at, place);
    return to;
  }

  /** Checks all the entries of an open tuple or list. */
  checkEntries(at: number, end: number, fixed: number, count: number): void {
    const width = tableWidth(end - at);
    const table = end - count * width;
    for (let index = 0, from = at + fixed; index < count; index++) {
      from = this.elementEnd(at, table, width, index, from);
    }
  }

  /** Tells whether a variable-size optional has a value, which then starts at `at + 1`. */
  some(at: number, end: number, step: Step): boolean {
    if (at === end) return false;
    if (this.bytes[at] !== 1) throw corrupt("the presence byte 1", this.bytes[at]!, step, at);
    return true;
  }

  /** Returns `end` if these bytes are ASCII, and otherwise an offset up to which they are. */
  asciiEnd(at: number, end: number): number {
    const { data } = this;
    for (; end - at > 16; at += 16) {
      const first = data.getInt32(at, true) | data.getInt32(at + 4, true);
      const second = data.getInt32(at + 8, true) | data.getInt32(at + 12, true);
      if (((first | second) & 0x80808080) !== 0) return at;
    }
    const rest = end - at;
    const high =
      (data.getInt32(end - 16, true) & TAILS[rest]!) |
      (data.getInt32(end - 12, true) & TAILS[rest + 4]!) |
      (data.getInt32(end - 8, true) & TAILS[rest + 8]!) |
      (data.getInt32(end - 4, true) & TAILS[rest + 12]!);
    return high === 0 ? end : at;
  }

  isText(at: number, end: number): boolean {
    const next = this.asciiEnd(at, end);
    return next === end || isUtf8(this.data, next, end);
  }

  checkString(at: number, end: number, step: Step): void {
    if (!this.isText(at, end)) throw notText(this.bytes, at, end, step);
  }

  string(at: number, end: number, step: Step): string {
    const isOutside = end > this.#textEnd || at < this.#textAt;
    const isApart = isOutside && (end - at <= SHORT || this.end - at <= LAST || end - at > WINDOW);
    if (isApart || this.asciiEnd(at, end) < end) return this.#decode(at, end, step);
    if (isOutside) this.#openWindow(at);
    return this.#text.substring(at - this.#textAt, end - this.#textAt);
  }

  #decode(at: number, end: number, step: Step): string {
    const text = end - at <= MOST_BY_HAND ? decodeByHand(this.bytes, at, end) : undefined;
    if (text !== undefined) return text;
    this.checkString(at, end, step);
    return peekString(this.bytes, at, end);
  }

  #openWindow(at: number): void {
    const { data } = this;
    const end = this.end - at > WINDOW ? at + WINDOW : this.end;
    // The window starts a little early, so that it has whole steps of 16 bytes.
    const start = at - ((at - end) & 15);
    const order = IS_LITTLE_ENDIAN;
    for (let from = start, to = 0; from < end; from += 16, to += 4) {
      masked[to] = data.getInt32(from, order) & 0x7f7f7f7f;
      masked[to + 1] = data.getInt32(from + 4, order) & 0x7f7f7f7f;
      masked[to + 2] = data.getInt32(from + 8, order) & 0x7f7f7f7f;
      masked[to + 3] = data.getInt32(from + 12, order) & 0x7f7f7f7f;
    }
    const size = (end - start + 31) >> 5;
    this.#text = decoder.decode(
      (maskedStarts[size] ??= new Uint8Array(masked.buffer, 0, 32 * size)),
    );
    this.#textAt = start;
    this.#textEnd = end;
  }
}

/** Returns the array for the bounds of the parts of a value at this depth, with room for `count`. */
export function boundsOf({ levels }: Reader, depth: number, count = 0): Uint32Array {
  while (levels.length <= depth) levels.push(new Uint32Array(16));
  const bounds = levels[depth]!;
  return bounds.length >= count ? bounds : (levels[depth] = new Uint32Array(count + 16));
}

/** Checks that a writer would have given this width to a table of `count` entries. */
function checkWidth(at: number, end: number, count: number, width: number): void {
  const table = end - count * width;
  if (widthToWrite(table - at, count) !== width) {
    throw corrupt("the narrowest table", `entries of ${width} bytes`, "", table);
  }
}

function notText(bytes: Uint8Array, at: number, end: number, step: Step): Fault {
  const valid = validEnd(bytes, at, end);
  return corrupt("UTF-8", `the byte ${bytes[valid]!}`, step, valid);
}

function badEntry(least: number, most: number, found: number, at: number): Fault {
  return corrupt(`a table entry from ${least} to ${most}`, found, "", at);
}

/** Returns the count of the elements of a list, which have this size. */
export function countOf(at: number, end: number, size: number): number {
  if ((end - at) % size !== 0) throw notWhole(at, end, size);
  return (end - at) / size;
}

/** Returns the fault of a list whose bytes are no whole number of elements of this size. */
export function notWhole(at: number, end: number, size: number): Fault {
  return corrupt(`whole elements of ${size} bytes`, `${end - at} bytes`, "", at);
}

/** Blobs up to this size are copied, because that costs less than making a `DataView`. */
const MOST_COPIED = 0x8000;
const copy = /* @__PURE__ */ new Uint8Array(MOST_COPIED + CHECKSUM);
const shared = /* @__PURE__ */ new Reader(copy);
/** This is bound once, since Node looks a method of typed arrays up again for each call. */
const setCopy = /* @__PURE__ */ copy.set.bind(copy);

/**
 * Returns a reader of `blob`, in which at most a checksum follows `end`. It serves until the next
 * call. Reading runs no caller's code.
 */
export function readerOf(blob: Uint8Array, end: number, maxDepth: number): Reader {
  if (end <= MOST_COPIED) {
    setCopy(blob);
    return shared.start(end, maxDepth);
  }
  // This is a plain array even if `blob` is a `Buffer`, whose `slice` makes no copy.
  return new Reader(new Uint8Array(blob.buffer, blob.byteOffset, end)).start(end, maxDepth);
}

/** Looking a bool up needs no branch, which a comparison would. */
export const BOOLS: readonly boolean[] = [false, true];

/** Refuses the byte at `at`, which is neither 0 nor 1. */
export function notBool(r: Reader, at: number, step: Step): never {
  throw corrupt("a bool, 0 or 1", r.bytes[at]!, step, at);
}

/**
 * Checks an optional scalar of `size` bytes in all, and returns its presence byte. Any value is at
 * `at + 1`. No branch depends on whether there is one.
 */
export function presence(r: Reader, at: number, size: number, step: Step): number {
  const { data } = r;
  const byte = data.getUint8(at);
  let value = data.getInt32(at + size - 4, true) >> (size < 5 ? 40 - 8 * size : 0);
  for (let next = 1; next < size - 4; next += 4) value |= data.getInt32(at + next, true);
  if (((byte >> 1) | (value & (byte - 1))) === 0) return byte;
  throw corrupt("the presence byte 1 or only zeros", "other bytes", step, at);
}

/** Checks the one byte of a tuple with no fields. */
export function checkEmpty(r: Reader, at: number): void {
  if (r.bytes[at] !== 0) throw corrupt("the byte 0 of an empty tuple", r.bytes[at]!, "", at);
}

/** Returns the index of a variant of an enum that has `count` of them. */
export function readIndex(r: Reader, at: number, count: number, step: Step): number {
  const index = count > 256 ? r.data.getUint16(at, true) : r.data.getUint8(at);
  if (index >= count) throw corrupt(`a variant's index below ${count}`, index, step, at);
  return index;
}

/** As `readIndex`, for an enum with payloads. */
export function readVariant(r: Reader, at: number, end: number, count: number): number {
  r.least(at, end, count > 256 ? 2 : 1);
  return readIndex(r, at, count, "");
}

/** Checks that nothing follows the index of a variant without a payload. */
export function checkBare(at: number, end: number, step: Step): void {
  if (at !== end) throw corrupt("no payload", `${end - at} bytes`, step, at);
}

// These two test a whole list quickly. If one fails, a loop over the elements finds the fault.

/** Tells whether all `count` bytes from `at` on are below `limit`, which is at most 128. */
export function allBelow(r: Reader, at: number, count: number, limit: number): boolean {
  const { data } = r;
  const end = at + count;
  // Adding this sets bit 7 of each byte that has reached the limit.
  const bias = Math.imul(128 - limit, 0x01010101);
  let all = 0;
  for (; end - at > 16; at += 8) {
    const first = data.getInt32(at, true);
    const second = data.getInt32(at + 4, true);
    all |= first | (first + bias) | second | (second + bias);
  }
  // Bit 7 is cleared before the sum, so that a byte before the list carries nothing into it.
  const a = data.getInt32(end - 16, true);
  const b = data.getInt32(end - 12, true);
  const c = data.getInt32(end - 8, true);
  const d = data.getInt32(end - 4, true);
  all |= (a | ((a & 0x7f7f7f7f) + bias)) & TAILS[end - at]!;
  all |= (b | ((b & 0x7f7f7f7f) + bias)) & TAILS[end - at + 4]!;
  all |= (c | ((c & 0x7f7f7f7f) + bias)) & TAILS[end - at + 8]!;
  all |= (d | ((d & 0x7f7f7f7f) + bias)) & TAILS[end - at + 12]!;
  return (all & 0x80808080) === 0;
}

/** Tells whether each of `count` optional numbers of `size` bytes is present or is all zeros. */
export function allOptional(r: Reader, at: number, count: number, size: number): boolean {
  const { data } = r;
  // The loops work from both ends, since a step costs as much as the test of an element.
  let last = at + (count - 1) * size;
  let all = 0;
  if (size <= 4) {
    for (const shift = 32 - 8 * size; at <= last; at += size, last -= size) {
      const a = data.getInt32(at + size - 4, true) >> shift;
      const b = data.getInt32(last + size - 4, true) >> shift;
      all |= (a & (((a & 1) - 1) | 0xfe)) | (b & (((b & 1) - 1) | 0xfe));
    }
    return all === 0;
  }
  for (; at <= last; at += size, last -= size) {
    const a = data.getUint8(at);
    const b = data.getUint8(last);
    all |= ((a | b) >> 1) | (data.getInt32(at + 1, true) & (a - 1));
    all |= data.getInt32(last + 1, true) & (b - 1);
    if (size > 5) {
      all |= data.getInt32(at + size - 4, true) & (a - 1);
      all |= data.getInt32(last + size - 4, true) & (b - 1);
    }
  }
  return all === 0;
}
