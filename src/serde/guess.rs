//! Guesses at the form that a Rust type wants, where serde does not say.
//!
//! Under `flatten` and `untagged`, serde asks for any value and only later finds
//! out whether it fits. So a value that fails is read again with each other
//! combination of the guesses that were made. One that fits is read once.

use std::cell::{Cell, RefCell};

use crate::scalar::offered::Offers;
use crate::schema::model::{Member, TypeSet};

#[derive(Clone, Copy)]
pub(super) enum Guess {
    /// A struct whose fields are the schema's, in order, takes them as a sequence; or else by name.
    StructsTakeSequences = 1,
    /// A null field is wanted; or else it is left out, as it was when it was packed.
    NullsAreWanted = 2,
    /// A date or timestamp is wanted as text; or else as an integer.
    TimesAreText = 4,
    /// `bytes` are wanted as a sequence, which suits `Vec<u8>`; or else borrowed.
    BytesAreSequences = 8,
}

/// What all the deserializers of one pass share.
pub(super) struct Attempt<'s> {
    pub(super) set: &'s TypeSet,
    /// Inside one of this crate's scalars, which is of the value's very type.
    pub(super) bare: Cell<bool>,
    pub(super) offers: Offers,
    /// Sets of guesses: those to turn round, and those that have mattered.
    turned: u8,
    made: Cell<u8>,
    /// Whether there are any of the following.
    has_refused: Cell<bool>,
    /// Null fields whose Rust type is no `Option`, by address.
    refused_nulls: RefCell<Vec<usize>>,
}

impl<'s> Attempt<'s> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn new(set: &'s TypeSet) -> Self {
        let (bare, offers, made, has_refused, refused_nulls) = Default::default();
        Self { set, bare, offers, turned: 0, made, has_refused, refused_nulls }
    }

    /// Runs `read` until it succeeds, or returns the error of the first guesses.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn until_one_fits<T, E>(
        set: &'s TypeSet,
        mut read: impl FnMut(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let (mut attempt, mut first_error) = (Self::new(set), None);
        loop {
            let refused = attempt.refused_nulls.get_mut().len();
            let error = match read(&attempt) {
                Ok(value) => return Ok(value),
                Err(error) => first_error.take().unwrap_or(error),
            };
            if !attempt.advance(refused) {
                return Err(error);
            }
            first_error = Some(error);
        }
    }

    /// Moves on after a failure; `false` if nothing is left to try.
    #[cold]
    fn advance(&mut self, refused_before: usize) -> bool {
        /// Each costs a pass over the value.
        const MOST_REFUSED: usize = 256;
        if (refused_before + 1..=MOST_REFUSED).contains(&self.refused_nulls.get_mut().len()) {
            return true;
        }
        let made = self.made.get();
        let next = (self.turned + 1..=made).find(|turned| turned & !made == 0);
        next.map(|turned| self.turned = turned).is_some()
    }

    /// Tells whether `guess` holds in this attempt.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn guess(&self, guess: Guess) -> bool {
        self.made.set(self.made.get() | guess as u8);
        self.turned & guess as u8 == 0
    }

    /// Notes that the Rust type did not take the null in `field`.
    #[cold]
    pub(super) fn refuse_null(&self, field: &Member) {
        self.has_refused.set(true);
        if !self.has_refused(field) {
            self.refused_nulls.borrow_mut().push(std::ptr::from_ref(field).addr());
        }
    }

    pub(super) fn has_refused(&self, field: &Member) -> bool {
        self.refused_nulls.borrow().contains(&std::ptr::from_ref(field).addr())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn has_refused_any(&self) -> bool {
        self.has_refused.get()
    }
}
