// Making the reader's value from ranges of the sender's bytes.
//
// A splice only appends. It checks the tables that it opens, and the values that it drops or
// converts. Everything else it copies whole, with its bounds and at its depth or deeper. So if the
// result is valid, the source was too, and one validation serves for both.

import { entry, Fault, within } from "../errors.js";
import { entrySize, openMap } from "../maps.js";
import { boundsOf, type Reader } from "../reader.js";
import { writeBytes, type Writer } from "../writer.js";
import { entryLayout, type Field, type Named, type Ty } from "./model.js";
import {
  checkFixed,
  fieldEnd,
  fieldStart,
  openEnum,
  openList,
  openOptional,
  openTuple,
  validate,
} from "./validator.js";

/** The making of one blob. */
export class Job {
  readonly r: Reader;
  readonly w: Writer;
  /** Where the result ends so far. */
  end: number;
  /** How many variants have become an `@other` one. */
  others = 0;

  constructor(r: Reader, w: Writer, end: number) {
    this.r = r;
    this.w = w;
    this.end = end;
  }

  /** Adds `size` bytes to the result, and returns where they start in `w.data`. */
  take(size: number): number {
    this.w.reserve((this.end += size));
    return this.end - size;
  }

  putIndex(owner: Named, index: number): void {
    const at = this.take(owner.head);
    if (owner.head === 1) this.w.data.setUint8(at, index);
    else this.w.data.setUint16(at, index, true);
  }

  putZeros(size: number): void {
    for (let at = this.take(size); at < this.end; at++) this.w.data.setUint8(at, 0);
  }

  /** Ends the tuple or list at `start` with a table of the last `count` marks. */
  putTable(start: number, count: number): void {
    this.end = this.w.table(start, this.end, count);
  }
}

/** Appends what becomes of the sender's value between `at` and `end`. */
export type Splice = (job: Job, at: number, end: number, depth: number) => void;

export function copy(job: Job, at: number, end: number): void {
  let to = job.take(end - at);
  if (end - at > 128) return job.w.bytes.set(job.r.bytes.subarray(at, end), to);
  const [source, target] = [job.r.data, job.w.data];
  for (; at + 4 <= end; at += 4, to += 4) target.setInt32(to, source.getInt32(at, true), true);
  for (; at < end; at++, to++) target.setUint8(to, source.getUint8(at));
}

/** Validates a value before `splice`, whose result would not show that it was invalid. */
export function checked(from: Ty, splice: Splice): Splice {
  return (job, at, end, depth) => {
    validate(job.r, from, at, end, depth, "");
    splice(job, at, end, depth);
  };
}

export function intoOptional(from: Ty, to: Ty, inner: Splice): Splice {
  return (job, at, end, depth) => {
    checkFixed(job.r, from, at, end, depth);
    if (from.kind === "optional") {
      if (!openOptional(job.r, from, at, end)) return job.putZeros(to.size);
      at++;
    }
    job.end = job.w.some(job.end);
    inner(job, at, end, depth);
  };
}

export function intoVariant(owner: Named, index: number, payload: Splice): Splice {
  return (job, at, end, depth) => {
    job.putIndex(owner, index);
    payload(job, at, end, depth);
  };
}

/** Splices each element of a list of `from` into one of a list of `to`. */
export function elements(from: Ty, to: Ty, inner: Splice): Splice {
  return (job, at, end, depth) => {
    const count = openList(job.r, from, at, end, depth);
    const [bounds, start] = [boundsOf(job.r, depth), job.end];
    let index = 0;
    try {
      for (; index < count; index++) {
        const next = from.size > 0 ? at + from.size : bounds[index + 1]!;
        inner(job, at, next, depth + 1);
        if (to.size === 0) job.w.mark(job.end);
        at = next;
      }
    } catch (error) {
      throw within(error, index);
    }
    if (to.size === 0) job.putTable(start, count);
  };
}

export function sized(from: Ty, splice: Splice): Splice {
  return (job, at, end, depth) => {
    checkFixed(job.r, from, at, end, depth);
    splice(job, at, end, depth);
  };
}

type MapTy = Ty & { kind: "map" };

export function entries(from: MapTy, to: MapTy, sides: readonly [Splice, Splice]): Splice {
  const [source, target] = [entryLayout(from), entryLayout(to)];
  // A fixed-size value comes before a key that is text.
  const [first, second] =
    target.key === 0 && target.value > 0 ? ([1, 0] as const) : ([0, 1] as const);
  const entryHasTable = target.key === 0 && target.value === 0;
  const hasTable = entrySize(target) === 0;
  return (job, at, end, depth) => {
    const count = openMap(job.r, at, end, source, depth);
    const [bounds, start] = [boundsOf(job.r, depth), job.end];
    let index = 0;
    const splice = (side: 0 | 1): void =>
      sides[side](job, bounds[4 * index + 2 * side]!, bounds[4 * index + 2 * side + 1]!, depth + 1);
    try {
      for (; index < count; index++) {
        const entryStart = job.end;
        splice(first);
        if (entryHasTable) job.w.mark(job.end);
        splice(second);
        if (entryHasTable) job.putTable(entryStart, 1);
        if (hasTable) job.w.mark(job.end);
      }
    } catch (error) {
      throw within(error, entry(index));
    }
    if (hasTable) job.putTable(start, count);
  };
}

/** What a variant of the sender becomes: a variant with a step for any payload, or `@other`. */
export type Becomes =
  { index: number; payload: Splice | undefined } | { other: number | undefined };

/** The planner fills `variants` in later, since types may be recursive. */
export function enumeration(from: Named, to: Named, variants: readonly Becomes[]): Splice {
  return (job, at, end, depth) => {
    checkFixed(job.r, from, at, end, depth);
    const { index, name, ty } = openEnum(job.r, from, at, end, depth);
    const becomes = variants[index]!;
    try {
      if ("index" in becomes) {
        job.putIndex(to, becomes.index);
        becomes.payload?.(job, at + from.head, end, depth + 1);
      } else if (becomes.other === undefined) {
        throw new Fault(
          "incompatible",
          `the reader's ${to.text} has no such variant, and no @other one`,
        );
      } else {
        if (ty) validate(job.r, ty, at + from.head, end, depth + 1, "");
        job.putIndex(to, becomes.other);
        job.others++;
      }
    } catch (error) {
      throw within(error, name);
    }
  };
}

/** Makes one field of a tuple, or several that are adjacent, from the sender's tuple at `at`. */
export type Part = (job: Job, at: number, bounds: Uint32Array, depth: number) => void;

/** The parts of a tuple in the order of their bytes. Dropping a field is a part that adds none. */
export interface Recipe {
  readonly fixed: Part[];
  readonly variable: Part[];
}

/** The planner fills `recipe` in later, since types may be recursive. */
export function tuple(from: Named, to: Named, { fixed, variable }: Recipe): Splice {
  return (job, at, end, depth) => {
    checkFixed(job.r, from, at, end, depth);
    const bounds = openTuple(job.r, from, at, end, depth);
    const start = job.end;
    for (const part of fixed) part(job, at, bounds, depth + 1);
    for (let index = 0; index < variable.length; index++) {
      if (index > 0) job.w.mark(job.end);
      variable[index]!(job, at, bounds, depth + 1);
    }
    if (to.variable > 1) job.putTable(start, to.variable - 1);
    else if (to.members.length === 0) job.putZeros(1);
  };
}

/** Copies the fields from `first` to `last`, which are adjacent. Table entries move by a constant. */
export function run(first: Field, last: Field): Part {
  const entries = first.ty.size > 0 ? 0 : last.place - first.place;
  return (job, at, bounds) => {
    const from = fieldStart(first, at, bounds);
    for (let index = 1; index <= entries; index++) {
      job.w.mark(job.end + bounds[first.place + index]! - from);
    }
    copy(job, from, fieldEnd(last, at, bounds));
  };
}

export function convert(field: Field, splice: Splice): Part {
  return (job, at, bounds, depth) => {
    try {
      splice(job, fieldStart(field, at, bounds), fieldEnd(field, at, bounds), depth);
    } catch (error) {
      throw within(error, field.name);
    }
  };
}

export function drop(field: Field): Part {
  return convert(field, (job, at, end, depth) => validate(job.r, field.ty, at, end, depth, ""));
}

export function fill(bytes: Uint8Array): Part {
  return (job) => (job.end = writeBytes(job.w, job.end, bytes, ""));
}

/** Makes one variable-size optional from whichever of `parts` is not null, and so adds bytes. */
export function join(name: string, parts: readonly Part[]): Part {
  return (job, at, bounds, depth) => {
    const start = job.end;
    for (const part of parts) {
      const before = job.end;
      part(job, at, bounds, depth);
      if (before > start && job.end > before) {
        throw new Fault(
          "incompatible",
          "more than one of the fields that it joins has a value",
          name,
        );
      }
    }
  };
}
