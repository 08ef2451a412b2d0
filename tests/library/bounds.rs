//! Small inputs that stand for a great deal: each takes bounded memory, or is refused.

use allocation_counter::measure;
use test_fixtures::with_header;
use tuplewire::dynamic::Builder;
use tuplewire::{Blob, ErrorKind, Registry};

use crate::support::{assert_fails, folder, schema};

const MIB: u64 = 1 << 20;

/// Returns `count` fields, each of 241 parts.
fn maps(count: usize) -> String {
    let map = format!("{}u8{}", "map<u8,".repeat(30), ">".repeat(30));
    (0..count).map(|index| format!("f{index}:{map}")).collect::<Vec<_>>().join(",")
}

#[test]
fn spreads_are_refused_before_they_are_expanded() {
    let bytes: String = (0..4000).map(|index| format!("f{index}:u8,")).collect();
    for fields in [maps(100), bytes] {
        let copies: String = (0..3000).map(|index| format!("tuple T{index}{{..B}}")).collect();
        let text = format!("tuple B{{{fields}}}{copies}");
        let used = measure(|| {
            let error = Registry::from_text(&text).unwrap_err();
            assert_eq!(error.diagnostics().len(), 1);
            assert!(error.to_string().contains("more than 2097152 parts"), "{error}");
        });
        assert!(used.bytes_max < 32 * MIB, "{used:?}");
    }
}

#[test]
fn one_embedded_schema_has_bounded_memory() {
    let text = format!("// tuplewire 1\ntuple T{{{}}}\n", maps(40_000));
    let blob = with_header(&schema("tuple T {}"), 2, text.as_bytes());
    let used = measure(|| {
        assert_fails(Registry::new().learn(Blob::parse(&blob).unwrap()), ErrorKind::Limit, "parts");
    });
    assert!(used.bytes_max < 64 * MIB, "{used:?}");
}

#[test]
fn all_embedded_schemas_share_one_bound() {
    let mut registry = Registry::new();
    let mut learn = |number: usize| {
        let mut blob = Vec::new();
        let sent = schema(&format!("tuple T{{n{number}:u8,{}}}", maps(2100)));
        Builder::new(&sent).pack_schema_into(&mut blob).unwrap();
        registry.learn(Blob::parse(&blob).unwrap())
    };
    let used = measure(|| (0..4).for_each(|number| drop(learn(number).unwrap())));
    assert!(used.bytes_current < 300 * MIB as i64, "{used:?}");
    assert_fails(learn(4), ErrorKind::Limit, "embedded schemas");
}

#[test]
fn a_huge_file_is_not_read_whole() {
    let files = folder([("big.tw", "")]);
    let path = files.path().join("big.tw");
    std::fs::File::create(&path).unwrap().set_len(400_000_000).unwrap();
    let used = measure(|| {
        assert!(Registry::load([&path]).unwrap_err().to_string().contains("more than 67108864"));
    });
    assert!(used.bytes_max < 65 * MIB, "{used:?}");
}

#[test]
fn finding_an_error_spells_no_path_but_its_own() {
    let name = "n".repeat(1000);
    let chain: String = (0..99).map(|at| format!("tuple C{at}{{{name}:C{}}}", at + 1)).collect();
    let schema = schema(&format!("tuple T{{a:C0,b:bool}} {chain} tuple C99{{{name}:bool}}"));
    let blob = with_header(&schema, 0, &[0, 2]);
    let used = measure(|| assert_eq!(schema.view(&blob).unwrap_err().path(), "T.b"));
    assert!(used.bytes_total < 1000, "{used:?}");
}

#[test]
fn each_bad_row_is_explained_by_itself() {
    let cases: [(_, &[u8], _); 2] = [
        ("bool", &[1, 2, 0, 3], [None, Some(17), None, Some(19)]),
        ("string", b"a\xFFc\xFF\x01\x02\x03\x04", [None, Some(17), None, Some(19)]),
    ];
    for (ty, body, offsets) in cases {
        let schema = schema(&format!("tuple T {{ v: {ty} }}"));
        let (blob, path) = (with_header(&schema, 1, body), schema.path("v").unwrap());
        let rows = path.get_each(Blob::parse(&blob).unwrap()).unwrap();
        let errors: Vec<_> = rows.map(Result::err).collect();
        assert!(errors.iter().map(|error| error.as_ref()?.offset()).eq(offsets));
        assert!(errors.iter().flatten().map(|error| error.path()).eq(["T[1].v", "T[3].v"]));
    }
}
