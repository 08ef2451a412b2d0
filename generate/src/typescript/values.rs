//! The code that writes, reads, checks or views one value where it lies.
//!
//! It stands in the function of the tuple, list, map or enum that holds the value. There, `depth`
//! is the holder's. A `step` is the expression that names the value in the path of an error.

use tuplewire::dynamic::{TypeKind, TypeRef};

use super::Module;
use super::code::{Sum, depth};
use super::containers::Helper;

/// Returns the schema's name for the type of a number, and the name that `DataView` has for it.
fn number(ty: TypeRef<'_>) -> Option<(&'static str, &'static str)> {
    Some(match ty.kind() {
        TypeKind::U8 => ("u8", "Uint8"),
        TypeKind::U16 => ("u16", "Uint16"),
        TypeKind::U32 => ("u32", "Uint32"),
        TypeKind::U64 => ("u64", "BigUint64"),
        TypeKind::I8 => ("i8", "Int8"),
        TypeKind::I16 => ("i16", "Int16"),
        TypeKind::I32 | TypeKind::Date => ("i32", "Int32"),
        TypeKind::I64 | TypeKind::Timestamp(_) | TypeKind::Duration(_) => ("i64", "BigInt64"),
        TypeKind::F32 => ("f32", "Float32"),
        TypeKind::F64 => ("f64", "Float64"),
        _ => return None,
    })
}

/// Returns the last argument of a call of `DataView`.
fn little_endian(ty: TypeRef<'_>) -> &'static str {
    if ty.size() == Some(1) { "" } else { ", true" }
}

/// Returns the value of `ty` that a stored number stands for.
fn from_number(ty: TypeRef<'_>, number: String) -> String {
    match ty.kind() {
        TypeKind::Date => format!("new tw.CalendarDate({number})"),
        TypeKind::Timestamp(unit) => format!("new tw.Timestamp({number}, \"{unit}\")"),
        TypeKind::Duration(unit) => format!("new tw.Duration({number}, \"{unit}\")"),
        _ => number,
    }
}

/// Returns the statement that refuses `value` unless it is a number of the type with this name.
fn check_number(math: &str, name: &str, value: &str, step: &str) -> String {
    let article = if name.starts_with('u') { "a" } else { "an" };
    let mut fault = format!("tw.misfit(\"{article} {name}\", {value}, {step})");
    let is_changed = match name {
        "u8" => format!(" || ({value} & 0xff) !== {value}"),
        "u16" => format!(" || ({value} & 0xffff) !== {value}"),
        "u32" => format!(" || {value} >>> 0 !== {value}"),
        "i8" => format!(" || ({value} << 24) >> 24 !== {value}"),
        "i16" => format!(" || ({value} << 16) >> 16 !== {value}"),
        "i32" => format!(" || ({value} | 0) !== {value}"),
        "f32" => {
            fault = format!("tw.notF32({value}, {step})");
            format!(" || ({math}.fround({value}) !== {value} && {value} === {value})")
        }
        _ => String::new(),
    };
    format!("if (typeof {value} !== \"number\"{is_changed}) throw {fault};")
}

/// Returns the statements that set `size` bytes to zero.
fn put_zeros(data: &str, at: &Sum, size: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut done = 0;
    while done < size {
        let width = 1 << (size - done).min(4).ilog2();
        let order = if width == 1 { "" } else { ", true" };
        lines.push(format!("{data}.setUint{}({}, 0{order});", 8 * width, at + done));
        done += width;
    }
    lines
}

/// Returns the test that an optional has a value. `!= null` would branch on the value's kind too.
fn is_given(value: &str) -> String {
    format!("{value} !== null && {value} !== undefined")
}

/// Returns an `if` statement.
pub(super) fn when(condition: &str, body: Vec<String>) -> Vec<String> {
    [vec![format!("if ({condition}) {{")], body, vec!["}".into()]].concat()
}

impl<'s> Module<'_, 's> {
    /// Returns the statement that checks the `value` of a tuple, or of an enum with payloads.
    pub(super) fn check_object(&self) -> String {
        let is_array = format!("{}.isArray(value)", self.names.global("Array"));
        let is_other = format!("typeof value !== \"object\" || value === null || {is_array}");
        format!("if ({is_other}) throw tw.misfit(\"an object\", value, \"\");")
    }

    /// Returns the statements that put a fixed-size `value` into `data`, which has room for it.
    /// They mention `value` several times, so it is the name of a constant.
    pub(super) fn put(
        &self,
        ty: TypeRef<'s>,
        (data, at): (&str, &Sum),
        value: &str,
        step: &str,
    ) -> Vec<String> {
        let place = format!("{data}, {at}, {value}");
        vec![match ty.kind() {
            TypeKind::Bool => {
                // Unlike `typeof`, this takes the same branch for both values.
                let is_neither = format!("+({value} === true) === +({value} === false)");
                return vec![
                    format!("if ({is_neither}) throw tw.misfit(\"a boolean\", {value}, {step});"),
                    format!("{data}.setUint8({at}, +({value} === true));"),
                ];
            }
            TypeKind::U64 => format!("tw.putU64({place}, {step});"),
            TypeKind::I64 => format!("tw.putI64({place}, {step});"),
            TypeKind::Date => format!("tw.putDate({place}, {step});"),
            TypeKind::Timestamp(unit) => format!("tw.putTimestamp({place}, \"{unit}\", {step});"),
            TypeKind::Duration(unit) => format!("tw.putDuration({place}, \"{unit}\", {step});"),
            TypeKind::Uuid => format!("tw.putUuid({place}, {step});"),
            TypeKind::Decimal { precision, scale } => {
                format!("tw.putDecimal({place}, {precision}, {scale}, {step});")
            }
            TypeKind::Optional(inner) => {
                let branches = [
                    vec![format!("{data}.setUint8({at}, 1);")],
                    self.put(inner, (data, &(at + 1)), value, step),
                    vec!["} else {".into()],
                    put_zeros(data, at, ty.size().unwrap_or(0)),
                ];
                return when(&is_given(value), branches.concat());
            }
            _ => match number(ty) {
                Some((name, class)) => {
                    // Without this, V8 converts an integer to a float and back.
                    let as_integer = if name.starts_with('f') { "" } else { " | 0" };
                    return vec![
                        check_number(&self.names.global("Math"), name, value, step),
                        format!(
                            "{data}.set{class}({at}, {value}{as_integer}{});",
                            little_endian(ty)
                        ),
                    ];
                }
                None => format!("{}({place}, {step});", self.function(Helper::Write, ty)),
            },
        }]
    }

    /// Returns the statements that write `value` at the variable `end`, and move that past it.
    pub(super) fn append(&self, ty: TypeRef<'s>, value: &str, step: &str) -> Vec<String> {
        if let Some(size) = ty.size() {
            let levels = self.levels(ty);
            let enter = (levels > 0).then(|| format!("w.enter({}, {step});", depth(levels)));
            let data = format!("w.reserve(end + {size})");
            let put = self.put(ty, (&data, &Sum::of("end")), value, step);
            return enter.into_iter().chain(put).chain([format!("end += {size};")]).collect();
        }
        let TypeKind::Optional(inner) = ty.kind() else {
            return vec![format!("end = {};", self.write(ty, "end", value, step))];
        };
        let body = match inner.size() {
            None => vec![format!("end = {};", self.write(inner, "w.some(end)", value, step))],
            Some(_) => {
                [vec!["end = w.some(end);".into()], self.append(inner, value, step)].concat()
            }
        };
        when(&is_given(value), body)
    }

    /// Returns the call that writes a variable-size value which is not optional.
    fn write(&self, ty: TypeRef<'s>, at: &str, value: &str, step: &str) -> String {
        match ty.kind() {
            TypeKind::String => format!("w.string({at}, {value}, {step})"),
            TypeKind::Bytes => format!("tw.writeBytes(w, {at}, {value}, {step})"),
            _ => {
                let function = self.function(Helper::Write, ty);
                format!("{function}(w, {at}, {value}, {}, {step})", depth(1))
            }
        }
    }

    /// Returns the expression that checks and reads a fixed-size value.
    pub(super) fn read_fixed(&self, ty: TypeRef<'s>, at: &Sum, step: &str) -> String {
        if let Some((name, class)) = number(ty) {
            let stored = match name {
                "u64" | "i64" => format!("tw.read{}(r.data, {at})", name.to_uppercase()),
                _ => format!("r.data.get{class}({at}{})", little_endian(ty)),
            };
            return from_number(ty, stored);
        }
        match ty.kind() {
            TypeKind::Bool => {
                format!("tw.BOOLS[r.data.getUint8({at})] ?? tw.notBool(r, {at}, {step})")
            }
            TypeKind::Uuid => format!("tw.peekUuid(r.bytes, {at})"),
            TypeKind::Decimal { precision, scale } => {
                format!("tw.readDecimal(r, {at}, {precision}, {scale}, {step})")
            }
            TypeKind::Optional(inner) => {
                let value = self.read_fixed(inner, &(at + 1), step);
                let is_bool = matches!(inner.kind(), TypeKind::Bool);
                let value = if is_bool { format!("({value})") } else { value };
                format!("{} ? {value} : null", is_present(ty, at, step))
            }
            _ if self.is_plain(ty) && !self.is_imported(ty) => {
                format!("{}(r, {at})", self.function(Helper::Read, ty))
            }
            _ => format!("{}(r, {at}, {step})", self.function(Helper::Read, ty)),
        }
    }

    fn is_imported(&self, ty: TypeRef<'s>) -> bool {
        ty.name().is_some() && self.model.get(ty).home.is_some()
    }

    /// Returns the expression that checks and reads a value of any type, given its bounds.
    pub(super) fn read(&self, ty: TypeRef<'s>, at: &Sum, end: &str, step: &str) -> String {
        if let Some(size) = ty.size() {
            return self.read_fixed(ty, &self.sized(ty, (at, end), size, step), step);
        }
        match ty.kind() {
            TypeKind::String => format!("r.string({at}, {end}, {step})"),
            TypeKind::Bytes => format!("r.bytes.slice({at}, {end})"),
            TypeKind::Optional(inner) => {
                let value = self.read(inner, &(at + 1), end, step);
                format!("r.some({at}, {end}, {step}) ? {value} : null")
            }
            _ => {
                let function = self.function(Helper::Read, ty);
                format!("{function}(r, {at}, {end}, {}, {step})", depth(1))
            }
        }
    }

    /// Returns the call that checks the bounds of a fixed-size value, and gives its start.
    fn sized(&self, ty: TypeRef<'s>, (at, end): (&Sum, &str), size: usize, step: &str) -> Sum {
        Sum::of(format!("r.fixed({at}, {end}, {size}, {}, {step})", depth(self.levels(ty))))
    }

    /// Returns the statements that check a fixed-size value, if it needs any.
    pub(super) fn check_fixed(&self, ty: TypeRef<'s>, at: &Sum, step: &str) -> Vec<String> {
        vec![match ty.kind() {
            _ if self.is_plain(ty) => return Vec::new(),
            TypeKind::Bool => {
                format!("if (r.data.getUint8({at}) > 1) tw.notBool(r, {at}, {step});")
            }
            TypeKind::Decimal { precision, .. } => {
                format!("tw.checkDecimal(r, {at}, {precision}, {step});")
            }
            TypeKind::Optional(inner) if self.is_plain(inner) && inner.size() <= Some(8) => {
                format!("if ({}) {};", is_bad_optional(inner, at), is_present(ty, at, step))
            }
            TypeKind::Enum if ty.size() == Some(1) => {
                let is_bad = format!("r.data.getUint8({at}) >= {}", ty.members().count());
                format!("if ({is_bad}) {}(r, {at}, {step});", self.function(Helper::Check, ty))
            }
            TypeKind::Optional(inner) => {
                let checks = self.check_fixed(inner, &(at + 1), step);
                return check_optional(&is_present(ty, at, step), checks);
            }
            _ => format!("{}(r, {at}, {step});", self.function(Helper::Check, ty)),
        }]
    }

    /// Returns the statements that check a value of any type, given its bounds.
    pub(super) fn check(&self, ty: TypeRef<'s>, at: &Sum, end: &str, step: &str) -> Vec<String> {
        if let Some(size) = ty.size() {
            let sized = format!("{};", self.sized(ty, (at, end), size, step));
            return [vec![sized], self.check_fixed(ty, at, step)].concat();
        }
        vec![match ty.kind() {
            TypeKind::String => format!("r.checkString({at}, {end}, {step});"),
            TypeKind::Bytes => return Vec::new(),
            TypeKind::Optional(inner) => {
                let checks = self.check(inner, &(at + 1), end, step);
                return check_optional(&format!("r.some({at}, {end}, {step})"), checks);
            }
            _ => {
                let function = self.function(Helper::Check, ty);
                format!("{function}(r, {at}, {end}, {}, {step});", depth(1))
            }
        }]
    }

    /// Returns the expression that reads a valid value in place. A fixed-size one ignores `end`.
    pub(super) fn view(&self, ty: TypeRef<'s>, bytes: &str, at: &Sum, end: &str) -> String {
        if let Some((name, _)) = number(ty) {
            return from_number(ty, format!("tw.peek{}({bytes}, {at})", name.to_uppercase()));
        }
        let bounds = match (ty.kind(), ty.size()) {
            (TypeKind::Array(..), Some(size)) => format!("{bytes}, {at}, {}", at + size),
            (_, Some(_)) => format!("{bytes}, {at}"),
            (_, None) => format!("{bytes}, {at}, {end}"),
        };
        match ty.kind() {
            TypeKind::Bool => format!("tw.peekBool({bounds})"),
            TypeKind::Uuid => format!("tw.peekUuid({bounds})"),
            TypeKind::String => format!("tw.peekString({bounds})"),
            TypeKind::Bytes => format!("{bytes}.subarray({at}, {end})"),
            TypeKind::Decimal { precision, scale } => {
                format!("tw.peekDecimal({bounds}, {precision}, {scale})")
            }
            TypeKind::Optional(inner) => {
                let value = self.view(inner, bytes, &(at + 1), end);
                match ty.size() {
                    Some(_) => format!("tw.peekBool({bounds}) ? {value} : null"),
                    None => format!("{at} < {end} ? {value} : null"),
                }
            }
            TypeKind::List(inner) | TypeKind::Array(inner, _) => {
                let size = inner.size().unwrap_or(0);
                format!("new tw.ListView({bounds}, {size}, {})", self.viewer(inner))
            }
            TypeKind::Map(key, value) => {
                let layout = self.function(Helper::Layout, ty);
                let (key, value) = (self.viewer(key), self.viewer(value));
                format!("new tw.MapView({bounds}, {layout}, {key}, {value})")
            }
            TypeKind::Tuple if !self.is_imported(ty) => {
                format!("new {}({bounds})", self.names.view(self.model.get(ty)))
            }
            _ => format!("{}({bounds})", self.names.function("view", self.model.get(ty))),
        }
    }

    /// Returns a function that reads a value of `ty` in place.
    pub(super) fn viewer(&self, ty: TypeRef<'s>) -> String {
        let parameters = if ty.size().is_some() { "(bytes, at)" } else { "(bytes, at, end)" };
        let body = self.view(ty, "bytes", &Sum::of("at"), "end");
        let is_name =
            |it: &&str| it.chars().all(|it| it.is_ascii_alphanumeric() || "_$.".contains(it));
        match body.strip_suffix(parameters).filter(is_name).filter(|_| !self.is_imported(ty)) {
            Some(function) => function.to_owned(),
            None if matches!(ty.kind(), TypeKind::Optional(_)) => {
                format!("{parameters} => ({body})")
            }
            None => format!("{parameters} => {body}"),
        }
    }
}

/// Returns the test that an optional of this plain type is neither present nor all zeros. It takes
/// the same branches for both.
fn is_bad_optional(inner: TypeRef<'_>, at: &Sum) -> String {
    let (presence, size) = (format!("r.data.getUint8({at})"), inner.size().unwrap_or(0));
    let (bits, order) = (8 * size.min(4), little_endian(inner));
    let words = (1..=size).step_by(4).map(|offset| {
        format!(" || ({presence} - 1) & r.data.getInt{bits}({}{order})", at + offset)
    });
    [format!("{presence} > 1")].into_iter().chain(words).collect()
}

fn is_present(ty: TypeRef<'_>, at: &Sum, step: &str) -> String {
    format!("tw.presence(r, {at}, {}, {step})", ty.size().unwrap_or(0))
}

/// Returns the statements that call `has_value`, which checks too, and then run any `checks`.
fn check_optional(has_value: &str, checks: Vec<String>) -> Vec<String> {
    if checks.is_empty() { vec![format!("{has_value};")] } else { when(has_value, checks) }
}
