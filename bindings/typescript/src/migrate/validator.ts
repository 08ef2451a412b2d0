// The validator of a run-time schema, and the ways to open a value that the splice shares with it.

import { tableWidth } from "../bytes.js";
import { entry, type Step, within } from "../errors.js";
import { openMap } from "../maps.js";
import {
  boundsOf,
  checkBare,
  checkEmpty,
  countOf,
  notBool,
  presence,
  type Reader,
  readIndex,
  readVariant,
} from "../reader.js";
import { checkDecimal } from "../values/decimal.js";
import { entryLayout, type Field, fieldsOf, type Member, type Named, type Ty } from "./model.js";

/** Checks the size and the depth of a value, if its type has a fixed size. */
export function checkFixed(r: Reader, ty: Ty, at: number, end: number, depth: number): void {
  if (ty.size > 0) r.fixed(at, end, ty.size, depth + ty.levels - 1, "");
}

/** Tells whether an optional has a value, which then lies between `at + 1` and `end`. */
export function openOptional(r: Reader, ty: Ty, at: number, end: number): boolean {
  return ty.size > 0 ? presence(r, at, ty.size, "") === 1 : r.some(at, end, "");
}

/**
 * Checks the `count` entries of an open tuple or list, and returns `boundsOf(r, depth)`, in which the
 * variable-size part n lies between the items n and n + 1.
 */
function cut(
  r: Reader,
  at: number,
  end: number,
  fixed: number,
  count: number,
  depth: number,
): Uint32Array {
  const width = tableWidth(end - at);
  const table = end - count * width;
  const bounds = boundsOf(r, depth, count + 2);
  bounds[0] = at + fixed;
  bounds[count + 1] = table;
  for (let index = 0, from = at + fixed; index < count; index++) {
    bounds[index + 1] = from = r.elementEnd(at, table, width, index, from);
  }
  return bounds;
}

/** Opens a list or array of `inner`, and returns the count of its elements. */
export function openList(r: Reader, inner: Ty, at: number, end: number, depth: number): number {
  r.enter(depth, at);
  if (inner.size > 0) return countOf(at, end, inner.size);
  const count = r.list(at, end, depth);
  cut(r, at, end, 0, count, depth);
  return count;
}

/** Opens a tuple, and returns the bounds of its variable-size fields. */
export function openTuple(
  r: Reader,
  ty: Named,
  at: number,
  end: number,
  depth: number,
): Uint32Array {
  r.enter(depth, at);
  if (ty.members.length === 0) checkEmpty(r, at);
  if (ty.variable === 0) return boundsOf(r, depth);
  r.tuple(at, end, ty.head, ty.variable - 1);
  return cut(r, at, end, ty.head, ty.variable - 1, depth);
}

export function fieldStart(field: Field, at: number, bounds: Uint32Array): number {
  return field.ty.size > 0 ? at + field.place : bounds[field.place]!;
}

export function fieldEnd(field: Field, at: number, bounds: Uint32Array): number {
  return field.ty.size > 0 ? at + field.place + field.ty.size : bounds[field.place + 1]!;
}

/** Opens an enum's value, and returns its variant. Any payload lies from `at + ty.head` on. */
export function openEnum(r: Reader, ty: Named, at: number, end: number, depth: number): Member {
  const count = ty.members.length;
  const variant =
    ty.members[ty.size > 0 ? readIndex(r, at, count, "") : readVariant(r, at, end, count)]!;
  if (variant.ty) r.enter(depth, at);
  else checkBare(at + ty.head, end, variant.name);
  return variant;
}

/** Throws a fault unless the bytes between `at` and `end` are a value of `ty`. */
export function validate(
  r: Reader,
  ty: Ty,
  at: number,
  end: number,
  depth: number,
  step: Step,
): void {
  try {
    checkFixed(r, ty, at, end, depth);
    switch (ty.kind) {
      case "bool":
        if (r.bytes[at]! > 1) notBool(r, at, "");
        break;
      case "decimal":
        checkDecimal(r, at, ty.precision, "");
        break;
      case "string":
        r.checkString(at, end, "");
        break;
      case "optional":
        if (openOptional(r, ty, at, end)) validate(r, ty.inner, at + 1, end, depth, "");
        break;
      case "list":
      case "array": {
        const { inner } = ty;
        const count = openList(r, inner, at, end, depth);
        if (inner.kind === "integer" || inner.kind === "float") break;
        const bounds = boundsOf(r, depth);
        for (let index = 0, from = at; index < count; index++) {
          const to = inner.size > 0 ? from + inner.size : bounds[index + 1]!;
          validate(r, inner, from, to, depth + 1, index);
          from = to;
        }
        break;
      }
      case "map": {
        const count = openMap(r, at, end, entryLayout(ty), depth);
        const bounds = boundsOf(r, depth);
        for (let side = 0; side < 2 * count; side++) {
          const inner = side % 2 === 0 ? ty.key : ty.inner;
          validate(r, inner, bounds[2 * side]!, bounds[2 * side + 1]!, depth + 1, entry(side >> 1));
        }
        break;
      }
      case "tuple": {
        const bounds = openTuple(r, ty, at, end, depth);
        for (const field of fieldsOf(ty)) {
          const from = fieldStart(field, at, bounds);
          validate(r, field.ty, from, fieldEnd(field, at, bounds), depth + 1, field.name);
        }
        break;
      }
      case "enum": {
        const variant = openEnum(r, ty, at, end, depth);
        if (variant.ty) validate(r, variant.ty, at + ty.head, end, depth + 1, variant.name);
        break;
      }
      default:
      // Any bytes are a value of the other types.
    }
  } catch (error) {
    throw within(error, step);
  }
}
