import { corrupt, Fault, misfit, type Step } from "../errors.js";
import { peekI64, peekU64, readI64, storeI64 } from "../integers.js";
import type { Reader } from "../reader.js";
import { compareIntegers, integer, invalid, toPrimitive } from "./exact.js";

/** The most digits that a decimal of the format has. */
const MOST_DIGITS = 38;
/** The most digits that fit in 8 bytes. */
const NARROW = 18;

const powers: bigint[] = [];

export function powerOfTen(exponent: number): bigint {
  return (powers[exponent] ??= 10n ** BigInt(exponent));
}

/** The number `unscaled` ÷ 10^`scale`, exactly. */
export class Decimal {
  declare readonly unscaled: bigint;
  /** The count of digits after the point, from 0 to 38. */
  declare readonly scale: number;

  constructor(unscaled: bigint | number, scale = 0) {
    if ((scale & 63) !== scale || scale > MOST_DIGITS) throw invalid("a scale from 0 to 38");
    this.unscaled = integer(unscaled);
    this.scale = scale;
  }

  /** Reads digits with an optional sign and point, such as `-12.50`. */
  static parse(text: string): Decimal {
    const [, whole, fraction = ""] = /^([+-]?\d+)(?:\.(\d+))?$/.exec(text) ?? [];
    if (typeof text !== "string" || whole === undefined) throw invalid('text such as "-12.50"');
    return new Decimal(BigInt(whole + fraction), fraction.length);
  }

  /** Compares the numbers, so 1.5 and 1.50 give 0. */
  compare(other: Decimal): -1 | 0 | 1 {
    return compareIntegers(
      this.unscaled * powerOfTen(other.scale),
      other.unscaled * powerOfTen(this.scale),
    );
  }

  /** Returns the nearest `number`. */
  toNumber(): number {
    return Number(this.toString());
  }

  /** Returns the digits, with exactly `scale` of them after the point. */
  toString(): string {
    const { unscaled, scale } = this;
    const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
    const point = digits.length - scale;
    return (
      (unscaled < 0n ? "-" : "") + digits.slice(0, point) + (scale ? "." : "") + digits.slice(point)
    );
  }

  toJSON(): string | number {
    return this.toString();
  }

  [Symbol.toPrimitive](hint: string): string {
    return toPrimitive(this, hint);
  }
}

function fits(unscaled: bigint, precision: number): boolean {
  return (unscaled < 0n ? -unscaled : unscaled) < powerOfTen(precision);
}

export function putDecimal(
  data: DataView,
  at: number,
  value: Decimal,
  precision: number,
  scale: number,
  step: Step,
): void {
  if (!(value instanceof Decimal)) throw misfit("a Decimal", value, step);
  const unscaled = value.scale === scale ? value.unscaled : rescale(value, scale);
  if (unscaled !== undefined && storeI64(data, at, unscaled) && isSmall(data, at, precision))
    return;
  if (unscaled === undefined || !fits(unscaled, precision)) {
    const reason = `expected a decimal<${precision},${scale}>, found ${value.toString()}`;
    throw new Fault("value", `${reason}, which has too many digits`, step);
  }
  putUnscaled(data, at, unscaled, precision);
}

export function putUnscaled(data: DataView, at: number, unscaled: bigint, precision: number): void {
  data.setBigInt64(at, unscaled, true);
  if (precision > NARROW) data.setBigInt64(at + 8, unscaled >> 64n, true);
}

/** Returns the unscaled integer at another scale, unless that needs rounding. */
function rescale(value: Decimal, scale: number): bigint | undefined {
  const [raised, unit] = [value.unscaled * powerOfTen(scale), powerOfTen(value.scale)];
  return raised % unit === 0n ? raised / unit : undefined;
}

export function peekUnscaled(bytes: Uint8Array, at: number, precision: number): bigint {
  if (precision <= NARROW) return peekI64(bytes, at);
  return (peekI64(bytes, at + 8) << 64n) | peekU64(bytes, at);
}

export function checkDecimal(r: Reader, at: number, precision: number, step: Step): void {
  if (isSmall(r.data, at, precision)) return;
  const unscaled = peekUnscaled(r.bytes, at, precision);
  if (!fits(unscaled, precision)) {
    throw corrupt(`at most ${precision} digits`, String(unscaled), step, at);
  }
}

/** Tells whether a decimal of 8 bytes is so far below its limit that its high half shows it. */
function isSmall(data: DataView, at: number, precision: number): boolean {
  return precision <= NARROW && Math.abs(data.getInt32(at + 4, true)) + 1 < HIGH_LIMITS[precision]!;
}

/** For each precision up to 18, 10^precision ÷ 2^32, rounded down. */
const HIGH_LIMITS = [
  0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 23, 232, 2328, 23283, 232830, 2328306, 23283064, 232830643,
];

export function readDecimal(
  r: Reader,
  at: number,
  precision: number,
  scale: number,
  step: Step,
): Decimal {
  checkDecimal(r, at, precision, step);
  if (precision > NARROW) return peekDecimal(r.bytes, at, precision, scale);
  return new Decimal(readI64(r.data, at), scale);
}

export function peekDecimal(
  bytes: Uint8Array,
  at: number,
  precision: number,
  scale: number,
): Decimal {
  return new Decimal(peekUnscaled(bytes, at, precision), scale);
}
