//! Workers that answer more often than they are asked, and those that only seem to.

use tuplewire_bus::{BatchMode, Batching, Error, ErrorKind, Worker};

use crate::conformance::blobs::*;
use crate::conformance::support::*;
use crate::workers::{Rig, fixture};

/// The worker that the manual shows.
const ECHO: &str = r#"while read -r row; do printf "%s\n\0" "$row"; done"#;

/// Each batch is full, however busy the machine.
fn batches(size: usize) -> Batching {
    Batching::new(BatchMode::Supervisor).max_count(size).max_wait(tuplewire_testkit::PATIENCE)
}

#[track_caller]
fn assert_stopped(error: &Error, words: &[&str]) {
    let text = error.to_string();
    assert!(
        error.kind() == ErrorKind::Worker && words.iter().all(|word| text.contains(word)),
        "{text}"
    );
}

#[test]
fn a_single_mode_worker_that_gets_batches_stops_the_pipeline_before_any_commit() {
    let slow = ECHO.replace("; done", "; sleep 0.5; done");
    let once = r#"read -r row; printf "%s\n\0" "$row""#;
    let commands = [
        vec!["sh", "-c", ECHO],
        vec!["sh", "-c", &slow],
        vec!["sh", "-c", once],
        fixture(&["each", "0"]),
    ];
    for command in commands.into_iter().map(Some).chain([None]) {
        let rig = Rig::new(&json_rows(0..40), 1);
        let worker = match command {
            Some(command) => rig.markers(command),
            None => Worker::frames(fixture(&["each_frame"])),
        };
        let error = drain(rig.pipeline(rig.options(), batches(10), worker)).unwrap_err();
        assert_stopped(&error, &["batch mode `supervisor`", "`single`", "committed nothing"]);
        rig.run(Batching::default(), rig.markers(["sh", "-c", ECHO]));
        assert_eq!(rig.output(), json_rows(0..40));
    }
}

#[test]
fn an_answer_that_comes_after_the_commit_names_the_offsets_to_read_again() {
    // It comes while the pipeline idles, while the next batch waits, and after the pipeline's end.
    for (count, pause, until_idle) in [(5, "2.5", false), (10, "2.5", true), (5, "5", true)] {
        let rig = Rig::new(&json_rows(0..count), 1);
        let pipeline =
            rig.pipeline(rig.options(), batches(5), rig.markers(fixture(&["each", pause])));
        let error = if until_idle { drain(pipeline) } else { Running::start(pipeline).join() };
        assert_stopped(
            &error.unwrap_err(),
            &["batch mode `supervisor`", "offsets 0 to 4 of partition 0"],
        );
    }
}

#[test]
fn a_second_answer_or_an_output_behind_the_end_stops_single_mode_too() {
    for answer in [r"%s\n\0\0", r"\0%s\n"] {
        let rig = Rig::new(&json_rows(0..3), 1);
        let worker = rig.markers(["sh", "-c", &ECHO.replace(r"%s\n\0", answer)]);
        let error = drain(rig.pipeline(rig.options(), Batching::default(), worker)).unwrap_err();
        assert_stopped(&error, &["nobody had asked for", "batch mode `single`"]);
    }
}

#[test]
fn stray_text_an_exit_and_a_last_empty_answer_are_no_answers() {
    let batch =
        r#"while read -r row; do [ "$row" = EOB ] && printf '\0' || printf '%s\n' "$row"; done"#;
    for (script, batching) in [
        (format!(r"{batch}; printf '\0'"), batches(2)),
        (format!(r#"{batch}; echo '{{"rows":4}}'"#), batches(2)),
        (ECHO.replace(r"\0", r"\0\n \n"), Batching::default()),
        (ECHO.replace(r"\0", r"\0done\n"), Batching::default()),
        (ECHO.replace("; done", "; exit; done"), Batching::default()),
    ] {
        let rig = Rig::new(&json_rows(0..4), 1);
        let options = rig.options().max_attempts(1000);
        drain(rig.pipeline(options, batching, rig.markers(["sh", "-c", &script]))).unwrap();
        assert_eq!(rig.account().delivered.len(), 4, "{script}");
    }
}
