//! The schema language: what it accepts, its limits, and its messages.

use std::collections::HashSet;

use tuplewire::dynamic::TypeKind;
use tuplewire::{ErrorKind, Registry};

use crate::support::{assert_fails, messages, named, pack, schema, to_json};

/// Asserts that `text(limit)` loads, and that `text(limit + 1)` gives one error with `words`.
#[track_caller]
fn assert_limit(limit: usize, words: &str, text: impl Fn(usize) -> String) {
    Registry::from_text(&text(limit)).unwrap();
    let found = messages(&text(limit + 1));
    assert!(found.len() == 1 && found[0].contains(words), "{found:?}");
}

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn types_with_like_bytes_have_different_fingerprints() {
    let types = "Inner;list<Inner>;Inner?;array<Inner,1>;array<Inner,9>;i64;timestamp<ms>;timestamp<us>;\
                 timestamp<ns>;duration<ms>;decimal<18,2>;decimal<18,4>;decimal<17,4>;bytes;list<u8>";
    let fingerprint =
        |ty| schema(&format!("tuple T {{ v: {ty} }} tuple Inner {{ n: i64 }}")).fingerprint();
    assert_eq!(types.split(';').map(fingerprint).collect::<HashSet<_>>().len(), 15);
}

#[test]
fn layout_comments_and_spelling_do_not_count() {
    let plain = schema("tuple T{a:array<u8,2>,tuple:import} enum import{enum,namespace:u8}");
    let ornate = "\u{FEFF}// é\r\n/// Doc.\r\nenum import {\n\t\"enum\" , namespace : u8 , }\r\n\
                  tuple Base { \"a\": array < u8 , 002 > } tuple T { .. Base, /// Doc.\n tuple: import, } // End.";
    assert_eq!(schema(ornate), plain);
}

#[test]
fn a_reference_is_looked_up_in_the_namespace_first() {
    let mut registry = Registry::new();
    let files = [
        (
            "a.tw",
            "namespace a; import \"b.tw\"; tuple Item {} tuple T { x: Item, y: Top, z: a.Item }",
        ),
        ("b.tw", "tuple Item {} tuple Top {}"),
    ];
    registry.add_texts(files).unwrap();
    assert!(registry.schema("a.T").unwrap().canonical().contains("{x:a.Item,y:Top,z:a.Item}"));

    let files = [
        ("a.tw", "namespace a; import \"b.tw\"; tuple b.X {} tuple T { x: b.X }"),
        ("b.tw", "namespace b; tuple X {}"),
    ];
    assert!(
        registry
            .add_texts(files)
            .unwrap_err()
            .to_string()
            .contains("`b.X` may mean `a.b.X` or `b.X`")
    );
}

#[test]
fn all_of_a_files_mistakes_come_at_once() {
    let text = "namespace shop;\nstruct Old { a: u8 }\ntuple Order {\n\tid: u46,\n  é: u8,\n  lines: lst<Line>;\n  who: Custmer,\n  n: int\n\
                tuple Customer { name: String, name: u8, m: map<Missing, u8>, a: array<Gone, 2> }\nenum Side { buy sell }";
    let error = Registry::from_text(text).unwrap_err();
    let found: Vec<_> = error
        .diagnostics()
        .iter()
        .map(|found| (found.position().unwrap(), found.message()))
        .collect();
    assert_eq!(
        found,
        [
            (
                (2, 1),
                "expected `tuple`, `enum`, `import` or `namespace`, found `struct`; did you mean `tuple`?"
            ),
            ((4, 6), "unknown type `u46`; did you mean `u64`?"),
            (
                (5, 3),
                "expected a field name, as an identifier or in double quotes, found the character U+00E9"
            ),
            ((6, 10), "`lst` takes no parameters; did you mean `list`?"),
            ((7, 8), "unknown type `Custmer`; did you mean `Customer`?"),
            ((8, 6), "unknown type `int`; did you mean `i32`?"),
            ((9, 1), "expected `}` to end `Order`, found `tuple`"),
            ((9, 24), "unknown type `String`; did you mean `string`?"),
            ((9, 32), "`shop.Customer` has the field `name` twice"),
            ((9, 49), "unknown type `Missing`"),
            ((9, 72), "unknown type `Gone`"),
            ((10, 17), "expected `,` or `}`, found `sell`"),
        ]
    );
    assert!(error.to_string().contains(
        "<text>:4:6: unknown type `u46`; did you mean `u64`?\n 4 |  id: u46,\n   |      ^^^\n"
    ));
}

#[test]
fn other_mistakes_are_named() {
    for (text, words) in [
        ("tuple T { a: Vec<u8> }", "unknown type `Vec`; did you mean `list<T>`?"),
        ("tuple T { a: optional<u8> }", "did you mean `T?`?"),
        ("enum T { a(u8) }", "or a payload as in `name: Type`, found `(`"),
        ("tuple A {} namespace n;", "comes first"),
        ("tuple T { \"a\\n\": u8 }", "only escapes"),
        ("tuple T { \"a\u{85}\": u8 }", "control character"),
        ("tuple T { \"a: u8\n}", "closing"),
        ("tuple T { a.b: u8 }", "field name"),
        ("tuple T { a: u8 }\u{A0}", "U+00A0"),
        ("tuple T { , }", "field name"),
        ("tuple list {}", "built-in"),
        ("enum E { a, ..T } tuple T {}", "variant name"),
        ("tuple T { ..u8 }", "expected a tuple"),
        ("tuple T { a: u8, ..U } tuple U { a: u8 }", "through a spread"),
        ("tuple T { m: map<u8?, u8> }", "map's key"),
        ("tuple T { a: array<P?, 2> } tuple P {}", "fixed-size element"),
        ("tuple T { a: timestamp<s> }", "`ms`, `us` or `ns`"),
        ("tuple T { a: array<u8, 99999999999999999999999> }", "fixed-size bytes"),
        ("tuple T { a: array<array<u64, 4294967296>, 4294967296> }", "fixed-size bytes"),
        ("tuple T { m: map<u8, array<u8, 16777216>> }", "fixed-size bytes"),
        ("import \"other.tw\"; tuple T { a: Other }", "opens no file"),
    ] {
        let found = messages(text);
        assert!(found[0].contains(words), "{text}: {found:?}");
    }
}

#[test]
fn recursion_needs_a_way_out() {
    let fine =
        schema("tuple T { e: E, all: list<array<P, 2>> } enum E { t: T, end } tuple P { x: u8 }");
    assert_eq!(to_json(&fine, &pack(&fine, r#"{"all":[],"e":"end"}"#)), r#"{"e":"end","all":[]}"#);
    assert_eq!(messages("tuple User { a: A } tuple A { e: E } enum E { a: A, e: E }").len(), 2);
}

#[test]
fn each_limit_holds_exactly() {
    assert_limit(32, "`<>` nest", |n| {
        format!("tuple T {{ a: {}u8{} }}", "list<".repeat(n), ">".repeat(n))
    });
    assert_limit(128, "fixed-size types nest", |n| {
        repeated(n - 1, |i| format!("tuple T{i} {{ a: T{} }}", i + 1))
            + &format!("tuple T{} {{}}", n - 1)
    });
    assert_limit(128, "spreads nest", |n| {
        repeated(n, |i| format!("tuple T{i} {{ ..T{} }}", i + 1)) + &format!("tuple T{n} {{}}")
    });
    assert_limit(1024, "1024 bytes", |n| format!("tuple T {{ {}: u8 }}", "a".repeat(n)));
    assert_limit(1024, "1024 bytes", |n| format!("namespace n; tuple {} {{}}", "T".repeat(n - 2)));
    assert_limit(65_536, "65536 fields", |n| {
        format!("tuple T {{ {} }}", repeated(n, |i| format!("f{i}:u8,")))
    });
    assert_limit(65_536, "65536 variants", |n| {
        format!("enum T {{ {} }}", repeated(n, |i| format!("v{i},")))
    });
    assert_limit(16 << 20, "fixed-size bytes", |n| {
        format!("tuple T {{ a: array<u8, {}>, b: bool, c: string }}", n - 1)
    });
}

#[test]
fn expansion_has_a_limit() {
    let wide =
        format!("tuple W {{ {} }}", repeated(1000, |i| format!("{}{i}: u8,", "f".repeat(1000))));
    let copies = |count| repeated(count, |i| format!("tuple C{i} {{ ..W }}"));
    assert!(messages(&format!("{wide}{}", copies(70)))[0].contains("expanded"));

    let text = format!(
        "{wide}{} tuple T {{ {} }}",
        copies(17),
        repeated(17, |i| format!("f{i}: list<C{i}>,"))
    );
    assert_fails(
        Registry::from_text(&text).unwrap().schema("T"),
        ErrorKind::Schema,
        "canonical text",
    );

    let ladder =
        repeated(100, |i| format!("tuple E{i} {{ ..E{0}, ..E{0} }}", i + 1)) + "tuple E100 {}";
    assert_eq!(named(&ladder, "E0").ty().size(), Some(1));
}

#[test]
fn deep_text_and_long_chains_use_no_stack() {
    assert!(
        messages(&format!("tuple T {{ a: {} }}", "list<".repeat(100_000)))[0]
            .contains("nest deeper")
    );
    let noise = Registry::from_text(&"tuple T { ".repeat(100_000)).unwrap_err();
    assert!(noise.diagnostics().len() <= 1000 && noise.to_string().len() < 1 << 20);

    let chain = |end: &str| {
        repeated(20_000, |i| format!("tuple T{i} {{ a: list<T{}> }}", i + 1))
            + &format!("tuple T20000 {{ {end} }}")
    };
    let (old, new) = (named(&chain("n: u8"), "T0"), named(&chain("n: u16"), "T0"));
    let differences = old.diff(&new);
    assert!(
        differences.len() == 1
            && differences[0].path().len() < 400
            && differences[0].path().ends_with(".a[].n")
    );
}

#[test]
fn a_type_can_be_looked_at() {
    let schema = schema("tuple T { m: map<u8, E?> } enum E { none, some: decimal<5,2> }");
    let field = schema.ty().members().next().unwrap();
    let (name, map) = (field.name(), field.ty().unwrap());
    let TypeKind::Map(key, value) = map.kind() else { panic!("{map} is a map") };
    let TypeKind::Optional(inner) = value.kind() else { panic!("{value} is optional") };
    assert_eq!((name, key.size(), map.members().len()), ("m", Some(1), 0));
    assert_eq!(
        format!("{:?}", inner.members().map(|it| (it.name(), it.ty())).collect::<Vec<_>>()),
        r#"[("none", None), ("some", Some(decimal<5,2>))]"#
    );
}
