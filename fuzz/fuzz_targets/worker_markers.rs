//! Any bytes as a marker worker's output: read whole or in pieces, they give the same answers,
//! each within its budget and equal to what its plain spelling gives.

#![no_main]
#![allow(dead_code)]

#[path = "../../bus/src/worker/answer.rs"]
mod answer;
#[path = "../../bus/src/worker/markers.rs"]
mod markers;

use std::io::{BufRead, BufReader};

use answer::{Answer, Fault, OVERHEAD};

const BUDGET: usize = 2000;

fn read(input: &mut dyn BufRead) -> Result<Answer, Fault> {
    let mut beginnings = 0;
    let answer = markers::read(input, BUDGET, &mut || {
        beginnings += 1;
        Ok(())
    });
    assert!(beginnings == 1 || (beginnings == 0 && answer.is_err()));
    answer
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut whole, mut pieces) = (data, BufReader::with_capacity(1 + data.len() % 7, data));
    loop {
        let answer = read(&mut whole);
        assert_eq!(answer, read(&mut pieces));
        let Ok(answer) = answer else { break };
        let Answer::Done { parts, .. } = &answer else { continue };
        assert!(parts.iter().map(|part| part.content.len() + OVERHEAD).sum::<usize>() <= BUDGET);
        let lines = parts.iter().flat_map(|part| part.content.iter().chain(b"\n"));
        let spelled: Vec<u8> = lines.chain(b"\0").copied().collect();
        assert_eq!(read(&mut &spelled[..]), Ok(answer));
    }
});
