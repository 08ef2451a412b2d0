//! The framed protocol: a header, anchors and raw bytes.

use std::io::{BufRead, Read};

use super::answer::{Answer, Began, Fault, OVERHEAD, Part, PartKind, spend};

pub const MESSAGE: u8 = b'M';
pub const END_OF_BATCH: u8 = b'E';

pub const HEADER: usize = 16;

/// Returns the header of a frame from the supervisor.
pub fn header(kind: u8, batch: u32, length: u32) -> Vec<u8> {
    [kind.into(), batch, 0, length].into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Reads one answer that costs no more than `budget`, and not a byte past its end.
pub fn read(input: &mut dyn BufRead, mut budget: usize, began: Began<'_>) -> Result<Answer, Fault> {
    let mut parts = Vec::new();
    let mut first_batch = None;
    loop {
        let mut header = [[0; 4]; 4];
        input.read_exact(header.as_flattened_mut())?;
        let [kind, batch, anchors, length] = header.map(u32::from_le_bytes);
        let violation =
            |text: &str| Err(Fault::Violation(format!("frame {}: {text}", parts.len() + 1)));
        if *first_batch.get_or_insert(batch) != batch {
            return violation("expected the batch id of the frames before it, found another");
        }
        let kind = u8::try_from(kind).unwrap_or(0);
        match kind {
            b'D' | b'N' if anchors != 0 || length != 0 => {
                return violation("expected no anchors and no content");
            }
            b'U' if anchors != 0 => return violation("expected no anchors"),
            b'N' if !parts.is_empty() => return violation("expected O, F, R, D or U, found N"),
            b'O' | b'F' | b'R' | b'D' | b'N' | b'U' => {}
            _ => return violation("expected O, F, R, D, N or U, found an unknown kind"),
        }
        if parts.is_empty() {
            began()?;
        }
        let kind = match kind {
            b'O' => PartKind::Output,
            b'F' => PartKind::Fail,
            b'R' => PartKind::Reject,
            b'D' => return Ok(Answer::Done { batch: Some(batch), parts }),
            b'N' => return Ok(Answer::More { batch: Some(batch) }),
            _ => {
                let reason = read_bytes(input, length.into(), &mut budget)?;
                return Ok(Answer::Unavailable { batch, reason });
            }
        };
        spend(&mut budget, OVERHEAD)?;
        let anchors = read_bytes(input, u64::from(anchors) * 4, &mut budget)?;
        let anchors = anchors.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        parts.push(Part { kind, anchors, content: read_bytes(input, length.into(), &mut budget)? });
    }
}

/// Allocates as the bytes arrive, not as the header claims.
fn read_bytes(input: &mut dyn BufRead, length: u64, budget: &mut usize) -> Result<Vec<u8>, Fault> {
    spend(budget, usize::try_from(length).unwrap_or(usize::MAX))?;
    let mut bytes = Vec::new();
    if input.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(Fault::Closed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(input: &mut &[u8], budget: usize) -> Result<Answer, Fault> {
        super::read(input, budget, &mut || Ok(()))
    }

    fn frame(kind: u8, batch: u32, anchors: &[u32], content: &[u8]) -> Vec<u8> {
        let header = [kind.into(), batch, anchors.len() as u32, content.len() as u32];
        header
            .iter()
            .chain(anchors)
            .flat_map(|word| word.to_le_bytes())
            .chain(content.iter().copied())
            .collect()
    }

    #[test]
    fn an_answer_keeps_its_anchors_and_bytes() {
        let bytes = [
            frame(b'O', 7, &[0, 2], b"\n\0"),
            frame(b'R', 7, &[1], b"no"),
            frame(b'D', 7, &[], b""),
        ]
        .concat();
        let parts = vec![
            Part { kind: PartKind::Output, anchors: vec![0, 2], content: b"\n\0".into() },
            Part { kind: PartKind::Reject, anchors: vec![1], content: b"no".into() },
        ];
        assert_eq!(read(&mut &bytes[..], 1000), Ok(Answer::Done { batch: Some(7), parts }));
        assert!((0..bytes.len()).all(|end| read(&mut &bytes[..end], 1000) == Err(Fault::Closed)));
    }

    #[test]
    fn anything_else_is_a_violation() {
        let output = frame(b'O', 7, &[], b"x");
        for bytes in [
            frame(b'M', 7, &[], b""),
            frame(b'D', 7, &[0], b""),
            frame(b'U', 7, &[0], b""),
            [&output[..], &frame(b'D', 8, &[], b"")].concat(),
            [&output[..], &frame(b'N', 7, &[], b"")].concat(),
            b"O\0\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff".to_vec(),
            output.repeat(100),
        ] {
            assert!(matches!(read(&mut &bytes[..], 1000), Err(Fault::Violation(_))), "{bytes:?}");
        }
    }
}
