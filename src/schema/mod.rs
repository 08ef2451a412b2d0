//! The resolved model of a set of types: layout, canonical text and differences.
//!
//! Layout is computed here and nowhere else. Nothing here does I/O, and no walk
//! recurses from one declaration into another, since such chains have no limit.

pub(crate) mod budget;
mod canonical;
pub(crate) mod compile;
pub(crate) mod diagnostic;
pub(crate) mod diff;
pub(crate) mod draft;
pub(crate) mod graph;
pub(crate) mod model;
pub(crate) mod plan;
mod spread;
pub(crate) mod type_ref;

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use self::canonical::Digest;
pub(crate) use self::canonical::{FIRST_LINE, MAX_CANONICAL};
use self::model::{Decl, Id, TypeSet};
use self::type_ref::TypeRef;
use crate::error::{Error, fail};
use crate::fingerprint::Fingerprint;

/// One version of one named type, with all the types that it reaches.
///
/// It is cheap to clone, borrows nothing and can be shared between threads. Two
/// schemas are equal if their canonical texts are.
///
/// ```
/// let schema = tuplewire::Registry::from_text("tuple Point { x: i32, y: i32 }")?.schema("Point")?;
/// assert_eq!(schema.canonical(), "// tuplewire 1\ntuple Point{x:i32,y:i32}\n");
/// # Ok::<(), tuplewire::Error>(())
/// ```
#[derive(Clone)]
pub struct Schema {
    pub(crate) set: Arc<TypeSet>,
    pub(crate) id: Id,
    digest: Digest,
}

impl Schema {
    /// Computes the fingerprint, unless that was done before.
    pub(crate) fn new(set: &Arc<TypeSet>, id: Id) -> Result<Self, Error> {
        let digest = set.digest(id).ok_or_else(|| {
            let name = &set.decl(id).name;
            fail!(Schema, "the canonical text of `{name}` is longer than {MAX_CANONICAL} bytes")
        })?;
        Ok(Self { set: Arc::clone(set), id, digest })
    }

    /// Returns the full name, as in `market.Order`.
    #[inline]
    pub fn name(&self) -> &str {
        &self.decl().name
    }

    /// Returns the fingerprint that every blob of this schema carries.
    #[inline]
    pub fn fingerprint(&self) -> Fingerprint {
        self.digest.fingerprint()
    }

    /// Returns the canonical text, which is a schema file of its own.
    pub fn canonical(&self) -> String {
        self.set.canonical(self.id)
    }

    /// Returns the type, for a look at its fields or variants.
    #[inline]
    pub fn ty(&self) -> TypeRef<'_> {
        self.set.get(self.id)
    }

    #[inline]
    pub(crate) fn decl(&self) -> &Decl {
        self.set.decl(self.id)
    }

    /// Pretends that the fingerprint is `other`'s: a real collision takes hours to find.
    #[cfg(test)]
    pub(crate) fn colliding_with(mut self, other: &Self) -> Self {
        self.digest.0[..8].copy_from_slice(&other.digest.0[..8]);
        self
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Schema {}

impl Hash for Schema {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}

/// Shows `NAME@FINGERPRINT`, which [`Registry::schema`](crate::Registry::schema) accepts.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name(), self.fingerprint())
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({self})")
    }
}
