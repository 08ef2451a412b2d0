//! The bus file: its format, its retention, and what is not one.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rusqlite::Connection;
use tuplewire::Blob;
use tuplewire_bus::{
    Bus, Catalog, DeadLetter, ErrorKind, Message, Pipeline, PublisherOptions, Settings,
    SubscriberOptions,
};
use tuplewire_testkit::{PATIENCE, Site, eventually};

use crate::conformance::blobs::*;
use crate::conformance::support::*;

fn sql(site: &Site, statements: &str) {
    Connection::open(site.address()).unwrap().execute_batch(statements).unwrap();
}

/// `format-1.db` was written by an earlier release, and is never written again.
#[test]
fn a_file_of_format_1_can_still_be_read_and_written() {
    let site = Site::sqlite();
    fs::write(site.address(), include_bytes!("format-1.db")).unwrap();
    let bus = open(&site);
    let subscriber = bus.subscriber("rows", SubscriberOptions::new().group("reader")).unwrap();
    let [keyed, tombstone] = take(&subscriber, 2).try_into().unwrap();
    let row = Catalog::new(&bus).schema_of(Blob::parse(keyed.payload().unwrap()).unwrap()).unwrap();
    assert_eq!(
        keyed,
        message(&row, &json_row(2, "two")).with_key("k").with_header("trace", [0, 255])
    );
    assert_eq!(tombstone, Message::tombstone("k"));
    assert_eq!(
        unpack(&row, look(&bus, "rows", 1)[0].payload().unwrap()),
        [json_row(0, "zero"), json_row(1, "one")]
    );
    let letter = &look(&bus, "dead", 1)[0];
    let letter = DeadLetter::from_message(letter).unwrap();
    assert_eq!((letter.reason(), letter.topic(), letter.offset()), ("an example", "rows", 0));

    // Its retention keeps 4 messages.
    publish_rows(&bus, "rows", &rows(0..2));
    assert_eq!(next(&subscriber).offset(), 3);
    assert_eq!(site.dump("rows")[0].offset, 1);
}

#[test]
fn a_file_of_format_1_only_gains_tables() {
    let site = Site::sqlite();
    fs::write(site.address(), include_bytes!("format-1.db")).unwrap();
    let layout = || -> Vec<String> {
        let query = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL \
                     UNION ALL SELECT 'version ' || user_version FROM pragma_user_version \
                     UNION ALL SELECT name || value FROM settings";
        let connection = Connection::open(site.address()).unwrap();
        let mut query = connection.prepare(query).unwrap();
        query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    let before = layout();
    let bus = open_with(&site, &[("retention.messages.rows", "9")]);
    publish_rows(&bus, "rows", &rows(0..1));
    take(&bus.subscriber("rows", SubscriberOptions::new().group("reader")).unwrap(), 1);
    let (kept, added): (Vec<_>, Vec<_>) =
        layout().into_iter().partition(|line| before.contains(line));
    assert_eq!(kept, before);
    assert!(
        added.len() == 2 && added.iter().all(|line| line.starts_with("CREATE TABLE")),
        "{added:?}"
    );
}

#[test]
fn a_file_that_is_removed_or_replaced_takes_no_more_rows() {
    let slips: [fn(&Site); 4] = [
        |site| site.delete(""),
        |site| fs::rename(site.address(), site.path("moved.db")).unwrap(),
        |site| fs::remove_file(site.address() + "-wal").unwrap(),
        |site| {
            Bus::open_with(site.path("other.db"), &Settings::new()).unwrap();
            fs::rename(site.path("other.db"), site.address()).unwrap();
        },
    ];
    for slip in slips {
        let site = Site::sqlite();
        let publisher = open(&site).publisher("t", PublisherOptions::new()).unwrap();
        let store = |row| publisher.send(Message::new(row)).and_then(|()| publisher.commit());
        store("before").unwrap();
        slip(&site);
        assert_eq!(
            (store("after").unwrap_err().kind(), publisher.stored_rows()),
            (ErrorKind::Replaced, 1)
        );
    }
}

#[test]
fn what_a_removed_sink_did_not_get_stays_uncommitted() {
    let (site, sink) = (Site::sqlite(), Site::sqlite());
    let (bus, route, _) = seeded(&site, 10);
    let to_sink = || {
        Pipeline::new(bus.subscriber(&route.source, member(&route)).unwrap(), &open(&sink), "out")
            .unwrap()
    };
    let running = Running::start(to_sink());
    eventually("they are committed", || site.committed(&route.source, &route.group) == 10);
    sink.delete("");
    publish_rows(&bus, &route.source, &rows(10..20));
    assert_eq!(running.join().unwrap_err().kind(), ErrorKind::Replaced);
    drain(to_sink()).unwrap();
    assert_eq!(texts(&sink, "out"), rows(10..20));
}

#[test]
fn a_copy_of_a_file_is_another_bus() {
    let (site, copy) = (Site::sqlite(), Site::sqlite());
    let (bus, route, _) = seeded(&site, 2);
    take(&bus.subscriber(&route.source, member(&route)).unwrap(), 1);
    sql(&site, &format!("VACUUM INTO '{}'", copy.address()));
    let source = bus.subscriber(&route.source, member(&route)).unwrap();
    drain(Pipeline::new(source, &open(&copy), &route.source).unwrap()).unwrap();
    assert_eq!(texts(&copy, &route.source), [row(0), row(1), row(1)]);
}

#[test]
fn a_topics_own_retention_holds_for_it_alone_and_wins() {
    let site = Site::sqlite();
    let own = [
        ("retention.messages.short", "2"),
        ("retention.messages.dead", "0"),
        ("retention.ms.aged", "1000000"),
    ];
    let kept = |bus: &Bus| {
        ["short", "dead", "aged", "other"].map(|topic| {
            sql(&site, "UPDATE messages SET stored_ms = 0");
            publish_rows(bus, topic, &rows(0..5));
            site.dump(topic).len()
        })
    };
    assert_eq!(kept(&open_with(&site, &own)), [2, 5, 5, 5]);
    assert_eq!(kept(&open(&site)), [2, 10, 5, 10]);
    assert_eq!(kept(&open_with(&site, &[("retention.messages", "3")])), [2, 15, 3, 3]);
}

#[test]
fn the_log_stays_short_while_readers_never_leave_it() {
    let site = Site::sqlite();
    let publisher = open(&site).publisher("t", PublisherOptions::new()).unwrap();
    let (is_over, mut longest) = (AtomicBool::new(false), 0);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut readers = [(); 2].map(|()| Connection::open(site.address()).unwrap());
            // One snapshot begins before the other ends.
            while !is_over.load(Ordering::Relaxed) {
                readers[0].execute_batch("BEGIN; SELECT * FROM topics").unwrap();
                let _ = readers[1].execute_batch("COMMIT");
                readers.swap(0, 1);
                std::thread::sleep(Duration::from_millis(20));
            }
        });
        for _ in 0..60 {
            publisher
                .send(Message::new(vec![0; 2 << 20]))
                .and_then(|()| publisher.commit())
                .unwrap();
            longest = longest.max(fs::metadata(site.address() + "-wal").unwrap().len());
        }
        is_over.store(true, Ordering::Relaxed);
    });
    assert!(longest < 110 << 20, "the log reached {longest} bytes");
}

#[test]
fn a_later_format_and_other_files_are_refused_and_left_alone() {
    let (later, foreign, text) = (Site::sqlite(), Site::sqlite(), Site::sqlite());
    open(&later);
    sql(&later, "PRAGMA user_version = 2");
    sql(&foreign, "CREATE TABLE notes (text)");
    fs::write(
        text.address(),
        "not a database, but long enough to hold the header of one".repeat(9),
    )
    .unwrap();
    for (site, reason) in
        [(later, "found format 2"), (foreign, "another program's"), (text, "not a database")]
    {
        let before = fs::read(site.address()).unwrap();
        let error = Bus::open_with(site.address(), &Settings::new()).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Corrupt && error.to_string().contains(reason),
            "{error}"
        );
        assert_eq!(fs::read(site.address()).unwrap(), before);
    }
}

#[test]
fn a_damaged_or_missing_row_is_an_error_and_no_skip() {
    for damage in [
        "UPDATE messages SET headers = x'ffffffff' WHERE offset = 1",
        "DELETE FROM messages WHERE offset = 1",
    ] {
        let site = Site::sqlite();
        let (bus, route, _) = seeded(&site, 3);
        sql(&site, damage);
        let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
        take(&subscriber, 1);
        let error = subscriber.recv(PATIENCE).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Corrupt && error.to_string().contains("offset 1"),
            "{error}"
        );
    }
}

#[test]
fn retention_is_kept_in_the_file_and_spares_schemas() {
    let site = Site::sqlite();
    let strict = open_with(&site, &[("retention.messages", "1"), ("retention.ms", "3600000")]);
    let bus = open(&site);
    // A reader's settings remove nothing.
    publish_rows(&bus, "kept", &rows(0..2));
    look(&strict, "kept", 1);
    publish_rows(&bus, "kept", &rows(2..3));
    assert_eq!(texts(&site, "kept"), rows(0..3));

    publish_rows(&strict, "first", &rows(0..1));
    for text in ["tuple A {}", "tuple B {}"] {
        publish_typed(&bus, "typed", &schema(text), &["{}".to_owned()], 1);
    }
    assert_eq!((site.dump("typed").len(), site.dump("tuplewire.schemas").len()), (1, 2));

    let bus = open_with(&site, &[("retention.messages", "0")]);
    publish_rows(&bus, "aged", &rows(0..5));
    sql(&site, "UPDATE messages SET stored_ms = stored_ms - 7200000 WHERE offset < 3");
    publish_rows(&bus, "aged", &rows(5..6));
    assert_eq!(texts(&site, "aged"), rows(3..6));
}

#[test]
fn writers_that_create_and_share_one_file_lose_nothing() {
    let site = Site::sqlite();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let site = &site;
            scope.spawn(move || {
                rows(writer * 20..writer * 20 + 20)
                    .chunks(5)
                    .for_each(|rows| publish_rows(&open(site), "t", rows))
            });
        }
    });
    let (mut found, mut expected) = (texts(&site, "t"), rows(0..80));
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn bad_addresses_names_and_options_are_refused() {
    let site = Site::sqlite();
    let bus = open(&site);
    let plain = Settings::new();
    let errors = [
        Bus::open_with("", &plain).unwrap_err(),
        Bus::open_with("amqp://app:hunter2@127.0.0.1:1", &plain).unwrap_err(),
        Bus::open_with(site.address(), &plain.clone().set("password", "hunter2")).unwrap_err(),
        Bus::open_with("app:hunter2@127.0.0.1:1", &plain).unwrap_err(),
        Bus::open_with("nats:/127.0.0.1:1", &plain).unwrap_err(),
        Bus::open_with(site.address(), &plain.clone().set("retention.ms.a..b", "1")).unwrap_err(),
        Pipeline::new(bus.subscriber("t", SubscriberOptions::new()).unwrap(), &bus, "t")
            .unwrap_err(),
        bus.publisher("a b", PublisherOptions::new()).unwrap_err(),
        bus.publisher("a..b", PublisherOptions::new()).unwrap_err(),
        bus.subscriber("t", SubscriberOptions::new().group("")).unwrap_err(),
        bus.subscriber("t", SubscriberOptions::new().dead_letter("t")).unwrap_err(),
        bus.subscriber("t", SubscriberOptions::new().max_pending(0)).unwrap_err(),
    ];
    for error in errors {
        assert!(
            error.kind() == ErrorKind::Config && !error.to_string().contains("hunter2"),
            "{error}"
        );
    }
    assert_eq!(
        Bus::open_with(site.path("no/folder.db").to_str().unwrap(), &plain).unwrap_err().kind(),
        ErrorKind::Io
    );

    // The longest times that there are must not overflow a clock.
    publish_rows(&bus, "t", &rows(0..1));
    let options = SubscriberOptions::new()
        .message_timeout(Duration::MAX)
        .retry_delay(Duration::MAX)
        .shutdown_timeout(Duration::MAX);
    let subscriber = bus.subscriber("t", options).unwrap();
    subscriber.recv(Duration::MAX).unwrap().unwrap().fail("later");
    subscriber.close().unwrap();
}
