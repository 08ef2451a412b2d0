//! Any body: generated and run-time code give one verdict, and what they accept packs to itself.

#![no_main]

use test_fixtures::same_verdict;
use tuplewire::Limits;
use tuplewire_fuzz::{blob_of, pick};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((case, schema, data)) = pick(data) else { return };
    let blob = blob_of(schema, data);
    if same_verdict(case, schema, &blob, Limits::new()) {
        same_verdict(case, schema, &blob, Limits::new().max_depth(data.len() as u32 % 8));
    }
});
