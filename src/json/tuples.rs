//! JSON into tuples: an object of fields, or an array of them.

use std::sync::atomic::Ordering::Relaxed;

use super::avro;
use super::lexer::Window;
use super::pack::{Packing, Reading};
use super::quick::{Exit, Progress};
use crate::dynamic::writer::containers::TupleFrame;
use crate::dynamic::writer::{self, Destination, Sink};
use crate::error::{Error, fail};
use crate::name::{Name, Shortened};
use crate::schema::claims::Claim;
use crate::schema::json_key::fold_case;
use crate::schema::json_shape::JsonShape;
use crate::schema::model::{Decl, Kind};

/// What an object may have besides the fields of its tuple.
#[derive(Clone, Copy)]
pub(super) enum Extra<'s> {
    Nothing,
    /// Nothing, and a key that names the tuple is the wrapper of an Avro union.
    NoWrapper,
    /// The tag of the enum around it, and whether that has come.
    Tag(&'s str, bool),
}

impl Extra<'_> {
    /// Tells whether `key` is the tag, which may come once.
    pub(super) fn takes(&mut self, key: &str) -> Result<bool, Error> {
        match self {
            Self::Tag(tag, true) if *tag == key => Err(repeated(key)),
            Self::Tag(tag, has_come) if *tag == key => {
                *has_come = true;
                Ok(true)
            }
            _ => Ok(false),
        }
    }
}

#[cold]
pub(super) fn repeated(key: &str) -> Error {
    fail!(Value, "expected the key `{}` once, found it twice", Name(key))
}

impl<S: Window> Packing<'_, S> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn tuple<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        is_optional: bool,
    ) -> Result<(), Error> {
        if matches!(place.ty.kind, Kind::Tuple(id) if matches!(sink.set.decl(id).json.shape, JsonShape::Positional))
        {
            return Err(self.no_object(sink, place));
        }
        self.lexer.bump();
        self.fields(sink, place, if is_optional { Extra::NoWrapper } else { Extra::Nothing })
    }

    /// Reads the rest of an object, after its `{` or after a tag that came first.
    pub(super) fn fields<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
        mut extra: Extra<'_>,
    ) -> Result<(), Error> {
        let mut tuple = sink.tuple(place, "an object")?;
        let (operations, first_key) = (sink.set.operations(tuple.decl), &tuple.decl.plan.first_key);
        let is_first = !matches!(extra, Extra::Tag(_, true));
        let mut progress =
            Progress { is_first, expected: first_key.load(Relaxed) as usize, last: None };
        loop {
            let exit = match self.reading.options.has_quick_lanes() {
                true => self.quick_fields(sink, (&mut tuple, operations), &mut progress),
                false => Exit::AtKey,
            };
            match exit {
                Exit::Closed => break,
                Exit::AtValue(index, place) => self
                    .value(sink, place)
                    .map_err(|error| error.in_field(&tuple.decl.members[index].name))?,
                Exit::AtKey if self.lexer.next_item(&mut progress.is_first, b'}')? => {
                    let Some(index) = self.member(sink, (&mut tuple, place), &mut extra)? else {
                        continue;
                    };
                    // Most senders keep to one order of keys, so this one is expected here next time.
                    let before =
                        progress.last.replace(index).map(|last| &operations[last].key.follower);
                    before.unwrap_or(first_key).store(index as u32, Relaxed);
                    progress.expected = operations[index].key.follower.load(Relaxed) as usize;
                }
                Exit::AtKey => break,
            }
        }
        if tuple.expected().is_some() || !tuple.is_in_order() {
            self.fill_absent(&mut tuple, sink)?;
        }
        tuple.finish(sink)
    }

    /// Reads a key and its value. Returns the index of the field, unless the key was passed over.
    #[inline(never)]
    fn member<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        (tuple, place): (&mut TupleFrame<'s>, Destination<'s>),
        extra: &mut Extra<'_>,
    ) -> Result<Option<usize>, Error> {
        let (key, decl) = (self.lexer.key()?, tuple.decl);
        let index = match decl.find_quickly(key.as_bytes()) {
            Some(index) => Some(index),
            None if matches!(extra, Extra::NoWrapper)
                && decl.claim(key).is_none()
                && tuple.next == 0
                && key.ends_with(decl.name.rsplit('.').next().unwrap_or_default())
                && avro::names_branch(key, sink.set.with(place.ty))
                && self.reading.folded(decl, key).is_empty() =>
            {
                return Err(avro::unexpected_wrapper(sink.set.with(place.ty), key));
            }
            None if extra.takes(key)? => None,
            None => self.reading.field(decl, key)?,
        };
        match index {
            Some(index) => tuple.fill(sink, index, |sink, place| {
                self.lexer.colon()?;
                self.value(sink, place)
            })?,
            None => self.skip_member(place)?,
        }
        Ok(index)
    }

    /// Reads an array into the place of a tuple.
    #[inline(never)]
    pub(super) fn positional<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Result<(), Error> {
        let (mut tuple, mut first) = (sink.tuple(place, "an array")?, true);
        let (fields, mut found) = (&tuple.decl.members, 0);
        if !matches!(tuple.decl.json.shape, JsonShape::Positional) {
            return Err(
                sink.wrong(place, &"an array; only a tuple with `@positional` is read from one")
            );
        }
        self.lexer.bump();
        while self.lexer.next_item(&mut first, b']')? {
            match found < fields.len() {
                true => tuple.fill(sink, found, |sink, place| self.value(sink, place))?,
                false => self.lexer.skip_value(place.depth())?,
            }
            found += 1;
        }
        if found != fields.len() {
            let needed = fields.iter().rposition(|it| !it.ty.is_optional() && it.default.is_none());
            let (least, most) = (needed.map_or(0, |last| last + 1), fields.len());
            if !(least..=most).contains(&found) {
                let least = if least < most { format!("{least} to ") } else { String::new() };
                let name = &tuple.decl.name;
                return Err(fail!(
                    Value,
                    "expected {least}{most} elements for {name}, found {found}"
                ));
            }
            self.fill_absent(&mut tuple, sink)?;
        }
        tuple.finish(sink)
    }

    pub(super) fn fill_absent<'s>(
        &self,
        tuple: &mut TupleFrame<'s>,
        sink: &mut Sink<'s, '_>,
    ) -> Result<(), Error> {
        let schema = self.reading.schema;
        if !tuple.decl.has_defaults && !schema.is_disputed() {
            return Ok(());
        }
        for (index, field) in tuple.decl.members.iter().enumerate() {
            if !tuple.has(sink, index) {
                schema.expect_undisputed().map_err(|error| error.in_field(&field.name))?;
                if field.default.is_some() {
                    tuple.fill(sink, index, |sink, place| sink.absent(place, field))?;
                }
            }
        }
        Ok(())
    }
}

impl Reading<'_> {
    /// Returns the index of the field that `key` names, unless the key is to be passed over.
    pub(super) fn field(&mut self, decl: &Decl, key: &str) -> Result<Option<usize>, Error> {
        let claim = match self.claim(decl, key)? {
            None => match self.folded(decl, key) {
                [] => None,
                [(_, claim)] => Some(*claim),
                _ => {
                    let (owner, key) = (&decl.name, Name(key).to_string());
                    let key = Shortened(&key);
                    return Err(fail!(
                        Value,
                        "`{key}` matches several fields of {owner}, and none exactly"
                    ));
                }
            },
            exact => exact,
        };
        match claim {
            Some(Claim::Member(index)) => return Ok(Some(index as usize)),
            Some(Claim::Removed) => {}
            None if self.options.ignore_unknown => self.note(|tally| tally.ignore(&decl.name, key)),
            None => return Err(unknown_field(decl, key)),
        }
        Ok(None)
    }

    /// Returns the fields that `key` names in another letter case, if those count.
    pub(super) fn folded<'d>(&self, decl: &'d Decl, key: &str) -> &'d [Folded] {
        if self.options.ignore_case { alike(decl, key) } else { &[] }
    }
}

pub(super) type Folded = (std::sync::Arc<str>, Claim);

/// Returns the claims whose names differ from `key` only in letter case, `_` and `-`.
fn alike<'d>(decl: &'d Decl, key: &str) -> &'d [Folded] {
    let all = decl.folded.get_or_init(|| {
        let current = (0..).zip(decl.names()).map(|(index, name)| (name, Claim::Member(index)));
        let claims = current.chain(decl.claims.iter().map(|(name, claim)| (&**name, *claim)));
        let mut all: Vec<Folded> = claims
            .map(|(name, claim)| (fold_case(name).collect::<String>().into(), claim))
            .collect();
        all.sort_unstable();
        // A field that has the name counts for more than one that had it and was removed.
        all.dedup_by(|later, kept| {
            later.0 == kept.0 && [kept.1, Claim::Removed].contains(&later.1)
        });
        all.into()
    });
    let rest = &all[all.partition_point(|(name, _)| name.chars().lt(fold_case(key)))..];
    &rest[..rest.iter().take(2).take_while(|(name, _)| name.chars().eq(fold_case(key))).count()]
}

#[cold]
fn unknown_field(decl: &Decl, key: &str) -> Error {
    let [(_, Claim::Member(index))] = alike(decl, key) else {
        return writer::unknown(decl, "field", key);
    };
    let (key, meant) = (Name(key).to_string(), Name(&decl.members[*index as usize].name));
    fail!(
        Value,
        "{} has no field `{}`; did you mean `{meant}`? They differ only in letter case, `_` or `-`",
        decl.name,
        Shortened(&key)
    )
}
