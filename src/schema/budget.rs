//! The limits of one load, which bound the memory that its schemas take.
//!
//! Text alone is no such bound: a few bytes can declare a map, or spread thousands of fields.
//! So a load also counts *parts*, each of which stands for about the same memory.

/// The most text in one load, as read and with names and spreads expanded.
pub(crate) const MAX_LOAD: usize = 64 << 20;

/// The most parts in one load.
pub(crate) const MAX_PARTS: usize = 1 << 21;

/// The parts of a field, a variant, a spread, a `?`, a `list`, an `array` or a name in an
/// annotation.
pub(crate) const SMALL: usize = 1;

/// The parts of an annotation or a default.
pub(crate) const MEDIUM: usize = 2;

/// The parts of a declaration, an import or a `map`, whose entry is a declaration too.
pub(crate) const LARGE: usize = 8;
