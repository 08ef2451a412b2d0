//! The file format, and connections to a file.
//!
//! A topic's messages have the offsets `first_offset..next_offset`, with no gaps.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rusqlite::{
    Connection, ErrorCode, OpenFlags, OptionalExtension, Transaction, TransactionBehavior,
};

use crate::error::{Error, ErrorKind, Result};
use crate::settings::Properties;
use crate::transport::Incarnation;
use crate::transport::admin::no_topic;
use crate::transport::retention::{MESSAGES, MILLISECONDS, Retention};

/// `TWBS`, which tells a bus from any other SQLite file.
const APPLICATION_ID: i32 = 0x5457_4253;
const FORMAT_VERSION: i32 = 1;

const TABLES: &str = "
CREATE TABLE settings (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;
CREATE TABLE topics (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    first_offset INTEGER NOT NULL DEFAULT 0,
    next_offset INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE TABLE messages (
    topic INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    stored_ms INTEGER NOT NULL,
    key BLOB,
    headers BLOB,
    payload BLOB,
    PRIMARY KEY (topic, offset)
) STRICT;
CREATE TABLE groups (
    id INTEGER PRIMARY KEY,
    topic INTEGER NOT NULL,
    name TEXT NOT NULL,
    next_offset INTEGER NOT NULL,
    UNIQUE (topic, name)
) STRICT;";

/// A file gets this with the first group that joins it. Programs that do not know the table pass it by.
const IDENTITY: &str = "
CREATE TABLE IF NOT EXISTS identity (id BLOB NOT NULL) STRICT;
INSERT INTO identity SELECT randomblob(16) WHERE NOT EXISTS (SELECT 1 FROM identity);";

/// Pages of 16 KiB, which only a new file takes, move envelopes twice as fast as the default's. The
/// log is checkpointed at 1,000 pages, and keeps its room up to twice that.
const TUNING: &str = "PRAGMA page_size = 16384; PRAGMA journal_size_limit = 33554432; \
                      PRAGMA synchronous = FULL; PRAGMA fullfsync = ON";

/// About the most bytes that one transaction reads or writes. Longer ones grow the log, and keep
/// the other stages and processes waiting.
pub(super) const TRANSACTION_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub(super) struct BusFile {
    /// The path as it was given, made absolute.
    pub address: PathBuf,
    /// With links resolved, so that every process finds the same lock files.
    pub path: PathBuf,
    /// How long to wait for another writer before that counts as an outage.
    pub timeout: Duration,
    /// Retention settings, which a producer records in the file.
    pub retention: [Retention; 2],
}

impl BusFile {
    pub fn open(path: &str, mut properties: Properties) -> Result<Self> {
        let timeout = properties.millis("timeout.ms", Duration::from_secs(5))?;
        let retention = [
            Retention::take(&mut properties, MILLISECONDS)?,
            Retention::take(&mut properties, MESSAGES)?,
        ];
        properties.finish()?;
        if path.is_empty() {
            return Err(Error::config("bus address: expected a file, found nothing"));
        }
        let located = |error: std::io::Error| Error::from(error).at(path);
        // Closing any descriptor of a file drops this process's SQLite locks on it, so SQLite alone
        // may open it. An absolute path is never taken for `:memory:` or a URI.
        let absolute = std::path::absolute(path).map_err(located)?;
        let is_new = !absolute.exists();
        Connection::open(&absolute).map_err(|error| Error::new(ErrorKind::Io, error))?;
        if is_new {
            tracing::info!("created the bus file {path}");
        }
        let file = Self {
            path: fs::canonicalize(&absolute).map_err(located)?,
            address: absolute,
            timeout: timeout.min(Duration::from_secs(86_400)),
            retention,
        };
        match file.connect() {
            Err(error) if !error.is_outage() => Err(error.at(path)),
            _ => Ok(file),
        }
    }

    /// Returns the file's path with `suffix` added.
    pub fn beside(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(suffix);
        path.into()
    }

    pub fn connect(&self) -> Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(&self.path, flags).sql()?;
        connection.busy_timeout(self.timeout).sql()?;
        // Look before writing anything: the file may be someone else's.
        let is_new = is_blank(&connection)?;
        connection.execute_batch(TUNING).sql()?;
        self.enter_wal_mode(&connection)?;
        if is_new {
            let transaction = begin(&mut connection)?;
            if is_blank(&transaction)? {
                transaction.execute_batch(TABLES).sql()?;
                transaction.pragma_update(None, "application_id", APPLICATION_ID).sql()?;
                transaction.pragma_update(None, "user_version", FORMAT_VERSION).sql()?;
            }
            transaction.commit().sql()?;
        }
        // Only a read opens the log, which then stays for as long as this connection does.
        is_blank(&connection)?;
        Ok(connection)
    }

    /// SQLite does not wait for the lock that this takes when two processes create one file.
    fn enter_wal_mode(&self, connection: &Connection) -> Result<()> {
        let began = Instant::now();
        loop {
            match connection.pragma_update(None, "journal_mode", "WAL") {
                Err(error)
                    if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                        && began.elapsed() < self.timeout =>
                {
                    std::thread::sleep(Duration::from_millis(5));
                }
                result => return result.sql(),
            }
        }
    }
}

/// Returns whether the file holds nothing yet, and fails if it holds anything but a known bus.
fn is_blank(connection: &Connection) -> Result<bool> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    let found: (i32, i32, i32) = connection.query_row(query, [], |row| row.try_into()).sql()?;
    match found {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, FORMAT_VERSION, _) => Ok(false),
        (APPLICATION_ID, version, _) => Err(Error::new(
            ErrorKind::Corrupt,
            format_args!(
                "expected bus format {FORMAT_VERSION}, found format {version}; upgrade tuplewire"
            ),
        )),
        _ => Err(Error::new(
            ErrorKind::Corrupt,
            "expected a bus, found another program's SQLite database",
        )),
    }
}

/// Returns the incarnation of every topic in the file, which is the file's own.
pub(super) fn incarnation(transaction: &Transaction<'_>) -> Result<Incarnation> {
    transaction.execute_batch(IDENTITY).sql()?;
    let id =
        transaction.query_row("SELECT hex(id) FROM identity", [], |row| row.get::<_, String>(0));
    id.map(Incarnation::new).sql()
}

/// Takes the write lock at once: SQLite does not wait when a reader turns into a writer.
pub(super) fn begin(connection: &mut Connection) -> Result<Transaction<'_>> {
    connection.transaction_with_behavior(TransactionBehavior::Immediate).sql()
}

pub(super) struct Topic {
    pub id: i64,
    pub first: i64,
    pub next: i64,
}

impl Topic {
    pub fn find(connection: &Connection, name: &str) -> Result<Option<Self>> {
        connection
            .prepare_cached("SELECT id, first_offset, next_offset FROM topics WHERE name = ?")
            .sql()?
            .query_row([name], |row| {
                Ok(Self { id: row.get(0)?, first: row.get(1)?, next: row.get(2)? })
            })
            .optional()
            .sql()?
            .map(Self::checked)
            .transpose()
    }

    /// As [`Topic::find`], for a topic that must exist.
    pub fn get(connection: &Connection, name: &str) -> Result<Self> {
        Self::find(connection, name)?.ok_or_else(|| no_topic(name))
    }

    /// Leaves room to count on without overflow.
    fn checked(self) -> Result<Self> {
        if 0 <= self.first && self.first <= self.next && self.next < i64::MAX / 2 {
            return Ok(self);
        }
        Err(Error::new(
            ErrorKind::Corrupt,
            format_args!(
                "expected a topic's range of offsets, found {}..{}",
                self.first, self.next
            ),
        ))
    }
}

/// Sorts SQLite's errors into ours. A `From` impl would make `rusqlite` part of the public API.
pub(super) trait Sql<T> {
    fn sql(self) -> Result<T>;
}

impl<T> Sql<T> for rusqlite::Result<T> {
    fn sql(self) -> Result<T> {
        self.map_err(|error| {
            let kind = match error.sqlite_error_code() {
                Some(
                    ErrorCode::DatabaseBusy
                    | ErrorCode::DatabaseLocked
                    | ErrorCode::DiskFull
                    | ErrorCode::SystemIoFailure
                    | ErrorCode::FileLockingProtocolFailed
                    | ErrorCode::OutOfMemory,
                ) => ErrorKind::Unavailable,
                Some(ErrorCode::TooBig) => ErrorKind::Refused,
                Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                    ErrorKind::Io
                }
                _ => ErrorKind::Corrupt,
            };
            Error::new(kind, error)
        })
    }
}
