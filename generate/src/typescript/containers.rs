//! The functions of lists, arrays and maps, which are written once something calls them.

use std::collections::{HashMap, HashSet};

use tuplewire::dynamic::{TypeKind, TypeRef};

use super::Module;
use super::code::{Code, Sum, depth};
use super::names::unused;
use super::types::Flavor;

/// A function or constant that belongs to a type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Helper {
    Write,
    Read,
    Check,
    /// The layout of a map's entries.
    Layout,
}

/// The names that the helpers of containers have got so far.
#[derive(Default)]
pub(super) struct Helpers {
    /// By what they do, and by the text of their type.
    names: HashMap<(Helper, String), String>,
    taken: HashSet<String>,
}

impl<'s> Module<'_, 's> {
    /// Returns the name of a helper, and sees that it is written if it is a container's.
    pub(super) fn function(&self, helper: Helper, ty: TypeRef<'s>) -> String {
        let action = match helper {
            Helper::Write => "write",
            Helper::Read => "read",
            Helper::Check => "check",
            Helper::Layout => "layout",
        };
        if ty.name().is_some() {
            return self.names.function(action, self.model.get(ty));
        }
        let mut helpers = self.helpers.borrow_mut();
        let Helpers { names, taken } = &mut *helpers;
        let name = names.entry((helper, ty.to_string())).or_insert_with(|| {
            self.pending.borrow_mut().push_back((helper, ty));
            unused(taken, format!("{action}${}", self.stem(ty)))
        });
        name.clone()
    }

    fn stem(&self, ty: TypeRef<'s>) -> String {
        match ty.kind() {
            TypeKind::Optional(inner) => format!("optional${}", self.stem(inner)),
            TypeKind::List(inner) => format!("list${}", self.stem(inner)),
            TypeKind::Array(inner, count) => format!("array{count}${}", self.stem(inner)),
            TypeKind::Map(key, value) => format!("map${key}${}", self.stem(value)),
            TypeKind::Tuple | TypeKind::Enum => self.names.stem(self.model.get(ty)),
            _ => ty.to_string().replace(['<', ','], "_").replace(['>', ' '], ""),
        }
    }

    pub(super) fn write_helper(&self, code: &mut Code, helper: Helper, ty: TypeRef<'s>) {
        match (ty.kind(), helper) {
            (TypeKind::Map(key, value), Helper::Layout) => self.map_layout(code, ty, key, value),
            (TypeKind::Map(key, value), Helper::Write) => self.write_map(code, ty, key, value),
            (TypeKind::Map(key, value), _) => self.read_map(code, helper, ty, [key, value]),
            (TypeKind::List(item) | TypeKind::Array(item, _), Helper::Write) => {
                code.function(&self.signature(helper, ty), |code| self.write_list(code, ty, item));
            }
            (TypeKind::List(item) | TypeKind::Array(item, _), _) => {
                self.reading(code, helper, ty, |code| self.read_list(code, helper, ty, item));
            }
            _ => unreachable!("only containers wait to be written"),
        }
    }

    /// Adds a function that reads or checks. One that cannot fail needs no handler.
    pub(super) fn reading(
        &self,
        code: &mut Code,
        helper: Helper,
        ty: TypeRef<'s>,
        body: impl FnOnce(&mut Code),
    ) {
        match self.is_plain(ty) {
            true => code.bare_function(&self.signature(helper, ty), body),
            false => code.function(&self.signature(helper, ty), body),
        }
    }

    /// Returns the statement that checks the depth of a list or map, and of fixed-size items in it.
    fn enter(&self, item: TypeRef<'s>) -> String {
        match self.levels(item) {
            0 => "w.enter(depth);".into(),
            levels => format!("w.enter(count > 0 ? {} : depth);", depth(levels)),
        }
    }

    fn write_list(&self, code: &mut Code, ty: TypeRef<'s>, item: TypeRef<'s>) {
        let count = match ty.kind() {
            TypeKind::Array(_, count) => {
                code.line(format!("tw.exactly(value, {count});"));
                count.to_string()
            }
            _ => {
                let class = self.names.global("Array");
                code.line(format!(
                    "const count = {class}.isArray(value) ? value.length : tw.length(value);"
                ));
                code.line(self.enter(item));
                "count".into()
            }
        };
        let head = format!("for (let index = 0; index < {count}; index++) {{");
        let each = match item.kind() {
            TypeKind::Optional(_) => "const item = value[index];",
            _ => "const item = value[index]!;",
        };
        let Some(size) = item.size() else {
            code.lines(["let end = at;", &head, each]);
            code.lines(self.append(item, "item", "index"));
            return code.lines(["w.mark(end);", "}", "return w.table(at, end, count);"]);
        };
        if ty.size().is_none() {
            code.line(format!("const end = {};", element("count", size)));
            code.line("const data = w.reserve(end);");
        }
        code.lines([&head, each]);
        code.lines(self.put(item, ("data", &element("index", size)), "item", "index"));
        code.line("}");
        code.lines(ty.size().is_none().then_some("return end;"));
    }

    fn read_list(&self, code: &mut Code, helper: Helper, ty: TypeRef<'s>, item: TypeRef<'s>) {
        let (from, to) = (Sum::of("from"), "to");
        let body = match (helper, item.size()) {
            (Helper::Read, Some(size)) => {
                let value = self.read_fixed(item, &element("index", size), "index");
                vec![format!("list[index] = {value};")]
            }
            (Helper::Read, None) => {
                vec![format!("list[index] = {};", self.read(item, &from, to, "index"))]
            }
            (_, Some(size)) => self.check_fixed(item, &element("index", size), "index"),
            (_, None) => self.check(item, &from, to, "index"),
        };
        let count = match (ty.kind(), item.size()) {
            (TypeKind::Array(_, count), _) => count.to_string(),
            (_, Some(size)) => self.open_elements(code, item, size),
            (_, None) => "r.list(at, end, depth)".into(),
        };
        if body.is_empty() {
            return code.lines(match item.size() {
                // Any bytes are such a list, so nothing else would mention `end`.
                Some(1) => Some("void end;".into()),
                Some(_) => None,
                None => Some(format!("r.checkEntries(at, end, 0, {count});")),
            });
        }
        code.line(format!("const count = {count};"));
        if item.size().is_none() {
            code.lines([
                "const width = tw.tableWidth(end - at);",
                "const table = end - count * width;",
            ]);
        }
        if helper == Helper::Read {
            let (class, name) = (self.names.global("Array"), self.type_of(Flavor::Owned, item));
            code.line(format!("const list = new {class}<{name}>(count);"));
        } else if matches!(item.kind(), TypeKind::String) {
            code.line(
                "if (r.asciiEnd(at, table) === table) return r.checkEntries(at, end, 0, count);",
            );
        } else if let Some(test) = self.all_valid(item) {
            code.line(format!("if ({test}) return;"));
        }
        if item.size().is_some() {
            code.line("for (let index = 0; index < count; index++) {");
        } else {
            code.line("for (let index = 0, from = at, to; index < count; index++, from = to) {");
            code.line("to = r.elementEnd(at, table, width, index, from);");
        }
        code.lines(body);
        code.line("}");
        code.lines((helper == Helper::Read).then_some("return list;"));
    }

    /// Adds the checks of a list of elements that have this size, and returns their count.
    fn open_elements(&self, code: &mut Code, item: TypeRef<'s>, size: usize) -> String {
        code.line(match self.levels(item) {
            0 => "r.enter(depth, at);".into(),
            levels => format!("r.enter(at < end ? {} : depth, at);", depth(levels)),
        });
        if size == 1 {
            return "end - at".into();
        }
        code.line(format!("if ((end - at) % {size} !== 0) throw tw.notWhole(at, end, {size});"));
        format!("(end - at) / {size}")
    }

    /// Returns a quick test that passes only if all `count` elements are valid, if there is one.
    fn all_valid(&self, item: TypeRef<'s>) -> Option<String> {
        let variants = item.members().count();
        Some(match (item.kind(), item.size()) {
            (TypeKind::Bool, _) => "tw.allBelow(r, at, count, 2)".into(),
            (TypeKind::Enum, Some(1)) if variants <= 128 => {
                format!("tw.allBelow(r, at, count, {variants})")
            }
            (TypeKind::Optional(inner), Some(size @ ..=9)) if self.is_plain(inner) => {
                format!("tw.allOptional(r, at, count, {size})")
            }
            _ => return None,
        })
    }

    fn map_layout(&self, code: &mut Code, ty: TypeRef<'s>, key: TypeRef<'s>, value: TypeRef<'s>) {
        let is_signed =
            matches!(key.kind(), TypeKind::I8 | TypeKind::I16 | TypeKind::I32 | TypeKind::I64);
        code.blank();
        code.line(format!(
            "const {}: tw.EntryLayout = {{ key: {}, value: {}, isSigned: {is_signed}, levels: {} }};",
            self.function(Helper::Layout, ty),
            key.size().unwrap_or(0),
            value.size().unwrap_or(0),
            self.levels(value)
        ));
    }

    fn write_map(&self, code: &mut Code, ty: TypeRef<'s>, key: TypeRef<'s>, value: TypeRef<'s>) {
        let mut parts = [self.append(key, "key", "\"\""), self.append(value, "item", "\"\"")];
        let sizes = (key.size(), value.size());
        code.bare_function(&self.signature(Helper::Write, ty), |code| {
            code.line(format!("let key: {} | undefined;", self.type_of(Flavor::Init, key)));
            code.lines(["try {", "const keys = tw.sortedKeys(value);", "w.enter(depth);"]);
            code.lines(["let end = at;", "for (key of keys) {", "const item = value.get(key)!;"]);
            match sizes {
                // A fixed-size value comes before a key that is text.
                (None, Some(_)) => parts.reverse(),
                (None, None) => {
                    code.line("const entry = end;");
                    parts[0].push("w.mark(end);".into());
                    parts[1].push("end = w.table(entry, end, 1);".into());
                }
                _ => {}
            }
            code.lines(parts.concat());
            code.lines(match sizes {
                (Some(_), Some(_)) => &["}", "return end;"][..],
                _ => &["w.mark(end);", "}", "return w.table(at, end, keys.length);"],
            });
            code.lines(["} catch (error) {", "throw tw.withinEntry(error, key, step);", "}"]);
        });
    }

    fn read_map(&self, code: &mut Code, helper: Helper, ty: TypeRef<'s>, sides: [TypeRef<'s>; 2]) {
        const STEP: &str = "tw.entry(index)";
        let bound = |place: usize| format!("bounds[{}]!", &Sum::of("4 * index") + place);
        let mut body = Vec::new();
        for ((side, name), first) in sides.into_iter().zip(["key", "item"]).zip([0, 2]) {
            let (at, end) = (Sum::of(bound(first)), bound(first + 1));
            match (helper, side.size()) {
                (Helper::Read, Some(_)) => {
                    body.push(format!("const {name} = {};", self.read_fixed(side, &at, STEP)));
                }
                (Helper::Read, None) => {
                    body.push(format!("const {name} = {};", self.read(side, &at, &end, STEP)));
                }
                (_, Some(_)) => body.extend(self.check_fixed(side, &at, STEP)),
                (_, None) => body.extend(self.check(side, &at, &end, STEP)),
            }
        }
        let open = format!("tw.openMap(r, at, end, {}, depth);", self.function(Helper::Layout, ty));
        code.function(&self.signature(helper, ty), |code| {
            if body.is_empty() {
                return code.line(open);
            }
            code.lines([&format!("const count = {open}"), "const bounds = tw.boundsOf(r, depth);"]);
            if helper == Helper::Read {
                code.line(format!("const map = new {}();", self.type_of(Flavor::Owned, ty)));
                body.push("map.set(key, item);".into());
            }
            code.line("for (let index = 0; index < count; index++) {");
            code.lines(body);
            code.line("}");
            code.lines((helper == Helper::Read).then_some("return map;"));
        });
    }
}

/// Returns the offset of the element with this index.
fn element(index: &str, size: usize) -> Sum {
    Sum::of(if size == 1 { format!("at + {index}") } else { format!("at + {size} * {index}") })
}
