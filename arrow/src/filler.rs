//! The visitor that appends each part of a row to its column.

use tuplewire::dynamic::{MemberRef, TypeRef, Value, Visitor};
use tuplewire::{Date, TimeUnit, Uuid};

use crate::buffers::{Grown, NoMemory};
use crate::column::{Column, Layout, push_nulls};

/// Appends `row` to the last of `columns`, which were planned for its type, and returns the size
/// of its content. Unless `WRITES`, it only measures.
#[inline]
pub(crate) fn fill<const WRITES: bool>(columns: &mut [Column], row: &Value<'_, '_>) -> Grown<u64> {
    let root = columns.len() - 1;
    let mut filler = Filler::<WRITES> { columns, at: root, open: root, first: 0, content: 0 };
    row.visit(&mut filler).map(|()| filler.content)
}

struct Filler<'c, const WRITES: bool> {
    columns: &'c mut [Column],
    /// The column that takes the next value.
    at: usize,
    /// The column of the innermost value that has begun and not ended, and its first child.
    open: usize,
    first: usize,
    content: u64,
}

impl<const WRITES: bool> Filler<'_, WRITES> {
    /// Appends `count` values that are not null, which `write` puts in the column's buffers.
    #[inline(always)]
    fn push(&mut self, count: usize, write: impl FnOnce(&mut Column) -> Grown) -> Grown {
        if !WRITES {
            return Ok(());
        }
        let column = &mut self.columns[self.at];
        column.validity.push_valid(count)?;
        write(column)
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self, bytes: [u8; N]) -> Grown {
        self.push(1, |column| column.bytes.extend_from_slice(&bytes))
    }

    /// Goes on in the first child of the next value's column.
    #[inline(always)]
    fn enter(&mut self) {
        (self.open, self.first) = (self.at, self.columns[self.at].children.start);
        self.at = self.first;
    }

    #[inline(always)]
    fn leave(&mut self) -> Grown {
        (self.at, self.open) = (self.open, self.columns[self.open].parent);
        self.first = self.columns[self.open].children.start;
        Ok(())
    }

    /// Begins a list, an array or a map of `len` elements.
    #[inline]
    fn begin(&mut self, len: usize) -> Grown {
        let column = &self.columns[self.at];
        if let Layout::Repeated = column.layout {
            let slot: u64 = self.columns[column.children.clone()].iter().map(|it| it.slot).sum();
            self.content += len as u64 * slot;
            self.push(1, |column| column.offsets.push(len))?;
        } else {
            self.push(1, |_| Ok(()))?;
        }
        self.enter();
        Ok(())
    }

    /// Begins a value of an enum with payloads. All columns but its payload's, if it has one, are
    /// then filled.
    fn choose(&mut self, variant: MemberRef<'_>) -> Grown {
        let Column { layout: Layout::Choices(with_payload), children, .. } = &self.columns[self.at]
        else {
            unreachable!("a payload in a column that has none")
        };
        let payloads = children.start + 1..children.end;
        let own = with_payload.binary_search(&variant.index()).ok().map(|at| payloads.start + at);
        self.push(1, |_| Ok(()))?;
        self.enter();
        self.variant(variant)?;
        for other in payloads.filter(|&at| WRITES && Some(at) != own) {
            push_nulls(self.columns, other, 1)?;
        }
        self.at = own.unwrap_or(self.at);
        Ok(())
    }
}

impl<'s, const WRITES: bool> Visitor<'s, '_> for Filler<'_, WRITES> {
    type Error = NoMemory;
    const NEEDS_STR: bool = false;

    #[inline]
    fn null(&mut self) -> Grown {
        if WRITES { push_nulls(self.columns, self.at, 1) } else { Ok(()) }
    }

    #[inline]
    fn bool(&mut self, value: bool) -> Grown {
        self.push(1, |column| column.flags.push(value))
    }

    #[inline]
    fn u32(&mut self, value: u32) -> Grown {
        match self.columns[self.at].layout {
            Layout::Fixed(1) => self.fixed([value as u8]),
            Layout::Fixed(2) => self.fixed((value as u16).to_ne_bytes()),
            _ => self.fixed(value.to_ne_bytes()),
        }
    }

    #[inline]
    fn u64(&mut self, value: u64) -> Grown {
        self.fixed(value.to_ne_bytes())
    }

    #[inline]
    fn i32(&mut self, value: i32) -> Grown {
        self.u32(value.cast_unsigned())
    }

    #[inline]
    fn i64(&mut self, value: i64) -> Grown {
        self.u64(value.cast_unsigned())
    }

    #[inline]
    fn f32(&mut self, value: f32) -> Grown {
        self.fixed(value.to_ne_bytes())
    }

    #[inline]
    fn f64(&mut self, value: f64) -> Grown {
        self.u64(value.to_bits())
    }

    fn uuid(&mut self, value: Uuid) -> Grown {
        self.fixed(value.to_bytes())
    }

    fn date(&mut self, value: Date) -> Grown {
        self.fixed(value.days().to_ne_bytes())
    }

    fn timestamp(&mut self, count: i64, _: TimeUnit) -> Grown {
        self.i64(count)
    }

    fn duration(&mut self, count: i64, _: TimeUnit) -> Grown {
        self.i64(count)
    }

    fn decimal(&mut self, mantissa: i128, _: u8) -> Grown {
        self.fixed(mantissa.to_ne_bytes())
    }

    #[inline]
    fn utf8(&mut self, text: &[u8]) -> Grown {
        self.bytes(text)
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) -> Grown {
        self.content += bytes.len() as u64;
        self.push(1, |column| {
            column.offsets.push(bytes.len())?;
            column.bytes.extend_from_slice(bytes)
        })
    }

    #[inline]
    fn begin_tuple(&mut self, _: TypeRef<'s>) -> Grown {
        self.push(1, |column| match column.layout {
            Layout::Flags => column.flags.push(true),
            _ => Ok(()),
        })?;
        self.enter();
        Ok(())
    }

    #[inline]
    fn field(&mut self, field: MemberRef<'s>) -> Grown {
        self.at = self.first + field.index();
        Ok(())
    }

    #[inline]
    fn end_tuple(&mut self, _: TypeRef<'s>) -> Grown {
        self.leave()
    }

    /// Copies the elements whole if Arrow stores them as the blob does.
    #[inline]
    fn scalars(&mut self, element: TypeRef<'s>, encoded: &[u8]) -> Grown<bool> {
        let width = match self.columns[self.columns[self.at].children.start].layout {
            Layout::Fixed(width) if element.size() == Some(width) => width,
            _ => return Ok(false),
        };
        if cfg!(target_endian = "big") {
            return Ok(false);
        }
        let len = encoded.len() / width;
        self.begin(len)?;
        self.push(len, |column| column.bytes.extend_from_slice(encoded))?;
        self.leave().map(|()| true)
    }

    #[inline]
    fn begin_list(&mut self, len: usize) -> Grown {
        self.begin(len)
    }

    #[inline]
    fn end_list(&mut self, _: usize) -> Grown {
        self.leave()
    }

    fn begin_map(&mut self, len: usize) -> Grown {
        self.begin(len)
    }

    fn map_key(&mut self, _: usize) -> Grown {
        self.at = self.first;
        Ok(())
    }

    fn map_value(&mut self) -> Grown {
        self.at = self.first + 1;
        Ok(())
    }

    fn end_map(&mut self, _: usize) -> Grown {
        self.leave()
    }

    #[inline]
    fn variant(&mut self, variant: MemberRef<'s>) -> Grown {
        match self.columns[self.at].layout {
            Layout::Dictionary(_) => self.fixed((variant.index() as i32).to_ne_bytes()),
            Layout::Strings => self.utf8(variant.name().as_bytes()),
            _ => self.choose(variant).and_then(|()| self.leave()),
        }
    }

    fn begin_variant(&mut self, variant: MemberRef<'s>) -> Grown {
        self.choose(variant)
    }

    fn end_variant(&mut self, _: MemberRef<'s>) -> Grown {
        self.leave()
    }
}
