//! The benchmark's cases for tuplewire: its ways to the same bytes, and what only it does.

mod convert;
mod derived;
mod dynamic;
mod from_json;
mod generated;
mod migrate;
mod serde;
mod tasks;

use std::sync::LazyLock;

use bench_workloads::{Case, Workload, case, for_each_workload};
use tuplewire::{Registry, Schema};

use self::generated::{Derived, FromFiles, Generated};
pub use self::tasks::json_lines_and_blobs;

/// The folder of the workloads' schemas.
pub const SCHEMAS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../schemas");

/// Every case of tuplewire, on every workload.
// Inlined so that only a program which calls this pays for compiling it.
#[inline]
pub fn cases() -> Vec<Box<dyn Case>> {
    fn add<W>(cases: &mut Vec<Box<dyn Case>>)
    where
        W: Workload + generated::Root + generated::Root<Derived> + serde::Root + dynamic::Root,
    {
        cases.push(case::<W, _>(Generated::<FromFiles>::default()));
        cases.push(case::<W, _>(Generated::<Derived>::default()));
        cases.push(case::<W, _>(serde::Serde::new(&schema(W::TYPE))));
        cases.push(case::<W, _>(dynamic::Dynamic::new(schema(W::TYPE))));
    }
    let mut cases = Vec::new();
    for_each_workload!(add(&mut cases));
    from_json::add_cases(&mut cases);
    migrate::add_cases(&mut cases);
    tasks::add_cases(&mut cases);
    cases
}

fn schema(name: &str) -> Schema {
    static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::load([SCHEMAS]).unwrap());
    REGISTRY.schema(name).unwrap()
}
