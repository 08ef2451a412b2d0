//! `tuplewire schema check`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum, ValueHint};
use tuplewire::{Compatibility, Fingerprint, Lock, Registry, Schema};

use super::diff::Changes;
use crate::failure::{Failure, Result, Status};
use crate::io::{Output, exclude_writers};
use crate::options::{self, SchemaArg};
use crate::report;

/// Check that schemas load and, with a lock file, that they break no released version
///
/// With --require, a change that is not compatible ends the run with status 3 and its remedy.
/// Without it, any change to a locked type does. A type that is not locked yet gets a note.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire schema check -s schemas
  tuplewire schema check -s schemas --lock schemas.lock --require backward
  tuplewire schema check -s schemas --lock schemas.lock --require backward --update
  tuplewire schema check -s schemas --lock schemas.lock --retire Order@0123456789abcdef --update")]
pub struct Check {
    #[command(flatten)]
    schemas: SchemaArg<true>,
    /// The file that records every released version
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    lock: Option<PathBuf>,
    /// Allow changes, as long as blobs can cross this way
    #[arg(long, value_name = "MODE", requires = "lock")]
    require: Option<Mode>,
    /// Add the current versions to the lock file, creating it if need be; old ones are kept
    #[arg(long, requires = "lock")]
    update: bool,
    /// Record that a locked version is no longer deployed, so that --require passes over it; repeatable
    #[arg(long, value_name = "NAME@FINGERPRINT", requires = "update", value_parser = version)]
    retire: Vec<(String, Fingerprint)>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// The current schemas read every locked version, with --migrate
    Backward,
    /// Every locked version reads the current schemas, with --migrate --ignore-unknown
    Forward,
    /// Both
    Full,
}

fn version(text: &str) -> Result<(String, Fingerprint), String> {
    let (name, hex) = text.split_once('@').ok_or("expected a name, `@` and a fingerprint")?;
    Ok((name.into(), hex.parse().map_err(|error: tuplewire::Error| error.to_string())?))
}

impl Check {
    pub fn run(self) -> Result {
        let registry = self.schemas.load()?;
        let schemas = options::all_versions(&registry)?;
        let Some(path) = self.lock.as_deref() else { return Ok(()) };
        // Under this name, `-` is a file like any other and not standard output.
        let path = if path == Path::new("-") { Path::new("./-") } else { path };
        if self.update {
            return self.update(path, &registry, &schemas);
        } else if !path.exists() {
            let failure = Failure::usage("no such file").within(path.display());
            return Err(failure.hint("`--update` creates the lock file"));
        }
        let mut lock = Lock::load(path)?;
        let Some(mode) = self.require else { return expect_unchanged(&lock, &schemas) };
        mode.require(&lock, &registry)?;
        for schema in schemas.iter().filter(|schema| lock.insert(schema)) {
            report::note(format_args!("{schema} is not locked yet as it stands"));
        }
        Ok(())
    }

    fn update(&self, path: &Path, registry: &Registry, schemas: &[Schema]) -> Result {
        let _turn = exclude_writers(path)?;
        let is_new = !path.exists() || path.metadata().is_ok_and(|file| file.len() == 0);
        let mut lock = if is_new { Lock::new() } else { Lock::load(path)? };
        let (format, current, mut done) = (lock.format(), registry.current()?, String::new());
        for (name, fingerprint) in &self.retire {
            let schema = retirable(&lock, &current, name, *fingerprint)?;
            done.extend(lock.retire(&schema).then(|| format!("retired {schema}\n")));
        }
        self.require.into_iter().try_for_each(|mode| mode.require(&lock, registry))?;
        let added = schemas.iter().filter(|schema| lock.insert(schema));
        done.extend(added.map(|schema| format!("locked {schema}\n")));
        if is_new || !done.is_empty() {
            let (text, upgraded) = (lock.to_string(), lock.format() != format);
            drop(lock);
            Lock::from_text(&path.display().to_string(), &text).map_err(|error| {
                Failure::from(error).within("nothing was written, since the result could not be read").hint(
                    "move the lock file aside and start a new one; `-s` still loads the old one",
                )
            })?;
            Output::print(Some(path), &text)?;
            if upgraded {
                report::note(format_args!(
                    "{} is now in format 2, which the first release of tuplewire cannot read",
                    path.display()
                ));
            }
        }
        Output::print(None, &done)
    }
}

/// Finds a version to retire, by its full name or the last parts of that.
fn retirable(
    lock: &Lock,
    current: &[Schema],
    name: &str,
    fingerprint: Fingerprint,
) -> Result<Schema> {
    let is_named = |schema: &&Schema| {
        schema.name().strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    let versions: Vec<_> = lock.schemas().filter(is_named).collect();
    match versions.iter().find(|schema| schema.fingerprint() == fingerprint) {
        Some(&schema) if current.contains(schema) => Err(Failure::usage(format_args!(
            "cannot retire {schema}, which is the current version"
        ))),
        Some(&schema) => Ok(schema.clone()),
        None => {
            let failure = Failure::usage(format_args!(
                "cannot retire {name}@{fingerprint}, which is not locked"
            ));
            let known: Vec<_> = versions.iter().map(ToString::to_string).collect();
            Err(match known.is_empty() {
                true => failure.hint("`schema list -s FILE` lists the versions in a lock file"),
                false => failure.hint(format_args!("locked: {}", known.join(", "))),
            })
        }
    }
}

impl Mode {
    fn require(self, lock: &Lock, registry: &Registry) -> Result {
        let compatibility = match self {
            Self::Backward => Compatibility::Backward,
            Self::Forward => Compatibility::Forward,
            Self::Full => Compatibility::Full,
        };
        let breaches = lock.check(registry, compatibility)?;
        let Some(first) = breaches.first() else { return Ok(()) };
        let messages = breaches.iter().map(ToString::to_string).collect();
        Err(Failure { messages, ..Failure::silent(Status::Mismatch) }.hint(format_args!(
            "if a version is no longer deployed, say so, as in `--retire {} --update`",
            first.version()
        )))
    }
}

fn expect_unchanged(lock: &Lock, schemas: &[Schema]) -> Result {
    let mut locked = BTreeMap::<&str, Vec<&Schema>>::new();
    lock.schemas().for_each(|schema| locked.entry(schema.name()).or_default().push(schema));
    let (mut changes, mut messages) = (Changes::default(), Vec::new());
    for new in schemas.iter().filter(|schema| !lock.contains(schema)) {
        // The lock keeps no dates. The nearest version is most likely the one that was edited.
        let olds = locked.get(new.name()).into_iter().flatten();
        match olds.min_by_key(|old| changes.comparer.diff(old, new).len()) {
            Some(old) => messages.push(changes.describe(old, new)),
            None => report::note(format_args!("{} is not locked yet", new.name())),
        }
    }
    let declared: BTreeSet<_> = schemas.iter().map(Schema::name).collect();
    for (name, versions) in locked.iter().filter(|(name, _)| !declared.contains(*name)) {
        if !versions.iter().all(|version| lock.is_retired(version)) {
            report::note(format_args!("{name} is locked, but no longer declared"));
        }
    }
    if messages.is_empty() {
        return Ok(());
    }
    Err(Failure { messages, ..Failure::silent(Status::Mismatch) }.hint(
        "if the change is meant, `--update` locks the new versions and keeps the old; \
         `--require MODE` allows the changes that are compatible",
    ))
}
