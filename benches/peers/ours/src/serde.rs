//! `tuplewire-serde`: `Codec` on the very structs that postcard gets.
//!
//! Only the order has structs of its own, since a plain integer is not a decimal.

use std::collections::BTreeMap;
use std::hint::black_box;

use bench_workloads::{JsonStructs, Library, Text, Touch, Workload, model, touch_as, touch_tuples};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tuplewire::{Codec, Decimal, Micros, Schema, Timestamp, Uuid};

use crate::convert::Convert;

/// A workload and the structs that stand for it.
pub trait Root {
    type Owned: Serialize + DeserializeOwned + PartialEq;
    type Borrowed<'a>: Deserialize<'a>;
    fn owned(&self) -> Self::Owned;
    fn checksum(borrowed: &Self::Borrowed<'_>) -> u64;
}

macro_rules! roots {
    ($($name:ident),*) => {$(
        impl Root for model::$name {
            type Owned = Self;
            type Borrowed<'a> = <Self as Workload>::Borrowed<'a>;

            fn owned(&self) -> Self {
                self.clone()
            }

            #[inline]
            fn checksum(borrowed: &<Self as Root>::Borrowed<'_>) -> u64 {
                borrowed.touch()
            }
        }
    )*};
}

roots!(Log, Player, Contacts, Post, Grid, Quote, Tick, Mesh, LogBatch);

pub struct Serde {
    codec: Codec,
    buffer: Vec<u8>,
}

impl Serde {
    pub fn new(schema: &Schema) -> Self {
        Self { codec: Codec::new(schema), buffer: Vec::new() }
    }
}

impl<W: Root> Library<W> for Serde {
    const NAME: &'static str = "tuplewire-serde";
    type Value = W::Owned;

    fn value(message: &W) -> W::Owned {
        message.owned()
    }

    #[inline]
    fn pack(&mut self, value: &W::Owned) -> &[u8] {
        self.buffer.clear();
        self.codec.pack_into(value, &mut self.buffer).unwrap();
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(&self.codec.unpack::<W::Borrowed<'_>>(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        W::checksum(&self.codec.unpack(bytes).unwrap())
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W::Owned {
        self.codec.unpack(bytes).unwrap()
    }
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Order<S = String, M = BTreeMap<S, S>> {
    id: u64,
    placed: Timestamp<Micros>,
    side: model::Side,
    limit: Option<Decimal<18, 4>>,
    customer: Customer<S>,
    lines: Vec<Line<S>>,
    tags: M,
    source: S,
    revision: u16,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Customer<S> {
    id: Uuid,
    name: S,
    region: S,
    email: Option<S>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Line<S> {
    sku: S,
    qty: u32,
    price: Decimal<18, 4>,
}

impl Root for model::Order {
    type Owned = Order<String>;
    type Borrowed<'a> = Order<&'a str>;

    fn owned(&self) -> Order<String> {
        let model::Customer { id, name, region, email } = self.customer.clone();
        let line = |line: &model::Line| Line {
            sku: line.sku.clone(),
            qty: line.qty,
            price: line.price.convert(),
        };
        Order {
            id: self.id,
            placed: self.placed.convert(),
            side: self.side,
            limit: self.limit.convert(),
            customer: Customer { id: id.convert(), name, region, email },
            lines: self.lines.iter().map(line).collect(),
            tags: self.tags.clone(),
            source: self.source.clone(),
            revision: self.revision,
        }
    }

    #[inline]
    fn checksum(borrowed: &Order<&str>) -> u64 {
        Touch::<Serde>::touch(borrowed)
    }
}

touch_as! {
    Serde;
    Timestamp<Micros> => |time| time.count() as u64;
    Decimal<18, 4> => |number| number.mantissa() as u64;
    Uuid => |id| Touch::<Serde>::touch(&uuid::Uuid::from_bytes(id.to_bytes()));
}

touch_tuples! {
    Serde, fields;
    [S, M] Order<S, M> { id, placed, side, limit, customer, lines, tags, source, revision }
    [S] Customer<S> { id, name, region, email }
    [S] Line<S> { sku, qty, price }
}

impl<S: Touch<Serde>> Touch for Order<S> {
    fn touch(&self) -> u64 {
        Touch::<Serde>::touch(self)
    }
}

// The JSON of an order has decimals and a timestamp, which the model's integers cannot read.
impl JsonStructs for Order {
    type Owned = Self;
    type Borrowed<'a> = Order<Text<'a>>;
}
