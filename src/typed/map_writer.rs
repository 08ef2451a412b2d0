//! Writing a `map<K,V>` from entries in any order.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::iter;

use super::list::Iter;
use super::map::{Key, entry};
use super::writer::{Writer, enter};
use super::{Encode, Type};
use crate::error::Error;
use crate::wire::elements::{Elements, Entry};
use crate::wire::raw::Out;
use crate::wire::rules::KeyOrder;
use crate::wire::validated;

/// Writes entries whose keys ascend.
#[cfg_attr(not(debug_assertions), inline(always))]
fn encode_sorted<K: Key, V: Type>(
    entries: impl Iterator<Item = (impl Encode<K>, impl Encode<V>)>,
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error> {
    let depth = enter(depth)?;
    writer.list(entry::<K, V>().size(), entries, |writer, (key, value)| {
        let start = writer.out.len();
        if K::SIZE.is_none() && V::SIZE.is_some() {
            writer.field("value", &value, depth)?;
            return key.encode(writer, depth);
        }
        let ends = [writer.field("key", &key, depth)?, writer.field("value", &value, depth)?];
        if K::SIZE.is_none() { writer.end_tuple(start, &ends) } else { Ok(()) }
    })
}

/// Writes the entries of a collection in any order; only if they are not sorted does it allocate.
#[inline]
fn encode_any<K: Key, V: Type, I>(
    entries: impl Fn() -> I,
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error>
where
    I: Iterator<Item: Pair<Key: Encode<K>, Value: Encode<V>>>,
{
    if entries().map(|entry| entry.split().0).is_sorted_by(|a, b| a.map_key() < b.map_key()) {
        return encode_sorted(entries().map(Pair::split), writer, depth);
    }
    encode_sorted(sorted(entries().map(Pair::split))?, writer, depth)
}

fn sorted<K: Key, A: Encode<K>, B>(
    entries: impl Iterator<Item = (A, B)>,
) -> Result<impl Iterator<Item = (A, B)>, Error> {
    let mut sorted: Vec<_> = entries.collect();
    sorted.sort_unstable_by(|a, b| a.0.map_key().cmp(&b.0.map_key()));
    if !sorted.is_sorted_by(|a, b| a.0.map_key() < b.0.map_key()) {
        return Err(Error::repeated_key());
    }
    Ok(sorted.into_iter())
}

/// As `encode_any`, in one pass: a second might not yield the same entries.
#[inline]
fn encode_once<K: Key, V: Type>(
    mut entries: impl Iterator<Item = (impl Encode<K>, impl Encode<V>)>,
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error> {
    let start = writer.out.len();
    // A count keeps no bytes, in which a repeated key could be found later.
    if writer.out.written().len() < start {
        return encode_sorted::<K, V>(sorted(entries)?, writer, depth);
    }
    let (mut ahead, mut stray) = (entries.next(), None);
    let ascending = iter::from_fn(|| {
        let entry = ahead.take()?;
        match entries.next() {
            Some(next) if next.0.map_key() <= entry.0.map_key() => stray = Some(next),
            next => ahead = next,
        }
        Some(entry)
    });
    encode_sorted::<K, V>(ascending, writer, depth)?;
    let Some(stray) = stray else { return Ok(()) };
    let middle = writer.out.len();
    encode_sorted::<K, V>(sorted(iter::once(stray).chain(entries))?, writer, depth)?;
    merge(writer, (start, middle), entry::<K, V>(), K::ORDER)
}

/// Makes one map of the last two that were written, which start at `first` and `second`.
#[inline(never)]
fn merge(
    writer: &mut Writer<'_>,
    (first, second): (usize, usize),
    entry: Entry,
    order: KeyOrder,
) -> Result<(), Error> {
    let (size, written) = (entry.size(), &*writer.out.written());
    let mut entries = Vec::new();
    for map in [&written[first..second], &written[second..]] {
        let mut elements = Elements::of_valid(map, size);
        let elements = iter::from_fn(|| elements.next(size));
        entries.extend(elements.map(|bytes| (validated(entry.split(bytes)).0, bytes)));
    }
    entries.sort_by(|a, b| order.compare(a.0, b.0));
    if !entries.is_sorted_by(|a, b| a.0 != b.0) {
        return Err(Error::repeated_key());
    }
    let mut merged = Vec::with_capacity(written.len() - first);
    let mut draft = Writer { out: Out::vec(&mut merged, usize::MAX), spill: writer.spill };
    draft.list(size, entries, |draft, (_, bytes)| draft.out.put(bytes))?;
    draft.out.commit();
    // One table is at least as wide as either of the two, so the map has not shrunk.
    let place = &mut writer.out.written()[first..];
    let (over, after) = merged.split_at(place.len());
    place.copy_from_slice(over);
    writer.out.put(after)
}

/// A key and a value, or a reference to them.
pub trait Pair {
    type Key;
    type Value;
    fn split(self) -> (Self::Key, Self::Value);
}

impl<K, V> Pair for (K, V) {
    type Key = K;
    type Value = V;

    #[inline]
    fn split(self) -> (K, V) {
        self
    }
}

impl<'a, K, V> Pair for &'a (K, V) {
    type Key = &'a K;
    type Value = &'a V;

    #[inline]
    fn split(self) -> (&'a K, &'a V) {
        (&self.0, &self.1)
    }
}

impl<K: Key, V: Type, A: Encode<K>, B: Encode<V>> Encode<BTreeMap<K, V>> for BTreeMap<A, B> {
    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        if self.keys().next().is_none_or(A::is_map_key_order) {
            return encode_sorted::<K, V>(self.iter(), writer, depth);
        }
        encode_any::<K, V, _>(|| self.iter(), writer, depth)
    }
}

macro_rules! unsorted {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $source:ty;)*) => {$(
        $(#[$attribute])*
        impl<K: Key, V: Type, A: Encode<K>, B: Encode<V>, $($generics)*>
            Encode<BTreeMap<K, V>> for $source
        {
            #[inline]
            fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
                encode_any::<K, V, _>(|| self.iter(), writer, depth)
            }
        }
    )*};
}
unsorted! {
    [] [(A, B)];
    [] Vec<(A, B)>;
    [const N: usize] [(A, B); N];
    #[cfg(feature = "std")] [S] std::collections::HashMap<A, B, S>;
}

impl<K: Key, V: Type, I> Encode<BTreeMap<K, V>> for Iter<I>
where
    I: IntoIterator<Item: Pair<Key: Encode<K>, Value: Encode<V>>> + Clone,
{
    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        encode_once::<K, V>(self.0.clone().into_iter().map(Pair::split), writer, depth)
    }
}
