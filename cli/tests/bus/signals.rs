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

#[test]
fn a_run_until_idle_that_is_stopped_fails_only_if_work_is_left() {
    let site = site_with_rows();
    let line = format!("{BRIDGE} --until-idle 1000");
    Process::start(&site, &format!("{line} -- sh -c 'exit 75'"))
        .wait_until("it meets the outage", |bridge| bridge.log().contains("cannot use the worker"))
        .signal(Signal::TERM)
        .ends(1, &["stopped before the end", "left to do: 3"]);
    Process::start(&site, &line)
        .wait_until("all is done", |bridge| bridge.count("out") == 3)
        .signal(Signal::TERM)
        .ends(0, &[]);
}

/// Runs `script` with a topic of more rows than a pipe holds. Its function `sub` reads them.
fn shell_over_many_rows(script: &str) -> (Site, Process) {
    let site = Site::sqlite();
    let rows: Vec<_> = (0..12_000).map(row).collect();
    Process::start(&site, PUBLISH).feed(lines(&rows)).ends(0, &[]);
    let (program, bus) = (env!("CARGO_BIN_EXE_tuplewire"), site.address());
    let sub =
        format!("sub() {{ exec {program:?} sub --bus {bus:?} --topic in --until-idle 0 \"$@\"; }}");
    std::fs::write(site.path("script"), format!("set -o pipefail; {sub}; {script}")).unwrap();
    let shell = Process::of("bash", &site, "script", &[]);
    (site, shell)
}

#[test]
fn a_closed_pipe_is_an_error_only_for_a_reader_that_moves_its_group() {
    let script =
        "sub | head -n 1 && sub --group g --commit none | head -n 1 && sub --group g | head -n 1";
    let (site, mut shell) = shell_over_many_rows(script);
    assert_eq!(shell.ends(1, &["seek --to 0:0"]), lines(&[0, 0, 0].map(row)));
    let position = format!("`g` is now at offset {} of partition 0", site.committed("in", "g"));
    assert!(shell.log().contains(&position), "{}", shell.log());
}

#[test]
fn a_reader_until_idle_that_is_stopped_with_rows_left_fails() {
    let script = "mkfifo out; sub > out & { read -r _; kill $!; cat > /dev/null; } < out; wait $!";
    let (_site, mut shell) = shell_over_many_rows(script);
    shell.ends(1, &["stopped before the end"]);
}
