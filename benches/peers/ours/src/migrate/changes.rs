//! Each main workload from older senders, one kind of change at a time.
//!
//! A sender's schema is the workload's with one change undone. The reader is the derived type,
//! which declares the defaults and the former name.

use std::hint::black_box;

use bench_workloads::model::{Contacts, Grid, Log, Order, Player, Post, Quote};
use bench_workloads::task::{by_operation, each, task};
use bench_workloads::{Case, Touch, Workload};
use tuplewire::json::Parser;
use tuplewire::prelude::*;
use tuplewire::{Blob, MigratingReader, Registry, Schema};

use super::consume;
use crate::generated::{Derived, Root};
use crate::tasks::{blobs, to_json};

/// The last one is left out for a workload that has no enum.
const OPERATIONS: &[&str] = &[
    "migrate-view",
    "migrate-root",
    "migrate-list",
    "migrate-rename",
    "migrate-widen",
    "migrate-alternating",
    "migrate-variant",
];

/// The members of a workload that change.
#[derive(Clone, Copy)]
struct Changes {
    /// An integer field of the root, which is added, renamed or widened.
    root: &'static str,
    /// A tuple in a list, and the field that is added to it.
    listed: [&'static str; 2],
    /// An enum, and its last variant, which is added.
    variant: Option<[&'static str; 2]>,
}

#[inline]
pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    let changes = |root, listed, variant| Changes { root, listed, variant };
    let side = Some(["market.Side", "sell"]);
    cases.extend([
        // A log has no list, so its only inner tuple gains the field.
        case::<Log>(changes("status", ["bench.Address", "d"], None)),
        case::<Player>(changes("level", ["bench.Item", "slot"], Some(["bench.Mode", "spectator"]))),
        case::<Contacts>(changes(
            "score",
            ["bench.Contact", "damage"],
            Some(["bench.Hull", "submarine"]),
        )),
        case::<Order>(changes("revision", ["market.Line", "qty"], side)),
        case::<Post>(changes("likes", ["bench.Link", "stop"], None)),
        case::<Grid>(changes("turn", ["bench.Layer", "id"], Some(["bench.Tile", "snow"]))),
        case::<Quote>(changes("time", ["bench.Level", "size"], side)),
    ]);
}

fn case<W: Workload + Root + Root<Derived>>(changes: Changes) -> Box<dyn Case> {
    type Current<W> = <W as Root<Derived>>::Owned;
    let operations = &OPERATIONS[..OPERATIONS.len() - usize::from(changes.variant.is_none())];
    task([W::NAME, "tuplewire"], operations, W::SET_LEN, move |set| {
        let current = Schema::of::<Current<W>>().unwrap();
        let (known, streams) = streams(&current, &blobs(&W::set(set)), changes);
        let runs = streams.into_iter().enumerate().map(|(index, stream)| {
            let mut reader = MigratingReader::<Current<W>>::new(known.clone()).unwrap();
            for Sent { blob, migrated } in &stream {
                let mut found = Vec::new();
                reader.migrator().migrate_into(Blob::parse(blob).unwrap(), &mut found).unwrap();
                assert!(found == *migrated, "{} on {}: another value", OPERATIONS[index], W::NAME);
                let sums: Vec<_> = reader.views(blob).unwrap().map(|view| view.touch()).collect();
                assert_eq!(sums, [Current::<W>::view(migrated).unwrap().touch()]);
            }
            let inputs = stream.into_iter().map(|sent| sent.blob).collect();
            if OPERATIONS[index] == "migrate-view" {
                return each(inputs, move |blob, _| consume(reader.views(blob).unwrap()));
            }
            each(inputs, move |blob, _| {
                for view in reader.views(blob).unwrap() {
                    black_box(view.touch());
                }
            })
        });
        by_operation(operations, runs.collect())
    })
}

/// A blob of an older version, and what it must become.
#[derive(Clone)]
struct Sent {
    blob: Vec<u8>,
    migrated: Vec<u8>,
}

/// Returns the senders' schemas, and the input of each of [`OPERATIONS`].
fn streams(current: &Schema, blobs: &[Vec<u8>], changes: Changes) -> (Registry, Vec<Vec<Sent>>) {
    let mut known = Registry::new();
    let texts: Vec<_> = blobs.iter().map(|blob| json(current, blob)).collect();
    let (name, key) = (current.name(), format!("\"{}\":", changes.root));

    // The messages pass through JSON in both directions, so no migration makes what is expected.
    let mut send = |sender: Schema, edit: &dyn Fn(&str) -> String| -> Vec<Sent> {
        assert_ne!(sender.fingerprint(), current.fingerprint());
        known.add(&sender).unwrap();
        let (old, new) = (Parser::new(&sender).ignore_unknown(true), Parser::new(current));
        let sent = |text: &String| {
            let (mut blob, mut migrated) = (Vec::new(), Vec::new());
            old.pack_into(edit(text), &mut blob).unwrap();
            let text = json(&sender, &blob).replacen("\"former\":", &key, 1);
            new.pack_into(text, &mut migrated).unwrap();
            Sent { blob, migrated }
        };
        texts.iter().map(sent).collect()
    };

    let root = send(older(current, [name, changes.root], |_| None), &str::to_owned);
    let listed = send(older(current, changes.listed, |_| None), &str::to_owned);
    let sender = older(current, [name, changes.root], |field| {
        Some(field.replacen(changes.root, "former", 1))
    });
    let renamed = send(sender, &|text| text.replacen(&key, "\"former\":", 1));
    let sender = older(current, [name, changes.root], |_| Some(format!("{}:u8", changes.root)));
    let widened = send(sender, &|text| {
        // Only the number's first digit is kept, so that it fits.
        let (before, after) = text.split_at(text.find(&key).unwrap() + key.len() + 1);
        before.to_owned() + after.trim_start_matches(|next: char| next.is_ascii_digit())
    });
    let in_turn = (0..blobs.len()).map(|index| [&root, &widened][index % 2][index].clone());
    let alternating = in_turn.collect();
    let mut streams = vec![root.clone(), root, listed, renamed, widened, alternating];
    if let Some([enumeration, added]) = changes.variant {
        // The sender uses its first variant wherever the message has the one that it lacks.
        let canonical = current.canonical();
        let first = members(&canonical, enumeration).split(',').next().unwrap();
        let sender = older(current, [enumeration, added], |_| None);
        streams.push(send(sender, &|text| {
            text.replace(&format!("\"{added}\""), &format!("\"{first}\""))
        }));
    }
    (known, streams)
}

fn json(schema: &Schema, blob: &[u8]) -> String {
    String::from_utf8(to_json(schema, blob)).unwrap()
}

/// Returns the text between the braces of one declaration.
fn members<'a>(canonical: &'a str, declaration: &str) -> &'a str {
    let (_, rest) = canonical.split_once(&format!(" {declaration}{{")).unwrap();
    rest.split_once('}').unwrap().0
}

/// Returns `current` with one member replaced by what `edit` makes of its text, or removed.
fn older(
    current: &Schema,
    [declaration, member]: [&str; 2],
    edit: impl Fn(&str) -> Option<String>,
) -> Schema {
    let canonical = current.canonical();
    let before = members(&canonical, declaration);
    let edit_if_chosen = |text: &str| {
        if text.split(':').next() == Some(member) { edit(text) } else { Some(text.to_owned()) }
    };
    let after: Vec<_> = before.split(',').filter_map(edit_if_chosen).collect();
    let declare = |members: &str| format!(" {declaration}{{{members}}}");
    let text = canonical.replace(&declare(before), &declare(&after.join(",")));
    Registry::from_text(&text).unwrap().schema(current.name()).unwrap()
}
