//! The growing buffers of arrays. A small blob can ask for a gigabyte of them, so they return an
//! error where a `Vec` or one of Arrow's builders would end the process.

use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer};

/// The allocator refused to grow a buffer.
pub(crate) struct NoMemory;

pub(crate) type Grown<T = ()> = Result<T, NoMemory>;

/// The most bytes that a buffer sets aside before it is known to need them.
const MOST_SET_ASIDE: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct Buffer<T>(Vec<T>);

impl<T: ArrowNativeType> Buffer<T> {
    /// Returns the items, with room for `count` more.
    #[inline]
    fn with_room(&mut self, count: usize) -> Grown<&mut Vec<T>> {
        if self.0.capacity() - self.0.len() < count {
            self.grow(count)?;
        }
        Ok(&mut self.0)
    }

    #[cold]
    fn grow(&mut self, count: usize) -> Grown {
        self.0.try_reserve(count).map_err(|_| NoMemory)
    }

    #[inline]
    pub(crate) fn push(&mut self, item: T) -> Grown {
        self.with_room(1).map(|items| items.push(item))
    }

    #[inline]
    pub(crate) fn extend_from_slice(&mut self, more: &[T]) -> Grown {
        self.with_room(more.len()).map(|items| items.extend_from_slice(more))
    }

    #[inline]
    pub(crate) fn repeat(&mut self, item: T, count: usize) -> Grown {
        self.with_room(count).map(|items| items.resize(items.len() + count, item))
    }

    /// Keeps the first `len` items, and frees the room of the rest.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
        self.0.shrink_to_fit();
    }

    /// Takes the items, and leaves room for as many, since the next batch is likely to be alike.
    pub(crate) fn finish(&mut self) -> arrow_buffer::Buffer {
        let items = std::mem::take(&mut self.0);
        // If there is no memory for that, the next item will find out.
        let _ = self.grow(items.len().min(MOST_SET_ASIDE / size_of::<T>()));
        arrow_buffer::Buffer::from_vec(items)
    }
}

/// Booleans, eight to a byte. The bits after the last one are zero.
#[derive(Default)]
pub(crate) struct Bits {
    bytes: Buffer<u8>,
    len: usize,
}

impl Bits {
    #[inline]
    pub(crate) fn push(&mut self, bit: bool) -> Grown {
        match (self.len % 8, self.bytes.0.last_mut()) {
            (used @ 1.., Some(last)) => *last |= u8::from(bit) << used,
            _ => self.bytes.push(bit.into())?,
        }
        self.len += 1;
        Ok(())
    }

    #[inline]
    pub(crate) fn repeat(&mut self, bit: bool, count: usize) -> Grown {
        let before = count.min(self.len.next_multiple_of(8) - self.len);
        let (bytes, after) = ((count - before) / 8, (count - before) % 8);
        (0..before).try_for_each(|_| self.push(bit))?;
        self.bytes.repeat(if bit { u8::MAX } else { 0 }, bytes)?;
        self.len += bytes * 8;
        (0..after).try_for_each(|_| self.push(bit))
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.bytes.truncate(self.len.div_ceil(8));
        if let (used @ 1.., Some(last)) = (self.len % 8, self.bytes.0.last_mut()) {
            *last &= (1 << used) - 1;
        }
    }

    pub(crate) fn finish(&mut self) -> BooleanBuffer {
        BooleanBuffer::new(self.bytes.finish(), 0, std::mem::take(&mut self.len))
    }
}

/// Which values of a column are null. It has no bits until the first null comes.
#[derive(Default)]
pub(crate) struct Validity {
    bits: Bits,
    len: usize,
}

impl Validity {
    #[inline]
    pub(crate) fn push_valid(&mut self, count: usize) -> Grown {
        self.len += count;
        match (self.bits.len, count) {
            (0, _) => Ok(()),
            (_, 1) => self.bits.push(true),
            _ => self.bits.repeat(true, count),
        }
    }

    pub(crate) fn push_nulls(&mut self, count: usize) -> Grown {
        if self.bits.len == 0 {
            self.bits.repeat(true, self.len).inspect_err(|_| self.bits.truncate(0))?;
        }
        self.len += count;
        if count == 1 { self.bits.push(false) } else { self.bits.repeat(false, count) }
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = len;
        self.bits.truncate(len);
    }

    /// Returns how many values there are, and which of them are null.
    pub(crate) fn finish(&mut self) -> (usize, Option<NullBuffer>) {
        let nulls = (self.bits.len > 0).then(|| NullBuffer::new(self.bits.finish()));
        (std::mem::take(&mut self.len), nulls)
    }
}

/// Where each string, list or map of a column ends.
pub(crate) struct Offsets {
    ends: Buffer<i32>,
    last: i32,
}

impl Offsets {
    pub(crate) const WIDTH: u64 = 4;

    pub(crate) fn new() -> Self {
        Self { ends: Buffer(vec![0]), last: 0 }
    }

    #[inline]
    pub(crate) fn push(&mut self, len: usize) -> Grown {
        self.last += len as i32;
        self.ends.push(self.last)
    }

    pub(crate) fn pad(&mut self, count: usize) -> Grown {
        self.ends.repeat(self.last, count)
    }

    /// Keeps the first `len` values, and returns where the last of them ends.
    pub(crate) fn truncate(&mut self, len: usize) -> usize {
        self.ends.truncate(len + 1);
        self.last = self.ends.0[len];
        self.last as usize
    }

    pub(crate) fn finish(&mut self) -> arrow_buffer::Buffer {
        let ends = self.ends.finish();
        self.last = 0;
        self.ends.0.push(0);
        ends
    }
}
