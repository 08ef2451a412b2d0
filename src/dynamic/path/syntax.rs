//! From the text of a path to the steps that find its value.

use super::Hop;
use crate::error::{Error, fail};
use crate::name::Shortened;
use crate::name::unquote;
use crate::schema::model::{Kind, Position, Ty};
use crate::schema::type_ref::TypeRef;
use crate::wire::rules;

/// The steps of a path, the levels that they enter, and the type at the end.
pub(super) struct Resolved {
    pub(super) steps: Vec<Hop>,
    pub(super) levels: u32,
    pub(super) ty: Ty,
}

pub(super) fn resolve(root: TypeRef<'_>, text: &str) -> Result<Resolved, Error> {
    let mut path = Resolved { steps: Vec::new(), levels: 0, ty: *root.ty };
    let mut rest = text.strip_prefix('.').unwrap_or(text);
    while !rest.is_empty() {
        let column = text.len() - rest.len();
        rest = path.step(root, rest).map_err(|why| {
            let column = text[..column].chars().count() + 1;
            fail!(Schema, "bad path `{}` in {root}, at character {column}: {why}", Shortened(text))
        })?;
    }
    Ok(path)
}

/// Splits off the longest start of `text` that `wanted` accepts.
fn split_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}

impl Resolved {
    /// Adds the step that `text` starts with, and returns the rest.
    fn step<'t>(&mut self, root: TypeRef<'_>, text: &'t str) -> Result<&'t str, String> {
        let outer = self.ty;
        if matches!(self.steps.last(), Some(Hop::Bare { .. })) {
            return Err("this variant has no payload".into());
        }
        if outer.is_optional() {
            self.steps.push(Hop::Present { size: outer.size() });
        }
        let ty = root.set.with(&outer).required();
        if let Some(inside) = text.strip_prefix('[') {
            let rest = self.subscript(ty, inside)?;
            self.levels += 1;
            return rest.strip_prefix(']').ok_or_else(|| "expected `]`".into());
        }
        let text = match text.strip_prefix('.') {
            _ if self.steps.is_empty() => text,
            Some(name) => name,
            None => return Err("expected `.` or `[`".into()),
        };
        let (name, rest) = match split_while(text, |c| c.is_ascii_alphanumeric() || c == '_') {
            _ if text.starts_with('"') => unquote(text)?,
            ("", _) => return Err("expected a name, as an identifier or in double quotes".into()),
            (name, rest) => (name.into(), rest),
        };
        self.member(ty, &name)?;
        Ok(rest)
    }

    fn member(&mut self, ty: TypeRef<'_>, name: &str) -> Result<(), String> {
        let Some(decl) = ty.decl() else {
            let hint =
                if ty.inner().is_some() { "; use `[…]` for an element or a key" } else { "" };
            return Err(format!("{ty} has no fields{hint}"));
        };
        let is_enum = matches!(ty.ty.kind, Kind::Enum(_));
        let index =
            crate::dynamic::writer::find(decl, if is_enum { "variant" } else { "field" }, name)
                .map_err(|error| error.to_string())?;
        let (member, variants) = (&decl.members[index], decl.members.len());
        if member.ty.kind == Kind::Bare {
            self.steps.push(Hop::Bare { index, variants });
            self.ty = *ty.ty;
            return Ok(());
        }
        self.steps.push(match member.position {
            _ if is_enum => Hop::Payload { index, variants },
            Position::Fixed { offset, size } => {
                Hop::Fixed { offset: offset as usize, size: size as usize, shape: decl.shape }
            }
            Position::Variable { index } => {
                Hop::Variable { index: index as usize, shape: decl.shape }
            }
        });
        (self.ty, self.levels) = (member.ty, self.levels + 1);
        Ok(())
    }

    fn subscript<'t>(&mut self, ty: TypeRef<'_>, text: &'t str) -> Result<&'t str, String> {
        let (digits, after_digits) = split_while(text, |c| c.is_ascii_digit() || c == '-');
        let (step, inner, rest) = match ty.ty.kind {
            Kind::List(element) | Kind::Array(element, _) => {
                let element = ty.set.ty(element);
                let index =
                    digits.parse().map_err(|_| format!("expected an index from 0 on for {ty}"))?;
                if matches!(ty.ty.kind, Kind::Array(_, len) if index >= len as usize) {
                    return Err(format!("{ty} has no element {index}"));
                }
                (
                    Hop::Element { index, size: element.size(), whole: ty.size() },
                    element,
                    after_digits,
                )
            }
            Kind::Map(entry) => {
                let ([key_ty, value_ty], entry) = (ty.key_and_value(entry), ty.set.decl(entry));
                let (key, rest) = match key_ty.ty.kind.integer_range() {
                    None if !text.starts_with('"') => {
                        return Err(format!("expected a key in double quotes for {ty}"));
                    }
                    None => unquote(text).map(|(key, rest)| (key.into_bytes(), rest))?,
                    Some((least, greatest)) => {
                        let number = digits
                            .parse()
                            .ok()
                            .filter(|number| (least.into()..=greatest.into()).contains(number));
                        let mut key = vec![0; key_ty.ty.fixed as usize];
                        rules::store(
                            &mut key,
                            number.ok_or_else(|| format!("expected a key of {key_ty} for {ty}"))?,
                        );
                        (key, after_digits)
                    }
                };
                (
                    Hop::Key { key: key.into(), entry: entry.entry(), order: entry.key_order() },
                    value_ty.ty,
                    rest,
                )
            }
            _ => return Err(format!("{ty} has no elements")),
        };
        self.steps.push(step);
        self.ty = *inner;
        Ok(rest)
    }
}
