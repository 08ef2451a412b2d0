//! Verified FlatBuffers to messages.

use std::collections::BTreeMap;

use bench_workloads::model::*;
use flatbuffers::{Follow, ForwardsUOffset};

use super::fb;

pub trait Unpack<T> {
    fn unpack(self) -> T;
}

macro_rules! values {
    ($($from:ty => $to:ty, |$value:ident| $result:expr;)*) => {$(
        impl Unpack<$to> for $from {
            #[inline]
            fn unpack(self) -> $to {
                let $value = self;
                $result
            }
        }
    )*};
}

macro_rules! scalars {
    ($($type:ty),*) => { values! { $($type => $type, |value| value;)* } };
}

scalars!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

values! {
    u8 => Mode, |index| Mode::ALL[usize::from(index)];
    u8 => Hull, |index| Hull::ALL[usize::from(index)];
    u8 => Side, |index| Side::ALL[usize::from(index)];
    fb::Tile => Tile, |tile| Tile::ALL[usize::from(tile.0)];
    &fb::Height => Option<i16>, |height| (!height.absent()).then_some(height.value());
    &fb::Cost => Option<f32>, |cost| (!cost.absent()).then_some(cost.value());
    &str => String, |text| text.to_owned();
    &fb::Uuid => uuid::Uuid, |id| uuid::Uuid::from_bytes(id.0);
    fb::Tick<'_> => Tick, |tick| tick.prices().unpack();
    flatbuffers::Vector<'_, u8> => Vec<u8>, |bytes| bytes.bytes().to_vec();
    flatbuffers::Vector<'_, bool> => Vec<bool>, |list| collect(list);
    flatbuffers::Vector<'_, u16> => Vec<u16>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Tile> => Vec<Tile>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Height> => Vec<Option<i16>>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Cost> => Vec<Option<f32>>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Level> => Vec<Level>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Triangle> => Vec<Triangle>, |list| collect(list);
    flatbuffers::Vector<'_, ForwardsUOffset<fb::Tag<'_>>> => BTreeMap<String, String>, |tags| {
        let mut map = BTreeMap::new();
        map.extend(tags.iter().map(|tag| (tag.key().to_owned(), tag.value().to_owned())));
        map
    };
}

/// By index, because `collect` can trust the length of a range.
#[inline]
fn collect<'a, F: Follow<'a, Inner: Unpack<T>> + 'a, T>(
    list: flatbuffers::Vector<'a, F>,
) -> Vec<T> {
    (0..list.len()).map(|index| list.get(index).unpack()).collect()
}

impl<'a, F, T> Unpack<Vec<T>> for flatbuffers::Vector<'a, ForwardsUOffset<F>>
where
    F: Follow<'a, Inner: Unpack<T>> + 'a,
{
    #[inline]
    fn unpack(self) -> Vec<T> {
        collect(self)
    }
}

impl<F: Unpack<T>, T> Unpack<Option<T>> for Option<F> {
    #[inline]
    fn unpack(self) -> Option<T> {
        self.map(F::unpack)
    }
}

macro_rules! unpack_tuple {
    (struct $from:ty => $to:ident $fields:tt) => { unpack_tuple!(table &$from => $to $fields); };
    (table $from:ty => $to:ident { $($field:ident),* $(,)? }) => {
        values! { $from => $to, |tuple| $to { $($field: tuple.$field().unpack()),* }; }
    };
    ($($tuple:tt)*) => { with_flat_type!(unpack_tuple $($tuple)*); };
}

bench_workloads::for_each_tuple!(unpack_tuple);
