//! `-s` and `-t`, the `schema` commands that print, and `gen`.

use crate::harness::{Scratch, as_people_save, assert_has};

#[test]
fn list_fingerprint_and_canonical_agree() {
    let scratch = Scratch::new();
    scratch.write("a b/deep/one.tw", "namespace n; enum Side { buy } tuple Fill { side: Side }");
    let canonical = scratch.run("schema canonical -s 'a b' -t Fill").text();
    assert_eq!(canonical, "// tuplewire 1\ntuple n.Fill{side:n.Side}\nenum n.Side{buy}\n");

    scratch.write("fill.tw", canonical);
    let fingerprint = |name| {
        scratch.run(&format!("schema fingerprint -s fill.tw -t {name}")).text().replace('\n', " ")
    };
    assert_eq!(fingerprint("Fill").len(), 17);
    assert_eq!(
        scratch.run("schema list -s 'a b'").text(),
        format!("{}n.Fill\n{}n.Side\n", fingerprint("Fill"), fingerprint("Side"))
    );
}

#[test]
fn a_name_that_is_unknown_or_ambiguous_is_a_usage_error() {
    let scratch = Scratch::new();
    scratch.write("a.tw", "tuple a.Item {}").write("b.tw", "tuple b.Item {}");
    let fingerprint = |name| scratch.run(&format!("schema fingerprint -s a.tw -s b.tw -t {name}"));
    fingerprint("Item").ends(2, &["ambiguous", "a.Item, b.Item"]);
    fingerprint("a.Itme").ends(2, &["did you mean `a.Item`"]);
    fingerprint("a.Item@0000000000000000").ends(2, &["has no version"]);
    scratch.run("schema list -s absent").ends(2, &["absent: no such file"]);
}

#[test]
fn every_mistake_in_a_schema_is_shown_with_its_line() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run("schema check -s schemas").text(), "");
    scratch.write("bad.tw", "tuple T {\n    a: u46,\n    b: strng,\n}\n");
    for command in
        ["schema check -s bad.tw", "pack -s bad.tw -t T", "unpack -s bad.tw", "gen rust -s bad.tw"]
    {
        let words = [
            "error: bad.tw:2:8: unknown type `u46`; did you mean `u64`?",
            "a: u46,",
            "error: bad.tw:3:8: ",
        ];
        assert_eq!(scratch.run(command).ends(2, &words), "");
    }
}

#[test]
fn schema_files_as_people_save_them_load() {
    let scratch = Scratch::new();
    let expected = scratch.run("schema list -s schemas/common.tw").text();
    for (form, bytes) in as_people_save(&scratch.text("schemas/common.tw")) {
        let run = scratch.write("saved.tw", bytes).run("schema list -s saved.tw");
        assert_eq!(run.text(), expected, "{form}");
    }
}

#[test]
fn gen_rust_writes_the_types_with_their_comments() {
    let scratch = Scratch::new();
    let code = scratch.run("gen rust -s schemas/market.tw").text();
    assert_has(
        &code,
        &[
            "pub mod market",
            "pub struct Order ",
            "pub struct OrderView<",
            "One order, as the gateway accepted it.",
        ],
    );
    assert!(!code.contains("Serialize"));
    assert_has(&scratch.run("gen rust -s schemas/market.tw --serde").text(), &["Serialize"]);

    scratch.run("gen rust -s schemas/market.tw -o messages.rs").bytes();
    assert_eq!(scratch.text("messages.rs"), code);
    scratch
        .write("clash.tw", "tuple Foo {} tuple FooView {}")
        .run("gen rust -s clash.tw")
        .ends(2, &["FooView", "--rename"]);
    assert_has(&scratch.run("gen rust -s clash.tw --rename FooView=Bar").text(), &["struct Bar "]);

    let samples = r#"{"page": {"u": "a"}, "page_view": {"n": 1}, "ev_parts": {"s": ""}}"#;
    scratch.pipe("schema infer -t Ev -o inferred.tw", samples).bytes();
    assert_has(&scratch.run("gen rust -s inferred.tw").text(), &["struct EvPageView "]);
}

#[test]
fn no_output_replaces_a_schema_that_is_loaded() {
    let scratch = Scratch::new();
    let before = scratch.read("schemas/market.tw");
    for command in ["pack -t Line -s schemas", "gen rust -s ./schemas/market.tw"] {
        scratch.run(&format!("{command} -o schemas/market.tw")).ends(2, &["which -s loads"]);
    }
    assert_eq!(scratch.read("schemas/market.tw"), before);
    scratch.write("schemas/lines.bin", "old").run("pack -t Line -s . -o schemas/lines.bin").bytes();
    assert_eq!(scratch.read("schemas/lines.bin"), b"");
}

#[test]
fn no_output_replaces_a_schema_that_is_imported_or_locked() {
    let scratch = Scratch::new();
    scratch.write("b.tw", "tuple B { n: u8 }").write("a.tw", "import \"b.tw\"; tuple A { b: B }");
    for command in [
        "pack -s a.tw -t A",
        "unpack -s a.tw",
        "get -s a.tw b",
        "inspect -s a.tw",
        "fold -s a.tw --from A --to B --field n=B",
        "schema list -s a.tw",
        "schema fingerprint -s a.tw -t A",
        "schema canonical -s a.tw -t A",
        "schema diff schemas a.tw",
        "gen rust -s a.tw",
    ] {
        scratch.run(&format!("{command} -o b.tw")).ends(2, &["-o would replace b.tw"]);
    }
    assert_eq!(scratch.text("b.tw"), "tuple B { n: u8 }");
    scratch.run("schema check -s a.tw --lock a.lock --update").bytes();
    scratch.run("schema list -s a.lock -o a.lock").ends(2, &["-o would replace a.lock"]);
}
