//! The generator itself.

use test_fixtures::generated::kinds;
use test_fixtures::options::{Drawing, Size, State, Stroke};
use tuplewire::codegen::Config;
use tuplewire::prelude::*;
use tuplewire::{ErrorKind, SchemaError};

use crate::support::{assert_fails, folder};

fn generate(text: &str) -> Result<String, SchemaError> {
    Config::new().generate([folder([("a.tw", text)]).path()])
}

#[test]
fn a_collision_names_both_sides() {
    for (text, words) in [
        ("tuple Foo {} tuple FooView {}", ["`FooView` and `Foo`", "Rust name `FooView`"]),
        (
            "tuple Foo { s: string } enum FooParts { a }",
            ["`FooParts` and `Foo`", "Rust name `FooParts`"],
        ),
        (
            "tuple a.foo_bar {} tuple A.FooBar {}",
            ["`A.FooBar` and `a.foo_bar`", "Rust name `FooBar`"],
        ),
    ] {
        let error = generate(text).unwrap_err().to_string();
        assert!(words.iter().all(|words| error.contains(words)), "{error}");
    }
    assert!(generate("enum Foo { a } tuple FooView {}").is_ok());
}

#[test]
fn a_rename_settles_a_collision_and_keeps_the_fingerprint() {
    let text = r#"tuple a.Page { type: u8, "@type": u8 } enum a.PageView { c, C, page: a.Page }"#;
    let files = folder([("a.tw", text)]);
    let error = generate(text).unwrap_err().to_string();
    assert!(error.contains("gives `a.PageView` another"), "{error}");

    let config = Config::new()
        .serde(true)
        .rename("a.PageView", "Visit")
        .rename("a.Page:@type", "at_type")
        .rename("a.PageView:C", "big c");
    let code = config.generate([files.path()]).unwrap();
    for words in [
        "pub enum VisitView",
        "pub at_type: u8",
        "BigC,",
        r#"rename = "@type""#,
        "enum a.PageView{c,C,",
    ] {
        assert!(code.contains(words), "{words}");
    }
    for (what, new_name, words) in [
        ("a.Pgae", "X", "did you mean `a.Page`?"),
        ("a.Page:typo", "x", "did you mean `type`?"),
        ("a.Page:type", "at_type", "gives `a.Page:@type`"),
        ("a.Page", "", "expected a new name"),
        ("a.Page", "Visit", "both need the Rust name `Visit`"),
    ] {
        let error = config.clone().rename(what, new_name).generate([files.path()]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn output_has_the_comments_no_unsafe_and_no_trace_of_the_files_order() {
    let (a, b) = (
        "/// An a.\ntuple A {\n  /// Its b.\n  b: B, // No doc.\n  c: u8 }\n",
        "enum B {\n/// The one.\nx }\n",
    );
    let code = generate(&format!("{a}{b}")).unwrap();
    assert_eq!(code, generate(&format!("{b}{a}")).unwrap());
    assert_eq!(
        ["/// An a.", "/// Its b.", "/// The one.", "No doc", "unsafe"]
            .map(|words| code.matches(words).count()),
        [1, 2, 1, 0, 0]
    );
}

#[test]
fn what_is_deprecated_is_marked_in_each_of_its_forms() {
    let marks = |text| generate(text).unwrap().matches("#[deprecated]").count();
    assert_eq!(marks("@deprecated tuple T { s: string }"), 3);
    assert_eq!(marks("tuple T { @deprecated s: string }"), 3);
    assert_eq!(marks("enum T { @deprecated a: string, b }"), 3);
    assert!(!generate("tuple T { s: string }").unwrap().contains("deprecated"));
}

#[test]
fn output_grows_linearly_within_its_budget() {
    let fields: String = ["u32", "string", "f64?", "list<u16>"]
        .iter()
        .cycle()
        .zip(0..20)
        .map(|(ty, n)| format!("f{n}: {ty},"))
        .collect();
    let lines = |count: usize| {
        generate(&(0..count).map(|n| format!("tuple T{n} {{ {fields} }}")).collect::<String>())
            .unwrap()
            .lines()
            .count()
    };
    let (one, many) = (lines(1), lines(20));
    let files = ["schemas/market.tw", "schemas/common.tw"];
    let written: usize =
        files.map(|file| std::fs::read_to_string(file).unwrap().lines().count()).iter().sum();
    let generated = Config::new().serde(true).generate(files).unwrap().lines().count();
    assert!(generated <= 8 * written, "{generated} lines from {written}");
    assert!(one <= 100 && many <= 20 * one, "{one} and {many} lines");
}

#[test]
fn a_deep_namespace_is_no_trouble() {
    let code = generate(&format!("tuple {}T {{}}", "a.".repeat(500))).unwrap();
    assert_eq!(code.matches("pub mod a {").count(), 500);
}

#[test]
fn enums_get_their_names_only_on_request() {
    assert_eq!(State::ALL.map(|state| state.to_string()), ["open", "sold out", "ALL"]);
    assert_eq!("sold out".parse::<State>().unwrap(), State::SoldOut);
    assert_fails(
        "Open\n".parse::<State>(),
        ErrorKind::Value,
        r#"such as `open`, found `"Open\n"`"#,
    );
    assert!(!generate("enum E { a }").unwrap().contains("names!"));
}

#[test]
fn attributes_and_extern_paths_reach_the_compiled_types() {
    let size = Size { width: 1, height: 2 };
    assert!(Size::default() < size);
    assert_eq!(serde_json::to_string(&size).unwrap(), r#"{"width":1,"h":2}"#);
    let blob = Drawing { at: kinds::Point { x: 3, y: 4 }, ..Drawing::default() }.pack().unwrap();
    let point: kinds::PointView<'_> = Drawing::view(&blob).unwrap().at();
    assert_eq!(point.y(), 4);
    let stroke = Stroke::Level(kinds::Level::On(5));
    assert_eq!(Stroke::from(Stroke::view(&stroke.pack().unwrap()).unwrap()), stroke);
}

#[test]
fn an_option_names_a_namespace_a_type_or_a_member_and_must_match() {
    let files =
        folder([("a.tw", "tuple a.T { x: u8, y: a.b.U } enum a.b.U { x } tuple ab.V { x: u8 }")]);
    let generate =
        |config: Config| config.generate([files.path()]).map_err(|error| error.to_string());
    let marks = |config| generate(config).map(|code| code.matches("#[mark]").count());
    for (what, types, fields) in [(".", 3, 4), ("a", 2, 3), (".a.b", 1, 1), ("a.T", 1, 2)] {
        assert_eq!(marks(Config::new().type_attribute(what, "#[mark]")), Ok(types), "{what}");
        assert_eq!(marks(Config::new().field_attribute(what, "#[mark]")), Ok(fields), "{what}");
    }
    for what in ["a.T:x", "a.T.x"] {
        assert_eq!(marks(Config::new().field_attribute(what, "#[mark]")), Ok(1));
    }
    let code = generate(Config::new().extern_path("a", "::x").extern_path("a.T", "::Y")).unwrap();
    assert!(code.contains("is_version::<::x::b::U>") && code.contains("is_version::<::Y>"));
    assert!(!code.contains("pub mod a "));
    for (config, words) in [
        (Config::new().type_attribute("a.U", ""), "type_attribute of `a.U`: no type has"),
        (Config::new().type_attribute("a.T:x", ""), "found a member"),
        (Config::new().field_attribute("a.T:z", ""), "`a.T` has no `z`"),
        (Config::new().extern_path("b", "::b"), "extern_path of `b`"),
    ] {
        assert!(generate(config).unwrap_err().contains(words), "{words}");
    }
}

#[test]
fn members_that_meet_in_rust_get_names_of_their_own_in_any_order() {
    let mut fields = [
        (r#""+1""#, "plus_1"),
        (r#""-1""#, "minus_1"),
        (r#""@id""#, "at_id"),
        ("id", "id"),
        ("e", "e"),
        ("E", "e_upper"),
        ("userId", "user_id_mixed"),
        ("user_id", "user_id"),
        (r#""@alone""#, "alone"),
    ];
    for _ in 0..2 {
        fields.reverse();
        let typed = || (1..).zip(fields).map(|(scale, names)| (names, format!("9, {scale}>")));
        let members: String =
            typed().map(|((name, _), ty)| format!("{name}: decimal<{ty},")).collect();
        let files = folder([("a.tw", format!("tuple T {{ {members} }}"))]);
        let code = Config::new().generate([files.path()]).unwrap();
        for ((_, rust), ty) in typed() {
            let is_field =
                |line: &str| line.contains(&format!("pub {rust}:")) && line.contains(&ty);
            assert!(code.lines().any(is_field), "{rust}\n{code}");
        }
    }
}
