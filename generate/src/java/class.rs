//! One file in the making: its imports and constants, and what the classes of all types have.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use tuplewire::dynamic::{MemberRef, TypeKind};

use super::folder::{MARK, Use};
use super::names::{Names, TypeNames, nested_classes};
use super::text::{getter, html, indented, javadoc, literal, literals};
use crate::layout::{Field, innermost, member_types};
use crate::model::Type;

/// What a simple name would mean in a class instead of an import: the constant that each has, and
/// the class that an enum inherits since Java 12.
const HIDING: [&str; 2] = ["TYPE", "EnumDesc"];

pub struct Class<'a> {
    pub described: &'a Type<'a>,
    pub names: &'a Names<'a>,
    pub own: &'a TypeNames,
    /// The class that each simple name stands for.
    imports: RefCell<BTreeMap<String, String>>,
    /// The expression and the type of each constant of `Parts$`, with those that it uses before it.
    constants: RefCell<IndexMap<String, String>>,
    /// What follows the name of each method of `Parts$`, and the type of its result.
    methods: RefCell<IndexMap<String, String>>,
}

impl<'a> Class<'a> {
    pub fn new(described: &'a Type<'a>, names: &'a Names<'a>) -> Self {
        let own = names.get(described.ty);
        let imports = RefCell::new([(own.class.clone(), own.qualified())].into());
        let (constants, methods) = Default::default();
        Self { described, names, own, imports, constants, methods }
    }

    /// Returns the simple name of a class if that is still free in this file, and else its full one.
    pub fn import(&self, qualified: &str) -> String {
        let simple = qualified.rsplit('.').next().unwrap_or(qualified);
        let hidden =
            HIDING.contains(&simple) || nested_classes(self.described.ty).contains(&simple);
        let mut imports = self.imports.borrow_mut();
        match !hidden && imports.entry(simple.into()).or_insert(qualified.into()) == qualified {
            true => simple.into(),
            false => qualified.into(),
        }
    }

    pub fn runtime(&self, class: &str) -> String {
        self.import(&format!("tuplewire.internal.v1.{class}"))
    }

    pub fn lang(&self, class: &str) -> String {
        self.import(&format!("java.lang.{class}"))
    }

    /// Returns the name of a constant with the value of `expression`.
    pub fn constant(&self, java_type: String, expression: String) -> String {
        format!("Parts$.${}", self.constants.borrow_mut().insert_full(expression, java_type).0)
    }

    /// Returns the name of a method that reads, given its parameters and body as its `definition`.
    pub fn reader(&self, result: String, definition: String) -> String {
        format!("Parts$.read${}", self.methods.borrow_mut().insert_full(definition, result).0)
    }

    pub fn layout_count(&self) -> usize {
        self.constants.borrow().values().filter(|java| !java.ends_with("[]")).count()
    }

    /// Returns an expression for a text of any length.
    pub fn string(&self, text: &str) -> String {
        match &literals(text)[..] {
            [] | [_] => literal(text),
            parts => format!("{}.join(\n\t{})", self.runtime("Text"), parts.join(",\n\t")),
        }
    }

    /// Returns the whole file, given the code of its class.
    pub fn file(&self, code: &str) -> String {
        let package = &self.own.package;
        let imports = self.imports.borrow();
        let is_needed = |(simple, qualified): &(&String, &String)| {
            let (home, _) = qualified.rsplit_once('.').unwrap_or_default();
            let is_hidden = || self.names.is_generated(&format!("{package}.{simple}"));
            home != package && (home != "java.lang" || is_hidden())
        };
        let mut lines: Vec<_> = imports
            .iter()
            .filter(is_needed)
            .map(|(_, class)| format!("import {class};\n"))
            .collect();
        lines.sort();
        indented(&format!("{MARK}\npackage {package};\n\n{}\n{code}", lines.concat()))
    }

    /// Returns the class's comment and declaration, up to its opening brace.
    pub fn head(&self, kind: &str) -> String {
        let ty = self.described.ty;
        let word = if matches!(ty.kind(), TypeKind::Tuple) { "tuple" } else { "enum" };
        let ours = format!("The {word} <code>{}</code>.", self.described.name());
        let (generated, fingerprint) =
            (self.runtime("Generated"), self.described.schema.fingerprint());
        let inherits = match kind {
            "enum" => format!("implements {}", self.import("tuplewire.Message")),
            _ => format!("extends {}", self.runtime("ValueBase")),
        };
        // The compiler shows the line of an error, and so this comment.
        format!(
            "{}@{generated}(fingerprint = 0x{fingerprint}L,
            \tversion = {generated}.VERSION_4) // If this fails to compile, generate the class again.
            @{}({{\"deprecation\", \"serial\"}})
            public {kind} {} {inherits} {{",
            javadoc(ty.doc(), &ours, ty.is_deprecated()),
            self.lang("SuppressWarnings"),
            self.own.class,
        )
    }

    /// Returns the comment of a method or constant for `member`, which starts with `verb`.
    pub fn member_doc(&self, member: MemberRef<'_>, verb: &str) -> String {
        let ty = member.ty().map(|ty| format!(": {ty}")).unwrap_or_default();
        let mut ours = format!("{verb} <code>{}</code>.", html(&format!("{}{ty}", member.name())));
        match member.ty().map(|ty| ty.kind()) {
            Some(TypeKind::Optional(_)) => ours += " It may be null.",
            Some(TypeKind::U64) => ours += " The <code>long</code> is unsigned.",
            _ => {}
        }
        javadoc(member.doc(), &ours, member.is_deprecated())
    }

    /// Returns the name of a field's accessor. The Java field that holds it has a `_` after that.
    pub fn accessor(&self, field: &Field<'_>) -> &'a str {
        &self.own.members[field.member.index()]
    }

    /// Returns the statements that check the class of each other type that a member mentions. Those
    /// classes check the types that they use in turn, before any value can reach them.
    pub fn checks(&self) -> String {
        let others = member_types(self.described.ty)
            .map(innermost)
            .filter(|ty| ty.name().is_some_and(|name| name != self.described.name()));
        let uses: BTreeSet<_> = others.map(|ty| Use::of(self.names.get(ty))).collect();
        uses.iter().map(Use::statement).collect()
    }

    /// Returns the constant `TYPE`, which is made of `layout` and has views of the class `view`.
    pub fn type_constant(&self, layout: &str, view: &str) -> String {
        format!(
            "/** This type's name, fingerprint and limits, and all the ways to pack and read it. */
            public static final {}<{}, {view}> TYPE = {layout}.type();",
            self.import("tuplewire.MessageType"),
            self.own.class,
        )
    }

    /// Returns the methods that pack and read whole blobs.
    pub fn blob_methods(&self, view: &str) -> String {
        let (class, overrides) = (&self.own.class, self.lang("Override"));
        let [list, collection, buffer, message_type] = [
            "java.util.List",
            "java.util.Collection",
            "java.nio.ByteBuffer",
            "tuplewire.MessageType",
        ]
        .map(|class| self.import(class));
        let readers = [
            ("unpack", class.clone(), "a blob of one value and copies the value out of it"),
            ("unpackBatch", format!("{list}<{class}>"), "a blob and copies all its values"),
            ("view", view.into(), "a blob of one value, to read it in place"),
            ("views", format!("{list}<{view}>"), "a blob, to read all its values in place"),
        ];
        let mut code = String::new();
        for (method, result, what) in readers.iter().take(if view == class { 2 } else { 4 }) {
            for blob in ["byte[]", &buffer] {
                let signature = format!("public static {result} {method}({blob} blob)");
                let reader = getter(&signature, &format!("TYPE.{method}(blob)"));
                code += &format!("/** Validates {what}. */\n{reader}\n\n");
            }
        }
        format!(
            "{code}/** Returns one blob that holds all the values. */
            public static byte[] packBatch({collection}<{class}> values) {{ return TYPE.packBatch(values); }}

            @{overrides}
            public byte[] pack() {{ return TYPE.pack(this); }}

            @{overrides}
            public {message_type}<{class}, {view}> messageType() {{ return TYPE; }}"
        )
    }

    /// Returns the class `View`, which has these `accessors`.
    pub fn view(&self, accessors: &str) -> String {
        format!(
            "/** A value that is read in place. Its blob must not change while it is in use. */
            public static final class View extends {} {{
                private View({} bytes, int from, int to) {{ super(bytes, from, to); }}

                {accessors}

                @{}
                public {} unpack() {{ return CODEC$.copy(bytes, from, to); }}
            }}",
            self.runtime("ViewBase"),
            self.lang("Object"),
            self.lang("Override"),
            self.own.class,
        )
    }

    /// Returns the methods that every class `Codec$` has.
    pub fn codec_methods(&self) -> String {
        format!(
            "@{overrides} protected void ifThisIsMissingGenerateTheClassAgain() {{}}

            @{overrides}
            public View view({} bytes, int from, int to) {{ return new View(bytes, from, to); }}",
            self.lang("Object"),
            overrides = self.lang("Override"),
        )
    }

    /// Returns the class that holds each `constant` and `reader`, so it must be made last.
    ///
    /// It is initialised at its first use, and not with its owner, so types may refer to each other.
    pub fn constants(&self) -> String {
        let constants: String = (self.constants.borrow().iter().enumerate())
            .map(|(index, (value, java))| format!("static final {java} ${index} = {value};\n"))
            .collect();
        let methods: String = (self.methods.borrow().iter().enumerate())
            .map(|(index, (rest, result))| format!("\nstatic {result} read${index}{rest}\n"))
            .collect();
        match constants.is_empty() {
            true => constants,
            false => format!("private static final class Parts$ {{\n{constants}{methods}}}"),
        }
    }
}
