//! Tokens of JSON, from a slice or from a stream that holds one token at a time.

use std::io::Read;
use std::ops::Range;

use super::lookahead::Spans;
use crate::error::{Error, fail};
use crate::json_text::{self, is_number};
use crate::wire::raw;
use crate::wire::read_buffer::ReadBuffer;

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

/// Confluent's serializers put a zero and four bytes of a schema's id before each message.
pub(super) const CONFLUENT_PREFIX: usize = 5;

/// A window on the input.
pub(super) trait Window {
    fn data(&self) -> &[u8];
    /// Drops the first `used` bytes and adds more; `false` is the end of input.
    fn refill(&mut self, used: usize) -> Result<bool, Error>;
}

impl Window for &[u8] {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn data(&self) -> &[u8] {
        self
    }

    fn refill(&mut self, used: usize) -> Result<bool, Error> {
        *self = &self[used..];
        Ok(false)
    }
}

pub(super) struct Stream<'a> {
    pub(super) buffer: &'a mut ReadBuffer,
    pub(super) input: &'a mut dyn Read,
}

impl Window for Stream<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn data(&self) -> &[u8] {
        self.buffer.data()
    }

    fn refill(&mut self, used: usize) -> Result<bool, Error> {
        self.buffer.refill(used, self.input)
    }
}

/// What a lexer keeps from one value of a stream to the next.
#[derive(Default)]
pub(super) struct Position {
    /// The next byte, and the start of the last token, in the window.
    pub(super) at: usize,
    pub(super) token: usize,
    /// During a look ahead, the start of what the window must keep.
    pub(super) pin: Option<usize>,
    /// How many bytes lie before the window, and before the current line.
    pub(super) dropped: u64,
    pub(super) line_start: u64,
    pub(super) newlines: u64,
    ended: bool,
    unescaped: Vec<u8>,
    pub(super) spans: Spans,
}

impl Position {
    /// Returns the position at the start of a line, which is counted from 1.
    pub(super) fn at_line(line: u64) -> Self {
        Self { newlines: line - 1, ..Self::default() }
    }

    /// Counts a line that ends just before this place in the window, if there is one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn pass_line(&mut self, next_line: Option<usize>) {
        if let Some(at) = next_line {
            self.newlines += 1;
            self.line_start = self.dropped + at as u64;
        }
    }

    /// Returns the line and column of the last token. A column counts bytes.
    fn place(&self) -> (u64, u64) {
        (self.newlines + 1, (self.dropped + self.token as u64).saturating_sub(self.line_start) + 1)
    }
}

pub(super) struct Lexer<S> {
    pub(super) source: S,
    pub(super) position: Position,
    /// The most bytes in one token, or in one look ahead.
    pub(super) longest: usize,
}

/// A number or word.
#[derive(Clone, Copy)]
pub(super) enum Atom<'a> {
    Null,
    Bool(bool),
    Number(&'a [u8]),
    /// A bare `NaN`, `Infinity` or `-Infinity`, which is no JSON but which Python writes.
    NotFinite(&'static str),
}

impl<S: Window> Lexer<S> {
    /// Adds the place of the last token to an `error` that has none.
    #[cold]
    pub(super) fn locate(&self, error: Error) -> Error {
        let (line, column) = self.position.place();
        if error.line().is_some() { error } else { error.at_line(line, column) }
    }

    /// Reads more, keeping the current token.
    #[inline(never)]
    fn more(&mut self) -> Result<bool, Error> {
        let position = &mut self.position;
        if position.ended {
            return Ok(false);
        }
        let used = position.pin.as_mut().map_or(position.token, std::mem::take);
        if self.source.data().len() - used > self.longest {
            let what = match position.pin {
                Some(_) => "the part of an object before its tag",
                None => "a string or number",
            };
            return Err(fail!(Limit, "{what} has more than {} bytes", self.longest));
        }
        position.token -= used;
        position.at -= used;
        position.dropped += used as u64;
        position.ended = !self.source.refill(used)?;
        Ok(!position.ended)
    }

    /// Moves to the next token and returns its first byte.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn peek(&mut self) -> Result<Option<u8>, Error> {
        self.position.token = self.position.at;
        match self.source.data().get(self.position.at) {
            Some(&byte) if byte > b' ' => Ok(Some(byte)),
            _ => self.skip_space(),
        }
    }

    fn skip_space(&mut self) -> Result<Option<u8>, Error> {
        loop {
            let (data, position) = (self.source.data(), &mut self.position);
            let mut at = position.at;
            let next = loop {
                match data.get(at) {
                    Some(b' ' | b'\t' | b'\r') => {}
                    Some(b'\n') => position.pass_line(Some(at + 1)),
                    next => break next.copied(),
                }
                at += 1;
            };
            (position.at, position.token) = (at, at);
            if next.is_some() || !self.more()? {
                return Ok(next);
            }
        }
    }

    /// As `peek`, between values: files that were joined may each have a byte-order mark.
    #[inline]
    pub(super) fn peek_past_marks(&mut self) -> Result<Option<u8>, Error> {
        loop {
            let next = self.peek()?;
            if next != Some(BYTE_ORDER_MARK[0]) || !self.skip_mark()? {
                return Ok(next);
            }
        }
    }

    #[cold]
    fn skip_mark(&mut self) -> Result<bool, Error> {
        let is_mark = self.ahead(BYTE_ORDER_MARK.len())?.starts_with(BYTE_ORDER_MARK);
        if is_mark {
            self.position.at += BYTE_ORDER_MARK.len();
            self.position.line_start += BYTE_ORDER_MARK.len() as u64;
        }
        Ok(is_mark)
    }

    /// Moves past Confluent's prefix, if it comes next.
    pub(super) fn skip_confluent_prefix(&mut self) -> Result<(), Error> {
        if self.peek()? == Some(0) {
            if self.ahead(CONFLUENT_PREFIX)?.len() < CONFLUENT_PREFIX {
                return Err(fail!(Truncated, "the input ends inside Confluent's prefix"));
            }
            self.position.at += CONFLUENT_PREFIX;
        }
        Ok(())
    }

    /// Returns what comes next, which has at least `len` bytes unless the input ends sooner.
    fn ahead(&mut self, len: usize) -> Result<&[u8], Error> {
        while self.source.data().len() - self.position.at < len && self.more()? {}
        Ok(&self.source.data()[self.position.at..])
    }

    /// Moves past the byte that `peek` returned.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn bump(&mut self) {
        self.position.at += 1;
    }

    /// Words an error about the token that `peek` has just seen.
    #[cold]
    pub(super) fn unexpected(&self, expected: &str) -> Error {
        match self.source.data().get(self.position.token) {
            None => fail!(Truncated, "expected {expected}, found the end of the input"),
            Some(b'/' | b'#') => {
                fail!(Syntax, "expected {expected}, found a comment, which JSON does not allow")
            }
            Some(b'`') => fail!(Syntax, "expected {expected}, found a backtick, as in Markdown"),
            Some(0) if self.position.place().1 == 1 => fail!(
                Syntax,
                "expected {expected}, found the byte 00, which starts Confluent's five-byte prefix"
            ),
            Some(&byte) if byte.is_ascii_graphic() => {
                fail!(Syntax, "expected {expected}, found `{}`", char::from(byte))
            }
            Some(byte) => fail!(Syntax, "expected {expected}, found the byte {byte:02x}"),
        }
    }

    /// Moves to the next item of an array or object; `false` is past its `close`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn next_item(&mut self, first: &mut bool, close: u8) -> Result<bool, Error> {
        let is_first = std::mem::replace(first, false);
        match self.peek()? {
            Some(byte) if byte == close => self.bump(),
            _ if is_first => return Ok(true),
            Some(b',') => {
                self.bump();
                return match self.source.data().get(self.position.at) {
                    Some(&byte) if byte > b' ' && byte != close => Ok(true),
                    _ => self.after_comma(close),
                };
            }
            _ => {
                return Err(self.unexpected(if close == b']' {
                    "`,` or `]`"
                } else {
                    "`,` or `}`"
                }));
            }
        }
        Ok(false)
    }

    #[inline(never)]
    fn after_comma(&mut self, close: u8) -> Result<bool, Error> {
        let (line, column) = self.position.place();
        if self.peek()? == Some(close) {
            let error = fail!(Syntax, "JSON allows no comma before a closing bracket");
            return Err(error.at_line(line, column));
        }
        Ok(true)
    }

    /// Fails unless only white space is left.
    pub(super) fn expect_end(&mut self, of: &str) -> Result<(), Error> {
        match self.peek()? {
            None => Ok(()),
            Some(_) => Err(self.unexpected(&format!("the end of the {of}"))),
        }
    }

    /// Reads the name of an object's member.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn key(&mut self) -> Result<&str, Error> {
        if self.peek()? != Some(b'"') {
            return Err(self.unexpected("a name in double quotes"));
        }
        self.string()
    }

    /// Moves past the next token if it is `"name"`, spelled with no escape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn skip_key(&mut self, name: &str) -> Result<bool, Error> {
        self.peek()?;
        let rest = &self.source.data()[self.position.at..];
        let found = matches!(rest.get(..name.len() + 2), Some([b'"', inside @ .., b'"'])
            if inside == name.as_bytes() && json_text::plain_len(&rest[1..]) == name.len());
        if found {
            self.position.at += name.len() + 2;
        }
        Ok(found)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn colon(&mut self) -> Result<(), Error> {
        if self.peek()? != Some(b':') {
            return Err(self.unexpected("`:`"));
        }
        self.bump();
        Ok(())
    }

    /// Reads the string whose quote `peek` has just seen.
    #[inline]
    pub(super) fn string(&mut self) -> Result<&str, Error> {
        let (inside, has_escapes) = self.find_string()?;
        let (mut text, unescaped) = (&self.source.data()[inside], &mut self.position.unescaped);
        if has_escapes {
            unescaped.clear();
            json_text::unescape(text, unescaped)
                .map_err(|found| fail!(Syntax, "expected a valid string, found {found}"))?;
            text = unescaped;
        }
        raw::to_str(text).ok_or_else(|| fail!(Syntax, "expected a string of Unicode text, found bytes that are none; save the file as UTF-8"))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn find_string(&mut self) -> Result<(Range<usize>, bool), Error> {
        let (mut len, mut has_escapes) = (1, false);
        loop {
            let start = self.position.token;
            let token = &self.source.data()[start..];
            len += json_text::plain_len(&token[len..]);
            match token[len..] {
                [b'"', ..] => {
                    self.position.at = start + len + 1;
                    return Ok((start + 1..start + len, has_escapes));
                }
                [b'\\', _, ..] => (len, has_escapes) = (len + 2, true),
                [byte @ ..b' ', ..] => {
                    let found = if matches!(byte, b'\n' | b'\r') {
                        "the end of the line"
                    } else {
                        "a control character with no escape"
                    };
                    return Err(fail!(Syntax, "expected a string to end in `\"`, found {found}"));
                }
                _ => {
                    if !self.more()? {
                        return Err(fail!(
                            Truncated,
                            "expected a string to end in `\"`, found the end of the input"
                        ));
                    }
                }
            }
        }
    }

    /// Reads the number or word that `peek` has just seen.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn atom(&mut self) -> Result<Atom<'_>, Error> {
        loop {
            let rest = &self.source.data()[self.position.at..];
            let len = rest.iter().take_while(|&&byte| continues_atom(byte)).count();
            self.position.at += len;
            if len < rest.len() || !self.more()? {
                break;
            }
        }
        match &self.source.data()[self.position.token..self.position.at] {
            number if is_number(number) => Ok(Atom::Number(number)),
            b"null" => Ok(Atom::Null),
            b"true" => Ok(Atom::Bool(true)),
            b"false" => Ok(Atom::Bool(false)),
            b"NaN" => Ok(Atom::NotFinite("NaN")),
            b"Infinity" => Ok(Atom::NotFinite("Infinity")),
            b"-Infinity" => Ok(Atom::NotFinite("-Infinity")),
            [] => Err(self.unexpected("a JSON value")),
            _ if self.position.ended && self.position.at == self.source.data().len() => Err(fail!(
                Truncated,
                "expected a JSON value, found part of one and the end of the input"
            )),
            [b'0'..=b'9' | b'-' | b'+' | b'.', ..] => {
                Err(fail!(Syntax, "expected a JSON value, found a malformed number"))
            }
            _ => Err(fail!(Syntax, "expected a JSON value, found a word with no quotes")),
        }
    }

    /// Moves past one value of at most `depth` levels, checking its syntax.
    pub(super) fn skip_value(&mut self, depth: u32) -> Result<(), Error> {
        self.skip_with(depth, Self::skip_value, Self::skip_value)
    }

    /// The same, with a way past each `element` of an array and each `member` of an object.
    pub(super) fn skip_with(
        &mut self,
        depth: u32,
        element: impl Fn(&mut Self, u32) -> Result<(), Error>,
        member: impl Fn(&mut Self, u32) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let close = match self.peek()? {
            Some(b'"') => return self.string().map(drop),
            Some(b'[') => b']',
            Some(b'{') => b'}',
            _ => return self.atom().map(drop),
        };
        let (depth, mut first) = (depth.checked_sub(1).ok_or_else(Error::too_deep)?, true);
        self.bump();
        while self.next_item(&mut first, close)? {
            if close == b']' {
                element(self, depth)?;
            } else {
                self.key()?;
                self.colon()?;
                member(self, depth)?;
            }
        }
        Ok(())
    }
}

/// Tells whether `byte` can be part of a number or word.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn continues_atom(byte: u8) -> bool {
    IN_ATOM[usize::from(byte)]
}

static IN_ATOM: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
        byte += 1;
    }
    table
};
