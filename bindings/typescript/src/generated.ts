/** What generated code calls. It is for no other use, and `generatedFor` guards its changes. */

export { peekI32, peekU16, peekU32, tableWidth } from "./bytes.js";
export * from "./checks.js";
export { entry, misfit, type Step, within } from "./errors.js";
export { peekI64, peekU64, putI64, putU64, readI64, readU64 } from "./integers.js";
export * from "./linking.js";
export { type EntryLayout, openMap, sortedKeys, withinEntry } from "./maps.js";
export {
  allBelow,
  allOptional,
  BOOLS,
  boundsOf,
  checkBare,
  checkEmpty,
  notBool,
  notWhole,
  presence,
  type Reader,
  readIndex,
  readVariant,
} from "./reader.js";
export { peekString } from "./text.js";
export {
  fixedType,
  type InitOf,
  type Type,
  variableType,
  unpackFixedView,
  unpackView,
  type ViewOf,
} from "./type.js";
export { checkDecimal, Decimal, peekDecimal, putDecimal, readDecimal } from "./values/decimal.js";
export {
  CalendarDate,
  Duration,
  putDate,
  putDuration,
  putTimestamp,
  Timestamp,
} from "./values/time.js";
export { peekUuid, putUuid } from "./values/uuid.js";
export * from "./views.js";
export { writeBytes, type Writer } from "./writer.js";
