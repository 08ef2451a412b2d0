//! The one error of the data path: a boxed word, built in cold code.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;

use crate::fingerprint::Fingerprint;
use crate::name::{Name, Shortened};

/// What went wrong, for a program to branch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The blob is of another schema than the reader's.
    Mismatch,
    /// No schema in the registry has the fingerprint.
    UnknownFingerprint,
    /// The bytes are no blob, or no value of the schema.
    Corrupt,
    /// The input stops inside a blob or a JSON value.
    Truncated,
    /// The checksum is wrong, or is required and absent.
    Checksum,
    /// The blob is a batch or a schema where a value is needed, or the reverse.
    WrongKind,
    /// A size or nesting limit was passed.
    Limit,
    /// The slice to pack into is too short.
    BufferTooSmall,
    /// A value does not fit its place in the schema.
    Value,
    /// The text is not JSON.
    Syntax,
    /// A type name, a path or a fold does not fit the schemas.
    Schema,
    /// A migration would lose or invent data.
    Incompatible,
    /// Reading or writing failed; the cause is the error's source.
    Io,
}

/// A failure to pack or read, with the place where it happened.
///
/// Its message gives the record, line or byte, the field path, what was
/// expected and what was found. It never repeats the content of a string.
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Debug, thiserror::Error)]
struct Details {
    kind: ErrorKind,
    message: String,
    path: String,
    offset: Option<u64>,
    line_and_column: Option<(u64, u64)>,
    record: Option<u64>,
    expected: Option<(String, Fingerprint)>,
    found: Option<Fingerprint>,
    #[source]
    cause: Option<Box<dyn core::error::Error + Send + Sync>>,
}

const _: () = assert!(size_of::<Result<(), Error>>() == size_of::<usize>());

const PAST_BODY_LIMIT: &str = "the body would be longer than the limit allows";

impl Error {
    /// Returns the kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Returns what is wrong, without the place.
    ///
    /// ```
    /// let error = tuplewire::Blob::parse(b"\xF7T\x09").unwrap_err();
    /// assert_eq!(error.message(), "expected format version 1, found 9");
    /// assert_eq!(error.to_string(), "byte 2: expected format version 1, found 9");
    /// ```
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Returns the field's path, as in `market.Order.lines[2].sku`, or `""`.
    pub fn path(&self) -> &str {
        self.0.path.trim_start_matches('.')
    }

    /// Returns the offset of the offending byte from the start of the blob or,
    /// from a stream reader, of the stream.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// Returns the line of the JSON input, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line_and_column.map(|(line, _)| line)
    }

    /// Returns the number of the JSON value or blob in its stream, counted from 1. Embedded schemas
    /// are not counted.
    pub fn record(&self) -> Option<u64> {
        self.0.record
    }

    /// Returns the name and fingerprint that the reader wanted, for a mismatch.
    pub fn expected(&self) -> Option<(&str, Fingerprint)> {
        let (name, fingerprint) = self.0.expected.as_ref()?;
        Some((name, *fingerprint))
    }

    /// Returns the blob's fingerprint, for a mismatch or an unknown fingerprint.
    pub fn found(&self) -> Option<Fingerprint> {
        self.0.found
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            path: String::new(),
            offset: None,
            line_and_column: None,
            record: None,
            expected: None,
            found: None,
            cause: None,
        }))
    }

    #[cold]
    pub(crate) fn mismatch(name: &str, expected: Fingerprint, found: Fingerprint) -> Self {
        let mut error = fail!(
            Mismatch,
            "schema mismatch: expected {name}@{expected}, found fingerprint {found}; {FIND_OUT}"
        );
        error.0.expected = Some((name.into(), expected));
        error.0.found = Some(found);
        error
    }

    #[cfg(any(feature = "std", feature = "derive"))]
    #[cold]
    pub(crate) fn caused(
        kind: ErrorKind,
        cause: Box<dyn core::error::Error + Send + Sync>,
    ) -> Self {
        let mut error = Self::new(kind, format_args!("{cause}"));
        error.0.cause = Some(cause);
        error
    }

    #[cold]
    pub(crate) fn past_body_limit() -> Self {
        fail!(Limit, "{PAST_BODY_LIMIT}")
    }

    #[cfg(feature = "std")]
    pub(crate) fn is_past_body_limit(&self) -> bool {
        self.message() == PAST_BODY_LIMIT
    }

    #[cold]
    pub(crate) fn too_deep() -> Self {
        fail!(Limit, "values nest deeper than the limit allows")
    }

    #[cold]
    pub(crate) fn repeated_key() -> Self {
        fail!(Value, "expected each key of a map once, found one twice")
    }

    #[cold]
    pub(crate) fn at(mut self, offset: usize) -> Self {
        self.0.offset = Some(offset as u64);
        self
    }

    /// Puts `text` before the path: errors gather it on their way out.
    #[cold]
    #[inline(never)]
    pub(crate) fn under(mut self, text: &str) -> Self {
        self.0.path.insert_str(0, text);
        self
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn in_field(self, name: &str) -> Self {
        self.under(&format!(".{}", Name(name)))
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn in_item(self, index: usize) -> Self {
        self.under(&format!("[{index}]"))
    }
}

#[cfg(feature = "std")]
impl Error {
    #[cold]
    pub(crate) fn unknown_fingerprint(found: Fingerprint) -> Self {
        let mut error =
            fail!(UnknownFingerprint, "no known schema has the fingerprint {found}; {FIND_OUT}");
        error.0.found = Some(found);
        error
    }

    #[cold]
    pub(crate) fn io(cause: std::io::Error) -> Self {
        Self::caused(ErrorKind::Io, Box::new(cause))
    }

    pub(crate) fn with_message(mut self, message: String) -> Self {
        self.0.message = message;
        self
    }

    /// Makes the offset count from `base` bytes earlier.
    pub(crate) fn shifted(mut self, base: u64) -> Self {
        self.0.offset = Some(base + self.0.offset.unwrap_or(0));
        self
    }

    pub(crate) fn in_record(mut self, record: u64) -> Self {
        self.0.record = Some(record);
        self
    }

    #[cfg(feature = "json")]
    pub(crate) fn at_line(mut self, line: u64, column: u64) -> Self {
        self.0.line_and_column = Some((line, column));
        self
    }
}

/// Reads exactly 16 hex digits, in either case.
impl core::str::FromStr for Fingerprint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::from_hex(text).ok_or_else(|| {
            let found = Shortened(text).to_string();
            fail!(
                Schema,
                "expected a fingerprint of 16 hex digits, found `{}`",
                found.escape_debug()
            )
        })
    }
}

const FIND_OUT: &str = "to see what the sender wrote, load its schema files or lock file, \
                        or have it embed its schema";

impl fmt::Display for Details {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = [
            ("record", self.record),
            ("line", self.line_and_column.map(|(line, _)| line)),
            ("column", self.line_and_column.map(|(_, column)| column)),
            ("byte", self.offset),
        ];
        let mut known = place.iter().filter_map(|(word, n)| Some((word, (*n)?))).peekable();
        while let Some((word, number)) = known.next() {
            write!(f, "{word} {number}{} ", if known.peek().is_some() { ',' } else { ':' })?;
        }
        if !self.path.is_empty() {
            write!(f, "{}: ", Shortened(self.path.trim_start_matches('.')))?;
        }
        f.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

/// Builds an [`Error`] from a kind's name and a format string.
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use fail;
