//! SIGINT and SIGTERM.

use rustix::process::Signal;
use tuplewire_testkit::Site;

use crate::process::{Process, WORKER, lines, row};

const PUBLISH: &str = "pub --bus BUS --topic in -s row.tw -t Row";
const BRIDGE: &str =
    "bridge --from BUS --from-topic in --to BUS --to-topic out --group g --report-every 0.02";

fn site_with_rows() -> Site {
    let site = Site::sqlite();
    Process::start(&site, PUBLISH).feed(lines(&[0, 1, 2].map(row))).ends(0, &[]);
    site
}

#[test]
fn a_bridge_flushes_drains_commits_and_reports() {
    for signal in [Signal::INT, Signal::TERM] {
        let site = site_with_rows();
        let flags =
            "--batch-size 100 --batch-wait 1000 --shutdown-timeout 200 --message-timeout 200";
        let mut bridge = Process::start(&site, &format!("{BRIDGE} {flags} -- python3 {WORKER:?}"));
        bridge.wait_until("the batch is open", |bridge| {
            bridge.log().contains("in=3 out=0 replayed=0 dead=0 pending=3 lag=0")
        });
        bridge.signal(signal).ends(0, &["in=3 out=3 replayed=0 dead=0 pending=0 lag=0"]);
        assert_eq!((site.dump("out").len(), site.committed("in", "g")), (3, 3));
    }
}

#[test]
fn a_bridge_that_cannot_drain_fails_at_the_deadline_or_the_second_signal() {
    for timeout in [0.2, 1000.0] {
        let site = site_with_rows();
        let deaf = "sh -c 'while read -r line; do echo heard >&2; done'";
        let mut bridge = Process::start(
            &site,
            &format!("{BRIDGE} --message-timeout 1000 --shutdown-timeout {timeout} -- {deaf}"),
        );
        bridge
            .wait_until("the worker has a message", |bridge| bridge.log().contains("heard"))
            .signal(Signal::TERM);
        if timeout < 1.0 {
            bridge.ends(1, &["the shutdown timeout passed", "pending=3"]);
        } else {
            bridge
                .wait_until("it is stopping", |bridge| bridge.log().contains("stopping"))
                .signal(Signal::INT)
                .ends(1, &[]);
        }
        assert_eq!(site.committed("in", "g"), 0);
    }
}

#[test]
fn a_publisher_says_how_many_rows_are_stored() {
    let site = Site::sqlite();
    let mut publisher = Process::start(
        &site,
        &format!("{PUBLISH} --batch 2 --commit-interval 1000 --report-every 0.01"),
    );
    publisher
        .feed(lines(&[0, 1, 2, 3].map(row)))
        .wait_until("rows are stored", |publisher| publisher.count("stored") == 4);
    publisher
        .signal(Signal::TERM)
        .exits(1, &["stopped before the end", "the first 4 rows are stored"]);
}

#[test]
fn a_subscriber_commits_what_it_has_printed() {
    let site = site_with_rows();
    let mut subscriber = Process::start(&site, "sub --bus BUS --topic in --group g");
    subscriber.wait_until("it commits", |_| site.committed("in", "g") == 3);
    assert_eq!(subscriber.signal(Signal::INT).ends(0, &[]), lines(&[0, 1, 2].map(row)));
}
