// The object that generated code exports for each type.

import {
  BATCH,
  checkFrame,
  fingerprintOf,
  firstWord,
  HEADER,
  kindOf,
  SCHEMA,
  VALUE,
  wrongKind,
} from "./blob.js";
import { fromHex, peekI32, tableWidth } from "./bytes.js";
import { length } from "./checks.js";
import {
  bounded,
  canonicalText,
  DEFINITION,
  type Definition,
  type Description,
  type Fixed,
  type Variable,
} from "./definition.js";
import { corrupt, MismatchError, under } from "./errors.js";
import { changeLimits, DEFAULT_LIMITS, type Limits, MOST_DEPTH } from "./limits.js";
import { countOf, type Reader, readerOf } from "./reader.js";
import { ownWriter, type Writer, writerInto } from "./writer.js";

const PLAIN_VALUE = /* @__PURE__ */ firstWord(VALUE, false);

/** The ways to read blobs as values `T`, or as views of them. They throw a `TuplewireError`. */
export interface Reading<T, View> {
  /** Reads a blob of one value. The result shares no memory with the blob. */
  readonly unpack: (blob: Uint8Array) => T;
  /** Validates a blob of one value, and reads it in place. Its bytes must not change afterwards. */
  readonly view: (blob: Uint8Array) => View;
  /** As `unpack`, for a blob of any kind. An embedded schema holds no value. */
  readonly unpackBatch: (blob: Uint8Array) => T[];
  /** As `view`, for a blob of any kind. */
  readonly views: (blob: Uint8Array) => View[];
}

/** A type of a schema. Its values are `T`, it packs any `Init`, and it reads in place as `View`. */
export interface Type<T, Init = T, View = T> extends Reading<T, View> {
  /** The full name in the schema. */
  readonly name: string;
  /** The fingerprint, as 16 hex digits. */
  readonly fingerprint: string;
  readonly limits: Limits;
  /** Returns the canonical text, from which the fingerprint comes. */
  readonly canonical: () => string;
  /** Returns the same type under other limits. */
  readonly withLimits: (limits: Partial<Limits>) => Type<T, Init, View>;
  /** Checks `value`, and returns a copy in which the fields that it leaves out have their defaults. */
  readonly create: (value: Init) => T;
  /** Returns the blob of one value, in a buffer that holds nothing else. */
  readonly pack: (value: Init) => Uint8Array<ArrayBuffer>;
  /** Writes the blob of one value at `offset` in `target`, and returns the offset after it. */
  readonly packInto: (value: Init, target: Uint8Array, offset?: number) => number;
  /** Returns one blob that holds all the values. */
  readonly packBatch: (values: readonly Init[]) => Uint8Array<ArrayBuffer>;
  /** Returns the blob that embeds the schema. */
  readonly packSchema: () => Uint8Array<ArrayBuffer>;
  readonly [DEFINITION]: Definition<T, Init, View>;
}

/** What `pack` takes for a type, as in `InitOf<typeof Order>`. */
export type InitOf<Of extends { pack: (value: never) => unknown }> = Parameters<Of["pack"]>[0];

/** What `view` returns for a type, as in `ViewOf<typeof Order>`. */
export type ViewOf<Of extends { view: (blob: never) => unknown }> = ReturnType<Of["view"]>;

/** Returns what `each` makes of every row of a batch. A row has `size` bytes, or 0 if that varies. */
export function mapRows<T>(
  r: Reader,
  size: number,
  each: Variable<T, never, unknown>["read"],
): T[] {
  const count = size > 0 ? countOf(HEADER, r.end, size) : r.list(HEADER, r.end, 0);
  const width = tableWidth(r.end - HEADER);
  const table = r.end - count * width;
  const rows: T[] = [];
  for (let index = 0, at = HEADER; index < count; index++) {
    const end = size > 0 ? at + size : r.elementEnd(HEADER, table, width, index, at);
    rows.push(each(r, at, end, 1, index));
    at = end;
  }
  return rows;
}

export function variableType<T, Init, View>(
  definition: Description & Variable<T, Init, View>,
): Type<T, Init, View> {
  return type(definition, definition, DEFAULT_LIMITS);
}

export function fixedType<T, Init, View>(
  definition: Description & Fixed<T, Init, View>,
): Type<T, Init, View> {
  return type(definition, bounded(definition), DEFAULT_LIMITS);
}

function type<T, Init, View>(
  definition: Definition<T, Init, View>,
  functions: Variable<T, Init, View>,
  limits: Limits,
): Type<T, Init, View> {
  const { name, fingerprint } = definition;
  const size = "size" in definition ? definition.size : 0;
  const { write, read, check, view } = functions;
  const low = peekI32(fromHex(fingerprint), 0);
  const high = peekI32(fromHex(fingerprint), 4);
  let canonical: string | undefined;
  const canonicalOnce = (): string => (canonical ??= canonicalText(definition));

  function writeBlob<V>(
    w: Writer,
    at: number,
    kind: number,
    writeBody: Variable<unknown, V, unknown>["write"],
    value: V,
  ): number {
    try {
      return w.finish(writeBody(w, w.begin(at, limits), value, 1, ""), kind, low, high);
    } catch (error) {
      throw under(error, name);
    } finally {
      w.release();
    }
  }

  function newBlob<V>(
    kind: number,
    writeBody: Variable<unknown, V, unknown>["write"],
    value: V,
  ): Uint8Array<ArrayBuffer> {
    const w = ownWriter();
    const end = writeBlob(w, 0, kind, writeBody, value);
    return w.bytes.slice(0, end);
  }

  function writeRows(w: Writer, at: number, values: readonly Init[]): number {
    const count = length(values);
    let end = at;
    for (let index = 0; index < count; index++) {
      end = write(w, end, values[index]!, 1, index);
      if (size === 0) w.mark(end);
    }
    return size === 0 ? w.table(at, end, count) : end;
  }

  function open(blob: Uint8Array): Reader {
    const end = checkFrame(blob, limits);
    if (peekI32(blob, 4) !== low || peekI32(blob, 8) !== high) {
      throw new MismatchError(name, fingerprint, fingerprintOf(blob));
    }
    return readerOf(blob, end, limits.maxDepth);
  }

  /** Opens a blob of one value. The usual header is known but for its length, so it is compared. */
  function openValue(blob: Uint8Array): Reader {
    const body = blob instanceof Uint8Array ? blob.length - HEADER : -1;
    if (body >= 0 && body <= limits.maxBody && !limits.requireChecksum) {
      const r = readerOf(blob, HEADER + body, limits.maxDepth);
      const { data } = r;
      const isUsual =
        data.getInt32(0, true) === PLAIN_VALUE &&
        data.getInt32(4, true) === low &&
        data.getInt32(8, true) === high &&
        data.getInt32(12, true) === body;
      if (isUsual) return r;
    }
    const r = open(blob);
    if (kindOf(blob) !== VALUE) throw wrongKind(VALUE, blob);
    return r;
  }

  function unpack(blob: Uint8Array): T {
    const r = openValue(blob);
    try {
      return read(r, HEADER, r.end, 1, "");
    } catch (error) {
      throw under(error, name);
    }
  }

  function readAll<V>(blob: Uint8Array, each: Variable<V, never, unknown>["read"]): V[] {
    const r = open(blob);
    try {
      if (kindOf(blob) === VALUE) return [each(r, HEADER, r.end, 1, "")];
      if (kindOf(blob) === BATCH) return mapRows(r, size, each);
      if (r.string(HEADER, r.end, "") === canonicalOnce()) return [];
      throw corrupt("the type's canonical text", "other text", "", HEADER);
    } catch (error) {
      throw under(error, name);
    }
  }

  return {
    name,
    fingerprint,
    limits,
    canonical: canonicalOnce,
    withLimits: (changes) => type(definition, functions, changeLimits(limits, changes)),
    create: (value) => unpack(newBlob(VALUE, write, value)),
    pack: (value) => newBlob(VALUE, write, value),
    packInto(value, target, offset = 0) {
      if (offset >>> 0 !== offset) throw new RangeError(`expected an offset, found ${offset}`);
      return writeBlob(writerInto(target), offset, VALUE, write, value);
    },
    packBatch: (values) => newBlob(BATCH, writeRows, values),
    packSchema: () => newBlob(SCHEMA, (w, at, text) => w.string(at, text, ""), canonicalOnce()),
    unpack,
    view(blob) {
      const r = openValue(blob);
      try {
        check(r, HEADER, r.end, 1, "");
      } catch (error) {
        throw under(error, name);
      }
      return view(blob, HEADER, r.end);
    },
    unpackBatch: (blob) => readAll(blob, read),
    views: (blob) =>
      readAll(blob, (r, at, end, depth, step) => {
        check(r, at, end, depth, step);
        return view(blob, at, end);
      }),
    [DEFINITION]: definition,
  };
}

/** Converts the value of a view to an owned one. */
export function unpackView<T>(
  bytes: Uint8Array,
  at: number,
  end: number,
  read: Variable<T, never, unknown>["read"],
): T {
  try {
    // A reader needs as many bytes before a value as the header has.
    const part = bytes.subarray(at - HEADER, end);
    const r = readerOf(part, HEADER + end - at, MOST_DEPTH);
    return read(r, HEADER, r.end, 1, "");
  } catch (error) {
    throw under(error, "(a view whose bytes have changed)");
  }
}

export function unpackFixedView<T>(
  bytes: Uint8Array,
  at: number,
  end: number,
  read: Fixed<T, never, unknown>["read"],
): T {
  return unpackView(bytes, at, end, (r) => read(r, HEADER, ""));
}
