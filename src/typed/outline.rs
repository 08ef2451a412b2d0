//! A schema type as constant data, from which a derived type's text is written while compiling.

use crate::wire::raw::Link;

/// A schema type.
#[derive(Clone, Copy, Debug)]
pub enum Outline {
    /// A built-in type that is spelt in one way, such as `u8` or `timestamp<ms>`.
    Word(&'static str),
    /// A decimal's precision and scale.
    Decimal(u8, u8),
    /// `T?`.
    Optional(&'static Outline),
    /// `list<T>`.
    List(&'static Outline),
    /// `array<T,N>`.
    Array(&'static Outline, usize),
    /// `map<K,V>`.
    Map(&'static Outline, &'static Outline),
    /// A type from a schema file.
    Generated(&'static Text),
    /// A derived type.
    Derived(Link<Declaration>),
}

/// A type from a schema file, with all that it reaches.
#[derive(Debug)]
#[cfg_attr(not(feature = "derive"), allow(dead_code, reason = "only the derive reads it"))]
pub struct Text {
    pub(crate) name: &'static str,
    pub(crate) canonical: &'static str,
    pub(crate) annotated: &'static str,
    pub(crate) levels: u32,
}

/// A derived tuple or enum.
#[derive(Debug)]
pub struct Declaration {
    /// The doc comment and the annotations, as a schema file spells them.
    pub before: &'static str,
    /// Whether it is an enum.
    pub is_enum: bool,
    /// The full name.
    pub name: &'static str,
    /// Where it stands in the program, which tells apart two types of one name.
    pub site: &'static str,
    /// The fields or variants.
    pub members: &'static [Line],
}

/// A field or variant of a derived type. All its text is spelt as in a schema file.
#[derive(Debug)]
pub struct Line {
    /// The doc comment and the annotations.
    pub before: &'static str,
    /// The name.
    pub name: &'static str,
    /// The type, unless it is a variant without a payload.
    pub outline: Option<Outline>,
    /// `=` and the default, or nothing.
    pub after: &'static str,
}
