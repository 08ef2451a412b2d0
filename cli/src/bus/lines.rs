//! `pub --payloads`: one message for each line of the input.

use std::io::{BufRead, BufReader, Read};

use clap::Args;
use clap::builder::NonEmptyStringValueParser;
use tuplewire_bus::Message;

use crate::failure::{Failure, Result};
use crate::io::Input;

/// The largest message that any transport stores.
const LONGEST_LINE: u64 = 512 << 20;
const BYTE_ORDER_MARKS: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];

#[derive(Args)]
pub struct LineArgs {
    /// Store each line as it is, without its line end
    #[arg(long, conflicts_with_all = ["schemas", "key", "batch", "ParseArgs"])]
    pub payloads: bool,
    /// With --payloads, take what stands before the first TEXT of each line as its key
    #[arg(long, value_name = "TEXT", requires = "payloads", allow_hyphen_values = true)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    key_separator: Option<String>,
    /// With --key-separator, store a tombstone for a line with nothing after the separator
    #[arg(long, requires = "key_separator")]
    tombstones: bool,
}

impl LineArgs {
    /// Calls `send` with the message of each line.
    pub fn for_each(&self, mut input: Input, mut send: impl FnMut(Message) -> Result) -> Result {
        let name = input.name().to_owned();
        let unreadable = |error| Failure::io(format_args!("read {name}"), &error);
        let start = input.fill_buf().map_err(unreadable)?;
        // Without a mark, the bytes need not be text at all.
        let mut input: Box<dyn BufRead> =
            match BYTE_ORDER_MARKS.iter().any(|mark| start.starts_with(mark)) {
                true => Box::new(BufReader::new(tuplewire::as_utf8(input))),
                false => Box::new(input),
            };
        let mut line = Vec::new();
        for number in 1_u64.. {
            line.clear();
            input
                .by_ref()
                .take(LONGEST_LINE + 1)
                .read_until(b'\n', &mut line)
                .map_err(unreadable)?;
            if line.is_empty() {
                break;
            }
            let bad_line = |what| Failure::data(format_args!("{name}: line {number}: {what}"));
            send(self.message(&line).map_err(bad_line)?)?;
        }
        Ok(())
    }

    fn message(&self, line: &[u8]) -> Result<Message, String> {
        if line.len() as u64 > LONGEST_LINE {
            return Err(format!("expected at most {LONGEST_LINE} bytes, found more"));
        }
        let line = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(line);
        let Some(separator) = &self.key_separator else { return Ok(Message::new(line)) };
        let at = line.windows(separator.len()).position(|part| part == separator.as_bytes());
        let at =
            at.ok_or_else(|| format!("expected a key and {separator:?}, found no separator"))?;
        match (&line[..at], &line[at + separator.len()..]) {
            (b"", b"") if self.tombstones => Err("expected a tombstone's key, found none".into()),
            (key, b"") if self.tombstones => Ok(Message::tombstone(key)),
            (b"", payload) => Ok(Message::new(payload)),
            (key, payload) => Ok(Message::new(payload).with_key(key)),
        }
    }
}
