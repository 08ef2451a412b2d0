// Reading in place, from bytes that have been validated.

import { peekEntry, peekI32, peekU16, tableWidth } from "./bytes.js";
import { compareKeys, type EntryLayout, entrySize, type Key, splitEntry } from "./maps.js";

/** Reads the value between `at` and `end`. */
export type Peek<T> = (bytes: Uint8Array, at: number, end: number) => T;

const scratch = /* @__PURE__ */ new DataView(/* @__PURE__ */ new ArrayBuffer(8));

export function peekBool(bytes: Uint8Array, at: number): boolean {
  return bytes[at] === 1;
}

export function peekU8(bytes: Uint8Array, at: number): number {
  return bytes[at]!;
}

export function peekI8(bytes: Uint8Array, at: number): number {
  return (bytes[at]! << 24) >> 24;
}

export function peekI16(bytes: Uint8Array, at: number): number {
  return (peekU16(bytes, at) << 16) >> 16;
}

export function peekF32(bytes: Uint8Array, at: number): number {
  scratch.setInt32(0, peekI32(bytes, at), true);
  return scratch.getFloat32(0, true);
}

export function peekF64(bytes: Uint8Array, at: number): number {
  scratch.setInt32(0, peekI32(bytes, at), true);
  scratch.setInt32(4, peekI32(bytes, at + 4), true);
  return scratch.getFloat64(0, true);
}

/**
 * Returns where the variable-size field `index` of a tuple starts. The tuple has `fixed` bytes of
 * fixed-size fields and `count` table entries, so its last field ends at the index `count + 1`.
 */
export function bound(
  bytes: Uint8Array,
  at: number,
  end: number,
  fixed: number,
  count: number,
  index: number,
): number {
  if (index === 0) return at + fixed;
  const width = tableWidth(end - at);
  const table = end - count * width;
  return index > count ? table : at + peekEntry(bytes, table + (index - 1) * width, width);
}

/** A list or an array that is read in place. An element is converted each time that it is read. */
export class ListView<T> implements Iterable<T> {
  readonly length: number;
  readonly #bytes: Uint8Array;
  readonly #at: number;
  readonly #end: number;
  readonly #size: number;
  readonly #peek: Peek<T>;

  /** `size` is that of an element, or 0 if it varies. */
  constructor(bytes: Uint8Array, at: number, end: number, size: number, peek: Peek<T>) {
    this.#bytes = bytes;
    this.#at = at;
    this.#end = end;
    this.#size = size;
    this.#peek = peek;
    const width = tableWidth(end - at);
    if (size > 0) this.length = (end - at) / size;
    else this.length = at === end ? 0 : (end - at - peekEntry(bytes, end - width, width)) / width;
  }

  /** Returns an element as `Array.prototype.at` does, so a negative index counts from the end. */
  at(index: number): T | undefined {
    const whole = Math.trunc(index) || 0;
    const place = whole < 0 ? whole + this.length : whole;
    return place >= 0 && place < this.length ? this.#element(place) : undefined;
  }

  #element(index: number): T {
    const bytes = this.#bytes;
    const at = this.#at;
    const size = this.#size;
    if (size > 0) return this.#peek(bytes, at + index * size, at + (index + 1) * size);
    const from = bound(bytes, at, this.#end, 0, this.length, index);
    return this.#peek(bytes, from, bound(bytes, at, this.#end, 0, this.length, index + 1));
  }

  *[Symbol.iterator](): IterableIterator<T> {
    for (let index = 0; index < this.length; index++) yield this.#element(index);
  }
}

/** A map that is read in place, in the order of its keys. A look-up is a binary search. */
export class MapView<K extends Key, V> implements Iterable<[K, V]> {
  readonly #keys: ListView<K>;
  readonly #values: ListView<V>;

  constructor(
    bytes: Uint8Array,
    at: number,
    end: number,
    layout: EntryLayout,
    peekKey: Peek<K>,
    peekValue: Peek<V>,
  ) {
    const bounds = new Uint32Array(4);
    const side = <T>(first: number, peek: Peek<T>): ListView<T> =>
      new ListView(bytes, at, end, entrySize(layout), (_, from, to) => {
        splitEntry(bytes, from, to, layout, bounds, 0);
        return peek(bytes, bounds[first]!, bounds[first + 1]!);
      });
    this.#keys = side(0, peekKey);
    this.#values = side(2, peekValue);
  }

  get size(): number {
    return this.#keys.length;
  }

  has(key: K): boolean {
    return this.#find(key) >= 0;
  }

  get(key: K): V | undefined {
    const index = this.#find(key);
    return index < 0 ? undefined : this.#values.at(index);
  }

  #find(key: K): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      const found = this.#keys.at(middle)!;
      const order = compareKeys(found, key);
      // Keys such as NaN are neither above nor below any other.
      if (order === 0) return found == key ? middle : -1;
      if (order < 0) low = middle + 1;
      else high = middle;
    }
    return -1;
  }

  keys(): IterableIterator<K> {
    return this.#keys[Symbol.iterator]();
  }

  values(): IterableIterator<V> {
    return this.#values[Symbol.iterator]();
  }

  *[Symbol.iterator](): IterableIterator<[K, V]> {
    for (let index = 0; index < this.size; index++) {
      yield [this.#keys.at(index)!, this.#values.at(index) as V];
    }
  }
}
