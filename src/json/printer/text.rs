//! The text that a printer has made, with room after it to write whole blocks into.

use std::io::Write;

use ::base64::Engine;

use crate::error::{Error, fail};
use crate::json_text;
use crate::scalar::{base64, digits};
use crate::wire::{reserve, validated};

/// How much text waits before it is written out, and the most that is added in one step. It is a
/// multiple of 3, so that pieces of base64 this long need no padding.
const PIECE: usize = 3 << 14;

/// What happens when the text grows long.
pub(super) enum Overflow<'w> {
    Write(&'w mut dyn Write),
    /// The buffer grows, up to this length.
    Grow {
        limit: usize,
    },
}

/// A buffer whose first `len` bytes are text, and whose other bytes are room.
pub(super) struct Text<'w> {
    buffer: Vec<u8>,
    len: usize,
    /// How much room is added next time. Room has to be zeroed, so a short text gets little.
    step: usize,
    overflow: Overflow<'w>,
}

impl<'w> Text<'w> {
    /// Starts after the bytes of `buffer`, for about `expected` more.
    #[inline]
    pub(super) fn new(buffer: Vec<u8>, expected: usize, overflow: Overflow<'w>) -> Self {
        Self { len: buffer.len(), buffer, step: expected.min(PIECE), overflow }
    }

    /// Writes out the rest of the text, or checks its length.
    #[inline]
    pub(super) fn finish(&mut self) -> Result<(), Error> {
        match &mut self.overflow {
            Overflow::Write(output) => {
                output.write_all(&self.buffer[..std::mem::take(&mut self.len)]).map_err(Error::io)
            }
            Overflow::Grow { limit } if self.len > *limit => {
                Err(fail!(Limit, "the JSON would be longer than the limit allows"))
            }
            Overflow::Grow { .. } => Ok(()),
        }
    }

    #[inline]
    pub(super) fn into_buffer(mut self) -> Vec<u8> {
        self.buffer.truncate(self.len);
        self.buffer
    }

    #[inline(never)]
    fn make_room(&mut self, size: usize) -> Result<(), Error> {
        if self.len >= PIECE || matches!(self.overflow, Overflow::Grow { .. }) {
            self.finish()?;
        }
        let more = (self.len + size.max(self.step)).saturating_sub(self.buffer.len());
        reserve(&mut self.buffer, more).map_err(|_| {
            fail!(Limit, "there is no memory for more than {} bytes of JSON", self.len)
        })?;
        self.buffer.resize(self.buffer.len() + more, 0);
        self.step = (2 * self.step).min(PIECE);
        Ok(())
    }

    /// Lets `write` fill `size` bytes of room, and keeps as many of them as it returns.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn put_in(&mut self, size: usize, write: impl FnOnce(&mut [u8]) -> usize) -> Result<(), Error> {
        let len = self.len;
        match self.buffer.get_mut(len..len.wrapping_add(size)) {
            Some(room) => self.len = len + write(room),
            None => {
                self.make_room(size)?;
                self.len += write(&mut self.buffer[self.len..][..size]);
            }
        }
        Ok(())
    }

    /// Adds the first `len` bytes of `block`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn put_start<const N: usize>(
        &mut self,
        block: &[u8; N],
        len: usize,
    ) -> Result<(), Error> {
        self.put_in(
            N,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |room| {
                room.copy_from_slice(block);
                len
            },
        )
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn put_byte(&mut self, byte: u8) -> Result<(), Error> {
        self.put_start(&[byte], 1)
    }

    pub(super) fn put(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.put_in(bytes.len(), |room| {
            room.copy_from_slice(bytes);
            bytes.len()
        })
    }

    pub(super) fn put_spaces(&mut self, count: usize) -> Result<(), Error> {
        self.put_in(count, |room| {
            room.fill(b' ');
            count
        })
    }

    /// Adds the digits of `magnitude`, after a minus if `is_negative`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn put_integer(&mut self, is_negative: bool, magnitude: u64) -> Result<(), Error> {
        self.put_in(
            1 + digits::ROOM,
            #[cfg_attr(not(debug_assertions), inline(always))]
            |room| {
                room[0] = b'-';
                let sign = usize::from(is_negative);
                sign + digits::write(magnitude, validated(room[sign..].first_chunk_mut()))
            },
        )
    }

    /// Adds text that needs no escapes, in quotes.
    #[inline]
    pub(super) fn put_quoted(&mut self, plain: &crate::scalar::Text) -> Result<(), Error> {
        let (block, len) = plain.as_block();
        self.put_in(block.len() + 2, |room| {
            room[0] = b'"';
            room[1..=block.len()].copy_from_slice(block);
            room[1 + len] = b'"';
            len + 2
        })
    }

    /// Adds `text` in quotes, with escapes where it needs them.
    #[inline(never)]
    pub(super) fn put_string(&mut self, text: &[u8]) -> Result<(), Error> {
        let room = self.buffer.get_mut(self.len..).and_then(|room| room.get_mut(..text.len() + 2));
        let Some([open, room @ ..]) = room else { return self.put_string_in_pieces(text) };
        *open = b'"';
        room[text.len()] = b'"';
        let plain = json_text::copy_plain(text, &mut room[..text.len()]);
        if plain == text.len() {
            self.len += plain + 2;
            return Ok(());
        }
        self.len += 1 + plain;
        self.put_rest_of_string(&text[plain..])
    }

    #[inline(never)]
    fn put_string_in_pieces(&mut self, text: &[u8]) -> Result<(), Error> {
        self.put_byte(b'"')?;
        self.put_rest_of_string(text)
    }

    #[inline(never)]
    fn put_rest_of_string(&mut self, mut rest: &[u8]) -> Result<(), Error> {
        while let Some((&next, after)) = rest.split_first() {
            if let Some((escape, len)) = json_text::escape(next) {
                self.put_start(&escape, len)?;
                rest = after;
                continue;
            }
            let (piece, mut plain) = (&rest[..rest.len().min(PIECE)], 0);
            self.put_in(piece.len(), |room| {
                plain = json_text::copy_plain(piece, room);
                plain += json_text::plain_len(&piece[plain..]);
                plain
            })?;
            rest = &rest[plain..];
        }
        self.put_byte(b'"')
    }

    pub(super) fn put_base64(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.put_byte(b'"')?;
        for piece in bytes.chunks(PIECE) {
            self.put_in(piece.len().div_ceil(3) * 4, |room| {
                validated(base64::WRITER.encode_slice(piece, room).ok())
            })?;
        }
        self.put_byte(b'"')
    }
}
