//! Reading from JetStream.
//!
//! Every message received is held until its ack is confirmed, and the server is told so before it
//! would give the message to another member.

use std::collections::BTreeMap;
use std::iter::once;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::{StatusCode, Subject};
use parking_lot::Mutex;
use serde_json::Value;

use super::audit::{self, Audit};
use super::link::{Link, number};
use super::membership::{Membership, first_unacked};
use super::session::{ACK, GIVE_BACK, IN_PROGRESS, Session, answer, parse_reply_subject};
use super::{Config, headers};
use crate::threads::after;
use crate::transport::{Consumer, Event, Progress, Record, Room, Subscription};
use crate::{NextOffset, Result};

/// Acks name a message, not an assignment, so they stay good across reconnects.
const EPOCH: u64 = 1;

pub(super) struct NatsConsumer {
    config: Arc<Config>,
    subscription: Subscription,
    standing: Mutex<Standing>,
    puller: Mutex<Puller>,
    /// The reply subject of each message that is not acked, by stream sequence.
    held: Mutex<BTreeMap<u64, Subject>>,
    /// Held while acks are under way, as the server's count and `held` disagree meanwhile.
    acking: Mutex<()>,
    /// Locked before `held`. A message is done here before it leaves there.
    audit: Mutex<Audit>,
}

#[derive(Clone)]
enum Standing {
    Away,
    /// Connected, with no group, to a server that does not have the topic.
    NoTopic(Arc<Link>),
    Member(Arc<Membership>),
}

/// What the polling thread alone uses.
#[derive(Default)]
struct Puller {
    visit: Option<Visit>,
    /// Where a private consumer goes on after a reconnect.
    reached: Option<u64>,
}

/// One stay with the server, and the chores that recur during it.
struct Visit {
    session: Session,
    report_due: Instant,
    audit_due: Instant,
    /// Whether the position has been found sound. Nothing is asked for until then.
    is_cleared: bool,
}

impl NatsConsumer {
    pub fn new(config: Arc<Config>, subscription: Subscription) -> Self {
        Self {
            config,
            subscription,
            standing: Mutex::new(Standing::Away),
            puller: Mutex::default(),
            held: Mutex::default(),
            acking: Mutex::default(),
            audit: Mutex::default(),
        }
    }

    fn join(&self, puller: &mut Puller) -> Result<()> {
        let standing = self.standing.lock().clone();
        let link = match standing {
            Standing::NoTopic(link) => link,
            _ => Arc::new(Link::for_reading(&self.config)?),
        };
        let Some(member) = Membership::join(link.clone(), &self.subscription, puller.reached)?
        else {
            *self.standing.lock() = Standing::NoTopic(link);
            return Ok(());
        };
        let session = Session::new(Arc::new(member))?;
        let member = &session.member;
        if !member.stream.is_log {
            tracing::warn!(
                "topic `{}`: its stream `{}` keeps other subjects too, or removes what is acked, so \
                 retention that overtakes this reader cannot be noticed",
                member.topic,
                member.stream.name
            );
        }
        self.audit.lock().finish(member.done.iter().cloned());
        *self.standing.lock() = Standing::Member(member.clone());
        let is_placed = member.joined_at.is_some();
        puller.reached = puller.reached.max(is_placed.then(|| audit::position(&member.done)));
        puller.visit = Some(Visit {
            report_due: after(member.ack_wait / 4),
            audit_due: after(if is_placed { Duration::ZERO } else { audit::INTERVAL }),
            is_cleared: !is_placed,
            session,
        });
        Ok(())
    }

    fn pull(
        &self,
        puller: &mut Puller,
        room: Room,
        wait: Duration,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        if puller.visit.is_none() {
            self.join(puller)?;
        }
        if let Some(visit) = &mut puller.visit {
            self.do_chores(visit)?;
        }
        let Some(visit) = puller.visit.as_mut().filter(|visit| visit.is_cleared) else {
            std::thread::sleep(wait);
            return Ok(());
        };
        let was_placed = visit.session.last.is_some();
        for reply in visit.session.receive(room, wait)? {
            // After an error, messages are left for the server to deliver again.
            let Some(record) = self.accept(&mut visit.session, reply)? else { continue };
            puller.reached = puller.reached.max(Some(record.offset.saturating_add(1)));
            events.push(Event::Record(record));
        }
        if !was_placed && visit.session.last.is_some() {
            // The group has a position now, and this member may be killed at any time.
            visit.audit_due = Instant::now();
            self.do_chores(visit)?;
        }
        Ok(())
    }

    fn do_chores(&self, visit: &mut Visit) -> Result<()> {
        let (member, now) = (&visit.session.member, Instant::now());
        member.link.check()?;
        if now >= visit.report_due {
            visit.report_due = after(member.ack_wait / 4);
            let held = self.held.lock().values().cloned().collect();
            answer(&member.link, held, IN_PROGRESS, false)?;
        }
        if now >= visit.audit_due {
            visit.is_cleared |= self.is_sound(member)?;
            visit.audit_due = after(audit::INTERVAL);
        }
        Ok(())
    }

    /// Returns `false` while retention may have overtaken the reader, and fails once it has.
    fn is_sound(&self, member: &Membership) -> Result<bool> {
        let is_held = |offset| self.held.lock().contains_key(&offset);
        if member.stream.is_log { self.audit.lock().check(member, is_held) } else { Ok(true) }
    }

    /// Returns the record that a reply holds, unless it is held or done already.
    fn accept(&self, session: &mut Session, reply: async_nats::Message) -> Result<Option<Record>> {
        if let Some(status) = reply.status.filter(|status| *status != StatusCode::OK) {
            if [StatusCode::TIMEOUT, StatusCode::NOT_FOUND].contains(&status) {
                return Ok(None);
            }
            let description = reply.description.unwrap_or_default();
            return Err(session.member.link.outage(format_args!("{status} {description}")));
        }
        let Some(subject) = reply.reply else { return Ok(None) };
        let Some((deliveries, mark)) = parse_reply_subject(&subject) else { return Ok(None) };
        if deliveries == 1 {
            if session.last.is_none() {
                // The consumer's very first delivery is where it starts.
                let start = mark.stream.saturating_sub(mark.consumer.saturating_sub(1));
                self.audit.lock().finish(once(0..start));
            }
            session.advance(mark)?;
        }
        let member = &session.member;
        if !member.is_shared() {
            self.finish(member, &[mark.stream]);
        } else if mark.stream < member.done_before && !self.held.lock().contains_key(&mark.stream) {
            return answer(&member.link, vec![subject], ACK, false).map(|()| None);
        } else if self.held.lock().insert(mark.stream, subject).is_some() {
            return Ok(None);
        }
        let message = headers::decode(reply.headers.as_ref(), reply.payload);
        Ok(Some(Record { partition: 0, offset: mark.stream, epoch: EPOCH, message }))
    }

    /// Counts the messages at `offsets` as done.
    fn finish(&self, member: &Membership, offsets: &[u64]) {
        if member.stream.is_log {
            let runs = offsets.chunk_by(|&a, &b| a.checked_add(1) == Some(b));
            let range = |run: &[u64]| Some(*run.first()?..run.last()?.saturating_add(1));
            self.audit.lock().finish(runs.filter_map(range));
        }
    }

    /// Returns what is held to the group now, so that nobody waits for it to time out.
    fn leave(&self, mut session: Session) -> Result<()> {
        let member = session.member.clone();
        let link = &member.link;
        if !member.is_shared() {
            return link
                .request(&format!("CONSUMER.DELETE.{}", member.path), &Value::Null)
                .map(drop);
        }
        let noted = self.is_sound(&member);
        let mut held = std::mem::take(&mut *self.held.lock());
        // While a request is open, the server would hand each message straight back to us.
        for subject in session.finish()? {
            held.extend(parse_reply_subject(&subject).map(|(_, mark)| (mark.stream, subject)));
        }
        answer(link, held.into_values().collect(), GIVE_BACK, true).and(noted.map(drop))
    }
}

impl Consumer for NatsConsumer {
    fn poll(&self, room: Room, wait: Duration, events: &mut Vec<Event>) -> Result<()> {
        let mut puller = self.puller.lock();
        let result = self.pull(&mut puller, room, wait, events);
        if result.as_ref().is_err_and(|error| error.is_outage()) {
            *self.standing.lock() = Standing::Away;
            puller.visit = None;
        }
        result
    }

    fn acks_singly(&self) -> bool {
        true
    }

    fn commit(&self, progress: &Progress) -> Result<Vec<NextOffset>> {
        let Standing::Member(member) = self.standing.lock().clone() else {
            return Err(crate::Error::unavailable("not connected to NATS"));
        };
        let _acking = self.acking.lock();
        let held = self.held.lock();
        let subjects =
            progress.singles.iter().filter_map(|offset| held.get(offset).cloned()).collect();
        drop(held);
        answer(&member.link, subjects, ACK, true)?;
        self.finish(&member, &progress.singles);
        let mut held = self.held.lock();
        for offset in &progress.singles {
            held.remove(offset);
        }
        drop(held);
        if !self.subscription.reports_positions {
            return Ok(Vec::new());
        }
        // Other members hold messages too, so only the server knows where the group stands.
        let offset = if member.stream.is_log {
            let mut audit = self.audit.lock();
            audit.survey(&member)?;
            audit.position()
        } else {
            first_unacked(&member.info()?)
        };
        Ok(vec![NextOffset { partition: 0, offset, epoch: EPOCH }])
    }

    fn backlog(&self) -> Result<Option<u64>> {
        let standing = self.standing.lock().clone();
        match standing {
            Standing::Away => Ok(None),
            Standing::NoTopic(link) => {
                Ok(link.find_stream(&self.subscription.topic)?.is_none().then_some(0))
            }
            Standing::Member(member) => {
                let _no_acks = self.acking.lock();
                let ours = self.held.lock().len() as u64;
                let info = member.info()?;
                let others = number(&info["num_ack_pending"]).saturating_sub(ours);
                let count = number(&info["num_pending"]).saturating_add(others);
                // The server does not count what it has removed.
                Ok((count > 0 || self.is_sound(&member)?).then_some(count))
            }
        }
    }

    fn close(&self) {
        *self.standing.lock() = Standing::Away;
        let puller = std::mem::take(&mut *self.puller.lock());
        if let Some(Err(error)) = puller.visit.map(|visit| self.leave(visit.session)) {
            tracing::debug!("leaving held messages to time out: {error}");
        }
    }
}
