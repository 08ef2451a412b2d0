//! What the parser let pass that a user should hear of.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use crate::name::{Name, Shortened};

/// The most fields that are told apart, so that keys which are data cannot fill the memory.
const MOST_FIELDS: usize = 1000;
const THE_REST: &str = "other fields";

/// What was passed over, replaced or doubted in the values that were packed.
///
/// A value that was refused adds nothing.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    others: u64,
    ignored: Vec<(String, u64)>,
    warnings: Vec<String>,
    numbers: HashMap<String, usize>,
    /// The addresses of the types that have had their warning.
    warned: HashSet<usize>,
    pending: Pending,
    name: String,
}

/// What the value that is being packed has to add.
#[derive(Clone, Debug, Default)]
struct Pending {
    is_empty: bool,
    others: u64,
    ignored: HashMap<usize, u64>,
    warnings: Vec<(usize, String)>,
}

impl Tally {
    /// Returns an empty tally.
    pub fn new() -> Self {
        Self::default()
    }

    /// Returns how many unknown variants became an `@other` one.
    pub fn other_count(&self) -> u64 {
        self.others
    }

    /// Returns each unknown field that was passed over, as `Type.key`, and how often. Those after
    /// the first 1,000 are counted together as `other fields`.
    pub fn ignored_fields(&self) -> impl Iterator<Item = (&str, u64)> {
        self.ignored.iter().filter(|(_, count)| *count > 0).map(|(name, count)| (&**name, *count))
    }

    /// Returns a warning for each field in which a count gave a time outside the years 1971 to
    /// 2200, and so is likely to be in another unit. New ones are added at the end.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn add_other(&mut self) {
        self.pending.others += 1;
        self.pending.is_empty = false;
    }

    pub(super) fn ignore(&mut self, owner: &str, key: &str) {
        self.name.clear();
        // Writing to a `String` cannot fail.
        let _ = write!(self.name, "{owner}.{}", Name(&Shortened(key).to_string()));
        let is_full = self.ignored.len() >= MOST_FIELDS && !self.numbers.contains_key(&self.name);
        let name = if is_full { THE_REST } else { &self.name };
        let number = self.numbers.get(name).copied().unwrap_or_else(|| {
            self.numbers.insert(name.into(), self.ignored.len());
            self.ignored.push((name.into(), 0));
            self.ignored.len() - 1
        });
        *self.pending.ignored.entry(number).or_default() += 1;
        self.pending.is_empty = false;
    }

    /// Adds a warning, unless the type at this address has one.
    pub(super) fn warn(&mut self, address: usize, warning: impl FnOnce() -> String) {
        if self.warned.len() < MOST_FIELDS && self.warned.insert(address) {
            self.pending.warnings.push((address, warning()));
            self.pending.is_empty = false;
        }
    }

    /// Ends a value, which was packed or refused.
    #[inline]
    pub(super) fn settle(&mut self, is_packed: bool) {
        if self.pending.is_empty {
            return;
        }
        let Pending { others, ignored, warnings, is_empty } = &mut self.pending;
        let (others, times) = (std::mem::take(others), u64::from(is_packed));
        self.others += others * times;
        ignored.drain().for_each(|(number, count)| self.ignored[number].1 += count * times);
        for (address, warning) in warnings.drain(..) {
            if is_packed {
                self.warnings.push(warning);
            } else {
                self.warned.remove(&address);
            }
        }
        *is_empty = true;
    }
}
