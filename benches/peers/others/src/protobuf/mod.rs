//! Protocol Buffers, through two libraries whose types come from the same `bench.proto`.

macro_rules! convert {
    ($($($from:ty),+ => $to:ty, |$value:ident| $result:expr;)*) => {$($(
        impl Convert<$to> for $from {
            fn convert(&self) -> $to {
                let $value = self;
                $result
            }
        }
    )+)*};
}

/// Converts a tuple to its message in the module `pb`. The caller's `as_field!` does the same for
/// a field that holds the message.
macro_rules! convert_tuple {
    (Address $($rest:tt)*) => {
        convert_tuple!(@ model::Address => Address, |ip| {
            pb::Address { octets: u32::from_le_bytes([ip.a, ip.b, ip.c, ip.d]) }
        });
    };
    (Customer $names:tt $generics:tt $fields:tt) => {
        convert_tuple!(@ uuid::Uuid => Uuid, |id| {
            let bits = u128::from_le_bytes(*id.as_bytes());
            pb::Uuid { low: bits as u64, high: (bits >> 64) as u64 }
        });
        convert_tuple!(@plain Customer $fields);
    };
    (Layer $($rest:tt)*) => {
        convert_tuple!(@ model::Layer => Layer, |layer| pb::Layer {
            id: layer.id.into(),
            visible: layer.visible.clone(),
            tiles: layer.tiles.convert(),
            no_heights: layer.heights.iter().map(Option::is_none).collect(),
            heights: layer.heights.iter().flatten().map(|&height| height.into()).collect(),
            no_costs: layer.costs.iter().map(Option::is_none).collect(),
            costs: layer.costs.iter().flatten().copied().collect(),
        });
    };
    ($name:ident $names:tt $generics:tt $fields:tt) => { convert_tuple!(@plain $name $fields); };
    (@plain $name:ident { $($field:ident),* $(,)? }) => {
        convert_tuple!(@ model::$name => $name, |tuple| {
            pb::$name { $($field: tuple.$field.convert()),* }
        });
    };
    (@ $from:ty => $name:ident, |$value:ident| $result:expr) => {
        convert! { $from => pb::$name, |$value| $result; }
        as_field!($from => pb::$name);
    };
}

/// Gives the checksums of the three messages whose fields are not those of the model.
macro_rules! touch_irregular {
    ($address:ty, $uuid:path, $layer:ty) => {
        touch_tuples! { Protobuf, fields; $uuid { low, high } }
        touch_as! {
            Protobuf;
            $address => |ip| ip.octets.to_le_bytes().map(u64::from).iter().sum();
            $layer => |layer| {
                let plain = (layer.id, (&layer.visible, &layer.tiles));
                let sparse = ((&layer.no_heights, &layer.heights), (&layer.no_costs, &layer.costs));
                // The flags have already counted the length of each pair of lists.
                let counted_twice = layer.heights.len() + layer.costs.len();
                Touch::<Protobuf>::touch(&(plain, sparse)).wrapping_sub(counted_twice as u64)
            };
        }
    };
}

mod buffa;
mod prost;

use std::collections::BTreeMap;

use bench_workloads::{Case, model};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    buffa::add_cases(cases);
    prost::add_cases(cases);
}

/// Names both libraries to `Touch`.
struct Protobuf;

/// A part of a message, which is `T` in Protocol Buffers. Converting is not timed.
trait Convert<T> {
    fn convert(&self) -> T;
}

convert! {
    bool => bool, |value| *value;
    u8 => u8, |value| *value;
    u8, u16, model::Mode, model::Hull, model::Side, model::Tile => u32, |value| *value as u32;
    u32 => u32, |value| *value;
    u64 => u64, |value| *value;
    i8, i16 => i32, |value| (*value).into();
    i32 => i32, |value| *value;
    i64 => i64, |value| *value;
    f32 => f32, |value| *value;
    f64 => f64, |value| *value;
    String => String, |text| text.clone();
    BTreeMap<String, String> => BTreeMap<String, String>, |map| map.clone();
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
