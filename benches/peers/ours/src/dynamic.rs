//! `tuplewire-dynamic`: the builder and the values of a run-time schema.
//!
//! `pack` sets each field by its name. `read` walks a value of any schema, as a bridge would.

use std::collections::BTreeMap;
use std::hint::black_box;

use bench_workloads::model::*;
use bench_workloads::{Library, Touch};
use tuplewire::dynamic::{Builder, Data, Slot, Value};
use tuplewire::{Error, Schema};

pub struct Dynamic {
    schema: Schema,
    builder: Builder,
    buffer: Vec<u8>,
}

impl Dynamic {
    pub fn new(schema: Schema) -> Self {
        Self { builder: Builder::new(&schema), schema, buffer: Vec::new() }
    }
}

impl<W: Root + Clone + PartialEq> Library<W> for Dynamic {
    const NAME: &'static str = "tuplewire-dynamic";
    type Value = W;

    fn value(message: &W) -> W {
        message.clone()
    }

    #[inline]
    fn pack(&mut self, value: &W) -> &[u8] {
        self.buffer.clear();
        self.builder.pack_into(&mut self.buffer, |slot| value.build(slot)).unwrap();
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(self.schema.view(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        checksum(self.schema.view(bytes).unwrap())
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W {
        W::extract(self.schema.view(bytes).unwrap())
    }
}

fn checksum(value: Value<'_, '_>) -> u64 {
    let touch = |value: &dyn Touch| value.touch();
    match value.get() {
        Data::Null => 1,
        Data::Bool(value) => value.into(),
        Data::Unsigned(value) => value,
        Data::Signed(value) | Data::Timestamp(value, _) => value as u64,
        Data::F32(value) => touch(&value),
        Data::F64(value) => touch(&value),
        Data::Decimal(mantissa, _) => mantissa as u64,
        Data::Uuid(id) => touch(&uuid::Uuid::from_bytes(id.to_bytes())),
        Data::String(text) => touch(&text),
        Data::Bytes(bytes) => touch(&bytes),
        Data::Variant(..) => value.encoded()[0].into(),
        Data::Tuple(fields) => fields.fold(0, |sum, (_, field)| sum.wrapping_add(checksum(field))),
        Data::List(items) => {
            items.fold(0, |sum, item| sum.wrapping_add(checksum(item)).wrapping_add(1))
        }
        Data::Map(entries) => entries.fold(0, |sum, (key, value)| {
            sum.wrapping_add(checksum(key)).wrapping_add(checksum(value)).wrapping_add(1)
        }),
        _ => unreachable!("no workload has such a type"),
    }
}

/// A part of a message that can go into a slot and come out of a value.
pub trait Root: Sized {
    fn build(&self, slot: Slot<'_, '_, '_>) -> Result<(), Error>;
    fn extract(value: Value<'_, '_>) -> Self;
}

macro_rules! values {
    ($($($type:ty),+: |$this:ident, $slot:ident| $build:expr, $data:pat => $extract:expr;)*) => {$($(
        impl Root for $type {
            #[inline]
            fn build(&self, $slot: Slot<'_, '_, '_>) -> Result<(), Error> {
                let $this = self;
                $build
            }

            #[inline]
            fn extract(value: Value<'_, '_>) -> Self {
                let $data = value.get() else { unreachable!("the schema has another type") };
                $extract
            }
        }
    )+)*};
}

values! {
    bool: |value, slot| slot.set(*value), Data::Bool(value) => value;
    u8, u16, u32, u64: |value, slot| slot.set(*value), Data::Unsigned(value) => value as Self;
    i8, i16, i32, i64: |value, slot| slot.set(*value),
        (Data::Signed(value) | Data::Timestamp(value, _)) => value as Self;
    f32: |value, slot| slot.set(*value), Data::F32(value) => value;
    f64: |value, slot| slot.set(*value), Data::F64(value) => value;
    String: |text, slot| slot.set(text), Data::String(text) => text.to_owned();
    uuid::Uuid: |id, slot| slot.set(tuplewire::Uuid::from_bytes(*id.as_bytes())),
        Data::Uuid(id) => Self::from_bytes(id.to_bytes());
    BTreeMap<String, String>:
        |map, slot| slot.map(|slots| map.iter().try_for_each(|(key, value)| slots.insert(key, value))),
        Data::Map(entries) => {
            let mut map = Self::new();
            map.extend(entries.map(|(key, value)| (Root::extract(key), Root::extract(value))));
            map
        };
}

macro_rules! enums {
    ($($name:ident $names:expr;)*) => { values! {$(
        $name: |variant, slot| slot.set($names[*variant as usize]), Data::Variant(name, _) => {
            Self::ALL[$names.iter().position(|known| *known == name).unwrap()]
        };
    )*} };
}

enums! {
    Mode ["survival", "creative", "adventure", "spectator"];
    Hull ["boat", "corvette", "frigate", "destroyer", "cruiser", "carrier", "submarine"];
    Tile ["grass", "sand", "water", "rock", "forest", "snow"];
    Side ["buy", "sell"];
}

impl<T: Root> Root for Option<T> {
    #[inline]
    fn build(&self, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
        match self {
            Some(value) => value.build(slot),
            None => slot.null(),
        }
    }

    #[inline]
    fn extract(value: Value<'_, '_>) -> Self {
        (!value.is_null()).then(|| T::extract(value))
    }
}

impl<T: Root> Root for Vec<T> {
    #[inline]
    fn build(&self, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
        slot.list(|slots| self.iter().try_for_each(|item| slots.with(|slot| item.build(slot))))
    }

    #[inline]
    fn extract(value: Value<'_, '_>) -> Self {
        let Data::List(items) = value.get() else { unreachable!("the schema has a list") };
        let mut list = Self::with_capacity(items.len());
        list.extend(items.map(T::extract));
        list
    }
}

/// The way of each field that its Rust type does not tell.
mod way {
    use super::{Data, Error, Slot, Value};

    pub mod bytes {
        use super::{Error, Slot, Value};

        #[inline]
        pub fn build(bytes: &[u8], slot: Slot<'_, '_, '_>) -> Result<(), Error> {
            slot.set(bytes)
        }

        #[inline]
        pub fn extract(value: Value<'_, '_>) -> Vec<u8> {
            value.as_bytes().unwrap().to_vec()
        }
    }

    pub mod price {
        use super::{Error, Slot, Value};

        #[inline]
        pub fn build(mantissa: &i64, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
            slot.decimal((*mantissa).into(), 4)
        }

        #[inline]
        pub fn extract(value: Value<'_, '_>) -> i64 {
            super::optional_price::extract(value).unwrap()
        }
    }

    pub mod optional_price {
        use super::{Data, Error, Slot, Value};

        #[inline]
        pub fn build(price: &Option<i64>, slot: Slot<'_, '_, '_>) -> Result<(), Error> {
            match price {
                Some(price) => super::price::build(price, slot),
                None => slot.null(),
            }
        }

        #[inline]
        pub fn extract(value: Value<'_, '_>) -> Option<i64> {
            if let Data::Decimal(mantissa, _) = value.get() { Some(mantissa as i64) } else { None }
        }
    }
}

macro_rules! tuple {
    ($name:ident $names:tt $generics:tt { $($field:ident),* $(,)? }) => { values! {
        $name: |tuple, slot| slot.tuple(|slots| {
            $(slots.with(stringify!($field), |slot| way!(build $name.$field)(&tuple.$field, slot))?;)*
            Ok(())
        }), Data::Tuple(mut fields) => Self {
            $($field: way!(extract $name.$field)(fields.next().unwrap().1)),*
        };
    } };
}

macro_rules! way {
    ($function:ident Chunk.data) => {
        way::bytes::$function
    };
    ($function:ident Order.limit) => {
        way::optional_price::$function
    };
    ($function:ident Line.price) => {
        way::price::$function
    };
    ($function:ident $name:ident.$field:ident) => {
        Root::$function
    };
}

bench_workloads::for_each_tuple!(tuple);
