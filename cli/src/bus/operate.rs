//! `tuplewire bus`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};
use serde_json::json;
use tuplewire::{Nanos, Timestamp};
use tuplewire_bus::{
    ErrorKind, FileOffsetStore, GroupInfo, Move, OffsetStore, PartitionInfo, Place, Removal,
    SchemaInfo,
};

use super::options::{BusArgs, TopicArgs};
use super::{run, table};
use crate::failure::{Failure, Result};
use crate::io::{Content, Output};
use crate::report::{self, Escaped};

const PLACES: &str = "A PLACE is earliest, latest, an offset, PARTITION:OFFSET[,...], -N for the last N \
                      messages of each partition, or an RFC 3339 time.";

#[derive(Subcommand)]
pub enum Operation {
    Topics(Topics),
    Groups(Groups),
    Schemas(Schemas),
    Seek(Seek),
    Purge(Purge),
    DeleteGroup(DeleteGroup),
}

impl Operation {
    pub fn run(self) -> Result {
        run::log(tracing::Level::WARN);
        match self {
            Self::Topics(command) => command.run(),
            Self::Groups(command) => command.run(),
            Self::Schemas(command) => command.run(),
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

/// List the announced types, with their fingerprints
#[derive(Args)]
#[command(after_help = "Examples:\n  tuplewire bus schemas --bus bus.db")]
pub struct Schemas {
    #[command(flatten)]
    bus: BusArgs,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

impl Schemas {
    fn run(self) -> Result {
        let row = |SchemaInfo { schema, time, .. }| {
            let time = time.and_then(|time| Timestamp::<Nanos>::try_from(time).ok());
            let time = time.map(|time| time.to_string());
            [json!(schema.name()), json!(schema.fingerprint().to_string()), json!(time)]
        };
        let rows: Vec<_> = self.bus.open_to_read(false)?.schemas()?.into_iter().map(row).collect();
        table::print(["type", "fingerprint", "announced"], &rows, self.json)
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
    /// Only say what it would skip or replay
    #[arg(long)]
    dry_run: bool,
}

impl Seek {
    fn run(self) -> Result {
        let GroupArgs { topic: TopicArgs { bus, topic }, group, .. } = &self.group;
        let (bus, store) = (bus.open_to_read(false)?, self.group.store());
        let moves = match self.dry_run {
            true => bus.preview_seek(topic, group, &self.to, store.as_deref())?,
            false => bus.move_group(topic, group, &self.to, store.as_deref())?,
        };
        Output::with(None, Content::Text, |output| {
            moves.iter().try_for_each(|step| self.describe(step, output))
        })?;
        if moves.iter().all(|step| step.from.is_none()) {
            report::note(format_args!("group `{group}` had no position in `{topic}` before"));
        }
        if self.dry_run {
            report::note("nothing was changed; leave out --dry-run to do it");
        }
        Ok(())
    }

    fn describe(&self, step: &Move, output: &mut Output) -> Result {
        let Move { partition, from, to, skipped, replayed, lost, .. } = *step;
        let group = &self.group.group;
        let [is, was, skips, replays] = match self.dry_run {
            true => ["would be", "is", "would skip", "would replay"],
            false => ["is", "was", "skips", "replays"],
        };
        let (verb, count) = if replayed > 0 { (replays, replayed) } else { (skips, skipped) };
        write!(output, "partition {partition}: group `{group}` {is} at offset {to}; it ")?;
        if let Some(from) = from {
            write!(output, "{was} at {from}, and ")?;
        }
        writeln!(output, "{verb} {}", messages(count))?;
        if let Some(from) = from.filter(|_| lost > 0) {
            let last = from + lost - 1;
            writeln!(output, "  offsets {from} to {last} were removed before it read them")?;
        }
        Ok(())
    }
}

fn messages(count: u64) -> String {
    format!("{count} message{}", if count == 1 { "" } else { "s" })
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
            removals.iter().try_for_each(|removal| describe_removal(removal, verb, output))
        })?;
        if removals.iter().any(|removal| removal.may_hide_groups) {
            report::warning(
                "this account may not see all groups, so others may not have read these messages",
            );
        }
        if !self.yes && !removals.is_empty() {
            report::note("nothing was removed; add --yes to do it");
        } else if removals.iter().any(|removal| removal.unread_by.len() > removal.skipped_by.len())
        {
            report::warning(
                "in a group that had not read them, tuplewire stops with an error until `tuplewire bus \
                 seek` moves the group; other clients may skip them",
            );
        }
        Ok(())
    }
}

fn describe_removal(removal: &Removal, verb: &str, output: &mut Output) -> Result {
    let Removal { partition, first, before, unread_by, skipped_by, .. } = removal;
    let (count, last) = (messages(removal.messages), before - 1);
    writeln!(output, "partition {partition}: {verb} {count}, offsets {first} to {last}")?;
    for GroupInfo { group, position, .. } in unread_by {
        let fate = if skipped_by.contains(group) { ", and will skip them in silence" } else { "" };
        let (group, from) = (Escaped(group), position.max(first));
        writeln!(output, "  group `{group}` has not read offsets {from} to {last}{fate}")?;
    }
    Ok(())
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
    /// Delete it even if its backlog goes with it, as on a NATS stream with interest retention
    #[arg(long)]
    yes: bool,
}

impl DeleteGroup {
    fn run(self) -> Result {
        let GroupArgs { topic: TopicArgs { bus, topic }, group, .. } = &self.group;
        let (bus, store) = (bus.open_to_read(false)?, self.group.store());
        if self.yes {
            let backlog = bus.delete_group_and_backlog(topic, group, store.as_deref())?;
            if backlog > 0 {
                report::note(format_args!("up to {} went with the group", messages(backlog)));
            }
            return Ok(());
        }
        bus.delete_group(topic, group, store.as_deref()).map_err(|error| match error.kind() {
            ErrorKind::Refused => Failure::usage(error).hint("add --yes to do it anyway"),
            _ => error.into(),
        })
    }
}
