//! rkyv with checked access.
//!
//! This is the low-level API, which keeps no table of shared pointers, with the error type that
//! carries nothing, a reused arena and a reused `AlignedVec` (a fixed `Buffer` is no faster).

use std::hint::black_box;

use bench_workloads::model::*;
use bench_workloads::{
    Case, Library, Touch, Workload, case, for_each_workload, touch_as, touch_tuples,
};
use rkyv::api::low::{self, LowDeserializer, LowSerializer, LowValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::collections::btree_map::ArchivedBTreeMap;
use rkyv::option::ArchivedOption;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::{Arena, ArenaHandle};
use rkyv::string::ArchivedString;
use rkyv::util::AlignedVec;
use rkyv::vec::ArchivedVec;
use rkyv::{Deserialize, Serialize};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload>(cases: &mut Vec<Box<dyn Case>>)
    where
        Rkyv: Library<W>,
    {
        cases.push(case::<W, _>(Rkyv { buffer: AlignedVec::new(), arena: Arena::new() }));
    }
    for_each_workload!(add(cases));
}

struct Rkyv {
    buffer: AlignedVec,
    arena: Arena,
}

impl<W> Library<W> for Rkyv
where
    W: Workload
        + for<'a, 'b> Serialize<LowSerializer<&'a mut AlignedVec, ArenaHandle<'b>, Failure>>,
    W::Archived: for<'a> CheckBytes<LowValidator<'a, Failure>>
        + Deserialize<W, LowDeserializer<Failure>>
        + Touch<Rkyv>,
{
    const NAME: &'static str = "rkyv";
    type Value = W;

    fn value(message: &W) -> W {
        message.clone()
    }

    #[inline]
    fn pack(&mut self, value: &W) -> &[u8] {
        self.buffer.clear();
        low::to_bytes_in_with_alloc(value, &mut self.buffer, self.arena.acquire()).unwrap()
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(low::access::<W::Archived, Failure>(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        low::access::<W::Archived, Failure>(bytes).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W {
        low::deserialize(low::access::<W::Archived, Failure>(bytes).unwrap()).unwrap()
    }
}

touch_as! {
    Rkyv;
    rkyv::rend::u16_le, rkyv::rend::u32_le, rkyv::rend::u64_le, rkyv::rend::i16_le,
    rkyv::rend::i32_le, rkyv::rend::i64_le, rkyv::rend::f32_le, rkyv::rend::f64_le
        => |number| Touch::<Rkyv>::touch(&number.to_native());
    ArchivedMode, ArchivedHull, ArchivedSide, ArchivedTile => |variant| *variant as u64;
    ArchivedString => |text| Touch::<Rkyv>::touch(text.as_str());
    ArchivedBTreeMap<ArchivedString, ArchivedString> => |map| {
        // `visit` recurses on the stack, where `iter` would allocate.
        let mut sum = map.len() as u64;
        map.visit(|key, value| {
            sum = sum.wrapping_add(Touch::<Rkyv>::touch(&(key, value)));
            std::ops::ControlFlow::<()>::Continue(())
        });
        sum
    };
}

impl<T: Touch<Rkyv>> Touch<Rkyv> for ArchivedVec<T> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_slice().touch()
    }
}

impl<T: Touch<Rkyv>> Touch<Rkyv> for ArchivedOption<T> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_ref().touch()
    }
}

macro_rules! touch_archived {
    ($name:ident ($view:ident $archived:ident) $generics:tt $fields:tt) => {
        touch_tuples! { Rkyv, fields; $archived $fields }
    };
}

bench_workloads::for_each_tuple!(touch_archived);
