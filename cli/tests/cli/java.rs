//! `gen java`: its files and its refusals. `scripts/test-java` compiles and runs what it writes.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::{Run, Scratch, assert_has, repository};

fn generate(schema: &str, flags: &str) -> (Scratch, Run) {
    let scratch = Scratch::new();
    let run = scratch
        .write("s.tw", schema)
        .run(&format!("gen java -s s.tw --package a.b -o out {flags}"));
    (scratch, run)
}

#[track_caller]
fn refuses(schema: &str, flags: &str, words: &[&str]) {
    let (scratch, run) = generate(schema, flags);
    run.ends(2, words);
    assert!(!scratch.path("out").exists());
}

#[test]
fn each_type_is_a_file_under_its_namespace_and_is_written_only_if_it_changed() {
    let scratch = Scratch::new();
    let generate =
        || scratch.run("gen java -s schemas/market.tw --package com.acme -o out").bytes();
    let (order, customer) = ("out/com/acme/market/Order.java", "out/com/acme/common/Customer.java");
    generate();
    let code = scratch.text(order);
    assert_has(&code, &["package com.acme.market;", "import com.acme.common.Customer;"]);

    let modified = || fs::metadata(scratch.path(customer)).unwrap().modified().unwrap();
    let before = modified();
    scratch.write(order, code.replace("Order", "Stale"));
    generate();
    assert_eq!((scratch.text(order), modified()), (code, before));
}

#[test]
fn a_class_of_the_users_own_is_not_replaced() {
    let scratch = Scratch::new();
    scratch.write("out/a/market/Side.java", "enum Side {}");
    scratch.run("gen java -s schemas --package a -o out").ends(2, &["Side.java", "did not write"]);
    assert_eq!(scratch.text("out/a/market/Side.java"), "enum Side {}");
    assert!(!scratch.path("out/a/market/Order.java").exists());
}

#[test]
fn the_code_is_ascii_whatever_the_schema_says() {
    let (scratch, run) = generate("/// é */ \\u000a\ntuple T { \"東\": string = \"🦀\" }", "");
    run.bytes();
    let code = scratch.text("out/a/b/T.java");
    assert!(code.is_ascii());
    assert_has(&code, &["\\u00e9 *&#47; &#92;u000a", "String u6771()"]);
}

#[test]
fn names_that_meet_are_told_apart_and_none_keeps_its_own() {
    let (scratch, run) = generate(
        "tuple Event.Payload { U: u64, u: i32 } enum Event.payload { up: Event.Payload, UP }
         tuple Lookup {} tuple LookUp {} @removed(ID) tuple Kept { id: u8, N: i8, n: i32 }",
        "--rename Kept:N=n",
    );
    run.bytes();
    let tuple = scratch.text("out/a/b/event/PayloadMixed.java");
    assert_has(&tuple, &["long uUpper()", "int uPlain()", "Builder uPlain(int value)"]);
    let variants = scratch.text("out/a/b/event/PayloadPlain.java");
    assert_has(&variants, &["UP_PLAIN,", "UP_UPPER", "ofUpPlain(PayloadMixed", "ofUpUpper()"]);
    assert_has(&scratch.text("out/a/b/Kept.java"), &["idPlain()", "byte n()", "int nPlain()"]);

    // Many file systems ignore letter case.
    let files = fs::read_dir(scratch.path("out/a/b")).unwrap();
    let files = files.map(|file| file.unwrap().file_name().to_string_lossy().to_lowercase());
    assert_eq!(files.filter(|name| name.starts_with("lookupx")).collect::<HashSet<_>>().len(), 2);
}

#[test]
fn a_rename_gives_another_name_unless_that_is_taken() {
    let cases = "tuple Lookup {} tuple LookUp { a: u8, b: u8 }";
    let both = "--rename Lookup=Set --rename LookUp=SEt";
    refuses(cases, both, &["`Lookup` and `LookUp`", "letter case", "--rename"]);
    let (scratch, run) = generate(cases, "--rename LookUp=search --rename LookUp:a=first_one");
    run.bytes();
    assert_has(&scratch.text("out/a/b/Search.java"), &["short firstOne()", "\"LookUp\""]);

    refuses(cases, "--rename LookUp=S --rename LookUp:a=b", &["both need the Java name `b`"]);
    refuses(cases, "--rename Absent=S", &["no type has the full name `Absent`"]);
    refuses(cases, "--rename LookUp:c=d", &["`LookUp` has no `c`"]);
    refuses(cases, "--rename LookUp=", &["expected a new name"]);
}

#[test]
fn two_versions_of_one_type_need_two_packages() {
    let scratch = Scratch::new();
    scratch.write("v/1.tw", "tuple T { a: u8 }").write("v/2.tw", "tuple T { a: u16 }");
    scratch.run("gen java -s v --package a -o out").ends(2, &["T@", "versions", "--package"]);
}

/// Generates `schema` into the package `a` of a folder that may hold classes already.
fn add(scratch: &Scratch, schema: &str) -> Run {
    scratch.write("s.tw", schema).run("gen java -s s.tw --package a -o out")
}

#[test]
fn a_folder_is_never_left_with_classes_of_mixed_versions() {
    let (old, new) = ("enum x.Currency { eur, usd }", "enum x.Currency { eur, gbp, usd }");
    let order = "tuple y.z.Order { all: map<u8, list<x.Currency?>> }";
    let refund = "tuple Refund { currency: x.Currency }";
    let scratch = Scratch::new();
    add(&scratch, &format!("{old} {order}")).bytes();
    let before = scratch.text("out/a/x/Currency.java");

    add(&scratch, &format!("{new} {refund}"))
        .ends(2, &["Order.java", "x.Currency@", "together", "--package"]);
    assert_eq!(scratch.text("out/a/x/Currency.java"), before);
    assert!(!scratch.path("out/a/Refund.java").exists());

    scratch.run("gen java -s s.tw --package b -o out").bytes();
    add(&scratch, &format!("{old} {refund}")).bytes();
    add(&scratch, &format!("{new} {order} {refund}")).bytes();
    assert_has(&scratch.text("out/a/x/Currency.java"), &["GBP"]);
}

#[test]
fn a_class_outside_the_package_counts_as_part_of_the_folder() {
    let scratch = Scratch::new();
    add(&scratch, "enum x.Currency { eur } tuple Order { currency: x.Currency }").bytes();
    scratch.write("s.tw", "@was(x.Currency) enum Currency { eur }");
    scratch.run("gen java -s s.tw --package a.x -o out").ends(2, &["Order.java"]);
}

#[test]
fn the_class_of_another_type_is_replaced_only_if_that_was_renamed() {
    let scratch = Scratch::new();
    add(&scratch, "tuple page_view { n: u8 }").bytes();
    add(&scratch, "tuple PageView { n: u8 }").ends(2, &["PageView.java", "`page_view`"]);
    add(&scratch, "@was(page_view) tuple PageView { n: u8 }").bytes();
}

#[test]
fn classes_for_another_runtime_are_generated_again_in_place() {
    let (scratch, file) = (Scratch::new(), "golden/release/Shipment.java");
    let golden = repository().join("tests/golden/release-2");
    scratch.write(file, fs::read(golden.join("java").join(file)).unwrap());
    scratch.write("s.tw", "namespace release; tuple shipment {}");
    scratch.run("gen java -s s.tw --package golden -o .").ends(2, &["`release.Shipment`"]);
    scratch.write("s.tw", fs::read(golden.join("release.tw")).unwrap());
    scratch.run("gen java -s s.tw --package golden -o .").bytes();
    assert_has(&scratch.text(file), &["Generated.VERSION_4", "uses(golden.release.Scan.class"]);
}

#[test]
fn what_no_class_file_can_hold_is_refused_by_name() {
    let each = |count, member: fn(usize) -> String| (1..=count).map(member).collect::<String>();
    let fields = each(1001, |n| format!("f{n}: u8,"));
    refuses(&format!("tuple Wide {{ {fields} }}"), "", &["`Wide` has 1001 fields", "1000"]);
    let variants = each(2501, |n| format!("v{n},"));
    refuses(&format!("enum Long {{ {variants} }}"), "", &["`Long` has 2501 variants", "2500"]);
    let types = each(834, |n| format!("f{n}: list<array<u8, {n}>?>,"));
    refuses(&format!("tuple Odd {{ {types} }}"), "", &["`Odd` has 2502 different types"]);
    refuses(&format!("tuple {} {{}}", "n".repeat(231)), "", &["231 bytes", "230"]);
    refuses("", "", &["no schema file declares a type"]);
}

#[test]
fn the_code_stays_within_its_budget() {
    fn lines(folder: &Path) -> usize {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let count = |path: PathBuf| match path.is_dir() {
            true => lines(&path),
            false => fs::read_to_string(path).unwrap().lines().count(),
        };
        paths.map(count).sum()
    }
    let scratch = Scratch::new();
    scratch.run("gen java -s schemas --package a -o out").bytes();
    let (code, schemas) = (lines(&scratch.path("out")), lines(&repository().join("schemas")));
    assert!(code <= 41 * schemas, "{code} lines of Java for {schemas} lines of schemas");
}

#[test]
fn a_class_carries_its_annotations_and_the_locked_versions() {
    let scratch = Scratch::new();
    scratch
        .write("s.tw", "tuple Old { a: u8 }")
        .run("schema check -s s.tw --lock s.lock --update")
        .bytes();
    scratch.write("s.tw", "@was(Old) @removed(c) tuple T { @was(a) b: u8 = 7 }");
    scratch.run("gen java -s s.tw --lock s.lock --package a -o out").bytes();
    let notes = r#".notes("was\tOld\nremoved\tc\nwas 0\ta\ndefault 0\tBw==\n")"#;
    let locked = r#".locked("// tuplewire 1\ntuple Old{a:u8}\n")"#;
    assert_has(&scratch.text("out/a/T.java"), &[notes, locked]);
}

#[test]
fn a_package_that_would_not_compile_is_refused() {
    let scratch = Scratch::new();
    for package in ["''", "a..b", "a.1", "a/b", "a.int", "java.a", "tuplewire", "Acme", "id_.a"] {
        scratch
            .run(&format!("gen java -s schemas --package {package} -o out"))
            .ends(2, &["--package"]);
    }
}
