//! The driver of the library itself. Given the name of a fault, it is wrong in that way, which
//! tests the runner.

mod faults;

use std::io::{BufRead, Write};

use tuplewire_conformance::{Outcome, Reference, parse};

fn main() -> Outcome<()> {
    let (fault, mut reference) = (std::env::args().nth(1), Reference::default());
    for line in std::io::stdin().lock().split(b'\n') {
        let request = parse(&line?)?;
        let answer = match &fault {
            Some(fault) => faults::answer(fault, &mut reference, request)?,
            None => reference.answer(&request)?,
        };
        std::io::stdout().write_all(format!("{answer}\n").as_bytes())?;
    }
    Ok(())
}
