//! A `nats-server`, and just enough of its protocol to look inside.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::daemon::{Daemon, Port};
use crate::site::Server;
use crate::{PASSWORD, PATIENCE, Proxy, Secure, Stored, USER, certificates};

pub(crate) struct Nats {
    daemon: Option<Daemon>,
    port: Port,
    folder: PathBuf,
    /// More lines for the configuration file.
    security: String,
}

impl Nats {
    pub fn start(folder: &Path) -> Self {
        let mut nats = Self {
            daemon: None,
            port: Port::claim(),
            folder: folder.to_owned(),
            security: String::new(),
        };
        nats.come_back();
        nats
    }

    fn connect(&self) -> Connection {
        let stream = TcpStream::connect(self.port.address()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let mut connection = Connection(BufReader::new(stream));
        connection.send("CONNECT {\"verbose\":false,\"headers\":true}\r\nSUB answer 1\r\n");
        connection
    }
}

struct Connection(BufReader<TcpStream>);

impl Connection {
    fn send(&mut self, text: &str) {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
    }

    fn publish(&mut self, subject: &str, body: &str) {
        self.send(&format!("PUB $JS.API.{subject} answer {}\r\n{body}\r\n", body.len()));
    }

    /// Returns the next message's reply subject, if it has one, and its payload.
    fn receive(&mut self) -> (Option<String>, Vec<u8>) {
        loop {
            let mut line = String::new();
            assert_ne!(self.0.read_line(&mut line).unwrap(), 0, "the server hung up");
            let (reply, headers, total) = match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["MSG", _, _, total] => (None, "0", total),
                ["MSG", _, _, reply, total] => (Some(reply), "0", total),
                ["HMSG", _, _, headers, total] => (None, headers, total),
                ["HMSG", _, _, reply, headers, total] => (Some(reply), headers, total),
                _ => continue,
            };
            let mut bytes = vec![0; total.parse().unwrap()];
            self.0.read_exact(&mut bytes).unwrap();
            return (reply.map(str::to_owned), bytes.split_off(headers.parse().unwrap()));
        }
    }

    /// Returns `None` if JetStream does not have what was asked for.
    fn request(&mut self, subject: &str, body: &Value) -> Option<Value> {
        self.publish(subject, &if body.is_null() { String::new() } else { body.to_string() });
        let reply: Value = serde_json::from_slice(&self.receive().1).unwrap();
        assert!(reply["error"].is_null() || reply["error"]["code"] == 404, "{reply}");
        reply["error"].is_null().then_some(reply)
    }
}

fn undotted(name: &str) -> String {
    name.replace('.', "~")
}

impl Server for Nats {
    fn address(&self) -> String {
        format!("nats://{}", self.port.address())
    }

    fn dump(&self, topic: &str) -> Vec<Stored> {
        let (mut connection, stream) = (self.connect(), undotted(topic));
        let config = json!({ "stream_name": stream, "config": { "ack_policy": "none", "mem_storage": true } });
        let Some(info) = connection.request(&format!("CONSUMER.CREATE.{stream}"), &config) else {
            return Vec::new();
        };
        let count = usize::try_from(info["num_pending"].as_u64().unwrap()).unwrap();
        let consumer = format!("{stream}.{}", info["name"].as_str().unwrap());
        let mut messages = Vec::new();
        while messages.len() < count {
            let batch = (count - messages.len()).min(1000);
            connection.publish(&format!("CONSUMER.MSG.NEXT.{consumer}"), &batch.to_string());
            messages.extend((0..batch).map(|_| {
                let (reply, payload) = connection.receive();
                Stored {
                    partition: 0,
                    offset: reply.unwrap().split('.').nth(5).unwrap().parse().unwrap(),
                    payload,
                }
            }));
        }
        connection.request(&format!("CONSUMER.DELETE.{consumer}"), &Value::Null);
        messages
    }

    fn positions(&self, topic: &str, group: &str) -> BTreeMap<u32, u64> {
        let subject = format!("CONSUMER.INFO.{}.{}", undotted(topic), undotted(group));
        let info = self.connect().request(&subject, &Value::Null);
        info.map(|info| (0, info["ack_floor"]["stream_seq"].as_u64().unwrap() + 1))
            .into_iter()
            .collect()
    }

    fn go_down(&mut self) {
        self.daemon = None;
    }

    fn come_back(&mut self) {
        let config = self.folder.join("nats.conf");
        let (address, store) = (self.port.address(), self.folder.join("jetstream"));
        fs::write(
            &config,
            format!("listen: {address:?}\njetstream {{ store_dir: {store:?} }}\n{}", self.security),
        )
        .unwrap();
        let command = ["nats-server", "--config", config.to_str().unwrap()];
        self.daemon =
            Some(Daemon::start(&command, &self.folder.join("nats.log"), "Server is ready"));
    }

    fn keep_only(&self, topic: &str, count: u64) {
        let (mut connection, stream) = (self.connect(), undotted(topic));
        let mut config =
            connection.request(&format!("STREAM.INFO.{stream}"), &Value::Null).unwrap()["config"]
                .take();
        config["max_msgs"] = json!(count);
        connection.request(&format!("STREAM.UPDATE.{stream}"), &config).unwrap();
    }

    fn purge(&self, topic: &str) {
        self.connect().request(&format!("STREAM.PURGE.{}", undotted(topic)), &Value::Null).unwrap();
    }

    fn proxy(&mut self) -> (String, Arc<Proxy>) {
        let proxy = Proxy::start(self.port.address());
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
        self.go_down();
        self.come_back();
        Secure { address: self.address(), certificates: self.folder.clone() }
    }

    fn create_limited(&self, topic: &str, bytes: usize) {
        let config = json!({ "name": undotted(topic), "subjects": [topic], "max_msg_size": bytes });
        self.connect().request(&format!("STREAM.CREATE.{}", undotted(topic)), &config).unwrap();
    }
}
