//! What generated code runs on: a Rust type for every schema type.
//!
//! Invariant: a view exists only over bytes that its type's `check` accepted.

pub(crate) mod describe;
pub(crate) mod list;
pub(crate) mod map;
pub(crate) mod message;
mod optional;
pub(crate) mod packer;
pub(crate) mod primitive;
#[cfg(feature = "serde")]
pub(crate) mod serde;
pub(crate) mod tuple;
pub(crate) mod variant;
pub(crate) mod writer;

use alloc::boxed::Box;
use core::fmt::Debug;

use self::describe::Description;
use self::writer::Writer;
use crate::error::Error;
use crate::wire::elements::Elements;
use crate::wire::{not_validated, validated};

/// A schema type, named by the Rust type that owns such a value.
///
/// | Schema | `Type` | `View<'a>` |
/// |---|---|---|
/// | `bool`, numbers | the same | the same |
/// | `uuid`, `date`, … | [`Uuid`](crate::Uuid), [`Date`](crate::Date), … | the same |
/// | `string` | `String` | `&'a str` |
/// | `bytes` | [`Bytes`](crate::Bytes) | `&'a [u8]` |
/// | `T?` | `Option<T>` | `Option<T::View<'a>>` |
/// | `list<T>` | `Vec<T>` | [`List<'a, T>`](crate::List) |
/// | `array<T,N>` | `[T; N]` | [`Array<'a, T, N>`](crate::Array) |
/// | `map<K,V>` | `BTreeMap<K, V>` | [`Map<'a, K, V>`](crate::Map) |
/// | `Order` | `Order` | `OrderView<'a>` |
///
/// Only this crate and generated code implement it.
pub trait Type: Sized + 'static {
    /// The value as it is read in place.
    type View<'a>: Copy + Debug + PartialEq;

    /// The size, if it is fixed.
    #[doc(hidden)]
    const SIZE: Option<usize>;
    /// The most levels that a value can have; `u32::MAX` if recursive.
    #[doc(hidden)]
    const DEPTH: u32 = 0;
    /// Whether `Self?` is fixed-size.
    #[doc(hidden)]
    const SCALAR: bool = false;
    /// Whether any `SIZE` bytes are a value.
    #[doc(hidden)]
    const PLAIN: bool = false;

    /// Lets a container of this type check it more quickly.
    #[doc(hidden)]
    const HINT: Hint = Hint::None;

    /// For a fixed size: returns zero if `bytes`, which has that size, is valid.
    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn faults(_bytes: &[u8]) -> u64 {
        (!Self::PLAIN).into()
    }

    /// Tells whether `bytes` is a value of at most `depth` levels.
    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(bytes: &[u8], depth: u32) -> bool {
        check_fixed::<Self>(bytes, depth)
    }

    /// Tells whether `bytes` is a list of values of at most `depth` levels each.
    #[doc(hidden)]
    #[inline]
    fn check_all(bytes: &[u8], depth: u32) -> bool {
        match Self::SIZE {
            Some(size) => {
                bytes.len().is_multiple_of(size)
                    && (depth >= Self::DEPTH || bytes.is_empty())
                    && faults_of_all::<Self>(bytes) == 0
            }
            None => Elements::open(bytes, None).is_some_and(|elements| {
                elements.check_all(
                    None,
                    #[cfg_attr(not(debug_assertions), inline(always))]
                    |item| Self::check(item, depth),
                )
            }),
        }
    }

    /// Returns the view of checked bytes.
    #[doc(hidden)]
    fn read(bytes: &[u8]) -> Self::View<'_>;

    #[doc(hidden)]
    fn describe() -> Description;
}

/// The types that their containers treat specially.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    None,
    Bool,
    BoolList,
    Text,
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn size_of<T: Type>() -> usize {
    validated(T::SIZE)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn check_fixed<T: Type>(bytes: &[u8], depth: u32) -> bool {
    T::SIZE == Some(bytes.len()) && depth >= T::DEPTH && T::faults(bytes) == 0
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn faults_of_all<T: Type>(bytes: &[u8]) -> u64 {
    if T::PLAIN {
        return 0;
    }
    bytes.chunks_exact(size_of::<T>()).fold(0, |faults, item| faults | T::faults(item))
}

/// Something that packs as the schema type `T`.
///
/// | `T` | Implemented by |
/// |---|---|
/// | `String` | `str`, `String`, `Cow<str>` |
/// | [`Bytes`](crate::Bytes) | `[u8]`, `[u8; N]`, `Vec<u8>` |
/// | `Option<T>` | an `Option` |
/// | `Vec<T>` | slices, arrays, `Vec`, [`Iter`](crate::Iter) |
/// | `BTreeMap<K, V>` | `BTreeMap`, `HashMap`; slices, arrays, `Vec` and `Iter` of pairs in any order |
/// | `Order` | `Order`, `OrderParts` |
///
/// So do every `T::View`, and references to and boxes of all these. Only this
/// crate and generated code implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not pack as the schema's `{T}`",
    note = "an iterator packs as a list or a map inside `tuplewire::Iter(…)`, and an optional takes `Some(…)`"
)]
pub trait Encode<T: Type> {
    /// For a fixed size: overwrites `slot`, which holds that many zeros.
    #[doc(hidden)]
    fn put(&self, _slot: &mut [u8]) {
        not_validated()
    }

    /// As `put`, leaving the zeros if there is no value.
    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put_or_zeros(value: Option<&Self>, slot: &mut [u8])
    where
        Self: Sized,
    {
        if let Some(value) = value {
            value.put(slot);
        }
    }

    /// Appends the value, which may have `depth` levels.
    #[doc(hidden)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        encode_fixed(self, writer, depth)
    }

    /// Appends a list of `items`, which may have `depth` levels each.
    #[doc(hidden)]
    #[inline]
    fn encode_all(items: &[Self], writer: &mut Writer<'_>, depth: u32) -> Result<(), Error>
    where
        Self: Sized,
    {
        match T::SIZE {
            Some(size) if depth >= T::DEPTH => {
                writer.out.put_each(size, items, |slot, item| item.put(slot))
            }
            _ => writer.list(T::SIZE, items, |writer, item| item.encode(writer, depth)),
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn encode_fixed<T: Type>(
    value: &(impl Encode<T> + ?Sized),
    writer: &mut Writer<'_>,
    depth: u32,
) -> Result<(), Error> {
    if depth < T::DEPTH {
        return Err(Error::too_deep());
    }
    writer.out.put_slot(size_of::<T>(), |slot| value.put(slot))
}

macro_rules! encode_through {
    ($($pointer:ty),*) => {$(
        impl<T: Type, E: Encode<T> + ?Sized> Encode<T> for $pointer {
            #[cfg_attr(not(debug_assertions), inline(always))]
            fn put(&self, slot: &mut [u8]) {
                E::put(self, slot);
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
                E::encode(self, writer, depth)
            }
        }
    )*};
}
encode_through!(&E, Box<E>);

/// An owned value that can be made from a view of `T`.
pub trait Decode<T: Type>: Sized {
    /// Copies the value out of the blob.
    fn decode(view: T::View<'_>) -> Self;

    /// The same, onto the heap; a large array never passes through the stack.
    #[inline]
    fn decode_boxed(view: T::View<'_>) -> Box<Self> {
        Box::new(Self::decode(view))
    }
}

impl<T: Type, O: Decode<T>> Decode<T> for Box<O> {
    #[inline]
    fn decode(view: T::View<'_>) -> Self {
        O::decode_boxed(view)
    }
}
