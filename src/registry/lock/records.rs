//! What a lock holds: declarations, and the editions that are made of them.
//!
//! An *edition* is one version of a type with one set of annotations. It names its own
//! declaration and the editions of the types that this mentions, so nothing is said twice.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use crate::fingerprint::Fingerprint;
use crate::registry::load;
use crate::schema::Schema;
use crate::schema::diagnostic::{Report, SchemaError, Source};
use crate::schema::draft::{Draft, Expr};
use crate::schema::model::{Id, Origin, TypeSet};
use crate::syntax::{self, Dialect};
use crate::wire::first;

/// A full name, and the start of a hash.
pub(super) type Key = (String, Fingerprint);

/// Each record has the number of the line that it was read from, or zero.
#[derive(Clone, Debug, Default)]
pub(super) struct Records {
    /// Annotated lines of a canonical text, without their line ends, by their hash.
    pub(super) declarations: BTreeMap<Key, (Box<str>, usize)>,
    pub(super) editions: BTreeMap<Key, Edition>,
    /// By fingerprint.
    pub(super) retired: BTreeMap<Key, usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Edition {
    /// Absent if the type is not locked by itself, but only as a part of others.
    pub(super) fingerprint: Option<Fingerprint>,
    pub(super) declaration: Fingerprint,
    /// Sorted.
    pub(super) mentions: Vec<Key>,
    pub(super) line: usize,
}

pub(super) fn hash(declaration: &str) -> Fingerprint {
    Fingerprint::from_bytes(first(blake3::hash(declaration.as_bytes()).as_bytes()))
}

pub(super) fn edited(file: &str, line: usize, what: impl Display) -> SchemaError {
    let message = format_args!("{what}; restore the file from version control");
    SchemaError::whole_file(file, message).in_line(line)
}

fn key(set: &TypeSet, id: Id) -> Key {
    (set.decl(id).name.clone(), set.identity(id).edition())
}

fn mentions(set: &TypeSet, id: Id) -> Vec<Key> {
    set.by_name(&set.decl(id).mentions).into_iter().map(|id| key(set, id)).collect()
}

impl Records {
    /// Adds the edition that `schema` is, and tells whether that was not locked yet.
    pub(super) fn add(&mut self, schema: &Schema) -> bool {
        let (set, mut pending) = (&*schema.set, vec![schema.id]);
        while let Some(id) = pending.pop() {
            self.editions.entry(key(set, id)).or_insert_with(|| {
                let text = set.annotated_line(id);
                let (name, declaration) = (set.decl(id).name.clone(), hash(text.trim_end()));
                self.declarations
                    .entry((name, declaration))
                    .or_insert_with(|| (text.trim_end().into(), 0));
                pending.extend(&set.decl(id).mentions);
                Edition { fingerprint: None, declaration, mentions: mentions(set, id), line: 0 }
            });
        }
        let root = self.editions.get_mut(&key(set, schema.id));
        root.is_some_and(|root| root.fingerprint.replace(schema.fingerprint()).is_none())
    }

    /// Records that the edition of `schema` is no longer locked by itself.
    pub(super) fn unlock(&mut self, schema: &Schema) {
        if let Some(edition) = self.editions.get_mut(&key(&schema.set, schema.id)) {
            edition.fingerprint = None;
        }
    }

    /// Checks every record. Returns all editions as one set of types, which has several of one
    /// name, and the editions that are locked by themselves.
    pub(super) fn compile(&self, file: &str) -> Result<(Arc<TypeSet>, Vec<Schema>), SchemaError> {
        let (mut text, mut report) = (String::new(), Report::default());
        let drafts = self.drafts(file, &mut text, &mut report)?;
        let sources = vec![Source { name: file.into(), text, path: None }];
        let laid_out = match report.is_empty() {
            true => load::lay_out(drafts, sources, report),
            false => Err(report.into_error(&sources)),
        };
        // The places of these mistakes are not those of the file.
        let mut set = laid_out
            .map_err(|error| SchemaError::whole_file(file, error.diagnostics()[0].message()))?;
        set.sources = Vec::new();
        let set = set.share(Origin::Lock);
        let editions = self.verify(file, &set)?;
        Ok((set, editions))
    }

    /// Returns a resolved draft for each edition, and appends their declarations to `text`.
    fn drafts(
        &self,
        file: &str,
        text: &mut String,
        report: &mut Report,
    ) -> Result<Vec<Draft>, SchemaError> {
        let ids: HashMap<&Key, Id> = self.editions.keys().zip(0..).collect();
        let (mut ranges, mut drafts) = (HashMap::new(), Vec::new());
        for ((name, _), edition) in &self.editions {
            let missing =
                |what: &dyn Display| edited(file, edition.line, format_args!("no line has {what}"));
            let declared = (name.clone(), edition.declaration);
            let Some((declared, (declaration, _))) = self.declarations.get_key_value(&declared)
            else {
                return Err(missing(&format_args!(
                    "the declaration {name}#{}",
                    edition.declaration
                )));
            };
            let range = ranges.entry(declared).or_insert_with(|| {
                text.extend([declaration, "\n"]);
                text.len() - declaration.len() - 1..text.len()
            });
            let parsed =
                syntax::parse(&text[..range.end], range.start, 0, Dialect::Annotated, report);
            if !report.is_empty() {
                break;
            }
            let only =
                <[Draft; 1]>::try_from(parsed.drafts).ok().filter(|[draft]| draft.name == *name);
            let [mut draft] =
                only.ok_or_else(|| missing(&format_args!("a declaration of {name}")))?;
            let mut unknown = None;
            draft.for_each_reference(&mut |reference| {
                let wanted = &text[reference.span.range()];
                let found =
                    edition.mentions.binary_search_by(|(name, _)| name.as_str().cmp(wanted));
                match found.ok().and_then(|at| ids.get(&edition.mentions[at])) {
                    Some(&id) => reference.expr = Expr::Named(id),
                    None => unknown = Some(wanted),
                }
            });
            if let Some(wanted) = unknown {
                return Err(missing(&format_args!("the edition of {wanted} that {name} needs")));
            }
            drafts.push(draft);
        }
        match self
            .declarations
            .iter()
            .find(|(key, _)| report.is_empty() && !ranges.contains_key(key))
        {
            Some(((name, _), (_, line))) => {
                Err(edited(file, *line, format_args!("no version has this declaration of {name}")))
            }
            None => Ok(drafts),
        }
    }

    /// Checks that each line says what its declarations give.
    fn verify(&self, file: &str, set: &Arc<TypeSet>) -> Result<Vec<Schema>, SchemaError> {
        let (mut schemas, mut locked) = (Vec::new(), HashSet::new());
        for (id, (stated, edition)) in (0..).zip(&self.editions) {
            let (name, wrong) = (&stated.0, |what: &dyn Display| edited(file, edition.line, what));
            if key(set, id) != *stated || mentions(set, id) != edition.mentions {
                return Err(wrong(&format_args!(
                    "the line's edition of {name} is not what its parts give"
                )));
            }
            let Some(fingerprint) = edition.fingerprint else { continue };
            let schema = Schema::new(set, id).map_err(|error| wrong(&error))?;
            if schema.fingerprint() != fingerprint {
                return Err(wrong(&format_args!(
                    "the line says {name}@{fingerprint}, but declares {schema}"
                )));
            }
            locked.insert((name, fingerprint));
            schemas.push(schema);
        }
        match self
            .retired
            .iter()
            .find(|((name, fingerprint), _)| !locked.contains(&(name, *fingerprint)))
        {
            Some(((name, fingerprint), line)) => Err(edited(
                file,
                *line,
                format_args!("{name}@{fingerprint} is retired, but not locked"),
            )),
            None => Ok(schemas),
        }
    }
}
