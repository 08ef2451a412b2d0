//! Apache Kafka in KRaft mode, as one node or three. It takes seconds to start, so a process's tests share it.

use std::any::Any;
use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Condvar, LazyLock, Mutex};
use std::time::Duration;
use std::{env, fs};

use futures_executor::block_on;
use rdkafka::admin::{
    AdminClient, AdminOptions, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::client::DefaultClientContext;
use rdkafka::config::FromClientConfig;
use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use crate::daemon::{Daemon, Port};
use crate::site::Server;
use crate::{GUEST, PASSWORD, PATIENCE, Proxy, Secure, Stored, USER, certificates, eventually};

const TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) static SINGLE: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(1));
pub(crate) static TRIPLE: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(3));

struct Node {
    daemon: Mutex<Option<Daemon>>,
    /// The plain, secure, proxied and controller listeners.
    ports: [Port; 4],
}

pub(crate) struct Cluster {
    nodes: Vec<Node>,
    /// It leads to the first node.
    proxy: Arc<Proxy>,
    folder: PathBuf,
    /// Removes the folder when this process ends, as a static is never dropped.
    _sweeper: Child,
    users: Mutex<Users>,
    left: Condvar,
}

#[derive(Default)]
struct Users {
    count: usize,
    is_reserved: bool,
}

fn java(main: &[&str]) -> Vec<String> {
    let jars = env::var("TUPLEWIRE_TEST_KAFKA_JARS")
        .expect("Kafka's jars; run this through `scripts/test-bus`");
    // Tests want a quick start; the benchmark wants the optimising compiler.
    let compiler =
        if cfg!(debug_assertions) { "-XX:TieredStopAtLevel=1" } else { "-XX:+TieredCompilation" };
    let options = [
        "java",
        "-Xmx1g",
        "-XX:+UseSerialGC",
        "-XX:-UsePerfData",
        compiler,
        "-cp",
        &format!("{jars}/*"),
    ];
    options.iter().chain(main).map(|&word| word.to_owned()).collect()
}

impl Cluster {
    fn start(count: usize) -> Self {
        let folder = tempfile::TempDir::new().unwrap().keep();
        let sweep = r#"read -r _; sleep 1; rm -rf "$0""#;
        let mut sweeper = Command::new("sh");
        sweeper
            .args(["-c", sweep])
            .arg(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let node =
            |_| Node { daemon: Mutex::default(), ports: std::array::from_fn(|_| Port::claim()) };
        let nodes: Vec<_> = (0..count).map(node).collect();
        let proxy = Arc::new(Proxy::start(nodes[0].ports[2].address()));
        certificates::write(&folder);
        for id in 0..count {
            let config = folder.join(format!("{id}.properties"));
            fs::write(&config, properties(&folder, &nodes, id, &proxy.address)).unwrap();
            let format = [
                "kafka.tools.StorageTool",
                "format",
                "-t",
                "dHVwbGV3aXJlLXRlc3RzIQ",
                "-c",
                config.to_str().unwrap(),
            ];
            let format = java(&format);
            let output =
                Command::new(&format[0]).args(&format[1..]).output().expect("Java 17 or later");
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        }
        let (users, left) = Default::default();
        let cluster =
            Self { nodes, proxy, folder, _sweeper: sweeper.spawn().unwrap(), users, left };
        cluster.run();
        cluster
    }

    /// Starts the nodes that are down, all at once, since none is ready without a quorum.
    fn run(&self) {
        let start = |id: usize| {
            let config = self.folder.join(format!("{id}.properties"));
            let command = java(&["kafka.Kafka", config.to_str().unwrap()]);
            let command: Vec<_> = command.iter().map(String::as_str).collect();
            Daemon::start(&command, &config.with_extension("log"), "Kafka Server started")
        };
        std::thread::scope(|scope| {
            for (id, node) in self.nodes.iter().enumerate() {
                scope.spawn(move || {
                    _ = node.daemon.lock().unwrap().get_or_insert_with(|| start(id))
                });
            }
        });
    }

    fn hosts(&self) -> String {
        Vec::from_iter(self.nodes.iter().map(|node| node.ports[0].address())).join(",")
    }
}

fn properties(folder: &Path, nodes: &[Node], id: usize, proxy: &str) -> String {
    let [plain, secure, proxied, controller] = nodes[id].ports.each_ref().map(Port::address);
    let proxy = if id == 0 { proxy } else { &proxied };
    let voter = |(id, node): (usize, &Node)| format!("{id}@{}", node.ports[3].address());
    let voters = Vec::from_iter(nodes.iter().enumerate().map(voter)).join(",");
    let (folder, count, majority) = (folder.display(), nodes.len(), nodes.len() / 2 + 1);
    format!(
        "process.roles=broker,controller
node.id={id}
log.dirs={folder}/data-{id}
controller.quorum.voters={voters}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAIN
listeners=PLAIN://{plain},SECURE://{secure},PROXIED://{proxied},CONTROLLER://{controller}
advertised.listeners=PLAIN://{plain},SECURE://{secure},PROXIED://{proxy}
listener.security.protocol.map=PLAIN:PLAINTEXT,SECURE:SASL_SSL,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT
listener.name.secure.sasl.enabled.mechanisms=PLAIN
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}=\"{PASSWORD}\" user_{GUEST}=\"{PASSWORD}\";
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:{USER}
allow.everyone.if.no.acl.found=true
listener.name.secure.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.both
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
auto.create.topics.enable=false
default.replication.factor={count}
min.insync.replicas={majority}
transaction.state.log.replication.factor={count}
transaction.state.log.min.isr={majority}
transaction.state.log.num.partitions=1
offsets.topic.replication.factor={count}
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=2097152
"
    )
}

/// One test's share of the broker.
pub(crate) struct Kafka {
    cluster: &'static Cluster,
    has_reserved: bool,
}

impl Kafka {
    pub fn share(cluster: &'static Cluster) -> Self {
        let users = cluster.users.lock().unwrap();
        cluster.left.wait_while(users, |users| users.is_reserved).unwrap().count += 1;
        Self { cluster, has_reserved: false }
    }

    fn client<T: FromClientConfig>(&self, group: &str) -> T {
        ClientConfig::new()
            .set("bootstrap.servers", self.cluster.hosts())
            .set("group.id", group)
            .set("enable.auto.commit", "false")
            .set("fetch.wait.max.ms", "10")
            .create()
            .unwrap()
    }

    fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client("")
    }
}

/// Asks until the broker answers: after a restart it takes a moment to lead its partitions again.
fn insist<T>(mut ask: impl FnMut() -> KafkaResult<T>) -> T {
    let mut answer = None;
    eventually("Kafka answers", || ask().map(|found| answer = Some(found)).is_ok());
    answer.unwrap()
}

fn partitions(client: &BaseConsumer, topic: &str) -> TopicPartitionList {
    let metadata = insist(|| client.fetch_metadata(Some(topic), TIMEOUT));
    let mut list = TopicPartitionList::new();
    for partition in metadata.topics()[0].partitions() {
        list.add_partition_offset(topic, partition.id(), Offset::Beginning).unwrap();
    }
    list
}

impl Server for Kafka {
    fn address(&self) -> String {
        format!("kafka://{}", self.cluster.hosts())
    }

    fn dump(&self, topic: &str) -> Vec<Stored> {
        let client: BaseConsumer = self.client("ledger");
        let list = partitions(&client, topic);
        let mut ends = BTreeMap::new();
        for entry in list.elements() {
            let (first, end) =
                insist(|| client.fetch_watermarks(topic, entry.partition(), TIMEOUT));
            ends.extend((first < end).then_some((entry.partition(), end)));
        }
        client.assign(&list).unwrap();
        let mut messages = Vec::new();
        while !ends.is_empty() {
            let Ok(message) = client.poll(PATIENCE).expect("the rest of the topic") else {
                continue;
            };
            ends.retain(|&partition, &mut end| {
                partition != message.partition() || message.offset() + 1 < end
            });
            messages.push(Stored {
                partition: message.partition().cast_unsigned(),
                offset: message.offset().cast_unsigned(),
                payload: message.payload().unwrap_or_default().to_vec(),
                key: message.key().map(<[u8]>::to_vec),
                is_tombstone: message.payload().is_none(),
            });
        }
        messages
    }

    fn positions(&self, topic: &str, group: &str) -> BTreeMap<u32, u64> {
        let client: BaseConsumer = self.client(group);
        let list = partitions(&client, topic);
        if list.count() == 0 {
            return BTreeMap::new();
        }
        let committed = insist(|| client.committed_offsets(list.clone(), TIMEOUT));
        let position = |entry: &rdkafka::topic_partition_list::TopicPartitionListElem<'_>| {
            match entry.offset() {
                Offset::Offset(offset) => {
                    Some((entry.partition().cast_unsigned(), offset.cast_unsigned()))
                }
                _ => None,
            }
        };
        committed.elements().iter().filter_map(position).collect()
    }

    fn reserve(&mut self) {
        let mut users = self.cluster.users.lock().unwrap();
        users.count -= 1;
        self.cluster.left.notify_all();
        let mut users = self.cluster.left.wait_while(users, |users| users.count > 0).unwrap();
        *users = Users { count: 1, is_reserved: true };
        self.has_reserved = true;
    }

    fn go_down(&mut self) {
        assert!(self.has_reserved, "other tests are using the broker");
        self.cluster.nodes.iter().for_each(|node| *node.daemon.lock().unwrap() = None);
    }

    fn nodes(&self) -> usize {
        self.cluster.nodes.len()
    }

    fn kill_leader(&mut self, topic: &str) {
        assert!(self.has_reserved, "other tests are using the broker");
        let client: BaseConsumer = self.client("ledger");
        let mut leader = 0;
        // With a replica still catching up from the last kill, there would be too few left.
        eventually("every replica is in sync", || {
            let metadata = insist(|| client.fetch_metadata(None, TIMEOUT));
            let found = metadata.topics().iter().find(|found| found.name() == topic).unwrap();
            leader = found.partitions()[0].leader();
            let mut all = metadata.topics().iter().flat_map(|found| found.partitions());
            all.all(|partition| partition.isr().len() == partition.replicas().len())
        });
        *self.cluster.nodes[usize::try_from(leader).unwrap()].daemon.lock().unwrap() = None;
    }

    fn delete(&self, topic: &str) {
        let results = block_on(self.admin().delete_topics(&[topic], &AdminOptions::new()));
        results.unwrap().remove(0).unwrap();
        eventually("the topic is gone", || partitions(&self.client("ledger"), topic).count() == 0);
    }

    fn come_back(&mut self) {
        self.cluster.run();
    }

    fn keep_only(&self, topic: &str, count: u64) {
        let client: BaseConsumer = self.client("ledger");
        let (_, end) = insist(|| client.fetch_watermarks(topic, 0, TIMEOUT));
        let mut list = TopicPartitionList::new();
        list.add_partition_offset(topic, 0, Offset::Offset(end - count.cast_signed())).unwrap();
        block_on(self.admin().delete_records(&list, &AdminOptions::new())).unwrap();
    }

    fn set_partitions(&self, topic: &str, count: usize) {
        let grown = NewPartitions::new(topic, count);
        let results = block_on(self.admin().create_partitions([&grown], &AdminOptions::new()));
        results.unwrap().remove(0).unwrap();
        let client: BaseConsumer = self.client("ledger");
        eventually("the partitions exist", || partitions(&client, topic).count() == count);
    }

    fn proxy(&mut self) -> (String, Arc<Proxy>) {
        (format!("kafka://{}", self.cluster.proxy.address), self.cluster.proxy.clone())
    }

    fn secure(&mut self) -> Secure {
        Secure {
            address: format!("kafka://{}", self.cluster.nodes[0].ports[1].address()),
            certificates: self.cluster.folder.clone(),
        }
    }

    fn create_limited(&self, topic: &str, bytes: usize) {
        self.create_topic(topic, 1, &[("max.message.bytes", &bytes.to_string())]);
    }

    fn create_topic(&self, topic: &str, count: i32, settings: &[(&str, &str)]) {
        let mut new = NewTopic::new(topic, count, TopicReplication::Fixed(-1));
        new.config = settings.to_vec();
        let results = block_on(self.admin().create_topics([&new], &AdminOptions::new()));
        results.unwrap().remove(0).unwrap();
        let client: BaseConsumer = self.client("ledger");
        eventually("the topic exists", || partitions(&client, topic).count() > 0);
    }

    fn topic_settings(&self, topic: &str) -> BTreeMap<String, String> {
        let (admin, resource) = (self.admin(), ResourceSpecifier::Topic(topic));
        let results = block_on(admin.describe_configs([&resource], &AdminOptions::new()));
        let entries = results.unwrap().remove(0).unwrap().entries.into_iter();
        let count = partitions(&self.client("ledger"), topic).count();
        let settings = entries.filter_map(|entry| Some((entry.name, entry.value?)));
        settings.chain([("partitions".to_owned(), count.to_string())]).collect()
    }

    fn open_transaction(&self, topic: &str) -> Box<dyn Any> {
        let producer: BaseProducer = ClientConfig::new()
            .set("bootstrap.servers", self.cluster.hosts())
            .set("transactional.id", topic)
            .set("transaction.timeout.ms", "900000")
            .create()
            .unwrap();
        producer.init_transactions(PATIENCE).unwrap();
        producer.begin_transaction().unwrap();
        producer.send(BaseRecord::<(), _>::to(topic).payload("open")).unwrap();
        producer.flush(PATIENCE).unwrap();
        Box::new(producer)
    }

    fn commit_as(&self, topic: &str, group: &str, offset: i64) {
        let (client, mut list) = (self.client::<BaseConsumer>(group), TopicPartitionList::new());
        list.add_partition_offset(topic, 0, Offset::Offset(offset)).unwrap();
        insist(|| client.commit(&list, CommitMode::Sync));
    }

    fn forget(&self, _: &str, group: &str) {
        let admin = self.admin();
        eventually("the group is deleted", || {
            block_on(admin.delete_groups(&[group], &AdminOptions::new())).unwrap()[0].is_ok()
        });
    }

    /// The client has no safe call for this, so the request is written by hand.
    fn restrict_guest(&self) {
        const CREATE_ACLS_VERSION_1: [u8; 4] = [0, 30, 0, 1];
        const TOPIC: u8 = 2;
        const CLUSTER: u8 = 4;
        const LITERAL: u8 = 3;
        const ALL_OPERATIONS_DENIED: [u8; 2] = [2, 2];
        let text = |text: &str| [&[0, text.len().try_into().unwrap()], text.as_bytes()].concat();
        for (kind, name) in [(CLUSTER, "kafka-cluster"), (TOPIC, "tuplewire.groups")] {
            let header = [&CREATE_ACLS_VERSION_1[..], &[0; 4], &text("ledger")].concat();
            let resource = [&[kind][..], &text(name), &[LITERAL]].concat();
            let who = [text(&format!("User:{GUEST}")), text("*")].concat();
            let one = 1_i32.to_be_bytes();
            let request = [&header[..], &one, &resource, &who, &ALL_OPERATIONS_DENIED].concat();
            let length = u32::try_from(request.len()).unwrap().to_be_bytes();
            let mut socket = TcpStream::connect(self.cluster.nodes[0].ports[0].address()).unwrap();
            socket.write_all(&[&length[..], &request].concat()).unwrap();
            // Four numbers come before the error code.
            let mut answer = [0; 18];
            socket.read_exact(&mut answer).unwrap();
            assert_eq!(answer[16..], [0, 0], "the broker refuses the rule");
        }
    }
}

impl Drop for Kafka {
    fn drop(&mut self) {
        // A test that failed during its outage must not take the others with it.
        if self.has_reserved {
            self.cluster.run();
        }
        let mut users = self.cluster.users.lock().unwrap();
        *users = Users { count: users.count - 1, is_reserved: false };
        self.cluster.left.notify_all();
    }
}
