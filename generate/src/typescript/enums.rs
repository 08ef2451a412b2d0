//! The types and the functions of an enum.

use tuplewire::dynamic::MemberRef;

use super::Module;
use super::code::{Code, at, quoted, strings};
use super::containers::Helper;
use super::types::Flavor;
use crate::layout::Enum;
use crate::model::Type;

/// The most variants whose names are compared one by one. That needs no branch and no hashing.
const MOST_COMPARED: usize = 16;

/// Returns the call that stores the `index` of a variant at `at`.
fn put_index(layout: &Enum<'_>, data: &str, index: &str) -> String {
    match layout.index_len {
        1 => format!("{data}.setUint8(at, {index});"),
        _ => format!("{data}.setUint16(at, {index}, true);"),
    }
}

fn peek_index(layout: &Enum<'_>) -> &'static str {
    if layout.index_len == 1 { "tw.peekU8(bytes, at)" } else { "tw.peekU16(bytes, at)" }
}

/// Adds a `switch` on an index that is known to be valid, so its last case is the default.
fn switch(code: &mut Code, layout: &Enum<'_>, index: &str, cases: Vec<Vec<String>>) {
    code.line(format!("switch ({index}) {{"));
    for (index, lines) in cases.into_iter().enumerate() {
        let is_last = index + 1 == layout.variants.len();
        code.line(if is_last { "default:".into() } else { format!("case {index}:") });
        code.indented(|code| code.lines(lines));
    }
    code.line("}");
}

impl<'s> Module<'_, 's> {
    pub(super) fn enumeration(&self, code: &mut Code, ty: &Type<'s>, layout: &Enum<'s>) {
        self.union(code, Flavor::Owned, ty, layout);
        if !layout.has_payloads {
            self.definition(code, ty);
            return self.scalar_functions(code, ty, layout);
        }
        self.union(code, Flavor::Init, ty, layout);
        self.union(code, Flavor::View, ty, layout);
        self.definition(code, ty);
        code.function(&self.signature(Helper::Write, ty.ty), |code| {
            self.write_variant(code, ty, layout)
        });
        self.read_variant(code, ty, layout);
        self.view_variant(code, ty, layout);
    }

    fn case(&self, ty: &Type<'s>, variant: MemberRef<'s>) -> String {
        quoted(&self.names.members(ty)[variant.index()])
    }

    fn union(&self, code: &mut Code, flavor: Flavor, ty: &Type<'s>, layout: &Enum<'s>) {
        let member = |variant: &MemberRef<'s>| {
            let case = self.case(ty, *variant);
            match variant.ty() {
                _ if !layout.has_payloads => case,
                Some(payload) => {
                    format!("{{ case: {case}; value: {} }}", self.type_of(flavor, payload))
                }
                None => format!("{{ case: {case}; value?: undefined }}"),
            }
        };
        let members: Vec<_> = layout.variants.iter().map(member).collect();
        let head = format!("export type {} =", self.type_of(flavor, ty.ty));
        let has_docs = layout.variants.iter().any(|it| it.doc().is_some() || it.is_deprecated());
        self.type_doc(code, flavor, ty);
        let all = format!("{};", members.join(" | "));
        let line = format!("{head} {all}");
        if !has_docs && code.fits(&line) {
            return code.line(line);
        }
        code.line(head);
        code.indented(|code| {
            if !has_docs && code.fits(&all) {
                return code.line(all);
            }
            for (variant, member) in layout.variants.iter().zip(&members) {
                let end = if variant.index() + 1 == members.len() { ";" } else { "" };
                code.doc(variant.doc(), variant.is_deprecated());
                code.unbroken(&format!("| {member}{end}"));
            }
        });
    }

    fn view_signature(&self, ty: &Type<'s>) -> String {
        let (name, bytes) = (self.names.function("view", ty), self.names.global("Uint8Array"));
        let end = if ty.ty.size().is_none() { ", end: number" } else { "" };
        format!("{name}(bytes: {bytes}, at: number{end}): {}", self.type_of(Flavor::View, ty.ty))
    }

    fn scalar_functions(&self, code: &mut Code, ty: &Type<'s>, layout: &Enum<'s>) {
        let (stem, count) = (self.names.stem(ty), layout.variants.len());
        let list = strings(self.names.members(ty).iter().map(String::as_str));
        code.blank();
        code.line(format!("const names${stem}: readonly {}[] = {list};", self.names.value(ty)));
        if count > MOST_COMPARED {
            code.line(format!("const indexes${stem} = /* @__PURE__ */ tw.indexes(names${stem});"));
        }
        code.bare_function(&self.signature(Helper::Write, ty.ty), |code| {
            if count > MOST_COMPARED {
                code.line(format!("const index = indexes${stem}.get(value) ?? -1;"));
            } else {
                code.line("let index = -1;");
                for &variant in &layout.variants {
                    let (number, case) = (variant.index() + 1, self.case(ty, variant));
                    code.line(format!("index += {number} * +(value === {case});"));
                }
            }
            code.line(format!(
                "if (index < 0) throw tw.noVariant({}, value, step);",
                quoted(ty.name())
            ));
            code.line(put_index(layout, "data", "index"));
        });
        let index = format!("tw.readIndex(r, at, {count}, step)");
        code.bare_function(&self.signature(Helper::Read, ty.ty), |code| match ty.is_plain {
            true => code.line(format!("return {}(r.bytes, at);", self.names.function("view", ty))),
            false => code.line(format!("return names${stem}[{index}]!;")),
        });
        if !ty.is_plain {
            let signature = self.signature(Helper::Check, ty.ty);
            code.bare_function(&signature, |code| code.line(format!("{index};")));
        }
        code.bare_function(&self.view_signature(ty), |code| {
            code.line(format!("return names${stem}[{}]!;", peek_index(layout)));
        });
    }

    fn write_variant(&self, code: &mut Code, ty: &Type<'s>, layout: &Enum<'s>) {
        code.line(self.check_object());
        code.line(format!("let end = {};", at(layout.index_len)));
        code.lines(["const data = w.reserve(end);", "switch (value.case) {"]);
        for &variant in &layout.variants {
            let step = quoted(variant.name());
            code.line(format!("case {}: {{", self.case(ty, variant)));
            code.line(put_index(layout, "data", &variant.index().to_string()));
            if let Some(payload) = variant.ty() {
                code.line("w.enter(depth);");
                code.line("const payload = value.value;");
                code.lines(self.append(payload, "payload", &step));
            } else {
                code.line(format!("tw.bare(value, {step});"));
            }
            code.lines(["return end;", "}"]);
        }
        code.line("default:");
        code.indented(|code| code.line(format!("throw tw.noCase({}, value);", quoted(ty.name()))));
        code.line("}");
    }

    fn read_variant(&self, code: &mut Code, ty: &Type<'s>, layout: &Enum<'s>) {
        let (mut reads, mut checks, at) = (Vec::new(), Vec::new(), at(layout.index_len));
        for &variant in &layout.variants {
            let (case, step) = (self.case(ty, variant), quoted(variant.name()));
            let Some(payload) = variant.ty() else {
                let bare = format!("tw.checkBare({at}, end, {step});");
                reads.push(vec![bare.clone(), format!("return {{ case: {case} }};")]);
                checks.push(vec![bare, "break;".into()]);
                continue;
            };
            let (enter, value) = ("r.enter(depth, at);", self.read(payload, &at, "end", &step));
            reads.push(vec![enter.into(), format!("return {{ case: {case}, value: {value} }};")]);
            let check = self.check(payload, &at, "end", &step);
            checks.push([vec![enter.into()], check, vec!["break;".into()]].concat());
        }
        let index = format!("tw.readVariant(r, at, end, {})", layout.variants.len());
        for (helper, cases) in [(Helper::Read, reads), (Helper::Check, checks)] {
            code.function(&self.signature(helper, ty.ty), |code| {
                switch(code, layout, &index, cases)
            });
        }
    }

    fn view_variant(&self, code: &mut Code, ty: &Type<'s>, layout: &Enum<'s>) {
        let cases = layout.variants.iter().map(|&variant| {
            let view = |payload| self.view(payload, "bytes", &at(layout.index_len), "end");
            let value =
                variant.ty().map_or_else(String::new, |it| format!(", value: {}", view(it)));
            vec![format!("return {{ case: {}{value} }};", self.case(ty, variant))]
        });
        let mut payloads = layout.variants.iter().filter_map(|variant| variant.ty());
        let needs_end = payloads.any(|payload| payload.size().is_none());
        code.bare_function(&self.view_signature(ty), |code| {
            // Callers pass the end of every variable-size value.
            code.lines((!needs_end).then_some("void end;"));
            switch(code, layout, peek_index(layout), cases.collect());
        });
    }
}
