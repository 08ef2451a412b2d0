//! The bus against bare clients and against itself, on real servers. Prints Markdown tables.
//!
//! The two sides of a comparison take turns in one run, and each rate is a median. Arguments
//! choose parts by their names.

#![expect(clippy::unwrap_used, reason = "a failure ends the benchmark")]

mod asynchronous;
mod bare_kafka;
mod bare_nats;
mod envelopes;
mod latency;
mod memory;
mod nested;
mod rates;

use std::time::Duration;

use tuplewire_bus::{Bus, Settings};

const ROUNDS: usize = 11;

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if let [word, rest @ ..] = &arguments[..]
        && word == memory::CHILD
    {
        return memory::child(rest);
    }
    let parts: [(&str, fn()); 11] = [
        ("nats-publish", || bare_nats::NATS.compare_publishing()),
        ("nats-read", || bare_nats::NATS.compare_reading()),
        ("kafka-publish", || bare_kafka::KAFKA.compare_publishing()),
        ("kafka-read", || bare_kafka::KAFKA.compare_reading()),
        ("async", asynchronous::run),
        ("json", envelopes::json),
        ("commits", rates::commits),
        ("envelopes", envelopes::run),
        ("memory", memory::run),
        ("latency", latency::run),
        ("nested", nested::run),
    ];
    let names = parts.map(|(name, _)| name);
    assert!(arguments.iter().all(|name| names.contains(&&**name)), "the parts are {names:?}");
    for (name, run) in parts {
        if arguments.is_empty() || arguments.iter().any(|argument| argument == name) {
            run();
            println!();
        }
    }
}

fn open(address: &str) -> Bus {
    Bus::open_with(address, &Settings::new()).unwrap()
}

fn heading(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn rate(count: usize, time: Duration) -> f64 {
    count as f64 / time.as_secs_f64()
}

/// Prints two rates, and the median and range of their ratio in each round. Two first rounds warm
/// the server up, and the side that goes first alternates.
fn compare(label: &str, mut ours: impl FnMut() -> f64, mut theirs: impl FnMut() -> f64) {
    let mut round = |number: usize| {
        if number.is_multiple_of(2) {
            (ours(), theirs())
        } else {
            let theirs = theirs();
            (ours(), theirs)
        }
    };
    (0..2).for_each(|number| _ = round(number));
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
    let mut ratios: Vec<_> = ours.iter().zip(&theirs).map(|(ours, theirs)| ours / theirs).collect();
    ratios.sort_by(f64::total_cmp);
    let (low, middle, high) = (ratios[0], ratios[ROUNDS / 2], ratios[ROUNDS - 1]);
    println!(
        "| {label} | {:.0} | {:.0} | {middle:.2} ({low:.2}–{high:.2}) |",
        median(ours),
        median(theirs)
    );
}
