//! Safe code that tries to get a `&str` which is not UTF-8. Each try must end in an error or a panic.

#![forbid(unsafe_code)]

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use example_messages::market::Line;
use tuplewire::__private::v2;
use tuplewire::prelude::*;
use tuplewire::{Fingerprint, Packed, PackedBatch, Type};

const BAD: u8 = 0xFF;

#[track_caller]
fn assert_panics<T>(read: impl FnOnce() -> T) {
    let payload = catch_unwind(AssertUnwindSafe(read)).err().expect("the text was handed out");
    let text = payload.downcast_ref::<String>().map(String::as_str);
    assert!(
        text.or(payload.downcast_ref::<&str>().copied()).unwrap().contains("not checked against")
    );
}

fn line_with(sku: u8) -> Vec<u8> {
    let mut blob = Line { sku: "x".into(), ..Line::default() }.pack().unwrap();
    *blob.last_mut().unwrap() = sku;
    blob
}

fn blob_of(body: &[u8]) -> Vec<u8> {
    [&[0xF7, 0x54, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0][..], &(body.len() as u32).to_le_bytes(), body]
        .concat()
}

macro_rules! root {
    ($type:ty) => {
        impl Message for $type {
            const NAME: &'static str = "T";
            const FINGERPRINT: Fingerprint = Fingerprint::from_bytes([0; 8]);
            const CANONICAL: &'static str = "";
        }

        impl v2::Decode<Self> for $type {
            fn decode(_: <Self as Type>::View<'_>) -> Self {
                Self
            }
        }
    };
}

#[test]
fn reading_arbitrary_bytes_tests_each_string() {
    assert_eq!(Line::read(&line_with(b'a')[16..]).sku(), "a");
    assert_panics(|| Line::read(&line_with(BAD)[16..]).sku().len());
    assert_panics(|| <Line as v2::Decode<Line>>::decode(Line::read(&line_with(BAD)[16..])));
    assert_panics(|| String::read(&[BAD]));
    assert_panics(|| <Option<String>>::read(&[1, BAD]));
    assert_panics(|| <Vec<String>>::read(&[BAD, 1]).get(0));
    assert_panics(|| <Vec<String>>::read(&[BAD, 1]).iter().next_back());
    assert_panics(|| <BTreeMap<u8, String>>::read(&[0, BAD, 2]).get(0));
}

#[test]
fn a_buffer_that_changes_is_tested_again() {
    struct Shifty<'a>(&'a Cell<usize>, [Vec<u8>; 2]);
    impl AsRef<[u8]> for Shifty<'_> {
        fn as_ref(&self) -> &[u8] {
            &self.1[self.0.get()]
        }
    }
    let shown = Cell::new(0);
    let shifty = || Shifty(&shown, [line_with(b'a'), line_with(BAD)]);
    let (one, batch) = (Packed::<Line, _>::new(shifty()), PackedBatch::<Line, _>::new(shifty()));
    let (one, batch) = (one.unwrap(), batch.unwrap());
    shown.set(1);
    assert_panics(|| one.view().sku());
    assert_panics(|| batch.views().next().map(|line| line.sku()));
}

/// Declares a tuple of two fields by hand, and shows the check those that are listed.
macro_rules! declare {
    ($name:ident($first:ty, $second:ty) shows $($index:literal)*) => {
        struct $name;

        impl v2::Declared for $name {
            type Shown<'a> = <$second as Type>::View<'a>;
            type Kind = v2::AsTuple;
            const LEVELS: u32 = 2;

            fn show(checked: v2::Checked<'_, Self>) -> Self::Shown<'_> {
                checked.field(v2::At::<Self, 1>::FIELD)
            }
        }

        impl v2::Tuple for $name {
            type Ends = [usize; 2];
            const FIELDS: &'static v2::Fields =
                &v2::Fields::new([v2::Member::of::<$first>("a"), v2::Member::of::<$second>("b")]);

            fn each_field<V: v2::Visitor<Self>>(visitor: &mut V) {
                $(visitor.visit(v2::At::<Self, $index>::FIELD);)*
            }
        }

        impl v2::Has<0> for $name {
            type Member = $first;
        }

        impl v2::Has<1> for $name {
            type Member = $second;
        }
        root!($name);
    };
}

#[test]
fn a_declaration_that_hides_a_field_from_the_check_is_never_valid() {
    declare!(Honest(u8, String) shows 0 1);
    declare!(Skips(u8, String) shows 0);
    declare!(Repeats(u8, String) shows 0 0);
    let (good, bad) = (blob_of(&[0, b'a']), blob_of(&[0, BAD]));
    assert_eq!(Honest::view(&good).unwrap(), "a");
    assert!(
        Honest::view(&bad).is_err() && Skips::view(&bad).is_err() && Repeats::view(&bad).is_err()
    );
}

#[test]
fn a_declaration_that_hides_a_payload_from_the_check_has_none() {
    struct Hides;
    impl v2::Declared for Hides {
        type Shown<'a> = &'a str;
        type Kind = v2::AsVariants;
        const LEVELS: u32 = 1;

        fn show(checked: v2::Checked<'_, Self>) -> &str {
            checked.payload(v2::At::<Self, 0>::VARIANT).view()
        }
    }
    impl v2::Variants for Hides {
        const VARIANTS: &'static [v2::Member] =
            &[v2::Member::of::<String>("a"), v2::Member::of::<tuplewire::Bytes>("b")];

        fn with_payload<V: v2::Visitor<Self>>(_: usize, visitor: &mut V) {
            visitor.visit(v2::At::<Self, 1>::VARIANT);
        }
    }
    impl v2::Has<0> for Hides {
        type Member = String;
    }
    impl v2::Has<1> for Hides {
        type Member = tuplewire::Bytes;
    }
    root!(Hides);
    assert!(Hides::view(&blob_of(&[0, BAD])).is_err());
    assert_panics(|| Hides::view(&blob_of(&[1, BAD])).map(str::len));
}
