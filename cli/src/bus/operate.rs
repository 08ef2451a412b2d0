//! `tuplewire bus`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use serde_json::json;
use tuplewire_bus::{FileOffsetStore, GroupInfo, OffsetStore, PartitionInfo, Place, Removal};

use super::options::{BusArgs, TopicArgs};
use super::table;
use crate::failure::Result;
use crate::io::{Content, Output};
use crate::report::{self, Escaped};

const PLACES: &str = "A PLACE is earliest, latest, an offset, PARTITION:OFFSET[,...], -N for the last N \
                      messages of each partition, or an RFC 3339 time.";

#[derive(Subcommand)]
pub enum Operation {
    Topics(Topics),
    Groups(Groups),
    Seek(Seek),
    Purge(Purge),
    DeleteGroup(DeleteGroup),
}

impl Operation {
    pub fn run(self) -> Result {
        match self {
            Self::Topics(command) => command.run(),
            Self::Groups(command) => command.run(),
            Self::Seek(command) => command.run(),
            Self::Purge(command) => command.run(),
            Self::DeleteGroup(command) => command.run(),
        }
    }
}

/// List each topic and partition, with its first and next offset
#[derive(Args)]
#[command(after_help = "Examples:\n  tuplewire bus topics --bus bus.db")]
pub struct Topics {
    #[command(flatten)]
    bus: BusArgs,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Topics {
    fn run(self) -> Result {
        let row = |info: PartitionInfo| {
            [json!(info.topic), json!(info.partition), json!(info.first), json!(info.next)]
        };
        let rows: Vec<_> = self.bus.open_to_read(false)?.topics()?.into_iter().map(row).collect();
        table::print(["topic", "partition", "first", "next"], &rows, self.json)
    }
}

/// List each group's position and lag
#[derive(Args)]
#[command(after_help = "Examples:\n  tuplewire bus groups --bus bus.db --topic orders")]
pub struct Groups {
    #[command(flatten)]
    bus: BusArgs,
    /// List only the groups of this topic
    #[arg(long)]
    topic: Option<String>,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Groups {
    fn run(self) -> Result {
        let row = |GroupInfo { group, topic, partition, position, lag, .. }| {
            [json!(group), json!(topic), json!(partition), json!(position), json!(lag)]
        };
        let groups = self.bus.open_to_read(false)?.groups(self.topic.as_deref())?;
        let rows: Vec<_> = groups.into_iter().map(row).collect();
        table::print(["group", "topic", "partition", "position", "lag"], &rows, self.json)
    }
}

#[derive(Args)]
struct GroupArgs {
    #[command(flatten)]
    topic: TopicArgs,
    /// The group
    #[arg(long)]
    group: String,
    /// The file in which the group's readers also keep its positions
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    offset_store: Option<PathBuf>,
}

impl GroupArgs {
    fn store(&self) -> Option<Box<dyn OffsetStore>> {
        self.offset_store.as_ref().map(|path| Box::new(FileOffsetStore::new(path)) as _)
    }
}

/// Move a group, to replay or to skip
///
/// It is refused while a member of the group is running. A group that does not exist is created.
#[derive(Args)]
#[command(after_help = format!("{PLACES}

Examples:
  tuplewire bus seek --bus bus.db --topic orders --group billing --to earliest
  tuplewire bus seek --bus bus.db --topic orders --group billing --to 2026-01-31T08:00:00Z"))]
pub struct Seek {
    #[command(flatten)]
    group: GroupArgs,
    /// Where the group reads next
    #[arg(long, value_name = "PLACE", allow_negative_numbers = true)]
    to: Place,
}

impl Seek {
    fn run(self) -> Result {
        let GroupArgs { topic: TopicArgs { bus, topic }, group, .. } = &self.group;
        let bus = bus.open_to_read(false)?;
        // An account that may move a group need not be allowed to list them.
        let is_new =
            bus.groups(Some(topic)).is_ok_and(|all| all.iter().all(|info| info.group != *group));
        let positions = bus.seek(topic, group, &self.to, self.group.store().as_deref())?;
        if is_new {
            report::note(format_args!("group `{group}` had no position in `{topic}` before"));
        }
        Output::with(None, Content::Text, |output| {
            for next in positions {
                let (partition, offset) = (next.partition(), next.offset());
                writeln!(output, "partition {partition}: group `{group}` is at offset {offset}")?;
            }
            Ok(())
        })
    }
}

/// Remove messages from a topic
///
/// Without --yes it only says what would go, and which groups have not read it.
#[derive(Args)]
#[command(after_help = format!("{PLACES}

Examples:
  tuplewire bus purge --bus bus.db --topic orders.dead
  tuplewire bus purge --bus bus.db --topic orders --before -1000 --yes"))]
pub struct Purge {
    #[command(flatten)]
    topic: TopicArgs,
    /// Remove only the messages before this place
    #[arg(long, value_name = "PLACE", default_value = "latest", allow_negative_numbers = true)]
    before: Place,
    /// Really remove them
    #[arg(long)]
    yes: bool,
}

impl Purge {
    fn run(self) -> Result {
        let (bus, topic) = (self.topic.bus.open_to_read(false)?, &self.topic.topic);
        let (removals, verb) = match self.yes {
            true => (bus.purge(topic, &self.before)?, "removed"),
            false => (bus.preview_purge(topic, &self.before)?, "would remove"),
        };
        Output::with(None, Content::Text, |output| {
            if removals.is_empty() {
                writeln!(output, "there is nothing to remove")?;
            }
            for Removal { partition, first, before, messages, unread_by, .. } in &removals {
                let (last, s) = (before - 1, if *messages == 1 { "" } else { "s" });
                writeln!(
                    output,
                    "partition {partition}: {verb} {messages} message{s}, offsets {first} to {last}"
                )?;
                for GroupInfo { group, position, .. } in unread_by {
                    let (group, from) = (Escaped(group), position.max(first));
                    writeln!(output, "  group `{group}` has not read offsets {from} to {last}")?;
                }
            }
            Ok(())
        })?;
        if !self.yes && !removals.is_empty() {
            report::note("nothing was removed; add --yes to do it");
        } else if removals.iter().any(|removal| !removal.unread_by.is_empty()) {
            report::warning(
                "a group that had not read them stops with an error until `tuplewire bus seek` moves it",
            );
        }
        Ok(())
    }
}

/// Forget a group's positions in a topic
///
/// It is refused while a member of the group is running.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  tuplewire bus delete-group --bus bus.db --topic orders --group billing"
)]
pub struct DeleteGroup {
    #[command(flatten)]
    group: GroupArgs,
}

impl DeleteGroup {
    fn run(self) -> Result {
        let GroupArgs { topic: TopicArgs { bus, topic }, group, .. } = &self.group;
        Ok(bus.open_to_read(false)?.delete_group(topic, group, self.group.store().as_deref())?)
    }
}
