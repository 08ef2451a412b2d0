//! The quick lanes of the parser, for the usual keys and values.
//!
//! A lane keeps its place in registers and has no errors. At anything unusual, which includes the
//! end of a stream's window, it stops before that token and leaves it to the general parser. So a
//! lane may accept only what the general parser does, with the same bytes. A fuzz target and a
//! property test compare the two.

mod numbers;
mod strings;

use std::sync::atomic::Ordering::Relaxed;

use super::lexer::{Position, Window};
use super::pack::Packing;
use crate::dynamic::writer::containers::{ListFrame, TupleFrame};
use crate::dynamic::writer::{Destination, Sink};
use crate::schema::json_key::Key;
use crate::schema::json_shape::JsonShape;
use crate::schema::model::{Kind, Ty};
use crate::schema::plan::{Code, Operation, with_common_scalars};
use crate::wire::rules::PRESENT;

/// The text that is left in the window.
#[derive(Clone, Copy)]
struct Cursor<'t> {
    rest: &'t [u8],
    /// The length of the whole window.
    window: usize,
}

/// Where a lane has left the members of an object.
pub(super) enum Exit<'s> {
    /// After the `}`.
    Closed,
    /// Before a key or its comma.
    AtKey,
    /// Before the value of this field, which has been given this place.
    AtValue(usize, Destination<'s>),
}

/// How far the reading of an object has come.
pub(super) struct Progress {
    pub(super) is_first: bool,
    /// The field whose key is expected next.
    pub(super) expected: usize,
    /// The field whose key came last.
    pub(super) last: Option<usize>,
}

impl<'t> Cursor<'t> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(window: &'t [u8], position: &Position) -> Self {
        Self { rest: &window[position.at..], window: window.len() }
    }

    /// Moves the lexer here.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn settle(self, position: &mut Position) {
        position.at = self.window - self.rest.len();
        position.token = position.at.saturating_sub(1);
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip(&mut self, count: usize) -> Option<()> {
        self.rest = self.rest.get(count..)?;
        Some(())
    }

    /// Calls `read`, which is not inlined, on a copy. If it had the address of this cursor, the
    /// whole lane would have to keep the cursor in memory.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn apart<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut copy = *self;
        let value = read(&mut copy)?;
        self.rest = copy.rest;
        Some(value)
    }

    /// Moves past blanks, but not past the end of a line, since lines are counted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn skip_blanks(&mut self) {
        while let [b' ', rest @ ..] = self.rest {
            self.rest = rest;
        }
    }

    /// Moves past the comma before an item, if one is due, and any white space after it. Returns
    /// the end of the line that this passes, if it passes one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn start_item(&mut self, is_first: bool) -> Option<Option<usize>> {
        if !is_first {
            self.rest = self.rest.strip_prefix(b",")?;
        }
        if *self.rest.first()? > b' ' {
            return Some(None);
        }
        let after_line = self.rest.strip_prefix(b"\n").or_else(|| self.rest.strip_prefix(b"\r\n"));
        self.rest = after_line.unwrap_or(self.rest);
        while let [b' ' | b'\t', rest @ ..] = self.rest {
            self.rest = rest;
        }
        Some(after_line.map(|line| self.window - line.len()))
    }

    /// Moves past `key` and its colon, if they come next.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, key: &Key) -> Option<()> {
        let is_next = match self.rest.first_chunk() {
            Some(&head) => {
                let [low, high] = bytemuck::cast::<[u8; 16], [u64; 2]>(head);
                low & key.head_mask[0] == key.head[0]
                    && high & key.head_mask[1] == key.head[1]
                    && (key.text.len() <= head.len() || self.rest.starts_with(&key.text))
            }
            None => self.rest.starts_with(&key.text),
        };
        if is_next { self.skip(key.text.len()) } else { None }
    }

    /// Moves past `word`, if it comes next as a whole word.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn word<const N: usize>(&mut self, word: &[u8; N]) -> Option<()> {
        self.rest = self.rest.strip_prefix(word)?;
        self.end_atom()
    }

    /// Checks that a number or word ends here.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_atom(&self) -> Option<()> {
        (!super::lexer::continues_atom(*self.rest.first()?)).then_some(())
    }

    /// The two words differ in length, and choosing between them takes no branch.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn bool(&mut self) -> Option<bool> {
        const WORDS: [[u8; 8]; 2] = [*b"\0\0\0false", *b"\0\0\0\0true"];
        let word = numbers::next_word(self.rest);
        let is_true = word as u8 == b't';
        if word << (24 + 8 * u32::from(is_true)) != u64::from_le_bytes(WORDS[usize::from(is_true)])
        {
            return None;
        }
        self.skip(5 - usize::from(is_true))?;
        self.end_atom().map(|()| is_true)
    }

    /// Reads a scalar of the type `ty`, which is no optional, into the zeros at `at`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        (kind, ty): (Kind, &'s Ty),
        at: usize,
    ) -> Option<()> {
        let out = &mut sink.out;
        match kind {
            Kind::Bool => out.patch(at, [self.bool()?.into()]),
            Kind::U8 => out.patch(at, u8::try_from(self.unsigned()?).ok()?.to_le_bytes()),
            Kind::U16 => out.patch(at, u16::try_from(self.unsigned()?).ok()?.to_le_bytes()),
            Kind::U32 => out.patch(at, u32::try_from(self.unsigned()?).ok()?.to_le_bytes()),
            Kind::U64 => out.patch(at, self.unsigned()?.to_le_bytes()),
            Kind::I8 => out.patch(at, i8::try_from(self.signed()?).ok()?.to_le_bytes()),
            Kind::I16 => out.patch(at, i16::try_from(self.signed()?).ok()?.to_le_bytes()),
            Kind::I32 => out.patch(at, i32::try_from(self.signed()?).ok()?.to_le_bytes()),
            Kind::I64 | Kind::Duration(_) => out.patch(at, self.signed()?.to_le_bytes()),
            Kind::F32 => out.patch(at, self.apart(Self::f32)?.to_le_bytes()),
            Kind::F64 => out.patch(at, self.apart(Self::f64)?.to_le_bytes()),
            _ => self.rest = Self::spelt(self.rest, sink, Destination { ty, at, depth: 0 })?,
        }
        Some(())
    }

    /// Reads a scalar that is written as text, and returns what is left after it.
    #[inline(never)]
    fn spelt<'s>(
        rest: &'t [u8],
        sink: &mut Sink<'s, '_>,
        place: Destination<'s>,
    ) -> Option<&'t [u8]> {
        if let Kind::Enum(id) = place.ty.kind {
            let decl = sink.set.decl(id);
            let (name, rest) =
                strings::plain(rest).filter(|_| decl.json.shape == JsonShape::Plain)?;
            let index = decl.find_quickly(name)?;
            return sink.bare_variant(place, decl, index).ok().map(|()| rest);
        }
        let (text, rest) = strings::plain(rest)?;
        sink.parse(place, text, None).ok().map(|()| rest)
    }

    /// As `scalar`, for a type that may be optional.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn optional_scalar<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        required: (Kind, &'s Ty),
        (at, is_optional): (usize, bool),
    ) -> Option<()> {
        if is_optional && self.rest.first() == Some(&b'n') {
            return self.word(b"null");
        }
        self.scalar(sink, required, at + usize::from(is_optional))?;
        if is_optional {
            sink.out.patch(at, [PRESENT]);
        }
        Some(())
    }

    /// Reads the value of a field that may have `depth` levels, unless it has other values inside it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn field<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        operation: &'s Operation,
        (at, depth): (usize, u32),
    ) -> Option<()> {
        let Operation { ty, is_optional, .. } = operation;
        macro_rules! by_code {
            ($($kind:ident $optional:ident $size:literal),*) => {
                match operation.code {
                    $(Code::$kind => self.scalar(sink, (Kind::$kind, ty), at),)*
                    $(Code::$optional)|* | Code::Choice | Code::Decimal | Code::Scalar => {
                        self.optional_scalar(sink, (ty.kind, ty), (at, *is_optional))
                    }
                    _ if *is_optional && self.rest.first() == Some(&b'n') => self.word(b"null"),
                    Code::Text | Code::TextInRun => self.string(&mut sink.out, *is_optional),
                    Code::List | Code::Bools | Code::PlainList | Code::FixedTuples
                        if !*is_optional && depth > 0 =>
                    {
                        self.rest.starts_with(b"[]").then(|| self.skip(2))?
                    }
                    _ => None,
                }
            };
        }
        with_common_scalars!(by_code)
    }
}

impl<S: Window> Packing<'_, S> {
    /// Reads the members of an object for as long as their keys come in the order of last time.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn quick_fields<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        (tuple, operations): (&mut TupleFrame<'s>, &'s [Operation]),
        progress: &mut Progress,
    ) -> Exit<'s> {
        self.lane(sink, tuple, progress, |cursor, progress| {
            let operation = operations.get(progress.expected)?;
            cursor.key(&operation.key).map(|()| (progress.expected, operation))
        })
    }

    /// The same for Protocol Buffers, which prints fields in order but leaves many out. A null has
    /// its own meanings there, so the lane stops before one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn quick_proto_fields<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        (tuple, operations): (&mut TupleFrame<'s>, &'s [Operation]),
        keys: &[Vec<Key>],
        progress: &mut Progress,
    ) -> Exit<'s> {
        const MOST_LEFT_OUT: usize = 12;
        self.lane(sink, tuple, progress, |cursor, progress| {
            let next = progress.last.map_or(0, |last| last + 1);
            let index = (next..keys.len().min(next + MOST_LEFT_OUT))
                .find(|&index| keys[index].iter().any(|key| cursor.key(key).is_some()))?;
            cursor.skip_blanks();
            let start = *cursor.rest.first()?;
            (start > b' ' && start != b'n').then(|| (index, &operations[index]))
        })
    }

    /// Reads members for as long as `take_key` moves past their keys, and says whose they are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn lane<'s>(
        &mut self,
        sink: &mut Sink<'s, '_>,
        tuple: &mut TupleFrame<'s>,
        progress: &mut Progress,
        take_key: impl Fn(&mut Cursor<'_>, &Progress) -> Option<(usize, &'s Operation)>,
    ) -> Exit<'s> {
        let position = &mut self.lexer.position;
        let mut settled = Cursor::new(self.lexer.source.data(), position);
        let exit = loop {
            let mut cursor = settled;
            if let [b'}', rest @ ..] = cursor.rest {
                settled.rest = rest;
                break Exit::Closed;
            }
            let Some(line) = cursor.start_item(progress.is_first) else { break Exit::AtKey };
            let Some((index, operation)) = take_key(&mut cursor, progress) else {
                break Exit::AtKey;
            };
            let Some(at) = tuple.try_field(sink, index, operation) else { break Exit::AtKey };
            position.pass_line(line);
            let expected = operation.key.follower.load(Relaxed) as usize;
            *progress = Progress { is_first: false, expected, last: Some(index) };
            cursor.skip_blanks();
            settled = cursor;
            if cursor.field(sink, operation, (at, tuple.depth)).is_none() {
                break Exit::AtValue(index, tuple.place_at(index, at));
            }
            settled = cursor;
        };
        settled.settle(position);
        exit
    }

    /// Reads the elements of a list or array for as long as they are the usual scalars or strings.
    #[inline(never)]
    pub(super) fn quick_elements<'s>(&mut self, sink: &mut Sink<'s, '_>, list: &mut ListFrame<'s>) {
        let position = &mut self.lexer.position;
        let mut settled = Cursor::new(self.lexer.source.data(), position);
        let (ty, is_optional) =
            (sink.set.with(list.element).required().ty, list.element.is_optional());
        macro_rules! each {
            (|$cursor:ident, $at:pat_param| $read:expr) => {
                loop {
                    let mut $cursor = settled;
                    let Some(line) = $cursor.start_item(list.count == 0) else { break };
                    let read = list.try_element(
                        sink,
                        #[cfg_attr(not(debug_assertions), inline(always))]
                        |$at| $read,
                    );
                    if read.is_none() {
                        break;
                    }
                    position.pass_line(line);
                    settled = $cursor;
                }
            };
        }
        macro_rules! by_kind {
            ($($kind:ident)*) => {
                match ty.kind {
                    $(Kind::$kind => each!(|cursor, (sink, at)| {
                        cursor.optional_scalar(sink, (Kind::$kind, ty), (at, is_optional))
                    }),)*
                    Kind::String => each!(|cursor, (sink, _)| cursor.string(&mut sink.out, is_optional)),
                    kind => each!(|cursor, (sink, at)| {
                        cursor.optional_scalar(sink, (kind, ty), (at, is_optional))
                    }),
                }
            };
        }
        by_kind!(Bool U8 U16 U32 U64 I16 I32 I64 F32 F64);
        settled.settle(position);
    }

    /// Appends the string whose quote comes next, if it is a usual one.
    #[inline]
    pub(super) fn quick_string(&mut self, sink: &mut Sink<'_, '_>) -> bool {
        let mut cursor = Cursor::new(self.lexer.source.data(), &self.lexer.position);
        let is_read = cursor.string(&mut sink.out, false).is_some();
        if is_read {
            self.lexer.position.at = cursor.window - cursor.rest.len();
        }
        is_read
    }
}
