//! How large a `.proto` file may be, together with its imports.
//!
//! Parsing and linking take about a kilobyte for each token, and copy the name of a scope for each
//! thing in it. So both are limited before that work starts.

use protox::prost_reflect::prost_types::{DescriptorProto, FileDescriptorProto};

use super::super::names::MAX_LEN;

const MOST_BYTES: usize = 16 << 20;
const MOST_TOKENS: usize = 300_000;

/// What a file and its imports have used so far.
#[derive(Default)]
pub struct Budget {
    bytes: usize,
    tokens: usize,
}

impl Budget {
    /// Counts the text of one more file.
    pub fn spend(&mut self, text: &str) -> Result<(), String> {
        let too_much = |limit: String| {
            Err(format!("the file and its imports have more than {limit}; split them up"))
        };
        self.bytes += text.len();
        if self.bytes > MOST_BYTES {
            return too_much(format!("{} MiB of text", MOST_BYTES >> 20));
        }
        let mut rest = text.trim_start();
        while !rest.is_empty() {
            let (len, tokens) = next_piece(rest)?;
            self.tokens += tokens;
            if self.tokens > MOST_TOKENS {
                return too_much(format!("{MOST_TOKENS} names, numbers, strings and signs"));
            }
            rest = rest[len..].trim_start();
        }
        Ok(())
    }
}

/// Returns the length of the token or comment that `text` starts with, and how many tokens it is.
fn next_piece(text: &str) -> Result<(usize, usize), String> {
    let line_len = || text.find(['\n', '\r']).unwrap_or(text.len());
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    Ok(match text.as_bytes() {
        [b'/', b'/', ..] => (line_len(), 0),
        [b'/', b'*', ..] => (text[2..].find("*/").map_or(text.len(), |end| end + 4), 0),
        // This starts a comment only in the value of an option.
        [b'#', ..] => (line_len(), line_len()),
        [quote @ (b'"' | b'\''), inside @ ..] => {
            let mut is_escaped = false;
            let end = inside.iter().position(|byte| {
                let ends = byte == quote && !is_escaped || matches!(byte, b'\n' | b'\r');
                is_escaped = *byte == b'\\' && !is_escaped;
                ends
            });
            (end.map_or(text.len(), |end| end + 2), 1)
        }
        _ => match text.find(|c| !is_in_word(c)).unwrap_or(text.len()) {
            0 => (text.chars().next().map_or(1, char::len_utf8), 1),
            len if len > MAX_LEN => return Err(too_long()),
            len => (len, 1),
        },
    })
}

/// Fails if the full name of the package or of a message is longer than a type's may be.
pub fn check_scopes(file: &FileDescriptorProto) -> Result<(), String> {
    // The parser limits how deep messages nest.
    fn longest(messages: &[DescriptorProto]) -> usize {
        let lengths = messages.iter().map(|it| 1 + it.name().len() + longest(&it.nested_type));
        lengths.max().unwrap_or(0)
    }
    // With no package, the first name has no dot before it.
    let most = MAX_LEN + usize::from(file.package().is_empty());
    if file.package().len() + longest(&file.message_type) > most { Err(too_long()) } else { Ok(()) }
}

fn too_long() -> String {
    format!("a name, or the full name of a message, has more than {MAX_LEN} bytes")
}
