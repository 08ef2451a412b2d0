//! Workers that say that something which they depend on is down.

use std::fs;

use tuplewire_bus::{Batching, Worker};
use tuplewire_testkit::eventually;

use crate::conformance::blobs::*;
use crate::conformance::support::*;
use crate::workers::{MODES, Rig, fixture};

/// Starts a pipeline, and returns once its worker has met the outage more often than a message may fail.
fn start_in_an_outage(rig: &Rig, batching: Batching, is_framed: bool) -> Running {
    let down = rig.site.path("down");
    fs::write(&down, "").unwrap();
    let command = fixture(&["needy", down.to_str().unwrap()]);
    let worker = if is_framed { Worker::frames(command) } else { rig.markers(command) };
    let running = Running::start(rig.pipeline(rig.options(), batching, worker));
    eventually("it has tried three times", || fs::read(&down).unwrap().len() >= 3);
    running
}

#[test]
fn an_outage_counts_no_attempt_and_keeps_the_order() {
    for (mode, is_framed) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let rig = Rig::new(&json_rows(0..20), 3);
        let running = start_in_an_outage(&rig, Batching::new(mode).max_count(5), is_framed);
        // A worker that has just seen the file creates it again.
        eventually("all has arrived", || {
            let _ = fs::remove_file(rig.site.path("down"));
            rig.output().len() >= 20
        });
        let counts = running.stop().unwrap();
        assert_eq!(
            (rig.output(), counts.replayed(), counts.dead()),
            (json_rows(0..20), 0, 0),
            "{mode:?}"
        );
    }
}

#[test]
fn a_stop_in_an_outage_leaves_the_messages_for_the_next_run() {
    let rig = Rig::new(&json_rows(0..5), 1);
    let counts = start_in_an_outage(&rig, Batching::default(), false).stop().unwrap();
    assert_eq!(counts.to_string(), "in=5 out=0 replayed=0 dead=0 pending=5");
    assert_eq!(rig.site.committed(&rig.route.source, &rig.route.group), 0);
}

#[test]
fn a_worker_may_report_an_outage_before_its_first_message() {
    let rig = Rig::new(&json_rows(0..3), 1);
    let script = r#"echo >> "$0"; [ $(wc -l < "$0") -lt 6 ] && exit 75
        while read -r row; do printf "%s\n\0" "$row"; done"#;
    let starts = rig.site.path("starts");
    let counts =
        rig.run(Batching::default(), rig.markers(["sh", "-c", script, starts.to_str().unwrap()]));
    assert_eq!((rig.output(), counts.replayed()), (json_rows(0..3), 0));
}
