//! sonic-rs and serde_json, on the JSON that tuplewire prints and parses.

use std::hint::black_box;

use bench_workloads::model::{Contacts, Grid, Log, Player, Post, Quote};
use bench_workloads::task::{Run, by_operation, each, task};
use bench_workloads::{Case, JSON_OPERATIONS, JsonStructs, JsonTexts, Touch, Workload};
use serde::Deserialize;

/// Returns the texts of a workload's set.
pub type Texts = fn(workload: &str, set: u64) -> JsonTexts;

/// The cases of every main workload but `order`, whose structs need tuplewire's scalar types.
pub fn cases(texts: Texts) -> Vec<Box<dyn Case>> {
    let workloads = [
        cases_of::<Log, Log>,
        cases_of::<Player, Player>,
        cases_of::<Contacts, Contacts>,
        cases_of::<Post, Post>,
        cases_of::<Grid, Grid>,
        cases_of::<Quote, Quote>,
    ];
    workloads.into_iter().flat_map(|cases| cases(texts)).collect()
}

/// The cases of the workload `W`, with the structs of `S`.
pub fn cases_of<W: Workload, S: JsonStructs>(texts: Texts) -> [Box<dyn Case>; 5] {
    // Parses the compact text, with a checksum to show that the structs are right.
    macro_rules! parsing {
        ($library:literal, $parse:ident, $structs:ty) => {
            task([W::NAME, $library], &["from-json"], W::SET_LEN, move |set| {
                let [compact, ..] = texts(W::NAME, set);
                check::<W>(set, &compact, |text| $parse::<$structs>(text).touch());
                each(compact, |text, _| _ = black_box(&$parse::<$structs>(text)))
            })
        };
    }
    [
        task([W::NAME, "sonic-rs"], JSON_OPERATIONS, W::SET_LEN, move |set| {
            both_ways::<W, S>(set, texts(W::NAME, set))
        }),
        parsing!("sonic-rs-borrowed", sonic, S::Borrowed<'_>),
        parsing!("serde_json-owned", serde_json, S::Owned),
        parsing!("serde_json-borrowed", serde_json, S::Borrowed<'_>),
        task([W::NAME, "serde_json-value"], &["from-json"], W::SET_LEN, move |set| {
            let [compact, ..] = texts(W::NAME, set);
            each(compact, |text, _| _ = black_box(&serde_json::<serde_json::Value>(text)))
        }),
    ]
}

/// Every JSON operation by sonic-rs, with owned structs.
fn both_ways<W: Workload, S: JsonStructs>(set: u64, texts: JsonTexts) -> (usize, Run) {
    let values: Vec<S::Owned> = texts[0].iter().map(|text| sonic(text)).collect();
    let printed: Vec<_> = values.iter().map(|value| sonic_rs::to_vec(value).unwrap()).collect();
    for texts in texts.iter().chain([&printed]) {
        check::<W>(set, texts, |text| sonic::<S::Owned>(text).touch());
    }
    let mut buffer = Vec::new();
    let print = move |_: &str| {
        for value in &values {
            buffer.clear();
            sonic_rs::to_writer(&mut buffer, black_box(value)).unwrap();
            black_box(&buffer);
        }
    };
    let parse = |texts| each(texts, |text, _| _ = black_box(&sonic::<S::Owned>(text)));
    let mut runs = Vec::from(texts.map(parse));
    runs.push((0, Box::new(print)));
    by_operation(JSON_OPERATIONS, runs)
}

fn check<W: Workload>(set: u64, texts: &[Vec<u8>], checksum: fn(&[u8]) -> u64) {
    let expected = W::set(set).into_iter().map(|message| message.touch());
    assert!(texts.iter().map(|text| checksum(text)).eq(expected), "{}: wrong checksum", W::NAME);
}

#[inline]
fn sonic<'a, T: Deserialize<'a>>(text: &'a [u8]) -> T {
    sonic_rs::from_slice(text).unwrap()
}

/// One pass over the whole text is faster than `from_slice`, which checks string by string.
#[inline]
pub(crate) fn serde_json<'a, T: Deserialize<'a>>(text: &'a [u8]) -> T {
    serde_json::from_str(str::from_utf8(text).unwrap()).unwrap()
}
