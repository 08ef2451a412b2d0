//! JSON text to a blob, beside serde_json on the same text.

use std::hint::black_box;

use bench_workloads::model::{Contacts, Grid, Log, Order, Player, Post};
use bench_workloads::task::{each, task};
use bench_workloads::{Case, JsonForm, Touch, Workload};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tuplewire::json::Parser;

use crate::generated::Root;
use crate::schema;
use crate::tasks::{blobs, to_json};

#[inline]
pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    cases.extend(cases_of::<Log>());
    cases.extend(cases_of::<Player>());
    cases.extend(cases_of::<Contacts>());
    cases.extend(cases_of::<Order>());
    cases.extend(cases_of::<Post>());
    cases.extend(cases_of::<Grid>());
}

/// The structs that serde_json fills from the text that tuplewire prints.
trait Structs {
    /// The parameter of their [`Touch`].
    type Marker;
    type Owned: DeserializeOwned + Touch<Self::Marker>;
    type Borrowed<'a>: Deserialize<'a> + Touch<Self::Marker>;
}

macro_rules! plain {
    ($($name:ident),*) => {$(
        impl Structs for $name {
            type Marker = ();
            type Owned = <Self as JsonForm>::Owned;
            type Borrowed<'a> = <Self as JsonForm>::Borrowed<'a>;
        }
    )*};
}

plain!(Log, Player, Contacts, Post, Grid);

// The text has decimals and a timestamp, which the model's integers cannot read.
impl Structs for Order {
    type Marker = crate::serde::Serde;
    type Owned = crate::serde::Order<String>;
    type Borrowed<'a> = crate::serde::Order<&'a str>;
}

fn cases_of<W: Workload + Root + Structs>() -> [Box<dyn Case>; 4] {
    fn beside<W: Workload + Root + Structs>(
        library: &'static str,
        work: impl Fn(&[u8]) + Copy + 'static,
    ) -> Box<dyn Case> {
        task([W::NAME, library], &["from-json"], W::SET_LEN, move |set| {
            each(texts::<W>(set), move |text, _| work(text))
        })
    }
    [
        task([W::NAME, "tuplewire"], &["from-json"], W::SET_LEN, |set| {
            let parser = Parser::new(&schema(W::TYPE));
            each(texts::<W>(set), move |text, blob| parser.pack_into(text, blob).unwrap())
        }),
        beside::<W>("serde_json-value", |text| _ = black_box(&parse::<serde_json::Value>(text))),
        beside::<W>("serde_json-owned", |text| {
            _ = black_box(&parse::<<W as Structs>::Owned>(text))
        }),
        beside::<W>("serde_json-borrowed", |text| {
            black_box(&parse::<<W as Structs>::Borrowed<'_>>(text));
        }),
    ]
}

#[inline]
fn parse<'a, T: Deserialize<'a>>(text: &'a [u8]) -> T {
    serde_json::from_str(str::from_utf8(text).unwrap()).unwrap()
}

/// A set as JSON. Each text is checked to give its message back, as a blob and as structs.
fn texts<W: Workload + Root + Structs>(set: u64) -> Vec<Vec<u8>> {
    let (schema, messages, mut again) = (schema(W::TYPE), W::set(set), Vec::new());
    let parser = Parser::new(&schema);
    let checked = |(blob, message): (&Vec<u8>, &W)| {
        let text = to_json(&schema, blob);
        again.clear();
        parser.pack_into(&text, &mut again).unwrap();
        assert!(again == *blob, "{}: JSON gives another blob", W::NAME);
        let owned = parse::<<W as Structs>::Owned>(&text).touch();
        let borrowed = parse::<<W as Structs>::Borrowed<'_>>(&text).touch();
        assert_eq!([owned, borrowed], [message.touch(); 2], "{}: wrong checksum", W::NAME);
        text
    };
    blobs(&messages).iter().zip(&messages).map(checked).collect()
}
