//! `tuplewire schema check`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use tuplewire::{Lock, Schema};

use super::diff::Change;
use crate::failure::{Failure, Result, Status};
use crate::io::{Output, exclude_writers};
use crate::options::{self, SchemaArg};
use crate::report::{self, Palette};

/// Check that schemas load and, with a lock file, that no released one has changed
///
/// A changed type ends the run with status 3 and its differences. A type that the lock file does
/// not have yet gets a note.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire schema check -s schemas
  tuplewire schema check -s schemas --lock schemas.lock
  tuplewire schema check -s schemas --lock schemas.lock --update")]
pub struct Check {
    #[command(flatten)]
    schemas: SchemaArg<true>,
    /// The file that records every released version
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    lock: Option<PathBuf>,
    /// Add the current versions to the lock file, creating it if need be; old ones are kept
    #[arg(long, requires = "lock")]
    update: bool,
}

impl Check {
    pub fn run(self) -> Result {
        let schemas = options::all_versions(&self.schemas.load()?)?;
        // Under this name, `-` is a file like any other and not standard output.
        match self
            .lock
            .as_deref()
            .map(|path| if path == Path::new("-") { Path::new("./-") } else { path })
        {
            None => Ok(()),
            Some(path) if self.update => update(path, &schemas),
            Some(path) if !path.exists() => Err(Failure::usage("no such file")
                .within(path.display())
                .hint("`--update` creates the lock file")),
            Some(path) => compare(&Lock::load(path)?, &schemas),
        }
    }
}

fn update(path: &Path, schemas: &[Schema]) -> Result {
    let _turn = exclude_writers(path)?;
    let is_new = !path.exists() || path.metadata().is_ok_and(|file| file.len() == 0);
    let mut lock = if is_new { Lock::new() } else { Lock::load(path)? };
    let added = schemas.iter().filter(|schema| lock.insert(schema));
    let added: String = added.map(|schema| format!("locked {schema}\n")).collect();
    if is_new || !added.is_empty() {
        let text = lock.to_string();
        Lock::from_text(&path.display().to_string(), &text).map_err(|error| {
            Failure::from(error)
                .within("the lock file is left as it was, since it could not be read again")
        })?;
        Output::print(Some(path), &text)?;
    }
    Output::print(None, &added)
}

fn compare(lock: &Lock, schemas: &[Schema]) -> Result {
    let mut locked = BTreeMap::<&str, Vec<&Schema>>::new();
    lock.schemas().for_each(|schema| locked.entry(schema.name()).or_default().push(schema));
    let mut changes = Vec::new();
    for new in schemas.iter().filter(|schema| !lock.contains(schema)) {
        // The lock keeps no dates. The nearest version is most likely the one that was edited.
        match locked.get(new.name()).into_iter().flatten().min_by_key(|old| old.diff(new).len()) {
            Some(old) => changes.push(Change { old, new, palette: Palette::default() }.to_string()),
            None => report::note(format_args!("{} is not locked yet", new.name())),
        }
    }
    let declared: BTreeSet<_> = schemas.iter().map(Schema::name).collect();
    for name in locked.keys().filter(|name| !declared.contains(*name)) {
        report::note(format_args!("{name} is locked, but no longer declared"));
    }
    if changes.is_empty() {
        return Ok(());
    }
    let failure = Failure { messages: changes, ..Failure::silent(Status::Mismatch) };
    Err(failure.hint("if the change is meant, `--update` locks the new versions and keeps the old"))
}
