//! Bytes to text: the one place that knows the encodings in which people save files.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Stands for what is no UTF-16. It is no UTF-8 either, so whoever reads on reports its place.
const INVALID: u8 = 0xFF;

/// Returns a reader that gives the text in `input` as UTF-8, without a byte-order mark.
///
/// The input is UTF-8, or UTF-16 that starts with a mark or an ASCII character. Nothing is
/// replaced: what is no text comes out as bytes that are no UTF-8.
///
/// ```
/// let text = std::io::read_to_string(tuplewire::as_utf8(&b"\xFF\xFEo\0k\0"[..]))?;
/// assert_eq!(text, "ok");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn as_utf8(input: impl Read) -> impl Read {
    AsUtf8::new(input)
}

pub(crate) struct AsUtf8<R> {
    /// The bytes that were read to learn the encoding, and the rest.
    input: BufReader<Chain<Cursor<Vec<u8>>, R>>,
    /// `None` until that is known, and then a decoder unless it is UTF-8.
    decoder: Option<Option<Decoder>>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> AsUtf8<R> {
    pub(crate) fn new(input: R) -> Self {
        let input = BufReader::new(Cursor::default().chain(input));
        Self { input, decoder: None, decoded: Cursor::default() }
    }

    fn start(&mut self) -> io::Result<Option<Decoder>> {
        let (start, rest) = self.input.get_mut().get_mut();
        let bytes = start.get_mut();
        rest.take(2 - bytes.len().min(2) as u64).read_to_end(bytes)?;
        // Only UTF-8's mark is longer, and no other text waits for a third byte.
        rest.take((bytes[..] == [0xEF, 0xBB]).into()).read_to_end(bytes)?;
        let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes[..] {
            [1..=0x7F, 0] => (UTF_16LE, 0),
            [0, 1..=0x7F] => (UTF_16BE, 0),
            _ => (UTF_8, 0),
        });
        start.set_position(mark as u64);
        Ok((encoding != UTF_8).then(|| encoding.new_decoder_without_bom_handling()))
    }
}

impl<R: Read> Read for AsUtf8<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        if self.decoder.is_none() {
            self.decoder = Some(self.start()?);
        }
        loop {
            let count = self.decoded.read(target)?;
            if count > 0 || target.is_empty() {
                return Ok(count);
            }
            let Some(Some(decoder)) = &mut self.decoder else { return self.input.read(target) };
            let bytes = self.input.fill_buf()?;
            let (is_last, mut text) = (bytes.is_empty(), vec![0; 2 * bytes.len() + 8]);
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(bytes, &mut text, is_last);
            self.input.consume(read);
            text.truncate(written);
            text.extend(matches!(result, DecoderResult::Malformed(..)).then_some(INVALID));
            self.decoded = Cursor::new(text);
            if is_last {
                self.decoder = Some(None);
            }
        }
    }
}
