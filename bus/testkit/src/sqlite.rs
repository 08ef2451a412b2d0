//! A bus file, read with SQL as `docs/bus-transports.md` describes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::{Connection, Params, Row};

use crate::site::Server;
use crate::{PATIENCE, Stored};

pub(crate) struct Sqlite {
    path: PathBuf,
    /// The connection that holds the write lock during an outage.
    blocker: Mutex<Option<Connection>>,
}

impl Sqlite {
    pub fn new(folder: &Path) -> Self {
        Self { path: folder.join("bus.db"), blocker: Mutex::default() }
    }

    fn connect(&self) -> Connection {
        let connection = Connection::open(&self.path).unwrap();
        connection.busy_timeout(PATIENCE).unwrap();
        connection
    }

    fn select<T>(&self, query: &str, parameters: impl Params, read: fn(&Row<'_>) -> T) -> Vec<T> {
        let connection = self.connect();
        if !connection.table_exists(None, "messages").unwrap() {
            return Vec::new();
        }
        let mut query = connection.prepare(query).unwrap();
        query.query_map(parameters, |row| Ok(read(row))).unwrap().map(Result::unwrap).collect()
    }
}

fn offset(row: &Row<'_>) -> u64 {
    row.get_unwrap::<_, i64>(0).try_into().unwrap()
}

impl Server for Sqlite {
    fn address(&self) -> String {
        self.path.to_str().unwrap().to_owned()
    }

    fn dump(&self, topic: &str) -> Vec<Stored> {
        let query = "SELECT offset, payload, key FROM messages JOIN topics ON topic = id WHERE name = ? ORDER BY offset";
        self.select(query, [topic], |row| Stored {
            partition: 0,
            offset: offset(row),
            payload: row.get_unwrap::<_, Option<_>>(1).unwrap_or_default(),
            key: row.get_unwrap(2),
            is_tombstone: row.get_unwrap::<_, Option<Vec<u8>>>(1).is_none(),
        })
    }

    fn positions(&self, topic: &str, group: &str) -> BTreeMap<u32, u64> {
        let query = "SELECT g.next_offset FROM groups g JOIN topics t ON g.topic = t.id WHERE t.name = ? AND g.name = ?";
        self.select(query, [topic, group], |row| (0, offset(row))).into_iter().collect()
    }

    fn go_down(&mut self) {
        let connection = self.connect();
        connection.execute_batch("BEGIN IMMEDIATE").unwrap();
        self.blocker = Mutex::new(Some(connection));
    }

    fn come_back(&mut self) {
        self.blocker = Mutex::default();
    }

    fn delete(&self, _: &str) {
        std::fs::remove_file(&self.path).unwrap();
        // These exist only while the file is open.
        for suffix in ["-wal", "-shm"] {
            let _ = std::fs::remove_file(self.address() + suffix);
        }
    }

    fn keep_only(&self, _: &str, count: u64) {
        let insert = "INSERT OR REPLACE INTO settings VALUES ('retention.messages', ?)";
        self.connect().execute(insert, [count.cast_signed()]).unwrap();
    }
}
