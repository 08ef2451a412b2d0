//! `map<K,V>`.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt;
use core::iter::{self, FusedIterator};
use core::marker::PhantomData;

use super::describe::Description;
use super::list::Iter;
use super::writer::{Writer, enter};
use super::{Decode, Encode, Hint, Type};
use crate::error::Error;
use crate::wire::elements::{Elements, Entry, check_text_map};
use crate::wire::raw::Out;
use crate::wire::rules::KeyOrder;
use crate::wire::validated;
use crate::wire::walk::Form;

/// A type that can be a map's key: `String` or an integer.
pub trait Key: Type {
    #[doc(hidden)]
    const ORDER: KeyOrder;
    #[doc(hidden)]
    fn compare(stored: &[u8], key: Self::View<'_>) -> Ordering;
}

impl Key for String {
    const ORDER: KeyOrder = KeyOrder::Text;

    #[inline]
    fn compare(stored: &[u8], key: &str) -> Ordering {
        Self::ORDER.compare(stored, key.as_bytes())
    }
}

macro_rules! integer_keys {
    ($order:ident: $($type:ty)*) => {$(
        impl Key for $type {
            const ORDER: KeyOrder = KeyOrder::$order;

            #[inline]
            fn compare(stored: &[u8], key: Self) -> Ordering {
                Self::read(stored).cmp(&key)
            }
        }
    )*};
}
integer_keys!(Unsigned: u8 u16 u32 u64);
integer_keys!(Signed: i8 i16 i32 i64);

#[cfg_attr(not(debug_assertions), inline(always))]
fn entry<K: Type, V: Type>() -> Entry {
    Entry { key: K::SIZE, value: V::SIZE }
}

/// A `map<K,V>`, read in place. Its entries are in key order.
pub struct Map<'a, K, V> {
    bytes: &'a [u8],
    types: PhantomData<fn() -> (K, V)>,
}

impl<'a, K: Key, V: Type> Map<'a, K, V> {
    /// Returns the number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.iter().len()
    }

    /// Tells whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// Returns the value of `key`, by binary search.
    #[inline]
    pub fn get(&self, key: K::View<'_>) -> Option<V::View<'a>> {
        let found = entry::<K, V>().find(self.iter().entries, |stored| K::compare(stored, key));
        validated(found.ok()).map(V::read)
    }

    /// Returns the keys and values in key order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn iter(&self) -> MapIter<'a, K, V> {
        let entries = Elements::of_valid(self.bytes, entry::<K, V>().size());
        MapIter { entries, types: PhantomData }
    }
}

impl<K, V> Clone for Map<'_, K, V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K, V> Copy for Map<'_, K, V> {}

/// Compares the bytes, and so floats by their bits.
impl<K, V> PartialEq for Map<'_, K, V> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl<K, V> Eq for Map<'_, K, V> {}

impl<K: Key, V: Type> fmt::Debug for Map<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().fmt(f)
    }
}

impl<'a, K: Key, V: Type> IntoIterator for Map<'a, K, V> {
    type Item = (K::View<'a>, V::View<'a>);
    type IntoIter = MapIter<'a, K, V>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn into_iter(self) -> MapIter<'a, K, V> {
        self.iter()
    }
}

/// The entries of a [`Map`].
pub struct MapIter<'a, K, V> {
    entries: Elements<'a>,
    types: PhantomData<fn() -> (K, V)>,
}

impl<'a, K: Key, V: Type> Iterator for MapIter<'a, K, V> {
    type Item = (K::View<'a>, V::View<'a>);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        let entry = entry::<K, V>();
        let (key, value) = validated(entry.split(self.entries.next(entry.size())?));
        Some((K::read(key), V::read(value)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.entries.len(entry::<K, V>().size());
        (len, Some(len))
    }
}

impl<K: Key, V: Type> ExactSizeIterator for MapIter<'_, K, V> {}

impl<K: Key, V: Type> FusedIterator for MapIter<'_, K, V> {}

impl<K, V> Clone for MapIter<'_, K, V> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }
}

impl<K: Key, V: Type> fmt::Debug for MapIter<'_, K, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone()).finish()
    }
}

impl<K: Key, V: Type> Type for BTreeMap<K, V> {
    type View<'a> = Map<'a, K, V>;
    const SIZE: Option<usize> = None;
    const DEPTH: u32 = V::DEPTH.saturating_add(1);

    #[inline]
    fn check(bytes: &[u8], depth: u32) -> bool {
        if K::HINT == Hint::Text && V::HINT == Hint::Text {
            return depth > 0 && check_text_map(bytes);
        }
        depth > 0
            && entry::<K, V>().check_all(bytes, K::ORDER, |key, value| {
                K::check(key, 0) && V::check(value, depth - 1)
            })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(bytes: &[u8]) -> Map<'_, K, V> {
        Map { bytes, types: PhantomData }
    }

    fn describe() -> Description {
        Description::of::<Self>(Form::Map { key: K::describe, value: V::describe, order: K::ORDER })
    }
}

impl<K: Key + Decode<K> + Ord, V: Type, O: Decode<V>> Decode<BTreeMap<K, V>> for BTreeMap<K, O> {
    #[inline]
    fn decode(view: Map<'_, K, V>) -> Self {
        /// `collect` goes through a `Vec`, which pays only beyond one node.
        const NODE: usize = 11;
        let entries = view.iter().map(|(key, value)| (K::decode(key), O::decode(value)));
        if entries.len() > NODE {
            return entries.collect();
        }
        let mut map = Self::new();
        map.extend(entries);
        map
    }
}

impl<K: Key, V: Type> Encode<BTreeMap<K, V>> for Map<'_, K, V> {
    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        writer.copy::<BTreeMap<K, V>>(self.bytes, depth)
    }
}

/// Writes entries whose keys ascend. Every `Encode` of a key type orders as the format does.
#[cfg_attr(not(debug_assertions), inline(always))]
fn encode_sorted<K: Key, V: Type>(
    entries: impl Iterator<Item = (impl Encode<K>, impl Encode<V>)>,
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error> {
    let depth = enter(depth, 1)?;
    writer.list(entry::<K, V>().size(), entries, |writer, (key, value)| {
        let start = writer.out.len();
        if K::SIZE.is_none() && V::SIZE.is_some() {
            writer.field("value", &value, depth)?;
            return key.encode(writer, depth);
        }
        let ends = [writer.field("key", &key, depth)?, writer.field("value", &value, depth)?];
        if K::SIZE.is_none() { writer.end(start, ends) } else { Ok(()) }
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
    I: Iterator<Item: Pair<Key: Encode<K> + Ord, Value: Encode<V>>>,
{
    if entries().map(|entry| entry.split().0).is_sorted_by(|a, b| a < b) {
        return encode_sorted(entries().map(Pair::split), writer, depth);
    }
    encode_sorted(sorted(entries().map(Pair::split))?, writer, depth)
}

fn sorted<A: Ord, B>(
    entries: impl Iterator<Item = (A, B)>,
) -> Result<impl Iterator<Item = (A, B)>, Error> {
    let mut sorted: Vec<_> = entries.collect();
    sorted.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    if !sorted.is_sorted_by(|a, b| a.0 < b.0) {
        return Err(Error::repeated_key());
    }
    Ok(sorted.into_iter())
}

/// As `encode_any`, in one pass: a second might not yield the same entries.
#[inline]
fn encode_once<K: Key, V: Type>(
    mut entries: impl Iterator<Item = (impl Encode<K> + Ord, impl Encode<V>)>,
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
            Some(next) if next.0 <= entry.0 => stray = Some(next),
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

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn split(self) -> (K, V) {
        self
    }
}

impl<'a, K, V> Pair for &'a (K, V) {
    type Key = &'a K;
    type Value = &'a V;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn split(self) -> (&'a K, &'a V) {
        (&self.0, &self.1)
    }
}

impl<K: Key, V: Type, A: Encode<K>, B: Encode<V>> Encode<BTreeMap<K, V>> for BTreeMap<A, B> {
    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        encode_sorted::<K, V>(self.iter(), writer, depth)
    }
}

macro_rules! unsorted {
    ($($(#[$attribute:meta])* [$($generics:tt)*] $source:ty;)*) => {$(
        $(#[$attribute])*
        impl<K: Key, V: Type, A: Encode<K> + Ord, B: Encode<V>, $($generics)*>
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
    I: IntoIterator<Item: Pair<Key: Encode<K> + Ord, Value: Encode<V>>> + Clone,
{
    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        encode_once::<K, V>(self.0.clone().into_iter().map(Pair::split), writer, depth)
    }
}
