// The rules for writing values.
//
// A function that writes a variable-size value takes the offset where it starts, and returns the
// offset where it ends. Whoever holds a fixed-size value makes room for it and checks its depth.

import { CHECKSUM, crc32c, firstWord, HEADER } from "./blob.js";
import { dataOf, isBytes, widthToWrite } from "./bytes.js";
import { Fault, misfit, type Step, tooDeep } from "./errors.js";
import { DEFAULT_LIMITS, type Limits } from "./limits.js";
import { encoder } from "./text.js";

/** A string with fewer units than this is first tried as ASCII, by hand. */
const SHORT = 40;
/** Other text is encoded here and then copied, since a `subarray` of the target costs more. */
const scratch = /* @__PURE__ */ new Uint8Array(0x4000);
const scratchData = /* @__PURE__ */ dataOf(scratch);
/** The most bytes that are copied from `scratch` by hand. */
const MOST_BY_HAND = 512;
/** A buffer that has grown past this size is not kept for the next blob. */
const MOST_KEPT = 0x10_0000;

export class Writer {
  declare bytes: Uint8Array;
  declare data: DataView;
  isBusy = false;
  /** The length that `bytes` had at first. That of a resizable buffer may change. */
  declare readonly firstLength: number;
  /** Whether `bytes` is the writer's own, and so may be replaced by a larger array. */
  readonly #isOwn: boolean;
  #start = 0;
  #limits = DEFAULT_LIMITS;
  // `enter`, `reserve` and `mark` use these. With a `#` they would be too long for V8 to always inline.
  private maxDepth = 0;
  /** The offset that the body may reach without growing the buffer or passing the limit. */
  private room = 0;
  /** The ends of the parts of all open tuples and lists, innermost last. */
  private readonly ends: number[] = [];
  private marks = 0;

  constructor(target?: Uint8Array) {
    this.#isOwn = target === undefined;
    // This is a plain array even if `target` is a `Buffer`, so that the code sees one class.
    this.bytes = target
      ? new Uint8Array(target.buffer, target.byteOffset, target.length)
      : new Uint8Array(0x2000);
    this.data = dataOf(this.bytes);
    this.firstLength = this.bytes.length;
  }

  /** Starts a blob at `at`, and returns where its body starts. */
  begin(at: number, limits: Limits): number {
    this.isBusy = true;
    this.#start = at + HEADER;
    this.#limits = limits;
    this.maxDepth = limits.maxDepth;
    this.marks = 0;
    this.#measure();
    return this.#start;
  }

  /** Adds the header and any checksum to the body that ends at `end`. Returns the blob's end. */
  finish(end: number, kind: number, low: number, high: number): number {
    const data = this.reserve(end);
    const at = this.#start - HEADER;
    const { requireChecksum } = this.#limits;
    data.setInt32(at, firstWord(kind, requireChecksum), true);
    data.setInt32(at + 4, low | 0, true);
    data.setInt32(at + 8, high | 0, true);
    data.setUint32(at + 12, end - this.#start, true);
    if (!requireChecksum) return end;
    data.setUint32(end, crc32c(this.bytes, at, end), true);
    return end + CHECKSUM;
  }

  /** Lets the writer serve the next blob, unless it has grown large. */
  release(): void {
    this.isBusy = (this.#isOwn && this.bytes.length > MOST_KEPT) || this.ends.length > MOST_KEPT;
  }

  #measure(): void {
    const { maxBody, requireChecksum } = this.#limits;
    const free = this.bytes.length - (requireChecksum ? CHECKSUM : 0);
    this.room = Math.min(free, this.#start + maxBody);
  }

  /** Makes room up to `end`. What it returns serves until the next call that makes room. */
  reserve(end: number): DataView {
    if (end > this.room) this.grow(end);
    return this.data;
  }

  private grow(end: number): void {
    const { maxBody } = this.#limits;
    const most = this.#start + maxBody;
    if (end > most) {
      throw new Fault("limit", `the body is larger than the limit of ${maxBody} bytes`);
    }
    if (!this.#isOwn) {
      throw new Fault("buffer-too-small", `the blob passes the end of ${this.bytes.length} bytes`);
    }
    const bytes = new Uint8Array(Math.min(Math.max(end, 2 * this.bytes.length), most) + CHECKSUM);
    bytes.set(this.bytes);
    this.bytes = bytes;
    this.data = dataOf(bytes);
    this.#measure();
  }

  /** Checks that a value may reach this depth. */
  enter(depth: number, step?: Step): void {
    if (depth > this.maxDepth) throw this.tooDeep(step);
  }

  private tooDeep(step: Step = ""): Fault {
    return tooDeep(this.maxDepth, step);
  }

  /** Notes that a part of the open tuple or list ends at `end`. */
  mark(end: number): void {
    this.ends[this.marks++] = end;
  }

  /** Writes the last `count` marks as the table of the value between `at` and `end`. */
  table(at: number, end: number, count: number): number {
    const width = widthToWrite(end - at, count);
    const data = this.reserve(end + count * width);
    const ends = this.ends;
    const last = this.marks;
    let mark = (this.marks = last - count);
    if (width === 1) {
      for (; mark < last; end += 1) data.setUint8(end, ends[mark++]! - at);
    } else if (width === 2) {
      for (; mark < last; end += 2) data.setUint16(end, ends[mark++]! - at, true);
    } else {
      for (; mark < last; end += 4) data.setUint32(end, ends[mark++]! - at, true);
    }
    return end;
  }

  /** Writes the presence byte of a variable-size optional, and returns where its value starts. */
  some(at: number): number {
    this.reserve(at + 1).setUint8(at, 1);
    return at + 1;
  }

  string(at: number, value: string, step: Step): number {
    if (typeof value !== "string") throw misfit("a string", value, step);
    const { length } = value;
    if (length >= SHORT) return this.#encode(at, value, step);
    const data = this.reserve(at + length);
    // An odd unit comes first, so that the loop can take two at a time. `unitAt` says why the
    // method is not looked up on the string.
    if (length > 0) {
      const unit = String.prototype.charCodeAt.call(value, 0);
      if (unit >= 0x80) return this.#encode(at, value, step);
      data.setUint8(at, unit);
    }
    for (let index = length & 1; index < length; index += 2) {
      const first = String.prototype.charCodeAt.call(value, index);
      const second = String.prototype.charCodeAt.call(value, index + 1);
      if ((first | second) >= 0x80) return this.#encode(at, value, step);
      data.setUint16(at + index, first | (second << 8), true);
    }
    return at + length;
  }

  #encode(at: number, value: string, step: Step): number {
    const { length } = value;
    let end = at;
    for (let done = 0; done < length;) {
      // A browser copies all the text that it is given. The last unit of a full piece has no room
      // unless it is ASCII, so no pair of surrogates is split.
      const piece = done === 0 ? value : value.slice(done, done + scratch.length);
      const { read, written } = encoder.encodeInto(piece, scratch);
      const data = this.reserve(end + written);
      if (written > MOST_BY_HAND) {
        this.bytes.set(scratch.subarray(0, written), end);
      } else if (written < 16) {
        for (let next = 0; next < written; next++) data.setUint8(end + next, scratch[next]!);
      } else {
        for (let next = 0; next < written; next += 16) {
          // The last step may overlap the one before.
          const from = Math.min(next, written - 16);
          const to = end + from;
          data.setInt32(to, scratchData.getInt32(from, true), true);
          data.setInt32(to + 4, scratchData.getInt32(from + 4, true), true);
          data.setInt32(to + 8, scratchData.getInt32(from + 8, true), true);
          data.setInt32(to + 12, scratchData.getInt32(from + 12, true), true);
        }
      }
      done += read;
      end += written;
    }
    // The encoder replaces a lone surrogate in silence.
    if (end - at === length || value.isWellFormed()) return end;
    throw new Fault("value", "expected Unicode text, found a lone surrogate", step);
  }
}

/** This is no method, so that a bundler can drop it. */
export function writeBytes(w: Writer, at: number, value: Uint8Array, step: Step): number {
  if (!isBytes(value)) throw misfit("a Uint8Array", value, step);
  w.reserve(at + value.length);
  if (value.length > 0) w.bytes.set(value, at);
  return at + value.length;
}

let shared: Writer | undefined;
const targets = /* @__PURE__ */ new WeakMap<Uint8Array, Writer>();

/** Returns a writer with a buffer of its own. One may be busy, as a getter can pack a blob too. */
export function ownWriter(): Writer {
  return shared === undefined || shared.isBusy ? (shared = new Writer()) : shared;
}

/** Returns a writer into the caller's array. */
export function writerInto(target: Uint8Array): Writer {
  let writer = targets.get(target);
  if (writer === undefined || writer.isBusy || writer.firstLength !== target.length) {
    if (!isBytes(target)) throw new TypeError("expected a Uint8Array to pack into");
    targets.set(target, (writer = new Writer(target)));
  }
  return writer;
}
