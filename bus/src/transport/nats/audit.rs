//! A reader's true position, which the server does not keep.
//!
//! When retention or a purge removes messages that a group has not finished, JetStream moves the
//! group's ack floor past them. So a message counts as done only if a member finished it, or if the
//! floor passed it while the stream still kept it. Members pool that knowledge in the group's note.

use std::ops::Range;
use std::time::{Duration, Instant};

use rangemap::RangeSet;

use super::membership::Membership;
use super::note::position;
use crate::error::{Error, Result};

pub(super) const INTERVAL: Duration = Duration::from_millis(500);
/// How long another member has to say that it finished a message which is no longer kept.
const GRACE: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Audit {
    done: RangeSet<u64>,
    /// What was done when the note last held all of it.
    noted: RangeSet<u64>,
    /// The position that was last found removed, and since when.
    doubt: Option<(u64, Instant)>,
}

impl Audit {
    pub fn finish(&mut self, runs: impl IntoIterator<Item = Range<u64>>) {
        self.done.extend(runs.into_iter().filter(|run| !run.is_empty()));
    }

    pub fn is_done(&self, offset: u64) -> bool {
        self.done.contains(&offset)
    }

    pub fn position(&self) -> u64 {
        position(&self.done)
    }

    /// Learns what the server can vouch for, and returns the oldest offset that it keeps.
    pub fn survey(&mut self, member: &Membership) -> Result<u64> {
        // In this order: what is kept afterwards was not removed when the floor passed it.
        let floor = member.info()?.first_unacked();
        let oldest = member.oldest()?;
        self.finish(std::iter::once(oldest..floor));
        Ok(oldest)
    }

    /// Takes what the other members have noted, and adds to it.
    fn share(&mut self, member: &Membership, deliveries: Option<u64>) -> Result<()> {
        let Some(note) = &member.note else { return Ok(()) };
        note.add(&member.link, &member.stream, &mut self.done, deliveries)?;
        self.noted.clone_from(&self.done);
        Ok(())
    }

    /// Notes that this member has left, so that later deliveries are known to be another client's.
    pub fn sign_off(&mut self, member: &Membership) -> Result<()> {
        self.share(member, Some(member.info()?.delivered.consumer_seq))
    }

    /// Returns whether the message at the position is still kept, or is held here. Fails once it
    /// has been neither for so long that no member can have it.
    pub fn check(&mut self, member: &Membership, is_held: impl Fn(u64) -> bool) -> Result<bool> {
        let oldest = self.survey(member)?;
        if (self.position() < oldest || self.done != self.noted)
            && let Err(error) = self.share(member, None)
        {
            // Reading must go on when the server can store nothing more.
            member.link.check()?;
            tracing::debug!("cannot note the group's position: {error}");
        }
        let position = self.position();
        if position >= oldest || is_held(position) {
            self.doubt = None;
            return Ok(true);
        }
        self.doubt.take_if(|(doubted, _)| *doubted != position);
        if self.doubt.get_or_insert((position, Instant::now())).1.elapsed() >= GRACE {
            return Err(Error::overtaken(&member.subscription.topic, position, oldest));
        }
        Ok(false)
    }
}
