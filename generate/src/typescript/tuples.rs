//! The types, the view and the functions of a tuple.

use std::ops::Range;

use tuplewire::dynamic::{Position, TypeKind};

use super::Module;
use super::code::{Code, MOST_FIELDS, Sum, at, depth, quoted};
use super::containers::Helper;
use super::names::{is_inherited, key, key_beside, property, unused};
use super::types::Flavor;
use super::values::when;
use crate::layout::{Field, Tuple};
use crate::model::Type;

/// The most strings that share one test for UTF-8. It bounds the branches of a function.
const MOST_IN_RUN: usize = 8;

/// The most table entries that are kept in constants. It bounds a function's frame on the stack.
const MOST_NAMED: usize = 48;

fn step(field: &Field<'_>) -> String {
    quoted(field.member.name())
}

fn is_optional(field: &Field<'_>) -> bool {
    matches!(field.ty.kind(), TypeKind::Optional(_))
}

/// Returns the arguments that say where a tuple's table is.
fn shape(tuple: &Tuple<'_>) -> String {
    format!("at, end, {}, {}", tuple.fixed_len, tuple.entries())
}

/// Returns where a variable-size field starts, or for the last index where the last one ends.
fn bound(tuple: &Tuple<'_>, index: usize) -> Sum {
    match (tuple.entries(), index) {
        (_, 0) => at(tuple.fixed_len),
        (0, _) => Sum::of("end"),
        (..=MOST_NAMED, _) => Sum::of(format!("end${}", index - 1)),
        _ => Sum::of(format!("tw.bound(r.bytes, {}, {index})", shape(tuple))),
    }
}

/// Adds the statements that check a tuple's table, so that `bound` may be used.
fn open_table(code: &mut Code, tuple: &Tuple<'_>) {
    let (shape, count) = (shape(tuple), tuple.entries());
    if count > MOST_NAMED {
        return code.lines([format!("r.tuple({shape});"), format!("r.checkEntries({shape});")]);
    }
    let before = |entries: usize| match entries {
        0 => "end".to_owned(),
        1 => "end - width".to_owned(),
        _ => format!("end - {entries} * width"),
    };
    let is_narrow = format!("end - at <= 0xff && end - at >= {}", tuple.fixed_len + count);
    code.line(format!("const width = {is_narrow} ? 1 : r.tuple({shape});"));
    code.line("const shift = 32 - 8 * width;");
    for index in 0..count {
        let word = format!("r.data.getInt32({} - 4, true)", before(count - 1 - index));
        code.line(format!("const end${index} = at + ({word} >>> shift);"));
    }
    code.line(format!("const end${count} = {};", before(count)));
    let descents: Vec<_> =
        (0..=count).map(|it| format!("{} > {}", bound(tuple, it), bound(tuple, it + 1))).collect();
    // Where an entry is out of order, the call throws.
    code.line(format!("if ({}) r.checkEntries({shape});", descents.join(" || ")));
}

/// Adds the statements that end a tuple with the table of its named ends. A narrow one needs no call.
fn write_table(code: &mut Code, count: usize) {
    code.line(format!("if (end - at > {}) {{", 0xff - count));
    code.lines((0..count).map(|index| format!("w.mark(end${index});")));
    code.lines([&format!("return w.table(at, end, {count});"), "}"]);
    code.line(format!("const table = w.reserve(end + {count});"));
    for index in 0..count {
        code.line(format!("table.setUint8({}, end${index} - at);", &Sum::of("end") + index));
    }
    code.line(format!("return end + {count};"));
}

impl<'s> Module<'_, 's> {
    pub(super) fn tuple(&self, code: &mut Code, ty: &Type<'s>, tuple: &Tuple<'s>) {
        self.interface(code, Flavor::Owned, ty, tuple);
        self.interface(code, Flavor::Init, ty, tuple);
        self.view_class(code, ty, tuple);
        self.definition(code, ty);
        code.function(&self.signature(Helper::Write, ty.ty), |code| {
            self.write_tuple(code, ty, tuple)
        });
        self.reading(code, Helper::Read, ty.ty, |code| self.read_tuple(code, ty, tuple));
        if !ty.is_plain {
            self.reading(code, Helper::Check, ty.ty, |code| self.check_tuple(code, tuple));
        }
    }

    fn name_of(&self, ty: &Type<'s>, field: &Field<'s>) -> &str {
        &self.names.members(ty)[field.member.index()]
    }

    fn interface(&self, code: &mut Code, flavor: Flavor, ty: &Type<'s>, tuple: &Tuple<'s>) {
        let is_init = flavor == Flavor::Init;
        self.type_doc(code, flavor, ty);
        code.line(format!("export interface {} {{", self.type_of(flavor, ty.ty)));
        code.lines(tuple.fields.is_empty().then_some("[name: string]: never;"));
        for field in &tuple.fields {
            let may_be_absent = is_optional(field) || field.member.default().is_some();
            let mark = if is_init && may_be_absent { "?" } else { "" };
            let name = key(self.name_of(ty, field));
            code.doc(field.member.doc(), field.member.is_deprecated());
            code.line(format!("{name}{mark}: {};", self.type_of(flavor, field.ty)));
        }
        code.line("}");
    }

    fn view_class(&self, code: &mut Code, ty: &Type<'s>, tuple: &Tuple<'s>) {
        let (bytes, size) = (self.names.global("Uint8Array"), ty.ty.size());
        let has_end = size.is_none();
        self.type_doc(code, Flavor::View, ty);
        code.line(format!("export class {} {{", self.names.view(ty)));
        code.lines([&format!("readonly #bytes: {bytes};"), "readonly #at: number;"]);
        code.lines(has_end.then_some("readonly #end: number;"));
        code.blank();
        code.doc(Some("This is for generated code, which has validated the bytes."), false);
        let end = if has_end { ", end: number" } else { "" };
        code.line(format!("constructor(bytes: {bytes}, at: number{end}) {{"));
        code.lines(["this.#bytes = bytes;", "this.#at = at;"]);
        code.lines(has_end.then_some("this.#end = end;"));
        code.line("}");
        for field in &tuple.fields {
            let name = key_beside("constructor", self.name_of(ty, field));
            code.blank();
            code.doc(field.member.doc(), field.member.is_deprecated());
            code.line(format!("get {name}(): {} {{", self.type_of(Flavor::View, field.ty)));
            self.getter(code, tuple, field);
            code.line("}");
        }

        let mut taken = self.names.members(ty).iter().cloned().collect();
        let (method, owned) = (unused(&mut taken, "unpack".into()), self.names.value(ty));
        let end = size.map_or("this.#end".into(), |size| format!("this.#at + {size}"));
        code.blank();
        code.doc(Some("Returns the value as a plain object."), false);
        code.line(format!("{method}(): {owned} {{"));
        let read = self.function(Helper::Read, ty.ty);
        let flavor = if has_end { "" } else { "Fixed" };
        code.line(format!("return tw.unpack{flavor}View(this.#bytes, this.#at, {end}, {read});"));
        code.lines(["}", "}"]);
    }

    fn getter(&self, code: &mut Code, tuple: &Tuple<'s>, field: &Field<'s>) {
        let own = |bytes: usize| &Sum::of("this.#at") + bytes;
        let (at, end) = match field.position {
            Position::Fixed { offset, .. } => (own(offset as usize), ""),
            Position::Variable { .. } if tuple.entries() == 0 => {
                (own(tuple.fixed_len), "this.#end")
            }
            Position::Variable { index } => {
                let shape = format!("this.#end, {}, {}", tuple.fixed_len, tuple.entries());
                for (name, index) in [("at", index), ("end", index + 1)] {
                    let bound = match index {
                        0 => own(tuple.fixed_len).to_string(),
                        _ => format!("tw.bound(this.#bytes, this.#at, {shape}, {index})"),
                    };
                    code.line(format!("const {name} = {bound};"));
                }
                (Sum::of("at"), "end")
            }
        };
        code.line(format!("return {};", self.view(field.ty, "this.#bytes", &at, end)));
    }

    /// Returns the depth that the fixed-size fields reach.
    fn fixed_depth(&self, tuple: &Tuple<'s>) -> Sum {
        depth(tuple.fixed.iter().map(|field| self.levels(field.ty)).max().unwrap_or(0))
    }

    fn write_tuple(&self, code: &mut Code, ty: &Type<'s>, tuple: &Tuple<'s>) {
        code.line(self.check_object());
        code.lines(tuple.fields.is_empty().then_some("data.setUint8(at, 0);"));
        if !tuple.variable.is_empty() {
            code.line(format!("w.enter({});", self.fixed_depth(tuple)));
            code.line(format!("let end = {};", at(tuple.fixed_len)));
            code.lines((!tuple.fixed.is_empty()).then_some("const data = w.reserve(end);"));
        }
        let entries = tuple.entries();
        // The constants of an inner function would be out of reach.
        let is_named = entries <= MOST_NAMED && tuple.fields.len() <= MOST_FIELDS;
        let fields = tuple.stored().map(|field| {
            let mut lines = self.write_field(ty, field);
            match field.position {
                Position::Variable { index } if (index as usize) < entries => {
                    lines.push(match is_named {
                        true => format!("const end${index} = end;"),
                        false => "w.mark(end);".into(),
                    })
                }
                _ => {}
            }
            lines
        });
        code.fields(&fields.collect::<Vec<_>>());
        match entries {
            0 => code.lines((!tuple.variable.is_empty()).then_some("return end;")),
            _ if is_named => write_table(code, entries),
            _ => code.line(format!("return w.table(at, end, {entries});")),
        }
    }

    fn write_field(&self, ty: &Type<'s>, field: &Field<'s>) -> Vec<String> {
        let (name, step) = (self.name_of(ty, field), step(field));
        let value = format!("${}", field.member.index());
        let default = self.default_of(ty, field.member);
        let (mut lines, fill) = match field.position {
            Position::Fixed { offset, .. } => {
                let at = at(offset as usize);
                let fill = default.map(|it| format!("tw.putDefault(data, {at}, {it});"));
                (self.put(field.ty, ("data", &at), &value, &step), fill)
            }
            Position::Variable { .. } => {
                let fill = default
                    .map(|it| format!("end = tw.writeDefault(w, end, {it}, depth, {step});"));
                (self.append(field.ty, &value, &step), fill)
            }
        };
        if let Some(fill) = fill {
            let branches = [vec![fill, "} else {".into()], lines].concat();
            lines = when(&format!("{value} === undefined"), branches);
        }
        let given = match is_inherited(name) {
            true => format!("tw.own(value, {})", quoted(name)),
            false => property(name),
        };
        lines.insert(0, format!("const {value} = {given};"));
        lines
    }

    /// Adds the statements that check a tuple's own structure, before its fields.
    fn open_tuple(&self, code: &mut Code, tuple: &Tuple<'s>) {
        code.lines(tuple.fields.is_empty().then_some("tw.checkEmpty(r, at);"));
        if tuple.variable.is_empty() {
            return;
        }
        code.line(format!("r.enter({}, at);", self.fixed_depth(tuple)));
        match (tuple.fixed_len, tuple.entries()) {
            (0, 0) => {}
            (fixed, 0) => code.line(format!("r.least(at, end, {fixed});")),
            _ => open_table(code, tuple),
        }
    }

    fn read_tuple(&self, code: &mut Code, ty: &Type<'s>, tuple: &Tuple<'s>) {
        self.open_tuple(code, tuple);
        if tuple.fields.is_empty() {
            return code.line("return {};");
        }
        code.line("return {");
        for field in &tuple.fields {
            let value = match field.position {
                Position::Fixed { offset, .. } => {
                    self.read_fixed(field.ty, &at(offset as usize), &step(field))
                }
                Position::Variable { index } => {
                    let [at, end] = [index, index + 1].map(|it| bound(tuple, it as usize));
                    self.read(field.ty, &at, &end.to_string(), &step(field))
                }
            };
            code.line(format!("{}: {value},", key_beside("__proto__", self.name_of(ty, field))));
        }
        code.line("};");
    }

    fn check_tuple(&self, code: &mut Code, tuple: &Tuple<'s>) {
        let mut fields = Vec::new();
        for field in &tuple.fixed {
            if let Position::Fixed { offset, .. } = field.position {
                fields.push(self.check_fixed(field.ty, &at(offset as usize), &step(field)));
            }
        }
        let mut index = 0;
        while index < tuple.variable.len() {
            let end =
                tuple.text_run(index).map_or(index + 1, |run| run.end.min(index + MOST_IN_RUN));
            fields.push(self.check_run(tuple, index..end));
            index = end;
        }
        fields.retain(|lines| !lines.is_empty());
        if tuple.fixed_len == 0 && tuple.entries() == 0 && fields.is_empty() {
            // Any bytes are a `bytes`, so nothing else would mention `end`.
            fields.push(vec!["r.least(at, end, 0);".into()]);
        }
        self.open_tuple(code, tuple);
        code.fields(&fields);
    }

    /// Returns the checks of one variable-size field, or of adjacent text.
    fn check_run(&self, tuple: &Tuple<'s>, run: Range<usize>) -> Vec<String> {
        let (mut presence, mut checks) = (Vec::new(), Vec::new());
        for index in run.clone() {
            let field = &tuple.variable[index];
            let (at, end) = (bound(tuple, index), bound(tuple, index + 1).to_string());
            checks.extend(self.check(field.ty, &at, &end, &step(field)));
            presence.extend(
                is_optional(field).then(|| format!("r.some({at}, {end}, {});", step(field))),
            );
        }
        if run.len() == 1 {
            return checks;
        }
        // The strings are valid if all their bytes are, and none starts inside a character. The
        // table follows the last, so each start is in the blob.
        let whole = format!("!r.isText({}, {})", bound(tuple, run.start), bound(tuple, run.end));
        let splits =
            run.skip(1).map(|it| format!(" || r.data.getInt8({}) < -64", bound(tuple, it)));
        if !presence.is_empty() {
            checks.push("} else {".into());
            checks.extend(presence);
        }
        when(&[whole].into_iter().chain(splits).collect::<String>(), checks)
    }
}
