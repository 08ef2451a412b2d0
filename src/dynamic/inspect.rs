//! Laying each byte range of a body beside its field.

use std::ops::Range;

use super::value::Value;
use crate::error::Error;
use crate::schema::Schema;
use crate::wire::blob::{Blob, Rows};
use crate::wire::explain::Part;
use crate::wire::offset_in;

/// One range of a blob's body, from [`Schema::inspect`].
#[derive(Clone, Debug)]
pub struct Piece<'a> {
    range: Range<usize>,
    path: &'a str,
    role: Role<'a>,
}

impl<'a> Piece<'a> {
    /// Returns the range, from the start of the blob.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// Returns the path of the value that the range belongs to, as an [`Error`] gives it.
    pub fn path(&self) -> &'a str {
        self.path
    }

    /// Returns what the range is to that value.
    pub fn role(&self) -> Role<'a> {
        self.role
    }
}

/// What the bytes of a [`Piece`] are.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Role<'a> {
    /// A value with nothing inside: a scalar, text, bytes, null, a bare variant, or an empty one.
    Value(Value<'a, 'a>),
    /// The byte before an optional's value.
    Presence,
    /// The index of a variant that has a payload.
    Variant,
    /// The table of a tuple's fields or a list's elements.
    Table,
}

impl Schema {
    /// Passes `visit` each range of the body, in order and with no gap, as far as it is valid.
    ///
    /// # Errors
    /// As [`views`](Schema::views), after the ranges before the fault.
    pub fn inspect(&self, blob: Blob<'_>, mut visit: impl FnMut(Piece<'_>)) -> Result<(), Error> {
        if let Rows { one: None, many: [] } = self.rows(blob)? {
            return Ok(());
        }
        self.subject(blob).walk(Some(&mut |path, part, bytes| {
            let role = match part {
                Part::Leaf(ty) => Role::Value(Value { ty, bytes, depth: 1 }),
                Part::Presence => Role::Presence,
                Part::Index => Role::Variant,
                Part::Table => Role::Table,
            };
            let start = offset_in(blob.as_bytes(), bytes);
            visit(Piece { range: start..start + bytes.len(), path, role });
        }))
    }
}
