//! The checksum that `read` computes: a wrapping sum over every field.
//!
//! It is as cheap as a sum can be, so that the time of `read` is the library's. A number counts
//! as its bits, an enum as its index, a string as its length plus its first byte, a list as its
//! length plus its elements and a null as one.

use std::collections::BTreeMap;

use uuid::Uuid;

use crate::Text;
use crate::model::*;

/// A value that can be added to the checksum.
///
/// `L` is a type of the implementing crate, which lets it implement this for a library's types.
pub trait Touch<L = ()> {
    /// Reads every field and returns their sum.
    fn touch(&self) -> u64;

    /// The checksum of a slice: that of a list, except for bytes.
    #[inline]
    fn touch_slice(items: &[Self]) -> u64
    where
        Self: Sized,
    {
        touch_all(items.iter())
    }
}

/// The checksum of a list.
#[inline]
pub fn touch_all<L, T: Touch<L>>(items: impl ExactSizeIterator<Item = T>) -> u64 {
    let len = items.len() as u64;
    items.fold(len, |sum, item| sum.wrapping_add(item.touch()))
}

/// Implements [`Touch<L>`] for tuples, from the names of their fields or of their accessors.
#[macro_export]
macro_rules! touch_tuples {
    ($library:ty, $access:ident; $($([$($generic:ident),*])? $tuple:path { $($field:ident),* $(,)? })*) => {$(
        impl$(<$($generic: $crate::Touch<$library>),*>)? $crate::Touch<$library> for $tuple {
            #[inline]
            fn touch(&self) -> u64 {
                0u64$(.wrapping_add($crate::Touch::<$library>::touch(
                    &$crate::touch_tuples!(@$access self.$field),
                )))*
            }
        }
    )*};
    (@fields $this:ident.$field:ident) => { $this.$field };
    (@methods $this:ident.$field:ident) => { $this.$field() };
}

/// Implements [`Touch<L>`] for types that count as one expression each.
#[macro_export]
macro_rules! touch_as {
    ($library:ty; $($($type:ty),+ => |$value:ident| $sum:expr;)*) => {$($(
        impl $crate::Touch<$library> for $type {
            #[inline]
            fn touch(&self) -> u64 {
                let $value = self;
                $sum
            }
        }
    )+)*};
}

macro_rules! touch_everywhere {
    ($($($type:ty),+ => |$value:ident| $sum:expr;)*) => {$($(
        impl<L> Touch<L> for $type {
            #[inline]
            fn touch(&self) -> u64 {
                let $value = self;
                $sum
            }
        }
    )+)*};
}

touch_everywhere! {
    bool, u16, u32, i8, i16, i32, i64, Mode, Hull, Side, Tile => |value| *value as u64;
    u64 => |value| *value;
    f32 => |value| value.to_bits().into();
    f64 => |value| value.to_bits();
    str, String => |text| Touch::<L>::touch(text.as_bytes());
    Text<'_> => |text| Touch::<L>::touch(text.0.as_bytes());
    Uuid => |id| {
        let bits = u128::from_le_bytes(*id.as_bytes());
        (bits as u64).wrapping_add((bits >> 64) as u64)
    };
}

impl<L, T: Touch<L> + ?Sized> Touch<L> for &T {
    #[inline]
    fn touch(&self) -> u64 {
        (**self).touch()
    }
}

impl<L, T: Touch<L>> Touch<L> for Option<T> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_ref().map_or(1, T::touch)
    }
}

impl<L, K: Touch<L>, V: Touch<L>> Touch<L> for (K, V) {
    #[inline]
    fn touch(&self) -> u64 {
        self.0.touch().wrapping_add(self.1.touch())
    }
}

impl<L, K: Touch<L>, V: Touch<L>> Touch<L> for BTreeMap<K, V> {
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

impl<L, T: Touch<L>> Touch<L> for Vec<T> {
    #[inline]
    fn touch(&self) -> u64 {
        T::touch_slice(self)
    }
}

impl<L, T: Touch<L>> Touch<L> for [T] {
    #[inline]
    fn touch(&self) -> u64 {
        T::touch_slice(self)
    }
}

impl<L> Touch<L> for u8 {
    #[inline]
    fn touch(&self) -> u64 {
        (*self).into()
    }

    #[inline]
    fn touch_slice(bytes: &[u8]) -> u64 {
        bytes.len() as u64 + bytes.first().map_or(0, |&byte| byte.into())
    }
}

macro_rules! touch_model {
    ($name:ident $names:tt [$($generic:ident),*] $fields:tt) => {
        touch_tuples! { (), fields; [$($generic),*] $name<$($generic),*> $fields }
    };
}

crate::for_each_tuple!(touch_model);
