//! The cases from an independent model of the format.

use serde::Deserialize;
use serde_json::value::RawValue;
use test_dice::Model;
use tuplewire::dynamic::{Batch, Builder};
use tuplewire::{Blob, BlobKind, ErrorKind, Registry, json};

use crate::support::{named, unhex};

#[derive(Deserialize)]
struct Vector {
    #[serde(default)]
    name: String,
    schema: String,
    #[serde(rename = "type", default)]
    root: String,
    #[serde(default)]
    canonical: String,
    #[serde(default)]
    fingerprint: String,
    json: Option<Box<RawValue>>,
    #[serde(default)]
    blob: String,
    #[serde(default)]
    batch: bool,
    #[serde(default)]
    checksum: bool,
    verdict: Option<String>,
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> T {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    deserializer.disable_recursion_limit();
    T::deserialize(&mut deserializer).unwrap()
}

fn vectors(text: &str, count: usize) -> Vec<Vector> {
    assert_eq!(text.lines().count(), count);
    text.lines().map(parse).collect()
}

fn valid() -> Vec<Vector> {
    let mut valid = vectors(include_str!("../vectors/valid.jsonl"), 98);
    valid.extend(languages().into_iter().filter(|vector| vector.verdict.is_none()));
    valid
}

/// The cases on which another language is likely to differ.
fn languages() -> Vec<Vector> {
    vectors(include_str!("../vectors/languages.jsonl"), 18)
}

fn bad_blobs() -> Vec<Vector> {
    vectors(include_str!("../vectors/bad-blobs.jsonl"), 35)
}

#[test]
fn canonical_texts_and_fingerprints() {
    for vector in valid() {
        let schema = named(&vector.schema, &vector.root);
        assert_eq!(schema.canonical(), vector.canonical, "{}", vector.name);
        assert_eq!(schema.fingerprint().to_string(), vector.fingerprint, "{}", vector.name);
        assert_eq!(named(&vector.canonical, &vector.root), schema, "{}", vector.name);
    }
}

#[test]
fn json_packs_to_the_blob() {
    for vector in valid() {
        let schema = named(&vector.schema, &vector.root);
        let parser =
            json::Parser::new(&schema).time_unit(json::EpochUnit::Field).checksum(vector.checksum);
        let text = vector.json.unwrap();
        let (mut reader, mut blob) = (parser.reader(text.get().as_bytes()), Vec::new());
        let mut batch = Batch::new(&schema).checksum(vector.checksum);
        while reader.pack_next(&mut blob).unwrap() {
            if vector.batch {
                batch.push_blob(Blob::parse(&std::mem::take(&mut blob)).unwrap()).unwrap();
            }
        }
        if vector.batch {
            batch.finish_into(&mut blob).unwrap();
        }
        assert!(blob == unhex(&vector.blob), "{}", vector.name);
    }
}

#[test]
fn the_blob_prints_as_the_json() {
    for vector in valid() {
        let (schema, blob) = (named(&vector.schema, &vector.root), unhex(&vector.blob));
        let print = |value| json::Printer::new().to_string(value).unwrap();
        let values = schema.views(&blob).unwrap().map(print).collect::<Vec<_>>().join(",");
        let text = if vector.batch { format!("[{values}]") } else { values };
        let (ours, theirs): (serde_json::Value, serde_json::Value) =
            (parse(&text), parse(vector.json.unwrap().get()));
        assert_eq!(ours, theirs, "{}", vector.name);
    }
}

#[test]
fn inspection_covers_every_byte_of_a_body_once() {
    for vector in valid() {
        let (schema, bytes) = (named(&vector.schema, &vector.root), unhex(&vector.blob));
        let (blob, mut end) = (Blob::parse(&bytes).unwrap(), 16);
        schema
            .inspect(blob, |piece| {
                assert_eq!(piece.range().start, std::mem::replace(&mut end, piece.range().end))
            })
            .unwrap();
        assert_eq!(end, 16 + blob.body().len(), "{}", vector.name);
    }
}

#[test]
fn bad_blobs_are_refused() {
    for vector in bad_blobs() {
        let (schema, bytes) = (named(&vector.schema, &vector.root), unhex(&vector.blob));
        let error = schema.views(&bytes).expect_err(&vector.name);
        let kind = match vector.name.as_str() {
            "129 levels" | "a fixed-size tuple at level 129" => ErrorKind::Limit,
            "another fingerprint" => ErrorKind::Mismatch,
            "truncated" => ErrorKind::Truncated,
            "wrong checksum" => ErrorKind::Checksum,
            _ => ErrorKind::Corrupt,
        };
        assert_eq!(error.kind(), kind, "{}: {error}", vector.name);
        assert_eq!(
            error.offset().is_none(),
            kind == ErrorKind::Mismatch,
            "{}: {error}",
            vector.name
        );
        if let Some(blob) = Blob::parse(&bytes).ok().filter(|blob| blob.kind() == BlobKind::Schema)
        {
            assert_eq!(Registry::new().learn(blob).unwrap_err().kind(), kind);
        }
    }
}

#[test]
fn the_cases_for_other_languages_get_their_verdicts() {
    for vector in languages() {
        let Some(expected) = vector.verdict else { continue };
        let (schema, bytes) = (named(&vector.schema, &vector.root), unhex(&vector.blob));
        let repacked = |value| {
            let mut blob = Vec::new();
            Builder::new(&schema)
                .pack_into(&mut blob, |slot| Model::read(value).build(slot))
                .unwrap();
            blob
        };
        let found = match schema.views(&bytes).map(|mut values| values.next()) {
            Err(_) => "refused",
            Ok(None) => "no value",
            Ok(Some(value)) if repacked(value) == bytes => "same bytes",
            Ok(Some(_)) => "other bytes",
        };
        assert_eq!(found, expected, "{}", vector.name);
    }
}

#[test]
fn bad_schemas_are_refused_with_one_diagnostic_each() {
    let mut shown = String::new();
    for vector in vectors(include_str!("../vectors/bad-schemas.jsonl"), 22) {
        let error = Registry::from_text(&vector.schema).expect_err(&vector.schema);
        assert_eq!(error.diagnostics().len(), 1, "{error}");
        shown += &format!("{error}\n");
    }
    assert_eq!(shown, include_str!("../golden/bad-schemas.txt"));
}
