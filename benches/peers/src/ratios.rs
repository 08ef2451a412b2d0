//! A run as ratios of our times to those of peers, in Markdown. Ratios whose rows the run lacks
//! are left out.

use crate::results::{MAIN_WORKLOADS, Results, duration};

/// Operations whose times are added, and two libraries to compare over the main workloads.
type Comparison = (&'static [&'static str], &'static str, &'static str);

const COMPARISONS: &[Comparison] = &[
    (&["pack"], "tuplewire", "rkyv"),
    (&["validate"], "tuplewire", "rkyv"),
    (&["read"], "tuplewire", "rkyv"),
    (&["unpack"], "tuplewire", "rkyv"),
    (&["pack"], "tuplewire-derive", "tuplewire"),
    (&["validate"], "tuplewire-derive", "tuplewire"),
    (&["read"], "tuplewire-derive", "tuplewire"),
    (&["unpack"], "tuplewire-derive", "tuplewire"),
    (&["pack", "read"], "tuplewire", "serde_json"),
    (&["pack", "unpack"], "tuplewire-serde", "postcard"),
    (&["validate"], "tuplewire-dynamic", "tuplewire"),
    (&["from-json"], "tuplewire", "serde_json-value"),
    (&["from-json"], "tuplewire", "serde_json-owned"),
    (&["from-json"], "tuplewire", "serde_json-borrowed"),
];

/// Two single rows to compare, each a workload, an operation and a library.
struct Pair {
    what: [&'static str; 2],
    rows: [[&'static str; 3]; 2],
    /// Whether the ratio is that of times per byte.
    per_byte: bool,
}

const fn pair(what: [&'static str; 2], rows: [[&'static str; 3]; 2]) -> Pair {
    Pair { what, rows, per_byte: false }
}

/// The row of `tuplewire` over that of `peer`.
const fn over(what: [&'static str; 2], [workload, operation, peer]: [&'static str; 3]) -> Pair {
    pair(what, [[workload, operation, "tuplewire"], [workload, operation, peer]])
}

const fn views(what: &'static str, workload: &'static str) -> Pair {
    let rows = [[workload, "views", "tuplewire-migrating"], [workload, "views", "tuplewire"]];
    pair([what, "`views` of the type itself"], rows)
}

const fn scale(what: &'static str, operation: &'static str) -> Pair {
    let rows = [["scale", operation, "10x"], ["scale", operation, "1x"]];
    Pair { per_byte: true, ..pair([what, "1,000 rows, per byte"], rows) }
}

const PAIRS: &[Pair] = &[
    over(["packing `tick`", "wincode"], ["tick", "pack", "wincode"]),
    over(["packing `mesh`", "`memcpy`"], ["mesh", "pack", "memcpy"]),
    over(["packing `mesh`", "rkyv"], ["mesh", "pack", "rkyv"]),
    over(["unpacking `mesh`", "rkyv"], ["mesh", "unpack", "rkyv"]),
    over(["reading `log-batch`", "bitcode"], ["log-batch", "read", "bitcode"]),
    pair(
        ["a path in a 10 MB blob", "in a 100-byte blob"],
        [["path", "get", "10MB"], ["path", "get", "100B"]],
    ),
    over(["fold and unfold", "decoding and re-encoding"], ["order", "fold-unfold", "re-encode"]),
    over(
        ["migrating an order", "apache-avro's schema resolution"],
        ["order", "migrate", "apache-avro"],
    ),
    over(
        ["migrating an order", "apache-avro with serde's `alias` and `default`"],
        ["order", "migrate", "apache-avro-serde"],
    ),
    views("`MigratingReader` on a current `order`", "order"),
    views("`MigratingReader` on a current `tick`", "tick"),
    scale("packing 10,000 rows", "pack"),
    scale("validating 10,000 rows", "validate"),
    scale("reading 10,000 rows", "read"),
    scale("unpacking 10,000 rows", "unpack"),
    scale("10,000 rows from JSON", "from-json"),
    scale("10,000 rows to JSON", "to-json"),
];

pub fn render(results: &Results<'_>) -> String {
    let mut text = format!(
        "| Operation | Time of | Over | {} | Geometric mean |\n|---|---|---|{}--:|\n",
        MAIN_WORKLOADS.join(" | "),
        "--:|".repeat(MAIN_WORKLOADS.len()),
    );
    text.extend(COMPARISONS.iter().filter_map(|comparison| line(results, comparison)));
    text += "\n| Time of | Over | Times | Ratio |\n|---|---|--:|--:|\n";
    text.extend(PAIRS.iter().filter_map(|pair| pair_line(results, pair)));
    text
}

fn line(results: &Results<'_>, &(operations, ours, peer): &Comparison) -> Option<String> {
    let ratio = |workload: &&str| {
        Some(results.time(workload, operations, ours)? / results.time(workload, operations, peer)?)
    };
    let ratios: Vec<f64> = MAIN_WORKLOADS.iter().map(ratio).collect::<Option<_>>()?;
    let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
    let ratios: Vec<_> = ratios.into_iter().map(figure).collect();
    Some(format!(
        "| {} | {ours} | {peer} | {} | **{}** |\n",
        operations.join(" + "),
        ratios.join(" | "),
        figure(mean),
    ))
}

fn pair_line(results: &Results<'_>, pair: &Pair) -> Option<String> {
    let [ours, peer] =
        pair.rows.map(|[workload, operation, library]| results.get(workload, operation, library));
    let (ours, peer) = (ours?, peer?);
    let sizes = if pair.per_byte { ours.bytes / peer.bytes } else { 1.0 };
    Some(format!(
        "| {} | {} / {} | **{}** |\n",
        pair.what.join(" | "),
        duration(ours.nanoseconds),
        duration(peer.nanoseconds),
        figure(ours.nanoseconds / peer.nanoseconds / sizes),
    ))
}

fn figure(ratio: f64) -> String {
    format!("{ratio:.*}", if ratio < 0.1 { 3 } else { 2 })
}
