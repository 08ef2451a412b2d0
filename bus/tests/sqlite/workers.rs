//! Child processes, in both protocols and all three batch modes.

use std::fs;
use std::time::Duration;

use tuplewire_bus::{
    BatchMode, Batching, Bus, Catalog, Counts, DeadLetter, ErrorKind, Message, Pipeline,
    SubscriberOptions, Worker,
};
use tuplewire_testkit::{Account, Ledger, PATIENCE, Route, Site, eventually};

use crate::conformance::blobs::*;
use crate::conformance::support::*;

pub const MODES: [BatchMode; 3] = [BatchMode::Single, BatchMode::Supervisor, BatchMode::Worker];
const PYTHON_PATH: &str = concat!("PYTHONPATH=", env!("CARGO_MANIFEST_DIR"), "/python");
pub const SHIPPED: [&str; 2] =
    ["python3", concat!(env!("CARGO_MANIFEST_DIR"), "/python/tuplewire_worker.py")];

pub fn fixture<'a>(arguments: &[&'a str]) -> Vec<&'a str> {
    [
        &[
            "env",
            PYTHON_PATH,
            "python3",
            "-B",
            concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sqlite/workers.py"),
        ],
        arguments,
    ]
    .concat()
}

/// A bus with rows waiting in its source topic.
pub struct Rig {
    pub bus: Bus,
    pub route: Route,
    ledger: Ledger,
    pub site: Site,
}

impl Rig {
    pub fn new(rows: &[String], envelope: usize) -> Self {
        let site = Site::sqlite();
        let (bus, route) = (open(&site), Route::on(&site));
        publish_typed(&bus, &route.source, &schema(ROW), rows, envelope);
        let mut ledger = Ledger::new(rows.to_vec(), |payload| unpack(&schema(ROW), payload));
        ledger.confirm(rows.len());
        Self { bus, route, ledger, site }
    }

    pub fn markers<'a>(&self, command: impl IntoIterator<Item = &'a str>) -> Worker {
        Worker::markers(command, &Catalog::new(&self.bus))
    }

    pub fn options(&self) -> SubscriberOptions {
        member(&self.route).max_attempts(2)
    }

    pub fn pipeline(
        &self,
        options: SubscriberOptions,
        batching: Batching,
        worker: Worker,
    ) -> Pipeline {
        pipeline(&self.bus, &self.route, options).stages(batching, [worker])
    }

    pub fn run(&self, batching: Batching, worker: Worker) -> Counts {
        drain(self.pipeline(self.options(), batching, worker)).unwrap()
    }

    pub fn account(&self) -> Account {
        self.ledger.check_drained(&self.site, &self.site, &self.route).unwrap()
    }

    pub fn output(&self) -> Vec<String> {
        envelopes(&self.site, &self.route.sink, &schema(ROW)).concat()
    }

    pub fn reasons(&self) -> Vec<String> {
        let letters = look(&self.bus, &self.route.dead, self.site.dump(&self.route.dead).len());
        letters
            .iter()
            .map(|letter| DeadLetter::from_message(letter).unwrap().reason().to_owned())
            .collect()
    }
}

#[test]
fn the_shipped_worker_passes_rows_and_envelopes_in_every_mode_and_protocol() {
    for (mode, envelope) in MODES.into_iter().flat_map(|mode| [(mode, 1), (mode, 7)]) {
        for is_framed in [false, true] {
            let (rows, batching) = (json_rows(0..30), Batching::new(mode).max_count(10));
            let rig = Rig::new(&rows, envelope);
            let counts = rig.run(
                batching,
                if is_framed { Worker::frames(SHIPPED) } else { rig.markers(SHIPPED) },
            );
            assert_eq!(
                (rig.output(), rig.account().dead.len(), counts.replayed()),
                (rows, 0, 0),
                "{mode:?}"
            );
        }
    }
}

/// Users keep copies of that file, so it is never changed.
#[test]
fn an_older_copy_of_the_shipped_worker_runs_in_every_mode_and_protocol() {
    let old = ["python3", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sqlite/release-1/worker.py")];
    for (mode, is_framed) in MODES.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
        let rig = Rig::new(&json_rows(0..25), 1);
        let worker = if is_framed { Worker::frames(old) } else { rig.markers(old) };
        let counts = rig.run(Batching::new(mode).max_count(10), worker);
        assert_eq!((rig.output(), counts.replayed()), (json_rows(0..25), 0), "{mode:?}");
    }
}

#[test]
fn a_worker_gets_no_more_input_while_its_outputs_wait() {
    for envelope in [1, 50] {
        let rig = Rig::new(&json_rows(0..50), envelope);
        let mut sink = Site::sqlite();
        let (bus, log) = (open(&sink), rig.site.path("log"));
        sink.go_down();
        let source =
            rig.bus.subscriber(&rig.route.source, rig.options().max_pending_bytes(100_000));
        let worker = rig.markers(fixture(&["inflate", log.to_str().unwrap()]));
        let pipeline = Pipeline::new(source.unwrap(), &bus, "out").unwrap().stage(worker);
        let running = Running::start(pipeline.until_idle(Duration::ZERO));
        let answered = || fs::read(&log).map_or(0, |log| log.len());
        eventually("the worker is at work", || answered() > 0);
        std::thread::sleep(A_WHILE);
        assert!(answered() <= 4, "{} answers of 40 KB wait", answered());
        sink.come_back();
        assert_eq!(running.join().unwrap().sent(), 200);
    }
}

#[test]
fn an_answer_is_bounded_as_it_is_packed_too() {
    let fields: String = (0..1000).map(|number| format!("f{number}: uuid?, ")).collect();
    let (rig, wide) =
        (Rig::new(&json_rows(0..1), 1), schema(&format!("tuple Wide {{ {fields} }}")));
    let count = (256 << 20) / pack(&wide, "{}").len() + 1;
    let script = format!(r"while read -r _; do yes {{}} | head -n {count}; printf '\0'; done");
    let worker = rig.markers(["sh", "-c", &script]).out_type(&wide);
    drain(rig.pipeline(rig.options().max_attempts(1), Batching::default(), worker)).unwrap();
    assert!(rig.reasons()[0].contains("pack to over"), "{:?}", rig.reasons());
}

#[test]
fn the_supervisor_sends_exactly_the_specified_bytes() {
    let [a, b, c] = [0, 1, 2].map(|id| format!("{{\"id\":{id},\"text\":\"\\n\"}}\n"));
    let expected =
        [format!("{a}{b}{c}"), format!("{a}{b}EOB\n{c}EOB\n"), format!("{a}{b}{c}EOB\n")];
    for ((mode, count), expected) in MODES.into_iter().zip([1, 2, 100]).zip(expected) {
        let rig = Rig::new(&[0, 1, 2].map(|id| json_row(id, "\n")), 1);
        let log = rig.site.path("log");
        let worker = rig.markers(fixture(&["record", log.to_str().unwrap()]));
        assert_eq!(rig.run(Batching::new(mode).max_count(count), worker).sent(), 0);
        assert_eq!(fs::read_to_string(log).unwrap(), expected);
        assert_eq!(rig.site.committed(&rig.route.source, &rig.route.group), 3);
    }
}

#[test]
fn a_worker_that_drives_gets_its_batches_and_a_partial_one_at_the_end() {
    let rig = Rig::new(&json_rows(0..10), 1);
    rig.run(Batching::new(BatchMode::Worker), rig.markers(fixture(&["count"])));
    assert_eq!(rig.output(), [json_row(0, "of 4"), json_row(4, "of 4"), json_row(8, "of 2")]);
}

#[test]
fn outputs_may_be_none_or_many_and_of_another_type() {
    let (rig, length) = (Rig::new(&json_rows(0..4), 1), schema("tuple Length { length: u8 }"));
    let catalog = Catalog::new(&rig.bus);
    let worker = Worker::markers(fixture(&["measure"]), &catalog).out_type(&length);
    drain(rig.pipeline(rig.options(), Batching::default(), worker).catalog(&catalog)).unwrap();
    assert_eq!(envelopes(&rig.site, &rig.route.sink, &length), [[r#"{"length":5}"#]; 4]);
    let output = rig.site.dump(&rig.route.sink).remove(0).payload;
    assert_eq!(
        Catalog::new(&rig.bus).schema_of(tuplewire::Blob::parse(&output).unwrap()).unwrap(),
        length
    );
}

#[test]
fn outputs_keep_the_key_and_headers_that_their_anchors_share() {
    let row = schema(ROW);
    let keyed = |key: &str| {
        message(&row, &json_row(1, ""))
            .with_key(key)
            .with_header("all", "1")
            .with_header("own", key)
    };
    let inputs = [keyed("a"), keyed("b"), Message::tombstone("c")];
    let shared = message(&row, &json_row(1, "")).with_header("all", "1");
    for (mode, is_framed, expected) in [
        (BatchMode::Single, false, inputs.clone()),
        (BatchMode::Supervisor, true, inputs.clone()),
        (BatchMode::Supervisor, false, [shared.clone(), shared, Message::tombstone("c")]),
    ] {
        let rig = Rig::new(&[], 1);
        publish_typed(&rig.bus, "elsewhere", &row, &json_rows(0..1), 1);
        publish(&rig.bus, &rig.route.source, inputs.clone());
        rig.run(
            Batching::new(mode),
            if is_framed { Worker::frames(SHIPPED) } else { rig.markers(SHIPPED) }
                .drop_keys(expected[0].key().is_none()),
        );
        assert_eq!(look(&rig.bus, &rig.route.sink, 3), expected);
    }
}

#[test]
fn a_message_that_always_breaks_the_worker_is_dead_lettered_alone() {
    for (mode, how, reason) in [
        (BatchMode::Single, "crash", "the worker ended with exit status: 1: ValueError: unlucky"),
        (BatchMode::Supervisor, "crash", "ValueError: unlucky"),
        (BatchMode::Worker, "crash", "ValueError: unlucky"),
        (BatchMode::Supervisor, "marker", "an unknown marker"),
        (BatchMode::Supervisor, "output", "gave a bad output 2"),
    ] {
        let rig = Rig::new(&json_rows(0..20), 1);
        rig.run(Batching::new(mode).max_count(8), rig.markers(fixture(&["poison", how])));
        assert_eq!(
            (rig.account().dead, rig.output().len()),
            (json_rows(13..14), 19),
            "{mode:?} {how}"
        );
        assert!(rig.reasons()[0].contains(reason), "{:?}", rig.reasons());
    }
}

#[test]
fn an_envelope_is_dead_lettered_whole() {
    let rig = Rig::new(&json_rows(0..20), 5);
    rig.run(Batching::new(BatchMode::Supervisor), rig.markers(fixture(&["poison", "crash"])));
    assert_eq!(rig.account().dead, json_rows(10..15));
    assert_eq!(
        rig.site.dump(&rig.route.dead)[0].payload,
        rig.site.dump(&rig.route.source)[2].payload
    );
}

#[test]
fn a_silent_worker_is_restarted() {
    let rig = Rig::new(&json_rows(13..15), 1);
    let options = rig.options().max_attempts(u32::MAX).message_timeout(Duration::from_secs(1));
    let running = Running::start(rig.pipeline(
        options.shutdown_timeout(Duration::ZERO),
        Batching::default(),
        rig.markers(fixture(&["poison", "hang"])),
    ));
    running.wait_until(|counts| counts.sent() > 0);
    assert_eq!(running.stop().unwrap_err().kind(), ErrorKind::Deadline);
    assert_eq!(rig.output()[..1], json_rows(14..15));
    assert_eq!(rig.site.committed(&rig.route.source, &rig.route.group), 0);
}

#[test]
fn a_worker_that_fills_both_pipes_and_floods_standard_error_does_not_deadlock() {
    let rows: Vec<_> = (0..100).map(|id| json_row(id, &"y".repeat(20_000))).collect();
    let rig = Rig::new(&rows, 1);
    rig.run(Batching::new(BatchMode::Supervisor), rig.markers(fixture(&["flood"])));
    assert!(rig.output() == rows);
}

#[test]
fn frames_fail_and_reject_exactly_the_messages_that_they_name() {
    let rows: Vec<_> = ["a", "reject", "fail", "b"]
        .iter()
        .enumerate()
        .map(|(id, text)| json_row(id, text))
        .collect();
    let rig = Rig::new(&rows, 1);
    let counts = rig.run(Batching::new(BatchMode::Supervisor), Worker::frames(fixture(&["judge"])));
    assert_eq!(counts.to_string(), "in=4 out=3 replayed=1 dead=1 pending=0");
    assert_eq!(rig.output(), [&*rows[0], &rows[3], &rows[2]]);
    assert_eq!(rig.reasons(), ["the worker says: not wanted"]);

    let rig = Rig::new(&[json_row(0, "a"), json_row(1, "stray")], 1);
    rig.run(Batching::new(BatchMode::Supervisor), Worker::frames(fixture(&["judge"])));
    assert_eq!(rig.reasons(), ["the worker anchored to message 1 of a batch of 1"]);
    assert_eq!(rig.output(), [json_row(0, "a")]);
}

#[test]
fn a_program_that_cannot_run_stops_the_pipeline_and_blames_no_message() {
    for (command, reason) in [
        (&["./no such program"][..], "cannot run the worker"),
        (&["sh", "-c", "echo no such module >&2; exit 3"], "exit status: 3: no such module"),
        (&["sh", "-c", "sleep 2.5; exit 4"], "exit status: 4"),
        (&fixture(&["judge"]), "needs `--protocol frames`"),
        (&["sh", "-c", "echo hello; read line; read line"], "standard output unasked"),
    ] {
        let rig = Rig::new(&json_rows(0..5), 1);
        let pipeline = rig.pipeline(
            rig.options().max_attempts(1),
            Batching::default(),
            rig.markers(command.to_vec()),
        );
        let error = drain(pipeline).unwrap_err();
        assert!(error.kind() == ErrorKind::Worker && error.to_string().contains(reason), "{error}");
        assert_eq!(
            (rig.reasons().len(), rig.site.committed(&rig.route.source, &rig.route.group)),
            (0, 0)
        );
    }
}

#[test]
fn a_stop_flushes_the_open_batch() {
    for mode in [BatchMode::Supervisor, BatchMode::Worker] {
        let rig = Rig::new(&json_rows(0..3), 1);
        let batching = Batching::new(mode).max_wait(PATIENCE * 2);
        let running = Running::start(rig.pipeline(rig.options(), batching, rig.markers(SHIPPED)));
        eventually("all is read", || running.control.counts().received() == 3);
        assert_eq!(rig.output().len(), 0);
        running.stop().unwrap();
        assert_eq!(rig.account().delivered, json_rows(0..3));
    }
}
