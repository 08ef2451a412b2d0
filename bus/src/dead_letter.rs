//! The headers that say why a message was given up, and where it came from.

use crate::message::Message;
use crate::transport::Record;

const PREFIX: &str = "tuplewire-dead-";
const REASON: &str = "tuplewire-dead-reason";
const TOPIC: &str = "tuplewire-dead-topic";
const GROUP: &str = "tuplewire-dead-group";
const PARTITION: &str = "tuplewire-dead-partition";
const OFFSET: &str = "tuplewire-dead-offset";
const ATTEMPTS: &str = "tuplewire-dead-attempts";

/// Keeps a reason from making its message too large to store.
const LONGEST_REASON: usize = 2048;

/// A message of a dead-letter topic, read as its reason and origin.
///
/// ```
/// use tuplewire_bus::{DeadLetter, Message};
///
/// assert!(DeadLetter::from_message(&Message::new("alive")).is_none());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct DeadLetter<'a> {
    message: &'a Message,
    reason: &'a str,
    topic: &'a str,
    partition: u32,
    offset: u64,
    attempts: u32,
}

impl<'a> DeadLetter<'a> {
    /// Reads the headers of `message`. Returns `None` if it is no dead letter.
    pub fn from_message(message: &'a Message) -> Option<Self> {
        let text = |name| str::from_utf8(message.header(name)?).ok();
        Some(Self {
            message,
            reason: text(REASON)?,
            topic: text(TOPIC)?,
            partition: text(PARTITION)?.parse().ok()?,
            offset: text(OFFSET)?.parse().ok()?,
            attempts: text(ATTEMPTS)?.parse().ok()?,
        })
    }

    /// Returns why the message was given up.
    pub fn reason(&self) -> &'a str {
        self.reason
    }

    /// Returns the topic that the message was read from.
    pub fn topic(&self) -> &'a str {
        self.topic
    }

    /// Returns the group that gave it up, if its reader had one.
    pub fn group(&self) -> Option<&'a str> {
        str::from_utf8(self.message.header(GROUP)?).ok()
    }

    /// Returns the partition that it was read from.
    pub fn partition(&self) -> u32 {
        self.partition
    }

    /// Returns its offset there.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Returns how many times it was tried alone.
    pub fn attempts(&self) -> u32 {
        self.attempts
    }

    /// Returns the message as it was read, to send it back.
    pub fn to_original(&self) -> Message {
        without_verdict(self.message)
    }
}

fn without_verdict(message: &Message) -> Message {
    let mut message = message.clone();
    message.headers.retain(|(name, _)| !name.starts_with(PREFIX));
    message
}

/// Returns the record's message with the headers of a dead letter, in place of any earlier ones.
pub(crate) fn compose(
    record: &Record,
    topic: &str,
    group: Option<&str>,
    attempts: u32,
    reason: &str,
) -> Message {
    let end = (0..=LONGEST_REASON.min(reason.len()))
        .rfind(|&end| reason.is_char_boundary(end))
        .unwrap_or(0);
    let message = without_verdict(&record.message)
        .with_header(REASON, &reason[..end])
        .with_header(TOPIC, topic)
        .with_header(PARTITION, record.partition.to_string())
        .with_header(OFFSET, record.offset.to_string())
        .with_header(ATTEMPTS, attempts.to_string());
    match group {
        Some(group) => message.with_header(GROUP, group),
        None => message,
    }
}
