//! Filtering and choosing topics by a field's value.

use tuplewire::Blob;
use tuplewire_bus::{Catalog, DeadLetter, Emitter, Input, Message, Router};
use tuplewire_testkit::{Route, Site};

use crate::conformance::blobs::*;
use crate::conformance::support::*;

const ORDER: &str = "tuple Order { id: u8, side: Side, to: Place? } tuple Place { region: string } enum Side { buy, sell }";

fn order(id: u8, side: &str, region: Option<&str>) -> String {
    let to = region.map_or("null".to_owned(), |region| format!(r#"{{"region":"{region}"}}"#));
    format!(r#"{{"id":{id},"side":"{side}","to":{to}}}"#)
}

fn orders() -> [String; 5] {
    [
        order(0, "buy", Some("eu")),
        order(1, "sell", Some("us")),
        order(2, "buy", None),
        order(3, "sell", Some("eu")),
        order(4, "buy", Some("jp")),
    ]
}

#[test]
fn rows_go_to_the_topic_of_their_value_and_envelopes_are_split() {
    for envelope in [1, 4] {
        let (site, schema, rows) = (Site::sqlite(), schema(ORDER), orders());
        let (bus, route) = (open(&site), Route::on(&site));
        publish_typed(&bus, &route.source, &schema, &rows, envelope);
        let router = Router::new(&Catalog::new(&bus), "to.region")
            .route("eu", "europe")
            .unwrap()
            .discard("null");
        drain(pipeline(&bus, &route, member(&route)).stage(router)).unwrap();
        assert_eq!(envelopes(&site, "europe", &schema).concat(), [&*rows[0], &rows[3]]);
        assert_eq!(envelopes(&site, &route.sink, &schema).concat(), [&*rows[1], &rows[4]]);
        assert_eq!(site.dump("europe").len(), if envelope == 1 { 2 } else { 1 });
    }
}

#[test]
fn filters_compare_variants_and_numbers_and_keep_keys_and_headers() {
    let (site, schema, rows) = (Site::sqlite(), schema(ORDER), orders());
    let (bus, route) = (open(&site), Route::on(&site));
    publish_typed(&bus, "elsewhere", &schema, &rows[..1], 1);
    let mut messages: Vec<_> =
        rows.iter().map(|row| message(&schema, row).with_key("k").with_header("h", "v")).collect();
    messages.push(Message::tombstone("k"));
    publish(&bus, &route.source, messages.clone());
    publish_typed(
        &bus,
        &route.source,
        &crate::conformance::blobs::schema(ROW),
        &json_rows(0..1),
        1,
    );
    let catalog = Catalog::new(&bus);
    let buys = Router::new(&catalog, "side").keep("buy").discard_others();
    drain(
        pipeline(&bus, &route, member(&route))
            .stage(buys)
            .stage(Router::new(&catalog, "id").discard("2")),
    )
    .unwrap();
    assert_eq!(look(&bus, &route.sink, 3), [0, 4, 5].map(|index| messages[index].clone()));
    assert_eq!(site.dump(&route.sink).len(), 3);
    // A type without the field is a mistake to be seen, not a row to be dropped.
    let letter = &look(&bus, &route.dead, 1)[0];
    assert!(DeadLetter::from_message(letter).unwrap().reason().contains("side"));
}

#[test]
fn a_rules_value_is_read_as_the_fields_type() {
    let schema = schema(
        "tuple T { x: f64, d: decimal<9,2>?, at: timestamp<ms>, s: string?, ok: bool, e: E, p: P } \
                         enum E { a, b: u8 } tuple P { n: u8 }",
    );
    let rows = [
        r#"{"x":1.0,"d":"120.00","at":"2026-03-02T09:30:01.500Z","s":"null","ok":true,"e":{"b":1},"p":{"n":1}}"#,
        r#"{"x":2.0,"d":null,"at":"1970-01-01T00:00:00.000Z","s":null,"ok":false,"e":"a","p":{"n":2}}"#,
    ]
    .map(str::to_owned);
    let site = Site::sqlite();
    let (bus, route) = (open(&site), Route::on(&site));
    publish_typed(&bus, &route.source, &schema, &rows, 2);
    let filter = |path: &str, value: &str| {
        Router::new(&Catalog::new(&bus), path).keep(value).discard_others()
    };
    let run = |group: &str, router| {
        drain(pipeline(&bus, &route, member(&route).group(group)).stage(router)).unwrap()
    };
    for (number, (path, value, row)) in [
        ("x", "1", 0),
        ("d", "120", 0),
        ("d", "null", 1),
        ("at", "2026-03-02T10:30:01.5+01:00", 0),
        ("s", r#""null""#, 0),
        ("s", "null", 1),
        ("ok", "false", 1),
        ("e", "b", 0),
        ("p", r#"{ "n": 2 }"#, 1),
    ]
    .into_iter()
    .enumerate()
    {
        run(&format!("g{number}"), filter(path, value));
        assert_eq!(envelopes(&site, &route.sink, &schema)[number..], [[&*rows[row]]], "{path}");
    }
    for (path, value, words) in [
        ("e", "c", "expected one of `a`, `b`"),
        ("x", "abc", "expected a value of f64"),
        ("d", "0.001", "decimal<9,2>"),
        ("ok", "True", "bool"),
        ("s", r#""open"#, "string"),
    ] {
        let error = filter(path, value).check(&schema).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains(value), "{error}");
    }
    assert_eq!(run("typo", filter("e", "c")).dead(), 1);
    let twice =
        filter("x", "2").route("1", "a").and_then(|router| router.route("1.0", "b")).unwrap();
    assert!(twice.check(&schema).unwrap_err().to_string().contains("both `a` and `b`"));
}

#[test]
fn the_type_of_a_stages_outputs_is_announced_from_the_catalog() {
    let (site, made) = (Site::sqlite(), schema("tuple Made { n: u8 }"));
    let (bus, route, _) = seeded(&site, 1);
    let (catalog, output) = (Catalog::new(&bus), message(&made, r#"{"n":1}"#));
    catalog.add(&made).unwrap();
    let make =
        move |input: Input, out: &Emitter| out.emit([&input], output.clone()).map(|()| input.ack());
    drain(pipeline(&bus, &route, member(&route)).catalog(&catalog).stage(make)).unwrap();
    let stored = site.dump(&route.sink).remove(0).payload;
    assert_eq!(Catalog::new(&bus).schema_of(Blob::parse(&stored).unwrap()).unwrap(), made);
}

#[test]
fn keys_come_from_a_field_and_a_batch_never_mixes_them() {
    let (site, schema, rows) = (Site::sqlite(), schema(ORDER), orders());
    let bus = open(&site);
    publish_typed(&bus, "batch", &schema, &[0, 2, 1].map(|index| rows[index].clone()), 3);
    let keyed = |topic: &str, path: &str, message: Message| {
        let publisher =
            bus.publisher(topic, tuplewire_bus::PublisherOptions::new().key_path(path)).unwrap();
        publisher.send_rows(&schema, message).and_then(|()| publisher.commit())?;
        let key =
            |message: &Message| message.key().map(|key| String::from_utf8(key.to_vec()).unwrap());
        Ok::<Vec<_>, tuplewire_bus::Error>(
            look(&bus, topic, site.dump(topic).len()).iter().map(key).collect(),
        )
    };
    let batch = || look(&bus, "batch", 1).remove(0);
    assert_eq!(
        keyed("sides", "side", batch()).unwrap(),
        ["buy", "sell"].map(|key| Some(key.to_owned()))
    );
    assert_eq!(envelopes(&site, "sides", &schema), [vec![&*rows[0], &rows[2]], vec![&rows[1]]]);
    assert_eq!(
        keyed("regions", "to.region", batch()).unwrap(),
        [Some("eu".to_owned()), None, Some("us".to_owned())]
    );
    assert_eq!(keyed("ids", "id", message(&schema, &rows[4])).unwrap(), [Some("4".to_owned())]);
    assert_eq!(keyed("none", "idd", batch()).unwrap_err().kind(), tuplewire_bus::ErrorKind::Config);
}
