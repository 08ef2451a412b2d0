//! Keys, tombstones and binary headers, in the text headers that NATS has.
//!
//! A header that NATS can carry goes as it is. Any other is percent-encoded under a marked name,
//! and so is one that the server or a client would take for an instruction.

use async_nats::{HeaderMap, HeaderName, StatusCode};
use bytes::Bytes;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};

use crate::message::Message;

const KEY: &str = "Tuplewire-Key";
const TOMBSTONE: &str = "Tuplewire-Tombstone";
const ESCAPED: &str = "Tuplewire-Escaped-";
const OURS: &str = "Tuplewire-";
const SERVERS: &str = "Nats-";
const MESSAGE_ID: &str = "Nats-Msg-Id";
/// The server puts this on the empty message that it leaves when a subject's last one expires.
const MARKER: &str = "Nats-Marker-Reason";
/// Some clients take a message with this header for the server's answer to their request.
const STATUS: &str = "Status";
const VERSION: &str = "NATS/1.0";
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
        || name.eq_ignore_ascii_case(STATUS)
        || name.get(..SERVERS.len()).is_some_and(|start| start.eq_ignore_ascii_case(SERVERS));
    !name.is_empty() && !is_reserved && name.bytes().all(|b| b.is_ascii_graphic() && b != b':')
}

fn is_plain_value(value: &[u8]) -> bool {
    value.trim_ascii() == value && value.iter().all(|&b| b == b' ' || b.is_ascii_graphic())
}

pub(super) fn decode(headers: Option<&HeaderMap>, payload: Bytes) -> Message {
    let pairs = headers.into_iter().flat_map(HeaderMap::iter).flat_map(|(name, values)| {
        values.iter().map(move |value| (AsRef::<[u8]>::as_ref(name), value.as_str().as_bytes()))
    });
    from_pairs(pairs, payload)
}

/// Reads headers as the server stores them, whatever their bytes. A line with no colon is a name.
pub(super) fn decode_stored(headers: &[u8], payload: Bytes) -> Message {
    let lines = headers.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with(VERSION.as_bytes()));
    let pairs = lines.map(|line| {
        let mut halves = line.splitn(2, |&byte| byte == b':');
        (halves.next().unwrap_or_default(), halves.next().unwrap_or_default().trim_ascii())
    });
    from_pairs(pairs, payload)
}

/// The client does not keep the order of different names, so they come out sorted.
fn from_pairs<'a>(pairs: impl Iterator<Item = (&'a [u8], &'a [u8])>, payload: Bytes) -> Message {
    let mut message = Message::from_parts(Some(payload), None, Vec::new());
    let unescape = |text| percent_decode(text).collect::<Bytes>();
    for (name, value) in pairs {
        if name == KEY.as_bytes() {
            message.key = Some(unescape(value));
        } else if name == TOMBSTONE.as_bytes() {
            message.payload.take_if(|payload| payload.is_empty());
        } else if let Some(name) = name.strip_prefix(ESCAPED.as_bytes()) {
            message
                .headers
                .push((percent_decode(name).decode_utf8_lossy().into(), unescape(value)));
        } else if name != MESSAGE_ID.as_bytes() || !is_our_id(value) {
            message
                .headers
                .push((String::from_utf8_lossy(name).into(), Bytes::copy_from_slice(value)));
        }
    }
    message.headers.sort_by(|a, b| a.0.cmp(&b.0));
    message
}

/// Returns whether the server wrote `message` only to mark a removal.
pub(super) fn is_marker(message: &Message) -> bool {
    message.payload().is_some_and(<[u8]>::is_empty) && message.header(MARKER).is_some()
}

/// Returns whether `id` is one that a producer gave to a send, and so no part of the message: 22
/// random letters and digits, and a count.
fn is_our_id(id: &[u8]) -> bool {
    id.split_at_checked(22).is_some_and(|(name, count)| {
        name.iter().all(u8::is_ascii_alphanumeric)
            && !name.iter().all(u8::is_ascii_hexdigit)
            && !count.is_empty()
            && count.iter().all(u8::is_ascii_digit)
    })
}

/// Returns whether the client can read these stored headers. If not, it drops its connection.
pub(super) fn is_readable(headers: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(headers) else { return false };
    let mut lines = text.lines();
    let Some(version) = lines.next() else { return true };
    let is_sound = |rest: &str| {
        rest.trim()
            .split(' ')
            .next()
            .is_none_or(|code| code.is_empty() || code.parse::<StatusCode>().is_ok())
    };
    let mut is_in_header = false;
    version.strip_prefix(VERSION).is_some_and(is_sound)
        && lines.all(|line| {
            let goes_on = is_in_header && line.starts_with(char::is_whitespace);
            is_in_header = !line.is_empty();
            let has_name =
                || line.split_once(':').is_some_and(|(name, _)| name.parse::<HeaderName>().is_ok());
            line.is_empty() || goes_on || has_name()
        })
}

/// Returns how many bytes `headers` take in a message.
pub(super) fn size(headers: &HeaderMap) -> usize {
    let lines = headers.iter().flat_map(|(name, values)| {
        values.iter().map(move |value| {
            AsRef::<[u8]>::as_ref(name).len() + value.as_str().len() + ": \r\n".len()
        })
    });
    VERSION.len() + "\r\n\r\n".len() + lines.sum::<usize>()
}
