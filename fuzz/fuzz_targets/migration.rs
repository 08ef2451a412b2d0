//! Any body through a migration: the result is valid, and holds the same values.

#![no_main]

use std::sync::LazyLock;

use test_fixtures::cases;
use tuplewire::{Blob, Migration, Registry, Schema, json};
use tuplewire_fuzz::{KINDS, blob_of, pick};

/// For each generated type, a later version and the way there.
static LATER: LazyLock<Vec<(Schema, Migration)>> = LazyLock::new(|| {
    let changes = [
        ("{ x: i32, y: i32 }", "{ y: i64, z: u8?, x: i32? }"),
        ("{ red, green, blue }", "{ blue, black, red, green }"),
        ("{ none, dot", "{ added: u8, none, dot"),
        ("map<i16, Point>", "map<i64, Point?>"),
        ("{ name: string, next", "{ weight: u8?, name: string?, next"),
        ("list<u16>", "list<u64?>"),
        ("decimal<4, 2>", "decimal<24, 3>"),
        ("{ not: Expr,", "{ added, not: Expr?,"),
    ];
    let text = changes.iter().fold(KINDS.to_owned(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    });
    let registry = Registry::from_text(&text).expect("a schema");
    let later = |old: &Schema| {
        let new = registry.schema(old.name()).expect("a type");
        (new.clone(), Migration::new(old, &new).expect("lossless steps"))
    };
    cases().iter().map(|(_, old)| later(old)).collect()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((_, old, data)) = pick(data) else { return };
    let (new, migration) =
        LATER.iter().find(|(new, _)| new.name() == old.name()).expect("a later version");
    let (blob, mut migrated) = (blob_of(old, data), Vec::new());
    let result = migration.migrate_into(Blob::parse(&blob).expect("a sound header"), &mut migrated);
    let Ok(values) = old.views(&blob) else { return assert!(result.is_err()) };
    let results = new.views(&migrated).expect("a valid blob");
    assert_eq!(values.len(), results.len());

    let print = |value| json::Printer::new().to_string(value).expect("a short text");
    for (value, result) in values.zip(results) {
        let mut fresh = Vec::new();
        json::Parser::new(new)
            .time_unit(json::EpochUnit::Field)
            .pack_into(print(value), &mut fresh)
            .expect("the old value fits");
        assert_eq!(
            json::Printer::new().to_string(new.view(&fresh).expect("a valid blob")).ok(),
            Some(print(result))
        );
    }
});
