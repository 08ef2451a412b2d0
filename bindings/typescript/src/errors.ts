/** What kind of thing was refused. */
export type ErrorKind =
  /** The blob is of another type or version than the reader's. */
  | "mismatch"
  /** The bytes are no blob, or no value of the schema. */
  | "corrupt"
  /** The input stops inside a blob. */
  | "truncated"
  /** The checksum is wrong, or is required and absent. */
  | "checksum"
  /** The blob is a batch or a schema where one value is needed, or the reverse. */
  | "wrong-kind"
  /** A limit on size or nesting was passed. */
  | "limit"
  /** The array to pack into is too short. */
  | "buffer-too-small"
  /** A value does not fit its place in the schema. */
  | "value"
  /** An embedded schema breaks the rules of a schema. */
  | "schema"
  /** A migration would lose or invent data. */
  | "incompatible";

/** The refusal of a blob or of a value. Trying the same input again gives the same error. */
export class TuplewireError extends Error {
  override name = "TuplewireError";
  declare readonly kind: ErrorKind;
  /** The message without the path and the offset. */
  declare readonly reason: string;
  /** The way to the field at fault, such as `shop.Order.lines[2].sku`, or else empty. */
  declare readonly path: string;
  /** The offset in the blob of the byte at fault, if there is one. */
  declare readonly offset: number | undefined;

  constructor(kind: ErrorKind, reason: string, offset?: number, path = "") {
    super((path && `${path}: `) + reason + (offset === undefined ? "" : ` (at byte ${offset})`));
    this.kind = kind;
    this.reason = reason;
    this.path = path;
    this.offset = offset;
  }
}

/** The refusal of a blob of another type, or of another version of the reader's type. */
export class MismatchError extends TuplewireError {
  override name = "MismatchError";
  /** The fingerprint of the reader's type. */
  declare readonly expected: string;
  /** The fingerprint of the blob. */
  declare readonly found: string;

  constructor(name: string, expected: string, found: string, hint = "") {
    super("mismatch", `schema mismatch: expected ${name}@${expected}, found ${found}${hint}`);
    this.expected = expected;
    this.found = found;
  }
}

/**
 * Where a value is in the one that holds it: a member's name, an element's index, or what `entry`
 * returns. The empty name adds nothing to a path.
 */
export type Step = string | number;

/** Returns the step to the entry of a map that has this index. */
export function entry(index: number): Step {
  return ~index;
}

/** A refusal on its way out of a nested value. Each level adds its step to the path. */
export class Fault extends Error {
  declare readonly kind: ErrorKind;
  declare readonly offset: number | undefined;
  declare path: string;

  constructor(kind: ErrorKind, reason: string, step: Step = "", offset?: number) {
    super(reason);
    this.kind = kind;
    this.offset = offset;
    this.path = spell(step);
  }
}

function spell(step: Step): string {
  if (typeof step === "number") return step < 0 ? `[entry ${~step}]` : `[${step}]`;
  return step && `.${/^[A-Za-z_]\w*$/.test(step) ? step : JSON.stringify(step)}`;
}

/** Returns what was caught inside the value at `step`, to be thrown again. */
export function within(error: unknown, step: Step): unknown {
  if (error instanceof Fault) error.path = spell(step) + error.path;
  return error;
}

/** Returns what was caught inside the root value of the type `name`, as the caller will see it. */
export function under(error: unknown, name: string): unknown {
  return error instanceof Fault
    ? new TuplewireError(error.kind, error.message, error.offset, name + error.path)
    : error;
}

/** Returns the fault of bytes that are no value of their type. */
export function corrupt(expected: string, found: string | number, step: Step, at: number): Fault {
  return new Fault("corrupt", `expected ${expected}, found ${found}`, step, at);
}

/** Returns the fault of a value that cannot be packed. It repeats numbers, but no other data. */
export function misfit(expected: string, value: unknown, step: Step, hint = ""): Fault {
  const type = typeof value;
  const found =
    value == null || type === "number" || type === "bigint"
      ? String(value) + (type === "bigint" ? "n" : "")
      : `a value of the type ${Object.prototype.toString.call(value).slice(8, -1)}`;
  return new Fault("value", `expected ${expected}, found ${found}${hint}`, step);
}

/** Returns the fault of a value that has too many levels. */
export function tooDeep(limit: number, step: Step, at?: number): Fault {
  return new Fault("limit", `the value has more levels than the limit of ${limit}`, step, at);
}
