//! A window on a reader that grows only as bytes arrive.

use std::io::{ErrorKind, Read};

use crate::error::Error;

const FIRST_SIZE: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct ReadBuffer {
    bytes: Vec<u8>,
    filled: usize,
}

impl ReadBuffer {
    #[inline]
    pub(crate) fn data(&self) -> &[u8] {
        &self.bytes[..self.filled]
    }

    /// Drops the first `used` bytes and reads once; `false` is the end of input.
    pub(crate) fn refill(&mut self, used: usize, reader: &mut dyn Read) -> Result<bool, Error> {
        if used > 0 {
            self.bytes.copy_within(used..self.filled, 0);
            self.filled -= used;
        }
        if self.filled == self.bytes.len() {
            let more = (self.filled / 2).max(FIRST_SIZE);
            super::reserve(&mut self.bytes, more)?;
            self.bytes.resize(self.filled + more, 0);
        }
        loop {
            match reader.read(&mut self.bytes[self.filled..]) {
                Ok(count) => {
                    self.filled += count;
                    return Ok(count > 0);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::io(error)),
            }
        }
    }
}
