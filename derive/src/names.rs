//! Rust names as schema names. These rules enter fingerprints, so they never change.

use proc_macro2::Span;
use syn::ext::IdentExt;
use syn::{Error, Ident, LitStr, Result};

use crate::options::Options;

const LONGEST_NAME: usize = 1024;
const BUILT_IN: &str = "bool u8 u16 u32 u64 i8 i16 i32 i64 f32 f64 uuid date timestamp duration \
                        decimal string bytes list array map";
const CASES: [&str; 8] = [
    "lowercase",
    "UPPERCASE",
    "PascalCase",
    "camelCase",
    "snake_case",
    "SCREAMING_SNAKE_CASE",
    "kebab-case",
    "SCREAMING-KEBAB-CASE",
];

/// A rule of `rename_all`. Each gives the name that serde's rule gives.
#[derive(Clone, Copy)]
pub struct Case(&'static str);

impl Case {
    pub fn parse(text: &LitStr) -> Result<Self> {
        let found = CASES.into_iter().find(|case| *case == text.value());
        found
            .map(Self)
            .ok_or_else(|| Error::new(text.span(), format!("expected one of {}", CASES.join(", "))))
    }

    /// Renames a field, which is taken to be in snake case, or a variant, in Pascal case.
    pub fn apply(self, name: &str, is_variant: bool) -> String {
        let (mut snake, mut pascal) = (name.to_owned(), name.to_owned());
        if is_variant {
            let breaks = |(at, c): (usize, char)| (at > 0 && c.is_uppercase()).then_some('_');
            let letters = name.char_indices().flat_map(|at| breaks(at).into_iter().chain([at.1]));
            snake = letters.collect::<String>().to_ascii_lowercase();
        } else {
            pascal = pascal_case(name);
        }
        match self.0 {
            "lowercase" if is_variant => name.to_ascii_lowercase(),
            "UPPERCASE" => name.to_ascii_uppercase(),
            "PascalCase" => pascal,
            "camelCase" => with_first(&pascal, char::to_ascii_lowercase),
            "SCREAMING_SNAKE_CASE" => snake.to_ascii_uppercase(),
            "kebab-case" => snake.replace('_', "-"),
            "SCREAMING-KEBAB-CASE" => snake.to_ascii_uppercase().replace('_', "-"),
            _ => snake,
        }
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().iter().map(change).chain(letters).collect()
}

fn pascal_case(name: &str) -> String {
    name.split('_').map(|word| with_first(word, char::to_ascii_uppercase)).collect()
}

fn is_identifier(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

/// Spells a field's or variant's name as the canonical text does.
pub fn spelt(name: &str) -> String {
    if is_identifier(name) { name.into() } else { quoted(name) }
}

pub fn check_member(name: &str, span: Span) -> Result<()> {
    if name.is_empty() || name.len() > LONGEST_NAME || name.contains(char::is_control) {
        let message = "expected a name of 1 to 1,024 bytes with no control characters";
        return Err(Error::new(span, message));
    }
    Ok(())
}

fn checked_type(name: String, span: Span) -> Result<String> {
    let problem = if !name.split('.').all(is_identifier) {
        "is not ASCII identifiers with dots between them"
    } else if name.len() > LONGEST_NAME {
        "is longer than 1,024 bytes"
    } else if BUILT_IN.split(' ').any(|word| word == name) {
        "is that of a built-in type"
    } else {
        return Ok(name);
    };
    let remedy = r#"choose another with `#[tuplewire(namespace = "…", rename = "…")]`"#;
    Err(Error::new(span, format!("the type name `{name}` {problem}; {remedy}")))
}

/// The names of a tuple or enum.
#[derive(Clone)]
pub struct TypeName {
    pub full: String,
    pub former: Vec<String>,
    /// The Rust name of the view, without `View`.
    stem: String,
    span: Span,
}

impl TypeName {
    pub fn of(ident: &Ident, options: &Options) -> Result<Self> {
        let (stem, span) = (ident.unraw().to_string(), ident.span());
        let prefix = options.namespace.as_ref().map(|name| name.value() + ".").unwrap_or_default();
        let own = options.rename.as_ref().map_or_else(|| stem.clone(), LitStr::value);
        let full = checked_type(format!("{prefix}{own}"), span)?;
        // As in a schema file, a former name is tried under the namespace and then as a full name.
        let mut former = Vec::new();
        for old in &options.was {
            for name in [format!("{prefix}{}", old.value()), old.value()] {
                let name = checked_type(name, old.span())?;
                former.extend((name != full && !former.contains(&name)).then_some(name));
            }
        }
        Ok(Self { full, former, stem, span })
    }

    /// Names the tuple that a member holds, or that a variant is. It follows each renaming of the
    /// owner and of the member, so that older blobs still migrate.
    pub fn inside(&self, rust: &str, member: &str, was: &[LitStr], span: Span) -> Result<Self> {
        let part = |name: &str| {
            let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            if is_identifier(&name) { name } else { format!("_{name}") }
        };
        let parts: Vec<_> =
            [part(member)].into_iter().chain(was.iter().map(|old| part(&old.value()))).collect();
        let mut names = Vec::new();
        for owner in [&self.full].into_iter().chain(&self.former) {
            for part in &parts {
                let name = checked_type(format!("{owner}.{part}"), span)?;
                names.extend((!names.contains(&name)).then_some(name));
            }
        }
        let stem = format!("{}{}", self.stem, pascal_case(rust));
        Ok(Self { full: names.remove(0), former: names, stem, span })
    }

    pub fn view(&self) -> Ident {
        Ident::new(&format!("{}View", self.stem), self.span)
    }

    pub fn rust(&self) -> Ident {
        Ident::new(&self.stem, self.span)
    }
}
