//! What travels: a payload, an optional key and headers.

use std::fmt;
use std::time::Instant;

use bytes::Bytes;

/// One blob with an optional key and headers. Cloning shares the bytes.
///
/// ```
/// use tuplewire_bus::Message;
///
/// let message = Message::new(b"blob".to_vec()).with_key("eu").with_header("trace", "7f");
/// assert_eq!(message.key(), Some(&b"eu"[..]));
/// assert_eq!(message.header("trace"), Some(&b"7f"[..]));
/// ```
#[derive(Clone, Eq)]
pub struct Message {
    pub(crate) payload: Option<Bytes>,
    pub(crate) key: Option<Bytes>,
    pub(crate) headers: Vec<(String, Bytes)>,
    /// When a subscriber received this payload. Its schema, if announced at all, was so by then.
    pub(crate) arrived: Option<Instant>,
}

impl Message {
    pub(crate) fn from_parts(
        payload: Option<Bytes>,
        key: Option<Bytes>,
        headers: Vec<(String, Bytes)>,
    ) -> Self {
        Self { payload, key, headers, arrived: None }
    }

    /// Makes a message with no key and no headers.
    pub fn new(payload: impl Into<Vec<u8>>) -> Self {
        Self::from_parts(Some(payload.into().into()), None, Vec::new())
    }

    /// Makes a message of a buffer that is shared, not copied: `Bytes`, or a frozen `BytesMut`.
    pub fn from_bytes(payload: impl Into<Bytes>) -> Self {
        Self::from_parts(Some(payload.into()), None, Vec::new())
    }

    /// Makes a message with no payload, which deletes `key` from a compacted Kafka topic.
    pub fn tombstone(key: impl Into<Vec<u8>>) -> Self {
        Self::from_parts(None, Some(key.into().into()), Vec::new())
    }

    /// Replaces the payload, and keeps the key and the headers.
    #[must_use]
    pub fn with_payload(mut self, payload: impl Into<Vec<u8>>) -> Self {
        (self.payload, self.arrived) = (Some(payload.into().into()), None);
        self
    }

    /// Sets the key. Kafka puts messages with one key in one partition.
    #[must_use]
    pub fn with_key(mut self, key: impl Into<Vec<u8>>) -> Self {
        self.key = Some(key.into().into());
        self
    }

    /// Adds a header. A name may be repeated.
    #[must_use]
    pub fn with_header(mut self, name: impl Into<String>, value: impl Into<Vec<u8>>) -> Self {
        self.headers.push((name.into(), value.into().into()));
        self
    }

    /// Returns the payload, or `None` for a tombstone.
    pub fn payload(&self) -> Option<&[u8]> {
        self.payload.as_deref()
    }

    /// Returns the payload as a buffer that is shared, not copied, and that outlives the message.
    pub fn payload_bytes(&self) -> Option<Bytes> {
        self.payload.clone()
    }

    /// Returns the key.
    pub fn key(&self) -> Option<&[u8]> {
        self.key.as_deref()
    }

    /// Returns the value of the last header called `name`.
    pub fn header(&self, name: &str) -> Option<&[u8]> {
        self.headers.iter().rfind(|(found, _)| found == name).map(|(_, value)| &**value)
    }

    /// Returns every header's name and value.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.headers.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Returns a time by which the payload was here.
    pub(crate) fn received(&self) -> Instant {
        self.arrived.unwrap_or_else(Instant::now)
    }

    /// Returns the bytes that this message counts for against a bound.
    pub(crate) fn size(&self) -> usize {
        let headers: usize = self.headers().map(|(name, value)| name.len() + value.len()).sum();
        self.payload().map_or(0, <[u8]>::len) + self.key().map_or(0, <[u8]>::len) + headers
    }
}

impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        (&self.payload, &self.key, &self.headers) == (&other.payload, &other.key, &other.headers)
    }
}

/// Shows sizes and header names, never the content.
impl fmt::Debug for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Message")
            .field("payload_len", &self.payload().map(<[u8]>::len))
            .field("key_len", &self.key().map(<[u8]>::len))
            .field("headers", &self.headers().map(|(name, _)| name).collect::<Vec<_>>())
            .finish()
    }
}
