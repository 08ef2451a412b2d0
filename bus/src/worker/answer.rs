//! What a worker says, in either protocol.
//!
//! This file and the two readers use only `std`, so that the fuzz targets can include them.

use std::io;

/// The most that one answer may hold, with [`OVERHEAD`] for each of its parts.
pub const LARGEST_ANSWER: usize = 256 << 20;
/// What one line or frame costs beside its content, so that empty ones are bounded too.
pub const OVERHEAD: usize = 64;

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    /// The batch is not complete.
    More { batch: Option<u32> },
    /// The batch is finished. Markers do not say which batch.
    Done { batch: Option<u32>, parts: Vec<Part> },
    /// Something that the worker depends on is down, so it has dropped the batch.
    Unavailable { batch: u32, reason: Vec<u8> },
}

#[derive(Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: PartKind,
    /// Places in the batch; none stands for all.
    pub anchors: Vec<u32>,
    /// An output, or the reason for a failure.
    pub content: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Output,
    Fail,
    Reject,
}

/// Why there is no answer. Nothing more can be read after it.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// The worker closed its output.
    Closed,
    /// The worker broke the protocol, as described.
    Violation(String),
    /// The worker began an answer that nobody had asked for.
    Unasked,
}

/// Called once for each answer, at its first sound line or frame. An error ends the reading.
pub type Began<'a> = &'a mut dyn FnMut() -> Result<(), Fault>;

impl From<io::Error> for Fault {
    fn from(_: io::Error) -> Self {
        Self::Closed
    }
}

/// Takes `cost` from what an answer may still hold.
pub fn spend(budget: &mut usize, cost: usize) -> Result<(), Fault> {
    let too_large = || Fault::Violation("its answer is too large".to_owned());
    *budget = budget.checked_sub(cost).ok_or_else(too_large)?;
    Ok(())
}
