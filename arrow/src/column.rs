//! The growing arrays of a batch, as one flat list of columns.
//!
//! A value's *size* is a little more than the bytes that it adds to the arrays. It is the `slot`
//! of its column, which a null takes too, plus its *content*: the bytes of its strings, and the
//! size of each element of its lists and maps. No offset of a batch can exceed the batch's size.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, DictionaryArray, FixedSizeListArray, Int32Array,
    ListArray, MapArray, StringArray, StructArray, make_array,
};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use crate::buffers::{Buffer, Grown, Nulls, Offsets};
use crate::strings;

/// The largest size of one row. A batch is cut far below it, so together they fit an `i32`.
pub(crate) const LARGEST_ROW: u64 = 1 << 30;

/// How a column uses its buffers and its children.
#[repr(u8)]
pub(crate) enum Layout {
    /// Numbers, times or uuids of this many bytes.
    Fixed(usize),
    /// Bools, or tuples with no fields. Each takes a byte until the batch is finished.
    Flags,
    /// Strings or bytes.
    Strings,
    /// Values of a recursive type, as JSON text.
    Json,
    /// Variants, as indexes into these names, which every batch shares.
    Dictionary(Arc<StringArray>),
    /// A list has one child, and a map has a key and a value.
    Repeated,
    /// Arrays of this many elements.
    Arrays(usize),
    Members,
    /// An enum with payloads. The first child holds the variant, and the variants with these
    /// ascending indexes have one more each.
    Choices(Arc<[usize]>),
}

/// The values of one place in a type.
pub(crate) struct Column {
    pub(crate) field: FieldRef,
    pub(crate) slot: u64,
    /// The sum of the slots of a list's or a map's children, and otherwise 0.
    pub(crate) element_slot: u64,
    /// Whether this column or one below it is JSON text.
    pub(crate) has_json: bool,
    pub(crate) layout: Layout,
    pub(crate) children: Range<usize>,
    /// The root is its own parent.
    pub(crate) parent: usize,
    /// The first child of its parent.
    pub(crate) first_sibling: usize,
    pub(crate) nulls: Nulls,
    pub(crate) offsets: Offsets,
    pub(crate) bytes: Buffer<u8>,
    /// The number of values, if they are in neither `offsets` nor `bytes`.
    pub(crate) count: usize,
}

/// The size of an index into a dictionary.
pub(crate) const INDEX_WIDTH: usize = size_of::<i32>();

impl Column {
    /// `width` is the size of a slot without its validity, for which one more byte stands.
    pub(crate) fn new(field: Field, width: u64, layout: Layout, children: Range<usize>) -> Self {
        Self {
            field: Arc::new(field),
            slot: width + 1,
            element_slot: 0,
            has_json: matches!(layout, Layout::Json),
            layout,
            children,
            parent: 0,
            first_sibling: 0,
            nulls: Nulls::default(),
            offsets: Offsets::new(),
            bytes: Buffer::default(),
            count: 0,
        }
    }

    /// Appends a string or bytes.
    #[inline(never)]
    pub(crate) fn push_bytes(&mut self, bytes: &[u8]) -> Grown {
        self.offsets.push(bytes.len())?;
        self.bytes.extend_from_slice(bytes)
    }

    #[inline(always)]
    fn len(&self) -> usize {
        match self.layout {
            // Every width is a power of two.
            Layout::Fixed(width) => self.bytes.len() >> width.trailing_zeros(),
            Layout::Dictionary(_) => self.bytes.len() / INDEX_WIDTH,
            Layout::Flags => self.bytes.len(),
            Layout::Strings | Layout::Json | Layout::Repeated => self.offsets.len(),
            Layout::Arrays(_) | Layout::Members | Layout::Choices(_) => self.count,
        }
    }
}

/// Appends `count` nulls to the column `at`, and fills their slots in its children.
#[inline(always)]
pub(crate) fn push_nulls(columns: &mut [Column], at: usize, count: usize) -> Grown {
    let column = &mut columns[at];
    column.nulls.mark(column.len(), count)?;
    let each = match column.layout {
        Layout::Fixed(width) => return column.bytes.push_zeros(count * width),
        Layout::Dictionary(_) => return column.bytes.push_zeros(count * INDEX_WIDTH),
        Layout::Flags => return column.bytes.push_zeros(count),
        Layout::Strings | Layout::Json | Layout::Repeated => return column.offsets.pad(count),
        Layout::Arrays(len) => count * len,
        Layout::Members | Layout::Choices(_) => count,
    };
    column.count += count;
    let children = column.children.clone();
    push_nulls_to_each(columns, children, each)
}

#[inline(never)]
fn push_nulls_to_each(columns: &mut [Column], mut places: Range<usize>, count: usize) -> Grown {
    match count {
        1 => places.try_for_each(|at| push_nulls(columns, at, 1)),
        _ => places.try_for_each(|at| push_nulls(columns, at, count)),
    }
}

/// Keeps the first `len` values of the column `at`. This takes back what a failed row has appended.
pub(crate) fn truncate(columns: &mut [Column], at: usize, len: usize) {
    let column = &mut columns[at];
    column.nulls.truncate(len);
    column.count = len;
    let each = match column.layout {
        Layout::Fixed(width) => return column.bytes.truncate(len * width),
        Layout::Dictionary(_) => return column.bytes.truncate(len * INDEX_WIDTH),
        Layout::Flags => return column.bytes.truncate(len),
        Layout::Strings | Layout::Json => {
            return column.bytes.truncate(column.offsets.truncate(len));
        }
        Layout::Repeated => column.offsets.truncate(len),
        Layout::Arrays(elements) => len * elements,
        Layout::Members | Layout::Choices(_) => len,
    };
    column.children.clone().for_each(|child| truncate(columns, child, each));
}

/// Returns the array of the column `at`, and starts an empty one.
pub(crate) fn finish(columns: &mut [Column], at: usize) -> Result<ArrayRef, ArrowError> {
    let children = columns[at].children.clone().map(|child| finish(columns, child));
    let mut children = children.collect::<Result<Vec<_>, _>>()?;
    let len = columns[at].len();
    let Column { field, layout, nulls, offsets, bytes, count, .. } = &mut columns[at];
    let nulls = nulls.finish(len);
    *count = 0;
    // Allocators align all but the smallest buffers for any number, so only those are copied.
    let mut fixed = |data_type: &DataType, nulls| {
        let array = ArrayData::builder(data_type.clone()).len(len).nulls(nulls);
        array.add_buffer(bytes.finish()).align_buffers(true).build()
    };
    Ok(match (field.data_type(), layout) {
        (_, Layout::Dictionary(names)) => {
            let keys = Int32Array::from(fixed(&DataType::Int32, nulls)?);
            Arc::new(DictionaryArray::try_new(keys, Arc::clone(names) as ArrayRef)?)
        }
        (DataType::Boolean, _) => Arc::new(BooleanArray::new(bytes.finish_bits(), nulls)),
        (DataType::Utf8, _) => Arc::new(strings::array(offsets.finish(), bytes.finish(), nulls)?),
        (DataType::Binary, _) => {
            Arc::new(BinaryArray::try_new(offsets.finish(), bytes.finish(), nulls)?)
        }
        (DataType::List(item), _) => Arc::new(ListArray::try_new(
            Arc::clone(item),
            offsets.finish(),
            children.remove(0),
            nulls,
        )?),
        (DataType::FixedSizeList(item, size), _) => Arc::new(FixedSizeListArray::try_new(
            Arc::clone(item),
            *size,
            children.remove(0),
            nulls,
        )?),
        (DataType::Map(entry, is_sorted), _) => {
            let DataType::Struct(sides) = entry.data_type() else {
                unreachable!("a map of no entries")
            };
            let entries = StructArray::try_new(sides.clone(), children, None)?;
            Arc::new(MapArray::try_new(
                Arc::clone(entry),
                offsets.finish(),
                entries,
                nulls,
                *is_sorted,
            )?)
        }
        (DataType::Struct(fields), _) => {
            Arc::new(StructArray::try_new(fields.clone(), children, nulls)?)
        }
        (scalar, _) => make_array(fixed(scalar, nulls)?),
    })
}
