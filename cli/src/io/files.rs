//! Replacing a file without harm: to it, to the schemas of the run, or to another run.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{self, Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use crate::failure::{Failure, Result};

/// As many symbolic links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// Returns what `path` leads to, which need not exist.
fn follow_links(path: &Path) -> PathBuf {
    let mut path = PathBuf::from(path);
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path.pop();
        path.push(target);
    }
    path
}

/// Starts a file that will take the place, and the permissions, of the one that `path` leads to.
pub(super) fn replacement(path: &Path) -> io::Result<AtomicWriteFile> {
    let path = follow_links(path);
    // A `Path` passes over a last `/` or `/.`, and would name a file after the folder.
    let name = path.file_name().map(|name| name.as_encoded_bytes());
    if !name.is_some_and(|name| path.as_os_str().as_encoded_bytes().ends_with(name)) {
        return Err(io::Error::other("expected the name of a file, found that of a folder"));
    }
    // Renaming over a file needs no right to write it, but the user would expect that check.
    match OpenOptions::new().append(true).open(&path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => AtomicWriteFile::open(path),
    }
}

/// Tells whether both paths lead to one regular file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.is_file() && fs::canonicalize(a).ok() == fs::canonicalize(b).ok()
}

/// Fails if `-o output` would replace one of the schema files that the command has `read`.
pub fn refuse_overwrite(output: &Path, read: impl IntoIterator<Item = impl AsRef<Path>>) -> Result {
    if output != Path::new("-") && read.into_iter().any(|file| is_same_file(file.as_ref(), output))
    {
        let output = output.display();
        return Err(Failure::usage(format_args!(
            "-o would replace {output}, which this command loads schemas from"
        )));
    }
    Ok(())
}

/// Waits until no other run is updating the file at `path`, and keeps them out until the result
/// is dropped.
///
/// An update puts a new file in the old one's place, so the lock is on the folder. Where a folder
/// cannot be opened, it is on a file beside that one.
pub fn exclude_writers(path: &Path) -> Result<File> {
    let lock = || {
        let target = path::absolute(follow_links(path))?;
        let guard = match target.parent() {
            Some(folder) if cfg!(unix) => File::open(folder)?,
            _ => File::create(target.with_extension("updating"))?,
        };
        guard.lock().map(|()| guard)
    };
    lock().map_err(|error| Failure::io(format_args!("write {}", path.display()), &error))
}
