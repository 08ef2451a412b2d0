//! Pulling from JetStream.
//!
//! One request is open at a time, for no more than the subscriber has room for. Every message
//! received is held until its ack is confirmed, and the server is told so before it would give
//! the message to another member.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::{StatusCode, Subject};
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::timeout;

use super::link::{Link, number};
use super::membership::{Mark, Membership, first_unacked};
use super::{Config, headers};
use crate::transport::{Consumer, Event, Progress, Record, Room, Subscription};
use crate::{NextOffset, Result};

/// Acks name a message, not an assignment, so they stay good across reconnects.
const EPOCH: u64 = 1;
const LARGEST_PULL: usize = 8192;
const PULL_LIFETIME: Duration = Duration::from_millis(500);

const ACK: &str = "+ACK";
const IN_PROGRESS: &str = "+WPI";
const GIVE_BACK: &str = "-NAK";

pub(super) struct NatsConsumer {
    config: Arc<Config>,
    subscription: Subscription,
    standing: Mutex<Standing>,
    puller: Mutex<Puller>,
    /// The reply subject of each message that is not acked, by stream sequence.
    held: Mutex<BTreeMap<u64, Subject>>,
    /// Held while acks are under way, as the server's count and `held` disagree meanwhile.
    acking: Mutex<()>,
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
    session: Option<Session>,
    /// Where a private consumer goes on after a reconnect.
    resume: Option<u64>,
}

struct Session {
    replies: async_nats::Subscriber,
    inbox: Subject,
    /// How many messages the open request may still bring, and when it was made.
    open: Option<(usize, Instant)>,
    /// The largest recent message, by which a room in bytes becomes a count.
    largest: Option<usize>,
    last: Mark,
    reported: Instant,
    member: Arc<Membership>,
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
        }
    }

    fn join(&self, puller: &mut Puller) -> Result<()> {
        let standing = self.standing.lock().clone();
        let link = match standing {
            Standing::NoTopic(link) => link,
            _ => Arc::new(Link::for_reading(&self.config)?),
        };
        let Some(member) =
            Membership::join(link.clone(), &self.subscription, puller.resume)?.map(Arc::new)
        else {
            *self.standing.lock() = Standing::NoTopic(link);
            return Ok(());
        };
        let inbox = Subject::from(link.client.new_inbox());
        let replies = link
            .runtime
            .block_on(link.client.subscribe(inbox.clone()))
            .map_err(|error| link.outage(error))?;
        puller.resume = Some(member.floor);
        *self.standing.lock() = Standing::Member(member.clone());
        let (last, reported) = (member.joined_at, Instant::now());
        puller.session =
            Some(Session { replies, inbox, open: None, largest: None, last, reported, member });
        Ok(())
    }

    fn pull(
        &self,
        puller: &mut Puller,
        room: Room,
        wait: Duration,
        events: &mut Vec<Event>,
    ) -> Result<()> {
        if puller.session.is_none() {
            self.join(puller)?;
        }
        let Some(session) = &mut puller.session else {
            std::thread::sleep(wait);
            return Ok(());
        };
        let member = session.member.clone();
        member.link.check()?;
        if session.reported.elapsed() >= member.ack_wait / 4 {
            session.reported = Instant::now();
            let held = self.held.lock().values().cloned().collect();
            answer(&member.link, held, IN_PROGRESS, false)?;
        }
        let mut result = Ok(());
        for reply in session.receive(room, wait)? {
            let Some(record) = self.accept(session, reply, &mut result) else { continue };
            puller.resume = Some(record.offset.saturating_add(1));
            events.push(Event::Record(record));
        }
        result
    }

    /// Returns the record that a reply holds, unless it is held or done already. Once `result` is
    /// an error, messages are left for the server to deliver again.
    fn accept(
        &self,
        session: &mut Session,
        reply: async_nats::Message,
        result: &mut Result<()>,
    ) -> Option<Record> {
        let member = &session.member;
        result.as_ref().ok()?;
        if let Some(status) = reply.status.filter(|status| *status != StatusCode::OK) {
            if ![StatusCode::TIMEOUT, StatusCode::NOT_FOUND].contains(&status) {
                *result = Err(member
                    .link
                    .outage(format_args!("{status} {}", reply.description.unwrap_or_default())));
            }
            return None;
        }
        let subject = reply.reply?;
        let (deliveries, mark) = parse_reply_subject(&subject)?;
        if deliveries == 1 && member.stream.exclusive {
            if mark.skips_from(session.last) && mark.stream > member.floor {
                let wanted = session.last.stream.saturating_add(1).max(member.floor);
                *result = member.check_skip(&self.subscription.topic, wanted);
                result.as_ref().ok()?;
            }
            session.last = mark;
        }
        if member.is_shared {
            if mark.stream < member.done_before && !self.held.lock().contains_key(&mark.stream) {
                *result = answer(&member.link, vec![subject], ACK, false);
                return None;
            }
            if self.held.lock().insert(mark.stream, subject).is_some() {
                return None;
            }
        }
        let message = headers::decode(reply.headers.as_ref(), reply.payload);
        Some(Record { partition: 0, offset: mark.stream, epoch: EPOCH, message })
    }

    /// Returns what is held to the group now, so that nobody waits for it to time out.
    fn give_back(&self, mut session: Session) -> Result<()> {
        let member = session.member.clone();
        let link = &member.link;
        if !member.is_shared {
            return link
                .request(&format!("CONSUMER.DELETE.{}", member.path), &Value::Null)
                .map(drop);
        }
        // While a request is open, the server would hand each message straight back to us.
        let mut held = std::mem::take(&mut *self.held.lock());
        while session.open.is_some() {
            for subject in session
                .receive(Room::NONE, PULL_LIFETIME)?
                .into_iter()
                .filter_map(|reply| reply.reply)
            {
                held.extend(parse_reply_subject(&subject).map(|(_, mark)| (mark.stream, subject)));
            }
        }
        let noted =
            held.keys().next().map_or(Ok(()), |&first| member.note_position(first, held.len()));
        answer(link, held.into_values().collect(), GIVE_BACK, true).and(noted)
    }
}

impl Session {
    /// Asks for what fits in `room` unless a request is open, and takes the replies that are in.
    fn receive(&mut self, room: Room, wait: Duration) -> Result<Vec<async_nats::Message>> {
        let link = &self.member.link;
        let replies = link.runtime.block_on(async {
            if self.open.is_none() && !room.is_full() {
                let largest = self.largest.unwrap_or(link.client.max_payload()).max(1);
                let batch = (room.bytes / largest).clamp(1, room.count.min(LARGEST_PULL));
                let body = json!({ "batch": batch, "expires": PULL_LIFETIME.as_nanos() as u64 })
                    .to_string();
                let subject = format!("{}.CONSUMER.MSG.NEXT.{}", link.config.api, self.member.path);
                let request =
                    link.client.publish_with_reply(subject, self.inbox.clone(), body.into());
                request.await.map_err(|error| link.outage(error))?;
                self.open = Some((batch, Instant::now()));
                self.largest = self.largest.map(|largest| largest - largest / 8);
            }
            let mut replies = Vec::new();
            if self.open.is_some() {
                replies.extend(timeout(wait, self.replies.next()).await.ok().flatten());
            }
            while let Some(Some(reply)) =
                tokio::task::unconstrained(self.replies.next()).now_or_never()
            {
                replies.push(reply);
            }
            Ok::<_, crate::Error>(replies)
        })?;
        for reply in &replies {
            let is_message = reply.reply.is_some();
            self.largest = self.largest.max(is_message.then_some(reply.length));
            self.open = self
                .open
                .filter(|&(left, _)| is_message && left > 1)
                .map(|(left, made)| (left - 1, made));
        }
        match self.open {
            Some((_, made))
                if replies.is_empty()
                    && made.elapsed() > PULL_LIFETIME + link.config.common.timeout =>
            {
                Err(link.outage("a pull request got no answer"))
            }
            _ => Ok(replies),
        }
    }
}

/// Reads the count of deliveries and the sequence numbers from
/// `$JS.ACK[.DOMAIN.ACCOUNT].STREAM.CONSUMER.DELIVERIES.STREAM_SEQ.CONSUMER_SEQ.TIME.PENDING[.…]`.
fn parse_reply_subject(subject: &str) -> Option<(u64, Mark)> {
    let dots = subject.bytes().filter(|&byte| byte == b'.').count();
    let mut numbers =
        subject.split('.').skip(if dots == 8 { 4 } else { 6 }).map(|token| token.parse().ok());
    Some((numbers.next()??, Mark { stream: numbers.next()??, consumer: numbers.next()?? }))
}

/// Sends `verdict` for each message. The server takes them in order, so its answer to the last
/// confirms them all.
fn answer(
    link: &Link,
    mut subjects: Vec<Subject>,
    verdict: &'static str,
    confirmed: bool,
) -> Result<()> {
    let verdict = Bytes::from_static(verdict.as_bytes());
    let last = if confirmed { subjects.pop() } else { None };
    link.check()?;
    let sending = async {
        for subject in subjects {
            link.client
                .publish(subject, verdict.clone())
                .await
                .map_err(|error| link.outage(error))?;
        }
        if let Some(subject) = last {
            link.client.request(subject, verdict).await.map_err(|error| link.outage(error))?;
        }
        link.check()
    };
    let limit = link.config.common.timeout * 2;
    link.runtime
        .block_on(async { timeout(limit, sending).await })
        .map_err(|error| link.outage(error))?
}

impl Consumer for NatsConsumer {
    fn poll(&self, room: Room, wait: Duration, events: &mut Vec<Event>) -> Result<()> {
        let mut puller = self.puller.lock();
        let result = self.pull(&mut puller, room, wait, events);
        if result.as_ref().is_err_and(|error| error.is_outage()) {
            *self.standing.lock() = Standing::Away;
            puller.session = None;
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
        let mut held = self.held.lock();
        for offset in &progress.singles {
            held.remove(offset);
        }
        drop(held);
        if !self.subscription.reports_positions {
            return Ok(Vec::new());
        }
        // Other members hold messages too, so only the server knows where the group stands.
        Ok(vec![NextOffset { partition: 0, offset: first_unacked(&member.info()?), epoch: EPOCH }])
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
                Ok(Some(number(&info["num_pending"]).saturating_add(others)))
            }
        }
    }

    fn close(&self) {
        *self.standing.lock() = Standing::Away;
        let puller = std::mem::take(&mut *self.puller.lock());
        if let Some(Err(error)) = puller.session.map(|session| self.give_back(session)) {
            tracing::debug!("leaving held messages to time out: {error}");
        }
    }
}
