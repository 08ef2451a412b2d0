// The layout of a map's entries, and the order of its keys.

import { peekEntry, tableWidth, tagOf } from "./bytes.js";
import { corrupt, entry, Fault, misfit, type Step, within } from "./errors.js";
import { boundsOf, countOf, type Reader } from "./reader.js";
import { compareText } from "./text.js";

export type Key = string | number | bigint;

/** The sizes of a key and of a value, where 0 stands for a variable size. */
export interface EntryLayout {
  readonly key: number;
  readonly value: number;
  readonly isSigned: boolean;
  /** How many levels a fixed-size value has. */
  readonly levels: number;
}

/** Returns the size of an entry, or 0 if it varies. */
export function entrySize({ key, value }: EntryLayout): number {
  return key > 0 && value > 0 ? key + value : 0;
}

/** Stores the start and end of an entry's key, and then those of its value, from `bounds[to]` on. */
export function splitEntry(
  bytes: Uint8Array,
  at: number,
  end: number,
  { key, value }: EntryLayout,
  bounds: Uint32Array,
  to: number,
): void {
  // A fixed-size value comes before a key that is text.
  const swap = key === 0 && value > 0 ? 2 : 0;
  let middle = at + (key || value);
  if (middle === at) {
    const width = tableWidth(end - at);
    end -= width;
    middle += peekEntry(bytes, end, width);
  }
  bounds[to + swap] = at;
  bounds[to + swap + 1] = bounds[to + 2 - swap] = middle;
  bounds[to + 3 - swap] = end;
}

/**
 * Opens a map, checks the order of its keys, and returns their count. `boundsOf(r, depth)` then has
 * four items for each entry, as `splitEntry` stores them.
 */
export function openMap(
  r: Reader,
  at: number,
  end: number,
  layout: EntryLayout,
  depth: number,
): number {
  const size = entrySize(layout);
  r.enter(at === end ? depth : depth + layout.levels, at);
  const count = size > 0 ? countOf(at, end, size) : r.list(at, end, depth);
  const width = tableWidth(end - at);
  const table = end - count * width;
  const fixed = layout.key + layout.value;
  const bounds = boundsOf(r, depth, 4 * count);
  for (let index = 0, from = at; index < count; index++) {
    const to = size > 0 ? from + size : r.elementEnd(at, table, width, index, from);
    try {
      if (fixed > 0) {
        r.least(from, to, fixed);
      } else {
        const inner = r.tuple(from, to, 0, 1);
        r.elementEnd(from, to - inner, inner, 0, from);
      }
      splitEntry(r.bytes, from, to, layout, bounds, 4 * index);
      if (index > 0 && !ascends(r.bytes, bounds, 4 * index, layout)) {
        throw corrupt("a key above the one before", "one that is not", "", bounds[4 * index]!);
      }
    } catch (error) {
      throw within(error, entry(index));
    }
    from = to;
  }
  return count;
}

/** Tells whether the key at `bounds[index]` is above that of the entry before. */
function ascends(bytes: Uint8Array, bounds: Uint32Array, index: number, it: EntryLayout): boolean {
  let a = bounds[index - 4]!;
  let b = bounds[index]!;
  if (it.key > 0) {
    for (let byte = it.key - 1, sign = it.isSigned ? 0x80 : 0; byte >= 0; byte--, sign = 0) {
      const difference = (bytes[b + byte]! ^ sign) - (bytes[a + byte]! ^ sign);
      if (difference !== 0) return difference > 0;
    }
    return false;
  }
  const aEnd = bounds[index - 3]!;
  const bEnd = bounds[index + 1]!;
  for (; a < aEnd && b < bEnd; a++, b++) {
    if (bytes[a] !== bytes[b]) return bytes[a]! < bytes[b]!;
  }
  return b < bEnd;
}

export function compareKeys(a: Key, b: Key): number {
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  return a < b ? -1 : a > b ? 1 : 0;
}

/** Returns the keys of a map that is to be packed, in the order of the format. */
export function sortedKeys<K extends Key>(map: ReadonlyMap<K, unknown>): K[] {
  if (!(map instanceof Map) && tagOf(map) !== "Map") throw misfit("a Map", map, "");
  const keys: K[] = [];
  let isSorted = true;
  for (const key of map.keys()) {
    if (typeof key !== "string" && typeof key !== "number" && typeof key !== "bigint") {
      throw misfit("a string or an integer as a key", key, "");
    }
    isSorted &&= keys.length === 0 || compareKeys(keys[keys.length - 1]!, key) < 0;
    keys.push(key);
  }
  if (isSorted) return keys;
  keys.sort(compareKeys);
  for (let index = 1; index < keys.length; index++) {
    // A `Map` can hold both 1 and 1n.
    const [before, key] = [keys[index - 1]!, keys[index]!];
    if (typeof key !== "string" && typeof before !== "string" && key == before) {
      throw new Fault("value", `the key ${key} is repeated`);
    }
  }
  return keys;
}

/** As `within`, for what was caught while the entry with this key was packed. */
export function withinEntry(error: unknown, key: Key | undefined, step: Step): unknown {
  if (error instanceof Fault && key !== undefined) {
    const spelt = typeof key === "string" ? JSON.stringify(key.slice(0, 64)) : key;
    error.path = `[${spelt}]${error.path}`;
  }
  return within(error, step);
}
