//! Rust stages: how batches end, and what a failure, a panic or a stop does to them.

use std::sync::mpsc;
use std::time::Duration;

use tuplewire_bus::{
    BatchMode, Batching, CommitMode, Emitter, Error, ErrorKind, Input, Message, Result, Stage,
};
use tuplewire_testkit::{PATIENCE, Site};

use crate::conformance::support::*;
use crate::conformance::trees::Join;

fn sizes(site: &Site, topic: &str) -> Vec<usize> {
    texts(site, topic).iter().map(|text| text.lines().count()).collect()
}

#[test]
fn a_supervised_batch_ends_by_count_bytes_time_or_the_bound_on_pending() {
    let never = Batching::new(BatchMode::Supervisor).max_wait(PATIENCE * 2);
    // A row and its key are 10 bytes.
    for (batching, max_pending, expected) in [
        (never.max_count(3), 100, &[3, 3, 3][..]),
        (never.max_bytes(25), 100, &[3, 3, 3]),
        (never.max_count(5).max_wait(Duration::from_millis(10)), 100, &[5, 4]),
        (never, 9, &[9]),
    ] {
        let site = Site::sqlite();
        let (bus, route, ledger) = seeded(&site, 9);
        drain(
            pipeline(&bus, &route, member(&route).max_pending(max_pending))
                .stages(batching, [Join]),
        )
        .unwrap();
        assert_eq!(sizes(&site, &route.sink), expected);
        ledger.check_drained(&site, &site, &route).unwrap();
    }
}

/// Wants four messages.
#[derive(Default)]
struct Fours(Vec<Input>);

impl Stage for Fours {
    fn process(&mut self, input: Input, out: &Emitter) -> Result<()> {
        self.0.push(input);
        if self.0.len() == 4 { self.end_batch(out) } else { Ok(()) }
    }

    fn wants_more(&self) -> bool {
        !self.0.is_empty()
    }

    fn end_batch(&mut self, out: &Emitter) -> Result<()> {
        Join.process_batch(std::mem::take(&mut self.0), out)
    }
}

#[test]
fn a_stage_that_drives_is_told_when_input_pauses() {
    let site = Site::sqlite();
    let (bus, route, _) = seeded(&site, 10);
    drain(
        pipeline(&bus, &route, member(&route))
            .stages(Batching::new(BatchMode::Worker), [Fours::default()]),
    )
    .unwrap();
    assert_eq!(sizes(&site, &route.sink), [4, 4, 2]);
}

#[test]
fn a_stage_without_batch_support_gets_single_messages_and_its_panic_fails_one() {
    for mode in [BatchMode::Single, BatchMode::Supervisor, BatchMode::Worker] {
        let site = Site::sqlite();
        let (bus, route, ledger) = seeded(&site, 20);
        let fragile = |input: Input, out: &Emitter| {
            assert_ne!(text(input.message()), row(13), "this panic is part of the test");
            out.pass(input);
            Ok(())
        };
        drain(
            pipeline(&bus, &route, member(&route).max_attempts(1))
                .stages(Batching::new(mode), [fragile]),
        )
        .unwrap();
        assert_eq!(ledger.check_drained(&site, &site, &route).unwrap().dead, [row(13)]);
        assert_eq!(sizes(&site, &route.sink), [1; 19]);
    }
}

#[test]
fn an_input_that_a_stage_forgets_times_out() {
    let site = Site::sqlite();
    let (bus, route, ledger) = seeded(&site, 1);
    let options = member(&route).message_timeout(Duration::from_millis(50)).max_attempts(2);
    let (keep, _kept) = mpsc::channel();
    let hoarder = move |input, _: &Emitter| {
        keep.send(input).map_err(|error| Error::new(ErrorKind::Io, error))
    };
    assert_eq!(drain(pipeline(&bus, &route, options).stage(hoarder)).unwrap().replayed(), 1);
    assert_eq!(ledger.check_drained(&site, &site, &route).unwrap().dead, [row(0)]);
}

#[test]
fn a_stage_that_returns_an_error_stops_the_pipeline_and_blames_no_message() {
    let site = Site::sqlite();
    let (bus, route, _) = seeded(&site, 3);
    let unanchored = |_input, out: &Emitter| out.emit([], Message::new("orphan"));
    let error = drain(pipeline(&bus, &route, member(&route).max_attempts(1)).stage(unanchored))
        .unwrap_err();
    assert_eq!(error.to_string(), "a stage emitted a message with no anchor");
    assert_eq!((site.dump(&route.dead).len(), site.committed(&route.source, &route.group)), (0, 0));
}

#[test]
fn a_stalled_sink_stops_the_intake_and_a_stop_then_misses_its_deadline() {
    let (site, mut sink) = (Site::sqlite(), Site::sqlite());
    let ((bus, route, ledger), sink_bus) = (seeded(&site, 100), open(&sink));
    sink.go_down();
    let options = member(&route).max_pending(10).shutdown_timeout(Duration::from_millis(100));
    let source = bus.subscriber(&route.source, options).unwrap();
    let running =
        Running::start(tuplewire_bus::Pipeline::new(source, &sink_bus, &route.sink).unwrap());
    running.wait_until(|counts| counts.received() == 10);
    std::thread::sleep(A_WHILE);
    assert_eq!((running.control.counts().pending(), running.control.lag()), (10, Some(90)));
    assert_eq!(running.stop().unwrap_err().kind(), ErrorKind::Deadline);
    ledger.check_positions(&site, &sink, &route).unwrap();
}

#[test]
fn a_pipeline_commits_in_sync_mode_and_in_manual_mode_when_told() {
    let site = Site::sqlite();
    let (bus, route, ledger) = seeded(&site, 5);
    let running =
        Running::start(pipeline(&bus, &route, member(&route).commit_mode(CommitMode::Manual)));
    running.wait_until(|counts| counts.sent() == 5 && counts.pending() == 0);
    assert_eq!(site.committed(&route.source, &route.group), 0);
    running.control.commit().unwrap();
    ledger.check_drained(&site, &site, &route).unwrap();
    running.stop().unwrap();

    publish_rows(&bus, &route.source, &rows(5..9));
    let running =
        Running::start(pipeline(&bus, &route, member(&route).commit_mode(CommitMode::Sync)));
    tuplewire_testkit::eventually("it commits", || {
        site.committed(&route.source, &route.group) == 9
    });
    assert_eq!(running.stop().unwrap().sent(), 4);
}
