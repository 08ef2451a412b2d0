// Generated code for awkward schemas. The script has already had the compiler and the linter check it.

import assert from "node:assert/strict";
import { test } from "node:test";

import { generatedFor } from "tuplewire/generated";
import { Migrator } from "tuplewire/migrate";

import { Customer } from "./generated/common.js";
import { Sale } from "./generated/first.js";
import { Order as Importing } from "./generated/importing.js";
import * as large from "./generated/large.js";
import { Order } from "./generated/market.js";
import * as names from "./generated/names.js";
import { Deal } from "./generated/renamed.js";
import { changed, ORDER, refuses } from "./support.js";

const MEMBERS = {
  constructor: 1,
  unpack: "u",
  class: 2,
  "two words": "w",
  "a\"b\\c'": 3,
  0: 4,
  "#bytes": 5,
};

test("a field that every object inherits is an ordinary field", () => {
  const given = { ...MEMBERS, ["__proto__"]: "p" };
  const blob = names.Members.pack(given);
  const [owned, view] = [names.Members.unpack(blob), names.Members.view(blob)];
  assert.equal(Object.getPrototypeOf(owned), Object.prototype);
  for (const [name, value] of Object.entries(given)) {
    assert.deepEqual([owned[name], view[name]], [value, value]);
  }
  assert.deepEqual(view.unpack_(), owned);
  assert.deepEqual(names.Members.pack(view), blob);

  const { __proto__, hasOwnProperty, toString, valueOf } = names.Members.create(MEMBERS);
  assert.deepEqual([__proto__, hasOwnProperty, valueOf], [null, null, 7]);
  assert.equal(toString, '*/ "\\ \u2028 \n ${x} 🦀');
  refuses(
    () => names.Members.pack({}),
    "value",
    "Members.constructor: expected a u8, found undefined",
  );
});

test("variants and types may have any name", () => {
  for (const name of ["__proto__", "constructor", "it's", 'a"b']) {
    assert.equal(names.Cases.create(name), name);
  }
  const entries = new Map([["k", { items: [1], more: [["a"]] }]]);
  const value = { case: "default", value: { entries } };
  assert.deepEqual(names.Loaded.create(value), value);
  const exported = ["class_", "tw_", "Map", "names_a_Id", "ThingView"].map((it) => names[it].name);
  assert.deepEqual(exported, [
    "names.class",
    "names.tw",
    "names.Map",
    "names.a.Id",
    "names.ThingView",
  ]);
  assert.ok(
    names.Thing.view(names.Thing.pack({ a: { a: 1 }, b: { a: 2 } })) instanceof names.ThingView_,
  );
});

test("very wide types and long chains work", () => {
  const wide = large.Wide.create({ f1200: null, n7: 7 });
  assert.deepEqual([wide.f1, wide.f1200, wide.n7, wide.n8], ["é", null, 7, null]);
  assert.deepEqual(large.Wide.view(large.Wide.pack(wide)).unpack(), wide);
  assert.equal(large.Wide.view(large.Wide.pack(wide)).f1199, "é");
  const blob = large.Wide.pack(wide);
  for (const read of [large.Wide.unpack, large.Wide.view]) {
    refuses(() => read(changed(blob, blob.length - 1, 0)), "corrupt", "a table entry");
  }
  assert.equal(large.Plain.create("v2500"), "v2500");
  assert.deepEqual(large.Loaded.create({ case: "v300", value: 9 }), { case: "v300", value: 9 });
  assert.deepEqual(new Migrator(large.Link2).unpackBatch(large.Link1.packSchema()), []);
});

test("lines with very long names are broken in places that keep their meaning", () => {
  const long = "Long".repeat(30);
  const row = { [`${long} a`]: [null, `${long}A`], [`${long} b`]: 1, constructor: [[null]] };
  const value = { case: `${long}A`, value: row };
  const type = large[`${long}Choice`];
  const whole = type.create(value);
  assert.deepEqual(whole.value, { ...row, [`${long} c`]: "c", [`${long} d`]: null });
  assert.deepEqual([...type.view(type.pack(value)).value[`${long} a`]], [null, `${long}A`]);
});

test("a rename changes the code, and no byte", () => {
  const sale = { sku: "tea", px: 3, desk: "" };
  const blob = Deal.pack({ ...sale, direction: "purchase" });
  assert.deepEqual(Sale.unpack(blob), { ...sale, side: "buy" });
});

test("a type of another module is used from there", () => {
  const blob = Importing.pack(ORDER);
  assert.deepEqual(blob, Order.pack(ORDER));
  assert.deepEqual(Importing.unpack(blob), ORDER);
  assert.equal(Importing.canonical(), Order.canonical());
  const own = Customer.view(Customer.pack(ORDER.customer));
  assert.equal(Importing.view(blob).customer.constructor, own.constructor);
  assert.equal(Importing.view(blob).lines.at(0).sku, "tea");
});

test("code for another version of a type or of the runtime fails as it is loaded", async () => {
  await assert.rejects(import("./generated/stale.js"), /for shop\.Side@.* generate it again/);
  assert.throws(() => generatedFor(0), /generate it again/);
});
