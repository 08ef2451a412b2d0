//! Cases that are no library's four operations: `unpack_into`, `memcpy`, paths, fold and scaling.

use std::hint::black_box;

use bench_workloads::model::{Log, LogBatch, Mesh, Order, Tick};
use bench_workloads::task::{Run, each, task};
use bench_workloads::{Case, Library, Workload, for_each_main_workload};
use tuplewire::dynamic::{Builder, Data, Slot, TupleSlots, Value};
use tuplewire::prelude::*;
use tuplewire::{Blob, Error, Fold, Schema, json};

use crate::generated::{Generated, Root};
use crate::schema;

#[inline]
pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    for_each_main_workload!(add_unpack_into(cases));
    cases.extend([memcpy::<Tick>(), memcpy::<Mesh>(), memcpy::<LogBatch>()]);
    cases.extend(fold());
    cases.extend([path("100B", 1), path("10MB", 100_000)]);
    cases.extend([scale("1x", 1_000), scale("10x", 10_000)]);
}

pub fn blobs<W: Root>(messages: &[W]) -> Vec<Vec<u8>> {
    messages.iter().map(|message| message.convert().pack().unwrap()).collect()
}

pub fn to_json(schema: &Schema, blob: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    json::Printer::new().write_into(schema.view(blob).unwrap(), &mut text).unwrap();
    text
}

/// Returns `messages` as JSON Lines and as a stream of blobs.
pub fn json_lines_and_blobs<W: Workload + Root>(messages: &[W]) -> (Vec<u8>, Vec<u8>) {
    let (schema, blobs) = (schema(W::TYPE), blobs(messages));
    let lines = blobs.iter().flat_map(|blob| [to_json(&schema, blob), b"\n".into()]);
    (lines.flatten().collect(), blobs.concat())
}

/// Unpacks each message into the value that held the one before.
fn add_unpack_into<W: Workload + Root>(cases: &mut Vec<Box<dyn Case>>) {
    cases.push(task([W::NAME, "tuplewire"], &["unpack-into"], W::SET_LEN, |set| {
        let messages = W::set(set);
        let (blobs, mut value) = (blobs(&messages), messages[0].convert());
        for (message, blob) in messages.iter().zip(&blobs) {
            W::Owned::unpack_into(&mut value, blob).unwrap();
            assert!(value == message.convert(), "{}: unpacked another value", W::NAME);
        }
        each(blobs, move |blob, _| {
            W::Owned::unpack_into(&mut value, blob).unwrap();
            black_box(&value);
        })
    }));
}

/// Copies as many bytes as tuplewire's blob has.
fn memcpy<W: Workload + Root>() -> Box<dyn Case> {
    task([W::NAME, "memcpy"], &["pack"], W::SET_LEN, |set| {
        each(blobs(&W::set(set)), |blob, buffer| buffer.extend_from_slice(blob))
    })
}

/// An order to a `market.Routed` and back, by `Fold` and by rebuilding every value.
#[inline]
fn fold() -> [Box<dyn Case>; 2] {
    fn checked(set: u64, mut both_ways: impl FnMut(&[u8], &mut Vec<u8>) + 'static) -> (usize, Run) {
        let orders = blobs(&Order::set(set));
        for order in &orders {
            let mut back = Vec::new();
            both_ways(order, &mut back);
            assert!(back == *order, "an order came back changed");
        }
        each(orders, both_ways)
    }
    let schemas = || ["market.Order", "market.Routed", "market.Detail"].map(schema);
    [
        task([Order::NAME, "tuplewire"], &["fold-unfold"], Order::SET_LEN, move |set| {
            let [order, routed, detail] = schemas();
            let fold = Fold::new(&order, &routed, "payload", &detail).unwrap();
            let mut folded = Vec::new();
            checked(set, move |blob, back| {
                folded.clear();
                fold.fold_into(Blob::parse(blob).unwrap(), &mut folded).unwrap();
                fold.unfold_into(Blob::parse(&folded).unwrap(), back).unwrap();
            })
        }),
        task([Order::NAME, "re-encode"], &["fold-unfold"], Order::SET_LEN, move |set| {
            let mut by_hand = ReEncode::new(schemas());
            checked(set, move |blob, back| by_hand.both_ways(blob, back).unwrap())
        }),
    ]
}

/// What `Fold` does, with dynamic values and builders alone.
struct ReEncode {
    schemas: [Schema; 3],
    builders: [Builder; 3],
    payload: Vec<u8>,
    folded: Vec<u8>,
}

impl ReEncode {
    fn new(schemas: [Schema; 3]) -> Self {
        let builders = schemas.each_ref().map(Builder::new);
        Self { schemas, builders, payload: Vec::new(), folded: Vec::new() }
    }

    fn both_ways(&mut self, blob: &[u8], back: &mut Vec<u8>) -> Result<(), Error> {
        let ([order, routed, detail], [to_order, to_routed, to_detail]) =
            (&self.schemas, &self.builders);
        self.payload.clear();
        self.folded.clear();

        // An order's nine fields are four of the router's, the detail's three, and two more.
        let wide = order.view(blob)?;
        to_detail
            .pack_into(&mut self.payload, |root| root.tuple(|to| copy_fields(wide, 4..7, to)))?;
        to_routed.pack_into(&mut self.folded, |root| {
            root.tuple(|to| {
                copy_fields(wide, 0..4, to)?;
                copy_fields(wide, 7..9, to)?;
                to.set("payload", &self.payload)
            })
        })?;

        let carrier = routed.view(&self.folded)?;
        let inner = detail.view(carrier.field("payload").and_then(|it| it.as_bytes()).unwrap())?;
        to_order.pack_into(back, |root| {
            root.tuple(|to| {
                copy_fields(carrier, 0..4, to)?;
                copy_fields(inner, 0..3, to)?;
                copy_fields(carrier, 4..6, to)
            })
        })
    }
}

fn copy_fields(
    tuple: Value<'_, '_>,
    range: std::ops::Range<usize>,
    to: &mut TupleSlots<'_, '_, '_>,
) -> Result<(), Error> {
    let Data::Tuple(fields) = tuple.get() else { unreachable!("a root is a tuple") };
    let mut fields = fields.take(range.end).skip(range.start);
    fields.try_for_each(|(name, field)| to.with(name, |slot| copy(field, slot)))
}

/// Decodes a value down to its scalars and encodes those.
fn copy(value: Value<'_, '_>, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
    match value.get() {
        Data::Null => slot.null(),
        Data::Unsigned(number) => slot.set(number),
        Data::Timestamp(count, _) => slot.set(count),
        Data::Decimal(mantissa, scale) => slot.decimal(mantissa, scale),
        Data::Uuid(id) => slot.set(id),
        Data::String(text) | Data::Variant(text, None) => slot.set(text),
        Data::Tuple(fields) => slot.tuple(|to| copy_fields(value, 0..fields.len(), to)),
        Data::List(mut items) => {
            slot.list(|to| items.try_for_each(|item| to.with(|slot| copy(item, slot))))
        }
        Data::Map(mut entries) => slot.map(|to| {
            entries.try_for_each(|(key, value)| to.with(key.as_str(), |slot| copy(value, slot)))
        }),
        _ => unreachable!("an order has no such type"),
    }
}

/// From the bytes of a blob of `rows` equal rows to a string in the middle row.
#[inline]
fn path(size: &'static str, rows: usize) -> Box<dyn Case> {
    const LOOK_UPS: u64 = 1000;
    task(["path", size], &["get"], LOOK_UPS, move |_| {
        let text = || "x".repeat(20);
        let row = Log {
            identity: text(),
            user: text(),
            date: text(),
            request: text(),
            ..Log::generate(0)
        };
        let blob = blobs(&[LogBatch { rows: vec![row; rows] }]).remove(0);
        let path = schema(LogBatch::TYPE).path(&format!("rows[{}].user", rows / 2)).unwrap();
        let bytes = blob.len() * LOOK_UPS as usize;
        let run = move |_: &str| {
            for _ in 0..LOOK_UPS {
                let found = path.get(Blob::parse(black_box(&blob)).unwrap()).unwrap();
                assert_eq!(found.and_then(|user| user.as_str()).map(str::len), Some(20));
            }
        };
        (bytes, Box::new(run))
    })
}

/// The same 10,000 rows in messages of `rows` each.
#[inline]
fn scale(size: &'static str, rows: usize) -> Box<dyn Case> {
    const OPERATIONS: &[&str] = &["pack", "validate", "read", "unpack", "from-json", "to-json"];
    task(["scale", size], OPERATIONS, (10_000 / rows) as u64, move |set| {
        let all: Vec<_> = (0..10).flat_map(|part| Log::set(10 * set + part)).collect();
        let batches: Vec<_> =
            all.chunks(rows).map(|rows| LogBatch { rows: rows.to_vec() }).collect();
        let schema = schema(LogBatch::TYPE);
        let parser = json::Parser::new(&schema);
        let blobs = blobs(&batches);
        let texts: Vec<_> = blobs.iter().map(|blob| to_json(&schema, blob)).collect();
        let values: Vec<_> = batches.iter().map(<Generated>::value).collect();
        let bytes = blobs.iter().map(Vec::len).sum();
        let (mut generated, mut buffer) = (<Generated>::default(), Vec::new());
        let run = move |operation: &str| {
            let library = &mut generated;
            for ((value, blob), text) in values.iter().zip(&blobs).zip(&texts) {
                buffer.clear();
                match operation {
                    "pack" => _ = black_box(Library::<LogBatch>::pack(library, value)),
                    "validate" => Library::<LogBatch>::validate(library, blob),
                    "read" => _ = black_box(Library::<LogBatch>::read(library, blob)),
                    "unpack" => _ = black_box(Library::<LogBatch>::unpack(library, blob)),
                    "from-json" => parser.pack_into(text, &mut buffer).unwrap(),
                    _ => json::Printer::new()
                        .write_into(schema.view(blob).unwrap(), &mut buffer)
                        .unwrap(),
                }
                black_box(&buffer);
            }
        };
        (bytes, Box::new(run))
    })
}
