//! The public model: all that a generator or a binding needs, with nothing private.

use std::sync::Arc;

use example_messages::market::Order;
use test_dice::{Model, encode_list, for_all};
use tuplewire::dynamic::{Batch, Builder, OwnedValue, Position, TypeKind};
use tuplewire::{ErrorKind, Fingerprint, Limits, Schema};

use crate::support::{assert_fails, named, order_blob, pack, schema};

#[test]
fn a_schema_shows_its_comments_annotations_and_types() {
    let fill = named(include_str!("../fixtures/schemas/annotated.tw"), "Fill");
    let names: Vec<_> =
        fill.types().filter_map(|ty| ty.name()?.strip_prefix("annotated.")).collect();
    assert_eq!(names, ["Fill", "Fee", "Old", "Side", "Step"]);
    assert_eq!(fill.ty().doc(), Some("One execution of an order."));
    assert!(fill.ty().removed_names().eq(["desk", "legacy ref"]));
    assert!(
        fill.types().filter(|ty| ty.is_deprecated()).map(|ty| ty.to_string()).eq(["annotated.Old"])
    );
    assert!(
        fill.ty()
            .members()
            .filter(|field| field.is_deprecated())
            .map(|field| field.name())
            .eq(["venue"])
    );

    let side = fill.ty().member_named("side").unwrap();
    assert_eq!((side.index(), side.default().unwrap().variant_index()), (2, Some(1)));
    let side = side.ty().unwrap();
    assert_eq!(
        side.schema().unwrap().canonical(),
        "// tuplewire 1\nenum annotated.Side{buy,sell,short,unknown}\n"
    );
    assert!(side.members().map(|variant| variant.is_other()).eq([false, false, false, true]));
    let variant = side.member_at(1).unwrap();
    assert!(
        variant.former_names().eq(["ask"])
            && variant.ty().is_none()
            && variant.position().is_none()
    );
    assert_eq!((side.head_len(), side.default_variant().unwrap().name()), (Some(1), "buy"));
    assert!(side.member_at(4).is_none());

    let commented =
        schema("tuple T {\n/// Before.\n@deprecated a: u8, @deprecated\n/// After.\nb: u8 }");
    assert!(
        commented.ty().members().map(|field| field.doc()).eq([Some("Before."), Some("After.")])
    );
}

#[test]
fn the_layout_finds_each_field_in_the_bytes() {
    for_all(100, |dice| {
        let schema = dice.schema();
        let body = dice.value(schema.ty(), 3).encode(schema.ty());
        let blob = test_fixtures::with_header(&schema, 0, &body);
        let (value, mut end, mut variable) =
            (schema.view(&blob).unwrap(), schema.ty().head_len().unwrap(), 0);
        for field in schema.ty().members() {
            let bytes = value.field_at(field.index()).unwrap().encoded();
            let range = match field.position().unwrap() {
                Position::Fixed { offset, size } => offset as usize..(offset + size) as usize,
                Position::Variable { index } => {
                    assert_eq!(index, variable);
                    (variable, end) = (variable + 1, end + bytes.len());
                    end - bytes.len()..end
                }
            };
            assert_eq!(&body[range], bytes);
        }
    });
}

#[test]
fn an_owned_value_outlives_its_schema_and_shares_its_buffer() {
    let (text, blob): (_, Arc<[u8]>) = {
        let schema = schema("tuple T { s: string, all: list<u8> }");
        let blob: Arc<[u8]> = pack(&schema, r#"{"s":"né","all":[]}"#).into();
        let whole = OwnedValue::new(&schema, Arc::clone(&blob), Limits::new()).unwrap();
        let [text, empty] = ["s", "all"].map(|name| whole.value().field(name).unwrap());
        assert!(OwnedValue::within(blob.to_vec(), text).is_none());
        let empty = OwnedValue::within(Arc::clone(&blob), empty).unwrap();
        assert!(matches!(empty.value().ty().kind(), TypeKind::List(_)));
        assert_eq!(OwnedValue::from(text).value(), text);
        assert_fails(
            OwnedValue::new(&schema, order_blob(), Limits::new()),
            ErrorKind::Mismatch,
            "mismatch",
        );
        (OwnedValue::within(Arc::clone(&blob), text).unwrap(), blob)
    };
    assert_eq!(text.value().as_str(), Some("né"));
    assert_eq!(text.value().encoded().as_ptr(), blob[16..].as_ptr());
}

#[test]
fn a_batch_is_filled_as_a_builder_is() {
    for_all(50, |dice| {
        let schema = dice.schema();
        let models: Vec<Model> = (0..dice.below(4)).map(|_| dice.value(schema.ty(), 3)).collect();
        let (mut batch, mut blob) = (Batch::new(&schema), Vec::new());
        for model in &models {
            batch.push_with(|slot| model.build(slot)).unwrap();
            let refusal =
                Builder::new(&schema).pack_into(&mut blob, |slot| slot.set(1u8)).unwrap_err();
            assert_eq!(
                batch.push_with(|slot| slot.set(1u8)).unwrap_err().to_string(),
                refusal.to_string()
            );
        }
        batch.finish_into(&mut blob).unwrap();
        let rows = models.iter().map(|model| model.encode(schema.ty()));
        assert!(
            blob == test_fixtures::with_header(
                &schema,
                1,
                &encode_list(schema.ty().size().is_some(), rows)
            )
        );
    });
}

#[test]
fn a_generated_type_is_parsed_once() {
    let first = Schema::of::<Order>().unwrap();
    let again = allocation_counter::measure(|| assert_eq!(Schema::of::<Order>().unwrap(), first));
    assert_eq!(again.count_total, 0);
}

#[test]
fn fingerprints_and_limits_can_be_read_back() {
    let fingerprint = schema("tuple T {}").fingerprint();
    assert_eq!(fingerprint.to_string().to_uppercase().parse::<Fingerprint>().unwrap(), fingerprint);
    for text in ["", "0123456789abcde", "+123456789abcdef", "0123456789abcdef0"] {
        assert_fails(text.parse::<Fingerprint>(), ErrorKind::Schema, "16 hex digits");
    }
    let limits = Limits::new().max_body(5).max_depth(6).require_checksum(true);
    assert_eq!(
        (limits.body_limit(), limits.depth_limit(), limits.requires_checksum()),
        (5, 6, true)
    );
}
