//! A case made from a closure, for work that is not a library's four operations.

use std::hint::black_box;

use crate::Case;

/// Runs the operation that it is given on a whole set.
pub type Run = Box<dyn FnMut(&str)>;

struct Task<F> {
    /// The workload and the library.
    names: [&'static str; 2],
    operations: &'static [&'static str],
    messages: u64,
    prepare: F,
    run: Option<Run>,
}

/// A case named by its workload and library. `prepare` makes a set, checks the results on it, and
/// returns its size and what to time.
pub fn task(
    names: [&'static str; 2],
    operations: &'static [&'static str],
    messages: u64,
    prepare: impl FnMut(u64) -> (usize, Run) + 'static,
) -> Box<dyn Case> {
    Box::new(Task { names, operations, messages, prepare, run: None })
}

impl<F: FnMut(u64) -> (usize, Run)> Case for Task<F> {
    fn workload(&self) -> &'static str {
        self.names[0]
    }

    fn library(&self) -> &'static str {
        self.names[1]
    }

    fn operations(&self) -> &'static [&'static str] {
        self.operations
    }

    fn messages(&self) -> u64 {
        self.messages
    }

    fn load(&mut self, set: u64) -> usize {
        let (bytes, run) = (self.prepare)(set);
        self.run = Some(run);
        bytes
    }

    fn run(&mut self, operation: &str) {
        self.run.as_mut().expect("a set is loaded")(operation);
    }
}

/// Times `work` on each input, with a buffer that is cleared and reused.
pub fn each(
    inputs: Vec<Vec<u8>>,
    mut work: impl FnMut(&[u8], &mut Vec<u8>) + 'static,
) -> (usize, Run) {
    let mut buffer = Vec::new();
    let bytes = inputs.iter().map(Vec::len).sum();
    let run = move |_: &str| {
        for input in &inputs {
            buffer.clear();
            work(black_box(input), &mut buffer);
            black_box(&buffer);
        }
    };
    (bytes, Box::new(run))
}

/// Joins what `prepare` returned for each of `operations`. The size is that of the first.
pub fn by_operation(
    operations: &'static [&'static str],
    mut runs: Vec<(usize, Run)>,
) -> (usize, Run) {
    let bytes = runs[0].0;
    let run = move |operation: &str| {
        let index = operations.iter().position(|name| *name == operation);
        (runs[index.expect("the case has this operation")].1)(operation);
    };
    (bytes, Box::new(run))
}
