//! An address turned into a transport.

use std::ffi::OsStr;
use std::fmt;
use std::sync::Arc;

use crate::blocking::Helper;
use crate::error::{Error, Result};
use crate::outage::Health;
use crate::settings::Settings;
use crate::transport::{self, Transport};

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

    /// Does what [`Bus::open_with`] does, on a thread of its own: a SQLite file may be locked.
    ///
    /// # Errors
    /// As [`Bus::open_with`].
    pub async fn open_async(address: impl AsRef<OsStr>, settings: &Settings) -> Result<Self> {
        let helper = Helper::new((address.as_ref().to_owned(), settings.clone()))?;
        helper.run(|(address, settings), _| Self::open_with(address, settings)).await
    }

    /// Returns whether anything made from this bus or its clones is waiting out an outage. It does
    /// not ask the bus, so an outage shows only once something has met it.
    pub fn is_down(&self) -> bool {
        self.health.is_down()
    }

    /// Returns how many tries, by anything made from this bus or its clones, have met an outage.
    pub fn retries(&self) -> u64 {
        self.health.retries()
    }

    pub(crate) fn over(transport: Arc<dyn Transport>, address: &str) -> Self {
        Self { transport, health: Arc::default(), address: address.into() }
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
