//! Tuples, lists and maps while they are being written.
//!
//! Frames own field order, missing and repeated fields, map sorting and depth.
//! They note where each variable part starts, which is where the one before
//! ends, so a caller has nothing to do after writing a part.

mod list;
mod map;
mod tuple;

pub(crate) use self::list::ListFrame;
#[cfg(feature = "serde")]
pub(crate) use self::map::unpaired;
pub(crate) use self::map::{MapFrame, under_key};
pub(crate) use self::tuple::{TupleFrame, missing_field};
use super::{Destination, Sink};
use crate::error::Error;
use crate::schema::model::{Member, Position};
use crate::wire::table;

impl<'s> Sink<'s, '_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn note_start(&mut self, parent: usize) {
        self.scratch.starts.push((self.out.len() - parent) as u32);
    }

    /// Writes the offsets noted from index `first` on as a table, and drops all from `base` on.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_table(&mut self, parent: usize, base: usize, first: usize) -> Result<(), Error> {
        if first < self.scratch.starts.len() {
            table::write_few(&mut self.out, parent, &self.scratch.starts[first..])?;
        }
        self.scratch.starts.truncate(base);
        Ok(())
    }

    /// Returns the place of `member` in the tuple or map entry that starts at `start`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn place_of(member: &'s Member, start: usize, depth: u32) -> Destination<'s> {
        match member.position {
            Position::Fixed { offset, .. } => {
                Destination::new(&member.ty, start + offset as usize, depth)
            }
            Position::Variable { .. } => Destination::new(&member.ty, start, depth),
        }
    }

    /// Rewrites the parts whose bounds are noted from `base` on, in the order of
    /// the marks from `marks` on. A mark is a part's number plus one, or zero for
    /// an empty part. Notes the new bounds after the old, and returns where.
    fn reorder(&mut self, parent: usize, base: usize, marks: usize) -> usize {
        let super::Scratch { starts, marks: all_marks, bytes } = &mut *self.scratch;
        let (order, value) = (&all_marks[marks..], &mut self.out.written()[parent..]);
        let moves = !order.iter().filter(|&&mark| mark != 0).is_sorted();
        if moves {
            bytes.clear();
            bytes.extend_from_slice(value);
        }
        let (new_base, mut end) = (starts.len(), starts[base]);
        starts.push(end);
        for &mark in order {
            if mark != 0 {
                let part = starts[base + mark as usize - 1] as usize
                    ..starts[base + mark as usize] as usize;
                if moves {
                    value[end as usize..][..part.len()].copy_from_slice(&bytes[part.clone()]);
                }
                end += part.len() as u32;
            }
            starts.push(end);
        }
        new_base
    }
}
