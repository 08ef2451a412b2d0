//! Each schema type has its Arrow type, and every value comes through whole.

use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use arrow_schema::{DataType, Field};
use test_dice::{Model, for_all};
use tuplewire::Blob;
use tuplewire_arrow::{Converter, ReaderBuilder, cause};

use crate::{batch_of, pack, rows, schema, with_header};

/// Spells a field tersely, with `?` if it is nullable.
fn show(field: &Field) -> String {
    let ty = match field.data_type() {
        DataType::Struct(fields) => {
            format!("{{{}}}", fields.iter().map(|field| show(field)).collect::<Vec<_>>().join(", "))
        }
        DataType::List(item) => format!("[{}]", show(item)),
        DataType::FixedSizeList(item, len) => format!("[{}; {len}]", show(item)),
        DataType::Map(entries, true) => format!("map {}", show(entries)),
        DataType::Dictionary(..) => "dictionary".into(),
        other => other.to_string(),
    };
    let extension = field.extension_type_name().map_or(String::new(), |name| format!(" as {name}"));
    format!("{}: {ty}{extension}{}", field.name(), if field.is_nullable() { "?" } else { "" })
}

fn columns(text: &str) -> String {
    let schema = Converter::new(&schema(text)).unwrap().schema();
    schema.fields().iter().map(|field| show(field)).collect::<Vec<_>>().join(", ")
}

#[test]
fn each_type_has_the_form_that_the_manual_gives() {
    let others = "enum E { a, b } enum P { a, b: u8, c: Q } tuple Q { x: i8 } tuple Unit {}
                  enum R { e: E }";
    let forms = [
        ("bool", "Boolean"),
        ("u64?", "UInt64?"),
        ("f32", "Float32"),
        ("uuid", "FixedSizeBinary(16) as arrow.uuid"),
        ("date", "Date32"),
        ("timestamp<ms>", r#"Timestamp(ms, "UTC")"#),
        ("timestamp<us>", r#"Timestamp(µs, "UTC")"#),
        ("timestamp<ns>", r#"Timestamp(ns, "UTC")"#),
        ("duration<ms>", "Duration(ms)"),
        ("duration<us>", "Duration(µs)"),
        ("duration<ns>", "Duration(ns)"),
        ("decimal<9,2>", "Decimal128(9, 2)"),
        ("decimal<38,38>", "Decimal128(38, 38)"),
        ("string", "Utf8"),
        ("bytes", "Binary"),
        ("E", "dictionary"),
        ("P", "{variant: dictionary, b: UInt8?, c: {x: Int8?}?}"),
        ("Q", "{x: Int8}"),
        ("Q?", "{x: Int8?}?"),
        ("Unit?", "Boolean?"),
        ("list<Q>?", "[item: {x: Int8}]?"),
        ("list<uuid?>", "[item: FixedSizeBinary(16) as arrow.uuid?]"),
        ("array<f32,3>", "[item: Float32; 3]"),
        ("array<f32,3>?", "[item: Float32?; 3]?"),
        ("array<E,3>", "[item: dictionary]"),
        ("array<E?,3>", "[item: Utf8?]"),
        ("E?", "dictionary?"),
        ("list<E>?", "[item: dictionary]?"),
        ("list<E?>", "[item: Utf8?]"),
        ("list<P?>", "[item: {variant: Utf8?, b: UInt8?, c: {x: Int8?}?}?]"),
        ("list<R>", "[item: {variant: dictionary, e: Utf8?}]"),
        ("map<u64,E>", "map entries: {key: UInt64, value: dictionary}"),
        ("map<u64,E?>", "map entries: {key: UInt64, value: Utf8?}"),
    ];
    for (ty, form) in forms {
        assert_eq!(columns(&format!("tuple T {{ v: {ty} }} {others}")), format!("v: {form}"));
    }
}

#[test]
fn every_root_has_a_column_and_keeps_its_rows() {
    let roots = [
        ("tuple T {}", "{}", "value: Boolean"),
        ("enum T { a, b }", r#""b""#, "variant: dictionary"),
        ("enum T { a, b: u8? }", r#"{"b": null}"#, "variant: dictionary, b: UInt8?"),
        (
            "enum T { Variant: u8, variant_: u8, variant__ }",
            r#"{"variant_": 1}"#,
            "variant__: dictionary, Variant: UInt8?, variant_: UInt8?",
        ),
    ];
    for (text, value, form) in roots {
        assert_eq!(columns(text), form);
        let schema = schema(text);
        let blob = pack(&schema, value);
        let stream = blob.repeat(3);
        let batches = ReaderBuilder::new().schema(&schema).build(&stream[..]).unwrap();
        let expected = vec![Model::read(schema.view(&blob).unwrap()); 3];
        assert_eq!(rows(&schema, batches.map(Result::unwrap)), expected);
    }
}

#[test]
fn text_beyond_ascii_comes_through_whole_with_its_nulls() {
    let schema = schema("tuple T { v: list<string?> }");
    let blob = pack(&schema, r#"{"v": ["日本語", null, "", "день 🙂", null]}"#);
    let stream = blob.repeat(3);
    let batches = ReaderBuilder::new().schema(&schema).batch_rows(2).build(&stream[..]).unwrap();
    let expected = vec![Model::read(schema.view(&blob).unwrap()); 3];
    assert_eq!(rows(&schema, batches.map(Result::unwrap)), expected);
}

#[test]
fn the_schema_names_its_source() {
    let schema = schema("tuple T { v: u8 }");
    let arrow = Converter::new(&schema).unwrap().schema();
    assert_eq!(arrow.metadata()["tuplewire.schema"], format!("T@{}", schema.fingerprint()));
}

#[test]
fn a_nan_keeps_its_bits_and_a_late_variant_its_name() {
    let variants: String = (0..40_000).map(|index| format!("v{index},")).collect();
    let schema = schema(&format!("tuple T {{ x: f32, e: E }} enum E {{ {variants} }}"));
    let blob = with_header(&schema, 0, &[1, 0, 0xA0, 0x7F, 0x3F, 0x9C]);
    let batch = ReaderBuilder::new().schema(&schema).build(&blob[..]).unwrap().next();
    let batch = batch.unwrap().unwrap();
    assert_eq!(batch["x"].as_primitive::<Float32Type>().value(0).to_bits(), 0x7FA0_0001);
    assert!(format!("{:?}", rows(&schema, [batch])).contains("v39999"));
}

#[test]
fn random_values_come_through_whole_however_they_are_cut() {
    for_all(600, |dice| {
        let (schema, batch_rows) = (dice.schema(), 1 + dice.below(9));
        let mut converter = Converter::new(&schema).unwrap().batch_rows(batch_rows);
        let values: Vec<Model> = (0..dice.below(20)).map(|_| dice.value(schema.ty(), 5)).collect();
        let singles: Vec<_> = values
            .iter()
            .map(|value| with_header(&schema, 0, &value.encode(schema.ty())))
            .collect();
        let blobs: Vec<_> = (singles.chunks(1 + dice.below(7)))
            .map(|some| if let [one] = some { one.clone() } else { batch_of(&schema, some) })
            .collect();

        let (stream, options) = (blobs.concat(), ReaderBuilder::new().batch_rows(batch_rows));
        let read: Vec<_> =
            options.schema(&schema).build(&stream[..]).unwrap().map(Result::unwrap).collect();
        assert_eq!(read.len(), values.len().div_ceil(batch_rows));
        assert_eq!(rows(&schema, read), values);

        let mut pushed = Vec::new();
        for blob in &blobs {
            converter.push_blob(Blob::parse(blob).unwrap()).unwrap();
            pushed.extend(converter.pop_full());
        }
        pushed.extend(converter.flush().unwrap());
        assert_eq!(rows(&schema, pushed), values);
    });
}

#[test]
fn a_damaged_blob_is_refused_as_by_the_validator_and_leaves_nothing_behind() {
    for_all(200, |dice| {
        let schema = dice.schema();
        let (mut converter, mut kept) = (Converter::new(&schema).unwrap(), Vec::new());
        for _ in 0..20 {
            let mut body = dice.value(schema.ty(), 4).encode(schema.ty());
            if !body.is_empty() {
                let at = dice.below(body.len());
                body[at] ^= (dice.below(2) << dice.below(8)) as u8;
            }
            let blob = with_header(&schema, 0, &body);
            let pushed = converter.push_blob(Blob::parse(&blob).unwrap());
            let refusal = pushed.err().map(|error| cause(&error).unwrap().to_string());
            assert_eq!(refusal, schema.view(&blob).err().map(|error| error.to_string()));
            kept.extend(refusal.is_none().then_some(blob));
        }
        let mut clean = Converter::new(&schema).unwrap();
        kept.iter().for_each(|blob| clean.push(schema.view(blob).unwrap()).unwrap());
        assert_eq!(converter.flush().unwrap(), clean.flush().unwrap());
    });
}
