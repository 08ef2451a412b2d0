//! The straight lines that check, read, write and measure a tuple.
//!
//! Each statement calls a static method or a constant layout, so the JVM needs no profile to know
//! its target.

use std::fmt;

use heck::ToUpperCamelCase;
use tuplewire::codegen::layout::is_plain;
use tuplewire::dynamic::{Position, TypeKind, TypeRef};

use super::class::Class;
use super::identity::identity;
use super::methods::{Body, Split};
use super::text::block;
use super::types::primitive;
use crate::layout::{Field, Tuple};

/// An index of the bytes: a variable of the generated code, plus a constant.
#[derive(Clone)]
struct Index(String, usize);

impl Index {
    fn plus(&self, more: usize) -> Self {
        Self(self.0.clone(), self.1 + more)
    }
}

impl fmt::Display for Index {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self(base, 0) => write!(out, "{base}"),
            Self(base, offset) => write!(out, "{base} + {offset}"),
        }
    }
}

/// The bytes of one value, and the expression that is true if they are known to be ASCII.
struct Span {
    from: Index,
    to: Index,
    ascii: String,
}

impl Span {
    /// Returns what follows the presence byte of an optional.
    fn inside(&self) -> Self {
        Self { from: self.from.plus(1), to: self.to.clone(), ascii: self.ascii.clone() }
    }
}

fn variable_index(field: &Field<'_>) -> Option<usize> {
    match field.position {
        Position::Variable { index } => Some(index as usize),
        Position::Fixed { .. } => None,
    }
}

/// Returns what follows `check`, `read` and `write` in the methods of `Text`, if they take `ty`.
fn text_suffix(ty: TypeRef<'_>) -> Option<&'static str> {
    match ty.kind() {
        TypeKind::String => Some(""),
        TypeKind::Optional(inner) if matches!(inner.kind(), TypeKind::String) => Some("Optional"),
        _ => None,
    }
}

fn guarded(condition: &str, statement: &str) -> String {
    block(&format!("if ({condition})"), statement.trim_end()) + "\n"
}

/// Tells whether every value of the Java type is one of `ty`.
fn always_fits(ty: TypeRef<'_>) -> bool {
    match ty.kind() {
        TypeKind::U8 | TypeKind::U16 | TypeKind::U32 => false,
        TypeKind::Uuid => true,
        TypeKind::Enum => ty.size().is_some(),
        TypeKind::Optional(inner) => always_fits(inner),
        _ => primitive(ty).is_some(),
    }
}

pub struct Codec<'a> {
    class: &'a Class<'a>,
    layout: &'a Tuple<'a>,
    /// The fields in the order of their bytes.
    stored: Vec<Field<'a>>,
}

impl<'a> Codec<'a> {
    pub fn new(class: &'a Class<'a>, layout: &'a Tuple<'a>) -> Self {
        Self { class, layout, stored: layout.stored().copied().collect() }
    }

    /// Returns the class `Codec$`.
    pub fn generate(&self) -> String {
        let (class, name) = (self.class, &self.class.own.class);
        format!(
            "private static final class Codec$ extends {}<{name}, View> {{
                Codec$() {{
                    super({},\n\t{}, {});
                    {}}}

                {}

                {}

                @{overrides}
                public {name} read({} in, int from, int to, int depth) {{
                    return new {name}(in, in.bytes, from, to, in.enter(depth, from));
                }}

                {}
            }}",
            class.runtime("TupleLayout"),
            identity(class),
            class.described.ty.size().unwrap_or(0),
            class.described.is_plain,
            class.checks(),
            class.codec_methods(),
            self.check(),
            class.runtime("In"),
            self.writers(),
            overrides = class.lang("Override"),
        )
    }

    /// Returns the statements that check the table's entries for `fields`. Those for the fields
    /// before them have run.
    fn bounds(&self, fields: &[Field<'_>]) -> String {
        if self.layout.variable.is_empty() {
            return String::new();
        }
        let (tables, count) = (self.class.runtime("Tables"), self.layout.entries());
        let fixed = self.layout.fixed_len;
        let mut code = format!("int table = {tables}.checkStart(from, to, {fixed}, {count});\n");
        let indexes: Vec<_> = fields.iter().filter_map(variable_index).collect();
        if let Some(before) = indexes.first().and_then(|first| first.checked_sub(1)) {
            code +=
                &format!("int end{before} = {tables}.end(bytes, from, to, {count}, {before});\n");
        }
        for &index in indexes.iter().filter(|&&index| index < count) {
            code += &format!(
                "int end{index} = {tables}.checkEnd(bytes, from, to, {count}, {index}, {});\n",
                self.start(index)
            );
        }
        code
    }

    /// Returns the statements that test each run of texts among `fields` for ASCII.
    fn ascii_tests(&self, fields: &[Field<'_>]) -> String {
        let mut code = String::new();
        for index in fields.iter().filter_map(variable_index) {
            if let Some((first, last)) = self.run(index, fields).filter(|run| run.0 == index) {
                let (scan, from, to) =
                    (self.class.runtime("Scan"), self.start(first), self.end(last));
                code += &format!("boolean ascii{first} = {scan}.isAscii(bytes, {from}, {to});\n");
            }
        }
        code
    }

    /// Returns the first and last of the texts among `fields` that share a run with this one,
    /// unless it is alone.
    fn run(&self, index: usize, fields: &[Field<'_>]) -> Option<(usize, usize)> {
        let run = self.layout.text_run(index)?;
        let mut shared = fields.iter().filter_map(variable_index).filter(|it| run.contains(it));
        Some((shared.next()?, shared.next_back()?))
    }

    fn start(&self, index: usize) -> Index {
        match index.checked_sub(1) {
            Some(before) => self.end(before),
            None => Index("from".into(), self.layout.fixed_len),
        }
    }

    fn end(&self, index: usize) -> Index {
        let is_last = index == self.layout.entries();
        Index(if is_last { "table".into() } else { format!("end{index}") }, 0)
    }

    /// Returns where one of `fields` lies, in terms of the variables of their `bounds`.
    fn span(&self, field: &Field<'_>, fields: &[Field<'_>]) -> Span {
        match field.position {
            Position::Fixed { offset, size } => {
                let from = Index("from".into(), offset as usize);
                Span { to: from.plus(size as usize), from, ascii: "false".into() }
            }
            Position::Variable { index } => {
                let index = index as usize;
                let ascii = self.run(index, fields).map(|(first, _)| format!("ascii{first}"));
                let ascii = ascii.unwrap_or_else(|| "false".into());
                Span { from: self.start(index), to: self.end(index), ascii }
            }
        }
    }

    /// Returns the call that checks an optional's presence byte, and is true if a value follows.
    fn is_present(&self, optional: TypeRef<'_>, inner: TypeRef<'_>, span: &Span) -> String {
        let (optionals, Span { from, to, .. }) = (self.class.runtime("Optionals"), span);
        match (optional.size(), inner.size()) {
            (Some(size), _) => format!("{optionals}.checkScalar(bytes, {from}, {size})"),
            (None, Some(size)) => format!("{optionals}.check(bytes, {from}, {to}, {size})"),
            (None, None) => format!("{optionals}.check(bytes, {from}, {to})"),
        }
    }

    /// Wraps statements that note in `field` which one they are at, for the path of a fault.
    fn with_path(&self, statements: &str) -> String {
        let Some(first) = statements.lines().find(|line| line.starts_with("field = ")) else {
            return statements.into();
        };
        format!(
            "int {first}
            try {{
                {}}} catch ({} fault) {{
                throw within(field, fault);
            }}\n",
            statements.replacen(&format!("{first}\n"), "", 1),
            self.class.runtime("Fault")
        )
    }

    fn check(&self) -> String {
        let (object, overrides) = (self.class.lang("Object"), self.class.lang("Override"));
        let variables = [(&*object, "bytes"), ("int", "from"), ("int", "to"), ("int", "inner")];
        let split = Split { name: "check", variables: &variables, folds: false };
        let Body { statements, parts } = split.body(&self.stored, |fields| {
            let checks = fields.iter().filter_map(|field| {
                let check = self.check_value(field.ty, &self.span(field, fields))?;
                Some(format!("field = {};\n{check}", field.member.index()))
            });
            let checks = self.with_path(&checks.collect::<String>());
            self.check_empty() + &self.bounds(fields) + &self.ascii_tests(fields) + &checks
        });
        format!(
            "@{overrides}
            public void check({object} bytes, int from, int to, int depth) {{
                int inner = deeper(depth, from);
                {statements}}}{parts}"
        )
    }

    fn check_empty(&self) -> String {
        if self.stored.is_empty() {
            "Codec$.checkEmpty(bytes, from);\n".into()
        } else {
            String::new()
        }
    }

    fn check_value(&self, ty: TypeRef<'_>, span: &Span) -> Option<String> {
        let (class, Span { from, to, ascii }) = (self.class, span);
        if let Some(suffix) = text_suffix(ty) {
            let text = class.runtime("Text");
            return Some(format!("{text}.check{suffix}(bytes, {from}, {to}, {ascii});\n"));
        }
        // A tuple or an array is a level, so its depth is checked even if it is plain.
        let is_level = matches!(ty.kind(), TypeKind::Tuple | TypeKind::Array(..));
        Some(match ty.kind() {
            _ if !is_level && is_plain(ty) => return None,
            TypeKind::Bool => format!("{}.bool(bytes, {from});\n", class.runtime("Wire")),
            TypeKind::Optional(inner) => {
                let is_present = self.is_present(ty, inner, span);
                match self.check_value(inner, &span.inside()) {
                    Some(check) => guarded(&is_present, &check),
                    None => format!("{is_present};\n"),
                }
            }
            _ => format!("{}.check(bytes, {from}, {to}, inner);\n", class.layout(ty)),
        })
    }

    /// Returns the body of the constructor that validates a tuple as it copies it.
    pub fn read(&self, variables: &[(&str, &str)]) -> Body {
        Split { name: "read", variables, folds: false }.body(&self.stored, |fields| {
            let reads = fields.iter().map(|field| {
                let value = self.read_value(field.ty, &self.span(field, fields));
                format!("{}_ = {value};\n", self.class.accessor(field))
            });
            self.check_empty() + &self.bounds(fields) + &reads.collect::<String>()
        })
    }

    fn read_value(&self, ty: TypeRef<'_>, span: &Span) -> String {
        let (class, Span { from, to, .. }) = (self.class, span);
        match (ty.kind(), text_suffix(ty)) {
            (_, Some(suffix)) => {
                format!("{}.read{suffix}(in, bytes, {from}, {to})", class.runtime("Text"))
            }
            (TypeKind::Enum, _) if ty.size().is_some() => {
                let layout = class.runtime("EnumLayout");
                format!("{layout}.read({}, bytes, {from})", class.variants(ty))
            }
            (TypeKind::List(element) | TypeKind::Array(element, _), _)
                if matches!(element.kind(), TypeKind::Tuple) =>
            {
                format!("{}(in, {from}, {to}, in.enter(inner, {from}))", self.list_reader(element))
            }
            (TypeKind::Optional(inner), _) => {
                let value = self.read_value(inner, &span.inside());
                format!("{} ? {value} : null", self.is_present(ty, inner, span))
            }
            _ if primitive(ty).is_some() => {
                format!("{}.{ty}(bytes, {from})", class.runtime("Wire"))
            }
            _ => format!("{}.read(in, {from}, {to}, inner)", class.layout(ty)),
        }
    }

    /// Returns the name of a method that reads a list of the tuple `element`. In a loop of its own,
    /// the JVM can inline the reading of each.
    fn list_reader(&self, element: TypeRef<'_>) -> String {
        let (class, size) = (self.class, element.size().unwrap_or(0));
        let (input, reader) = (class.runtime("In"), class.runtime("ListReader"));
        let definition = format!(
            "({input} in, int from, int to, int depth) {{
                {reader} list = new {reader}(in, from, to, {size});
                while (list.next()) {{
                    list.add({}.read(in, list.start, list.end, depth));
                }}
                return list.values;
            }}",
            class.layout(element)
        );
        class.reader(class.lang("Object") + "[]", definition)
    }

    /// Returns the expression that reads a field of a valid tuple in place.
    pub fn view(&self, field: &Field<'_>) -> String {
        let count = self.layout.entries();
        let end = |index| match count {
            0 => "to".into(),
            _ if index == count => {
                format!("{}.start(from, to, {count})", self.class.runtime("Tables"))
            }
            _ => format!("{}.end(bytes, from, to, {count}, {index})", self.class.runtime("Tables")),
        };
        let Span { from, to, .. } = self.span(field, &[]);
        let range = match variable_index(field) {
            None if primitive(field.ty).is_some() => {
                return self.read_value(field.ty, &self.span(field, &[]));
            }
            None => format!("{from}, {to}"),
            Some(0) => format!("{from}, {}", end(0)),
            Some(index) => format!("{}, {}", end(index - 1), end(index)),
        };
        format!("{}.view(bytes, {range})", self.class.layout(field.ty))
    }

    /// Returns `put` for a fixed-size tuple, and `write` and `measure` for any other.
    fn writers(&self) -> String {
        let (class, name) = (self.class, &*self.class.own.class);
        let (object, overrides) = (class.lang("Object"), class.lang("Override"));
        let write = |target: &[(&str, &str)]| {
            let variables = [target, &[("int", "at"), (name, "value"), ("int", "inner")]].concat();
            let split = Split { name: "write", variables: &variables, folds: false };
            split.body(&self.stored, |fields| self.write_fields(fields))
        };
        if self.layout.variable.is_empty() {
            let Body { statements, parts } = write(&[(&object, "bytes")]);
            return format!(
                "@{overrides}
                public void put({object} bytes, int at, {name} value, int depth) {{
                    int inner = deeper(depth);
                    {statements}}}{parts}"
            );
        }
        let (out, tally) = (class.runtime("Out"), class.runtime("Tally"));
        let Body { statements, parts } = write(&[(&out, "out"), (&object, "bytes")]);
        let variables = [(&*tally, "tally"), (name, "value")];
        let split = Split { name: "measure", variables: &variables, folds: false };
        let measures = split.body(&self.layout.variable, |fields| {
            let measure = |field: &Field<'_>| {
                let (layout, name) = (class.layout(field.ty), class.accessor(field));
                format!("{layout}.measure(tally, value.{name}_);\n")
            };
            fields.iter().map(measure).collect()
        });
        let table = |target| match self.layout.entries() {
            0 => String::new(),
            count => format!("{target}.table(at, {count});\n"),
        };
        let fixed = self.layout.fixed_len;
        format!(
            "@{overrides}
            public void write({out} out, {name} value, int depth) {{
                int inner = deeper(depth);
                int at = out.room({fixed});
                {object} bytes = out.bytes();
                {statements}{}}}{parts}

            @{overrides}
            public void measure({tally} tally, {name} value) {{
                int at = tally.add({fixed});
                {}{}}}{}",
            table("out"),
            measures.statements,
            table("tally"),
            measures.parts,
        )
    }

    fn write_fields(&self, fields: &[Field<'_>]) -> String {
        if fields.is_empty() {
            return format!("{}.putI8(bytes, at, (byte) 0);\n", self.class.runtime("Wire"));
        }
        let mut code = String::new();
        for field in fields {
            if !always_fits(field.ty) {
                code += &format!("field = {};\n", field.member.index());
            }
            let value = format!("value.{}_", self.class.accessor(field));
            code += &match field.position {
                Position::Fixed { offset, .. } => {
                    self.put_value(field.ty, &Index("at".into(), offset as usize), &value)
                }
                Position::Variable { .. } => self.write_value(field.ty, &value),
            };
            if variable_index(field).is_some_and(|index| index < self.layout.entries()) {
                code += "out.mark();\n";
            }
        }
        self.with_path(&code)
    }

    fn put_value(&self, ty: TypeRef<'_>, at: &Index, value: &str) -> String {
        let class = self.class;
        match ty.kind() {
            TypeKind::Optional(inner) => {
                let (optionals, size) = (class.runtime("Optionals"), ty.size().unwrap_or(0));
                let is_present = format!("{optionals}.putScalar(bytes, {at}, {size}, {value})");
                guarded(&is_present, &self.put_value(inner, &at.plus(1), value))
            }
            _ if primitive(ty).is_some() => {
                let (wire, kind) = (class.runtime("Wire"), ty.to_string().to_upper_camel_case());
                format!("{wire}.put{kind}(bytes, {at}, {value});\n")
            }
            _ => format!("{}.put(bytes, {at}, {value}, inner);\n", class.layout(ty)),
        }
    }

    fn write_value(&self, ty: TypeRef<'_>, value: &str) -> String {
        let class = self.class;
        match (ty.kind(), text_suffix(ty)) {
            (_, Some(suffix)) => {
                format!("{}.write{suffix}(out, {value});\n", class.runtime("Text"))
            }
            (TypeKind::Optional(inner), _) => {
                let is_present = format!("{}.write(out, {value})", class.runtime("Optionals"));
                guarded(&is_present, &self.write_value(inner, value))
            }
            _ => format!("{}.write(out, {value}, inner);\n", class.layout(ty)),
        }
    }
}
