//! The growing buffers of arrays. A small blob can ask for a gigabyte of them, so they return an
//! error where a `Vec` or one of Arrow's builders would end the process.

use arrow_buffer::{ArrowNativeType, BooleanBuffer, NullBuffer, OffsetBuffer};

/// The allocator refused to grow a buffer.
pub(crate) struct NoMemory;

pub(crate) type Grown<T = ()> = Result<T, NoMemory>;

/// The most bytes that a buffer sets aside before it is known to need them.
const MOST_SET_ASIDE: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct Buffer<T>(Vec<T>);

impl<T: ArrowNativeType> Buffer<T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Returns the items, with room for `count` more.
    #[inline(always)]
    pub(crate) fn with_room(&mut self, count: usize) -> Grown<&mut Vec<T>> {
        // Asking again tells the compiler that there is room, so the caller needs no second test.
        while self.0.capacity() - self.0.len() < count {
            self.grow(count)?;
        }
        Ok(&mut self.0)
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, count: usize) -> Grown {
        self.0.try_reserve(count).map_err(|_| NoMemory)
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, item: T) -> Grown {
        self.with_room(1)?.push(item);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn extend_from_slice(&mut self, more: &[T]) -> Grown {
        self.with_room(more.len())?.extend_from_slice(more);
        Ok(())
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

impl Buffer<u8> {
    /// Appends `count` zeros. For a few, that takes no call.
    #[inline]
    pub(crate) fn push_zeros(&mut self, count: usize) -> Grown {
        const FEW: usize = 16;
        let len = self.0.len();
        if count > FEW || self.0.capacity() - len < FEW {
            return self.repeat(0, count);
        }
        self.0.extend_from_slice(&[0; FEW]);
        self.0.truncate(len + count);
        Ok(())
    }

    /// Takes bytes that are 0 or 1, as bits.
    pub(crate) fn finish_bits(&mut self) -> BooleanBuffer {
        // The product has the low bit of each byte in its top byte.
        let pack =
            |eight| (u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        let (eights, rest) = self.0.as_chunks();
        let last = rest.iter().rfold(0, |bits, &bit| bits << 1 | bit);
        let bits: Vec<u8> = eights.iter().copied().map(pack).chain([last]).collect();
        let bits = BooleanBuffer::new(arrow_buffer::Buffer::from_vec(bits), 0, self.0.len());
        self.0.clear();
        bits
    }
}

/// Which values of a column are null. Its bits end with the last null, so other values cost nothing.
#[derive(Default)]
pub(crate) struct Nulls(Buffer<u64>);

impl Nulls {
    /// Marks `count` values from the one at `first`.
    #[inline]
    pub(crate) fn mark(&mut self, first: usize, count: usize) -> Grown {
        match self.0.0.get_mut(first / 64) {
            Some(word) if count == 1 => *word |= 1 << (first % 64),
            _ => return self.extend_and_mark(first, first + count),
        }
        Ok(())
    }

    #[inline(never)]
    fn extend_and_mark(&mut self, mut first: usize, end: usize) -> Grown {
        self.0.repeat(0, end.div_ceil(64).saturating_sub(self.0.len()))?;
        while first < end {
            let count = (end - first).min(64 - first % 64);
            self.0.0[first / 64] |= u64::MAX >> (64 - count) << (first % 64);
            first += count;
        }
        Ok(())
    }

    /// Forgets all but the first `len` values.
    pub(crate) fn truncate(&mut self, len: usize) {
        self.0.truncate(len.div_ceil(64));
        if let Some(last) = self.0.0.get_mut(len / 64) {
            *last &= (1 << (len % 64)) - 1;
        }
    }

    /// Returns which of `len` values are valid, unless all are.
    pub(crate) fn finish(&mut self, len: usize) -> Option<NullBuffer> {
        if self.0.0.is_empty() {
            return None;
        }
        let words = self.0.0.drain(..).chain(std::iter::repeat(0)).take(len.div_ceil(64));
        let valid = arrow_buffer::Buffer::from_vec(words.map(|word| (!word).to_le()).collect());
        Some(NullBuffer::new(BooleanBuffer::new(valid, 0, len))).filter(|it| it.null_count() > 0)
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

    /// Returns the number of values.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.ends.len() - 1
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, len: usize) -> Grown {
        self.last += len as i32;
        self.ends.push(self.last)
    }

    #[inline]
    pub(crate) fn pad(&mut self, count: usize) -> Grown {
        if count == 1 { self.ends.push(self.last) } else { self.ends.repeat(self.last, count) }
    }

    /// Keeps the first `len` values, and returns where the last of them ends.
    pub(crate) fn truncate(&mut self, len: usize) -> usize {
        self.ends.truncate(len + 1);
        self.last = self.ends.0[len];
        self.last as usize
    }

    pub(crate) fn finish(&mut self) -> OffsetBuffer<i32> {
        let ends = self.ends.finish();
        self.last = 0;
        self.ends.0.push(0);
        OffsetBuffer::new(ends.into())
    }
}
