//! A rolling upgrade: a check says which order of deployment is safe, and readers migrate.

use tuplewire::{Blob, Compatibility, Error, Lock, Migrator, Registry, Schema, json};

const OLD: &str = "tuple Reading { sensor: string, value: f32 }";
const NEW: &str = r#"tuple Reading { @was(sensor) place: string, value: f32, unit: string = "C" }"#;

fn produce(schema: &Schema, value: &str) -> Result<Vec<u8>, Error> {
    let mut blob = Vec::new();
    json::Parser::new(schema).pack_into(value, &mut blob)?;
    Ok(blob)
}

fn main() -> Result<(), Error> {
    let (old, current) = (Registry::from_text(OLD)?.schema("Reading")?, Registry::from_text(NEW)?);
    let new = current.schema("Reading")?;

    // `tuplewire schema check --lock FILE --update` writes this text, and `Registry::load` reads it.
    let mut lock = Lock::new();
    lock.insert(&old);
    println!("the lock file:\n{lock}");

    println!("producers cannot go first, because of the rename:");
    for breach in lock.check(&current, Compatibility::Forward)? {
        println!("  {breach}");
    }
    assert!(lock.check(&current, Compatibility::Backward)?.is_empty());

    println!("\nconsumers can, and then read both versions:");
    let mut known = Registry::new();
    lock.schemas().try_for_each(|schema| known.add(schema))?;
    let mut consumer = Migrator::new(&new, known);
    let from_old = produce(&old, r#"{"sensor": "roof", "value": 21.5}"#)?;
    let from_new = produce(&new, r#"{"place": "cellar", "value": 55, "unit": "F"}"#)?;
    for blob in [from_old, from_new] {
        for reading in consumer.views_blob(Blob::parse(&blob)?)? {
            println!("  {}", json::Printer::new().to_string(reading)?);
        }
    }
    Ok(())
}
