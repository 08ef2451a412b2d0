//! A group's durable consumer: which one it is, and whether its settings allow delivery.

use rangemap::RangeSet;
use serde_json::Value;

use super::link::{Link, number};
use super::note::Note;
use super::stream::{Stream, covers, filters};
use super::{audit, undotted};
use crate::error::{Error, ErrorKind, Result};
use crate::transport::Subscription;

/// A group's consumer, as it was found.
pub(super) struct Group {
    pub info: Value,
    pub noted: RangeSet<u64>,
}

impl Group {
    /// Returns the name of the group's consumer, and that consumer if it exists.
    ///
    /// It is named after the group. Where the group reads several topics of one stream, all but the
    /// first add their own name, after two tildes, which no group's name becomes.
    pub fn find(
        link: &Link,
        stream: &Stream,
        group: &str,
        topic: &str,
    ) -> Result<(String, Option<Self>)> {
        let ask = |name: &str| {
            link.request(&format!("CONSUMER.INFO.{}.{name}", stream.name), &Value::Null)
        };
        let mut name = undotted(group);
        let mut info = ask(&name)?;
        if !stream.is_exclusive && info.as_ref().is_none_or(|info| filters(info) != [topic]) {
            let own_name = format!("{name}~~{}", undotted(topic));
            let own = ask(&own_name)?;
            let is_for_others = |info| !filters(info).iter().any(|filter| covers(filter, topic));
            if own.is_some() || info.as_ref().is_some_and(is_for_others) {
                (name, info) = (own_name, own);
            }
        }
        let Some(info) = info else { return Ok((name, None)) };
        check_filter(link, stream, topic, &info)?;
        let mut noted = RangeSet::new();
        if stream.is_log {
            noted = Note::of(&format!("{}.{name}", stream.name), &info).recall(link, &info)?;
        }
        Ok((name, Some(Self { info, noted })))
    }

    /// Returns `None` if the group has yet to be given a message, and starts at the oldest.
    pub fn position(&self, stream: &Stream) -> Option<u64> {
        let floor = first_unacked(&self.info);
        if self.noted.is_empty() {
            return (has_delivered(&self.info) || floor > stream.first).then_some(floor);
        }
        let noted = audit::position(&self.noted);
        Some(if noted < stream.first { noted } else { noted.max(floor) })
    }
}

pub(super) fn has_delivered(info: &Value) -> bool {
    number(&info["delivered"]["consumer_seq"]) > 0
}

pub(super) fn first_offered(info: &Value) -> u64 {
    number(&info["config"]["opt_start_seq"]).max(1)
}

/// Returns the server's idea of a consumer's position: every earlier message is acked or removed.
pub(super) fn first_unacked(info: &Value) -> u64 {
    number(&info["ack_floor"]["stream_seq"]).saturating_add(1).max(first_offered(info))
}

fn name_of(info: &Value) -> String {
    let text = |key: &str| info[key].as_str().unwrap_or_default().escape_debug();
    format!("consumer `{}` of stream `{}`", text("name"), text("stream_name"))
}

/// `expected` completes the sentence "expected `setting` …".
fn refusal(link: &Link, info: &Value, setting: &str, expected: &str) -> Error {
    let found = match &info["config"][setting] {
        Value::Null => "none".to_owned(),
        found => found.to_string(),
    };
    let text = format_args!("{}: expected `{setting}` {expected}, found {found}", name_of(info));
    link.error(ErrorKind::Config, text)
}

fn check_filter(link: &Link, stream: &Stream, topic: &str, info: &Value) -> Result<()> {
    let filters = filters(info);
    if filters == [topic]
        || (stream.is_exclusive && filters.iter().any(|filter| covers(filter, topic)))
    {
        return Ok(());
    }
    let has_several = info["config"]["filter_subjects"].is_array();
    let setting = if has_several { "filter_subjects" } else { "filter_subject" };
    Err(refusal(link, info, setting, &format!("to be `{topic}` alone")))
}

/// Fails unless the consumer delivers each message of `topic` whole, until it is acked, and no other.
pub(super) fn check(link: &Link, stream: &Stream, topic: &str, info: &Value) -> Result<()> {
    check_filter(link, stream, topic, info)?;
    let config = &info["config"];
    // A start that was chosen by number or time is a position, like any other that is stored.
    let skips =
        ["new", "last", "last_per_subject"].iter().any(|&name| config["deliver_policy"] == name)
            && !has_delivered(info)
            && (number(&info["delivered"]["stream_seq"]) >= stream.first
                || config["deliver_policy"] == "last_per_subject");
    let rules = [
        (
            "deliver_subject",
            config["deliver_subject"].is_string(),
            "to be unset, as for a pull consumer",
        ),
        ("ack_policy", config["ack_policy"] != "explicit", "to be `explicit`"),
        (
            "max_deliver",
            number(&config["max_deliver"]) > 0,
            "to be -1, so that no message is given up unseen",
        ),
        ("headers_only", config["headers_only"] == true, "to be false"),
        ("priority_groups", config["priority_groups"][0].is_string(), "to be unset"),
        ("deliver_policy", skips, "to be `all`, or to name a start, so that no message is skipped"),
    ];
    match rules.into_iter().find(|(_, is_broken, _)| *is_broken) {
        Some((setting, _, expected)) => Err(refusal(link, info, setting, expected)),
        None => Ok(()),
    }
}

/// Warns of the settings that lose nothing, but that a reader would not expect.
pub(super) fn warn(stream: &Stream, subscription: &Subscription, info: &Value) {
    let (config, name) = (&info["config"], name_of(info));
    match (number(&config["max_ack_pending"]), subscription.strict_order) {
        (1, false) => tracing::warn!(
            "{name}: its `max_ack_pending` is 1, as for a group that began in strict order, so the \
             group gets one message at a time"
        ),
        (0 | 2.., true) => tracing::warn!(
            "{name}: its `max_ack_pending` is not 1, so the order is strict only while one member runs \
             and none is killed"
        ),
        _ => {}
    }
    let replicas = number(&config["num_replicas"]);
    let frailties = [
        ("inactive_threshold", number(&config["inactive_threshold"]) > 0),
        ("mem_storage", config["mem_storage"] == true),
        ("num_replicas", (1..stream.replicas()).contains(&replicas)),
    ];
    for (setting, _) in frailties.into_iter().filter(|(_, is_so)| *is_so) {
        tracing::warn!("{name}: with its `{setting}`, the server can forget the group's position");
    }
}
