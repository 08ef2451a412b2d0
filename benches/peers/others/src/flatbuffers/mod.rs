//! FlatBuffers with its verifier, and a reused builder.

/// Calls `$callback!(struct_or_table FlatType => Name { fields })` for a tuple of the model.
macro_rules! with_flat_type {
    ($callback:ident Address $names:tt $generics:tt $fields:tt) => {
        $callback!(struct fb::Address => Address $fields);
    };
    ($callback:ident Vector $names:tt $generics:tt $fields:tt) => {
        $callback!(struct fb::Vector => Vector $fields);
    };
    ($callback:ident Abilities $names:tt $generics:tt $fields:tt) => {
        $callback!(struct fb::Abilities => Abilities $fields);
    };
    ($callback:ident Triangle $names:tt $generics:tt $fields:tt) => {
        $callback!(struct fb::Triangle => Triangle $fields);
    };
    ($callback:ident Level $names:tt $generics:tt $fields:tt) => {
        $callback!(struct fb::Level => Level $fields);
    };
    ($callback:ident Tick $names:tt $generics:tt $fields:tt) => {
        $callback!(struct fb::Prices => Tick $fields);
    };
    ($callback:ident $name:ident $names:tt $generics:tt $fields:tt) => {
        $callback!(table fb::$name<'_> => $name $fields);
    };
}

mod pack;
mod unpack;

#[allow(unsafe_code, unused, clippy::all, reason = "written by flatc")]
mod fb {
    include!(concat!(env!("OUT_DIR"), "/bench_generated.rs"));
}

use std::hint::black_box;

use bench_workloads::{
    Case, Library, Touch, Workload, case, for_each_workload, model, touch_all, touch_tuples,
};
use flatbuffers::{Follow, ForwardsUOffset, Vector};

use self::pack::{Builder, Pack};
use self::unpack::Unpack;

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload>(cases: &mut Vec<Box<dyn Case>>)
    where
        Flat: Library<W>,
    {
        cases.push(case::<W, _>(Flat(Builder::default())));
    }
    for_each_workload!(add(cases));
}

struct Flat(Builder);

macro_rules! roots {
    ($($root:ident),*) => {$(
        impl Library<model::$root> for Flat {
            const NAME: &'static str = "flatbuffers";
            type Value = model::$root;

            fn value(message: &model::$root) -> Self::Value {
                message.clone()
            }

            #[inline]
            fn pack(&mut self, value: &Self::Value) -> &[u8] {
                self.0.flat.reset();
                let root = value.pack(&mut self.0);
                self.0.flat.finish_minimal(root);
                self.0.flat.finished_data()
            }

            #[inline]
            fn validate(&mut self, bytes: &[u8]) {
                black_box(flatbuffers::root::<fb::$root>(bytes).unwrap());
            }

            #[inline]
            fn read(&mut self, bytes: &[u8]) -> u64 {
                flatbuffers::root::<fb::$root>(bytes).unwrap().touch()
            }

            #[inline]
            fn unpack(&mut self, bytes: &[u8]) -> Self::Value {
                flatbuffers::root::<fb::$root>(bytes).unwrap().unpack()
            }
        }
    )*};
}

roots!(Log, Player, Contacts, Order, Post, Grid, Quote, Tick, Mesh, LogBatch);

impl<'a, T: Follow<'a, Inner: Touch<Flat>> + 'a> Touch<Flat> for Vector<'a, ForwardsUOffset<T>> {
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

bench_workloads::touch_as! {
    Flat;
    Vector<'_, bool>, Vector<'_, u16>, Vector<'_, fb::Triangle>, Vector<'_, fb::Tile>,
    Vector<'_, fb::Height>, Vector<'_, fb::Cost>, Vector<'_, fb::Level>
        => |list| touch_all::<Flat, _>(list.iter());
    fb::Tile => |tile| tile.0.into();
    Vector<'_, u8> => |bytes| Touch::<Flat>::touch(bytes.bytes());
}

touch_tuples! {
    Flat, methods;
    fb::Uuid { low, high }
    fb::Tag<'_> { key, value }
    fb::Tick<'_> { prices }
    fb::Height { value, absent }
    fb::Cost { value, absent }
}

macro_rules! touch_tuple {
    ($kind:ident $flat:path => $name:ident $fields:tt) => {
        touch_tuples! { Flat, methods; $flat $fields }
    };
    ($($tuple:tt)*) => { with_flat_type!(touch_tuple $($tuple)*); };
}

bench_workloads::for_each_tuple!(touch_tuple);
