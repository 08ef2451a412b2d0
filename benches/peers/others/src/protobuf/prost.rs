//! prost decodes only to owned values. So `validate` and `read` merge into a cleared message,
//! which keeps the capacity of its own strings and lists.

#[allow(clippy::all, reason = "written by prost-build")]
mod pb {
    include!(concat!(env!("OUT_DIR"), "/bench.rs"));
}

use std::hint::black_box;

use bench_workloads::{Case, Library, Touch, case, for_each_tuple, model, touch_as, touch_tuples};
use prost::Message;

use super::{Convert, Protobuf};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    macro_rules! add {
        ($($name:ident),*) => {
            $(cases.push(case::<model::$name, _>(Prost::<pb::$name>::default()));)*
        };
    }
    add!(Log, Player, Contacts, Order, Post, Grid, Quote, Tick, Mesh, LogBatch);
}

#[derive(Default)]
struct Prost<M> {
    buffer: Vec<u8>,
    decoded: M,
}

impl<W: Convert<M>, M: Message + Default + PartialEq + Touch<Protobuf>> Library<W> for Prost<M> {
    const NAME: &'static str = "prost";
    type Value = M;

    fn value(message: &W) -> M {
        message.convert()
    }

    #[inline]
    fn pack(&mut self, value: &M) -> &[u8] {
        self.buffer.clear();
        value.encode(&mut self.buffer).unwrap();
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        self.decoded.clear();
        self.decoded.merge(bytes).unwrap();
        black_box(&self.decoded);
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        Library::<W>::validate(self, bytes);
        self.decoded.touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> M {
        M::decode(bytes).unwrap()
    }
}

macro_rules! as_field {
    ($from:ty => $to:ty) => {
        convert! { $from => Option<$to>, |tuple| Some(tuple.convert()); }
    };
}

macro_rules! touch_message {
    (Address $($rest:tt)*) => {};
    (Layer $($rest:tt)*) => {};
    ($name:ident $names:tt $generics:tt $fields:tt) => {
        touch_tuples! { Protobuf, fields; pb::$name $fields }
    };
}

for_each_tuple!(convert_tuple);
for_each_tuple!(touch_message);
touch_irregular!(pb::Address, pb::Uuid, pb::Layer);
