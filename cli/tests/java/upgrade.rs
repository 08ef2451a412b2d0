//! Follows "Changing a schema" in `docs/java.md`, with the commands that it shows.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;

use rustix::process::Signal;
use serde_json::Value;
use tuplewire_testkit::Site;

use crate::process::Process;
use crate::{ROOT, java};

struct Shop {
    site: Site,
    /// The partition, time and key of each order that was sent.
    sent: Vec<String>,
}

impl Shop {
    /// Puts the site's own topics and groups in place of the manual's.
    fn local(&self, text: &str) -> String {
        text.replace("kafka://localhost:9092", "BUS")
            .replace(" orders", &format!(" {}", self.site.name("orders")))
            .replace(" billing", &format!(" {}", self.site.name("billing")))
    }

    /// Returns the manual's command that starts with `words`, without the program's name.
    fn command(&self, words: &str) -> String {
        let manual = fs::read_to_string(format!("{ROOT}/docs/java.md")).unwrap();
        let manual = manual.replace("\\\n", "");
        let mut commands = manual.lines().filter_map(|line| line.trim().strip_prefix("tuplewire "));
        self.local(commands.find(|command| command.starts_with(words)).unwrap())
    }

    fn run(&self, command: &str) -> String {
        Process::start(&self.site, command).ends(0, &[])
    }

    /// Runs `Shop.java`, and returns the lines that it prints.
    fn java(&self, arguments: &str) -> Vec<String> {
        let servers = self.site.address().replace("kafka://", "");
        let mut command = java("Shop");
        command.arg(servers).args(self.local(&format!(" {arguments}")).split_whitespace());
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
    }

    fn produce(&mut self, version: u8, ids: Range<usize>) {
        let sent = self.java(&format!("orders {version} produce {} {}", ids.start, ids.end));
        self.sent.extend(sent);
    }

    /// Checks that the consumer gets just the orders `ids`, each as it was sent.
    #[track_caller]
    fn consume(
        &self,
        topic: &str,
        version: u8,
        ids: Range<usize>,
        note: fn(usize) -> &'static str,
    ) {
        let line = |id| format!("{}\tOrder{{id={id}, currency=USD{}}}", self.sent[id], note(id));
        let mut expected: Vec<_> = ids.map(line).collect();
        let mut found = self.java(&format!("{topic} {version} consume billing"));
        // Only the order within a partition is promised.
        for lines in [&mut expected, &mut found] {
            lines.sort_by_key(|line| line.chars().next());
        }
        assert_eq!(found, expected);
    }

    /// Runs the bridge with one version of the schema until it has caught up, and stops it.
    fn bridge(&self, version: u8) {
        let schema = format!("{ROOT}/bindings/java/tests/versions/{version}.tw");
        fs::copy(schema, self.site.path("shop.tw")).unwrap();
        let (topic, group) = (self.site.name("orders"), self.site.name("billing") + "-bridge");
        let committed = || self.site.positions(&topic, &group).into_values().sum::<u64>();
        let is_done = |_: &Process| committed() == self.sent.len() as u64;
        let mut bridge = Process::start(&self.site, &self.command("bridge"));
        bridge.wait_until("the bridge has caught up", is_done).signal(Signal::TERM).exits(0, &[]);
    }

    /// Returns `column` of `bus groups` for the consumer's group, by partition.
    fn groups(&self, command: &str, column: &str) -> BTreeMap<u64, u64> {
        let printed = self.run(&format!("{command} --json"));
        let rows = printed.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        rows.filter(|row| row["group"] == self.site.name("billing"))
            .map(|row| (row["partition"].as_u64().unwrap(), row[column].as_u64().unwrap()))
            .collect()
    }
}

#[test]
fn a_consumer_is_upgraded_and_reads_each_order_once_with_its_time_and_partition() {
    let mut shop = Shop { site: Site::kafka(), sent: Vec::new() };
    let orders = shop.site.name("orders");
    shop.site.create_limited(&orders, 1 << 20);
    shop.site.set_partitions(&orders, 3);
    shop.produce(1, 0..10);
    shop.consume("orders", 1, 0..10, |_| "");

    // Orders arrive while the consumer is stopped, and the bridge takes over its positions.
    shop.produce(1, 10..20);
    let groups = shop.command("bus groups");
    let positions = shop.groups(&groups, "position");
    let place: Vec<_> = positions.iter().map(|(part, offset)| format!("{part}:{offset}")).collect();
    shop.run(&shop.command("bus seek").replace("0:42,1:7,2:19", &place.join(",")));
    fs::write(shop.site.path("sink.settings"), "partitions = 3\n").unwrap();
    shop.bridge(1);
    shop.consume("orders.billing", 1, 10..20, |_| "");

    // Both versions arrive while the bridge is stopped and the consumer has no lag.
    let lags = shop.groups(&groups.replace(&orders, &format!("{orders}.billing")), "lag");
    assert_eq!(lags.into_values().collect::<Vec<_>>(), [0, 0, 0]);
    shop.produce(1, 20..30);
    shop.produce(2, 30..40);
    shop.bridge(2);
    shop.consume(
        "orders.billing",
        2,
        20..40,
        |id| if id < 30 { ", note=none" } else { ", note=new" },
    );
}
