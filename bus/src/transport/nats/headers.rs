//! Keys, tombstones and binary headers, in the text headers that NATS has.
//!
//! A header that NATS can carry goes as it is. Any other is percent-encoded under a marked name,
//! and so is one that the server would take for an instruction.

use async_nats::HeaderMap;
use bytes::Bytes;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};

use crate::Message;

const KEY: &str = "Tuplewire-Key";
const TOMBSTONE: &str = "Tuplewire-Tombstone";
const ESCAPED: &str = "Tuplewire-Escaped-";
const OURS: &str = "Tuplewire-";
const SERVERS: &str = "Nats-";
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b':').add(b'%');

pub(super) fn encode(message: &Message) -> HeaderMap {
    let mut headers = HeaderMap::new();
    let escape = |bytes: &[u8]| percent_encode(bytes, UNSAFE).to_string();
    if let Some(key) = message.key() {
        headers.insert(KEY, escape(key));
    }
    if message.payload.is_none() {
        headers.insert(TOMBSTONE, "true");
    }
    for (name, value) in message.headers() {
        // All values of one name take the same form, which keeps their order.
        let is_plain = is_plain_name(name)
            && message.headers().all(|(other, value)| other != name || is_plain_value(value));
        match str::from_utf8(value) {
            Ok(value) if is_plain => headers.append(name, value),
            _ => headers.append(format!("{ESCAPED}{}", escape(name.as_bytes())), escape(value)),
        }
    }
    headers
}

fn is_plain_name(name: &str) -> bool {
    let is_reserved = name.starts_with(OURS)
        || name.get(..SERVERS.len()).is_some_and(|start| start.eq_ignore_ascii_case(SERVERS));
    !name.is_empty() && !is_reserved && name.bytes().all(|b| b.is_ascii_graphic() && b != b':')
}

fn is_plain_value(value: &[u8]) -> bool {
    value.trim_ascii() == value && value.iter().all(|&b| b == b' ' || b.is_ascii_graphic())
}

/// The client does not keep the order of different names, so they come out sorted.
pub(super) fn decode(headers: Option<&HeaderMap>, payload: Bytes) -> Message {
    let mut message = Message { payload: Some(payload), key: None, headers: Vec::new() };
    let unescape = |text: &str| percent_decode_str(text).collect::<Bytes>();
    for (name, values) in headers.into_iter().flat_map(HeaderMap::iter) {
        let name: &str = name.as_ref();
        for value in values.iter().map(|value| value.as_str()) {
            if name == KEY {
                message.key = Some(unescape(value));
            } else if name == TOMBSTONE {
                message.payload.take_if(|payload| payload.is_empty());
            } else if let Some(name) = name.strip_prefix(ESCAPED) {
                message
                    .headers
                    .push((percent_decode_str(name).decode_utf8_lossy().into(), unescape(value)));
            } else if !name.starts_with(SERVERS) {
                message.headers.push((name.to_owned(), Bytes::copy_from_slice(value.as_bytes())));
            }
        }
    }
    message.headers.sort_by(|a, b| a.0.cmp(&b.0));
    message
}
