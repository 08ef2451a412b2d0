//! Input that is UTF-16, as PowerShell saves it, turned into UTF-8 on the way.

use std::io::{self, Read};

/// Stands for what is no UTF-16. It is no UTF-8 either, so the lexer reports its place.
const INVALID: u8 = 0xFF;

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

/// Tells the encoding by the first two bytes, and passes UTF-8 straight through.
pub(super) struct AnyUnicode<R> {
    input: R,
    encoding: Option<Encoding>,
    /// What was read and not yet turned, and what was turned and not yet taken.
    raw: Vec<u8>,
    ready: io::Cursor<Vec<u8>>,
}

impl<R: Read> AnyUnicode<R> {
    pub(super) fn new(input: R) -> Self {
        Self { input, encoding: None, raw: Vec::new(), ready: io::Cursor::default() }
    }

    /// Reads once and turns what is complete; `false` is the end of input.
    fn advance(&mut self) -> io::Result<bool> {
        let mut chunk = [0; 8192];
        let count = self.input.read(&mut chunk)?;
        self.raw.extend_from_slice(&chunk[..count]);
        self.encoding = self.encoding.or(match self.raw[..] {
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => Some(Encoding::Utf16(u16::from_le_bytes)),
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => Some(Encoding::Utf16(u16::from_be_bytes)),
            [_] if count > 0 => None,
            _ => Some(Encoding::Utf8),
        });
        self.ready.set_position(0);
        let ready = self.ready.get_mut();
        ready.clear();
        match self.encoding {
            None => {}
            Some(Encoding::Utf8) => ready.append(&mut self.raw),
            Some(Encoding::Utf16(_)) if count == 0 => {
                ready.extend(self.raw.drain(..).map(|_| INVALID))
            }
            Some(Encoding::Utf16(unit)) => {
                let (mut units, _) = self.raw.as_chunks();
                if let [whole @ .., last] = units
                    && (0xD800..0xDC00).contains(&unit(*last))
                {
                    units = whole;
                }
                for c in char::decode_utf16(units.iter().copied().map(unit)) {
                    match c {
                        Ok(c) => ready.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                        Err(_) => ready.push(INVALID),
                    }
                }
                self.raw.drain(..units.len() * 2);
            }
        }
        Ok(count > 0 || !ready.is_empty())
    }
}

impl<R: Read> Read for AnyUnicode<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.ready.read(target)? {
                0 if matches!(self.encoding, Some(Encoding::Utf8)) => {
                    return self.input.read(target);
                }
                0 if !target.is_empty() && self.advance()? => {}
                count => return Ok(count),
            }
        }
    }
}
