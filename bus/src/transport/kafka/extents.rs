//! How far a member, and its group, are from the ends of their partitions.

use std::collections::BTreeMap;

use rdkafka::consumer::Consumer as _;
use rdkafka::{Offset, TopicPartitionList};

use super::assignment::{Client, absolute};
use super::topics;
use crate::error::Result;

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
    own_places(client)?.map_or(Ok(None), |places| measure(client, &places))
}

/// Counts what this member has not read, and what the others have not committed: one of them may
/// be dead, and its partitions about to come here. With no group, the others are new partitions.
pub(super) fn backlog(client: &Client) -> Result<Option<u64>> {
    let member = client.context();
    let Some(mut places) = own_places(client)? else { return Ok(None) };
    if member.subscription.commits || member.subscription.group.is_none() {
        let all = topics::partitions(client.client(), &member.watch, &member.subscription.topic)?;
        let Some(all) = all else { return Ok(None) };
        let others: Vec<_> =
            all.into_iter().filter(|partition| !places.contains_key(partition)).collect();
        places.extend(member.committed(client, &others)?);
    }
    let extents = measure(client, &places)?;
    Ok(extents.map(|extents| extents.iter().map(|extent| extent.end.abs_diff(extent.next)).sum()))
}

fn own_places(client: &Client) -> Result<Option<Places>> {
    let member = client.context();
    let Some(owned) = member.owned.lock().clone() else { return Ok(None) };
    let positions = client.position().map_err(|error| member.watch.classify(&error))?;
    let place = |partition| offset_in(client, &positions, partition);
    Ok(Some(
        owned
            .into_iter()
            .map(|(partition, owned)| (partition, place(partition).or(owned.start)))
            .collect(),
    ))
}

fn measure(client: &Client, places: &Places) -> Result<Option<Vec<Extent>>> {
    if places.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let (member, watch) = (client.context(), &client.context().watch);
    // Asked for these two times, the broker answers with the ends of each partition.
    let ends = |end: Offset| {
        let list = member.list(places.keys().map(|&partition| (partition, end)))?;
        client
            .offsets_for_times(list, watch.config.common.timeout)
            .map_err(|error| watch.classify(&error))
    };
    let (firsts, ends) = (ends(Offset::Beginning)?, ends(Offset::End)?);
    let extent = |(&partition, place): (&i32, &Option<u64>)| {
        let first = offset_in(client, &firsts, partition)?;
        Some(Extent {
            first,
            next: place.unwrap_or(first),
            end: offset_in(client, &ends, partition)?,
        })
    };
    Ok(places.iter().map(extent).collect())
}

fn offset_in(client: &Client, list: &TopicPartitionList, partition: i32) -> Option<u64> {
    absolute(list.find_partition(&client.context().subscription.topic, partition)?.offset())
}
