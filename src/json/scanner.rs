//! JSON that has no schema yet, read just as the parser reads it.

use std::fmt::{self, Display};
use std::io::Read;

use super::lexer::Atom;
use super::lines::Lines;
use super::records::{Records, StreamLexer};
use crate::encoding::AsUtf8;
use crate::error::{Error, fail};
use crate::limits::Limits;
use crate::wire::{raw, validated};

/// Reads a run of JSON values token by token, for a tool that has no schema for them.
///
/// It takes the same text as a [`Reader`](super::Reader), and keeps each number's digits. An array
/// at the top is one value.
///
/// ```
/// use tuplewire::json::{Scanner, Token};
///
/// let (mut scanner, mut numbers) = (Scanner::new("[1.50, NaN] []".as_bytes()), Vec::new());
/// while scanner.scan(|tokens| {
///     assert_eq!(tokens.value()?, Token::Array);
///     while tokens.next_element()? {
///         let Token::Number(text) = tokens.value()? else { return Err(tokens.refuse("no number")) };
///         numbers.push(text.to_owned());
///     }
///     Ok(())
/// })? {}
/// assert_eq!(numbers, ["1.50", "NaN"]);
/// # Ok::<(), tuplewire::Error>(())
/// ```
pub struct Scanner<R> {
    input: AsUtf8<R>,
    records: Records,
}

impl<R: Read> Scanner<R> {
    /// Returns a scanner that holds at most 64 MiB of text, and takes 129 levels of nesting: those
    /// of a blob with the default limits, and an array around them.
    pub fn new(input: R) -> Self {
        let Limits { body, depth, .. } = Limits::new();
        Self { input: AsUtf8::new(input), records: Records::new((body as usize, depth + 1), false) }
    }

    /// As [`Reader::skip_bad`](super::Reader::skip_bad). A line's syntax is checked before it is
    /// scanned.
    #[must_use]
    pub fn skip_bad(mut self, skip: bool) -> Self {
        self.records.lines = skip.then(Lines::default);
        self
    }

    /// Lets `read` take all the tokens of the next value; returns `false` at the end of the input.
    ///
    /// # Errors
    /// Fails, with the line and column, if the text is no JSON or `read` fails.
    pub fn scan(
        &mut self,
        read: impl FnOnce(&mut Tokens<'_, '_>) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let (by_line, depth) = (self.records.lines.is_some(), self.records.bounds.1);
        self.records.next(&mut self.input, |lexer| {
            if by_line {
                lexer.look_ahead(|lexer| {
                    lexer.skip_value(depth).and_then(|()| lexer.expect_end("line"))
                })?;
            }
            read(&mut Tokens { lexer, levels: depth, is_first: false, is_after_key: false })
        })
    }

    /// As [`Reader::rejected`](super::Reader::rejected).
    pub fn rejected(&self) -> Option<&[u8]> {
        self.records.rejected.as_ref().map(|line| &*line.text)
    }
}

/// The start of a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'t> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number as it is written, or a bare `NaN`, `Infinity` or `-Infinity`.
    Number(&'t str),
    /// A string, without its escapes.
    String(&'t str),
    /// A `[`. [`Tokens::next_element`] leads on.
    Array,
    /// A `{`. [`Tokens::next_key`] leads on.
    Object,
}

/// The tokens of one value, from [`Scanner::scan`]. Each method fails if the text is no JSON.
pub struct Tokens<'a, 'i> {
    lexer: &'a mut StreamLexer<'i>,
    /// How many more arrays and objects may be open.
    levels: u32,
    is_first: bool,
    is_after_key: bool,
}

impl Tokens<'_, '_> {
    /// Reads the start of a value: at the top, or after `next_element` or `next_key`.
    pub fn value(&mut self) -> Result<Token<'_>, Error> {
        if std::mem::take(&mut self.is_after_key) {
            self.lexer.colon()?;
        }
        Ok(match self.lexer.peek()? {
            Some(b'"') => Token::String(self.lexer.string()?),
            Some(open @ (b'[' | b'{')) => {
                self.levels = self.levels.checked_sub(1).ok_or_else(Error::too_deep)?;
                self.lexer.bump();
                self.is_first = true;
                if open == b'[' { Token::Array } else { Token::Object }
            }
            _ => match self.lexer.atom()? {
                Atom::Null => Token::Null,
                Atom::Bool(value) => Token::Bool(value),
                Atom::Number(text) => Token::Number(validated(raw::to_str(text))),
                Atom::NotFinite(word) => Token::Number(word),
            },
        })
    }

    /// Moves to the next element of the open array; `false` is past its end.
    pub fn next_element(&mut self) -> Result<bool, Error> {
        self.next_item(b']')
    }

    /// Reads the next key of the open object; `None` is past its end.
    pub fn next_key(&mut self) -> Result<Option<&str>, Error> {
        self.is_after_key = self.next_item(b'}')?;
        self.is_after_key.then(|| self.lexer.key()).transpose()
    }

    fn next_item(&mut self, close: u8) -> Result<bool, Error> {
        let has_item = self.lexer.next_item(&mut self.is_first, close)?;
        self.levels = self.levels.saturating_add((!has_item).into());
        Ok(has_item)
    }

    /// In an object that has just been opened, returns the value of `key` if that is a string.
    /// Nothing is used up, and the time stays linear if every object is asked.
    pub fn find_text(&mut self, key: &str) -> Result<Option<String>, Error> {
        let read = |lexer: &mut StreamLexer<'_>| match lexer.peek()? {
            Some(b'"') => lexer.string().map(|text| Some(text.to_owned())),
            _ => Ok(None),
        };
        Ok(self.lexer.find_member(key, self.levels, read)?.flatten())
    }

    /// Runs `read` and, unless it fails, goes back to where it started.
    pub fn look_ahead(
        &mut self,
        read: impl FnOnce(&mut Tokens<'_, '_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Self { levels, is_first, is_after_key, .. } = *self;
        self.lexer.look_ahead(|lexer| read(&mut Tokens { lexer, levels, is_first, is_after_key }))
    }

    /// Returns an error to end the scan with, which gets the place of the last token.
    pub fn refuse(&self, message: impl Display) -> Error {
        fail!(Value, "{message}")
    }
}

impl<R> fmt::Debug for Scanner<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scanner").finish_non_exhaustive()
    }
}

impl fmt::Debug for Tokens<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokens").finish_non_exhaustive()
    }
}
