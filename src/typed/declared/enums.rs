//! Checking, reading and writing a declared enum.

use alloc::string::ToString;
use core::fmt::{self, Debug};
use core::marker::PhantomData;

use super::members::{Member, Slot, Visitor};
use super::{Declared, Kind};
use crate::error::{Error, fail};
use crate::name::{Name, Shortened};
use crate::typed::describe::Description;
use crate::typed::message::Message;
use crate::typed::writer::{Writer, enter};
use crate::typed::{Checked, Decode, Encode, Type, check_fixed};
use crate::wire::{not_validated, rules, validated};

/// The [`Declared::Kind`] of a [`Choice`].
#[derive(Debug)]
pub enum AsChoice {}

/// Declares an enum without payloads.
pub trait Choice: Declared<Kind = AsChoice> {
    /// The variants.
    const CHOICES: &'static [Member];
}

/// A Rust enum that has the variants of a [`Choice`].
pub trait Indexed {
    /// Returns the variant, or the last. With no branch, a list of them is copied in bulk.
    fn from_variant_index(index: usize) -> Self;
    /// Returns the place of the variant in its declaration.
    fn variant_index(&self) -> usize;
}

impl<T: Choice> Kind<T> for AsChoice {
    const SIZE: Option<usize> = Some(rules::index_size(T::CHOICES.len()));
    const SCALAR: bool = true;
    const SCALAR_SIZE: Option<usize> = <Self as Kind<T>>::SIZE;
    const LAST_CHOICE: Option<u8> = match T::CHOICES.len() {
        count if rules::index_size(count) == 1 => Some((count - 1) as u8),
        _ => None,
    };

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn faults(bytes: &[u8]) -> u64 {
        rules::choice_faults(bytes, const { T::CHOICES.len() })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn check(bytes: &[u8], depth: u32) -> bool {
        check_fixed::<T>(bytes, depth)
    }

    fn describe() -> Description {
        Description::variants::<T>(T::CHOICES)
    }
}

impl<T: Choice> Checked<'_, T> {
    /// Returns the variant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn choice<V: Indexed>(self) -> V {
        V::from_variant_index(validated(rules::variant(self.bytes(), const { T::CHOICES.len() })).0)
    }
}

/// Returns the variant's name in the schema.
pub fn choice_name<T: Choice + Indexed>(variant: &T) -> &'static str {
    T::CHOICES[variant.variant_index()].name
}

/// Returns the variant that has `name` in the schema.
///
/// # Errors
/// Fails if there is none.
pub fn choice_named<T: Choice + Indexed + Message>(name: &str) -> Result<T, Error> {
    let index = T::CHOICES.iter().position(|variant| variant.name == name);
    index.map(T::from_variant_index).ok_or_else(|| {
        let (first, found) = (Name(T::CHOICES[0].name), Name(name).to_string());
        let found = Shortened(&found);
        fail!(Value, "expected a variant of {}, such as `{first}`, found `{found}`", T::NAME)
    })
}

/// Writes the index of an enum without payloads.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn put_index(slot: &mut [u8], index: usize) {
    rules::store(slot, index as i128);
}

/// The [`Declared::Kind`] of [`Variants`].
#[derive(Debug)]
pub enum AsVariants {}

/// Declares an enum with payloads.
pub trait Variants: Declared<Kind = AsVariants> {
    /// The variants.
    const VARIANTS: &'static [Member];

    /// Shows `visitor` variant number `index`, if it has a payload.
    fn with_payload<V: Visitor<Self>>(index: usize, visitor: &mut V);
}

/// Unlike a part of [`Variants`], it cannot be overridden.
pub(in crate::typed) trait Counted: Variants {
    const COUNT: usize = Self::VARIANTS.len();
}

impl<T: Variants> Counted for T {}

impl<T: Variants> Kind<T> for AsVariants {
    const SIZE: Option<usize> = None;

    #[inline]
    fn faults(_: &[u8]) -> u64 {
        1
    }

    #[inline]
    fn check(bytes: &[u8], depth: u32) -> bool {
        let Some((index, payload)) = rules::variant(bytes, T::COUNT) else { return false };
        // Unless it is shown a payload's type, it accepts only a variant with no bytes after it.
        let mut checker = Checker { index, payload, depth, valid: payload.is_empty() };
        T::with_payload(index, &mut checker);
        checker.valid && index < T::COUNT
    }

    fn describe() -> Description {
        Description::variants::<T>(T::VARIANTS)
    }
}

struct Checker<'a> {
    index: usize,
    payload: &'a [u8],
    depth: u32,
    valid: bool,
}

impl<T> Visitor<T> for Checker<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn visit<F: Type>(&mut self, slot: Slot<T, F>) {
        self.valid = slot.spot.index == self.index
            // A payload is a level of its own.
            && self.depth > 0
            && F::check(self.payload, self.depth - 1);
    }
}

/// Stands for an index that validation has ruled out.
#[inline]
pub fn no_variant() -> ! {
    not_validated()
}

impl<T: Variants> Checked<'_, T> {
    /// Returns the index of the variant.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn index(self) -> usize {
        validated(rules::variant(self.bytes(), T::COUNT)).0
    }
}

/// An enum's bytes, still to be checked.
pub struct Unchecked<'a, T> {
    /// The index, which may be out of range.
    pub index: usize,
    payload: &'a [u8],
    depth: u32,
    of: PhantomData<T>,
}

impl<'a, T: Variants> Unchecked<'a, T> {
    /// Splits off the index.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn new(bytes: &'a [u8], depth: u32) -> Option<Self> {
        let (index, payload) = rules::variant(bytes, T::COUNT)?;
        Some(Self { index, payload, depth, of: PhantomData })
    }

    /// Tells whether no payload follows.
    #[inline]
    pub fn is_bare(&self) -> bool {
        self.payload.is_empty()
    }

    /// Checks and copies the payload.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take<F: Type, O: Decode<F>>(&self, _: Slot<T, F>) -> Option<O> {
        O::check_and_decode(self.payload, self.depth.checked_sub(1)?)
    }
}

#[allow(clippy::missing_errors_doc, reason = "each fails when a limit or the buffer ends")]
impl Writer<'_> {
    /// Appends a variant of `T` without a payload.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bare_of<T: Variants>(&mut self, index: usize) -> Result<(), Error> {
        self.out.put_slot(rules::index_size(T::COUNT), |slot| put_index(slot, index))
    }

    /// Appends a variant of `T` and its payload.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn variant_of<T: Variants, F: Type>(
        &mut self,
        index: usize,
        payload: &(impl Encode<F> + ?Sized),
        depth: u32,
    ) -> Result<(), Error> {
        self.bare_of::<T>(index)?;
        self.field(T::VARIANTS[index].name, payload, enter(depth)?).map(drop)
    }
}

/// The payload of an enum's view that would otherwise contain itself.
pub struct Lazy<'a, T>(Checked<'a, T>);

impl<'a, T> Checked<'a, T> {
    /// Defers reading.
    #[inline]
    pub fn lazy(self) -> Lazy<'a, T> {
        Lazy(self)
    }
}

impl<'a, T: Type> Lazy<'a, T> {
    /// Returns the payload's view.
    #[inline]
    pub fn get(&self) -> T::View<'a> {
        self.0.view()
    }
}

impl<T: Type> Encode<T> for Lazy<'_, T> {
    #[inline]
    fn put(&self, slot: &mut [u8]) {
        self.0.put(slot);
    }

    #[inline]
    fn encode(&self, writer: &mut Writer<'_>, depth: u32) -> Result<(), Error> {
        self.0.encode(writer, depth)
    }
}

impl<T> Clone for Lazy<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Lazy<'_, T> {}

/// Compares the bytes, and so floats by their bits.
impl<T> PartialEq for Lazy<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Lazy<'_, T> {}

impl<T: Type> Debug for Lazy<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}
