//! What holds for every schema and every value.

use std::cell::Cell;

use test_dice::{Declaration, Dice, Model, encode_list, for_all, text_of};
use test_fixtures::{cases, same_verdict, with_header};
use tuplewire::dynamic::{Batch, Builder, Data, Value};
use tuplewire::{Blob, Codec, ErrorKind, Fold, Limits, Migration, Registry, Schema, json};

use crate::support::{named, pack, to_json};

fn sample(dice: &mut Dice, schema: &Schema) -> (Model, Vec<u8>) {
    let model = dice.value(schema.ty(), 6);
    let blob = with_header(schema, 0, &model.encode(schema.ty()));
    (model, blob)
}

fn batch_of(schema: &Schema, models: &[Model]) -> Vec<u8> {
    let rows = models.iter().map(|model| model.encode(schema.ty()));
    with_header(schema, 1, &encode_list(schema.ty().size().is_some(), rows))
}

fn build(schema: &Schema, model: &Model, limits: Limits) -> Result<Vec<u8>, ErrorKind> {
    let mut blob = Vec::new();
    Builder::new(schema)
        .limits(limits)
        .pack_into(&mut blob, |slot| model.build(slot))
        .map_err(|error| error.kind())?;
    Ok(blob)
}

#[test]
fn every_way_writes_the_same_bytes_and_reads_the_same_value() {
    for_all(600, |dice| {
        let schema = dice.schema();
        let (model, blob) = sample(dice, &schema);
        assert_eq!(Model::read(schema.view(&blob).unwrap()), model);

        let jumbled = model.jumbled(dice);
        assert!(build(&schema, &jumbled, Limits::new()).unwrap() == blob);
        assert!(pack(&schema, &jumbled.json()) == blob);
        assert!(pack(&schema, &to_json(&schema, &blob)) == blob);
        let other_style = json::Printer::new().pretty(true).quote_64(true);
        assert!(
            pack(&schema, &other_style.to_string(schema.view(&blob).unwrap()).unwrap()) == blob
        );
        let mut from_serde = Vec::new();
        Codec::new(&schema).pack_into(&jumbled, &mut from_serde).unwrap();
        assert!(from_serde == blob);
    });
}

#[test]
fn a_batch_is_a_list_of_its_values() {
    for_all(200, |dice| {
        let (schema, mut gathered) = (dice.schema(), Vec::new());
        let (models, blobs): (Vec<_>, Vec<_>) =
            (0..dice.below(5)).map(|_| sample(dice, &schema)).unzip();
        let mut batch = Batch::new(&schema);
        blobs.iter().for_each(|blob| batch.push_blob(Blob::parse(blob).unwrap()).unwrap());
        let body_len = batch.body_len();
        batch.finish_into(&mut gathered).unwrap();
        assert!(gathered == batch_of(&schema, &models));
        assert_eq!(body_len, gathered.len() - 16);
        assert_eq!(schema.views(&gathered).unwrap().map(Model::read).collect::<Vec<_>>(), models);
    });
}

#[test]
fn whatever_is_accepted_encodes_to_itself() {
    let (accepted, refused) = (Cell::new(0), Cell::new(0));
    for_all(400, |dice| {
        let schema = dice.schema();
        let (_, blob) = sample(dice, &schema);
        for _ in 0..20 {
            let damaged = with_header(&schema, 0, &dice.damage(&blob[16..]));
            match schema.view(&damaged) {
                Ok(value) => {
                    assert!(Model::read(value).encode(schema.ty()) == damaged[16..]);
                    accepted.set(accepted.get() + 1);
                }
                Err(error) => {
                    assert!(error.offset().is_some_and(|at| at <= damaged.len() as u64), "{error}");
                    refused.set(refused.get() + 1);
                }
            }
        }
    });
    assert!(accepted.get() > 500 && refused.get() > 500, "{accepted:?} {refused:?}");
}

#[test]
fn generated_and_run_time_code_give_one_verdict() {
    let (accepted, at_edges) = (Cell::new(0), Cell::new([0; 2]));
    for_all(12, |dice| {
        for (case, schema) in cases() {
            let models = [dice.value(schema.ty(), 6), dice.value(schema.ty(), 3)];
            for blob in
                [with_header(schema, 0, &models[0].encode(schema.ty())), batch_of(schema, &models)]
            {
                assert!(same_verdict(case, schema, &blob, Limits::new()));
                same_verdict(case, schema, &blob, Limits::new().max_depth(dice.below(6) as u32));
                for _ in 0..8 {
                    let damaged = with_header(schema, blob[3], &dice.damage(&blob[16..]));
                    accepted.set(
                        accepted.get()
                            + usize::from(same_verdict(case, schema, &damaged, Limits::new())),
                    );
                }
                let [small, large] = at_edges.get();
                let near = |edge: usize| {
                    usize::from(blob.len().abs_diff(edge + 16) < 300 && blob.len() > edge)
                };
                at_edges.set([small + near(255), large + near(65_535)]);
            }
        }
    });
    assert!(
        accepted.get() > 1000 && at_edges.get().iter().all(|&count| count > 3),
        "{accepted:?} {at_edges:?}"
    );
}

#[test]
fn every_table_at_the_edge_of_its_width_gets_one_verdict() {
    for (case, schema) in cases().iter().filter(|(_, schema)| schema.name() == "kinds.Texts") {
        for length in (240..262).chain(65_515..65_542) {
            for text in [
                r#"{"a":"X","c":"é","d":"","all":[],"some":[]}"#,
                r#"{"a":"","c":"","d":"","all":["é","X",""],"some":[]}"#,
            ] {
                let blob = pack(schema, &text.replace('X', &"x".repeat(length)));
                assert!(same_verdict(case, schema, &blob, Limits::new()));
                for (back, change) in (1..=14).flat_map(|back| [(back, 1), (back, 255)]) {
                    let mut damaged = blob.clone();
                    damaged[blob.len() - back] = blob[blob.len() - back].wrapping_add(change);
                    same_verdict(case, schema, &damaged, Limits::new());
                }
            }
        }
    }
}

#[test]
fn a_writer_refuses_what_a_reader_with_its_limits_would() {
    for_all(400, |dice| {
        let schema = dice.schema();
        let (model, blob) = sample(dice, &schema);
        let body = (blob.len() - 16) as u32;
        let limits = Limits::new().max_depth(dice.below(7) as u32).max_body(dice.pick(&[
            body,
            body,
            body.saturating_sub(1),
        ]));
        let read = Blob::parse_with(&blob, limits).and_then(|blob| schema.view_blob(blob));
        assert_eq!(
            build(&schema, &model, limits).map(drop),
            read.map(drop).map_err(|error| error.kind())
        );
    });
}

/// Returns the path of every value inside `value`, and that value unless it is null.
fn all_paths<'s, 'b>(path: String, value: Value<'s, 'b>, found: &mut Vec<(String, Option<Model>)>) {
    let quoted = |name: &str| format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""));
    let inside: Vec<(String, Value<'s, 'b>)> = match value.get() {
        Data::Tuple(fields) => {
            fields.map(|(name, field)| (format!(".{}", quoted(name)), field)).collect()
        }
        Data::List(items) => {
            items.enumerate().map(|(index, item)| (format!("[{index}]"), item)).collect()
        }
        Data::Map(entries) => entries
            .map(|(key, value)| {
                (
                    format!("[{}]", key.as_str().map_or_else(|| Model::read(key).json(), quoted)),
                    value,
                )
            })
            .collect(),
        Data::Variant(name, Some(payload)) => vec![(format!(".{}", quoted(name)), payload)],
        _ => Vec::new(),
    };
    inside.into_iter().for_each(|(step, value)| all_paths(format!("{path}{step}"), value, found));
    found.push((path, (!value.is_null()).then(|| Model::read(value))));
}

#[test]
fn a_path_gives_what_the_full_view_does_and_survives_damage() {
    for_all(250, |dice| {
        let (schema, mut paths) = (dice.schema(), Vec::new());
        let (_, blob) = sample(dice, &schema);
        all_paths(String::new(), schema.view(&blob).unwrap(), &mut paths);
        let damaged: Vec<_> =
            (0..4).map(|_| with_header(&schema, 0, &dice.damage(&blob[16..]))).collect();
        for (text, expected) in dice.shuffled(paths).into_iter().take(30) {
            let path = schema.path(&text).unwrap();
            assert_eq!(path.get(Blob::parse(&blob).unwrap()).unwrap().map(Model::read), expected);
            for damaged in &damaged {
                match (path.get(Blob::parse(damaged).unwrap()), schema.view(damaged)) {
                    (Ok(found), Ok(whole)) => assert_eq!(found, path.get_in(whole).unwrap()),
                    (Ok(found), Err(_)) => {
                        assert!(found.is_none_or(
                            |value| Model::read(value).encode(value.ty()) == value.encoded()
                        ))
                    }
                    (Err(error), whole) => {
                        assert_eq!(error.to_string(), whole.unwrap_err().to_string())
                    }
                }
            }
        }
    });
}

#[test]
fn unfold_after_fold_gives_the_original_bytes() {
    for_all(300, |dice| {
        let mut declarations = dice.declarations();
        let (mut kept, packed): (Vec<_>, Vec<_>) = dice
            .shuffled(declarations[0].members.clone())
            .into_iter()
            .partition(|_| dice.below(2) == 0);
        kept.insert(dice.below(kept.len() + 1), ("payload".into(), Some("bytes".into())));
        declarations.extend([kept, packed].map(|members| Declaration { is_enum: false, members }));
        let registry = Registry::from_text(&text_of(&declarations)).unwrap();
        let [wide, carrier, packed] = [0, declarations.len() - 2, declarations.len() - 1]
            .map(|index| registry.schema(&format!("T{index}")).unwrap());
        let fold = Fold::new(&wide, &carrier, "payload", &packed).unwrap();

        let (model, one) = sample(dice, &wide);
        for blob in [one, batch_of(&wide, &[model.clone(), dice.value(wide.ty(), 3)])] {
            let (mut folded, mut back) = (Vec::new(), Vec::new());
            fold.fold_into(Blob::parse(&blob).unwrap(), &mut folded).unwrap();
            let payload = carrier.views(&folded).unwrap().next().unwrap().field("payload").unwrap();
            assert!(
                payload.as_bytes().unwrap() == with_header(&packed, 0, &model.encode(packed.ty()))
            );
            fold.unfold_into(Blob::parse(&folded).unwrap(), &mut back).unwrap();
            assert!(back == blob);
        }
    });
}

#[test]
fn a_migration_gives_a_fresh_encoding_or_the_senders_own_error() {
    const WIDER: [(&str, &str); 6] = [
        ("u8", "u32"),
        ("u16", "i32"),
        ("i8", "i64"),
        ("i32", "i64"),
        ("f32", "f64"),
        ("decimal<18,4>", "decimal<30,4>"),
    ];
    for_all(400, |dice| {
        let old = dice.declarations();
        let mut new = old.clone();
        for declaration in &mut new {
            for ty in declaration.members.iter_mut().filter_map(|member| member.1.as_mut()) {
                let (narrow, wide) = dice.pick(&WIDER);
                *ty = ty.replace(narrow, wide);
                if dice.below(4) == 0 && !ty.ends_with('?') {
                    ty.push('?');
                }
            }
            if dice.below(2) == 0 {
                declaration
                    .members
                    .push(("added".into(), Some(dice.pick(&["u8?", "string?"]).into())));
            }
            declaration.members = dice.shuffled(std::mem::take(&mut declaration.members));
        }
        // A tuple may lose a field.
        for declaration in new.iter_mut().filter(|it| it.members.len() > 1) {
            if !declaration.is_enum && dice.below(3) == 0 {
                declaration.members.remove(0);
            }
        }
        let (old, new) = (named(&text_of(&old), "T0"), named(&text_of(&new), "T0"));
        assert_eq!(old.diff(&new).is_empty(), old == new);

        let migration = Migration::dropping_unknown(&old, &new).unwrap();
        let (model, one) = sample(dice, &old);
        for valid in [one, batch_of(&old, &[model, dice.value(old.ty(), 3)])] {
            let mut blobs: Vec<_> =
                (0..10).map(|_| with_header(&old, valid[3], &dice.damage(&valid[16..]))).collect();
            blobs.push(valid);
            for bytes in blobs {
                let limits = Limits::new().max_depth(dice.pick(&[128, 128, 128, 2, 3]));
                let (blob, mut migrated) = (Blob::parse_with(&bytes, limits).unwrap(), Vec::new());
                let result = migration.migrate_into(blob, &mut migrated).map(|()| migrated);
                // The sender's blob is never validated whole, and yet any fault in it is found.
                let expected = old.views_blob(blob).map(|values| {
                    let models: Vec<_> = values.map(Model::read).collect();
                    match bytes[3] {
                        0 => with_header(&new, 0, &models[0].encode(new.ty())),
                        _ => batch_of(&new, &models),
                    }
                });
                let [result, expected] =
                    [result, expected].map(|it| it.map_err(|it| it.to_string()));
                assert!(result == expected, "{result:?}\n{expected:?}");
            }
        }
    });
}

#[test]
fn a_failing_schema_and_value_shrink() {
    let last = std::sync::Mutex::new(None);
    let run = || {
        for_all(100, |dice| {
            let schema = dice.schema();
            let (model, _) = sample(dice, &schema);
            if model.json().contains('🙂') {
                *last.lock().unwrap() = Some((schema.ty().members().len(), model.json()));
                panic!("no text may smile");
            }
        });
    };
    assert!(std::panic::catch_unwind(run).is_err());
    let (fields, json) = last.into_inner().unwrap().unwrap();
    assert!(fields == 1 && json.len() < 30, "{json}");
}
