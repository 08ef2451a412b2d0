//! Criterion benchmarks of every case of tuplewire, beside rkyv with checked access.
//!
//! An iteration handles a whole set of different messages; the throughput is in messages.
//! Choose with a pattern: `cargo bench -- 'order/(pack|validate)'`.

use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput};

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .configure_from_args();
    let mut cases = bench_ours::cases();
    cases.extend(bench_others::cases());
    while let Some(workload) = cases.first().map(|case| case.workload()) {
        let mut group = criterion.benchmark_group(workload);
        group.sampling_mode(SamplingMode::Flat);
        for mut case in cases.extract_if(.., |case| case.workload() == workload) {
            group.throughput(Throughput::Elements(case.messages()));
            // Loading takes time, so it waits until the pattern has chosen an operation.
            let mut loaded = false;
            for operation in case.operations() {
                group.bench_function(format!("{operation}/{}", case.library()), |bencher| {
                    if !std::mem::replace(&mut loaded, true) {
                        case.load(0);
                    }
                    bencher.iter(|| case.run(operation));
                });
            }
        }
        group.finish();
    }
    criterion.final_summary();
}
