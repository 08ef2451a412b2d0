//! Cap'n Proto, unpacked, in one reused segment.
//!
//! It checks each pointer when it is followed and has no pass that validates a message. The
//! nearest is `total_size`, which follows every pointer but does not look at text; that is what
//! `validate` times here. `read` checks as it goes, text included.

mod pack;
mod read;
mod unpack;

#[allow(unused, clippy::all, reason = "written by capnpc")]
mod bench_capnp {
    include!(concat!(env!("OUT_DIR"), "/bench_capnp.rs"));
}

use std::hint::black_box;

use bench_workloads::{Case, Library, Touch, Workload, case, for_each_workload, model};
use capnp::Word;
use capnp::message::{Builder, Reader, ReaderOptions, SingleSegmentAllocator};
use capnp::serialize::{self, NoAllocSliceSegments};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload>(cases: &mut Vec<Box<dyn Case>>)
    where
        Capnp: Library<W>,
    {
        // The allocator borrows its segment for as long as the program runs.
        let segment = Word::allocate_zeroed_vec(W::ROOM / size_of::<Word>()).leak();
        let allocator = SingleSegmentAllocator::new(Word::words_to_bytes_mut(segment));
        cases.push(case::<W, _>(Capnp { allocator, buffer: Vec::new() }));
    }
    for_each_workload!(add(cases));
}

struct Capnp {
    allocator: SingleSegmentAllocator<'static>,
    buffer: Vec<u8>,
}

#[inline]
fn open(mut bytes: &[u8]) -> Reader<NoAllocSliceSegments<'_>> {
    serialize::read_message_from_flat_slice_no_alloc(&mut bytes, ReaderOptions::new()).unwrap()
}

macro_rules! roots {
    ($($root:ident: $name:ident),*) => {$(
        impl Library<model::$root> for Capnp {
            const NAME: &'static str = "capnp";
            type Value = model::$root;

            fn value(message: &model::$root) -> Self::Value {
                message.clone()
            }

            #[inline]
            fn pack(&mut self, value: &Self::Value) -> &[u8] {
                let mut message = Builder::new(&mut self.allocator);
                pack::$name(value, message.init_root());
                self.buffer.clear();
                serialize::write_message(&mut self.buffer, &message).unwrap();
                &self.buffer
            }

            #[inline]
            fn validate(&mut self, bytes: &[u8]) {
                let message = open(bytes);
                let root: bench_capnp::$name::Reader = message.get_root().unwrap();
                black_box(root.total_size().unwrap());
            }

            #[inline]
            fn read(&mut self, bytes: &[u8]) -> u64 {
                open(bytes).get_root::<bench_capnp::$name::Reader>().unwrap().touch()
            }

            #[inline]
            fn unpack(&mut self, bytes: &[u8]) -> Self::Value {
                unpack::$name(open(bytes).get_root().unwrap())
            }
        }
    )*};
}

roots! {
    Log: log, Player: player, Contacts: contacts, Order: order, Post: post, Grid: grid,
    Quote: quote, Tick: tick, Mesh: mesh, LogBatch: log_batch
}
