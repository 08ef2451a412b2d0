//! A run as Markdown: a table for each workload, with the best of each column in bold.

use bench_workloads::OPERATIONS;

use crate::results::{MAIN_WORKLOADS, Results, duration};

pub fn render(results: &Results<'_>) -> String {
    let workloads = MAIN_WORKLOADS.into_iter().chain(["tick", "mesh", "log-batch"]);
    workloads.map(|workload| table(results, workload)).collect::<Vec<_>>().join("\n")
}

fn table(results: &Results<'_>, workload: &str) -> String {
    let mut text = format!("| `{workload}` | {} | bytes |\n", OPERATIONS.join(" | "));
    text += "|---|--:|--:|--:|--:|--:|\n";
    // `memcpy` is a floor and no contestant.
    let contestants =
        |operation| results.rows(workload, operation).filter(|row| row.library != "memcpy");
    for packed in results.rows(workload, "pack") {
        let cell = |text: String, best: bool| match best && packed.library != "memcpy" {
            true => format!(" **{text}** |"),
            false => format!(" {text} |"),
        };
        text += &format!("| {} |", packed.library);
        for operation in OPERATIONS {
            text += &match results.get(workload, operation, packed.library) {
                Some(row) => cell(
                    duration(row.nanoseconds),
                    contestants(operation).all(|other| row.nanoseconds <= other.nanoseconds),
                ),
                None => " |".to_owned(),
            };
        }
        let smallest = contestants("pack").all(|other| packed.bytes <= other.bytes);
        text += &cell(packed.bytes.to_string(), smallest);
        text += "\n";
    }
    text
}
