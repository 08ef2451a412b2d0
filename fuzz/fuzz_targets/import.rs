//! The StreamBase, Avro and `.proto` importers: whatever they are given, what they print loads.
//!
//! The input is up to three files with a form feed between them. They can import each
//! other as `a.sbint`, `b.sbint` and `p.c`. Content tells their format, whatever these names say.

#![no_main]

#[allow(dead_code, unused_imports, reason = "inference has a target of its own")]
#[path = "../../cli/src/import/mod.rs"]
mod import;

use std::io;
use std::path::{Path, PathBuf};

use tuplewire::Registry;

const PATHS: [&str; 3] = ["/p/a.sbint", "/p/b.sbint", "/p/c.sbapp"];

struct Memory<'a>(Vec<(PathBuf, &'a [u8])>);

impl import::Files for Memory<'_> {
    fn locate(&self, path: &Path) -> Option<PathBuf> {
        self.0.iter().map(|(known, _)| known).find(|known| *known == path).cloned()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = self.0.iter().find(|(known, _)| known == path);
        file.map(|(_, bytes)| bytes.to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let contents = data.splitn(PATHS.len(), |&byte| byte == b'\x0c');
    let files = Memory(PATHS.map(PathBuf::from).into_iter().zip(contents).collect());
    let paths: Vec<_> = files.0.iter().map(|(path, _)| path.clone()).collect();
    let schemas = |paths| {
        let imported = import::import(paths, &[], &files);
        let said = imported.notes.len() + imported.failures.len();
        assert!(!imported.text.is_empty() || said > 0, "nothing came of it, and no word why");
        Registry::from_text(&imported.text).unwrap().schemas().unwrap()
    };
    let (alone, together) = (schemas(&paths[..1]), schemas(&paths));

    // The fingerprints of these formats do not depend on what is imported after them.
    let is_one_format = |start: &[u8]| files.0.iter().all(|(_, text)| text.starts_with(start));
    if data.starts_with(b"<") || is_one_format(b"syntax") {
        assert!(alone.iter().all(|schema| together.contains(schema)));
    }
});
