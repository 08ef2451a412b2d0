//! Shorthand for the tests that need a broker.

use serde_json::{Value, json};
use tuplewire_testkit::{Secure, Site};

use crate::operating::{publish, rows, run, values};

#[track_caller]
pub fn put(site: &Site, topic: &str, ids: std::ops::Range<usize>) {
    publish(site, topic, "-s row.tw -t Row", &rows(ids));
}

/// Returns the position and the lag that `bus groups` lists for each partition.
#[track_caller]
pub fn standing(site: &Site, topic: &str) -> Vec<(u64, u64)> {
    let listed =
        values(&run(site, &format!("bus groups --bus BUS --topic {topic} --json"), 0, &[]));
    let pair = |row: &Value| (row["position"].as_u64().unwrap(), row["lag"].as_u64().unwrap());
    listed.iter().map(pair).collect()
}

pub fn create_stream(site: &Site, name: &str, mut config: Value) {
    config["name"] = json!(name);
    site.jetstream(&format!("STREAM.CREATE.{name}"), &config).unwrap();
}

/// Creates a consumer of stream `s`, which is durable if it has a `durable_name`.
pub fn create_consumer(site: &Site, mut config: Value) -> Value {
    config["ack_policy"] = json!("explicit");
    let subject = match config["durable_name"].as_str() {
        Some(name) => format!("CONSUMER.DURABLE.CREATE.s.{name}"),
        None => "CONSUMER.CREATE.s".to_owned(),
    };
    site.jetstream(&subject, &json!({ "stream_name": "s", "config": config })).unwrap()
}

/// Returns the lines of a settings file that give a client its certificate.
pub fn tls_settings(secure: &Secure) -> String {
    let folder = secure.certificates.display();
    format!(
        "tls.ca = {folder}/ca.pem\ntls.cert = {folder}/client.pem\ntls.key = {folder}/client.key\n"
    )
}
