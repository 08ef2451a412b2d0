//! The visitor that appends each part of a row to its column.

use tuplewire::dynamic::{Data, MemberRef, TypeRef, Value, Visitor};
use tuplewire::json::Printer;
use tuplewire::{Blob, Date, Error, Schema, TimeUnit, Uuid};

use crate::buffers::NoMemory;
use crate::column::{Column, INDEX_WIDTH, LARGEST_ROW, Layout, push_nulls};

/// Why a row was not appended whole.
pub(crate) enum Failure {
    NoMemory,
    /// Its blob is invalid, or a part of it has no JSON within the limit of a row.
    Refused(Error),
}

impl From<NoMemory> for Failure {
    fn from(_: NoMemory) -> Self {
        Self::NoMemory
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// Appends `row` to the last of `columns`, which were planned for its type, and returns the size
/// of its content. Unless `WRITES`, it only measures, and leaves out JSON text.
#[inline]
pub(crate) fn fill<const WRITES: bool>(
    columns: &mut [Column],
    row: &Value<'_, '_>,
) -> Result<u64, Failure> {
    let mut filler = Filler::<WRITES>::new(columns);
    filler.value(row).map(|()| filler.content)
}

/// As `fill`, for the one value of a blob, which it validates in the same pass. No column may be
/// JSON text.
#[inline(always)]
pub(crate) fn fill_from(
    columns: &mut [Column],
    schema: &Schema,
    blob: Blob<'_>,
) -> Result<u64, Failure> {
    let mut filler = Filler::<true>::new(columns);
    schema.visit_blob(blob, &mut filler).map(|()| filler.content)
}

type Filled<T = ()> = Result<T, Failure>;

struct Filler<'c, const WRITES: bool> {
    columns: &'c mut [Column],
    /// The column that takes the next value.
    at: usize,
    /// The column of the innermost value that has begun and not ended, and its first child.
    open: usize,
    first: usize,
    content: u64,
}

impl<'c, const WRITES: bool> Filler<'c, WRITES> {
    #[inline]
    fn new(columns: &'c mut [Column]) -> Self {
        let root = columns.len() - 1;
        Self { columns, at: root, open: root, first: 0, content: 0 }
    }

    /// Appends a value. A visitor is never shown a whole part, so the way to JSON text is taken here.
    fn value(&mut self, value: &Value<'_, '_>) -> Filled {
        let column = &self.columns[self.at];
        if !column.has_json || value.is_null() {
            return value.visit(self);
        }
        if let Layout::Json = column.layout {
            return self.json(value);
        }
        match value.get() {
            Data::List(items) => {
                self.begin(items.len())?;
                items.into_iter().try_for_each(|item| self.child(0, &item))?;
            }
            Data::Map(entries) => {
                self.begin(entries.len())?;
                for (key, value) in entries {
                    self.child(0, &key)?;
                    self.child(1, &value)?;
                }
            }
            Data::Tuple(fields) => {
                self.begin_tuple(value.ty())?;
                fields.enumerate().try_for_each(|(index, (_, field))| self.child(index, &field))?;
            }
            Data::Variant(name, Some(payload)) => {
                self.choose(value.variant_index().unwrap_or_default(), name)?;
                self.value(&payload)?;
            }
            _ => return value.visit(self),
        }
        self.leave()
    }

    fn child(&mut self, index: usize, value: &Value<'_, '_>) -> Filled {
        self.at = self.first + index;
        self.value(value)
    }

    fn json(&mut self, value: &Value<'_, '_>) -> Filled {
        if WRITES {
            let Column { bytes, offsets, .. } = &mut self.columns[self.at];
            let (start, room) = (bytes.len(), LARGEST_ROW.saturating_sub(self.content));
            Printer::new().max_len(room as usize).write_into(*value, bytes.with_room(0)?)?;
            self.content += (bytes.len() - start) as u64;
            offsets.push(bytes.len() - start)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self, bytes: [u8; N]) -> Filled {
        if WRITES {
            self.columns[self.at].bytes.extend_from_slice(&bytes)?;
        }
        Ok(())
    }

    /// Begins a value that is wholly in the children of its column.
    #[inline(always)]
    fn begin_parent(&mut self) {
        self.columns[self.at].count += usize::from(WRITES);
        self.enter();
    }

    /// Goes on in the first child of the next value's column.
    #[inline(always)]
    fn enter(&mut self) {
        (self.open, self.first) = (self.at, self.columns[self.at].children.start);
        self.at = self.first;
    }

    #[inline(always)]
    fn leave(&mut self) -> Filled {
        let column = &self.columns[self.open];
        (self.at, self.open, self.first) = (self.open, column.parent, column.first_sibling);
        Ok(())
    }

    /// Begins a list, an array or a map of `len` elements.
    #[inline(always)]
    fn begin(&mut self, len: usize) -> Filled {
        let column = &self.columns[self.at];
        if let Layout::Repeated = column.layout {
            self.content += len as u64 * column.element_slot;
            if WRITES {
                self.columns[self.at].offsets.push(len)?;
            }
            self.enter();
        } else {
            self.begin_parent();
        }
        Ok(())
    }

    /// Appends a variant without a payload to a column that is no dictionary.
    #[inline(never)]
    fn rare_variant(&mut self, index: usize, name: &str) -> Filled {
        match self.columns[self.at].layout {
            Layout::Strings => self.utf8(name.as_bytes()),
            _ => self.choose(index, name).and_then(|()| self.leave()),
        }
    }

    /// Begins a value of an enum with payloads. All columns but its payload's, if it has one, are
    /// then filled.
    fn choose(&mut self, index: usize, name: &str) -> Filled {
        let Column { layout: Layout::Choices(with_payload), children, .. } = &self.columns[self.at]
        else {
            unreachable!("a payload in a column that has none")
        };
        let payloads = children.start + 1..children.end;
        let own = with_payload.binary_search(&index).ok().map(|at| payloads.start + at);
        self.begin_parent();
        match self.columns[self.at].layout {
            Layout::Strings => self.utf8(name.as_bytes())?,
            _ => self.fixed((index as i32).to_ne_bytes())?,
        }
        for other in payloads.filter(|&at| WRITES && Some(at) != own) {
            push_nulls(self.columns, other, 1)?;
        }
        self.at = own.unwrap_or(self.at);
        Ok(())
    }
}

impl<'s, const WRITES: bool> Visitor<'s, '_> for Filler<'_, WRITES> {
    type Error = Failure;
    const NEEDS_STR: bool = false;

    #[inline(never)]
    fn null(&mut self) -> Filled {
        if WRITES {
            push_nulls(self.columns, self.at, 1)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn bool(&mut self, value: bool) -> Filled {
        self.fixed([value.into()])
    }

    #[inline(always)]
    fn u32(&mut self, value: u32) -> Filled {
        match self.columns[self.at].layout {
            Layout::Fixed(1) => self.fixed([value as u8]),
            Layout::Fixed(2) => self.fixed((value as u16).to_ne_bytes()),
            _ => self.fixed(value.to_ne_bytes()),
        }
    }

    #[inline(always)]
    fn u64(&mut self, value: u64) -> Filled {
        self.fixed(value.to_ne_bytes())
    }

    #[inline(always)]
    fn i32(&mut self, value: i32) -> Filled {
        self.u32(value.cast_unsigned())
    }

    #[inline(always)]
    fn i64(&mut self, value: i64) -> Filled {
        self.u64(value.cast_unsigned())
    }

    #[inline(always)]
    fn f32(&mut self, value: f32) -> Filled {
        self.fixed(value.to_ne_bytes())
    }

    #[inline(always)]
    fn f64(&mut self, value: f64) -> Filled {
        self.u64(value.to_bits())
    }

    fn uuid(&mut self, value: Uuid) -> Filled {
        self.fixed(value.to_bytes())
    }

    fn date(&mut self, value: Date) -> Filled {
        self.fixed(value.days().to_ne_bytes())
    }

    fn timestamp(&mut self, count: i64, _: TimeUnit) -> Filled {
        self.i64(count)
    }

    fn duration(&mut self, count: i64, _: TimeUnit) -> Filled {
        self.i64(count)
    }

    fn decimal(&mut self, mantissa: i128, _: u8) -> Filled {
        self.fixed(mantissa.to_ne_bytes())
    }

    #[inline(always)]
    fn utf8(&mut self, text: &[u8]) -> Filled {
        self.bytes(text)
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> Filled {
        self.content += bytes.len() as u64;
        if WRITES {
            self.columns[self.at].push_bytes(bytes)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn begin_tuple(&mut self, _: TypeRef<'s>) -> Filled {
        if let Layout::Flags = self.columns[self.at].layout {
            self.bool(true)?;
        }
        self.begin_parent();
        Ok(())
    }

    #[inline(always)]
    fn field(&mut self, field: MemberRef<'s>) -> Filled {
        self.at = self.first + field.index();
        Ok(())
    }

    #[inline(always)]
    fn end_tuple(&mut self, _: TypeRef<'s>) -> Filled {
        self.leave()
    }

    /// Copies the elements whole if a column stores them as the blob does, and widens variants.
    #[inline]
    fn scalars(&mut self, element: TypeRef<'s>, encoded: &[u8]) -> Filled<bool> {
        let elements = &self.columns[self.columns[self.at].children.start];
        let (width, are_variants) = match (&elements.layout, element.size()) {
            // Optionals have a presence byte, so their size is not their width.
            (&Layout::Fixed(width), Some(size))
                if size == width && cfg!(target_endian = "little") =>
            {
                (width, false)
            }
            (Layout::Flags, Some(1)) if element.name().is_none() => (1, false),
            (Layout::Dictionary(_), Some(1)) => (1, true),
            _ => return Ok(false),
        };
        self.begin(encoded.len() >> width.trailing_zeros())?;
        let bytes = &mut self.columns[self.at].bytes;
        if WRITES && are_variants {
            let indexes = encoded.iter().flat_map(|&index| i32::from(index).to_ne_bytes());
            bytes.with_room(encoded.len() * INDEX_WIDTH)?.extend(indexes);
        } else if WRITES {
            bytes.extend_from_slice(encoded)?;
        }
        self.leave().map(|()| true)
    }

    #[inline(always)]
    fn begin_list(&mut self, len: usize) -> Filled {
        self.begin(len)
    }

    #[inline(always)]
    fn end_list(&mut self, _: usize) -> Filled {
        self.leave()
    }

    fn begin_map(&mut self, len: usize) -> Filled {
        self.begin(len)
    }

    fn map_key(&mut self, _: usize) -> Filled {
        self.at = self.first;
        Ok(())
    }

    fn map_value(&mut self) -> Filled {
        self.at = self.first + 1;
        Ok(())
    }

    fn end_map(&mut self, _: usize) -> Filled {
        self.leave()
    }

    #[inline(always)]
    fn variant(&mut self, variant: MemberRef<'s>) -> Filled {
        match self.columns[self.at].layout {
            Layout::Dictionary(_) => self.fixed((variant.index() as i32).to_ne_bytes()),
            _ => self.rare_variant(variant.index(), variant.name()),
        }
    }

    fn begin_variant(&mut self, variant: MemberRef<'s>) -> Filled {
        self.choose(variant.index(), variant.name())
    }

    fn end_variant(&mut self, _: MemberRef<'s>) -> Filled {
        self.leave()
    }
}
