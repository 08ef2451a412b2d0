//! The arrays that have children. Each is given only values of the type that it was planned for.

use std::sync::Arc;

use arrow_array::{ArrayRef, FixedSizeListArray, ListArray, MapArray, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, FieldRef, Fields};
use tuplewire::dynamic::{Data, Value};

use crate::buffers::{Grown, Offsets};
use crate::column::{Cell, Column, Values};

/// Returns what a cell holds, which the plan says is of this kind.
macro_rules! held {
    ($cell:expr, $kind:ident) => {
        match $cell.value.get() {
            Data::$kind(held) => held,
            _ => unreachable!("a value of another type than its column"),
        }
    };
}

/// The columns of a struct: the fields of a tuple, as a rule.
pub(crate) struct Members {
    pub(crate) fields: Fields,
    columns: Vec<Column>,
}

impl Members {
    pub(crate) fn new(columns: Vec<Column>) -> Self {
        Self { fields: columns.iter().map(|column| Arc::clone(&column.field)).collect(), columns }
    }

    /// Returns the size of one slot in all the columns.
    pub(crate) fn width(&self) -> u64 {
        self.columns.iter().map(|column| column.slot).sum()
    }

    fn array(&mut self, nulls: Option<NullBuffer>) -> Result<StructArray, ArrowError> {
        let arrays = self.columns.iter_mut().map(Column::finish).collect::<Result<_, _>>()?;
        StructArray::try_new(self.fields.clone(), arrays, nulls)
    }
}

impl Values for Members {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        let mut content = 0;
        for (column, (_, field)) in self.columns.iter_mut().zip(held!(cell, Tuple)) {
            content += column.push(&field)?;
        }
        Ok(content)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.columns.iter_mut().try_for_each(|column| column.push_nulls(count))
    }

    fn truncate(&mut self, len: usize) {
        self.columns.iter_mut().for_each(|column| column.truncate(len));
    }

    fn content(&self, cell: Cell<'_>) -> u64 {
        let fields = self.columns.iter().zip(held!(cell, Tuple));
        fields.map(|(column, (_, field))| column.content(&field)).sum()
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        Ok(Arc::new(self.array(nulls)?))
    }
}

/// An enum with payloads: the variant's column, and then one for each variant that has a payload.
pub(crate) struct Choices {
    pub(crate) members: Members,
    /// The ascending indexes of the variants that have a payload.
    pub(crate) with_payload: Arc<[usize]>,
}

impl Choices {
    /// Returns the payload, if there is one, and the position of its column.
    fn payload<'a>(&self, cell: Cell<'a>) -> Option<(usize, Value<'a, 'a>)> {
        let Data::Variant(_, payload) = cell.value.get() else { unreachable!("no enum") };
        let position = self.with_payload.binary_search(&cell.value.variant_index()?).ok()?;
        Some((1 + position, payload?))
    }
}

impl Values for Choices {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        let (payload, mut content) = (self.payload(cell), 0);
        for (position, column) in self.members.columns.iter_mut().enumerate() {
            match &payload {
                _ if position == 0 => content += column.push(cell.value)?,
                Some((own, payload)) if *own == position => content += column.push(payload)?,
                _ => column.push_nulls(1)?,
            }
        }
        Ok(content)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.members.pad(count)
    }

    fn truncate(&mut self, len: usize) {
        self.members.truncate(len);
    }

    fn content(&self, cell: Cell<'_>) -> u64 {
        let (columns, payload) = (&self.members.columns, self.payload(cell));
        columns[0].content(cell.value)
            + payload.map_or(0, |(position, payload)| columns[position].content(&payload))
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        self.members.finish(nulls)
    }
}

pub(crate) struct Lists {
    pub(crate) offsets: Offsets,
    pub(crate) elements: Column,
}

impl Values for Lists {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        let elements = held!(cell, List);
        let len = elements.len();
        self.offsets.push(len)?;
        Ok(len as u64 * self.elements.slot + self.elements.push_all(elements, cell.bytes)?)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.offsets.pad(count)
    }

    fn truncate(&mut self, len: usize) {
        self.elements.truncate(self.offsets.truncate(len));
    }

    fn content(&self, cell: Cell<'_>) -> u64 {
        held!(cell, List).map(|element| self.elements.slot + self.elements.content(&element)).sum()
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let (field, offsets) = (Arc::clone(&self.elements.field), self.offsets.finish());
        Ok(Arc::new(ListArray::try_new(field, offsets, self.elements.finish()?, nulls)?))
    }
}

/// Arrays of `len` elements. The elements are fixed-size, so they have no content.
pub(crate) struct Arrays {
    pub(crate) len: usize,
    pub(crate) elements: Column,
}

impl Values for Arrays {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        self.elements.push_all(held!(cell, List), cell.bytes)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.elements.push_nulls(count * self.len)
    }

    fn truncate(&mut self, len: usize) {
        self.elements.truncate(len * self.len);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let (field, elements) = (Arc::clone(&self.elements.field), self.elements.finish()?);
        Ok(Arc::new(FixedSizeListArray::try_new(field, self.len as i32, elements, nulls)?))
    }
}

pub(crate) struct Maps {
    pub(crate) offsets: Offsets,
    /// The field of `entries`, whose columns are the key and the value.
    pub(crate) field: FieldRef,
    pub(crate) entries: Members,
}

impl Values for Maps {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        let [keys, values] = &mut self.entries.columns[..] else { unreachable!("no entries") };
        let (entries, slot) = (held!(cell, Map), keys.slot + values.slot);
        self.offsets.push(entries.len())?;
        let mut content = 0;
        for (key, value) in entries {
            content += slot + keys.push(&key)? + values.push(&value)?;
        }
        Ok(content)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.offsets.pad(count)
    }

    fn truncate(&mut self, len: usize) {
        self.entries.truncate(self.offsets.truncate(len));
    }

    fn content(&self, cell: Cell<'_>) -> u64 {
        let [keys, values] = &self.entries.columns[..] else { unreachable!("no entries") };
        let (entries, slot) = (held!(cell, Map), keys.slot + values.slot);
        entries.map(|(key, value)| slot + keys.content(&key) + values.content(&value)).sum()
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let (field, offsets) = (Arc::clone(&self.field), self.offsets.finish());
        Ok(Arc::new(MapArray::try_new(field, offsets, self.entries.array(None)?, nulls, true)?))
    }
}
