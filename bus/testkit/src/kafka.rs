//! One Apache Kafka node in KRaft mode. It takes seconds to start, so a process's tests share it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Condvar, LazyLock, Mutex};
use std::time::Duration;
use std::{env, fs};

use futures_executor::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewPartitions, NewTopic, TopicReplication};
use rdkafka::client::DefaultClientContext;
use rdkafka::config::FromClientConfig;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaResult;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use crate::daemon::{Daemon, Port};
use crate::site::Server;
use crate::{PASSWORD, PATIENCE, Proxy, Secure, Stored, USER, certificates, eventually};

const TIMEOUT: Duration = Duration::from_secs(10);

static BROKER: LazyLock<Broker> = LazyLock::new(Broker::start);

struct Broker {
    daemon: Mutex<Option<Daemon>>,
    /// The plain, secure, proxied and controller listeners.
    ports: [Port; 4],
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

impl Broker {
    fn start() -> Self {
        let folder = tempfile::TempDir::new().unwrap().keep();
        let sweep = r#"read -r _; sleep 1; rm -rf "$0""#;
        let mut sweeper = Command::new("sh");
        sweeper
            .args(["-c", sweep])
            .arg(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let ports: [Port; 4] = std::array::from_fn(|_| Port::claim());
        let proxy = Arc::new(Proxy::start(ports[2].address()));
        certificates::write(&folder);
        let config = folder.join("server.properties");
        fs::write(&config, properties(&folder, &ports, &proxy.address)).unwrap();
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
        let (daemon, users, left) = Default::default();
        let broker =
            Self { daemon, ports, proxy, folder, _sweeper: sweeper.spawn().unwrap(), users, left };
        broker.run();
        broker
    }

    fn run(&self) {
        let command =
            java(&["kafka.Kafka", self.folder.join("server.properties").to_str().unwrap()]);
        let command: Vec<_> = command.iter().map(String::as_str).collect();
        let daemon =
            Daemon::start(&command, &self.folder.join("kafka.log"), "Kafka Server started");
        *self.daemon.lock().unwrap() = Some(daemon);
    }
}

fn properties(folder: &Path, ports: &[Port; 4], proxy: &str) -> String {
    let [plain, secure, proxied, controller] = ports.each_ref().map(Port::address);
    let folder = folder.display();
    format!(
        "process.roles=broker,controller
node.id=1
log.dirs={folder}/data
controller.quorum.voters=1@{controller}
controller.listener.names=CONTROLLER
inter.broker.listener.name=PLAIN
listeners=PLAIN://{plain},SECURE://{secure},PROXIED://{proxied},CONTROLLER://{controller}
advertised.listeners=PLAIN://{plain},SECURE://{secure},PROXIED://{proxy}
listener.security.protocol.map=PLAIN:PLAINTEXT,SECURE:SASL_SSL,PROXIED:PLAINTEXT,CONTROLLER:PLAINTEXT
listener.name.secure.sasl.enabled.mechanisms=PLAIN
listener.name.secure.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_{USER}=\"{PASSWORD}\";
listener.name.secure.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.keystore.location={folder}/server.both
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=2097152
"
    )
}

/// One test's share of the broker.
pub(crate) struct Kafka {
    has_reserved: bool,
}

impl Kafka {
    pub fn share() -> Self {
        let users = BROKER.users.lock().unwrap();
        BROKER.left.wait_while(users, |users| users.is_reserved).unwrap().count += 1;
        Self { has_reserved: false }
    }

    fn client<T: FromClientConfig>(&self, group: &str) -> T {
        ClientConfig::new()
            .set("bootstrap.servers", BROKER.ports[0].address())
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
        format!("kafka://{}", BROKER.ports[0].address())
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
        let mut users = BROKER.users.lock().unwrap();
        users.count -= 1;
        BROKER.left.notify_all();
        let mut users = BROKER.left.wait_while(users, |users| users.count > 0).unwrap();
        *users = Users { count: 1, is_reserved: true };
        self.has_reserved = true;
    }

    fn go_down(&mut self) {
        assert!(self.has_reserved, "other tests are using the broker");
        *BROKER.daemon.lock().unwrap() = None;
    }

    fn come_back(&mut self) {
        BROKER.run();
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
        (format!("kafka://{}", BROKER.proxy.address), BROKER.proxy.clone())
    }

    fn secure(&mut self) -> Secure {
        Secure {
            address: format!("kafka://{}", BROKER.ports[1].address()),
            certificates: BROKER.folder.clone(),
        }
    }

    fn create_limited(&self, topic: &str, bytes: usize) {
        let bytes = bytes.to_string();
        let topic =
            NewTopic::new(topic, 1, TopicReplication::Fixed(1)).set("max.message.bytes", &bytes);
        block_on(self.admin().create_topics([&topic], &AdminOptions::new()))
            .unwrap()
            .remove(0)
            .unwrap();
    }
}

impl Drop for Kafka {
    fn drop(&mut self) {
        // A test that failed during its outage must not take the others with it.
        if self.has_reserved && BROKER.daemon.lock().unwrap().is_none() {
            BROKER.run();
        }
        let mut users = BROKER.users.lock().unwrap();
        *users = Users { count: users.count - 1, is_reserved: false };
        BROKER.left.notify_all();
    }
}
