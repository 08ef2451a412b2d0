//! Several versions of a schema on one topic at once.

use std::thread;

use serde_json::{Value, json};
use tuplewire::{Registry, Schema};
use tuplewire_bus::{Catalog, Gate};
use tuplewire_testkit::{Route, Site};

use super::blobs::{envelopes, publish_typed};
use super::support::{Running, member, open, pipeline};

/// The second version adds a required field and renames one. The third adds a variant.
const VERSIONS: [&str; 3] = [
    "tuple Parcel { id: u32, mail: string, state: State }
     enum State { @other unknown, sent }",
    "tuple Parcel { id: u32, @was(mail) email: string, tries: u8 = 1, state: State }
     enum State { @other unknown, sent }",
    "tuple Parcel { id: u32, @was(mail) email: string, tries: u8 = 1, state: State }
     enum State { @other unknown, lost, sent }",
];

const ROWS: usize = 90;

fn version(index: usize) -> Schema {
    Registry::from_text(VERSIONS[index]).unwrap().schema("Parcel").unwrap()
}

/// The row with this id, as its producer writes it. The id says which producer that is.
fn sent(id: usize) -> Value {
    let mail = format!("{id}@example.com");
    match id % 3 {
        0 => json!({"id": id, "mail": mail, "state": "sent"}),
        1 => json!({"id": id, "email": mail, "tries": 7, "state": "sent"}),
        _ => {
            json!({"id": id, "email": mail, "tries": 9, "state": if id < 45 { "lost" } else { "sent" }})
        }
    }
}

fn expected(id: usize, consumer: usize) -> Value {
    let (mail, tries) = (format!("{id}@example.com"), [1, 7, 9][id % 3]);
    let state = match (id % 3 == 2 && id < 45, consumer) {
        (false, _) => "sent",
        (true, 1) => "unknown",
        (true, _) => "lost",
    };
    json!({"id": id, "email": mail, "tries": tries, "state": state})
}

pub fn a_rolling_upgrade_loses_no_row_and_sets_none_aside(site: &mut Site) {
    let (bus, source) = (open(site), Route::on(site).source);
    // Each consumer has only its own schema file, and learns the others from the bus.
    let consumers = [1, 2].map(|index| {
        let name = |part: &str| site.name(&format!("{part}{index}"));
        let route = Route {
            source: source.clone(),
            group: name("g"),
            dead: name("dead"),
            sink: name("to"),
        };
        let gate = Gate::new(&Catalog::new(&bus)).admit(&version(index)).unwrap().migrate(true);
        (index, Running::start(pipeline(&bus, &route, member(&route)).stage(gate)), route)
    });
    thread::scope(|scope| {
        for index in 0..VERSIONS.len() {
            let rows: Vec<_> = (index..ROWS).step_by(3).map(|id| sent(id).to_string()).collect();
            let (bus, source) = (&bus, &source);
            scope.spawn(move || publish_typed(bus, source, &version(index), &rows, index + 1));
        }
    });
    let messages = site.dump(&source).len() as u64;
    for (index, running, route) in consumers {
        running.wait_until(|counts| counts.sent() + counts.dead() >= messages);
        assert_eq!(running.stop().unwrap().dead(), 0);
        let rows = envelopes(site, &route.sink, &version(index)).concat();
        let mut rows: Vec<Value> = rows.iter().map(|row| row.parse().unwrap()).collect();
        rows.sort_by_key(|row| row["id"].as_u64());
        assert_eq!(rows, (0..ROWS).map(|id| expected(id, index)).collect::<Vec<_>>());
    }
}
