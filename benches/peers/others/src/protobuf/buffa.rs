//! buffa decodes a view that borrows its strings and bytes, which `validate` and `read` use.
//!
//! Its code is generated without support for unknown fields, which makes it smaller and faster.

#[allow(unsafe_code, unused, clippy::all, reason = "written by buffa-build")]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/buffa/all.rs"));
}

use std::hint::black_box;
use std::marker::PhantomData;

use bench_workloads::{
    Case, Library, Touch, case, for_each_tuple, model, touch_all, touch_as, touch_tuples,
};
use buffa::view::{HasMessageView, MapView, MessageFieldView, RepeatedView};
use buffa::{MessageField, ProtoBox, SizeCache};

use self::generated::bench as pb;
use super::{Convert, Protobuf};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    macro_rules! add {
        ($($name:ident),*) => {
            $(cases.push(case::<model::$name, _>(Buffa::<pb::$name>::default()));)*
        };
    }
    add!(Log, Player, Contacts, Order, Post, Grid, Quote, Tick, Mesh, LogBatch);
}

#[derive(Default)]
struct Buffa<M> {
    buffer: Vec<u8>,
    sizes: SizeCache,
    message: PhantomData<M>,
}

impl<W: Convert<M>, M> Library<W> for Buffa<M>
where
    M: for<'a> HasMessageView<View<'a>: Touch<Protobuf>>,
{
    const NAME: &'static str = "buffa";
    type Value = M;

    fn value(message: &W) -> M {
        message.convert()
    }

    #[inline]
    fn pack(&mut self, value: &M) -> &[u8] {
        self.buffer.clear();
        value.encode_with_cache(&mut self.sizes, &mut self.buffer);
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(&M::decode_view(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        M::decode_view(bytes).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> M {
        M::decode_from_slice(bytes).unwrap()
    }
}

impl<F: Convert<T>, T: Default, P: ProtoBox<T>> Convert<MessageField<T, P>> for Option<F> {
    fn convert(&self) -> MessageField<T, P> {
        self.as_ref().map(F::convert).into()
    }
}

macro_rules! as_field {
    ($from:ty => $to:ty) => {
        impl<P: ProtoBox<$to>> Convert<MessageField<$to, P>> for $from {
            fn convert(&self) -> MessageField<$to, P> {
                MessageField::some(self.convert())
            }
        }
    };
}

impl<V: Touch<Protobuf>> Touch<Protobuf> for MessageFieldView<V> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_option().touch()
    }
}

impl<T: Touch<Protobuf>> Touch<Protobuf> for RepeatedView<'_, T> {
    #[inline]
    fn touch(&self) -> u64 {
        T::touch_slice(self)
    }
}

touch_as! { Protobuf; MapView<'_, &str, &str> => |map| touch_all::<Protobuf, _>(map.iter()); }

macro_rules! touch_view {
    (Address $($rest:tt)*) => {};
    (Layer $($rest:tt)*) => {};
    ($name:ident ($view:ident $archived:ident) $generics:tt $fields:tt) => {
        touch_tuples! { Protobuf, fields; pb::$view<'_> $fields }
    };
}

for_each_tuple!(convert_tuple);
for_each_tuple!(touch_view);
touch_irregular!(pb::AddressView<'_>, pb::UuidView<'_>, pb::LayerView<'_>);
