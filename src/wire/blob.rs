//! Reading a blob's header and checksum.

#![deny(clippy::indexing_slicing, clippy::arithmetic_side_effects)]

use core::fmt;

use super::crc::crc32c;
use crate::error::{Error, fail};
use crate::fingerprint::Fingerprint;
use crate::limits::Limits;

pub(crate) const HEADER_LEN: usize = 16;
pub(crate) const CHECKSUM_LEN: usize = 4;
pub(super) const LENGTH_AT: usize = 12;
const MAGIC: [u8; 2] = [0xF7, 0x54];
const VERSION: u8 = 1;
const START: [u8; 3] = [MAGIC[0], MAGIC[1], VERSION];
const CHECKSUM_FLAG: u8 = 0x80;

/// What a blob's body holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlobKind {
    /// One value.
    Value = 0,
    /// Any number of values.
    Batch = 1,
    /// The type's canonical text, and no value.
    Schema = 2,
}

impl BlobKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Value => "one value",
            Self::Batch => "a batch",
            Self::Schema => "an embedded schema",
        }
    }
}

/// The first 16 bytes of a blob.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Header {
    pub(crate) kind: BlobKind,
    pub(crate) checksum: bool,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) body_len: u32,
}

impl Header {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn to_bytes(self) -> [u8; HEADER_LEN] {
        let kind = self.kind as u8 | if self.checksum { CHECKSUM_FLAG } else { 0 };
        let start = u32::from_le_bytes([MAGIC[0], MAGIC[1], VERSION, kind]);
        let fingerprint = u64::from_le_bytes(self.fingerprint.to_bytes());
        (u128::from(start) | (u128::from(fingerprint) << 32) | (u128::from(self.body_len) << 96))
            .to_le_bytes()
    }

    /// Checks magic, version, kind and length, as far as `bytes` goes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn parse(bytes: &[u8], limits: Limits) -> Result<Self, Error> {
        let Some(header) = bytes.first_chunk().filter(|_| bytes.starts_with(&START)) else {
            return Err(bad_start(bytes));
        };
        let Some(header @ Self { body_len, .. }) = Self::from_bytes(header) else {
            return Err(bad_start(bytes));
        };
        if body_len > limits.body {
            return Err(too_long(body_len, limits.body));
        }
        Ok(header)
    }

    /// Reads all that follows the magic and the version, unless the kind is unknown.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_bytes(bytes: &[u8; HEADER_LEN]) -> Option<Self> {
        let [_, _, _, kind, ref rest @ ..] = *bytes;
        Some(Self {
            kind: kind_of(kind)?,
            checksum: kind & CHECKSUM_FLAG != 0,
            fingerprint: Fingerprint::from_bytes(*rest.first_chunk()?),
            body_len: u32::from_le_bytes(*rest.last_chunk()?),
        })
    }

    /// Returns the length of the whole blob.
    #[inline]
    pub(crate) fn blob_len(self) -> u64 {
        let frame = if self.checksum { HEADER_LEN + CHECKSUM_LEN } else { HEADER_LEN };
        u64::from(self.body_len).saturating_add(frame as u64)
    }
}

#[inline]
fn kind_of(byte: u8) -> Option<BlobKind> {
    match byte & !CHECKSUM_FLAG {
        0 => Some(BlobKind::Value),
        1 => Some(BlobKind::Batch),
        2 => Some(BlobKind::Schema),
        _ => None,
    }
}

#[cold]
fn bad_start(bytes: &[u8]) -> Error {
    match *bytes {
        _ if bytes.iter().zip(MAGIC).any(|(&found, expected)| found != expected) => {
            let found = bytes.get(..2).unwrap_or(bytes);
            fail!(
                Corrupt,
                "not a tuplewire blob: expected the bytes {MAGIC:02x?}, found {found:02x?}"
            )
            .at(0)
        }
        [_, _, version, ..] if version != VERSION => {
            fail!(Corrupt, "expected format version {VERSION}, found {version}").at(2)
        }
        [_, _, _, kind, ..] if kind_of(kind).is_none() => {
            fail!(Corrupt, "expected a blob kind of 00, 01 or 02, or 80 more, found {kind:02x}")
                .at(3)
        }
        _ => fail!(Truncated, "truncated: a header has {HEADER_LEN} bytes, found {}", bytes.len())
            .at(bytes.len()),
    }
}

#[cold]
fn too_long(body_len: u32, limit: u32) -> Error {
    fail!(Limit, "the body has {body_len} bytes, but the limit is {limit}").at(LENGTH_AT)
}

#[cold]
fn wrong_length(expected: u64, bytes: &[u8]) -> Error {
    let found = bytes.len();
    let Some(rest) = usize::try_from(expected).ok().and_then(|end| bytes.get(end..)) else {
        return fail!(Truncated, "truncated: the blob has {expected} bytes, found {found}")
            .at(found);
    };
    let hint = match rest.starts_with(&MAGIC) {
        true => "; another blob follows: packing appends, and `stream::Reader` reads many",
        false => "",
    };
    fail!(Corrupt, "the blob has {expected} bytes, but the buffer has {found}{hint}")
        .at(expected as usize)
}

/// A blob whose header, length and checksum have been checked, but not its body.
///
/// It remembers its [`Limits`], which then hold for whatever reads the body.
///
/// ```
/// use tuplewire::{Blob, BlobKind};
///
/// let blob = Blob::parse(b"\xF7T\x01\x00\x6a\xf8\x2c\x87\xfc\x75\xfe\xb5\x01\0\0\0\0")?;
/// assert_eq!(blob.kind(), BlobKind::Value);
/// assert_eq!(blob.fingerprint().to_string(), "6af82c87fc75feb5");
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Blob<'a> {
    /// Its header is read again on demand, since a parsed copy is slow to pass around.
    bytes: &'a [u8],
    pub(crate) limits: Limits,
}

impl<'a> Blob<'a> {
    /// The length of the header that every blob starts with.
    pub const HEADER_LEN: usize = HEADER_LEN;

    /// Returns the length of the whole blob that starts with `header`, to frame blobs on a socket.
    ///
    /// ```
    /// use example_messages::market::Line;
    /// use tuplewire::{Blob, Limits, prelude::*};
    ///
    /// let blob = Line::default().pack()?;
    /// assert_eq!(Blob::len_from_header(blob.first_chunk().unwrap(), Limits::new())?, blob.len());
    /// # Ok::<(), tuplewire::Error>(())
    /// ```
    ///
    /// # Errors
    /// Fails on a wrong magic, version or kind, and on a body that is longer than `limits` allows.
    #[inline]
    pub fn len_from_header(header: &[u8; HEADER_LEN], limits: Limits) -> Result<usize, Error> {
        let len = Header::parse(header, limits)?.blob_len();
        usize::try_from(len).map_err(|_| fail!(Limit, "no memory can hold a blob of {len} bytes"))
    }

    /// Checks that `bytes` is exactly one blob, within the default limits.
    ///
    /// Takes constant time unless the blob has a checksum.
    ///
    /// # Errors
    /// Fails on a wrong magic, version, kind, length or checksum, in that order.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        Self::parse_with(bytes, Limits::new())
    }

    /// Checks that `bytes` is exactly one blob, within `limits`.
    ///
    /// # Errors
    /// As [`Blob::parse`].
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn parse_with(bytes: &'a [u8], limits: Limits) -> Result<Self, Error> {
        let header = Header::parse(bytes, limits)?;
        if header.blob_len() != bytes.len() as u64 {
            return Err(wrong_length(header.blob_len(), bytes));
        }
        if header.checksum || limits.requires_checksum() {
            check_sum(bytes, header.checksum)?;
        }
        Ok(Self { bytes, limits })
    }

    /// Returns the body if `bytes` is one value of `fingerprint`, with no
    /// checksum and within `limits`: the usual case, in one comparison.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn plain_body(
        bytes: &'a [u8],
        fingerprint: Fingerprint,
        limits: Limits,
    ) -> Option<&'a [u8]> {
        let (found, body) = bytes.split_first_chunk()?;
        let body_len = body.len() as u32;
        let header = Header { kind: BlobKind::Value, checksum: false, fingerprint, body_len };
        (body.len() <= limits.body as usize
            && !limits.requires_checksum()
            && *found == header.to_bytes())
        .then_some(body)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn header(&self) -> Header {
        super::validated(self.bytes.first_chunk().and_then(Header::from_bytes))
    }

    /// Returns what the body holds.
    #[inline]
    pub fn kind(&self) -> BlobKind {
        self.header().kind
    }

    /// Returns the fingerprint of the sender's schema.
    #[inline]
    pub fn fingerprint(&self) -> Fingerprint {
        self.header().fingerprint
    }

    /// Tells whether a checksum follows the body.
    #[inline]
    pub fn has_checksum(&self) -> bool {
        self.header().checksum
    }

    /// Returns the limits that it was parsed with, which hold for its body too.
    #[inline]
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// Returns the whole blob.
    #[inline]
    pub fn as_bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Returns the bytes between the header and the checksum.
    #[inline]
    pub fn body(&self) -> &'a [u8] {
        let rest = self.bytes.get(HEADER_LEN..);
        super::validated(rest.and_then(|rest| rest.get(..self.header().body_len as usize)))
    }

    /// Refuses a blob of any other schema.
    #[inline]
    pub(crate) fn expect(&self, name: &str, fingerprint: Fingerprint) -> Result<(), Error> {
        if self.fingerprint() != fingerprint {
            return Err(Error::mismatch(name, fingerprint, self.fingerprint()));
        }
        Ok(())
    }

    /// Returns the bytes of the values that a blob of any kind holds, unvalidated.
    ///
    /// It refuses a blob of any other schema. An embedded schema holds no value, and is refused
    /// unless it is the `canonical` text.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn rows<T: AsRef<str>>(
        &self,
        name: &str,
        fingerprint: Fingerprint,
        canonical: impl FnOnce() -> T,
    ) -> Result<Rows<'a>, Error> {
        self.expect(name, fingerprint)?;
        if self.kind() == BlobKind::Schema {
            self.expect_text(canonical().as_ref())?;
        }
        Ok(Rows::of(self.kind(), self.body()))
    }

    /// Refuses an embedded schema whose body is not `canonical`.
    pub(crate) fn expect_text(&self, canonical: &str) -> Result<(), Error> {
        if self.body() != canonical.as_bytes() {
            let error = fail!(
                Corrupt,
                "expected the canonical text of {}, found other bytes",
                self.fingerprint()
            );
            return Err(error.at(HEADER_LEN));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn expect_kind(&self, kind: BlobKind) -> Result<(), Error> {
        if self.kind() != kind {
            return Err(fail!(WrongKind, "expected {}, found {}", kind.noun(), self.kind().noun()));
        }
        Ok(())
    }
}

/// The values of a blob: one alone, or a list of any number.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub(crate) one: Option<&'a [u8]>,
    /// Empty if there is `one`.
    pub(crate) many: &'a [u8],
}

impl<'a> Rows<'a> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn of(kind: BlobKind, body: &'a [u8]) -> Self {
        match kind {
            BlobKind::Value => Self { one: Some(body), many: &[] },
            BlobKind::Batch => Self { one: None, many: body },
            BlobKind::Schema => Self { one: None, many: &[] },
        }
    }
}

#[inline(never)]
fn check_sum(blob: &[u8], present: bool) -> Result<(), Error> {
    let Some((covered, stored)) = blob.split_last_chunk().filter(|_| present) else {
        return Err(fail!(Checksum, "a checksum is required, but the blob has none").at(3));
    };
    let (stored, computed) = (u32::from_le_bytes(*stored), crc32c(covered));
    if stored != computed {
        let error =
            fail!(Checksum, "the bytes have the checksum {computed:08x}, found {stored:08x}");
        return Err(error.at(covered.len()));
    }
    Ok(())
}

/// Recomputes the checksum in the last four bytes of `blob`.
pub(crate) fn seal(blob: &mut [u8]) {
    if let Some((covered, stored)) = blob.split_last_chunk_mut() {
        *stored = crc32c(covered).to_le_bytes();
    }
}

impl fmt::Debug for Blob<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Blob").field(&self.header()).finish()
    }
}
