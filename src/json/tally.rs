//! What the parser let pass that a user should hear of.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;

use crate::name::{Name, Shortened};
use crate::syntax::MAX_NAME;

/// The most fields that are told apart, so that keys which are data cannot fill the memory.
const MOST_FIELDS: usize = 1000;
const THE_REST: &str = "other fields";

/// What was passed over, replaced or doubted in the values that were packed.
///
/// A value that was refused adds nothing.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    others: u64,
    ignored: Vec<Ignored>,
    warnings: Vec<String>,
    /// The index in `ignored` for a type's name, a space and a key.
    indexes: BTreeMap<String, usize>,
    /// The addresses of the types that have had their warning.
    warned: BTreeSet<usize>,
    pending: Pending,
    key: String,
}

#[derive(Clone, Debug)]
struct Ignored {
    name: String,
    count: u64,
    pending: u64,
}

/// What the value that is being packed has to add.
#[derive(Clone, Debug, Default)]
struct Pending {
    others: u64,
    ignored: Vec<usize>,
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
        self.ignored.iter().filter(|field| field.count > 0).map(|field| (&*field.name, field.count))
    }

    /// Returns a warning for each field in which a count was packed as a time outside the years
    /// 1971 to 2200. The unit `field` gives none. New ones are added at the end.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(super) fn add_other(&mut self) {
        self.pending.others += 1;
    }

    pub(super) fn ignore(&mut self, owner: &str, key: &str) {
        self.key.clear();
        // Keys that differ only after more bytes than a name can have are counted as one.
        let end = (0..=key.len().min(MAX_NAME)).rfind(|&end| key.is_char_boundary(end));
        self.key.extend([owner, " ", &key[..end.unwrap_or(0)]]);
        let index = match self.indexes.get(&self.key) {
            Some(&index) => index,
            None => self.add_field(owner, key),
        };
        let field = &mut self.ignored[index];
        self.pending.ignored.extend((field.pending == 0).then_some(index));
        field.pending += 1;
    }

    #[cold]
    fn add_field(&mut self, owner: &str, key: &str) -> usize {
        let index = self.ignored.len();
        let name = match index.cmp(&MOST_FIELDS) {
            Ordering::Greater => return MOST_FIELDS,
            Ordering::Equal => THE_REST.into(),
            Ordering::Less => format!("{owner}.{}", Name(&Shortened(key).to_string())),
        };
        self.indexes.insert(self.key.clone(), index);
        self.ignored.push(Ignored { name, count: 0, pending: 0 });
        index
    }

    /// Adds a warning, unless the type at this address has one.
    pub(super) fn warn(&mut self, address: usize, warning: impl FnOnce() -> String) {
        if self.warned.len() < MOST_FIELDS && self.warned.insert(address) {
            self.pending.warnings.push((address, warning()));
        }
    }

    /// Ends a value, which was packed or refused.
    #[inline]
    pub(super) fn settle(&mut self, is_packed: bool) {
        let Pending { others, ignored, warnings } = &self.pending;
        if *others > 0 || !ignored.is_empty() || !warnings.is_empty() {
            self.settle_pending(is_packed);
        }
    }

    fn settle_pending(&mut self, is_packed: bool) {
        let times = u64::from(is_packed);
        self.others += take(&mut self.pending.others) * times;
        while let Some(index) = self.pending.ignored.pop() {
            let field = &mut self.ignored[index];
            field.count += take(&mut field.pending) * times;
        }
        for (address, warning) in take(&mut self.pending.warnings) {
            if is_packed {
                self.warnings.push(warning);
            } else {
                self.warned.remove(&address);
            }
        }
    }
}
