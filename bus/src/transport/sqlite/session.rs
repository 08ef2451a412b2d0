//! A connection that never works on a file which its path no longer names.
//!
//! SQLite goes on writing to a file that was removed or replaced, and reports success. So the path
//! is looked up before each piece of work and again after it, and only then does the work count.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;

use super::file::{BusFile, Sql};
use crate::error::{Error, ErrorKind, Result};

/// The size at which a writer waits for the readers of the log, so that it can start over.
const LONG_LOG: u64 = 48 << 20;
const READERS_WAIT: Duration = Duration::from_millis(500);

/// The device and the number of a file. No other file gets them while this one is open.
type Inode = (u64, u64);

/// Returns `None` if nothing is at `path`.
pub(super) fn inode(path: &Path) -> Result<Option<Inode>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        metadata => Ok(Some(inode_of(&metadata?))),
    }
}

#[cfg(unix)]
fn inode_of(metadata: &Metadata) -> Inode {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

/// Elsewhere, a file that SQLite has open can be neither removed nor replaced.
#[cfg(not(unix))]
fn inode_of(_: &Metadata) -> Inode {
    (0, 0)
}

/// A connection that is made when it is first needed.
pub(super) struct Session {
    file: BusFile,
    /// What was at the path when the session was made.
    inode: Option<Inode>,
    connection: Option<Connection>,
    /// The write-ahead log that the connection uses, which holds the latest messages.
    log: Option<Inode>,
    log_limit: u64,
}

impl Session {
    pub fn new(file: &BusFile) -> Self {
        // A path that cannot be looked up says why at the first use.
        Self::of(file, inode(&file.path).unwrap_or_default())
    }

    /// Makes another session on the very same file.
    pub fn twin(&self) -> Self {
        Self::of(&self.file, self.inode)
    }

    fn of(file: &BusFile, inode: Option<Inode>) -> Self {
        Self { file: file.clone(), inode, connection: None, log: None, log_limit: LONG_LOG }
    }

    pub fn disconnect(&mut self) {
        (self.connection, self.log) = (None, None);
    }

    pub fn run<T>(&mut self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let result = self.check().and_then(|()| work(self.connect()?));
        // A file that went away meanwhile also explains any other failure.
        self.check().and(result).map_err(|error| error.at(self.file.path.display()))
    }

    fn connect(&mut self) -> Result<&mut Connection> {
        Ok(match &mut self.connection {
            Some(connection) => connection,
            empty => {
                let connection = self.file.connect()?;
                self.log = inode(&self.file.beside("-wal"))?;
                empty.insert(connection)
            }
        })
    }

    fn check(&self) -> Result<()> {
        let what = match inode(&self.file.address)? {
            None => "the file was removed",
            found if found != self.inode => "the file was replaced by another",
            _ if self.log.is_some() && self.log != inode(&self.file.beside("-wal"))? => {
                "the file's write-ahead log was removed or replaced"
            }
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Replaced, format_args!("{what} while it was in use")))
    }

    /// Empties a long log. SQLite does so by itself only at a moment with no reader, which busy
    /// readers never leave it. If one holds on for longer, the log must double before the next try.
    pub fn shorten_log(&mut self) {
        let length = fs::metadata(self.file.beside("-wal")).map_or(0, |log| log.len());
        if length < LONG_LOG {
            self.log_limit = LONG_LOG;
        }
        let Some(connection) = self.connection.as_ref().filter(|_| length >= self.log_limit) else {
            return;
        };
        let is_busy = connection.busy_timeout(READERS_WAIT).and_then(|()| {
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))
        });
        match connection.busy_timeout(self.file.timeout).and(is_busy).sql() {
            Ok(false) => {}
            // The messages are stored either way.
            Ok(true) | Err(_) => self.log_limit = length.saturating_mul(2),
        }
    }
}
