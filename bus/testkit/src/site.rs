//! One bus under test, seen from outside the product.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;

use crate::Proxy;

/// The account on a [`Secure`] listener.
pub const USER: &str = "app";
/// Its password.
pub const PASSWORD: &str = "correct-horse";

/// A second account on Kafka's [`Secure`] listener, with the same password. See [`Site::restrict_guest`].
pub const GUEST: &str = "guest";

/// Which transport a [`Site`] runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A file.
    Sqlite,
    /// A `nats-server` of its own.
    Nats,
    /// The one Kafka broker of this process.
    Kafka,
}

/// A message as the bus holds it.
#[derive(Clone, Debug)]
pub struct Stored {
    /// Its partition.
    pub partition: u32,
    /// Its offset.
    pub offset: u64,
    /// Its payload, which is empty for a tombstone.
    pub payload: Vec<u8>,
    /// Its key.
    pub key: Option<Vec<u8>>,
    /// Whether it has no payload.
    pub is_tombstone: bool,
}

/// A listener that wants TLS, a client certificate, [`USER`] and [`PASSWORD`].
pub struct Secure {
    /// Its bus address.
    pub address: String,
    /// The folder of `ca.pem`, `stranger.pem`, `client.pem` and `client.key`.
    pub certificates: PathBuf,
}

pub(crate) trait Server: Send + Sync {
    fn address(&self) -> String;
    fn dump(&self, topic: &str) -> Vec<Stored>;
    fn positions(&self, topic: &str, group: &str) -> BTreeMap<u32, u64>;
    fn go_down(&mut self);
    fn come_back(&mut self);

    /// Waits until no other test uses the server.
    fn reserve(&mut self) {}

    /// Removes the oldest messages of partition 0, as retention would.
    fn keep_only(&self, topic: &str, count: u64);

    /// Removes a topic with its groups, or for SQLite the whole file.
    fn delete(&self, topic: &str);

    fn nodes(&self) -> usize {
        1
    }

    fn kill_leader(&mut self, _topic: &str) {
        panic!("only a broker has leaders")
    }

    fn jetstream(&self, _subject: &str, _body: &Value) -> Option<Value> {
        panic!("only NATS has JetStream")
    }

    fn publish_raw(&self, _subject: &str, _headers: &[u8], _payload: &[u8]) {
        panic!("only NATS takes raw headers")
    }

    fn deny(&mut self, _subject: &str) {
        panic!("only NATS denies subjects")
    }

    fn purge(&self, _topic: &str) {
        panic!("only NATS purges")
    }

    fn set_partitions(&self, _topic: &str, _count: usize) {
        panic!("only Kafka has partitions")
    }

    fn create_topic(&self, _topic: &str, _partitions: i32, _settings: &[(&str, &str)]) {
        panic!("only Kafka has such topics")
    }

    fn topic_settings(&self, _topic: &str) -> BTreeMap<String, String> {
        panic!("only Kafka has such topics")
    }

    fn consume(&self, _consumer: &str, _count: usize) {
        panic!("only NATS has such consumers")
    }

    fn listen(&self, _subject: &str) -> Box<dyn Any> {
        panic!("only NATS has subjects")
    }

    fn open_transaction(&self, _topic: &str) -> Box<dyn Any> {
        panic!("only Kafka has transactions")
    }

    fn commit_as(&self, _topic: &str, _group: &str, _offset: i64) {
        panic!("only Kafka takes a commit from outside")
    }

    fn restrict_guest(&self) {
        panic!("only Kafka has a guest")
    }

    /// Removes a group's positions, as the broker does when it forgets the group.
    fn forget(&self, _topic: &str, _group: &str) {
        panic!("only a broker forgets")
    }

    fn proxy(&mut self) -> (String, Arc<Proxy>) {
        panic!("only a broker has a proxy")
    }

    fn secure(&mut self) -> Secure {
        panic!("only a broker has TLS")
    }

    /// Creates a topic for which the broker itself refuses messages over `bytes`.
    fn create_limited(&self, _topic: &str, _bytes: usize) {
        panic!("only a broker limits messages by topic")
    }
}

/// A bus for one test, and a scratch folder.
pub struct Site {
    kind: Kind,
    server: Box<dyn Server>,
    prefix: String,
    folder: TempDir,
}

impl Site {
    fn new(kind: Kind, server: impl FnOnce(&Path) -> Box<dyn Server>) -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            kind,
            server: server(folder.path()),
            prefix: format!("t{:x}", fastrand::u32(..)),
            folder,
        }
    }

    /// Names a file that does not exist yet.
    pub fn sqlite() -> Self {
        Self::new(Kind::Sqlite, |folder| Box::new(crate::sqlite::Sqlite::new(folder)))
    }

    /// Starts a `nats-server`.
    pub fn nats() -> Self {
        Self::new(Kind::Nats, |folder| Box::new(crate::nats::Nats::start(folder, 1)))
    }

    /// Starts a cluster of three.
    pub fn nats_cluster() -> Self {
        Self::new(Kind::Nats, |folder| Box::new(crate::nats::Nats::start(folder, 3)))
    }

    /// Shares this process's Kafka broker, which the first call starts.
    #[cfg(feature = "kafka")]
    pub fn kafka() -> Self {
        Self::new(Kind::Kafka, |_| Box::new(crate::kafka::Kafka::share(&crate::kafka::SINGLE)))
    }

    /// Shares this process's Kafka cluster of three, which the first call starts.
    #[cfg(feature = "kafka")]
    pub fn kafka_cluster() -> Self {
        Self::new(Kind::Kafka, |_| Box::new(crate::kafka::Kafka::share(&crate::kafka::TRIPLE)))
    }

    /// Returns how many servers there are.
    pub fn nodes(&self) -> usize {
        self.server.nodes()
    }

    /// Returns the transport.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Returns the bus address.
    pub fn address(&self) -> String {
        self.server.address()
    }

    /// Returns a name for a topic or a group that no other test uses.
    pub fn name(&self, name: &str) -> String {
        format!("{}.{name}", self.prefix)
    }

    /// Returns a path in the scratch folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Returns the offset of a topic's first message.
    pub fn first_offset(&self) -> u64 {
        u64::from(self.kind == Kind::Nats)
    }

    /// Reads all of `topic`, in order within each partition.
    pub fn dump(&self, topic: &str) -> Vec<Stored> {
        self.server.dump(topic)
    }

    /// Returns the next offset of each partition for which `group` has one.
    pub fn positions(&self, topic: &str, group: &str) -> BTreeMap<u32, u64> {
        self.server.positions(topic, group)
    }

    /// Returns how many messages from the start of partition 0 the group has committed.
    pub fn committed(&self, topic: &str, group: &str) -> u64 {
        self.positions(topic, group).get(&0).map_or(0, |next| next - self.first_offset())
    }

    /// Waits until this test has the server to itself, as it must to take it down.
    pub fn reserve(&mut self) {
        self.server.reserve();
    }

    /// Kills the broker with SIGKILL, or takes the file's write lock.
    pub fn go_down(&mut self) {
        self.server.go_down();
    }

    /// Sends SIGKILL to the node that leads `topic`, on Kafka its partition 0.
    pub fn kill_leader(&mut self, topic: &str) {
        self.server.kill_leader(topic);
    }

    /// Ends the outage.
    pub fn come_back(&mut self) {
        self.server.come_back();
    }

    /// Has retention keep the last `count` messages of `topic`. SQLite does so at its next write.
    pub fn keep_only(&self, topic: &str, count: u64) {
        self.server.keep_only(topic, count);
    }

    /// Deletes `topic` and its groups, as an operator would. For SQLite, that is the whole file.
    pub fn delete(&self, topic: &str) {
        self.server.delete(topic);
    }

    /// Sends a request to `$JS.API.SUBJECT`. Returns `None` if what it names does not exist.
    pub fn jetstream(&self, subject: &str, body: &Value) -> Option<Value> {
        self.server.jetstream(subject, body)
    }

    /// Stores a NATS message whose headers are exactly these bytes.
    pub fn publish_raw(&self, subject: &str, headers: &[u8], payload: &[u8]) {
        self.server.publish_raw(subject, headers, payload);
    }

    /// Restarts NATS so that no client may publish to `subject`.
    pub fn deny(&mut self, subject: &str) {
        self.server.deny(subject);
    }

    /// Removes every message of a NATS topic, as an operator would.
    pub fn purge(&self, topic: &str) {
        self.server.purge(topic);
    }

    /// Gives a Kafka topic `count` partitions in all.
    pub fn set_partitions(&self, topic: &str, count: usize) {
        self.server.set_partitions(topic, count);
    }

    /// Creates a Kafka topic.
    pub fn create_topic(&self, topic: &str, partitions: i32, settings: &[(&str, &str)]) {
        self.server.create_topic(topic, partitions, settings);
    }

    /// Returns the settings of a Kafka topic, and its number of `partitions`.
    pub fn topic_settings(&self, topic: &str) -> BTreeMap<String, String> {
        self.server.topic_settings(topic)
    }

    /// Fetches and acks `count` messages, as another client of the NATS consumer `STREAM.NAME` would.
    pub fn consume(&self, consumer: &str, count: usize) {
        self.server.consume(consumer, count);
    }

    /// Subscribes to a NATS subject for as long as the result is kept.
    pub fn listen(&self, subject: &str) -> Box<dyn Any> {
        self.server.listen(subject)
    }

    /// Writes one record to a Kafka topic, in a transaction that stays open.
    pub fn open_transaction(&self, topic: &str) -> Box<dyn Any> {
        self.server.open_transaction(topic)
    }

    /// Stores a Kafka group's position in partition 0, as another client would.
    pub fn commit_as(&self, topic: &str, group: &str, offset: i64) {
        self.server.commit_as(topic, group, offset);
    }

    /// Forbids [`GUEST`] to describe the Kafka cluster, and to use the topic `tuplewire.groups`.
    pub fn restrict_guest(&self) {
        self.server.restrict_guest();
    }

    /// Removes a group's positions, as a broker does when it forgets an idle group.
    pub fn forget(&self, topic: &str, group: &str) {
        self.server.forget(topic, group);
    }

    /// Returns another address of the broker, and the proxy behind it.
    pub fn proxy(&mut self) -> (String, Arc<Proxy>) {
        self.server.proxy()
    }

    /// Returns the broker's protected listener. NATS restarts, and then has no other.
    pub fn secure(&mut self) -> Secure {
        self.server.secure()
    }

    /// Creates a topic for which the broker itself refuses messages over `bytes`.
    pub fn create_limited(&self, topic: &str, bytes: usize) {
        self.server.create_limited(topic, bytes);
    }
}
