//! Client properties, from a file, the environment or code.
//!
//! Any value may be a secret, so an error or a `Debug` text names keys and lines, never values.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;
use std::{env, fmt, fs, io};

use crate::error::{Error, Result};

/// Returns whether the value of `key` is itself a secret.
pub(crate) fn is_secret(key: &str) -> bool {
    const ENDINGS: [&str; 7] =
        ["password", "passphrase", "secret", "token", "nkey", ".pem", ".config"];
    ENDINGS.iter().any(|ending| key.ends_with(ending)) && !key.ends_with("ca.pem")
}

/// Returns whether the value of `key` is a secret, or names a file that holds one.
fn proves_identity(key: &str) -> bool {
    const FILES: [&str; 6] =
        ["credentials.file", "tls.key", "key.location", "keystore.location", "key.file", "keytab"];
    is_secret(key) || FILES.iter().any(|ending| key.ends_with(ending))
}

/// Returns whether the environment's variable `name` sets a key of a broker. Any may be a secret.
pub(crate) fn is_secret_variable(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let sets_a_key =
        |side| ["nats", "kafka"].iter().any(|bus| name.starts_with(&prefix(side, bus)));
    [None, Some("FROM"), Some("TO")].into_iter().any(sets_a_key)
}

/// Returns the key that a variable sets, if its name starts with `prefix`.
fn key_in(variable: &str, prefix: &str) -> Option<String> {
    Some(variable.strip_prefix(prefix)?.to_lowercase().replace('_', "."))
}

/// Credentials, TLS files, retention and client properties for one [`Bus`](crate::Bus).
///
/// `docs/bus-transports.md` lists the keys. A key that the transport does not know is an error when the bus
/// is opened.
///
/// ```
/// use tuplewire_bus::Settings;
///
/// let settings = Settings::new().set("user", "app").set("password", "hunter2");
/// assert!(!format!("{settings:?}").contains("hunter2"));
/// ```
#[derive(Clone, Default)]
pub struct Settings {
    values: BTreeMap<String, String>,
    from_env: bool,
    /// The side of a bridge, whose own variables win over the general ones.
    side: Option<&'static str>,
}

impl Settings {
    /// Makes empty settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a file of `key = value` lines. Blank lines and those that start with `#` are skipped.
    /// It is UTF-8 or UTF-16, and its lines end in LF, CRLF or CR.
    ///
    /// # Errors
    /// Fails if the file cannot be read, or if a line has no key or no `=`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        fs::File::open(path)
            .and_then(|file| io::read_to_string(tuplewire::as_utf8(file)))
            .map_err(Error::config)
            .and_then(|text| Self::parse(&text))
            .map_err(|error| error.at(path.display()))
    }

    fn parse(text: &str) -> Result<Self> {
        let mut settings = Self::new();
        let lines = text.lines().flat_map(|line| line.split('\r'));
        for (line, number) in lines.map(str::trim).zip(1..) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            let is_key = |key: &str| {
                !key.is_empty()
                    && key.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
            };
            match line.split_once('=') {
                Some((key, value)) if is_key(key.trim()) => {
                    settings = settings.set(key.trim(), value.trim())
                }
                _ => {
                    return Err(Error::config(format_args!(
                        "line {number}: expected `key = value`"
                    )));
                }
            }
        }
        Ok(settings)
    }

    /// Sets one key.
    #[must_use]
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.values.insert(key.into(), value.into());
        self
    }

    /// Also takes the keys that are not set here from the environment, when the bus is opened.
    ///
    /// `TUPLEWIRE_KAFKA_TLS_CA` is the key `tls.ca` of a Kafka bus; `TUPLEWIRE_NATS_` and
    /// `TUPLEWIRE_SQLITE_` work alike.
    #[must_use]
    pub fn with_env(mut self) -> Self {
        self.from_env = true;
        self
    }

    /// Returns a copy that also reads the variables of one side of a bridge, `FROM` or `TO`.
    pub(crate) fn for_side(&self, side: &'static str) -> Self {
        Self { side: Some(side), ..self.clone() }
    }

    /// Returns the properties for the transport called `name`.
    pub(crate) fn resolve(&self, name: &str) -> Properties {
        self.resolve_from(name, &self.variables())
    }

    /// Lists the general variables from which the transport called `name` would take an account.
    pub(crate) fn general_secrets(&self, name: &str) -> Vec<String> {
        let (variables, prefix) = (self.variables(), prefix(None, name));
        let own = self.own_values(name, &variables);
        let is_taken = |variable: &String| {
            key_in(variable, &prefix)
                .is_some_and(|key| proves_identity(&key) && !own.contains_key(&key))
        };
        variables.into_iter().map(|(variable, _)| variable).filter(is_taken).collect()
    }

    fn variables(&self) -> Vec<(String, String)> {
        env::vars_os()
            .filter(|_| self.from_env)
            .filter_map(|(key, value)| Some((key.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// Returns the values that are meant for this bus alone.
    fn own_values(&self, name: &str, variables: &[(String, String)]) -> BTreeMap<String, String> {
        let of_side = self.side.map(|side| values_in(variables, &prefix(Some(side), name)));
        of_side.into_iter().flatten().chain(self.values.clone()).collect()
    }

    fn resolve_from(&self, name: &str, variables: &[(String, String)]) -> Properties {
        let mut left = values_in(variables, &prefix(None, name));
        left.extend(self.own_values(name, variables));
        Properties { left, known: Vec::new() }
    }
}

fn prefix(side: Option<&str>, transport: &str) -> String {
    let side = side.map(|side| format!("{side}_")).unwrap_or_default();
    format!("TUPLEWIRE_{side}{}_", transport.to_uppercase())
}

fn values_in(variables: &[(String, String)], prefix: &str) -> BTreeMap<String, String> {
    let entry = |(name, value): &(String, String)| Some((key_in(name, prefix)?, value.clone()));
    variables.iter().filter_map(entry).collect()
}

impl fmt::Debug for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.values.keys()).finish()
    }
}

/// The settings of one transport. It takes each key that it knows, and what is left is unknown.
pub(crate) struct Properties {
    pub left: BTreeMap<String, String>,
    known: Vec<String>,
}

impl Properties {
    pub fn text(&mut self, key: &str) -> Option<String> {
        self.known.push(key.to_owned());
        self.left.remove(key)
    }

    pub fn parsed<T: std::str::FromStr>(&mut self, key: &str, expected: &str) -> Result<Option<T>> {
        let invalid = |_| Error::config(format_args!("setting `{key}`: expected {expected}"));
        self.text(key).map(|value| value.parse().map_err(invalid)).transpose()
    }

    /// Takes a count that every transport can hold, in whichever unit it keeps it.
    pub fn number(&mut self, key: &str) -> Result<Option<u64>> {
        const MAX: u64 = 1 << 42;
        match self.parsed(key, "a whole number")? {
            Some(number) if number > MAX => {
                Err(Error::config(format_args!("setting `{key}`: expected at most {MAX}")))
            }
            number => Ok(number),
        }
    }

    /// Takes a positive time in milliseconds.
    pub fn millis(&mut self, key: &str, default: Duration) -> Result<Duration> {
        let millis =
            self.parsed::<std::num::NonZeroU32>(key, "a positive number of milliseconds")?;
        Ok(millis.map_or(default, |millis| Duration::from_millis(millis.get().into())))
    }

    /// Fails if a key was not taken.
    pub fn finish(self) -> Result<()> {
        match self.left.keys().next() {
            Some(key) => Err(Error::config(format_args!(
                "unknown setting `{key}`; this kind of bus has `{}`",
                self.known.join("`, `")
            ))),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_wins_over_the_environment_of_its_own_transport() {
        let settings = Settings::parse("# comment\n\nuser = app\npassword=a=b\r\n").unwrap();
        let variables = [
            ("TUPLEWIRE_NATS_USER", "other"),
            ("TUPLEWIRE_NATS_TLS_CA", "ca.pem"),
            ("TUPLEWIRE_KAFKA_TLS", "true"),
        ];
        let variables = variables.map(|(key, value)| (key.to_owned(), value.to_owned()));
        let found = settings.resolve_from("nats", &variables).left;
        let found: Vec<_> = found.iter().map(|(key, value)| (&**key, &**value)).collect();
        assert_eq!(found, [("password", "a=b"), ("tls.ca", "ca.pem"), ("user", "app")]);
    }

    #[test]
    fn a_file_is_read_however_it_was_saved() {
        let text = "\u{feff}# The account.\ruser = zoë\rpassword = x\r";
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        for bytes in
            [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()]
        {
            fs::write(&path, bytes).unwrap();
            let values = Settings::from_file(&path).unwrap().values;
            assert_eq!((&*values["user"], &*values["password"]), ("zoë", "x"));
        }
    }

    #[test]
    fn errors_do_not_echo_values() {
        let error = Settings::parse("user = app\npassword: hunter2==").unwrap_err();
        assert_eq!(error.to_string(), "line 2: expected `key = value`");
        let error =
            Settings::new().set("retention.ms", "hunter2").resolve("sqlite").number("retention.ms");
        assert_eq!(
            error.unwrap_err().to_string(),
            "setting `retention.ms`: expected a whole number"
        );
    }
}
