//! An address turned into a transport.

use std::ffi::OsStr;
use std::fmt;
use std::sync::Arc;

use crate::outage::Health;
use crate::transport::{self, Transport};
use crate::{Error, Publisher, PublisherOptions, Result, Settings, Subscriber, SubscriberOptions};

/// A SQLite file, a NATS JetStream cluster or a Kafka cluster. Cheap to clone.
///
/// While anything made from a bus or its clones waits out an outage, the message timeouts and
/// attempt counts of all its subscribers stand still.
#[derive(Clone)]
pub struct Bus {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) health: Arc<Health>,
    address: Arc<str>,
}

impl Bus {
    /// Opens a bus with the settings that the environment holds. See [`Bus::open_with`].
    ///
    /// # Errors
    /// As [`Bus::open_with`].
    pub fn open(address: impl AsRef<OsStr>) -> Result<Self> {
        Self::open_with(address, &Settings::new().with_env())
    }

    /// Opens `nats://HOST:PORT[,…]`, `kafka://HOST:PORT[,…]` or the path of a SQLite file.
    ///
    /// A missing file is created. A broker is not contacted until it is used, so it may start
    /// later than its clients.
    ///
    /// # Errors
    /// Fails if the address or a setting is not valid, if the transport's feature is off, or if
    /// the file is no bus of a version that this crate reads.
    pub fn open_with(address: impl AsRef<OsStr>, settings: &Settings) -> Result<Self> {
        let address = address.as_ref().to_str();
        let address = address.ok_or_else(|| Error::config("bus address: expected UTF-8"))?;
        Ok(Self::over(transport::open(address, settings)?, address))
    }

    pub(crate) fn over(transport: Arc<dyn Transport>, address: &str) -> Self {
        Self { transport, health: Arc::default(), address: address.into() }
    }

    /// Starts publishing to `topic`, which is created if it is missing.
    ///
    /// # Errors
    /// Fails if `topic` is not a valid name.
    pub fn publisher(&self, topic: &str, options: PublisherOptions) -> Result<Publisher> {
        Publisher::start(self, topic, options)
    }

    /// Starts reading `topic`.
    ///
    /// # Errors
    /// Fails if a name or an option is not valid. What the broker refuses is reported by
    /// [`Subscriber::recv`].
    pub fn subscriber(&self, topic: &str, options: SubscriberOptions) -> Result<Subscriber> {
        Subscriber::start(self, topic, options)
    }
}

/// Shows the address, which never holds credentials.
impl fmt::Display for Bus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.address)
    }
}

impl fmt::Debug for Bus {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Bus").field(&self.address).finish()
    }
}

/// Accepts the topic and group names that all three transports take as they are.
pub(crate) fn checked_name(what: &str, name: &str) -> Result<Arc<str>> {
    const MAX_LEN: usize = 200;
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
    };
    if name.len() <= MAX_LEN && name.split('.').all(is_word) {
        return Ok(name.into());
    }
    Err(Error::config(format_args!(
        "{what} name: expected up to {MAX_LEN} letters, digits, `_` and `-`, with single dots between \
         them, found `{:.60}`",
        name.escape_debug().to_string()
    )))
}
