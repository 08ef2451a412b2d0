//! The peak resident memory of a bridge, which runs as a process of its own. Linux only.

use std::process::Command;
use std::time::Duration;

use tuplewire_bus::{Pipeline, SubscriberOptions};
use tuplewire_testkit::Site;

use crate::rates::{Load, fresh, topic_with};
use crate::{heading, open};

pub const CHILD: &str = "bridge-for-memory";
const BACKLOG: usize = 50_000;
const STALL: Duration = Duration::from_secs(3);

pub fn run() {
    heading(&["Peak MiB of a bridge, by backlog", "50,000", "500,000", "ratio"]);
    for start in [Site::sqlite, Site::nats, Site::kafka] {
        let site = start();
        let topics = [BACKLOG, BACKLOG * 10].map(|count| topic_with(&site, Load::small(count)));
        for state in ["flowing", "stalled"] {
            let [small, large] = topics.each_ref().map(|topic| peak(&site, topic, state));
            println!(
                "| {:?}, sink {state} | {small:.1} | {large:.1} | {:.2} |",
                site.kind(),
                large / small
            );
        }
    }
}

fn peak(source: &Site, topic: &str, state: &str) -> f64 {
    let mut sink = Site::sqlite();
    open(&sink.address());
    if state == "stalled" {
        sink.go_down();
    }
    let arguments = [CHILD, &source.address(), topic, &fresh(source), &sink.address(), state];
    let output = Command::new(std::env::current_exe().unwrap()).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().parse::<f64>().unwrap() / 1024.0
}

/// Bridges, and prints its own peak in KiB.
pub fn child(arguments: &[String]) {
    let [source, topic, group, sink, state] = arguments else { panic!("expected five arguments") };
    let source = open(source).subscriber(topic, SubscriberOptions::new().group(group)).unwrap();
    let pipeline = Pipeline::new(source, &open(sink), "out").unwrap().until_idle(Duration::ZERO);
    if state == "stalled" {
        let control = pipeline.control();
        std::thread::spawn(|| pipeline.run());
        tuplewire_testkit::eventually("it reads", || control.counts().pending() > 0);
        std::thread::sleep(STALL);
        assert_eq!(control.counts().sent(), 0);
    } else {
        assert!(pipeline.run().unwrap().sent() > BACKLOG as u64);
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    println!("{}", peak.trim_end_matches("kB").trim());
}
