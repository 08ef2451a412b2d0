//! The types of the times that `Codec` has handed to serde as bare counts.
//!
//! Under `flatten` and `untagged`, serde keeps a count and later gives it to a Rust type that the
//! codec never sees. Only the thread can tell that type what the count was of.

use std::cell::Cell;

use super::serde::{DATE, PREFIX, duration_name, timestamp_name};
use super::time::TimeUnit::{Micros, Millis, Nanos};

/// The names of the newtypes of times. A set of them has a bit for each.
const TIMES: [&str; 7] = [
    DATE,
    timestamp_name(Millis),
    timestamp_name(Micros),
    timestamp_name(Nanos),
    duration_name(Millis),
    duration_name(Micros),
    duration_name(Nanos),
];

thread_local! {
    static OFFERED: Cell<u8> = const { Cell::new(0) };
}

fn bit(name: &str) -> u8 {
    TIMES.iter().position(|time| *time == name).map_or(0, |index| 1 << index)
}

/// What one unpacking has offered, until this is dropped.
#[derive(Default)]
pub(crate) struct Offers {
    /// The thread's set before the first offer.
    outer: Cell<Option<u8>>,
}

impl Offers {
    pub(crate) fn add(&self, name: &str) {
        if self.outer.get().is_none() {
            self.outer.set(Some(OFFERED.take()));
        }
        OFFERED.set(OFFERED.get() | bit(name));
    }
}

impl Drop for Offers {
    #[inline]
    fn drop(&mut self) {
        if let Some(outer) = self.outer.get() {
            OFFERED.set(outer);
        }
    }
}

/// Fails if counts were offered, and none was of the time called `name`.
pub(super) fn expect<E: serde::de::Error>(name: &str) -> Result<(), E> {
    let offered = OFFERED.get();
    if offered == 0 || offered & bit(name) != 0 {
        return Ok(());
    }
    let times = TIMES.iter().filter(|time| offered & bit(time) != 0);
    let found: Vec<_> = times.map(|time| time.trim_start_matches(PREFIX).to_lowercase()).collect();
    let (found, rust_type) = (found.join(" and "), name.trim_start_matches(PREFIX));
    Err(E::custom(format_args!("the schema has {found}, but the Rust type is {rust_type}")))
}
