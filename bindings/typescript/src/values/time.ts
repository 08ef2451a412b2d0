import { Fault, misfit, type Step } from "../errors.js";
import { storeI64 } from "../integers.js";
import { compareIntegers, integer, invalid, toPrimitive } from "./exact.js";

export type TimeUnit = "ms" | "us" | "ns";

const DAY = 86_400_000;
/** The first and the last day of the years 0001 to 9999, which are those that have a text form. */
const FIRST_DAY = -719_162;
const LAST_DAY = 2_932_896;

export function nanosecondsIn(unit: TimeUnit): bigint {
  return unit === "ms" ? 1_000_000n : unit === "us" ? 1000n : 1n;
}

/** A count of some unit of time. */
abstract class Counted {
  declare readonly count: bigint;
  declare readonly unit: TimeUnit;

  constructor(count: bigint | number, unit: TimeUnit) {
    if (unit !== "ms" && unit !== "us" && unit !== "ns") throw invalid('"ms", "us" or "ns"');
    this.count = integer(count);
    this.unit = unit;
  }

  toNanoseconds(): bigint {
    return this.count * nanosecondsIn(this.unit);
  }

  /** Compares the times, whatever their units. */
  compare(other: this): -1 | 0 | 1 {
    return compareIntegers(this.toNanoseconds(), other.toNanoseconds());
  }

  abstract toString(): string;

  toJSON(): string | number {
    return this.toString();
  }

  [Symbol.toPrimitive](hint: string): string {
    return toPrimitive(this, hint);
  }
}

/** An instant, as a count of `unit` since 1970-01-01T00:00Z. */
export class Timestamp extends Counted {
  static fromDate(date: Date): Timestamp {
    return new Timestamp(date.getTime(), "ms");
  }

  /** Reads RFC 3339 text, which must have a zone. The unit is the coarsest that has its digits. */
  static parse(text: string): Timestamp {
    const form = /^(.{10})[T ](\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)$/i;
    const [, day = "", time = "", fraction = "", zone = ""] = form.exec(text) ?? [];
    const clock = time < "24" ? Date.parse(`1970-01-01T${time}${zone.toUpperCase()}`) : NaN;
    const milliseconds = daysOf(day) * DAY + clock;
    if (Number.isNaN(milliseconds)) throw invalid('a time such as "2026-01-31T08:00:00Z"');
    const unit = fraction.length > 6 ? "ns" : fraction.length > 3 ? "us" : "ms";
    const nanoseconds = BigInt(milliseconds) * 1_000_000n + BigInt(fraction.padEnd(9, "0"));
    return new Timestamp(nanoseconds / nanosecondsIn(unit), unit);
  }

  /** Returns the `Date` of the millisecond that holds this instant. */
  toDate(): Date {
    return dateAt(split(this)[0]);
  }

  /** Returns RFC 3339 text in UTC, or the count if the year is outside 0001 to 9999. */
  toString(): string {
    const [milliseconds, rest] = split(this);
    if (!hasText(Math.floor(milliseconds / DAY))) return String(this.count);
    const digits = this.unit === "ms" ? 0 : this.unit === "us" ? 3 : 6;
    const finer = String(rest).padStart(6, "0").slice(0, digits);
    return `${dateAt(milliseconds).toISOString().slice(0, -1)}${finer}Z`;
  }
}

/** Returns the whole milliseconds of a time, rounded down, and the nanoseconds that are left. */
function split(time: Timestamp): [number, bigint] {
  const nanoseconds = time.toNanoseconds();
  const rest = ((nanoseconds % 1_000_000n) + 1_000_000n) % 1_000_000n;
  return [Number((nanoseconds - rest) / 1_000_000n), rest];
}

/** A length of time, as a count of `unit`. */
export class Duration extends Counted {
  /** Returns the nearest `number` of milliseconds. */
  toMilliseconds(): number {
    return Number(`${this.toNanoseconds()}e-6`);
  }

  /** Returns the count. */
  toString(): string {
    return String(this.count);
  }

  /** Returns the count, as text if a `number` cannot hold it. */
  override toJSON(): string | number {
    return Number.isSafeInteger(Number(this.count)) ? Number(this.count) : this.toString();
  }
}

/** A day of the calendar, with no time and no zone. */
export class CalendarDate {
  /** The count of days since 1970-01-01. */
  declare readonly days: number;

  constructor(days: number) {
    if ((days | 0) !== days) throw invalid(`a count of days that fits an i32, found ${days}`);
    this.days = days | 0;
  }

  /** Returns the day in UTC that holds this instant. */
  static fromDate(date: Date): CalendarDate {
    return new CalendarDate(Math.floor(date.getTime() / DAY));
  }

  /** Reads text of the form `YYYY-MM-DD`. */
  static parse(text: string): CalendarDate {
    const days = daysOf(text);
    if (Number.isNaN(days)) throw invalid('a date such as "2026-01-31"');
    return new CalendarDate(days);
  }

  compare(other: CalendarDate): -1 | 0 | 1 {
    return Math.sign(this.days - other.days) as -1 | 0 | 1;
  }

  /** Returns the midnight in UTC at which the day starts. */
  toDate(): Date {
    return dateAt(this.days * DAY);
  }

  /** Returns `YYYY-MM-DD`, or the count if the year is outside 0001 to 9999. */
  toString(): string {
    return hasText(this.days) ? this.toDate().toISOString().slice(0, 10) : String(this.days);
  }

  toJSON(): string | number {
    return hasText(this.days) ? this.toString() : this.days;
  }

  [Symbol.toPrimitive](hint: string): string {
    return toPrimitive(this, hint);
  }
}

function hasText(days: number): boolean {
  return days >= FIRST_DAY && days <= LAST_DAY;
}

function dateAt(milliseconds: number): Date {
  const date = new Date(milliseconds);
  if (Number.isNaN(date.getTime())) throw invalid("a time within the range of a Date");
  return date;
}

/** Returns the days of `YYYY-MM-DD`, or NaN. `Date` alone would take February 30 for March 2. */
function daysOf(text: string): number {
  const date = new Date(/^\d{4}-\d\d-\d\d$/.test(text) ? text : NaN);
  return date.getUTCDate() === Number(text.slice(8)) ? date.getTime() / DAY : NaN;
}

/** Stores the count of a time in a field's unit. */
function putCount(data: DataView, at: number, time: Counted, unit: TimeUnit, step: Step): void {
  const count = time.unit === unit ? time.count : time.toNanoseconds() / nanosecondsIn(unit);
  const isExact = time.unit === unit || count * nanosecondsIn(unit) === time.toNanoseconds();
  if (isExact && storeI64(data, at, count)) return;
  const reason = `expected a whole count of ${unit} that fits an i64`;
  throw new Fault("value", `${reason}, found ${time.count} ${time.unit}`, step);
}

export function putTimestamp(
  data: DataView,
  at: number,
  value: Timestamp | Date,
  unit: TimeUnit,
  step: Step,
): void {
  if (value instanceof Timestamp) return putCount(data, at, value, unit, step);
  if (value instanceof Date && !Number.isNaN(value.getTime())) {
    return putCount(data, at, Timestamp.fromDate(value), unit, step);
  }
  throw misfit("a Timestamp or a valid Date", value, step);
}

export function putDuration(
  data: DataView,
  at: number,
  value: Duration,
  unit: TimeUnit,
  step: Step,
): void {
  if (!(value instanceof Duration)) throw misfit("a Duration", value, step);
  putCount(data, at, value, unit, step);
}

export function putDate(data: DataView, at: number, value: CalendarDate, step: Step): void {
  if (!(value instanceof CalendarDate)) throw misfit("a CalendarDate", value, step);
  data.setInt32(at, value.days, true);
}
