//! Telling the address of a broker from the path of a file.
//!
//! A refused address is never echoed, because it may hold a password.

use std::net::IpAddr;
use std::path::{Component, Path};

use crate::error::{Error, Result};

/// What an address names.
pub(crate) enum Address<'a> {
    File(&'a str),
    Broker { scheme: &'a str, hosts: &'a str },
}

impl<'a> Address<'a> {
    /// Fails for an unknown scheme, and for a missing file that is named like a broker.
    pub fn parse(address: &'a str) -> Result<Self> {
        match address.split_once("://") {
            Some((scheme @ ("nats" | "kafka"), hosts)) => Ok(Self::Broker { scheme, hosts }),
            Some(_) => Err(Error::config(
                "bus address: expected a file, `nats://` or `kafka://`, found other text before `://`",
            )),
            None if is_mistyped(address) => Err(Error::config(
                "bus address: there is no such file, and its name looks like a host; expected \
                 `nats://` or `kafka://` before `HOST:PORT`, or `./` before a file of such a name",
            )),
            None => Ok(Self::File(address)),
        }
    }

    /// Returns the name of the transport, as the environment's variables spell it in lower case.
    pub fn transport(&self) -> &'a str {
        match self {
            Self::File(_) => "sqlite",
            Self::Broker { scheme, .. } => scheme,
        }
    }

    /// Returns whether both name the same hosts, in any order.
    pub fn has_hosts_of(&self, other: &Self) -> bool {
        self.hosts() == other.hosts()
    }

    fn hosts(&self) -> Vec<&'a str> {
        let Self::Broker { hosts, .. } = self else { return Vec::new() };
        let mut hosts: Vec<_> = hosts.trim_end_matches('/').split(',').collect();
        hosts.sort_unstable();
        hosts
    }
}

/// Returns whether `path` starts with something that looks like a host, and is no file or folder.
fn is_mistyped(path: &str) -> bool {
    let Some(Component::Normal(start)) = Path::new(path).components().next() else { return false };
    let name = start.to_string_lossy();
    let name = name.trim();
    let is_host = name.contains([':', '@', ','])
        || name.eq_ignore_ascii_case("localhost")
        || name.parse::<IpAddr>().is_ok();
    // A password may have a slash in it.
    let has_account = path.contains('@');
    (is_host || has_account) && !Path::new(start).exists()
}
