//! How far a member, and its group, are from the ends of their partitions.

use std::collections::BTreeMap;

use rdkafka::consumer::Consumer as _;

use super::assignment::{Client, absolute};
use crate::error::Result;
use crate::transport::admin::Spans;

/// A partition's offsets, and the next to be read.
pub(super) struct Extent {
    pub first: u64,
    pub next: u64,
    pub end: u64,
}

/// Where reading goes on in each partition; `None` for the oldest message.
type Places = BTreeMap<i32, Option<u64>>;

/// Measures each owned partition. `None` while the assignment is unknown.
pub(super) fn owned(client: &Client) -> Result<Option<Vec<Extent>>> {
    let Some(places) = own_places(client)? else { return Ok(None) };
    Ok(measure(&client.context().spans()?, &places))
}

/// Counts what this member has not read, and what the others have not committed: one of them may
/// be dead, and its partitions about to come here. With no group, the others are new partitions.
pub(super) fn backlog(client: &Client) -> Result<Option<u64>> {
    let member = client.context();
    let Some(mut places) = own_places(client)? else { return Ok(None) };
    let spans = member.spans()?;
    if member.subscription.commits || member.subscription.group.is_none() {
        let all = spans.keys().map(|partition| partition.cast_signed());
        let others: Vec<_> = all.filter(|partition| !places.contains_key(partition)).collect();
        places.extend(member.committed(client, &others)?);
    }
    let extents = measure(&spans, &places);
    Ok(extents.map(|extents| extents.iter().map(|extent| extent.end.abs_diff(extent.next)).sum()))
}

fn own_places(client: &Client) -> Result<Option<Places>> {
    let member = client.context();
    let Some(owned) = member.owned.lock().clone() else { return Ok(None) };
    let positions = client.position().map_err(|error| member.watch.classify(&error))?;
    let place = |partition| {
        absolute(positions.find_partition(&member.subscription.topic, partition)?.offset())
    };
    Ok(Some(
        owned
            .into_iter()
            .map(|(partition, owned)| (partition, place(partition).or(owned.start)))
            .collect(),
    ))
}

fn measure(spans: &Spans, places: &Places) -> Option<Vec<Extent>> {
    let extent = |(partition, place): (&i32, &Option<u64>)| {
        let span = spans.get(&partition.cast_unsigned())?;
        Some(Extent { first: span.start, next: place.unwrap_or(span.start), end: span.end })
    };
    places.iter().map(extent).collect()
}
