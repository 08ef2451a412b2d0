//! The README's bridge, on the broker that it names. The manual's own test runs it on SQLite.

use std::path::Path;

use tuplewire_testkit::Site;

use crate::process::Process;

const README: &str = include_str!("../../../README.md");

/// Returns the README's text between the first `start` and the end of that block.
fn block_after(start: &str) -> &'static str {
    README.split_once(start).unwrap().1.split_once("```").unwrap().0
}

#[test]
fn a_json_topic_becomes_blobs_on_kafka() {
    let site = Site::kafka();
    std::fs::write(site.path("payment.proto"), block_after("title=\"payment.proto\"\n")).unwrap();
    let session = block_after("$ BUS=${BUS:-bus.db}\n");
    let (commands, expected) = session.trim_end().rsplit_once('\n').unwrap();
    std::fs::write(site.path("steps"), format!("\n{commands}\n").replace("\n$ ", "\n")).unwrap();

    let folder = Path::new(env!("CARGO_BIN_EXE_tuplewire")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let variables = [("BUS", &*site.address()), ("PATH", &path)];
    let printed = Process::of("bash", &site, "-e steps", &variables).ends(0, &[]);
    assert_eq!(printed.trim_end(), expected);
}
