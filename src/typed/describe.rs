//! Generated types as data, for the walk that words an error.

use super::Type;
use crate::wire::walk::{Form, Layout};

/// A function, so that a recursive type's description stays finite.
pub(super) type Describe = fn() -> Description;

/// One level of a type.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    size: Option<usize>,
    form: Form<Describe>,
    members: &'static [Member],
}

impl Description {
    pub(super) fn of<T: Type>(form: Form<Describe>) -> Self {
        Self { size: T::SIZE, form, members: &[] }
    }

    /// Describes the tuple `T`.
    pub fn tuple<T: Type>(members: &'static [Member]) -> Self {
        Self { members, ..Self::of::<T>(Form::Tuple { fields: members.len() }) }
    }

    /// Describes the enum `T`.
    pub fn variants<T: Type>(members: &'static [Member]) -> Self {
        Self { members, ..Self::of::<T>(Form::Enum { variants: members.len() }) }
    }
}

/// A field or variant.
#[derive(Clone, Copy, Debug)]
pub struct Member(&'static str, Option<Describe>);

impl Member {
    /// Describes a field, or a variant with a payload.
    pub const fn of<T: Type>(name: &'static str) -> Self {
        Self(name, Some(T::describe))
    }

    /// Describes a variant without a payload.
    pub const fn bare(name: &'static str) -> Self {
        Self(name, None)
    }
}

impl Layout for Describe {
    fn size(self) -> Option<usize> {
        self().size
    }

    fn form(self) -> Form<Self> {
        self().form
    }

    fn member(&self, index: usize) -> (&str, Option<Self>) {
        let Member(name, describe) = self().members[index];
        (name, describe)
    }
}
