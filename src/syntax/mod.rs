//! The `.tw` language: from text to drafts, with every mistake in one pass.

mod annotations;
mod lexer;
mod parser;
mod types;

pub(crate) use self::parser::{Dialect, ParsedFile, parse};

/// The most bytes in a full type name, a field name or a variant name.
pub(crate) const MAX_NAME: usize = 1024;
