//! A tuple's operations, in the order and the few bytes that writing an object needs.

use crate::schema::model::{Id, Kind, Position};
use crate::schema::plan::Code;
use crate::schema::type_ref::TypeRef;

/// The steps that write the objects of one class.
#[derive(Debug)]
pub struct Packing {
    pub(super) id: Id,
    /// The least nesting depth of any value. It covers the fixed-size fields and the lists.
    pub(super) depth: u32,
    /// The size of the fixed-size fields, or `None` if the whole tuple has a fixed size.
    pub(super) head: Option<usize>,
    /// The number of entries in the tuple's table.
    pub(super) entries: usize,
    /// The bools, numbers and small enums. One loop writes them first.
    pub(super) scalars: Box<[Step]>,
    /// The other fields, in the schema's order.
    pub(super) rest: Box<[Step]>,
    /// All the fields in that order, for an object with a scalar that the loop does not take.
    pub(super) all: Box<[Step]>,
}

/// Writes one field.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub(super) code: Code,
    pub(super) is_optional: bool,
    /// Whether the field has a variable size and follows another such field.
    pub(super) has_entry: bool,
    /// For a choice, the number of its values.
    pub(super) count: u16,
    /// The field's index among the object's parts, and its index in the schema.
    pub(super) part: u32,
    pub(super) index: u32,
    /// The offset of a fixed-size field.
    pub(super) at: u32,
    /// The declaration of a choice, or the type of a list's elements.
    pub(super) inner: Id,
}

impl Packing {
    /// Plans for the tuple `ty`, whose objects keep each field as the part that `part_of` gives for
    /// its index. Returns `None` for any other type.
    pub fn new(ty: TypeRef<'_>, part_of: impl Fn(usize) -> usize) -> Option<Self> {
        let Kind::Tuple(id) = ty.ty.kind else { return None };
        let decl = ty.set.decl(id);
        let fields = ty.set.operations(decl).iter().zip(&decl.members).enumerate();
        let all: Box<[_]> = fields
            .map(|(index, (operation, member))| Step {
                code: match operation.code {
                    Code::TextInRun => Code::Text,
                    _ if matches!(member.ty.kind, Kind::List(_)) => Code::List,
                    Code::List => Code::Other,
                    code => code,
                },
                is_optional: operation.is_optional,
                has_entry: matches!(member.position, Position::Variable { index: 1.. }),
                count: operation.count,
                part: part_of(index) as u32,
                index: index as u32,
                at: operation.at,
                inner: match member.ty.kind {
                    Kind::Enum(inner) | Kind::List(inner) => inner,
                    _ => 0,
                },
            })
            .collect();
        let (scalars, rest): (Vec<_>, Vec<_>) =
            all.iter().partition(|step| step.code <= Code::Choice);
        Some(Self {
            id,
            depth: decl.plan.depth,
            head: ty.size().is_none().then_some(decl.shape.fixed_len),
            entries: all.iter().filter(|step| step.has_entry).count(),
            scalars: scalars.into(),
            rest: rest.into(),
            all,
        })
    }
}
