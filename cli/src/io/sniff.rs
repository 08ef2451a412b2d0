//! Names the files that people give by mistake, from their first bytes.

use std::io::{BufReader, Read};

use super::Content;
use crate::failure::Failure;

const BLOB: &[u8] = b"\xf7T";
const DECOMPRESS: &str = "decompress it first";

/// Signatures that start neither JSON nor a blob: the bytes, the name and what to do.
const FOREIGN: [(&[u8], &str, &str); 9] = [
    (b"\x1f\x8b", "gzip data", "pipe it through `gzip -dc`"),
    (b"\x28\xb5\x2f\xfd", "zstd data", "pipe it through `zstd -dc`"),
    (b"\xfd7zXZ\0", "xz data", "pipe it through `xz -dc`"),
    (b"BZh", "bzip2 data", "pipe it through `bzip2 -dc`"),
    (b"PK\x03\x04", "a zip archive", DECOMPRESS),
    (
        b"Obj\x01",
        "an Avro data file",
        "turn it into JSON, import its schema with `tuplewire schema import`, then pack it",
    ),
    (
        b"\xc3\x01",
        "an Avro message",
        "turn it into JSON, import its schema with `tuplewire schema import`, then pack it",
    ),
    (b"PAR1", "a Parquet file", "turn it into JSON, then pack it"),
    (b"SQLite format 3\0", "a SQLite database", "if it is a bus, `tuplewire sub --bus` reads it"),
];

/// Returns a failure if `start` is plainly something else than `expected`.
///
/// What is merely damaged is left to the library, which says where.
pub fn refusal(start: &[u8], expected: Content) -> Option<Failure> {
    let could_be_a_line = |magic: &[u8]| magic.iter().all(u8::is_ascii_graphic);
    let foreign = FOREIGN.iter().find(|(magic, ..)| {
        start.starts_with(magic) && !(expected == Content::Lines && could_be_a_line(magic))
    });
    let (found, hint) =
        foreign.map(|&(_, found, hint)| (found, hint)).or_else(|| match expected {
            Content::Blobs => instead_of_blobs(start),
            Content::Text => instead_of_json(start),
            Content::Lines => start
                .starts_with(BLOB)
                .then_some(("tuplewire blobs", "without `--payloads`, `pub` reads blobs")),
        })?;
    let expected = match expected {
        Content::Blobs => "tuplewire blobs",
        Content::Text => "JSON",
        Content::Lines => "lines",
    };
    Some(Failure::data(format_args!("byte 0: expected {expected}, found {found}")).hint(hint))
}

type Finding = Option<(&'static str, &'static str)>;

fn instead_of_blobs(start: &[u8]) -> Finding {
    const AS_TEXT: &str =
        "write blobs with `-o FILE`: some shells and editors change bytes that are not text";
    match &first_characters(start)[..] {
        // The first byte of a blob, as a replacement character or as a code page shows it.
        _ if start.starts_with(b"\xef\xbf\xbdT") || start.starts_with(b"\xc3\xb7T") => {
            Some(("blobs that were converted as if they were text", AS_TEXT))
        }
        _ if matches!(start, [0xff, 0xfe, _, _, b'T', 0, 1, 0, ..]) => {
            Some(("blobs that were converted to UTF-16", AS_TEXT))
        }
        [b'{' | b'[' | b'"', ..] => Some((
            "JSON",
            "`tuplewire pack` turns JSON into blobs, and so does `pub` with `-t TYPE`",
        )),
        [b'f' | b'F', b'7', b'5', b'4', ..] => {
            Some(("a blob in hex", "pipe it through `xxd -r -p`"))
        }
        [b'9', b'1', b'Q', b'B', ..] => Some(("a blob in base64", "pipe it through `base64 -d`")),
        text => schema_file(text),
    }
}

fn instead_of_json(start: &[u8]) -> Finding {
    if start.starts_with(BLOB) {
        return Some(("tuplewire blobs", "`tuplewire unpack` turns blobs into JSON"));
    }
    schema_file(&first_characters(start))
}

fn schema_file(text: &[u8]) -> Finding {
    let statements: [&[u8]; 5] =
        [b"namespace ", b"import \"", b"tuple ", b"enum ", b"// tuplewire"];
    if text.starts_with(b"<") {
        Some(("XML", "`tuplewire schema import` reads StreamBase schemas"))
    } else if statements.iter().any(|statement| text.starts_with(statement)) {
        Some(("a schema file", "give schemas with `-s`"))
    } else {
        None
    }
}

/// Returns the first characters of text, after any white space.
fn first_characters(start: &[u8]) -> Vec<u8> {
    let text = BufReader::new(tuplewire::as_utf8(start)).bytes().map_while(Result::ok);
    text.skip_while(u8::is_ascii_whitespace).take(16).collect()
}
