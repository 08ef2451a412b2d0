//! Reading every field through a visitor, with a run-time schema.

use std::hint::black_box;

use bench_workloads::task::{each, task};
use bench_workloads::{Case, Touch, Workload, for_each_main_workload};
use tuplewire::dynamic::{MemberRef, Visitor};
use tuplewire::{Error, Schema, TimeUnit, Uuid};

use crate::generated::Root;
use crate::schema;
use crate::tasks::blobs;

#[inline]
pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload + Root>(cases: &mut Vec<Box<dyn Case>>) {
        cases.push(task([W::NAME, "tuplewire-dynamic"], &["visit"], W::SET_LEN, |set| {
            let (schema, messages) = (schema(W::TYPE), W::set(set));
            let blobs = blobs(&messages);
            for (message, blob) in messages.iter().zip(&blobs) {
                assert_eq!(checksum(&schema, blob), message.touch(), "{}: wrong checksum", W::NAME);
            }
            each(blobs, move |blob, _| _ = black_box(checksum(&schema, blob)))
        }));
    }
    for_each_main_workload!(add(cases));
}

fn checksum(schema: &Schema, blob: &[u8]) -> u64 {
    let mut sum = Checksum(0);
    schema.visit(blob, &mut sum).unwrap();
    sum.0
}

struct Checksum(u64);

/// Writes methods that each add one value to the checksum.
macro_rules! adding {
    ($($method:ident($($argument:tt: $type:ty),*) => $value:expr;)*) => {$(
        #[inline]
        fn $method(&mut self, $($argument: $type),*) -> Result<(), Error> {
            self.0 = self.0.wrapping_add(Touch::<()>::touch(&$value));
            Ok(())
        }
    )*};
}

impl<'s, 'b> Visitor<'s, 'b> for Checksum {
    type Error = Error;

    adding! {
        null() => 1u64;
        bool(value: bool) => value;
        u64(value: u64) => value;
        i64(value: i64) => value;
        f32(value: f32) => value;
        f64(value: f64) => value;
        uuid(id: Uuid) => uuid::Uuid::from_bytes(id.to_bytes());
        timestamp(count: i64, _: TimeUnit) => count;
        decimal(mantissa: i128, _: u8) => mantissa as u64;
        string(text: &'b str) => text;
        bytes(bytes: &'b [u8]) => bytes;
        end_list(len: usize) => len as u64;
        end_map(len: usize) => len as u64;
        variant(variant: MemberRef<'s>) => variant.index() as u64;
    }
}
