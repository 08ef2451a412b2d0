//! The plain messages as the generated and derived types. Nothing here is timed.

use std::collections::BTreeMap;

use bench_workloads::model;
use example_messages::{bench, market};
use tuplewire::{Decimal, Micros, Timestamp, Uuid};

use crate::{derived, from_files};

pub trait Convert<T> {
    fn convert(&self) -> T;
}

macro_rules! values {
    ($($from:ty => $to:ty, |$value:ident| $result:expr;)*) => {$(
        impl Convert<$to> for $from {
            fn convert(&self) -> $to {
                let $value = self;
                $result
            }
        }
    )*};
}

macro_rules! same {
    ($($type:ty),*) => { values! { $($type => $type, |value| Clone::clone(value);)* } };
}

macro_rules! enums {
    ($($module:ident::$name:ident { $($variant:ident),* })*) => {
        enums!(@ $($module::$name { $($variant),* } derived::$name { $($variant),* })*);
    };
    (@ $($module:ident::$name:ident { $($variant:ident),* })*) => {
        values! { $(model::$name => $module::$name, |value| match value {
            $(model::$name::$variant => $module::$name::$variant),*
        };)* }
    };
}

impl<F: Convert<T>, T> Convert<Option<T>> for Option<F> {
    fn convert(&self) -> Option<T> {
        self.as_ref().map(F::convert)
    }
}

impl<F: Convert<T>, T> Convert<Vec<T>> for Vec<F> {
    fn convert(&self) -> Vec<T> {
        self.iter().map(F::convert).collect()
    }
}

same!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, String, BTreeMap<String, String>);

values! {
    i64 => Timestamp<Micros>, |count| Timestamp::new(*count);
    i64 => Decimal<18, 4>, |mantissa| Decimal::from_mantissa((*mantissa).into()).unwrap();
    uuid::Uuid => Uuid, |id| Uuid::from_bytes(*id.as_bytes());
}

enums! {
    bench::Mode { Survival, Creative, Adventure, Spectator }
    bench::Hull { Boat, Corvette, Frigate, Destroyer, Cruiser, Carrier, Submarine }
    bench::Tile { Grass, Sand, Water, Rock, Forest, Snow }
    market::Side { Buy, Sell }
}

macro_rules! tuple {
    ($name:ident $names:tt $generics:tt $fields:tt) => {
        tuple!(@ from_files::$name $fields);
        tuple!(@ derived::$name $fields);
    };
    (@ $module:ident::$name:ident { $($field:ident),* $(,)? }) => {
        values! {
            model::$name => $module::$name, |tuple| $module::$name {
                $($field: tuple.$field.convert()),*
            };
        }
    };
}

bench_workloads::for_each_tuple!(tuple);
