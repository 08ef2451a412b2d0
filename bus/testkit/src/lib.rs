//! Real servers and an independent ledger, for the tests and the benchmark of the bus.
//!
//! Nothing here uses `tuplewire-bus`: topics and positions are read with SQL, the NATS wire
//! protocol and a bare Kafka client. Every server listens on loopback, and ends with the process
//! that started it. A failure panics, as it would in a test.

#![expect(clippy::unwrap_used, reason = "this crate runs inside tests")]

mod certificates;
mod daemon;
#[cfg(feature = "kafka")]
mod kafka;
mod ledger;
mod nats;
mod proxy;
mod site;
mod sqlite;

use std::time::{Duration, Instant};

pub use self::ledger::{Account, Ledger, Route};
pub use self::proxy::Proxy;
pub use self::site::{GUEST, Kind, PASSWORD, Secure, Site, Stored, USER};

/// How long a test waits for what must happen. It is generous, as a machine may be busy.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// Returns once `condition` holds.
///
/// # Panics
/// If it does not within [`PATIENCE`].
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(
            (began.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(200)),
        );
    }
}

/// Makes a module for each listed kind of [`Site`], with a test that calls each listed function.
#[macro_export]
macro_rules! on_each {
    ([$($kind:ident),+] $tests:tt) => { $($crate::on_each!(@module $kind $tests);)+ };
    (@module $kind:ident { $($module:ident :: $test:ident,)+ }) => {
        mod $kind {
            $(#[test] fn $test() { super::$module::$test(&mut $crate::Site::$kind()) })+
        }
    };
}
