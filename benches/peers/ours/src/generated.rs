//! `tuplewire` and `tuplewire-derive`: generated and derived types, and their views.

use std::hint::black_box;
use std::marker::PhantomData;

use bench_workloads::{Library, Touch, model, touch_all, touch_as, touch_tuples};
use tuplewire::prelude::*;
use tuplewire::{Decimal, Key, List, Map, Micros, Timestamp, Type, Uuid};

use crate::convert::Convert;

/// Where the types come from.
pub trait Way: Default + 'static {
    const NAME: &'static str;
}

#[derive(Default)]
pub struct FromFiles;

impl Way for FromFiles {
    const NAME: &'static str = "tuplewire";
}

#[derive(Default)]
pub struct Derived;

impl Way for Derived {
    const NAME: &'static str = "tuplewire-derive";
}

/// A workload and its generated or derived type.
pub trait Root<Y = FromFiles>: Convert<Self::Owned> {
    type Owned: for<'a> Message<View<'a>: Touch<Generated>> + Pack + PartialEq;
}

const fn number<T: Message>() -> u64 {
    u64::from_le_bytes(T::FINGERPRINT.to_bytes())
}

macro_rules! roots {
    ($way:ty: $($name:ident),*) => {$(
        impl Root<$way> for model::$name {
            type Owned = $name;
        }
        const _: () = assert!(number::<$name>() == number::<<model::$name as Root>::Owned>());
    )*};
}

#[derive(Default)]
pub struct Generated<Y = FromFiles> {
    buffer: Vec<u8>,
    way: PhantomData<Y>,
}

impl<Y: Way, W: Root<Y>> Library<W> for Generated<Y> {
    const NAME: &'static str = Y::NAME;
    type Value = W::Owned;

    fn value(message: &W) -> W::Owned {
        message.convert()
    }

    #[inline]
    fn pack(&mut self, value: &W::Owned) -> &[u8] {
        self.buffer.clear();
        value.pack_into(&mut self.buffer).unwrap();
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(W::Owned::view(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        W::Owned::view(bytes).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W::Owned {
        W::Owned::unpack(bytes).unwrap()
    }
}

impl<'a, T: Type<View<'a>: Touch<Generated>>> Touch<Generated> for List<'a, T> {
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

impl<'a, K, V> Touch<Generated> for Map<'a, K, V>
where
    K: Key<View<'a>: Touch<Generated>>,
    V: Type<View<'a>: Touch<Generated>>,
{
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

touch_as! {
    Generated;
    Timestamp<Micros> => |time| time.count() as u64;
    Decimal<18, 4> => |number| number.mantissa() as u64;
    Uuid => |id| Touch::<Generated>::touch(&uuid::Uuid::from_bytes(id.to_bytes()));
}

macro_rules! touch_view {
    ($name:ident ($view:ident $archived:ident) $generics:tt $fields:tt) => {
        touch_tuples! { Generated, methods; $view<'_> $fields }
    };
}

/// Reads the views of `$module`, and makes `$way` the way to its owned types.
macro_rules! read_by {
    ($way:ty, $module:ident) => {
        const _: () = {
            use crate::$module::*;
    roots!($way: Log, Player, Contacts, Order, Post, Grid, Quote, Tick, Mesh, LogBatch);
            touch_as! { Generated; Mode, Hull, Side, Tile => |variant| *variant as u64; }
            bench_workloads::for_each_tuple!(touch_view);
        };
    };
}

read_by!(FromFiles, from_files);
read_by!(Derived, derived);
