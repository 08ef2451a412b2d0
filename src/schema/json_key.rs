//! Members' names as JSON needs them: escaped once, and quick to look up.

use std::sync::atomic::AtomicU32;

use super::annotations::Literal;
use super::json_shape::JsonShape;
use super::model::Decl;

/// The text `"name":`. A short one is copied or compared as a whole block.
#[derive(Debug)]
#[cfg_attr(not(feature = "json"), allow(dead_code, reason = "only JSON has keys"))]
pub(crate) struct Key {
    /// The start of the text, and then zeros.
    pub(crate) block: [u8; Self::BLOCK],
    /// The bits of the first 16 bytes of the block that are text.
    pub(crate) head_mask: u128,
    pub(crate) text: Box<[u8]>,
    /// How much of the text is printed, which is nothing for a field of a positional tuple.
    pub(crate) printed_len: usize,
    /// The member whose key came after this one, the last time that the parser met it.
    pub(crate) follower: AtomicU32,
}

impl Key {
    pub(crate) const BLOCK: usize = 32;

    pub(super) fn new(decl: &Decl, index: usize) -> Self {
        let text = format!("{}:", Literal::Text((*decl.members[index].name).into())).into_bytes();
        let block = std::array::from_fn(|at| text.get(at).copied().unwrap_or(0));
        let printed_len = if decl.json.shape == JsonShape::Positional { 0 } else { text.len() };
        let head_mask = u128::MAX >> (128 - 8 * text.len().min(16));
        let follower = AtomicU32::new(index as u32 + 1);
        Self { block, head_mask, printed_len, text: text.into(), follower }
    }
}

/// The members of a declaration by a quick hash of their names. A slot has the index of one member
/// with that hash, so a name that is not found there may still be another member's.
#[derive(Debug)]
pub(super) struct NameTable(Box<[u32]>);

impl NameTable {
    fn new(decl: &Decl) -> Self {
        let mut table = Self(vec![0; (4 * decl.members.len()).next_power_of_two()].into());
        for (index, member) in (0..).zip(&decl.members) {
            table.0[table.slot(member.name.as_bytes())] = index;
        }
        table
    }

    #[inline]
    fn slot(&self, name: &[u8]) -> usize {
        let byte = |at: usize| u64::from(name.get(at).copied().unwrap_or(0));
        let len = name.len();
        let sample = byte(0) << 32
            | byte(len / 3) << 24
            | byte(len / 2) << 16
            | byte(len.wrapping_sub(1)) << 8;
        ((sample + len as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 44) as usize
            & (self.0.len() - 1)
    }
}

impl Decl {
    /// As `find`, and faster for a name that is found.
    #[inline]
    pub(crate) fn find_quickly(&self, name: &[u8]) -> Option<usize> {
        let table = self.plan.names.get_or_init(|| NameTable::new(self));
        let index = table.0[table.slot(name)] as usize;
        match self.members.get(index) {
            Some(member) if member.name.as_bytes() == name => Some(index),
            _ => self.find(str::from_utf8(name).ok()?),
        }
    }
}
