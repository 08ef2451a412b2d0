// A uuid is its text, such as `00112233-4455-6677-8899-aabbccddeeff`.

import { Fault, misfit, type Step } from "../errors.js";
import { unitAt } from "../text.js";

/** Where the two digits of each byte start in the text. */
const PLACES = [0, 2, 4, 6, 9, 11, 14, 16, 19, 21, 24, 26, 28, 30, 32, 34];
const HYPHEN = 0x2d;
const HEX = /* @__PURE__ */ Uint8Array.from("0123456789abcdef", (digit) => digit.charCodeAt(0));
const codes = /* @__PURE__ */ Array.from({ length: 36 }, () => HYPHEN);

/** The value of each ASCII character as a hex digit, or -1. */
const DIGITS = /* @__PURE__ */ Int8Array.from({ length: 128 }, (_, code) => {
  const digit = parseInt(String.fromCharCode(code), 16);
  return digit >= 0 ? digit : -1;
});

export function peekUuid(bytes: Uint8Array, at: number): string {
  for (let index = 0; index < 16; index++) {
    const byte = bytes[at + index]!;
    const place = PLACES[index]!;
    codes[place] = HEX[byte >> 4]!;
    codes[place + 1] = HEX[byte & 15]!;
  }
  return String.fromCharCode.apply(null, codes);
}

export function putUuid(data: DataView, at: number, text: string, step: Step): void {
  if (typeof text !== "string") throw misfit("a uuid as a string", text, step);
  // This becomes negative at the first character that is wrong.
  let all =
    text.length === 36 &&
    unitAt(text, 8) === HYPHEN &&
    unitAt(text, 13) === HYPHEN &&
    unitAt(text, 18) === HYPHEN &&
    unitAt(text, 23) === HYPHEN
      ? 0
      : -1;
  for (let index = 0; index < 16 && all >= 0; index++) {
    const high = unitAt(text, PLACES[index]!);
    const low = unitAt(text, PLACES[index]! + 1);
    const byte = (high | low) < 128 ? (DIGITS[high]! << 4) | DIGITS[low]! : -1;
    all |= byte;
    data.setUint8(at + index, byte);
  }
  if (all < 0) {
    throw new Fault("value", "expected a uuid of 8-4-4-4-12 hex digits, found other text", step);
  }
}
