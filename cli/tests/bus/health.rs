//! What a bridge says about itself while its worker is down, on every transport.

use std::fs;

use rustix::process::Signal;
use tuplewire_testkit::{Route, Site, eventually};

use crate::operating::{publish, publish_plain, rows, run, values};
use crate::process::Process;

/// Reports an outage while the file `down` is there.
const NEEDY: &str =
    r#"sh -c 'while read -r row; do [ -e down ] && exit 75; printf "%s\n\0" "$row"; done'"#;

pub fn a_workers_outage_shows_in_the_metrics_the_lag_and_readiness(site: &mut Site) {
    let Route { source, group, sink, .. } = Route::on(site);
    publish(site, &source, "-s row.tw -t Row", &rows(0..1));
    let line = format!(
        "bridge --from BUS --from-topic {source} --to BUS --to-topic {sink} --group {group} \
         --max-pending 20 --message-timeout 100 --metrics 127.0.0.1:0 -- {NEEDY}"
    );
    let mut bridge = Process::start(site, &line);
    bridge.shows(&["out_messages_total 1", "lag_messages 0"]);

    fs::write(site.path("down"), "").unwrap();
    publish(site, &source, "-s row.tw -t Row", &rows(1..51));
    bridge.shows(&["lag_messages 50", r#"outage{side="worker"} 1"#, r#"outage{side="sink"} 0"#]);
    eventually("`bus groups` agrees", || {
        let listed = run(site, &format!("bus groups --bus BUS --topic {source} --json"), 0, &[]);
        values(&listed)[0]["lag"] == 50
    });
    assert!(!bridge.get("/metrics").contains(r#"retries_total{side="worker"} 0"#));
    let answer = bridge.get("/ready");
    assert!(answer.starts_with("HTTP/1.0 503") && answer.contains(" is down\n"), "{answer}");

    fs::remove_file(site.path("down")).unwrap();
    bridge.shows(&["out_messages_total 51", "lag_messages 0", r#"outage{side="worker"} 0"#]);
    eventually("it is ready", || bridge.get("/ready").starts_with("HTTP/1.0 200"));
    bridge.signal(Signal::TERM).ends(0, &[]);
}

pub fn rows_that_are_filtered_or_skipped_are_counted_and_named_at_once(site: &mut Site) {
    let Route { source, group, sink, .. } = Route::on(site);
    let texts = [r#"{"id":1,"text":"a","more":1}"#, "oops", r#"{"id":2,"text":"b"}"#];
    publish_plain(site, &source, texts.map(tuplewire_bus::Message::new));
    let line = format!(
        "bridge --from BUS --from-topic {source} --to BUS --to-topic {sink} --group {group} \
         --in-format json -s row.tw -t Row --skip-bad --ignore-unknown --filter text=a \
         --metrics 127.0.0.1:0"
    );
    let mut bridge = Process::start(site, &line);
    bridge.shows(&["out_messages_total 1", "filtered_rows_total 1", "skipped_messages_total 1"]);
    let place = format!("topic `{source}`, partition 0, offset {}", site.first_offset() + 1);
    let log = bridge.log();
    assert!(log.contains(&format!("skipping {place}")), "{log}");
    assert!(log.contains("dropping the unknown field Row.more"), "{log}");
    bridge.signal(Signal::TERM).ends(0, &["filtered=1 skipped=1"]);
    assert!(!bridge.log().contains("matched no row"));
}
