//! Running a property through proptest, and showing the smallest case that breaks it.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};

use crate::dice::Dice;
use crate::rolls::AnyRolls;

thread_local! {
    /// Whether this thread is trying a case. Its panics are then not printed.
    static IS_TRYING: Cell<bool> = const { Cell::new(false) };
    static PANICKED_AT: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `property`, and returns the place in the source at which it panics, if it does.
fn attempt(property: impl FnOnce()) -> Option<String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match IS_TRYING.get() {
            true => PANICKED_AT.set(panic.location().map(ToString::to_string)),
            false => print(panic),
        }));
    });
    IS_TRYING.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(property));
    IS_TRYING.set(false);
    outcome.err().map(|_| PANICKED_AT.take().unwrap_or_default())
}

/// Runs `property` on `cases` seeded cases.
///
/// A case that fails is shrunk. The smallest one then runs again, and prints each schema and value
/// that it makes before its own panic.
pub fn for_all(cases: u32, property: impl Fn(&mut Dice)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        max_shrink_time: 60_000,
        ..Config::default()
    };
    let first_failure = RefCell::new(None);
    let outcome = TestRunner::new(config).run(&AnyRolls, |rolls| {
        let Some(place) = attempt(|| property(&mut Dice::rolling(rolls, false))) else {
            return Ok(());
        };
        // A smaller case that panics elsewhere would show another fault.
        match *first_failure.borrow_mut().get_or_insert_with(|| place.clone()) == place {
            true => Err(TestCaseError::fail(place)),
            false => Ok(()),
        }
    });
    if let Err(TestError::Fail(_, smallest)) = &outcome {
        property(&mut Dice::rolling(smallest.clone(), true));
    }
    outcome.unwrap();
}
