//! A run as one small Markdown table: the best-known peers' times and sizes over ours.

use bench_workloads::OPERATIONS;

use crate::results::{MAIN_WORKLOADS, Results, Row, geometric_mean};

/// Each peer's heading and its name in the results.
const PEERS: [[&str; 2]; 6] = [
    ["rkyv", "rkyv"],
    ["Protocol Buffers (buffa)", "buffa"],
    ["Protocol Buffers (prost)", "prost"],
    ["FlatBuffers", "flatbuffers"],
    ["Avro", "apache-avro"],
    ["JSON (serde_json)", "serde_json"],
];

pub fn render(results: &Results<'_>) -> String {
    let mut text = "| Relative to tuplewire | Time to pack | To validate | To read every field \
                    | To unpack | Size |\n|---|--:|--:|--:|--:|--:|\n"
        .to_owned();
    text.extend(PEERS.into_iter().filter_map(|peer| line(results, peer)));
    text
}

/// Returns nothing if the run lacks one of the rows.
fn line(results: &Results<'_>, [heading, peer]: [&str; 2]) -> Option<String> {
    let cell = |operation: &str, figure: fn(&Row<'_>) -> f64| {
        let of = |workload, library| results.get(workload, operation, library).map(figure);
        let ratio = |workload| Some(of(workload, peer)? / of(workload, "tuplewire")?);
        let ratios: Vec<_> = MAIN_WORKLOADS.into_iter().map(ratio).collect::<Option<_>>()?;
        let mean = geometric_mean(&ratios);
        Some(format!(" {mean:.*} |", if mean < 2.0 { 2 } else { usize::from(mean < 10.0) }))
    };
    let times = OPERATIONS.iter().map(|operation| cell(operation, |row| row.nanoseconds));
    let cells: String = times.chain([cell("pack", |row| row.bytes)]).collect::<Option<_>>()?;
    Some(format!("| {heading} |{cells}\n"))
}
