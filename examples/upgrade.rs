//! A rolling upgrade in both orders, with a lock file that knows both versions.

use tuplewire::{Blob, Error, Lock, Migration, Registry, Schema, json};

fn produce(schema: &Schema, value: &str) -> Result<Vec<u8>, Error> {
    let mut blob = Vec::new();
    json::Parser::new(schema).pack_into(value, &mut blob)?;
    Ok(blob)
}

fn consume(migration: &Migration, schema: &Schema, blob: &[u8]) -> Result<String, Error> {
    let mut migrated = Vec::new();
    migration.migrate_into(Blob::parse(blob)?, &mut migrated)?;
    json::Printer::new().to_string(schema.view(&migrated)?)
}

fn main() -> Result<(), Error> {
    let old =
        Registry::from_text("tuple Reading { sensor: string, value: f32 }")?.schema("Reading")?;
    let new = Registry::from_text("tuple Reading { sensor: string, unit: string?, value: f32 }")?
        .schema("Reading")?;
    let from_old = produce(&old, r#"{"sensor": "roof", "value": 21.5}"#)?;
    let from_new = produce(&new, r#"{"sensor": "roof", "unit": "C", "value": 21.5}"#)?;

    // `tuplewire schema check --lock FILE --update` writes this text, and `Registry::load` reads it.
    let (mut lock, mut registry) = (Lock::new(), Registry::new());
    lock.insert(&old);
    lock.insert(&new);
    println!("the lock file:\n{lock}");
    lock.schemas().try_for_each(|schema| registry.add(schema))?;

    println!("consumers first: a new consumer meets an old producer");
    println!("{}", registry.explain(new.view(&from_old).expect_err("strict by default")));
    let sender = registry.schema_of(Blob::parse(&from_old)?)?;
    println!("migrated: {}\n", consume(&Migration::new(&sender, &new)?, &new, &from_old)?);

    println!("producers first: an old consumer meets a new producer");
    let sender = registry.schema_of(Blob::parse(&from_new)?)?;
    println!("{}", Migration::new(&sender, &old).expect_err("`unit` would be lost"));
    let read = consume(&Migration::dropping_unknown(&sender, &old)?, &old, &from_new)?;
    assert_eq!(read, r#"{"sensor":"roof","value":21.5}"#);
    println!("with unknown fields dropped: {read}");
    Ok(())
}
