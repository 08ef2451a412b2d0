//! The headers that say why a message was given up, and where it came from.

use crate::error::{Error, ErrorKind, Result};
use crate::message::Message;
use crate::transport::Record;

const PREFIX: &str = "tuplewire-dead-";
const REASON: &str = "tuplewire-dead-reason";
const TOPIC: &str = "tuplewire-dead-topic";
const GROUP: &str = "tuplewire-dead-group";
const PARTITION: &str = "tuplewire-dead-partition";
const OFFSET: &str = "tuplewire-dead-offset";
const ATTEMPTS: &str = "tuplewire-dead-attempts";
/// Marks a letter that lacks its message. The value is the size of that message in bytes.
const REFERENCE: &str = "tuplewire-dead-reference";

/// Keeps a reason, or the key of a reference, from making a letter too large to store.
const LONGEST_TEXT: usize = 2048;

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

    /// Returns whether the message was too large for the dead-letter topic. The letter then only
    /// says where the message is, and has neither its payload nor its headers.
    pub fn is_reference(&self) -> bool {
        self.message.header(REFERENCE).is_some()
    }

    /// Returns the message as it was read, to send it back.
    ///
    /// # Errors
    /// Fails if the letter [is a reference](DeadLetter::is_reference).
    pub fn to_original(&self) -> Result<Message> {
        if self.is_reference() {
            let text = format_args!(
                "expected a whole dead letter, found only a reference to topic `{}`, partition {}, \
                 offset {}",
                self.topic.escape_debug(),
                self.partition,
                self.offset
            );
            return Err(Error::new(ErrorKind::Undeliverable, text));
        }
        let mut message = self.message.clone();
        message.headers.retain(|(name, _)| !name.starts_with(PREFIX));
        Ok(message)
    }
}

/// What a reader says about a message that it gives up.
pub(crate) struct Cover<'a> {
    pub topic: &'a str,
    pub group: Option<&'a str>,
    pub attempts: u32,
    pub reason: &'a str,
}

impl Cover<'_> {
    /// Returns the record's message as a dead letter. If it is one already, it gets the new reason
    /// and keeps its origin, so that it can still be sent back there.
    pub fn letter(&self, record: &Record) -> Message {
        let mut message = record.message.clone();
        if DeadLetter::from_message(&message).is_some() {
            message.headers.retain(|(name, _)| name != REASON && name != ATTEMPTS);
            return self.with_verdict(message);
        }
        message.headers.retain(|(name, _)| !name.starts_with(PREFIX));
        self.with_origin(self.with_verdict(message), record)
    }

    /// Returns a letter that only says where the record is.
    pub fn reference(&self, record: &Record) -> Message {
        let mut message =
            Message::new([]).with_header(REFERENCE, record.message.size().to_string());
        message.key = record.message.key.clone().filter(|key| key.len() <= LONGEST_TEXT);
        self.with_origin(self.with_verdict(message), record)
    }

    fn with_verdict(&self, message: Message) -> Message {
        let end = (0..=LONGEST_TEXT.min(self.reason.len()))
            .rfind(|&end| self.reason.is_char_boundary(end))
            .unwrap_or(0);
        message
            .with_header(REASON, &self.reason[..end])
            .with_header(ATTEMPTS, self.attempts.to_string())
    }

    fn with_origin(&self, message: Message, record: &Record) -> Message {
        let message = message
            .with_header(TOPIC, self.topic)
            .with_header(PARTITION, record.partition.to_string())
            .with_header(OFFSET, record.offset.to_string());
        match self.group {
            Some(group) => message.with_header(GROUP, group),
            None => message,
        }
    }
}
