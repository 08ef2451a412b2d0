//! A listing, as a table or as lines of JSON.

use std::io::Write;

use serde_json::Value;

use crate::failure::Result;
use crate::io::{Content, Output};
use crate::report::Escaped;

/// Prints `rows`, whose cells are strings and numbers.
pub fn print<const N: usize>(columns: [&str; N], rows: &[[Value; N]], is_json: bool) -> Result {
    Output::with(None, Content::Text, |output| match is_json {
        true => lines(columns, rows, output),
        false => table(columns, rows, output),
    })
}

fn lines<const N: usize>(columns: [&str; N], rows: &[[Value; N]], output: &mut Output) -> Result {
    for row in rows {
        let fields = columns.iter().zip(row).map(|(name, value)| format!("\"{name}\":{value}"));
        writeln!(output, "{{{}}}", fields.collect::<Vec<_>>().join(","))?;
    }
    Ok(())
}

fn table<const N: usize>(columns: [&str; N], rows: &[[Value; N]], output: &mut Output) -> Result {
    let text = |cell: &Value| {
        cell.as_str().map_or_else(|| cell.to_string(), |text| Escaped(text).to_string())
    };
    let mut lines = vec![columns.map(str::to_uppercase)];
    lines.extend(rows.iter().map(|row| row.each_ref().map(text)));
    let widths: [_; N] = std::array::from_fn(|at| {
        lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0)
    });
    for line in &lines {
        let pad = |at: usize| match rows.first().is_some_and(|row| row[at].is_number()) {
            true => format!("{:>1$}", line[at], widths[at]),
            false => format!("{:<1$}", line[at], widths[at]),
        };
        writeln!(output, "{}", (0..N).map(pad).collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
