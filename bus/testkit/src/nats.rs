//! A `nats-server` or a cluster of them, and just enough of its protocol to look inside.

use std::any::Any;
use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::daemon::{Daemon, Port};
use crate::site::Server;
use crate::{PASSWORD, PATIENCE, Proxy, Secure, Stored, USER, certificates, eventually};

pub(crate) struct Nats {
    nodes: Vec<Node>,
    folder: PathBuf,
    /// More lines for the configuration file.
    security: String,
}

struct Node {
    daemon: Option<Daemon>,
    port: Port,
    route: Port,
}

impl Nats {
    pub fn start(folder: &Path, count: usize) -> Self {
        let node = |_| Node { daemon: None, port: Port::claim(), route: Port::claim() };
        let nodes = (0..count).map(node).collect();
        let mut nats = Self { nodes, folder: folder.to_owned(), security: String::new() };
        nats.come_back();
        nats
    }

    fn configuration(&self, index: usize) -> String {
        let node = &self.nodes[index];
        let (address, store) =
            (node.port.address(), self.folder.join(format!("jetstream-{index}")));
        let mut text = format!(
            "server_name: n{index}\nlisten: {address:?}\njetstream {{ store_dir: {store:?} }}\n{}",
            self.security
        );
        if self.nodes.len() > 1 {
            let routes = self.nodes.iter().map(|node| format!("nats://{}", node.route.address()));
            let (own, routes) = (node.route.address(), Vec::from_iter(routes));
            text += &format!("cluster {{ name: c, listen: {own:?}, routes: {routes:?} }}\n");
        }
        text
    }

    /// Does `work` on a new connection. A cluster that is electing gets further tries.
    fn visit<T>(&self, mut work: impl FnMut(&mut Connection) -> Answer<T>) -> T {
        let is_alone = self.nodes.len() == 1;
        let mut done = None;
        eventually("JetStream answers", || {
            let node = self.nodes.iter().find(|node| node.daemon.is_some()).unwrap();
            let stream = TcpStream::connect(node.port.address()).unwrap();
            stream
                .set_read_timeout(Some(if is_alone { PATIENCE } else { Duration::from_secs(3) }))
                .unwrap();
            stream.set_nodelay(true).unwrap();
            let mut connection = Connection(BufReader::new(stream), fastrand::u64(..));
            let inbox = connection.1;
            connection.send(format!(
                "CONNECT {{\"verbose\":false,\"headers\":true}}\r\nSUB {inbox} 1\r\n"
            ));
            let result = work(&mut connection);
            done = if is_alone { Some(result.unwrap()) } else { result.ok() };
            done.is_some()
        });
        done.unwrap()
    }

    fn restart(&mut self) {
        self.go_down();
        self.come_back();
    }
}

type Answer<T> = Result<T, Box<dyn std::error::Error>>;

/// A socket, and the subject at which it takes answers.
struct Connection(BufReader<TcpStream>, u64);

impl Connection {
    fn send(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    fn publish(&mut self, subject: &str, body: &str) {
        self.send(format!("PUB $JS.API.{subject} {} {}\r\n{body}\r\n", self.1, body.len()));
    }

    /// Returns the next message's reply subject, if it has one, its headers and its payload.
    fn receive(&mut self) -> Answer<(Option<String>, String, Vec<u8>)> {
        loop {
            let mut line = String::new();
            assert_ne!(self.0.read_line(&mut line)?, 0, "the server hung up");
            let (reply, headers, total) = match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["MSG", _, _, total] => (None, "0", total),
                ["MSG", _, _, reply, total] => (Some(reply), "0", total),
                ["HMSG", _, _, headers, total] => (None, headers, total),
                ["HMSG", _, _, reply, headers, total] => (Some(reply), headers, total),
                _ => continue,
            };
            let mut bytes = vec![0; total.parse()?];
            self.0.read_exact(&mut bytes)?;
            let payload = bytes.split_off(headers.parse()?);
            return Ok((reply.map(str::to_owned), String::from_utf8_lossy(&bytes).into(), payload));
        }
    }

    /// Returns `None` if JetStream does not have what was asked for.
    fn request(&mut self, subject: &str, body: &Value) -> Answer<Option<Value>> {
        self.publish(subject, &if body.is_null() { String::new() } else { body.to_string() });
        self.reply()
    }

    fn reply(&mut self) -> Answer<Option<Value>> {
        let reply: Value = serde_json::from_slice(&self.receive()?.2)?;
        match &reply["error"] {
            Value::Null => Ok(Some(reply)),
            error if error["code"] == 404 => Ok(None),
            error => Err(error.to_string().into()),
        }
    }

    fn dump(&mut self, stream: &str) -> Answer<Vec<Stored>> {
        let config = json!({ "stream_name": stream, "config": { "ack_policy": "none", "mem_storage": true } });
        let Some(state) = self.request(&format!("STREAM.INFO.{stream}"), &Value::Null)? else {
            return Ok(Vec::new());
        };
        let info =
            self.request(&format!("CONSUMER.CREATE.{stream}"), &config)?.ok_or("no stream")?;
        let consumer = format!("{stream}.{}", info["name"].as_str().unwrap());
        // A replica may lag, so the count is the greater of its own and the leader's.
        let count = info["num_pending"].as_u64().max(state["state"]["messages"].as_u64());
        let count = usize::try_from(count.unwrap())?;
        let mut messages = Vec::new();
        while messages.len() < count {
            let batch = (count - messages.len()).min(1000);
            self.publish(&format!("CONSUMER.MSG.NEXT.{consumer}"), &batch.to_string());
            for _ in 0..batch {
                let (reply, headers, payload) = self.receive()?;
                let offset = reply.ok_or("no message")?.split('.').nth(5).unwrap().parse()?;
                let header = |name| headers.lines().find_map(|line| line.strip_prefix(name));
                let key = header("Tuplewire-Key:").map(|key| percent_decoded(key.trim()));
                let is_tombstone = header("Tuplewire-Tombstone:").is_some();
                messages.push(Stored { partition: 0, offset, payload, key, is_tombstone });
            }
        }
        self.request(&format!("CONSUMER.DELETE.{consumer}"), &Value::Null)?;
        Ok(messages)
    }
}

fn percent_decoded(text: &str) -> Vec<u8> {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap());
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    bytes
}

fn undotted(name: &str) -> String {
    name.replace('.', "~")
}

impl Server for Nats {
    fn address(&self) -> String {
        format!(
            "nats://{}",
            Vec::from_iter(self.nodes.iter().map(|node| node.port.address())).join(",")
        )
    }

    fn nodes(&self) -> usize {
        self.nodes.len()
    }

    fn dump(&self, topic: &str) -> Vec<Stored> {
        self.visit(|connection| connection.dump(&undotted(topic)))
    }

    fn positions(&self, topic: &str, group: &str) -> BTreeMap<u32, u64> {
        let subject = format!("CONSUMER.INFO.{}.{}", undotted(topic), undotted(group));
        let info = self.jetstream(&subject, &Value::Null);
        info.map(|info| (0, info["ack_floor"]["stream_seq"].as_u64().unwrap() + 1))
            .into_iter()
            .collect()
    }

    fn go_down(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.daemon = None);
    }

    fn kill_leader(&mut self, topic: &str) {
        let leader: usize = self.visit(|connection| {
            let info =
                connection.request(&format!("STREAM.INFO.{}", undotted(topic)), &Value::Null)?;
            Ok(info.ok_or("no stream")?["cluster"]["leader"].as_str().ok_or("no leader")?[1..]
                .parse()?)
        });
        self.nodes[leader].daemon = None;
    }

    fn come_back(&mut self) {
        for index in 0..self.nodes.len() {
            if self.nodes[index].daemon.is_none() {
                let config = self.folder.join(format!("nats-{index}.conf"));
                fs::write(&config, self.configuration(index)).unwrap();
                let command = ["nats-server", "--config", config.to_str().unwrap()];
                let log = config.with_extension("log");
                self.nodes[index].daemon = Some(Daemon::start(&command, &log, "Server is ready"));
            }
        }
    }

    fn jetstream(&self, subject: &str, body: &Value) -> Option<Value> {
        self.visit(|connection| connection.request(subject, body))
    }

    fn publish_raw(&self, subject: &str, headers: &[u8], payload: &[u8]) {
        self.visit(|connection| {
            let (inbox, length) = (connection.1, headers.len());
            let line = format!("HPUB {subject} {inbox} {length} {}\r\n", length + payload.len());
            connection.send([line.as_bytes(), headers, payload, b"\r\n"].concat());
            connection.reply().map(drop)
        });
    }

    fn keep_only(&self, topic: &str, count: u64) {
        let stream = undotted(topic);
        let mut config =
            self.jetstream(&format!("STREAM.INFO.{stream}"), &Value::Null).unwrap()["config"]
                .take();
        config["max_msgs"] = json!(count);
        self.jetstream(&format!("STREAM.UPDATE.{stream}"), &config).unwrap();
    }

    fn delete(&self, topic: &str) {
        self.jetstream(&format!("STREAM.DELETE.{}", undotted(topic)), &Value::Null);
    }

    fn consume(&self, consumer: &str, count: usize) {
        self.visit(|connection| {
            for _ in 0..count {
                connection.publish(&format!("CONSUMER.MSG.NEXT.{consumer}"), "1");
                let reply = connection.receive()?.0.ok_or("no message")?;
                connection.send(format!("PUB {reply} {} 4\r\n+ACK\r\n", connection.1));
                connection.receive()?;
            }
            Ok(())
        });
    }

    fn listen(&self, subject: &str) -> Box<dyn Any> {
        self.visit(|connection| {
            connection.send(format!("SUB {subject} 2\r\n"));
            // Whatever arrives now shows that the server has taken the subscription.
            connection.publish("INFO", "");
            connection.receive()?;
            Ok(Box::new(connection.0.get_ref().try_clone()?))
        })
    }

    fn forget(&self, topic: &str, group: &str) {
        let subject = format!("CONSUMER.DELETE.{}.{}", undotted(topic), undotted(group));
        self.jetstream(&subject, &Value::Null).unwrap();
    }

    fn purge(&self, topic: &str) {
        self.jetstream(&format!("STREAM.PURGE.{}", undotted(topic)), &Value::Null).unwrap();
    }

    fn proxy(&mut self) -> (String, Arc<Proxy>) {
        let proxy = Proxy::start(self.nodes[0].port.address());
        (format!("nats://{}", proxy.address), Arc::new(proxy))
    }

    fn secure(&mut self) -> Secure {
        certificates::write(&self.folder);
        let [certificate, key, ca] =
            ["server.pem", "server.key", "ca.pem"].map(|name| self.folder.join(name));
        self.security = format!(
            "tls {{ cert_file: {certificate:?}, key_file: {key:?}, ca_file: {ca:?}, verify: true, timeout: 60 }}\n\
             authorization {{ user: {USER:?}, password: {PASSWORD:?}, timeout: 60 }}\n"
        );
        self.restart();
        Secure { address: self.address(), certificates: self.folder.clone() }
    }

    fn deny(&mut self, subject: &str) {
        self.security = format!(
            "authorization {{ users: [{{ user: {USER:?}, permissions: {{ publish: {{ deny: {subject:?} }} }} }}] }}\n\
             no_auth_user: {USER:?}\n"
        );
        self.restart();
    }

    fn create_limited(&self, topic: &str, bytes: usize) {
        let config = json!({ "name": undotted(topic), "subjects": [topic], "max_msg_size": bytes });
        self.jetstream(&format!("STREAM.CREATE.{}", undotted(topic)), &config).unwrap();
    }
}
