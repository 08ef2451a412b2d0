//! Any bytes as a framed worker's output: an answer is within its budget, and is exactly the
//! bytes that were read for it.

#![no_main]
#![allow(dead_code)]

#[path = "../../bus/src/worker/answer.rs"]
mod answer;
#[path = "../../bus/src/worker/frames.rs"]
mod frames;

use answer::{Answer, PartKind};

const BUDGET: usize = 2000;

fn frame(kind: u8, batch: Option<u32>, anchors: &[u32], content: &[u8]) -> Vec<u8> {
    let header = [kind.into(), batch.unwrap(), anchors.len() as u32, content.len() as u32];
    let words = header.iter().chain(anchors).flat_map(|word| word.to_le_bytes());
    words.chain(content.iter().copied()).collect()
}

fn spell(answer: &Answer) -> Vec<u8> {
    match answer {
        Answer::More { batch } => frame(b'N', *batch, &[], b""),
        Answer::Unavailable { batch, reason } => frame(b'U', Some(*batch), &[], reason),
        Answer::Done { batch, parts } => {
            let parts = parts.iter().flat_map(|part| {
                let kind = match part.kind {
                    PartKind::Output => b'O',
                    PartKind::Fail => b'F',
                    PartKind::Reject => b'R',
                };
                frame(kind, *batch, &part.anchors, &part.content)
            });
            parts.chain(frame(b'D', *batch, &[], b"")).collect()
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let (mut before, mut rest) = (data, data);
    loop {
        let mut beginnings = 0;
        let mut began = || {
            beginnings += 1;
            Ok(())
        };
        let Ok(answer) = frames::read(&mut rest, BUDGET, &mut began) else { break };
        assert_eq!(beginnings, 1);
        let read = &before[..before.len() - rest.len()];
        match answer {
            // The frames before it are dropped.
            Answer::Unavailable { .. } => assert!(read.ends_with(&spell(&answer))),
            _ => assert_eq!(spell(&answer), read),
        }
        assert!(read.len() <= BUDGET + 16);
        before = rest;
    }
});
