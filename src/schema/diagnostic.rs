//! Mistakes in schema text, with their places.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use super::budget::{MAX_LOAD, MAX_PARTS};
use crate::error::{Error, fail};
use crate::name::Name;

/// The text of one file.
#[derive(Debug)]
pub(crate) struct Source {
    /// As messages show it.
    pub(crate) name: String,
    pub(crate) text: String,
    /// Where it was read, unless it was given as text.
    pub(crate) path: Option<PathBuf>,
}

/// A range of bytes in one of a load's sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) file: u32,
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Returns `file:line`, for a message about another place.
    pub(crate) fn place(self, sources: &[Source]) -> String {
        let source = &sources[self.file as usize];
        format!("{}:{}", source.name, 1 + source.text[..self.start as usize].matches('\n').count())
    }
}

/// Collects the mistakes of one load, each once, and counts its parts.
#[derive(Debug)]
pub(crate) struct Report {
    items: BTreeSet<(Span, String)>,
    overflowed: bool,
    parts: usize,
    most_parts: usize,
}

impl Default for Report {
    fn default() -> Self {
        Self::within(MAX_PARTS)
    }
}

impl Report {
    /// Text that is no schema at all has a mistake in every word.
    const MOST: usize = 1000;

    pub(crate) fn within(most_parts: usize) -> Self {
        Self { items: BTreeSet::new(), overflowed: false, parts: 0, most_parts }
    }

    pub(crate) fn add(&mut self, span: Span, message: String) {
        if self.is_full() {
            self.overflowed = !self.is_too_large();
        } else {
            self.items.insert((span, message));
        }
    }

    /// Counts parts before they are built. Past the limit it reports that, and takes no more.
    pub(crate) fn spend(&mut self, parts: usize, span: Span) -> Option<()> {
        let (total, most) = (self.parts.saturating_add(parts), self.most_parts);
        if total > most {
            let message = format!(
                "the schemas are too large: with spreads expanded, they have more than {most} parts \
                 (fields, variants and types)"
            );
            self.add(span, message);
        }
        self.parts = total;
        (total <= most).then_some(())
    }

    pub(crate) fn parts(&self) -> usize {
        self.parts
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.parts > self.most_parts
    }

    pub(crate) fn load_too_large(&mut self, span: Span) {
        self.add(
            span,
            format!("with names and spreads expanded, the schemas have more than {MAX_LOAD} bytes"),
        );
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.items.len() >= Self::MOST || self.is_too_large()
    }

    pub(crate) fn into_error(self, sources: &[Source]) -> SchemaError {
        // The spans are sorted, so one pass over each file counts all lines and columns.
        let (mut counted, mut line, mut line_start, mut column) = (Span::default(), 1, 0, 1);
        let too_large = self.is_too_large();
        let diagnostics = self.items.into_iter().map(|(span, message)| {
            let source = &sources[span.file as usize];
            if span.file != counted.file {
                (counted.start, line, line_start, column) = (0, 1, 0, 1);
            }
            for (at, _) in
                source.text[counted.start as usize..span.start as usize].match_indices('\n')
            {
                (line, line_start, column) = (line + 1, counted.start as usize + at + 1, 1);
            }
            let uncounted = line_start.max(counted.start as usize)..span.start as usize;
            column += source.text[uncounted].chars().count();
            counted = span;
            let (before, rest) =
                source.text[line_start..].split_at(span.start as usize - line_start);
            Diagnostic {
                file: source.name.clone(),
                position: Some((line, column)),
                excerpt: excerpt(line, before, rest, span.range().len()),
                message,
            }
        });
        SchemaError { diagnostics: diagnostics.collect(), overflowed: self.overflowed, too_large }
    }
}

/// Draws the source line, cut to fit, with carets under the first `len` bytes of `rest`.
fn excerpt(line: usize, before: &str, rest: &str, len: usize) -> String {
    const SIDE: usize = 80;
    let visible = |c: char| match c {
        '\t' => ' ',
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    let mut left: Vec<char> = before.chars().rev().take(SIDE + 1).map(visible).collect();
    if let Some(cut) = left.get_mut(SIDE) {
        *cut = '…';
    }
    let right = || rest.char_indices().take_while(|&(_, c)| c != '\n' && c != '\r').take(SIDE);
    let text: String = left.iter().rev().copied().chain(right().map(|(_, c)| visible(c))).collect();
    let carets = "^".repeat(right().take_while(|&(at, _)| at < len).count().max(1));
    let (gutter, indent) = (line.to_string().len(), left.len());
    format!("\n {line} | {text}\n {:gutter$} | {:indent$}{carets}", "", "")
}

/// Returns the candidate that `name` most likely misspells.
pub(crate) fn closest<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    const LONGEST: usize = 64;
    if name.len() > LONGEST {
        return None;
    }
    let fold = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let (name, most) = (fold(name), name.len().div_ceil(3).min(3));
    let near = candidates.into_iter().filter(|candidate| candidate.len() <= LONGEST);
    near.map(|candidate| (strsim::osa_distance(&name, &fold(candidate)), candidate))
        .filter(|&(distance, _)| distance <= most && distance < name.len().max(1))
        // Among equals, the same letters in another order: `u46` is `u64`, not `u16`.
        .min_by_key(|&(distance, candidate)| {
            (distance, !name.chars().all(|c| candidate.contains(c)))
        })
        .map(|(_, candidate)| candidate)
}

/// Returns "; did you mean `x`?" for a field or variant, or nothing.
pub(crate) fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    suggest(closest(name, candidates).map(Name))
}

/// Returns "; did you mean `x`?", or nothing.
pub(crate) fn suggest(name: Option<impl fmt::Display>) -> String {
    name.map_or_else(String::new, |name| format!("; did you mean `{name}`?"))
}

/// One mistake in a schema file. It shows with its source line.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    file: String,
    position: Option<(usize, usize)>,
    message: String,
    excerpt: String,
}

impl Diagnostic {
    pub(crate) fn whole_file(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        let (file, message) = (file.to_string(), message.to_string());
        Self { file, position: None, message, excerpt: String::new() }
    }

    /// Returns the file's name.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Returns the line and the column, in characters, both counted from 1;
    /// `None` if the mistake is the whole file's.
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }

    /// Returns what is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some((line, column)) = self.position {
            write!(f, ":{line}:{column}")?;
        }
        write!(f, ": {}{}", self.message, self.excerpt)
    }
}

/// All the mistakes that one load of schema files found.
///
/// ```
/// let error = tuplewire::Registry::from_text("tuple T { id: u46 }").unwrap_err();
/// assert_eq!(error.diagnostics()[0].message(), "unknown type `u46`; did you mean `u64`?");
/// assert_eq!(error.diagnostics()[0].position(), Some((1, 15)));
/// ```
#[derive(Clone, thiserror::Error)]
pub struct SchemaError {
    diagnostics: Vec<Diagnostic>,
    overflowed: bool,
    /// Whether the load had too many parts.
    pub(crate) too_large: bool,
}

impl SchemaError {
    /// Returns the mistakes by file and place; never none, and at most a thousand.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Moves mistakes in a text of one line to that line of its file.
    pub(crate) fn in_line(mut self, line: usize) -> Self {
        for diagnostic in &mut self.diagnostics {
            diagnostic.position = Some((line, diagnostic.position.map_or(1, |(_, column)| column)));
            diagnostic.excerpt.clear();
        }
        self
    }

    pub(crate) fn whole_file(file: impl fmt::Display, message: impl fmt::Display) -> Self {
        let diagnostics = vec![Diagnostic::whole_file(file, message)];
        Self { diagnostics, overflowed: false, too_large: false }
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index > 0 { "\n" } else { "" })?;
        }
        if self.overflowed {
            f.write_str("\nfurther mistakes are not shown")?;
        }
        Ok(())
    }
}

/// As `Display`, since this is what a failed `build.rs` prints.
impl fmt::Debug for SchemaError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl From<SchemaError> for Error {
    fn from(error: SchemaError) -> Self {
        fail!(Schema, "{error}")
    }
}
