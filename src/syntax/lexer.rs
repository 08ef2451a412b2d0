//! Tokens of schema text.

use std::sync::Arc;

use crate::schema::diagnostic::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TokenKind {
    /// Identifiers joined by dots.
    Word,
    Number,
    /// From a quote to the next one that is not escaped, or to the end of the line.
    Quoted,
    Spread,
    /// Any other character.
    Mark(char),
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub(super) kind: TokenKind,
    pub(super) text: &'t str,
    pub(super) span: Span,
    /// The white space and comments before it.
    trivia: &'t str,
}

impl Token<'_> {
    /// Returns the `///` lines before this token, less their marks.
    pub(super) fn doc(&self) -> Option<Arc<str>> {
        let lines = self
            .trivia
            .lines()
            .filter_map(|line| line.trim().strip_prefix("///"))
            .filter(|line| !line.starts_with('/'))
            .map(|line| line.strip_prefix(' ').unwrap_or(line));
        let text: String = lines.flat_map(|line| ["\n", line]).collect();
        text.strip_prefix('\n').map(Arc::from)
    }

    /// Describes the token for a message.
    pub(super) fn found(&self) -> String {
        match self.kind {
            TokenKind::End => "the end of the file".into(),
            TokenKind::Quoted => "quoted text".into(),
            TokenKind::Mark(c) if !c.is_ascii_graphic() => {
                format!("the character U+{:04X}", u32::from(c))
            }
            _ => format!("`{}`", crate::name::Shortened(self.text)),
        }
    }
}

/// Copying it is how the parser looks ahead.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'t> {
    text: &'t str,
    at: usize,
    file: u32,
}

fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

impl<'t> Lexer<'t> {
    pub(super) fn new(text: &'t str, at: usize, file: u32) -> Self {
        Self { text, at, file }
    }

    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.rest().iter().take_while(|&&byte| wanted(byte)).count();
    }

    /// Makes `token`, the last one returned, take in all that could belong to a JSON number.
    pub(super) fn extend_number(&mut self, token: &mut Token<'t>) {
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
        token.span.end = self.at as u32;
        (token.kind, token.text) = (TokenKind::Number, &self.text[token.span.range()]);
    }

    pub(super) fn next(&mut self) -> Token<'t> {
        let before = self.at;
        loop {
            self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
            if !self.rest().starts_with(b"//") {
                break;
            }
            self.skip_while(|byte| byte != b'\n');
        }
        let start = self.at;
        let kind = match *self.rest() {
            [first, ..] if starts_word(first) => loop {
                self.skip_while(|byte| starts_word(byte) || byte.is_ascii_digit());
                match *self.rest() {
                    [b'.', next, ..] if starts_word(next) => self.at += 1,
                    _ => break TokenKind::Word,
                }
            },
            [b'0'..=b'9', ..] => {
                self.skip_while(|byte| byte.is_ascii_digit());
                TokenKind::Number
            }
            [b'"', ..] => {
                self.at += quoted_len(self.rest());
                TokenKind::Quoted
            }
            [b'.', b'.', ..] => {
                self.at += 2;
                TokenKind::Spread
            }
            _ => self.text[start..].chars().next().map_or(TokenKind::End, |c| {
                self.at += c.len_utf8();
                TokenKind::Mark(c)
            }),
        };
        let span = Span { file: self.file, start: start as u32, end: self.at as u32 };
        Token { kind, text: &self.text[span.range()], span, trivia: &self.text[before..start] }
    }
}

fn quoted_len(text: &[u8]) -> usize {
    let mut len = 1;
    loop {
        len += match text[len..] {
            [] | [b'\n', ..] => return len,
            [b'"', ..] => return len + 1,
            [b'\\', b'"' | b'\\', ..] => 2,
            _ => 1,
        };
    }
}
