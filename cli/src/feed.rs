//! A stream of JSON coming in, with the options for its bad lines.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::{self, Path, PathBuf};

use clap::{Args, ValueHint};
use tuplewire::json::{Parser, Reader};

use crate::failure::{Failure, Result};
use crate::io::{Input, is_same_file};
use crate::{json, report};

#[derive(Args)]
pub struct SkipArgs {
    /// Report each bad line of JSON Lines, and go on with the next
    #[arg(long)]
    pub skip_bad: bool,
    /// With --skip-bad, keep the bad lines in this file
    #[arg(long, value_name = "FILE", requires = "skip_bad", value_hint = ValueHint::FilePath)]
    rejects: Option<PathBuf>,
}

impl SkipArgs {
    /// Fails if the rejects would replace one of the other files that the command has `in_use`.
    pub fn spare<'a>(&self, in_use: impl IntoIterator<Item = &'a Path>) -> Result {
        let Some(rejects) = &self.rejects else { return Ok(()) };
        let is_rejects = |file: &Path| {
            is_same_file(file, rejects) || path::absolute(file).ok() == path::absolute(rejects).ok()
        };
        if in_use.into_iter().any(is_rejects) {
            let rejects = rejects.display();
            return Err(Failure::usage(format_args!(
                "--rejects would replace {rejects}, which this command reads or writes"
            )));
        }
        Ok(())
    }

    pub fn start(&self, input: &Input) -> Result<Skipped> {
        let create = |path: &PathBuf| match File::create(path) {
            Ok(file) => Ok((file, path.clone())),
            Err(error) => Err(Failure::io(format_args!("write {}", path.display()), &error)),
        };
        let rejects = self.rejects.as_ref().map(create).transpose()?;
        Ok(Skipped { input: input.name().to_owned(), rejects, count: 0 })
    }
}

/// The lines of one input that were skipped.
pub struct Skipped {
    input: String,
    /// Written line by line, so that a run which is stopped or fails later has lost none.
    rejects: Option<(File, PathBuf)>,
    count: u64,
}

impl Skipped {
    pub fn add(&mut self, cause: &dyn Display, line: &[u8]) -> Result {
        report::warning(format_args!("{}: {cause}", self.input));
        self.count += 1;
        let Some((file, path)) = &mut self.rejects else { return Ok(()) };
        file.write_all(line)
            .map_err(|error| Failure::io(format_args!("write {}", path.display()), &error))
    }

    pub fn report(&self) {
        let kept = self.rejects.as_ref().map(|(_, path)| format!(", kept in {}", path.display()));
        if self.count > 0 {
            let lines = if self.count == 1 { "line" } else { "lines" };
            report::note(format_args!(
                "skipped {} bad {lines}{}",
                self.count,
                kept.unwrap_or_default()
            ));
        }
    }
}

/// The blobs of the JSON values in an input.
pub struct Feed {
    reader: Reader<Input>,
    skipped: Skipped,
    warnings: usize,
}

impl Feed {
    /// Runs `work` with the values of `input`, and then says what was left out of them.
    pub fn with(
        input: Input,
        (parser, skip): (&Parser, &SkipArgs),
        work: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        let skipped = skip.start(&input)?;
        let mut feed =
            Self { reader: parser.reader(input).skip_bad(skip.skip_bad), skipped, warnings: 0 };
        let outcome = work(&mut feed);
        json::report_losses(feed.reader.tally());
        feed.skipped.report();
        outcome
    }

    /// Puts the next value's blob in `blob`; returns `false` at the end of the input.
    pub fn next(&mut self, blob: &mut Vec<u8>) -> Result<bool> {
        blob.clear();
        loop {
            match (self.reader.pack_next(blob), self.reader.rejected()) {
                (Ok(found), _) => {
                    json::warn(self.reader.tally(), &mut self.warnings);
                    return Ok(found);
                }
                (Err(error), Some(line)) => self.skipped.add(&error, line)?,
                (Err(error), None) => return Err(json::explain(error).within(&self.skipped.input)),
            }
        }
    }

    /// Returns the place of the last value, to put before a message.
    pub fn place(&self) -> String {
        format!("{}: record {}", self.skipped.input, self.reader.records() + self.skipped.count)
    }
}
