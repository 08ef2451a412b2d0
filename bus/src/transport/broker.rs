//! The address and the settings that NATS and Kafka share.

use std::fmt::Display;
use std::fs::File;
use std::time::Duration;

use super::retention::{MILLISECONDS, Retention};
use crate::error::{Error, ErrorKind, Result};
use crate::settings::{Properties, is_secret};

/// Splits `HOST:PORT[,…]`. A refused address is not echoed, as it may hold a password.
pub(super) fn hosts(list: &str) -> Result<Vec<String>> {
    if list.contains('@') {
        return Err(Error::config(
            "bus address: credentials belong in the settings `user` and `password`, not in the address",
        ));
    }
    let is_host = |entry: &str| {
        entry.rsplit_once(':').is_some_and(|(host, port)| {
            let is_name = host.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-:[]".contains(&b));
            !host.is_empty() && is_name && port.parse::<u16>().is_ok()
        })
    };
    let host = |(entry, number): (&str, usize)| match is_host(entry) {
        true => Ok(entry.to_owned()),
        false => {
            Err(Error::config(format_args!("bus address: host {number}: expected `HOST:PORT`")))
        }
    };
    list.trim_end_matches('/').split(',').zip(1..).map(host).collect()
}

pub(super) struct Common {
    pub login: Option<(String, String)>,
    pub tls: bool,
    pub tls_ca: Option<String>,
    /// The client's certificate and key files.
    pub tls_identity: Option<(String, String)>,
    /// How long one request may take before it counts as an outage.
    pub timeout: Duration,
    /// How long a silent member keeps its messages or partitions.
    pub takeover: Duration,
    pub replicas: Option<u16>,
    pub retention_ms: Retention,
    pub secrets: Secrets,
}

impl Common {
    pub fn take(properties: &mut Properties) -> Result<Self> {
        let secrets = Secrets::of(properties);
        let login =
            both(("user", properties.text("user")), ("password", properties.text("password")))?;
        let tls_ca = readable_file(properties, "tls.ca")?;
        let tls_identity = both(
            ("tls.cert", readable_file(properties, "tls.cert")?),
            ("tls.key", readable_file(properties, "tls.key")?),
        )?;
        let tls = properties.parsed("tls", "`true` or `false`")?;
        Ok(Self {
            login,
            tls: tls.unwrap_or(tls_ca.is_some() || tls_identity.is_some()),
            tls_ca,
            tls_identity,
            timeout: properties.millis("timeout.ms", Duration::from_secs(5))?,
            takeover: properties.millis("takeover.ms", Duration::from_secs(10))?,
            replicas: properties.parsed("replicas", "a number of copies")?,
            retention_ms: Retention::take(properties, MILLISECONDS)?,
            secrets,
        })
    }
}

pub(super) fn warn_of_clear_text(address: impl Display) {
    tracing::warn!(
        "{address}: without TLS, others on the network can see the credentials; set `tls = true`"
    );
}

fn both(a: (&str, Option<String>), b: (&str, Option<String>)) -> Result<Option<(String, String)>> {
    if a.1.is_some() != b.1.is_some() {
        return Err(Error::config(format_args!(
            "the settings `{}` and `{}` go together",
            a.0, b.0
        )));
    }
    Ok(a.1.zip(b.1))
}

/// Takes a path, and opens it now: to a client, a missing file would look like an outage.
pub(super) fn readable_file(properties: &mut Properties, key: &str) -> Result<Option<String>> {
    let path = properties.text(key);
    if let Some(Err(error)) = path.as_ref().map(File::open) {
        return Err(Error::config(format_args!("setting `{key}`: cannot open its file: {error}")));
    }
    Ok(path)
}

/// The values to blank out of whatever text a client library or a broker produces.
#[derive(Clone)]
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    fn of(properties: &Properties) -> Self {
        let secret = |(key, value): (&String, &String)| {
            (!value.is_empty() && is_secret(key)).then(|| value.clone())
        };
        Self(properties.left.iter().filter_map(secret).collect())
    }

    pub fn hide(&self, text: impl Display) -> String {
        self.0.iter().fold(text.to_string(), |text, secret| text.replace(secret, "***"))
    }

    pub fn error(&self, kind: ErrorKind, text: impl Display) -> Error {
        Error::new(kind, self.hide(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn addresses_are_lists_of_hosts_without_credentials() {
        assert_eq!(hosts("a:1,[::1]:4222").unwrap(), ["a:1", "[::1]:4222"]);
        for address in ["", "a", "a:1,", "a:hunter2", "app:hunter2@a:1", "a:1?password=hunter2"] {
            assert!(!hosts(address).unwrap_err().to_string().contains("hunter2"));
        }
    }

    #[test]
    fn secrets_are_blanked_out_of_foreign_text() {
        let settings = Settings::new().set("ssl.key.password", "hunter2").set("client.id", "app");
        let secrets = Secrets::of(&settings.resolve("kafka"));
        assert_eq!(secrets.hide("app: bad hunter2"), "app: bad ***");
    }
}
