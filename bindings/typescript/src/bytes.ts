// Helpers for arrays of bytes.

/** The order of the bytes in a typed array's elements. */
export const IS_LITTLE_ENDIAN = new Uint8Array(Uint16Array.of(1).buffer)[0] === 1;

/** Tells whether `value` is a `Uint8Array`, of this realm or another. */
export function isBytes(value: unknown): value is Uint8Array {
  return value instanceof Uint8Array || tagOf(value) === "Uint8Array";
}

/** Returns the name of a built-in class, which is the same in every realm. */
export function tagOf(value: unknown): unknown {
  return (value as { [Symbol.toStringTag]?: unknown } | undefined)?.[Symbol.toStringTag];
}

export function dataOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function fromHex(hex: string): Uint8Array {
  return new Uint8Array(hex.length / 2).map((_, at) => parseInt(hex.slice(2 * at, 2 * at + 2), 16));
}

// A `DataView` costs more to make than most fields cost to read, so these do without one.

export function peekU16(bytes: Uint8Array, at: number): number {
  return bytes[at]! | (bytes[at + 1]! << 8);
}

export function peekI32(bytes: Uint8Array, at: number): number {
  return bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24);
}

export function peekU32(bytes: Uint8Array, at: number): number {
  return peekI32(bytes, at) >>> 0;
}

/** Returns the width of the entries in the table of a value that has `size` bytes in all. */
export function tableWidth(size: number): number {
  return size <= 0xff ? 1 : size <= 0xffff ? 2 : 4;
}

/** Returns the width that a writer gives to `count` entries after `content` bytes. */
export function widthToWrite(content: number, count: number): number {
  return content + count <= 0xff ? 1 : content + 2 * count <= 0xffff ? 2 : 4;
}

export function peekEntry(bytes: Uint8Array, at: number, width: number): number {
  return width === 1 ? bytes[at]! : width === 2 ? peekU16(bytes, at) : peekU32(bytes, at);
}
