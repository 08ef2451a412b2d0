//! Reading a topic at least once.
//!
//! The files form layers, which `tests/sqlite/layers.rs` lists. Plain data comes first, then the
//! tracker that guards it, and then the threads and the handles that call the tracker.

mod asynchronous;
mod blocking;
mod burial;
mod clock;
mod committer;
mod delivery;
mod ending;
mod failure;
mod keys;
mod latency;
mod options;
mod polling;
mod positions;
mod shared;
mod slots;
mod state;
mod timeouts;
mod tracker;
mod tree;

pub use self::asynchronous::AsyncSubscriber;
pub use self::blocking::Subscriber;
pub use self::delivery::Delivery;
pub(crate) use self::failure::Verdict;
pub use self::options::{CommitMode, SubscriberOptions};
pub(crate) use self::state::Finished;
pub(crate) use self::tracker::{Issued, Tracker};
pub(crate) use self::tree::{Handle, fail_postponed_drops, postponing_drops};
