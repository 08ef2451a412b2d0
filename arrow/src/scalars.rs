//! The arrays that have no children.

use std::marker::PhantomData;
use std::sync::Arc;

use arrow_array::types::{ByteArrayType, Int32Type, Utf8Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, DictionaryArray, FixedSizeBinaryArray,
    GenericByteArray, PrimitiveArray, StringArray,
};
use arrow_buffer::NullBuffer;
use arrow_schema::{ArrowError, DataType};

use crate::buffers::{Bits, Buffer, Grown, Offsets};
use crate::column::{Cell, Values};

/// Integers, floats, times and decimals, each decoded from `N` bytes.
pub(crate) struct Numbers<T: ArrowPrimitiveType, const N: usize, F> {
    pub(crate) data_type: DataType,
    pub(crate) decode: F,
    pub(crate) numbers: Buffer<T::Native>,
}

impl<T, const N: usize, F> Values for Numbers<T, N, F>
where
    T: ArrowPrimitiveType,
    F: Fn([u8; N]) -> T::Native + Send,
{
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        let Some(&bytes) = cell.bytes.first_chunk() else { unreachable!("a short number") };
        self.numbers.push((self.decode)(bytes)).map(|()| 0)
    }

    fn push_packed(&mut self, elements: &[u8]) -> Grown<bool> {
        self.numbers.extend(elements.as_chunks().0.iter().map(|&bytes| (self.decode)(bytes)))?;
        Ok(true)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.numbers.repeat(T::Native::default(), count)
    }

    fn truncate(&mut self, len: usize) {
        self.numbers.truncate(len);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let array = PrimitiveArray::<T>::try_new(self.numbers.finish(), nulls)?;
        Ok(Arc::new(array.with_data_type(self.data_type.clone())))
    }
}

/// Booleans, which tell whether a value's one byte is `truth`.
pub(crate) struct Flags {
    truth: u8,
    bits: Bits,
}

impl Flags {
    pub(crate) fn new(truth: u8) -> Self {
        Self { truth, bits: Bits::default() }
    }
}

impl Values for Flags {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        self.bits.push(cell.bytes == [self.truth]).map(|()| 0)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.bits.repeat(false, count)
    }

    fn truncate(&mut self, len: usize) {
        self.bits.truncate(len);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        Ok(Arc::new(BooleanArray::new(self.bits.finish(), nulls)))
    }
}

#[derive(Default)]
pub(crate) struct Uuids(Buffer<u8>);

impl Uuids {
    pub(crate) const WIDTH: u8 = 16;
}

impl Values for Uuids {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        self.0.extend_from_slice(cell.bytes).map(|()| 0)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.0.repeat(0, count * usize::from(Self::WIDTH))
    }

    fn truncate(&mut self, len: usize) {
        self.0.truncate(len * usize::from(Self::WIDTH));
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let bytes = self.0.finish().into_inner();
        Ok(Arc::new(FixedSizeBinaryArray::try_new(Self::WIDTH.into(), bytes, nulls)?))
    }
}

/// Strings or bytes.
pub(crate) struct Strings<T> {
    offsets: Offsets,
    bytes: Buffer<u8>,
    kind: PhantomData<T>,
}

impl<T> Strings<T> {
    pub(crate) fn new() -> Self {
        Self { offsets: Offsets::new(), bytes: Buffer::default(), kind: PhantomData }
    }

    #[inline]
    fn append(&mut self, bytes: &[u8]) -> Grown<u64> {
        self.offsets.push(bytes.len())?;
        self.bytes.extend_from_slice(bytes)?;
        Ok(bytes.len() as u64)
    }
}

impl<T: ByteArrayType<Offset = i32>> Values for Strings<T> {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        self.append(cell.bytes)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.offsets.pad(count)
    }

    fn truncate(&mut self, len: usize) {
        self.bytes.truncate(self.offsets.truncate(len));
    }

    fn content(&self, cell: Cell<'_>) -> u64 {
        cell.bytes.len() as u64
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let bytes = self.bytes.finish().into_inner();
        Ok(Arc::new(GenericByteArray::<T>::try_new(self.offsets.finish(), bytes, nulls)?))
    }
}

/// The variants of an enum, as indexes into one dictionary that every batch shares.
pub(crate) struct Variants {
    pub(crate) names: Arc<StringArray>,
    pub(crate) indexes: Buffer<i32>,
}

impl Variants {
    pub(crate) const WIDTH: u64 = 4;
}

impl Values for Variants {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        self.indexes.push(variant_index(cell) as i32).map(|()| 0)
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.indexes.repeat(0, count)
    }

    fn truncate(&mut self, len: usize) {
        self.indexes.truncate(len);
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let indexes = PrimitiveArray::<Int32Type>::try_new(self.indexes.finish(), nulls)?;
        Ok(Arc::new(DictionaryArray::try_new(indexes, Arc::<StringArray>::clone(&self.names))?))
    }
}

/// The variants of an enum, each spelt out.
pub(crate) struct VariantNames {
    pub(crate) names: Arc<StringArray>,
    pub(crate) strings: Strings<Utf8Type>,
}

impl Values for VariantNames {
    fn push(&mut self, cell: Cell<'_>) -> Grown<u64> {
        self.strings.append(self.names.value(variant_index(cell)).as_bytes())
    }

    fn pad(&mut self, count: usize) -> Grown {
        self.strings.pad(count)
    }

    fn truncate(&mut self, len: usize) {
        self.strings.truncate(len);
    }

    fn content(&self, cell: Cell<'_>) -> u64 {
        self.names.value(variant_index(cell)).len() as u64
    }

    fn finish(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        self.strings.finish(nulls)
    }
}

#[inline]
fn variant_index(cell: Cell<'_>) -> usize {
    cell.value.variant_index().unwrap_or_else(|| unreachable!("no enum"))
}
