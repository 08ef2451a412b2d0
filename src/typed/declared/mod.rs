//! Types that generated and derived code only declares. This crate checks, reads and writes them.

pub(crate) mod convert;
pub(crate) mod enums;
mod macros;
pub(crate) mod members;
pub(crate) mod tuple;
pub(crate) mod tuple_writer;

use core::fmt::Debug;

use super::describe::Description;
use super::{Checked, Hint, Sealed, Type, faults_of_each};
use crate::wire::{not_validated, scan};

/// A type that leaves its [`Type`] to this crate.
pub trait Declared: Sized + 'static {
    /// The value as it is read in place.
    type Shown<'a>: Copy + Debug + PartialEq;
    /// Whether it is a tuple, an enum or a conversion.
    type Kind: Kind<Self>;
    /// As `Type::DEPTH`.
    const LEVELS: u32;

    /// Returns the view.
    fn show(checked: Checked<'_, Self>) -> Self::Shown<'_>;
}

/// The part of [`Type`] that differs between kinds. No other crate can name or implement it.
///
/// A type may hold itself, so the constants of a tuple or enum never look through a `?`, a list
/// or a payload.
pub trait Kind<T> {
    const SIZE: Option<usize>;
    const SCALAR: bool = false;
    const SCALAR_SIZE: Option<usize> = None;
    const PLAIN: bool = false;
    const REFINED: bool = false;
    const HINT: Hint = Hint::None;
    /// The fewest bytes that a value has.
    const LEAST: usize = 0;
    /// For an enum without payloads whose index is one byte: the greatest index.
    const LAST_CHOICE: Option<u8> = None;

    fn faults(bytes: &[u8]) -> u64;
    fn check(bytes: &[u8], depth: u32) -> bool;
    fn describe() -> Description;
}

#[diagnostic::do_not_recommend]
impl<T: Declared> Sealed for T {}

#[diagnostic::do_not_recommend]
impl<T: Declared> Type for T {
    type View<'a> = T::Shown<'a>;
    const SIZE: Option<usize> = T::Kind::SIZE;
    const DEPTH: u32 = T::LEVELS;
    const SCALAR: bool = T::Kind::SCALAR;
    const SCALAR_SIZE: Option<usize> = T::Kind::SCALAR_SIZE;
    const PLAIN: bool = T::Kind::PLAIN;
    const REFINED: bool = T::Kind::REFINED;
    const HINT: Hint = T::Kind::HINT;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn faults(bytes: &[u8]) -> u64 {
        T::Kind::faults(bytes)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn faults_of_all(bytes: &[u8]) -> u64 {
        match T::Kind::LAST_CHOICE {
            Some(last) => scan::any_above(bytes, last).into(),
            None => faults_of_each::<T>(bytes),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(bytes: &[u8], depth: u32) -> bool {
        T::Kind::check(bytes, depth)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(bytes: &[u8]) -> Self::View<'_> {
        Checked::<T>::unproven(bytes).view()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_checked(checked: Checked<'_, Self>) -> Self::View<'_> {
        // The accessors of fixed-size fields share this one test of the length.
        if checked.bytes().len() < T::Kind::LEAST {
            not_validated();
        }
        T::show(checked)
    }

    fn describe() -> Description {
        T::Kind::describe()
    }
}
