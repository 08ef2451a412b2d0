//! The arrays that have no children.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow_array::types::{ByteArrayType, Int32Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, DictionaryArray, FixedSizeBinaryArray,
    GenericByteArray, PrimitiveArray,
};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::{ArrowError, DataType};

use crate::column::{Cell, Offsets, Values, take};

/// Integers, floats, times and decimals, each decoded from `N` bytes.
pub(crate) struct Numbers<T: ArrowPrimitiveType, const N: usize, F> {
    pub(crate) data_type: DataType,
    pub(crate) decode: F,
    pub(crate) numbers: Vec<T::Native>,
}

impl<T, const N: usize, F> Values for Numbers<T, N, F>
where
    T: ArrowPrimitiveType,
    F: Fn([u8; N]) -> T::Native + Send,
{
    fn push(&mut self, cell: Cell<'_>) -> u64 {
        let Some(&bytes) = cell.bytes.first_chunk() else { unreachable!("a short number") };
        self.numbers.push((self.decode)(bytes));
        0
    }

    fn push_packed(&mut self, elements: &[u8]) -> bool {
        self.numbers.extend(elements.as_chunks().0.iter().map(|&bytes| (self.decode)(bytes)));
        true
    }

    fn pad(&mut self, count: usize) {
        self.numbers.resize(self.numbers.len() + count, T::Native::default());
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let array = PrimitiveArray::<T>::try_new(take(&mut self.numbers).into(), nulls)?;
        Ok(Arc::new(array.with_data_type(self.data_type.clone())))
    }
}

/// Booleans, which tell whether a value's one byte is `truth`.
pub(crate) struct Flags {
    truth: u8,
    bits: BooleanBufferBuilder,
}

impl Flags {
    pub(crate) fn new(truth: u8) -> Self {
        Self { truth, bits: BooleanBufferBuilder::new(0) }
    }
}

impl Values for Flags {
    fn push(&mut self, cell: Cell<'_>) -> u64 {
        self.bits.append(cell.bytes == [self.truth]);
        0
    }

    fn pad(&mut self, count: usize) {
        self.bits.append_n(count, false);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        Ok(Arc::new(BooleanArray::new(self.bits.finish(), nulls)))
    }
}

#[derive(Default)]
pub(crate) struct Uuids(Vec<u8>);

impl Uuids {
    pub(crate) const WIDTH: u8 = 16;
}

impl Values for Uuids {
    fn push(&mut self, cell: Cell<'_>) -> u64 {
        self.0.extend_from_slice(cell.bytes);
        0
    }

    fn pad(&mut self, count: usize) {
        self.0.resize(self.0.len() + count * usize::from(Self::WIDTH), 0);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let bytes = take(&mut self.0).into();
        Ok(Arc::new(FixedSizeBinaryArray::try_new(Self::WIDTH.into(), bytes, nulls)?))
    }
}

/// Strings or bytes.
pub(crate) struct Strings<T> {
    offsets: Offsets,
    bytes: Vec<u8>,
    kind: PhantomData<T>,
}

impl<T> Strings<T> {
    pub(crate) fn new() -> Self {
        Self { offsets: Offsets::new(), bytes: Vec::new(), kind: PhantomData }
    }
}

impl<T: ByteArrayType<Offset = i32>> Values for Strings<T> {
    fn push(&mut self, cell: Cell<'_>) -> u64 {
        self.offsets.push(cell.bytes.len());
        self.bytes.extend_from_slice(cell.bytes);
        self.content(cell)
    }

    fn pad(&mut self, count: usize) {
        self.offsets.pad(count);
    }

    fn content(&self, cell: Cell<'_>) -> u64 {
        cell.bytes.len() as u64
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let bytes = take(&mut self.bytes).into();
        Ok(Arc::new(GenericByteArray::<T>::try_new(self.offsets.finish(), bytes, nulls)?))
    }
}

/// The variants of an enum, as indexes into one dictionary that every batch shares.
pub(crate) struct Variants {
    pub(crate) names: ArrayRef,
    pub(crate) indexes: Vec<i32>,
}

impl Variants {
    pub(crate) const WIDTH: u64 = 4;
}

impl Values for Variants {
    fn push(&mut self, cell: Cell<'_>) -> u64 {
        let Some(index) = cell.value.variant_index() else { unreachable!("no enum") };
        self.indexes.push(index as i32);
        0
    }

    fn pad(&mut self, count: usize) {
        self.indexes.resize(self.indexes.len() + count, 0);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let indexes = PrimitiveArray::<Int32Type>::try_new(take(&mut self.indexes).into(), nulls)?;
        Ok(Arc::new(DictionaryArray::try_new(indexes, Arc::clone(&self.names))?))
    }
}
