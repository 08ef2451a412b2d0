//! The names of topics and groups.

use std::sync::Arc;

use crate::error::{Error, Result};

/// Accepts the topic and group names that all three transports take as they are.
pub(crate) fn checked_name(what: &str, name: &str) -> Result<Arc<str>> {
    const MAX_LEN: usize = 200;
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
    };
    if name.len() <= MAX_LEN && name.split('.').all(is_word) {
        return Ok(name.into());
    }
    Err(Error::config(format_args!(
        "{what} name: expected up to {MAX_LEN} letters, digits, `_` and `-`, with single dots between \
         them, found `{:.60}`",
        name.escape_debug().to_string()
    )))
}
