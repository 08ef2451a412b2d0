//! The `headers` column: each name and each value after its length, a little-endian `u32`.

use bytes::Bytes;

use crate::message::Message;

/// Returns `None`, for SQL's null, if there are no headers.
pub(super) fn encode(message: &Message) -> Option<Vec<u8>> {
    let mut column = Vec::new();
    for part in message.headers().flat_map(|(name, value)| [name.as_bytes(), value]) {
        // The producer refuses a message long before a length could exceed this.
        column.extend(u32::try_from(part.len()).unwrap_or(u32::MAX).to_le_bytes());
        column.extend(part);
    }
    (!column.is_empty()).then_some(column)
}

/// Returns `None` if the column is malformed.
pub(super) fn decode(mut column: &[u8]) -> Option<Vec<(String, Bytes)>> {
    let mut headers = Vec::new();
    while !column.is_empty() {
        let name = str::from_utf8(part(&mut column)?).ok()?;
        headers.push((name.to_owned(), Bytes::copy_from_slice(part(&mut column)?)));
    }
    Some(headers)
}

fn part<'a>(column: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = column.split_first_chunk()?;
    let (part, rest) = rest.split_at_checked(u32::from_le_bytes(*length).try_into().ok()?)?;
    *column = rest;
    Some(part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_or_oversized_column_is_refused() {
        let message = Message::new("").with_header("a", "xy");
        let column = encode(&message).unwrap();
        assert_eq!(column, b"\x01\0\0\0a\x02\0\0\0xy");
        assert_eq!(decode(&column), Some(message.headers));
        assert!((1..column.len()).all(|end| decode(&column[..end]).is_none()));
        assert_eq!(decode(b"\xff\xff\xff\xffa"), None);
    }
}
