//! A key's history through workers that crash, routes and tombstones, on every transport.

use std::fs;

use tuplewire::{Registry, json};
use tuplewire_bus::Message;
use tuplewire_testkit::{Ledger, Route, Site};

use crate::operating::publish_plain;
use crate::process::{Process, ROW, WORKER, rows_of};

const ROWS: usize = 200;
const POISON: usize = 101;

/// Passes messages on, but dies once at each of some rows, and at one row whenever it meets it.
const CRASHING: &str = r#"
import os, sys
sys.path.insert(0, os.path.dirname(sys.argv[1]))
from tuplewire_worker import Output, serve, serve_frames
def check(id):
    mark = f"{sys.argv[2]}.{id}"
    if id == 101 or id % 37 == 20 and not os.path.exists(mark):
        open(mark, "w").close()
        os._exit(1)
def rows(batch):
    for row in batch:
        check(row["id"])
        yield row
def blobs(batch):
    for at, blob in enumerate(batch):
        check(int.from_bytes(blob[16:20], "little"))
        yield Output(blob, [at])
serve_frames(blobs) if os.environ["TUPLEWIRE_PROTOCOL"] == "frames" else serve(rows)
"#;

fn key(id: usize) -> String {
    format!("k{}", id % 5)
}

fn row(id: usize) -> String {
    format!(r#"{{"id":{id},"text":"{}"}}"#, key(id))
}

/// Some keys end with a tombstone, and some with a row.
fn history() -> Vec<Message> {
    let parser = json::Parser::new(&Registry::from_text(ROW).unwrap().schema("Row").unwrap());
    let mut messages = Vec::new();
    for id in 0..ROWS {
        let mut blob = Vec::new();
        parser.pack_into(row(id), &mut blob).unwrap();
        messages.push(Message::new(blob).with_key(key(id)));
        messages.extend((id % 13 == 0 || id == ROWS - 1).then(|| Message::tombstone(key(id))));
    }
    messages
}

pub fn each_key_keeps_its_order_and_last_value_through_crashes_and_routes(site: &mut Site) {
    fs::write(site.path("crashing.py"), CRASHING).unwrap();
    let source = site.name("in");
    publish_plain(site, &source, history());
    let ways = ["", "--batch-size 8 --key text", "--batch-size 8 --protocol frames --workers 2"];
    for (number, flags) in ways.into_iter().enumerate() {
        let [group, dead, sink, routed] =
            ["group", "dead", "out", "routed"].map(|name| site.name(&format!("{name}{number}")));
        let mut ledger = Ledger::new((0..ROWS).map(row).collect(), rows_of).routed_to(&routed);
        ledger.confirm(ROWS);
        let line = format!(
            "bridge --from BUS --from-topic {source} --to BUS --to-topic {sink} --group {group} \
             --dead-letter {dead} -s row.tw -t Row --until-idle 0 --message-timeout 100 \
             --retry-delay 0.01 --batch-wait 0.01 --max-attempts 3 {flags} \
             --route-by text --route k0={routed} --route k1={routed} \
             -- python3 -B crashing.py {WORKER:?} crashed{number}"
        );
        Process::start(site, &line).ends(0, &["restarting the worker"]);
        let route = Route { source: source.clone(), group, dead, sink };
        let account = ledger.check_drained(site, site, &route).unwrap();
        assert_eq!(account.dead, [row(POISON)], "{flags}");
        assert_eq!(ledger.check_keys(site, site, &route), Ok(()), "{flags}");
    }
}
