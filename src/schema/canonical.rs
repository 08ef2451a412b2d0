//! The canonical text of a named type, and its digest.

use std::borrow::Cow;
use std::fmt::Write;

use super::annotations::Annotated;
use super::model::{Id, Kind, TypeSet};
use crate::fingerprint::{FIRST_LINE, Fingerprint};
use crate::name::Name;

pub(crate) const MAX_CANONICAL: usize = 16 << 20;

/// BLAKE3-256 of a canonical text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest(pub(super) [u8; 32]);

impl Digest {
    #[inline]
    pub(crate) fn fingerprint(&self) -> Fingerprint {
        Fingerprint::from_bytes(crate::wire::first(&self.0))
    }
}

impl TypeSet {
    /// Writes a declaration's own line, and returns its length.
    pub(super) fn write_line(&mut self, id: Id) -> usize {
        let mut line = self.line(id, false);
        line.shrink_to_fit();
        self.decls[id as usize].line = line;
        self.decl(id).line.len()
    }

    /// Returns a declaration's line with its annotations.
    pub(crate) fn annotated_line(&self, id: Id) -> Cow<'_, str> {
        let decl = self.decl(id);
        if decl.annotations.is_empty() && decl.members.iter().all(|m| m.annotations.is_empty()) {
            return Cow::Borrowed(&decl.line);
        }
        self.line(id, true).into()
    }

    fn line(&self, id: Id, annotate: bool) -> String {
        let (decl, none, mut line) = (self.decl(id), Annotated::default(), String::new());
        let keyword = if matches!(self.ty(id).kind, Kind::Enum(_)) { "enum" } else { "tuple" };
        if annotate {
            decl.annotations.write_prefix(true, &mut line);
        }
        line.extend([keyword, " ", &decl.name, "{"]);
        for (index, member) in decl.members.iter().enumerate() {
            let annotations = if annotate { &member.annotations } else { &none };
            line.extend((index > 0).then_some(','));
            annotations.write_prefix(false, &mut line);
            // Writing to a `String` cannot fail.
            let _ = write!(line, "{}", Name(&member.name));
            if member.ty.kind != Kind::Bare {
                let _ = write!(line, ":{}", self.with(&member.ty));
            }
            if let Some((literal, _)) = &annotations.default {
                let _ = write!(line, "={literal}");
            }
        }
        line + "}\n"
    }

    /// Sorts the names once, so that each canonical text sorts only numbers.
    pub(super) fn rank_lines(&mut self) {
        let mut ids: Vec<Id> = self.named().collect();
        ids.sort_unstable_by_key(|&id| &self.decl(id).name);
        for (rank, id) in (0..).zip(ids) {
            self.decls[id as usize].rank = rank;
        }
    }

    /// Returns `root`, then every other type that it reaches, sorted by name.
    pub(crate) fn reached(&self, root: Id) -> Vec<Id> {
        let mut seen = vec![0u64; self.named.div_ceil(64) as usize];
        let mut is_new = |id: Id| {
            let (word, bit) = (&mut seen[id as usize / 64], 1 << (id % 64));
            std::mem::replace(word, *word | bit) & bit == 0
        };
        is_new(root);
        let (mut reached, mut next) = (vec![root], 0);
        while let Some(&id) = reached.get(next) {
            reached.extend(self.decl(id).mentions.iter().filter(|&&id| is_new(id)));
            next += 1;
        }
        reached[1..].sort_by_cached_key(|&id| self.decl(id).rank);
        reached
    }

    pub(crate) fn canonical(&self, id: Id) -> String {
        self.text(id, |id| Cow::Borrowed(&self.decl(id).line))
    }

    /// Returns the first line, and then the `line` of each type that `root` reaches.
    pub(super) fn text<'s>(&self, root: Id, line: impl Fn(Id) -> Cow<'s, str>) -> String {
        let mut text = String::from(FIRST_LINE);
        text.extend(self.reached(root).into_iter().map(line));
        text
    }

    /// Returns the digest, computed on first use; `None` if the text is too long.
    #[inline]
    pub(crate) fn digest(&self, id: Id) -> Option<Digest> {
        *self.decl(id).digest.get_or_init(|| {
            let text = self.canonical(id);
            (text.len() <= MAX_CANONICAL).then(|| Digest(blake3::hash(text.as_bytes()).into()))
        })
    }
}
