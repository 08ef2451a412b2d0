//! Field and variant names as schema text, paths and messages spell them.

use core::fmt::{self, Write};

/// Tells whether a field or variant name can stand without quotes.
fn is_identifier(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Shows a field or variant name as schema text and paths spell it.
pub(crate) struct Name<'a>(pub &'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_identifier(self.0) {
            return f.write_str(self.0);
        }
        f.write_char('"')?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' => write!(f, "\\{c}")?,
                // Never in a schema's names, but in names that input offers.
                c if c.is_control() => write!(f, "{}", c.escape_default())?,
                c => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

/// Shows both ends of a text that is too long for a message.
pub(crate) struct Shortened<'a>(pub &'a str);

impl fmt::Display for Shortened<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const END: usize = 80;
        match (self.0.char_indices().nth(END), self.0.char_indices().nth_back(END)) {
            (Some((head, _)), Some((tail, _))) if head + END < tail => {
                write!(f, "{}…{}", &self.0[..head], &self.0[tail..])
            }
            _ => f.write_str(self.0),
        }
    }
}

/// Reads the quoted text that `text` starts with, and returns it and the rest.
#[cfg(feature = "std")]
pub(crate) fn unquote(text: &str) -> Result<(String, &str), &'static str> {
    let mut value = String::new();
    let mut chars = text.strip_prefix('"').ok_or("expected `\"`")?.chars();
    loop {
        match chars.next() {
            Some('"') => return Ok((value, chars.as_str())),
            Some('\\') => match chars.next() {
                Some(c @ ('"' | '\\')) => value.push(c),
                _ => return Err("the only escapes are `\\\"` and `\\\\`"),
            },
            Some(c) => value.push(c),
            None => return Err("expected a closing `\"`, found the end of the line"),
        }
    }
}
