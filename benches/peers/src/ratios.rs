//! A run as ratios of our times to those of peers, in Markdown. Ratios whose rows the run lacks
//! are left out.

use crate::results::{MAIN_WORKLOADS, Results, duration, geometric_mean};

/// A library, and the operations whose times are added, with `+` between them.
type Side = (&'static str, &'static str);

/// What is timed, what it is compared with, and the two sides.
type Comparison = (&'static str, &'static str, Side, Side);

const RKYV_READ: Side = ("rkyv", "read");

/// The same operations by two libraries.
const fn same(
    what: &'static str,
    over: &'static str,
    operations: &'static str,
    [ours, peer]: [&'static str; 2],
) -> Comparison {
    (what, over, (ours, operations), (peer, operations))
}

const fn migration(what: &'static str, operation: &'static str) -> Comparison {
    (what, "rkyv's plain read", ("tuplewire", operation), RKYV_READ)
}

const RKYV: [&str; 2] = ["tuplewire", "rkyv"];
const DERIVED: [&str; 2] = ["tuplewire-derive", "tuplewire"];
const SONIC: [&str; 2] = ["tuplewire", "sonic-rs"];
// `scripts/bench --docs` adds these suffixes to the rows of its other two builds.
const LTO: [&str; 2] = ["tuplewire+lto", "rkyv+lto"];
const NATIVE: [&str; 2] = ["tuplewire+native", "sonic-rs+native"];

#[rustfmt::skip]
const COMPARISONS: &[Comparison] = &[
    same("Pack", "rkyv", "pack", RKYV),
    same("Validate", "rkyv", "validate", RKYV),
    same("Read all", "rkyv", "read", RKYV),
    same("Unpack", "rkyv", "unpack", RKYV),
    ("Unpack into a reused value", "rkyv's unpack", ("tuplewire", "unpack-into"), ("rkyv", "unpack")),
    same("Pack and read all, with LTO", "rkyv, with LTO", "pack+read", LTO),
    same("Pack and read all", "buffa", "pack+read", ["tuplewire", "buffa"]),
    same("Pack and read all", "serde_json", "pack+read", ["tuplewire", "serde_json"]),
    same("Derived types: pack and read all", "generated types", "pack+read", DERIVED),
    same("Derived types: unpack", "generated types", "unpack", DERIVED),
    same("Serde: pack and unpack", "postcard", "pack+unpack", ["tuplewire-serde", "postcard"]),
    same("Run-time schema: validate", "rkyv", "validate", ["tuplewire-dynamic", "rkyv"]),
    ("Run-time schema: read all through a visitor", "rkyv", ("tuplewire-dynamic", "visit"), RKYV_READ),
    same("Run-time schema: read all through `Value::get`", "rkyv", "read", ["tuplewire-dynamic", "rkyv"]),
    migration("Migrate a field added at the root, and read all", "migrate-root"),
    migration("The same, added to a tuple in a list", "migrate-list"),
    migration("The same, for a renamed field", "migrate-rename"),
    migration("The same, for a widened number", "migrate-widen"),
    migration("The same, for a new variant", "migrate-variant"),
    migration("The same, from two senders in turn", "migrate-alternating"),
    ("Migrate a field added at the root, and take a view", "buffa's view", ("tuplewire", "migrate-view"), ("buffa", "validate")),
    same("Blob to JSON, with validation", "sonic-rs from structs", "to-json", SONIC),
    same("JSON to blob, keys in schema order", "sonic-rs into structs", "from-json", SONIC),
    same("The same, with sorted keys", "sonic-rs into structs", "from-json-sorted", SONIC),
    same("The same, with spaces and escapes", "sonic-rs into structs", "from-json-escaped", SONIC),
    same("JSON to blob, keys in schema order", "sonic-rs, borrowing", "from-json", ["tuplewire", "sonic-rs-borrowed"]),
    same("JSON to blob, keys in schema order", "serde_json into structs", "from-json", ["tuplewire", "serde_json-owned"]),
    same("JSON to blob, keys in schema order", "serde_json, borrowing", "from-json", ["tuplewire", "serde_json-borrowed"]),
    same("JSON to blob, keys in schema order", "serde_json into `Value`", "from-json", ["tuplewire", "serde_json-value"]),
    same("Blob to JSON, built for this CPU", "sonic-rs, built likewise", "to-json", NATIVE),
    same("JSON to blob, built for this CPU", "sonic-rs, built likewise", "from-json", NATIVE),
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
        "| Time of | Over | {} | Geometric mean | Worst |\n|---|---|{}--:|--:|\n",
        MAIN_WORKLOADS.join(" | "),
        "--:|".repeat(MAIN_WORKLOADS.len()),
    );
    text.extend(COMPARISONS.iter().filter_map(|comparison| line(results, comparison)));
    text += "\n| Time of | Over | Times | Ratio |\n|---|---|--:|--:|\n";
    text.extend(PAIRS.iter().filter_map(|pair| pair_line(results, pair)));
    text
}

/// A workload that lacks a row gets an empty cell, and the mean and the worst leave it out.
fn line(results: &Results<'_>, &(what, over, ours, peer): &Comparison) -> Option<String> {
    let time = |workload, (library, operations)| results.time(workload, operations, library);
    let ratios = MAIN_WORKLOADS.map(|workload| Some(time(workload, ours)? / time(workload, peer)?));
    let measured: Vec<f64> = ratios.into_iter().flatten().collect();
    let worst = measured.iter().copied().reduce(f64::max)?;
    Some(format!(
        "| {what} | {over} | {} | **{}** | {} |\n",
        ratios.map(|ratio| ratio.map(figure).unwrap_or_default()).join(" | "),
        figure(geometric_mean(&measured)),
        figure(worst),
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
