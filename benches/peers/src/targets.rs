//! A run held against the project's speed targets, as Markdown.

use crate::results::{MAIN_WORKLOADS, Results, duration};

/// A bound on the ratio of two libraries' times, over the main workloads.
struct Target {
    operations: &'static [&'static str],
    ours: &'static str,
    peer: &'static str,
    mean: f64,
    worst: f64,
}

const fn target(
    operations: &'static [&'static str],
    [ours, peer]: [&'static str; 2],
    [mean, worst]: [f64; 2],
) -> Target {
    Target { operations, ours, peer, mean, worst }
}

const TARGETS: [Target; 7] = [
    target(&["pack"], ["tuplewire", "rkyv"], [0.55, 0.75]),
    target(&["validate"], ["tuplewire", "rkyv"], [0.40, 1.0]),
    target(&["read"], ["tuplewire", "rkyv"], [0.75, 1.2]),
    target(&["unpack"], ["tuplewire", "rkyv"], [1.0, 1.15]),
    target(&["pack", "read"], ["tuplewire", "serde_json"], [0.05, 0.10]),
    target(&["pack", "unpack"], ["tuplewire-serde", "postcard"], [1.25, 1.6]),
    target(&["validate"], ["tuplewire-dynamic", "tuplewire"], [3.0, 4.0]),
];

/// A bound on the ratio of two single rows, each a workload, an operation and a library.
struct Pair {
    what: [&'static str; 2],
    rows: [[&'static str; 3]; 2],
    /// Whether the ratio is that of times per byte.
    per_byte: bool,
    most: f64,
}

const fn pair(what: [&'static str; 2], rows: [[&'static str; 3]; 2], most: f64) -> Pair {
    Pair { what, rows, per_byte: false, most }
}

const fn json(what: &'static str, workload: &'static str) -> Pair {
    let rows = [[workload, "from-json", "tuplewire"], [workload, "from-json", "serde_json-value"]];
    pair([what, "the same text to `serde_json::Value`"], rows, 1.0)
}

/// "Flat" leaves a quarter for noise and for the allocator.
const fn scale(what: &'static str, operation: &'static str) -> Pair {
    let rows = [["scale", operation, "10x"], ["scale", operation, "1x"]];
    Pair { per_byte: true, ..pair([what, "1,000 rows, per byte"], rows, 1.25) }
}

const PAIRS: [Pair; 13] = [
    pair(
        ["packing `mesh`", "`memcpy`"],
        [["mesh", "pack", "tuplewire"], ["mesh", "pack", "memcpy"]],
        1.1,
    ),
    pair(
        ["a path in a 10 MB blob", "in a 100-byte blob"],
        [["path", "get", "10MB"], ["path", "get", "100B"]],
        1.5,
    ),
    pair(
        ["fold and unfold", "decoding and re-encoding"],
        [["order", "fold-unfold", "tuplewire"], ["order", "fold-unfold", "re-encode"]],
        0.2,
    ),
    json("`log`, JSON to blob", "log"),
    json("`player`, JSON to blob", "player"),
    json("`contacts`, JSON to blob", "contacts"),
    json("`order`, JSON to blob", "order"),
    scale("packing 10,000 rows", "pack"),
    scale("validating 10,000 rows", "validate"),
    scale("reading 10,000 rows", "read"),
    scale("unpacking 10,000 rows", "unpack"),
    scale("10,000 rows from JSON", "from-json"),
    scale("10,000 rows to JSON", "to-json"),
];

pub fn render(results: &Results<'_>) -> String {
    let mut text = format!(
        "| Operation | Time of | Over | {} | Geometric mean | Target: mean, worst | Met |\n\
         |---|---|---|--:|--:|--:|--:|--:|--:|---|\n",
        MAIN_WORKLOADS.join(" | "),
    );
    text.extend(TARGETS.iter().filter_map(|target| line(results, target)));
    text += "\n| Time of | Over | Times | Ratio | Target | Met |\n|---|---|--:|--:|--:|---|\n";
    text.extend(PAIRS.iter().filter_map(|pair| pair_line(results, pair)));
    text
}

/// The line of one target, if the run has its rows.
fn line(results: &Results<'_>, target: &Target) -> Option<String> {
    let Target { operations, ours, peer, mean, worst } = *target;
    let ratio = |workload: &&str| {
        Some(results.time(workload, operations, ours)? / results.time(workload, operations, peer)?)
    };
    let ratios: Vec<f64> = MAIN_WORKLOADS.iter().map(ratio).collect::<Option<_>>()?;
    let found = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    let met = found <= mean && ratios.iter().all(|&ratio| ratio <= worst);
    let ratios: Vec<_> = ratios.into_iter().map(figure).collect();
    Some(format!(
        "| {} | {ours} | {peer} | {} | **{}** | {mean}, {worst} | {} |\n",
        operations.join(" + "),
        ratios.join(" | "),
        figure(found),
        verdict(met),
    ))
}

fn pair_line(results: &Results<'_>, pair: &Pair) -> Option<String> {
    let [ours, peer] =
        pair.rows.map(|[workload, operation, library]| results.get(workload, operation, library));
    let (ours, peer) = (ours?, peer?);
    let sizes = if pair.per_byte { ours.bytes / peer.bytes } else { 1.0 };
    let ratio = ours.nanoseconds / peer.nanoseconds / sizes;
    Some(format!(
        "| {} | {} / {} | **{}** | {} | {} |\n",
        pair.what.join(" | "),
        duration(ours.nanoseconds),
        duration(peer.nanoseconds),
        figure(ratio),
        pair.most,
        verdict(ratio <= pair.most),
    ))
}

fn figure(ratio: f64) -> String {
    format!("{ratio:.*}", if ratio < 0.1 { 3 } else { 2 })
}

pub fn verdict(met: bool) -> &'static str {
    if met { "yes" } else { "**no**" }
}
