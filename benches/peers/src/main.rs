//! Times tuplewire beside its peers, and turns the output into tables and a chart.
//!
//! `scripts/bench` builds and runs this; `docs/performance.md` has the method.

mod chart;
mod measure;
mod memory;
mod programs;
mod ratios;
mod report;
mod results;
mod summary;

use std::process::ExitCode;

use bench_ours::JsonOrder;
use bench_workloads::model::Order;

use crate::measure::{Effort, Filter};
use crate::results::Results;

const USAGE: &str = "\
usage: bench-peers [--quick | --check] [-w WORKLOADS] [-o OPERATIONS] [-l LIBRARIES]
       bench-peers --spin PASSES [-w WORKLOADS] [-o OPERATIONS] [-l LIBRARIES]
       bench-peers (summary | ratios | tables | chart) RESULTS.tsv
       bench-peers (programs | memory) PROGRAM

The first form prints `workload operation library nanoseconds bytes`, per message; --check only
checks each library's results. The second repeats operations untimed, for a profiler. The filters
take names with commas between them.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            eprintln!("{message}");
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &[String]) -> Result<(), String> {
    let [command, path] = arguments else { return time(arguments) };
    let about_path = |error: std::io::Error| format!("{path}: {error}");
    let from_results = |render: fn(&Results<'_>) -> String| {
        let text = std::fs::read_to_string(path).map_err(about_path)?;
        Results::parse(&text).map(|results| render(&results))
    };
    let page = match command.as_str() {
        "programs" => programs::render(path).map_err(about_path)?,
        "memory" => memory::render(path).map_err(about_path)?,
        "summary" => from_results(summary::render)?,
        "ratios" => from_results(ratios::render)?,
        "tables" => from_results(report::render)?,
        "chart" => from_results(chart::render)?,
        _ => return time(arguments),
    };
    print!("{page}");
    Ok(())
}

fn time(arguments: &[String]) -> Result<(), String> {
    let mut effort = Effort::Full;
    let mut filter = Filter::default();
    let mut arguments = arguments.iter();
    while let Some(flag) = arguments.next() {
        let mut value = || arguments.next().ok_or(USAGE);
        let names = |list: &String| list.split(',').map(str::to_owned).collect();
        match flag.as_str() {
            "--quick" => effort = Effort::Quick,
            "--check" => effort = Effort::Check,
            "--spin" => effort = Effort::Spin(value()?.parse().map_err(|_| USAGE)?),
            "-w" => filter.workloads = names(value()?),
            "-o" => filter.operations = names(value()?),
            "-l" => filter.libraries = names(value()?),
            _ => return Err(USAGE.to_owned()),
        }
    }
    let mut cases = bench_ours::cases();
    cases.extend(bench_others::cases());
    cases.extend(bench_others::json::cases(bench_ours::json_texts));
    cases.extend(bench_others::json::cases_of::<Order, JsonOrder>(bench_ours::json_texts));
    measure::run(cases, &filter, effort)
}
