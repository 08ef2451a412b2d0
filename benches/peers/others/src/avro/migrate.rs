//! Reading an order as a version in which `source` is `origin` and `currency` has been added.
//!
//! apache-avro resolves schemas only into its `Value`, so there are two cases: that resolution,
//! and the faster way round it, in which serde's attributes make both changes.

use std::collections::BTreeMap;
use std::hint::black_box;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use bench_workloads::model::{Customer, Line, Order, Side};
use bench_workloads::task::{each, task};
use bench_workloads::{Case, Workload};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{parse, schema_json};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename = "Order")]
struct Revised {
    id: u64,
    placed: i64,
    side: Side,
    limit: Option<i64>,
    customer: Customer,
    lines: Vec<Line>,
    tags: BTreeMap<String, String>,
    #[serde(alias = "source")]
    origin: String,
    revision: u16,
    #[serde(default = "currency")]
    currency: String,
}

fn currency() -> String {
    "EUR".to_owned()
}

fn revised(order: Order) -> Revised {
    let Order { id, placed, side, limit, customer, lines, tags, source: origin, revision } = order;
    let currency = currency();
    Revised { id, placed, side, limit, customer, lines, tags, origin, revision, currency }
}

fn datum(schema: &Schema, value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    GenericDatumWriter::builder(schema).build().unwrap().write_ser(&mut bytes, value).unwrap();
    bytes
}

/// Times `read` on a set of orders, once `is_right` has accepted its result for each.
fn migration<T>(
    library: &'static str,
    read: impl Fn(&[u8]) -> T + Copy + 'static,
    is_right: impl Fn(T, Revised) -> bool + 'static,
) -> Box<dyn Case> {
    let sender = parse(&schema_json(Order::NAME));
    task([Order::NAME, library], &["migrate"], Order::SET_LEN, move |set| {
        let checked = |order: Order| {
            let bytes = datum(sender, &order);
            assert!(is_right(read(&bytes), revised(order)), "{library} migrated to another value");
            bytes
        };
        let inputs = Order::set(set).into_iter().map(checked).collect();
        each(inputs, move |bytes, _| _ = black_box(&read(bytes)))
    })
}

pub fn by_resolution() -> Box<dyn Case> {
    // Its resolution ignores the aliases of fields, so the writer's schema is given the new name
    // beforehand. The Avro specification describes aliases as such a rewrite, and it is not timed.
    let mut schema = schema_json(Order::NAME);
    let fields = schema["fields"].as_array_mut().unwrap();
    fields.iter_mut().find(|field| field["name"] == "source").unwrap()["name"] = json!("origin");
    let old = parse(&schema);
    let added = json!({"name": "currency", "type": "string", "default": currency()});
    schema["fields"].as_array_mut().unwrap().push(added);
    let new = parse(&schema);

    let resolving = GenericDatumReader::builder(old).reader_schema(new).build().unwrap();
    let resolving = &*Box::leak(Box::new(resolving));
    let plain = GenericDatumReader::builder(new).build().unwrap();
    migration(
        "apache-avro",
        move |mut bytes| resolving.read_value(&mut bytes).unwrap(),
        move |found, expected| found == plain.read_value(&mut &datum(new, &expected)[..]).unwrap(),
    )
}

pub fn by_serde() -> Box<dyn Case> {
    let reader = GenericDatumReader::builder(parse(&schema_json(Order::NAME))).build().unwrap();
    let reader = &*Box::leak(Box::new(reader));
    migration(
        "apache-avro-serde",
        move |mut bytes| reader.read_deser::<Revised>(&mut bytes).unwrap(),
        |found, expected| found == expected,
    )
}
