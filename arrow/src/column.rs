//! The growing arrays of a batch, as one flat list of columns.
//!
//! A value's *size* is a little more than the bytes that it adds to the arrays. It is the `slot`
//! of its column, which a null takes too, plus its *content*: the bytes of its strings, and the
//! size of each element of its lists and maps. No offset of a batch can exceed the batch's size.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, StringArray};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field, FieldRef};

use crate::buffers::{Bits, Buffer, Grown, Offsets, Validity};

/// The largest size of one row. A batch is cut far below it, so together they fit an `i32`.
pub(crate) const LARGEST_ROW: u64 = 1 << 30;

/// How a column uses its buffers and its children.
pub(crate) enum Layout {
    /// Numbers, times or uuids of this many bytes.
    Fixed(usize),
    /// Bools, or tuples with no fields.
    Flags,
    /// Strings or bytes.
    Strings,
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
    pub(crate) layout: Layout,
    pub(crate) children: Range<usize>,
    /// The root is its own parent.
    pub(crate) parent: usize,
    pub(crate) validity: Validity,
    pub(crate) offsets: Offsets,
    pub(crate) bytes: Buffer<u8>,
    pub(crate) flags: Bits,
}

/// The size of an index into a dictionary.
pub(crate) const INDEX_WIDTH: usize = size_of::<i32>();

impl Column {
    /// `width` is the size of a slot without its validity, for which one more byte stands.
    pub(crate) fn new(field: Field, width: u64, layout: Layout, children: Range<usize>) -> Self {
        Self {
            field: Arc::new(field),
            slot: width + 1,
            layout,
            children,
            parent: 0,
            validity: Validity::default(),
            offsets: Offsets::new(),
            bytes: Buffer::default(),
            flags: Bits::default(),
        }
    }
}

/// Appends `count` nulls to the column `at`, and fills their slots in its children.
pub(crate) fn push_nulls(columns: &mut [Column], at: usize, count: usize) -> Grown {
    let column = &mut columns[at];
    column.validity.push_nulls(count)?;
    let each = match column.layout {
        Layout::Fixed(width) => return column.bytes.repeat(0, count * width),
        Layout::Dictionary(_) => return column.bytes.repeat(0, count * INDEX_WIDTH),
        Layout::Flags => return column.flags.repeat(false, count),
        Layout::Strings | Layout::Repeated => return column.offsets.pad(count),
        Layout::Arrays(len) => count * len,
        Layout::Members | Layout::Choices(_) => count,
    };
    column.children.clone().try_for_each(|child| push_nulls(columns, child, each))
}

/// Keeps the first `len` values of the column `at`. This takes back what a failed row has appended.
pub(crate) fn truncate(columns: &mut [Column], at: usize, len: usize) {
    let column = &mut columns[at];
    column.validity.truncate(len);
    let each = match column.layout {
        Layout::Fixed(width) => return column.bytes.truncate(len * width),
        Layout::Dictionary(_) => return column.bytes.truncate(len * INDEX_WIDTH),
        Layout::Flags => return column.flags.truncate(len),
        Layout::Strings => return column.bytes.truncate(column.offsets.truncate(len)),
        Layout::Repeated => column.offsets.truncate(len),
        Layout::Arrays(elements) => len * elements,
        Layout::Members | Layout::Choices(_) => len,
    };
    column.children.clone().for_each(|child| truncate(columns, child, each));
}

/// Returns the array of the column `at`, and starts an empty one.
pub(crate) fn finish(columns: &mut [Column], at: usize) -> Result<ArrayData, ArrowError> {
    let children = columns[at].children.clone().map(|child| finish(columns, child));
    let mut children = children.collect::<Result<Vec<_>, _>>()?;
    let column = &mut columns[at];
    let buffers = match &column.layout {
        Layout::Fixed(_) => vec![column.bytes.finish()],
        Layout::Dictionary(names) => {
            children.push(names.to_data());
            vec![column.bytes.finish()]
        }
        Layout::Flags => vec![column.flags.finish().into_inner()],
        Layout::Strings => vec![column.offsets.finish(), column.bytes.finish()],
        Layout::Repeated => vec![column.offsets.finish()],
        Layout::Arrays(_) | Layout::Members | Layout::Choices(_) => Vec::new(),
    };
    let data_type = column.field.data_type();
    if let DataType::Map(entries, _) = data_type {
        let entries = ArrayData::builder(entries.data_type().clone()).len(children[0].len());
        children = vec![entries.child_data(children).build()?];
    }
    let (len, nulls) = column.validity.finish();
    let array = ArrayData::builder(data_type.clone()).len(len).nulls(nulls);
    // Allocators align all but the smallest buffers for any number, so only those are copied.
    array.buffers(buffers).child_data(children).align_buffers(true).build()
}
