//! `tuplewire schema diff`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::Write;
use std::path::PathBuf;
use std::slice;

use clap::{Args, ValueHint};
use tuplewire::{Registry, Schema};

use crate::failure::{Failure, Result, Status};
use crate::io::{Content, Output};
use crate::options::{self, OutputArg};
use crate::report::{Escaped, Palette};
use crate::versions::Way;

/// Show how two sets of schemas differ, and in which direction blobs can be migrated
///
/// The exit status is 0 if they are the same and 3 if they differ.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire schema diff old/market.tw schemas/market.tw
  tuplewire schema diff schemas.lock schemas -t market.Order@0123456789abcdef")]
pub struct Diff {
    /// A schema file, a lock file or a folder
    #[arg(value_hint = ValueHint::AnyPath)]
    old: PathBuf,
    /// Another, to compare it with
    #[arg(value_hint = ValueHint::AnyPath)]
    new: PathBuf,
    /// Compare this type alone; NAME@FINGERPRINT picks the version on the side that has it
    #[arg(short = 't', long = "type", value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    output: OutputArg,
}

impl Diff {
    pub fn run(self) -> Result {
        let load = |path| self.output.spare(options::load(slice::from_ref(path))?);
        let registries = [load(&self.old)?, load(&self.new)?];
        let mut same = true;
        Output::with(self.output.path(), Content::Text, |output| {
            let palette = output.palette();
            let report = match &self.name {
                Some(name) => {
                    let [old, new] = self.versions(&registries, name)?;
                    if old == new {
                        String::new()
                    } else {
                        Change { old: &old, new: &new, palette }.to_string()
                    }
                }
                None => all_changes(&registries[0].schemas()?, &registries[1].schemas()?, palette),
            };
            same = report.is_empty();
            Ok(output.write_all(report.as_bytes())?)
        })
        // The verdict stands even if nobody read the report to its end.
        .or_else(|failure| if failure.status == Status::Done { Ok(()) } else { Err(failure) })?;
        if same { Ok(()) } else { Err(Failure::silent(Status::Mismatch)) }
    }

    fn versions(&self, registries: &[Registry; 2], name: &str) -> Result<[Schema; 2]> {
        let one_side_has_it = registries.iter().any(|registry| registry.schema(name).is_ok());
        let fallback =
            name.split_once('@').filter(|_| one_side_has_it).map_or(name, |(bare, _)| bare);
        let find = |registry: &Registry, path: &PathBuf| {
            let found = registry.schema(name).or_else(|_| registry.schema(fallback));
            found.map_err(|error| Failure::from(error).within(path.display()))
        };
        Ok([find(&registries[0], &self.old)?, find(&registries[1], &self.new)?])
    }
}

/// Returns nothing if both sides have the same versions of the same names.
fn all_changes(old: &[Schema], new: &[Schema], palette: Palette) -> String {
    let mut by_name = BTreeMap::<&str, [Vec<&Schema>; 2]>::new();
    for (side, schemas) in [old, new].into_iter().enumerate() {
        schemas
            .iter()
            .for_each(|schema| by_name.entry(schema.name()).or_default()[side].push(schema));
    }
    let Palette { good, bad, .. } = palette;
    let mut report = String::new();
    for [olds, news] in by_name.values() {
        if olds.is_empty() {
            report.extend(news.iter().map(|new| format!("{good}added{good:#} {new}\n")));
        } else if news.is_empty() {
            report.extend(olds.iter().map(|old| format!("{bad}removed{bad:#} {old}\n")));
        }
        // A side has several versions of a name if it is a lock file.
        for (old, new) in olds.iter().flat_map(|old| news.iter().map(move |new| (old, new))) {
            if old != new && !(news.contains(old) && olds.contains(new)) {
                report += &Change { old, new, palette }.to_string();
            }
        }
    }
    report
}

/// Shows the fields in which two versions differ, and the ways between them.
pub struct Change<'a> {
    pub old: &'a Schema,
    pub new: &'a Schema,
    pub palette: Palette,
}

impl Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { old, new, palette: Palette { strong, good, bad, .. } } = *self;
        writeln!(f, "{strong}changed{strong:#} {old} -> {new}")?;
        for difference in old.diff(new) {
            writeln!(f, "  {}", Escaped(&difference.to_string()))?;
        }
        for (direction, from, to) in [("old to new", old, new), ("new to old", new, old)] {
            match Way::between(from, to) {
                Way::Lossless => {
                    writeln!(f, "  {direction}: {good}possible{good:#} with --migrate")
                }
                Way::Dropping => {
                    writeln!(
                        f,
                        "  {direction}: {good}possible{good:#} with --migrate --ignore-unknown, which drops fields"
                    )
                }
                Way::Refused(error) => {
                    // The first line names the two versions again; the reasons follow it.
                    let error = error.to_string();
                    let reasons =
                        error.split_once('\n').map_or(error.as_str(), |(_, reasons)| reasons);
                    writeln!(f, "  {direction}: {bad}not possible{bad:#}")?;
                    reasons
                        .lines()
                        .try_for_each(|reason| writeln!(f, "    {}", Escaped(reason.trim())))
                }
            }?;
        }
        Ok(())
    }
}
