//! Positions in a topic, and keeping them outside the broker.

use std::collections::BTreeMap;
use std::fmt::{Display, Write as _};
use std::fs::{self, File};
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use crate::error::{Error, ErrorKind, Result};

/// Where a group resumes in one partition: every earlier message is done.
///
/// SQLite and NATS topics have the one partition 0. Offsets start at 0, on NATS at 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NextOffset {
    pub(crate) partition: u32,
    pub(crate) offset: u64,
    /// Grows each time the subscriber is assigned the partition anew.
    pub(crate) epoch: u64,
}

impl NextOffset {
    /// Makes a position, to test an [`OffsetStore`] with or to move one by hand.
    ///
    /// ```
    /// use tuplewire_bus::{FileOffsetStore, NextOffset, OffsetStore};
    ///
    /// let folder = tempfile::tempdir()?;
    /// let store = FileOffsetStore::new(folder.path().join("offsets"));
    /// store.save("orders", "stock", &[NextOffset::new(0, 42)])?;
    /// assert_eq!(store.load("orders", "stock", 0)?, Some(42));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn new(partition: u32, offset: u64) -> Self {
        Self { partition, offset, epoch: 0 }
    }

    /// Returns the partition.
    pub fn partition(&self) -> u32 {
        self.partition
    }

    /// Returns the offset to read next: 42 once 41 is done.
    pub fn offset(&self) -> u64 {
        self.offset
    }
}

/// A second home for a group's positions, for when the broker forgets them.
///
/// It is written after each commit that succeeds, and read whenever a partition is assigned.
/// Reading resumes at the later of the store's position and the broker's.
pub trait OffsetStore: Send + Sync {
    /// Returns the offset to read next, if one was saved.
    ///
    /// # Errors
    /// An error of the kind [`ErrorKind::Unavailable`] is retried; any other stops the subscriber.
    fn load(&self, topic: &str, group: &str, partition: u32) -> Result<Option<u64>>;

    /// Saves positions that the broker has just confirmed.
    ///
    /// # Errors
    /// As for [`OffsetStore::load`].
    fn save(&self, topic: &str, group: &str, offsets: &[NextOffset]) -> Result<()>;

    /// Returns what [`OffsetStore::save_topic_id`] last saved for this partition.
    ///
    /// With it, a subscriber refuses a position that belongs to a topic which has been deleted and
    /// created again. By default there is none, and every position is trusted.
    ///
    /// # Errors
    /// As for [`OffsetStore::load`].
    fn load_topic_id(&self, _topic: &str, _group: &str, _partition: u32) -> Result<Option<String>> {
        Ok(None)
    }

    /// Saves the id of the topic that this partition's position belongs to: a short word of ASCII.
    /// It is called when the partition is assigned, before any position is saved.
    ///
    /// # Errors
    /// As for [`OffsetStore::load`].
    fn save_topic_id(&self, _topic: &str, _group: &str, _partition: u32, _id: &str) -> Result<()> {
        Ok(())
    }

    /// Removes a partition's position and its topic's id, for a seek or for a group's deletion.
    ///
    /// # Errors
    /// By default it always fails.
    fn forget(&self, _topic: &str, _group: &str, _partition: u32) -> Result<()> {
        Err(Error::config("this offset store cannot forget a position"))
    }
}

/// An [`OffsetStore`] in a text file, which several processes and groups can share.
///
/// The file is replaced whole and synced, so a crash leaves the old positions or the new ones.
/// A save never moves a position back. The topics' ids are in a second file, `FILE.ids`.
#[derive(Clone, Debug)]
pub struct FileOffsetStore {
    path: PathBuf,
}

type Entries<T> = BTreeMap<(String, String, u32), T>;

/// A file with one value for each topic, group and partition.
struct Table<T> {
    suffix: &'static str,
    first_line: &'static str,
    other_lines: &'static str,
    parse: fn(&str) -> Option<T>,
}

const OFFSETS: Table<u64> = Table {
    suffix: "",
    first_line: "tuplewire offsets 1",
    other_lines: "TOPIC GROUP PARTITION OFFSET",
    parse: |offset| u64::try_from(offset.parse::<i64>().ok()?).ok(),
};

/// Apart from the offsets, because older programs refuse any other line in that file.
const TOPIC_IDS: Table<String> = Table {
    suffix: ".ids",
    first_line: "tuplewire topic ids 1",
    other_lines: "TOPIC GROUP PARTITION ID",
    parse: |id| Some(id.to_owned()),
};

impl<T> Table<T> {
    fn read(&self, path: &Path) -> Result<Entries<T>> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Entries::new()),
            text => text?,
        };
        let corrupt = |number: usize, expected: &str| {
            Error::new(ErrorKind::Corrupt, format_args!("line {number}: expected `{expected}`"))
        };
        let mut lines = text.lines();
        if lines.next().is_some_and(|line| line != self.first_line) {
            return Err(corrupt(1, self.first_line));
        }
        let entry = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [topic, group, partition, value] => {
                Some((key(topic, group, partition.parse().ok()?), (self.parse)(value)?))
            }
            _ => None,
        };
        lines
            .zip(2..)
            .map(|(line, number)| entry(line).ok_or_else(|| corrupt(number, self.other_lines)))
            .collect()
    }
}

fn key(topic: &str, group: &str, partition: u32) -> (String, String, u32) {
    (topic.to_owned(), group.to_owned(), partition)
}

impl FileOffsetStore {
    /// Uses the file at `path`, which is created by the first save.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    fn read<T>(&self, table: &Table<T>) -> Result<Entries<T>> {
        let path = self.path_with(table.suffix);
        table.read(&path).map_err(|error| error.at(path.display()))
    }

    fn update<T: Display>(
        &self,
        table: &Table<T>,
        change: impl FnOnce(&mut Entries<T>),
    ) -> Result<()> {
        let failed = |error| write_error(error).at(self.path.display());
        let lock = File::create(self.path_with(".lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut entries = self.read(table)?;
        change(&mut entries);
        let mut text = format!("{}\n", table.first_line);
        for ((topic, group, partition), value) in entries {
            let _ = writeln!(text, "{topic} {group} {partition} {value}");
        }
        let path = self.path_with(table.suffix);
        let is_new = path == self.path && !path.exists();
        self.replace(&path, &text).map_err(failed)?;
        if is_new {
            tracing::info!("created the offset store {}", path.display());
        }
        Ok(())
    }

    fn replace(&self, path: &Path, text: &str) -> io::Result<()> {
        let draft = self.path_with(".new");
        let mut file = File::create(&draft)?;
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, path)?;
        if cfg!(unix) {
            let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
            File::open(folder.unwrap_or(Path::new(".")))?.sync_all()?;
        }
        Ok(())
    }

    fn path_with(&self, suffix: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(suffix);
        path.into()
    }
}

/// A full disk may clear; a missing folder or a denied write will not.
fn write_error(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Error::unavailable(error),
        _ => error.into(),
    }
}

impl OffsetStore for FileOffsetStore {
    fn load(&self, topic: &str, group: &str, partition: u32) -> Result<Option<u64>> {
        Ok(self.read(&OFFSETS)?.remove(&key(topic, group, partition)))
    }

    fn save(&self, topic: &str, group: &str, offsets: &[NextOffset]) -> Result<()> {
        self.update(&OFFSETS, |entries| {
            for next in offsets {
                let saved = entries.entry(key(topic, group, next.partition)).or_default();
                *saved = next.offset.max(*saved);
            }
        })
    }

    fn load_topic_id(&self, topic: &str, group: &str, partition: u32) -> Result<Option<String>> {
        Ok(self.read(&TOPIC_IDS)?.remove(&key(topic, group, partition)))
    }

    fn save_topic_id(&self, topic: &str, group: &str, partition: u32, id: &str) -> Result<()> {
        self.update(&TOPIC_IDS, |entries| {
            _ = entries.insert(key(topic, group, partition), id.to_owned())
        })
    }

    fn forget(&self, topic: &str, group: &str, partition: u32) -> Result<()> {
        // The position first, as one with no id would be trusted.
        self.update(&OFFSETS, |entries| _ = entries.remove(&key(topic, group, partition)))?;
        self.update(&TOPIC_IDS, |entries| _ = entries.remove(&key(topic, group, partition)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_save_does_not_move_a_position_back() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("offsets");
        let store = FileOffsetStore::new(&path);
        let next = |partition, offset| NextOffset { partition, offset, epoch: 1 };
        assert_eq!(store.load("t", "g", 0).unwrap(), None);
        store.save("t", "g", &[next(0, 42), next(1, 7)]).unwrap();
        store.save("t", "g", &[next(0, 40)]).unwrap();
        store.save("t", "other", &[next(0, 1)]).unwrap();
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(text, "tuplewire offsets 1\nt g 0 42\nt g 1 7\nt other 0 1\n");
        assert_eq!(store.load("t", "g", 0).unwrap(), Some(42));
    }

    #[test]
    fn another_kind_of_file_is_neither_read_nor_overwritten() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let store = FileOffsetStore::new(file.path());
        for (text, place) in [("notes\n", "line 1"), ("tuplewire offsets 1\nt g 0 -4\n", "line 2")]
        {
            fs::write(file.path(), text).unwrap();
            let error = store.load("t", "g", 0).unwrap_err();
            assert!(
                error.kind() == ErrorKind::Corrupt && error.to_string().contains(place),
                "{error}"
            );
        }
    }
}
