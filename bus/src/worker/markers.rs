//! The marker protocol: lines of JSON, and three markers between them.

use std::io::{BufRead, ErrorKind};
use std::mem::take;

use super::answer::{Answer, Began, Fault, OVERHEAD, Part, PartKind, spend};

pub const END_OF_MESSAGE: u8 = b'\n';
pub const END_OF_BATCH: &[u8] = b"EOB\n";
const END_OF_PROCESSING: u8 = 0;
const BATCH_NOT_COMPLETE: &[u8] = b"BNC";

/// Reads one answer that costs no more than `budget`, and not a byte past its end.
pub fn read(input: &mut dyn BufRead, mut budget: usize, began: Began<'_>) -> Result<Answer, Fault> {
    let mut parts = Vec::new();
    loop {
        let (line, end) = read_line(input, &mut budget)?;
        let is_first = parts.is_empty();
        let violation =
            |text: &str| Err(Fault::Violation(format!("line {}: {text}", parts.len() + 1)));
        let answer = match (line.trim_ascii(), end) {
            (b"", END_OF_PROCESSING) => Some(Answer::Done { batch: None, parts: take(&mut parts) }),
            (_, END_OF_PROCESSING) => return violation("expected a line feed, found EOP"),
            (b"", _) => continue,
            (BATCH_NOT_COMPLETE, _) if is_first => Some(Answer::More { batch: None }),
            (BATCH_NOT_COMPLETE, _) => return violation("expected an output or EOP, found BNC"),
            (text, _) if looks_like_json(text) => {
                parts.push(Part { kind: PartKind::Output, anchors: Vec::new(), content: line });
                None
            }
            _ => {
                return violation("expected a JSON value, BNC or EOP, found an unknown marker");
            }
        };
        if is_first {
            began()?;
        }
        if let Some(answer) = answer {
            return Ok(answer);
        }
    }
}

/// Tells an output from a stray line, such as `[INFO] ready`. Its type may be of any JSON shape.
fn looks_like_json(line: &[u8]) -> bool {
    match line {
        [b'{' | b'"', ..] | [b'[', .., b']'] | b"true" | b"false" => true,
        [b'-' | b'0'..=b'9', ..] => str::from_utf8(line).is_ok_and(|it| it.parse::<f64>().is_ok()),
        _ => false,
    }
}

/// Returns the bytes before the next line feed or EOP, and which of the two it was.
fn read_line(input: &mut dyn BufRead, budget: &mut usize) -> Result<(Vec<u8>, u8), Fault> {
    spend(budget, OVERHEAD)?;
    let mut line = Vec::new();
    loop {
        let buffer = match input.fill_buf() {
            Ok([]) => return Err(Fault::Closed),
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            buffer => buffer?,
        };
        let length =
            buffer.iter().position(|&byte| byte == END_OF_MESSAGE || byte == END_OF_PROCESSING);
        let (content, rest) = buffer.split_at(length.unwrap_or(buffer.len()));
        spend(budget, content.len())?;
        line.extend_from_slice(content);
        let (length, end) = (content.len(), rest.first().copied());
        input.consume(length + usize::from(end.is_some()));
        if let Some(end) = end {
            return Ok((line, end));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(input: &mut &[u8], budget: usize) -> Result<Answer, Fault> {
        super::read(input, budget, &mut || Ok(()))
    }

    #[test]
    fn only_what_could_be_an_answer_begins_one() {
        let begins = |text: &str| {
            super::read(&mut text.as_bytes(), 1000, &mut || Err(Fault::Unasked))
                == Err(Fault::Unasked)
        };
        assert!(["\0", "\n \0", "BNC\n", "{}\n", "\"a\"\n"].into_iter().all(begins));
        assert!(["[1, \"a\"]\n", "-1.5e3\n", "true\n"].into_iter().all(begins));
        assert!(!["[INFO] ready\n", "2026-03-02 ready\n"].into_iter().any(begins));
        assert!(!["", "\n\n", "{}", "Bye\n", "EOB\n\0"].into_iter().any(begins));
    }

    #[test]
    fn answers_are_read_one_at_a_time() {
        let mut input = &b"BNC\r\n{\"a\":1}\n\n\"b\"\n\0\n\0{"[..];
        assert_eq!(read(&mut input, 1000), Ok(Answer::More { batch: None }));
        let Ok(Answer::Done { parts, .. }) = read(&mut input, 1000) else { panic!() };
        assert_eq!(
            parts.iter().map(|part| &*part.content).collect::<Vec<_>>(),
            [&b"{\"a\":1}"[..], b"\"b\""]
        );
        assert_eq!(read(&mut input, 1000), Ok(Answer::Done { batch: None, parts: Vec::new() }));
        assert_eq!(read(&mut input, 1000), Err(Fault::Closed));
    }

    #[test]
    fn anything_else_is_a_violation() {
        for text in ["OK\n", "EOB\n", "{}\0", "{}\nBNC\n", &"{".repeat(1000), &"\n".repeat(1000)] {
            assert!(
                matches!(read(&mut text.as_bytes(), 1000), Err(Fault::Violation(_))),
                "{text:?}"
            );
        }
    }
}
