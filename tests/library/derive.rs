//! Derived types beside the same types from schema files.

#![forbid(unsafe_code)]

use test_dice::for_all;
use test_fixtures::generated::kinds;
use test_fixtures::with_header;
use tuplewire::prelude::*;
use tuplewire::{Blob, ErrorKind, Limits, MigratingReader, Schema, Type};

use crate::derived_types::{assert_consistent, twins};
use crate::release_2::release;
use crate::support::{assert_fails, knowing, named, pack, to_json};

fn assert_twins<D, G>()
where
    D: Message + Pack + for<'a> From<D::View<'a>>,
    G: Message,
    for<'a> D::View<'a>: Pack,
{
    assert_eq!((D::NAME, D::CANONICAL, D::FINGERPRINT), (G::NAME, G::CANONICAL, G::FINGERPRINT));
    assert_eq!((D::SIZE, D::DEPTH, D::PLAIN), (G::SIZE, G::DEPTH, G::PLAIN));
    let schema = Schema::of::<D>().unwrap();
    for_all(150, |dice| {
        let valid = dice.value(schema.ty(), 4).encode(schema.ty());
        assert!(D::view(&with_header(&schema, 0, &valid)).is_ok());
        for body in [dice.damage(&valid), dice.damage(&valid), valid] {
            let bytes = with_header(&schema, 0, &body);
            let blob = Blob::parse_with(&bytes, Limits::new().max_depth(dice.pick(&[1, 3, 128])));
            let shown = |view: Result<String, tuplewire::Error>| view.map_err(|e| e.to_string());
            let (derived, generated) =
                (D::view_blob(blob.as_ref().copied().unwrap()), G::view_blob(blob.unwrap()));
            assert_eq!(
                shown(derived.map(|view| format!("{view:?}"))),
                shown(generated.map(|view| format!("{view:?}")))
            );
            assert_eq!(assert_consistent::<D>(&bytes).is_ok(), G::view(&bytes).is_ok());
        }
    });
}

#[test]
fn a_derived_type_has_the_text_bytes_views_and_verdicts_of_a_generated_one() {
    assert_twins::<twins::Everything, kinds::Everything>();
    assert_twins::<twins::Maps, kinds::Maps>();
    assert_twins::<twins::Tree, kinds::Tree>();
    assert_twins::<twins::Expr, kinds::Expr>();
    assert_twins::<twins::Colour, kinds::Colour>();
    assert_twins::<twins::Point, kinds::Point>();
}

#[derive(tuplewire::Message, Debug, PartialEq)]
#[tuplewire(namespace = "shop")]
enum Event {
    Moved {
        to: (f32, (u8, String)),
        #[tuplewire(skip)]
        cached: Vec<u8>,
    },
    #[tuplewire(rename = "sold out")]
    Sold(u8, Side),
    Paused(),
    Ended,
}

#[derive(tuplewire::Message, Clone, Copy, Debug, PartialEq)]
enum Side {
    Buy,
    Sell,
}

#[test]
fn variants_with_fields_and_rust_tuples_have_the_names_of_the_manual() {
    let text = "// tuplewire 1\n\
        enum shop.Event{Moved:shop.Event.Moved,\"sold out\":shop.Event.sold_out,\
        Paused:shop.Event.Paused,Ended}\n\
        enum Side{Buy,Sell}\n\
        tuple shop.Event.Moved{to:shop.Event.Moved.to}\n\
        tuple shop.Event.Moved.to{_0:f32,_1:shop.Event.Moved.to._1}\n\
        tuple shop.Event.Moved.to._1{_0:u8,_1:string}\n\
        tuple shop.Event.Paused{}\n\
        tuple shop.Event.sold_out{_0:u8,_1:Side}\n";
    assert_eq!(Event::CANONICAL, text);
    let schema = named(text, "shop.Event");
    assert_eq!(Event::FINGERPRINT, schema.fingerprint());

    let moved = |cached| Event::Moved { to: (0.5, (2, "é".into())), cached };
    let blob = moved(vec![1]).pack().unwrap();
    assert_eq!(to_json(&schema, &blob), r#"{"Moved":{"to":{"_0":0.5,"_1":{"_0":2,"_1":"é"}}}}"#);
    assert_eq!(Event::unpack(&blob).unwrap(), moved(Vec::new()));
    let EventView::Moved(view) = Event::view(&blob).unwrap() else { panic!() };
    assert_eq!(view.to()._1()._1(), "é");

    for event in [Event::Sold(1, Side::Sell), Event::Paused(), Event::Ended] {
        assert_eq!(Event::unpack(&event.pack().unwrap()).unwrap(), event);
    }
}

#[test]
fn an_enum_without_payloads_is_its_own_view_if_it_can_be() {
    let side: Side = Side::view(&Side::Sell.pack().unwrap()).unwrap();
    let colour: twins::ColourView =
        twins::Colour::view(&twins::Colour::Green.pack().unwrap()).unwrap();
    assert_eq!((side, colour), (Side::Sell, twins::ColourView::Green));
}

#[test]
fn enums_that_hold_each_other_defer_one_view() {
    #[derive(tuplewire::Message)]
    enum Even {
        Zero,
        #[tuplewire(lazy)]
        After(Box<Odd>),
    }
    #[derive(tuplewire::Message)]
    enum Odd {
        After(Even),
    }
    let blob = Even::After(Box::new(Odd::After(Even::Zero))).pack().unwrap();
    let EvenView::After(odd) = Even::view(&blob).unwrap() else { panic!() };
    assert_eq!(odd.get(), OddView::After(EvenView::Zero));
}

#[test]
fn a_field_can_have_a_generated_type() {
    use example_messages::market::{Line, Order};

    #[derive(tuplewire::Message, Debug, Default, PartialEq)]
    #[tuplewire(namespace = "n")]
    struct Mixed {
        order: Order,
        line: Option<Line>,
        parcels: Vec<release::Shipment>,
        fill: Option<test_fixtures::generated::annotated::Fee>,
    }
    let schema = Schema::of::<Mixed>().unwrap();
    assert_eq!(
        (schema.canonical(), schema.fingerprint()),
        (Mixed::CANONICAL.into(), Mixed::FINGERPRINT)
    );
    assert!(schema.annotated().unwrap().contains("cents:i16=-3"));

    let parcels = vec![release::Shipment { shipper: "é".into(), ..Default::default() }];
    let mixed = Mixed { parcels, ..Mixed::default() };
    let blob = mixed.pack().unwrap();
    assert_eq!(Mixed::view(&blob).unwrap().parcels().get(0).unwrap().shipper(), "é");
    assert_eq!(Mixed::unpack(&blob).unwrap(), mixed);
}

#[test]
fn rename_all_gives_the_names_that_serde_gives() {
    macro_rules! check {
        ($($case:literal)*) => {$({
            #[derive(tuplewire::Message, serde::Serialize)]
            #[tuplewire(rename_all = $case)]
            #[serde(rename_all = $case)]
            struct T { user_id2: u8, r#type: E, x_y: E }
            #[derive(tuplewire::Message, serde::Serialize)]
            #[tuplewire(rename_all = $case)]
            #[serde(rename_all = $case)]
            enum E { SoldOut2, HTTPError }
            let value = T { user_id2: 1, r#type: E::SoldOut2, x_y: E::HTTPError };
            let ours = to_json(&Schema::of::<T>().unwrap(), &value.pack().unwrap());
            assert_eq!(ours, serde_json::to_string(&value).unwrap());
        })*};
    }
    check!("lowercase" "UPPERCASE" "PascalCase" "camelCase" "snake_case" "SCREAMING_SNAKE_CASE");
    check!("kebab-case" "SCREAMING-KEBAB-CASE");
}

/// One execution.
///
/// It has "quotes", */ and a
#[doc = "line\nbreak."]
#[derive(tuplewire::Message, Debug, PartialEq)]
#[tuplewire(namespace = "shop", rename = "Fill", was(Trade), removed(desk, "legacy ref"))]
struct Execution {
    /// In cents.
    #[tuplewire(was = "px", default = -1)]
    price: i32,
    #[tuplewire(default = "E\"\n")]
    currency: String,
    #[tuplewire(default = [], deprecated)]
    tags: Vec<String>,
    #[tuplewire(was(event))]
    feed: Feed,
    #[tuplewire(default = Unknown)]
    state: State,
}

#[derive(tuplewire::Message, Debug, PartialEq)]
#[tuplewire(namespace = "shop", tag = "type", content = "data", was(Event))]
enum Feed {
    #[tuplewire(was(Quote), positional, removed(venue))]
    Level { size: f64, id: Id },
}

#[derive(tuplewire::Message, Debug, PartialEq)]
#[tuplewire(untagged)]
enum Id {
    Number(i64),
    Text(String),
}

#[derive(tuplewire::Message, Clone, Copy, Debug, PartialEq)]
enum State {
    Open,
    #[tuplewire(other)]
    Unknown,
}

#[test]
fn annotations_reach_a_migration_and_json() {
    let old = named(
        "tuple shop.Trade { px: i16, desk: u8, event: shop.Event }
         enum shop.Event { Quote: shop.Event.Quote }
         tuple shop.Event.Quote { size: f32, venue: u8, id: Id }
         enum Id { Number: i64 }",
        "shop.Trade",
    );
    let sent = r#"{"px":5,"desk":1,"event":{"Quote":{"size":2,"venue":3,"id":{"Number":4}}}}"#;
    let (blob, mut reader) =
        (pack(&old, sent), MigratingReader::<Execution>::new(knowing([&old])).unwrap());
    let read = Execution::from(reader.views(&blob).unwrap().next().unwrap());
    assert_eq!(
        to_json(&Schema::of::<Execution>().unwrap(), &read.pack().unwrap()),
        r#"{"price":5,"currency":"E\"\n","tags":[],"feed":{"type":"Level","data":[2.0,4]},"state":"Unknown"}"#
    );
}

#[test]
fn a_schema_file_keeps_the_comments_and_annotations() {
    let schema = Schema::of::<Execution>().unwrap();
    let text = Schema::file_text(&[schema.clone(), Schema::of::<State>().unwrap()]).unwrap();
    let fill = r#"/// One execution.
///
/// It has "quotes", */ and a
/// line
/// break.
@was(shop.Trade,Trade) @removed(desk,"legacy ref")
tuple shop.Fill {
    /// In cents.
    @was(px) price: i32 = -1,
    currency: string = "E\"\n",
    @deprecated tags: list<string> = [],
    @was(event) feed: shop.Feed,
    state: State = Unknown,
}
"#;
    assert!(text.ends_with(fill), "{text}");
    let loaded = named(&text, "shop.Fill");
    assert_eq!(loaded.annotated().unwrap(), schema.annotated().unwrap());
    assert_eq!(Schema::file_text(&[loaded]).unwrap(), text);

    let other = named("enum State { Open }", "State");
    assert_fails(Schema::file_text(&[schema, other]), ErrorKind::Schema, "one type named State");
}

#[test]
fn a_default_that_only_the_schema_can_judge_is_refused_with_it() {
    #[derive(tuplewire::Message)]
    struct T {
        #[tuplewire(default = Closed)]
        state: State,
    }
    assert_fails(Schema::of::<T>(), ErrorKind::Schema, "Closed");
}

#[test]
fn a_view_that_is_too_deep_for_its_new_place_is_refused() {
    #[derive(tuplewire::Message)]
    struct Outer(u8, Vec<(String, [u8; 2])>);
    assert_eq!(Outer::DEPTH, 4);
    let outer = Outer(0, vec![(String::new(), [1, 2])]);
    let blob = outer.pack().unwrap();
    let mut packer = Packer::new().limits(Limits::new().max_depth(3));
    assert_fails(packer.packed_len(&outer), ErrorKind::Limit, "deeper");
    assert_fails(packer.packed_len(&Outer::view(&blob).unwrap()), ErrorKind::Limit, "deeper");
}

#[test]
fn unpacking_into_a_value_resets_its_skipped_fields() {
    #[derive(tuplewire::Message, Debug, PartialEq)]
    struct Cached(#[tuplewire(skip)] u8, String, (u8, Vec<String>));

    let mut value = Cached(9, "old".into(), (1, vec!["a".into(), "b".into()]));
    let new = Cached(0, "new".into(), (2, vec!["c".into()]));
    Cached::unpack_into(&mut value, &new.pack().unwrap()).unwrap();
    assert_eq!(value, new);
}
