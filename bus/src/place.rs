//! A place in a topic, as an operator names it.

use std::str::FromStr;
use std::time::SystemTime;

use tuplewire::{Nanos, Timestamp};

use crate::error::{Error, Result};

/// Where to start reading, to move a group to, or to purge up to.
///
/// ```
/// use tuplewire_bus::Place;
///
/// assert_eq!("-10".parse::<Place>()?, Place::Last(10));
/// assert_eq!("0:5,1:7".parse::<Place>()?, Place::Offsets(vec![(0, 5), (1, 7)]));
/// assert!(matches!("2026-01-31T08:00:00Z".parse()?, Place::Time(_)));
/// # Ok::<(), tuplewire_bus::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// The oldest message that is kept: `earliest`.
    #[default]
    Earliest,
    /// Past the newest message: `latest`.
    Latest,
    /// An offset in a topic of one partition: `42`.
    Offset(u64),
    /// An offset in each of these partitions, and no place in the others: `0:42,1:7`.
    Offsets(Vec<(u32, u64)>),
    /// Before the last so many messages of each partition: `-10`.
    Last(u64),
    /// The first message of each partition whose time is this or later, or else the end: RFC 3339.
    Time(SystemTime),
}

impl FromStr for Place {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let pair = |pair: &str| {
            let (partition, offset) = pair.split_once(':')?;
            Some((partition.parse().ok()?, offset.parse().ok()?))
        };
        let time = || text.parse::<Timestamp<Nanos>>().ok()?.try_into().ok();
        let place = match text {
            "earliest" => Some(Self::Earliest),
            "latest" => Some(Self::Latest),
            _ => (text.parse().ok().map(Self::Offset))
                .or_else(|| text.strip_prefix('-')?.parse().ok().map(Self::Last))
                .or_else(|| text.split(',').map(pair).collect::<Option<_>>().map(Self::Offsets))
                .or_else(|| time().map(Self::Time)),
        };
        place.ok_or_else(|| {
            Error::config(
                "expected `earliest`, `latest`, an offset, `PARTITION:OFFSET`, `-N` for the last N \
                 messages, or a time with its zone, such as 2026-01-31T08:00:00Z",
            )
        })
    }
}
