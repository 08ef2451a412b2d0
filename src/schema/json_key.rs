//! Members' names as JSON needs them: escaped once, and quick to look up.

use std::sync::atomic::AtomicU32;

use super::annotations::Literal;
use super::json_shape::JsonShape;
use super::model::{Decl, Kind};
use crate::wire::{rules, validated};

/// A member's name in the forms that the parser compares and the printer copies.
#[derive(Debug)]
#[cfg_attr(not(feature = "json"), allow(dead_code, reason = "only JSON has keys"))]
pub struct Key {
    /// `"name":`, and its first 16 bytes with a mask of those that it has.
    pub(crate) text: Box<[u8]>,
    pub(crate) head: [u64; 2],
    pub(crate) head_mask: [u64; 2],
    /// The start of what is printed on one line before a field's value, with any comma. For a
    /// bare variant, it is the name in quotes.
    pub(crate) printed: [u8; Self::BLOCK],
    pub(crate) printed_len: usize,
    /// The member whose key came after this one, the last time that the parser met it.
    pub(crate) follower: AtomicU32,
}

impl Key {
    pub(crate) const BLOCK: usize = 32;

    pub(super) fn new(decl: &Decl, index: usize) -> Self {
        Self::spelt(decl, index, &decl.members[index].name)
    }

    /// As `new`, for another name of the member.
    pub(super) fn spelt(decl: &Decl, index: usize, name: &str) -> Self {
        let member = &decl.members[index];
        let name = Literal::Text(name.into()).to_string();
        let (text, comma) = (format!("{name}:"), if index > 0 { "," } else { "" });
        let printed = match decl.json.shape {
            _ if member.ty.kind == Kind::Bare => name,
            JsonShape::Positional => comma.into(),
            _ => format!("{comma}{text}"),
        };
        Self {
            head: bytemuck::cast(padded::<16>(text.as_bytes())),
            head_mask: bytemuck::cast(padded::<16>(&vec![0xFF; text.len()])),
            text: text.into_bytes().into(),
            printed: padded(printed.as_bytes()),
            printed_len: printed.len(),
            follower: AtomicU32::new(index as u32 + 1),
        }
    }
}

fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

/// Names by a quick hash. A slot has one name with that hash, so a name that is not found there may
/// still be among them.
#[derive(Debug)]
pub(super) struct NameTable {
    slots: Box<[(Sample, u32)]>,
    multiplier: u64,
}

/// A name's length and two words of it. They hold all of a name of up to 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Sample(usize, u64, u64);

impl Sample {
    const NONE: Self = Self(usize::MAX, 0, 0);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn of(name: &[u8]) -> Self {
        let ends = |size: usize| [&name[..size], &name[name.len() - size..]].map(rules::unsigned);
        let [first, last] = match name.len() {
            8.. => ends(8),
            4.. => ends(4),
            2.. => ends(2),
            1 => ends(1),
            0 => [0, 0],
        };
        Self(name.len(), first, last)
    }
}

impl NameTable {
    /// Tries a few hash functions, and keeps the one that leaves the fewest slots empty.
    pub(super) fn new<'n>(names: impl Iterator<Item = &'n str>) -> Self {
        let samples: Vec<_> = names.map(|name| Sample::of(name.as_bytes())).collect();
        let with = |power: u32| {
            let slots = vec![(Sample::NONE, 0); (2 * samples.len()).next_power_of_two()].into();
            let mut table =
                Self { slots, multiplier: 0x9E37_79B9_7F4A_7C15_u64.wrapping_pow(power) };
            for (index, &sample) in (0..).zip(&samples) {
                table.slots[table.slot(sample)] = (sample, index);
            }
            table
        };
        let filled =
            |table: &Self| table.slots.iter().filter(|slot| slot.0 != Sample::NONE).count();
        validated((1..=16).map(with).max_by_key(filled))
    }

    /// Returns the index of `name` if its slot has it. `name_at` gives the name that has an index.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn get<'n>(&self, name: &[u8], name_at: impl Fn(usize) -> &'n str) -> Option<usize> {
        let sample = Sample::of(name);
        let (found, index) = self.slots[self.slot(sample)];
        let is_same =
            found == sample && (name.len() <= 16 || name_at(index as usize).as_bytes() == name);
        is_same.then_some(index as usize)
    }

    #[inline]
    fn slot(&self, Sample(len, first, last): Sample) -> usize {
        let mixed = (first ^ last.rotate_left(29)).wrapping_add(len as u64);
        (mixed.wrapping_mul(self.multiplier) >> 44) as usize & (self.slots.len() - 1)
    }
}

impl Decl {
    /// As `find`, and faster for a name that is found.
    #[inline]
    pub(crate) fn find_quickly(&self, name: &[u8]) -> Option<usize> {
        let table = self.plan.names.get_or_init(|| NameTable::new(self.names()));
        let found = table.get(name, |index| &self.members[index].name);
        found.or_else(|| self.find(str::from_utf8(name).ok()?))
    }
}

/// Returns the key that Protocol Buffers' JSON has for a field with this name and no `json_name`.
/// Each `_` is dropped, and the letter after it becomes a capital, so `payer_name` is `payerName`.
pub fn proto_name(field: &str) -> String {
    let mut parts = field.split('_');
    let mut camel = String::from(parts.next().unwrap_or_default());
    for mut letters in parts.map(str::chars) {
        camel.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        camel.extend(letters);
    }
    camel
}

/// Returns a name in lower case, without `_` and `-`.
#[cfg(feature = "json")]
pub(crate) fn fold_case(name: &str) -> impl Iterator<Item = char> {
    name.chars().filter(|c| !matches!(c, '_' | '-')).flat_map(char::to_lowercase)
}
