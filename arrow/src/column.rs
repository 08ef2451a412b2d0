//! One growing Arrow array, and the count of the memory that it takes.
//!
//! A value's *size* is a little more than the bytes that it adds to the arrays. It is the `slot`
//! of its column, which a null takes too, plus its *content*: the bytes of its strings, and the
//! size of each element of its lists and maps. No offset of a batch can exceed the batch's size.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, Field, FieldRef};
use tuplewire::dynamic::{Items, Value};

use crate::buffers::{Grown, Validity};

/// The largest size of one row. A batch is cut far below it, so together they fit an `i32`.
pub(crate) const LARGEST_ROW: u64 = 1 << 30;

/// A value that is not null.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub(crate) value: &'a Value<'a, 'a>,
    /// Its encoding, without the presence byte of an optional.
    pub(crate) bytes: &'a [u8],
}

/// The buffers of one kind of array, except for its validity.
pub(crate) trait Values: Send {
    /// Appends a value, and returns the size of its content.
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64>;

    /// Appends the elements of a list at once, if it has a way to.
    fn push_packed(&mut self, _elements: &[u8]) -> Grown<bool> {
        Ok(false)
    }

    /// Fills the slots of `count` nulls.
    fn pad(&mut self, count: usize) -> Grown;

    /// Keeps the first `len` values. This takes back what a failed call has appended.
    fn truncate(&mut self, len: usize);

    /// Returns what `push` would, and appends nothing.
    fn content(&self, _cell: Cell<'_>) -> u64 {
        0
    }

    /// Returns the array, and starts an empty one.
    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError>;
}

/// The values of one place in a type, with their validity.
pub(crate) struct Column {
    pub(crate) field: FieldRef,
    pub(crate) slot: u64,
    is_optional: bool,
    validity: Validity,
    values: Box<dyn Values>,
}

impl Column {
    /// `width` is the size of a slot in `values`. One more byte stands for its validity.
    pub(crate) fn new(
        field: Field,
        width: u64,
        is_optional: bool,
        values: Box<dyn Values>,
    ) -> Self {
        let validity = Validity::default();
        Self { field: Arc::new(field), slot: width + 1, is_optional, validity, values }
    }

    #[inline]
    fn cell<'a>(&self, value: &'a Value<'a, 'a>) -> Option<Cell<'a>> {
        match self.is_optional {
            false => Some(Cell { value, bytes: value.encoded() }),
            true if value.is_null() => None,
            true => Some(Cell { value, bytes: &value.encoded()[1..] }),
        }
    }

    /// Appends a value of the column's type, and returns the size of its content.
    #[inline]
    pub(crate) fn push(&mut self, value: &Value<'_, '_>) -> Grown<u64> {
        let Some(cell) = self.cell(value) else { return self.push_nulls(1).map(|()| 0) };
        self.validity.push_valid(1)?;
        self.values.push(cell)
    }

    /// Appends the `elements` of a list, which `bytes` encode, and returns the size of their content.
    #[inline]
    pub(crate) fn push_all(&mut self, elements: Items<'_, '_>, bytes: &[u8]) -> Grown<u64> {
        if !self.is_optional && self.values.push_packed(bytes)? {
            return self.validity.push_valid(elements.len()).map(|()| 0);
        }
        let mut content = 0;
        for element in elements {
            content += self.push(&element)?;
        }
        Ok(content)
    }

    pub(crate) fn push_nulls(&mut self, count: usize) -> Grown {
        self.validity.push_nulls(count)?;
        self.values.pad(count)
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.validity.truncate(len);
        self.values.truncate(len);
    }

    /// Returns what `push` would, and appends nothing.
    pub(crate) fn content(&self, value: &Value<'_, '_>) -> u64 {
        self.cell(value).map_or(0, |cell| self.values.content(cell))
    }

    pub(crate) fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        self.values.finish(self.validity.finish())
    }
}
