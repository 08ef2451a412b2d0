//! `MigratingReader`, on blobs of older versions and of the current one.

mod changes;

use std::hint::black_box;

use bench_workloads::model::{Order, Tick};
use bench_workloads::task::{each, task};
use bench_workloads::{Case, Touch, Workload, touch_tuples};
use example_messages::bench::{RevisedOrder, RevisedOrderView};
use example_messages::market;
use tuplewire::prelude::*;
use tuplewire::{Blob, MigratingReader, Registry, json};

use crate::convert::Convert;
use crate::generated::{Generated, Root};
use crate::schema;
use crate::tasks::{blobs, to_json};

#[inline]
pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    changes::add_cases(cases);
    cases.push(older_version());
    cases.extend(current_version::<Order>());
    cases.extend(current_version::<Tick>());
}

touch_tuples! {
    Generated, methods;
    RevisedOrderView<'_> {
        id, placed, side, limit, customer, lines, tags, origin, revision, currency,
    }
}

/// From an order's bytes to a validated view of a version with a renamed and an added field.
#[inline]
fn older_version() -> Box<dyn Case> {
    task([Order::NAME, "tuplewire"], &["migrate"], Order::SET_LEN, |set| {
        // The sender's version has the fields of an order, under the name of the reader's type.
        const NAME: &str = "bench.RevisedOrder";
        let order = schema(Order::TYPE);
        let known = Registry::from_text(&order.canonical().replace(Order::TYPE, NAME)).unwrap();
        let sender = json::Parser::new(&known.schema(NAME).unwrap());
        let mut reader = MigratingReader::<RevisedOrder>::new(known).unwrap();
        let checked = |message: &Order| {
            let value: market::Order = message.convert();
            let (mut old, mut new) = (Vec::new(), Vec::new());
            sender.pack_into(to_json(&order, &value.pack().unwrap()), &mut old).unwrap();
            let expected = revised(value).pack().unwrap();
            reader.migrator().migrate_into(Blob::parse(&old).unwrap(), &mut new).unwrap();
            assert!(new == expected, "an order migrated to another value");
            let sums: Vec<_> = reader.views(&old).unwrap().map(|view| view.touch()).collect();
            assert_eq!(sums, [RevisedOrder::view(&expected).unwrap().touch()]);
            old
        };
        let inputs = Order::set(set).iter().map(checked).collect();
        each(inputs, move |blob, _| consume(reader.views(blob).unwrap()))
    })
}

fn revised(order: market::Order) -> RevisedOrder {
    let market::Order { id, placed, side, limit, customer, lines, tags, source, revision } = order;
    let (origin, currency) = (source, "EUR".to_owned());
    RevisedOrder { id, placed, side, limit, customer, lines, tags, origin, revision, currency }
}

/// `views` of blobs that need no migration, with and without the reader.
fn current_version<W: Workload + Root>() -> [Box<dyn Case>; 2] {
    fn reader<W: Root>() -> MigratingReader<W::Owned> {
        MigratingReader::new(Registry::new()).unwrap()
    }
    fn checked<W: Workload + Root>(set: u64) -> Vec<Vec<u8>> {
        let (messages, mut reader) = (W::set(set), reader::<W>());
        let blobs = blobs(&messages);
        for (message, blob) in messages.iter().zip(&blobs) {
            let views = reader.views(blob).unwrap().chain(W::Owned::views(blob).unwrap());
            let sums: Vec<_> = views.map(|view| view.touch()).collect();
            assert_eq!(sums, [message.touch(); 2], "{}: wrong checksum", W::NAME);
        }
        blobs
    }
    [
        task([W::NAME, "tuplewire"], &["views"], W::SET_LEN, |set| {
            each(checked::<W>(set), |blob, _| consume(W::Owned::views(blob).unwrap()))
        }),
        task([W::NAME, "tuplewire-migrating"], &["views"], W::SET_LEN, |set| {
            let mut reader = reader::<W>();
            each(checked::<W>(set), move |blob, _| consume(reader.views(blob).unwrap()))
        }),
    ]
}

#[inline]
fn consume(views: impl Iterator) {
    for view in views {
        black_box(view);
    }
}
