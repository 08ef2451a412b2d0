//! Any bytes as a marker worker's output: read whole or in pieces, they give the same answers,
//! each within its budget and equal to what its plain spelling gives.

#![no_main]
#![allow(dead_code)]

#[path = "../../bus/src/worker/answer.rs"]
mod answer;
#[path = "../../bus/src/worker/markers.rs"]
mod markers;

use std::io::BufReader;

use answer::{Answer, OVERHEAD};

const BUDGET: usize = 2000;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut whole, mut pieces) = (data, BufReader::with_capacity(1 + data.len() % 7, data));
    loop {
        let answer = markers::read(&mut whole, BUDGET);
        assert_eq!(answer, markers::read(&mut pieces, BUDGET));
        let Ok(answer) = answer else { break };
        let Answer::Done { parts, .. } = &answer else { continue };
        assert!(parts.iter().map(|part| part.content.len() + OVERHEAD).sum::<usize>() <= BUDGET);
        let lines = parts.iter().flat_map(|part| part.content.iter().chain(b"\n"));
        let spelled: Vec<u8> = lines.chain(b"\0").copied().collect();
        assert_eq!(markers::read(&mut &spelled[..], BUDGET), Ok(answer));
    }
});
