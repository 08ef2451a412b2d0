import assert from "node:assert/strict";
import { isUtf8 } from "node:buffer";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

import { CalendarDate, Decimal, Duration, Timestamp } from "tuplewire";

import { Order } from "./generated/market.js";
import {
  Color,
  Data,
  Empty,
  Lists,
  Numbers,
  Pair,
  Shape,
  Sparse,
  SparseLists,
  Text,
  Times,
} from "./generated/values.js";
import { blobOf, dice, ORDER, refuses } from "./support.js";

const NUMBERS = { a: 0, b: 0, c: 0, d: 0n, e: 0n, f: 0, g: 0, h: false };

test("no number is rounded, wrapped or coerced", () => {
  const misfits = {
    a: [256, -1, 1.5, "1", 1n, null, undefined, NaN, true, { valueOf: () => 1 }, Symbol()],
    b: [32768, -32769],
    c: [2 ** 32, -1, Infinity],
    d: [2n ** 64n, -1n, -1, 2 ** 53, 0.5, "1"],
    e: [2n ** 63n, -(2n ** 63n) - 1n, -(2 ** 53)],
    f: [0.1, 2 ** 24 + 1, 1e39, 1n],
    g: [1n, "1"],
    h: [0, 1, "true", null],
  };
  for (const [name, values] of Object.entries(misfits)) {
    for (const value of values) {
      const error = refuses(() => Numbers.pack({ ...NUMBERS, [name]: value }), "value");
      assert.equal(error.path, `values.Numbers.${name}`);
    }
  }
  refuses(() => Numbers.pack({ ...NUMBERS, f: 0.1 }), "value", "Math.fround");
  refuses(() => Numbers.pack({ ...NUMBERS, d: 2 ** 53 }), "value", "use a bigint");
  const edges = { ...NUMBERS, d: 2 ** 53 - 1, e: 1 - 2 ** 53, f: NaN, g: -0 };
  assert.deepEqual(Numbers.create(edges), { ...edges, d: 2n ** 53n - 1n, e: 1n - 2n ** 53n });
});

test("an error has the path of the value", () => {
  const lines = [ORDER.lines[0], { ...ORDER.lines[1], qty: -1 }];
  const error = refuses(() => Order.packBatch([ORDER, { ...ORDER, lines }]), "value");
  assert.equal(error.message, "market.Order[1].lines[1].qty: expected a u32, found -1");
  refuses(() => Lists.pack({ byName: new Map([["a", 300]]) }), "value", 'Lists.byName["a"]: ');
  refuses(() => Shape.pack({ case: "named", value: {} }), "value", "Shape.named.text: ");
});

test("a container of the wrong kind is refused", () => {
  const misfits = [
    { words: "text" },
    { words: new Set(["a"]) },
    { words: new Array(1) },
    { words: null },
    { flags: new DataView(new ArrayBuffer(1)) },
    { pair: [1] },
    { byName: { a: 1 } },
    { byName: new Map([[1, 1]]) },
    { byName: new Map([[Symbol(), 1]]) },
    { byNumber: new Map([[NaN, ""]]) },
    { byNumber: new Map().set(1, "").set(1n, "") },
    [],
    null,
  ];
  for (const value of misfits) refuses(() => Lists.pack(value), "value");
  refuses(() => Data.pack({ data: [1] }), "value", "Uint8Array");
  refuses(() => Color.pack("blue"), "value", 'no variant "blue"');
  refuses(() => Shape.pack("nothing"), "value");
  refuses(() => Shape.pack({ case: "toString" }), "value", "no variant");
  refuses(() => Shape.pack({ case: "nothing", value: 1 }), "value", "no payload");
});

test("typed arrays, and values of another realm, are packed", () => {
  assert.deepEqual(Lists.create({ pair: Float32Array.of(0.1, 2) }).pair, [Math.fround(0.1), 2]);
  const [byName, data] = runInNewContext("[new Map([['a', 1]]), Uint8Array.of(7)]");
  assert.deepEqual(Lists.create({ byName }).byName, new Map([["a", 1]]));
  assert.deepEqual(Data.create({ data }), { data: Uint8Array.of(7) });
  assert.deepEqual(Empty.create({}), {});
});

test("text survives at every length and in every script", () => {
  const roll = dice(1);
  const letters = [
    "a",
    "\0",
    "\x7f",
    "é",
    "\u07ff",
    "\u0800",
    "\ufeff",
    "\uffff",
    "🦀",
    "\u{10ffff}",
  ];
  for (const length of [...Array(70).keys(), 320, 321, 511, 512, 513, 4095, 4096, 4097, 40_000]) {
    const words = [1, 3, letters.length, 1].map((kinds) =>
      Array.from({ length }, () => letters[roll(kinds)]).join(""),
    );
    words.push(`\ufeff${words[0]}`);
    const blob = Lists.pack({ words });
    assert.deepEqual(Lists.unpack(blob).words, words);
    assert.deepEqual([...Lists.view(blob).words], words);
  }
  for (const text of ["\ud800", "a\udc00", `${"x".repeat(99)}\ud83e`, "\udd80\ud83e"]) {
    refuses(() => Text.pack({ text }), "value", "lone surrogate");
  }
});

test("a bad byte is found wherever it lies in a run of ASCII strings", () => {
  const words = [0, 1, 7, 8, 9, 300, 3, 30].map((length) => "x".repeat(length));
  const blob = Lists.pack({ words });
  const start = blob.indexOf(0x78, 16);
  for (let offset = start; offset < start + words.join("").length; offset++) {
    for (const read of [Lists.unpack, Lists.view]) {
      read(blob);
      assert.throws(() => read(blob.with(offset, 0x80)), { kind: "corrupt", offset });
    }
  }
});

test("a character survives where long text is cut into pieces to be encoded", () => {
  for (let length = 16_378; length <= 16_386; length++) {
    for (const end of ["é", "\uffff", "🦀", "🦀".repeat(9000)]) {
      const text = "x".repeat(length) + end + "x".repeat(length - 4) + end;
      assert.deepEqual(Buffer.from(Text.pack({ text })), blobOf(Text, Buffer.from(text)));
    }
  }
});

test("a tuple's table widens where its value passes 255 bytes", () => {
  const sizes = [253, 254].map((length) => {
    const value = { first: "x".repeat(length), second: "", third: null };
    assert.deepEqual(Pair.create(value), value);
    return Pair.pack(value).length - 16;
  });
  assert.deepEqual(sizes, [255, 258]);
});

test("adjacent strings cannot share a character", () => {
  for (const read of [Pair.unpack, Pair.view]) {
    assert.equal(read(blobOf(Pair, [0xc3, 0xa9, 2, 2])).first, "é");
    refuses(() => read(blobOf(Pair, [0xc3, 0xa9, 1, 2])), "corrupt", "first: expected UTF-8");
    refuses(() => read(blobOf(Pair, [0xc3, 0xa9, 0, 1])), "corrupt", "second: expected UTF-8");
  }
});

test("a bad byte is found wherever it lies among nulls or bools", () => {
  const check = (type, value, size) => {
    const blob = type.pack(value);
    for (const read of [type.unpack, type.view]) {
      read(blob);
      for (let at = 16; at < 16 + size; at++) {
        for (const byte of [2, 0x80, 0xff]) refuses(() => read(blob.with(at, byte)), "corrupt");
      }
    }
  };
  check(Sparse, {}, 2 + 3 + 5 + 9 + 17);
  const empty = { a: [], b: [], c: [], d: [], e: [] };
  for (const [name, size] of Object.entries({ a: 2, b: 3, c: 5, d: 9, e: 1 })) {
    for (const count of size === 1 ? [1, 7, 16, 17, 25, 33] : [1, 2, 3, 4]) {
      const list = Array(count).fill(size === 1 ? false : null);
      check(SparseLists, { ...empty, [name]: list }, count * size);
    }
  }
});

test("exactly the byte sequences that Node takes for UTF-8 are read", () => {
  const bytes = [0, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1];
  bytes.push(0xec, 0xed, 0xee, 0xef, 0xf0, 0xf1, 0xf3, 0xf4, 0xf5, 0xff);
  const tails = [[], [0x80], [0xbf, 0x80], [0x41], [0x80, 0x41], [0x80, 0x80, 0x80]];
  const roll = dice(2);
  for (const first of bytes) {
    for (const second of bytes) {
      for (const tail of tails) {
        const before = Array(roll(24)).fill(0x61);
        const body = Buffer.from([
          ...before,
          first,
          second,
          ...tail,
          ...Array(roll(24)).fill(0x62),
        ]);
        const blob = blobOf(Text, body);
        for (const read of [Text.unpack, Text.view]) {
          if (isUtf8(body)) assert.equal(read(blob).text, body.toString());
          else assert.ok(refuses(() => read(blob), "corrupt").offset >= 16 + before.length);
        }
      }
    }
  }
});

test("times and decimals change their unit or scale only if that is exact", () => {
  const given = { ms: new Timestamp(2000, "us"), ns: new Date(5), price: Decimal.parse("1.500") };
  const { ms, ns, price } = Times.create(given);
  assert.deepEqual([ms, ns], [new Timestamp(2n, "ms"), new Timestamp(5_000_000n, "ns")]);
  assert.deepEqual(price, new Decimal(150n, 2));
  const misfits = {
    ms: [new Timestamp(1, "us"), new Date(NaN), 5, new Duration(1, "ms")],
    ns: [new Date("2300-01-01")],
    span: [new Duration(-1, "ns"), 1n],
    day: [new Date(0), "2026-01-01"],
    price: [Decimal.parse("0.001"), Decimal.parse("-10000000"), 1.5, "1.5"],
    id: ["", "00112233-4455-6677-8899-aabbccddeefg", "00112233-4455-6677-8899_aabbccddeeff", 1],
  };
  misfits.id.push("0011223š-4455-6677-8899-aabbccddeeff");
  for (const [name, values] of Object.entries(misfits)) {
    for (const value of values) refuses(() => Times.pack({ [name]: value }), "value", `.${name}: `);
  }
  const id = "00112233-4455-6677-8899-AABBCCDDEEFF";
  assert.equal(Times.create({ id }).id, id.toLowerCase());
});

test("times and decimals print as the JSON mapping does", () => {
  const printed = [
    [new Timestamp(-1, "us"), '"1969-12-31T23:59:59.999999Z"'],
    [new Timestamp(1, "ns"), '"1970-01-01T00:00:00.000000001Z"'],
    [new Timestamp(-62135596800000, "ms"), '"0001-01-01T00:00:00.000Z"'],
    [new Timestamp(-62135596800001, "ms"), '"-62135596800001"'],
    [new Timestamp(2n ** 63n - 1n, "ms"), '"9223372036854775807"'],
    [new Duration(-5, "us"), "-5"],
    [new Duration(2n ** 53n + 1n, "ns"), '"9007199254740993"'],
    [new CalendarDate(2932896), '"9999-12-31"'],
    [new CalendarDate(2932897), "2932897"],
    [new Decimal(-5n, 3), '"-0.005"'],
    [new Decimal(12n), '"12"'],
  ];
  for (const [value, json] of printed) assert.equal(JSON.stringify(value), json);
  assert.equal(`${new Decimal(150n, 2)}`, "1.50");
  assert.throws(() => new Decimal(9n) < new Decimal(10n), TypeError);
});

test("times and decimals are parsed, compared and converted on request", () => {
  const time = Timestamp.parse("1970-01-01T01:00:00.0000005+01:00");
  assert.deepEqual(time, new Timestamp(500n, "ns"));
  assert.equal(time.compare(new Timestamp(1, "us")), -1);
  assert.deepEqual(new Timestamp(-1, "ns").toDate(), new Date(-1));
  assert.deepEqual(CalendarDate.parse("0050-03-01").toDate(), new Date("0050-03-01"));
  assert.equal(CalendarDate.fromDate(new Date(-1)).compare(new CalendarDate(-1)), 0);
  assert.equal(new Duration(1500, "us").toMilliseconds(), 1.5);
  assert.equal(Decimal.parse("1.5").compare(Decimal.parse("1.50")), 0);
  assert.equal(Decimal.parse("-0.1").toNumber(), -0.1);
  const days = ["2026-02-30T00:00:00Z", "2026-01-01T00:00:00", "2026-01-01T24:00:00Z"];
  for (const text of [...days, "2026-01-01T00:00:60Z", "2026-01-01T00:00:00+25:00", ""]) {
    refuses(() => Timestamp.parse(text), "value");
  }
  for (const text of ["1e3", "", ".", " 1", 0.1]) refuses(() => Decimal.parse(text), "value");
  refuses(() => CalendarDate.parse("2026-13-01"), "value");
  refuses(() => new Timestamp(2 ** 53, "ms"), "value");
  refuses(() => new Timestamp(2n ** 62n, "ms").toDate(), "value");
});

test("views index lists, look keys up, and turn into plain objects", () => {
  const view = Order.view(Order.pack(ORDER));
  assert.deepEqual(view.unpack(), ORDER);
  assert.deepEqual(view.lines.at(-1).unpack(), ORDER.lines[1]);
  assert.deepEqual([view.lines.at(2), view.lines.at(-3)], [undefined, undefined]);
  assert.deepEqual([...view.tags.keys(), ...view.tags.values()], ["～", "🙂", "a", "b"]);
  assert.deepEqual(
    [view.tags.get("🙂"), view.tags.get("x"), view.tags.has("")],
    ["b", undefined, false],
  );
  const { byNumber } = Lists.view(Lists.pack({ byNumber: new Map().set(5, "a").set(-5n, "b") }));
  assert.deepEqual([byNumber.get(-5n), byNumber.has(NaN), byNumber.size], ["b", false, 2]);
  assert.deepEqual(Numbers.view(Numbers.pack(NUMBERS)).unpack(), NUMBERS);
});
