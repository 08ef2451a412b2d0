//! The lines that a run prints, and reading them back.

use std::fmt;

/// The workloads that the ratios average over.
pub const MAIN_WORKLOADS: [&str; 7] =
    ["log", "player", "contacts", "order", "post", "grid", "quote"];

/// One line: the median time and the mean size of a message.
pub struct Row<'a> {
    pub workload: &'a str,
    pub operation: &'a str,
    pub library: &'a str,
    pub nanoseconds: f64,
    pub bytes: f64,
}

impl fmt::Display for Row<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { workload, operation, library, nanoseconds, bytes } = self;
        write!(out, "{workload}\t{operation}\t{library}\t{nanoseconds:.1}\t{bytes}")
    }
}

/// The output of a run.
pub struct Results<'a>(Vec<Row<'a>>);

impl<'a> Results<'a> {
    pub fn parse(text: &'a str) -> Result<Self, String> {
        let row = |line: &'a str| {
            let columns: Vec<_> = line.split('\t').collect();
            let [workload, operation, library, nanoseconds, bytes] = columns.try_into().ok()?;
            let (nanoseconds, bytes) = (nanoseconds.parse().ok()?, bytes.parse().ok()?);
            Some(Row { workload, operation, library, nanoseconds, bytes })
        };
        let rows = text.lines().map(|line| row(line).ok_or(format!("not a result: {line}")));
        rows.collect::<Result<_, _>>().map(Self)
    }

    pub fn get(&self, workload: &str, operation: &str, library: &str) -> Option<&Row<'a>> {
        self.rows(workload, operation).find(|row| row.library == library)
    }

    /// Every library's row for one operation on one workload.
    pub fn rows(&self, workload: &str, operation: &str) -> impl Iterator<Item = &Row<'a>> {
        self.0.iter().filter(move |row| row.workload == workload && row.operation == operation)
    }

    /// The time that `library` takes for `operations`, which have `+` between them, if each was run.
    pub fn time(&self, workload: &str, operations: &str, library: &str) -> Option<f64> {
        operations.split('+').map(|name| Some(self.get(workload, name, library)?.nanoseconds)).sum()
    }
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

/// A time with three significant digits or so, and its unit.
pub fn duration(nanoseconds: f64) -> String {
    let (value, unit) = match nanoseconds {
        ..1e3 => (nanoseconds, "ns"),
        1e3..1e6 => (nanoseconds / 1e3, "µs"),
        _ => (nanoseconds / 1e6, "ms"),
    };
    let decimals = match value {
        ..10.0 if unit != "ns" => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {unit}")
}
