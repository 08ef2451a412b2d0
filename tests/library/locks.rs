//! Lock files in both formats, and the check of the current schemas against one.

use tuplewire::Compatibility::{Backward, Forward, Full};
use tuplewire::{Blob, Compatibility, Lock, Registry, Schema};

use crate::support::{folder, pack, schema};

const FIRST_FORMAT: &str = include_str!("../golden/release-1/release.lock");

/// Locks every type of each text.
fn lock_of<T: AsRef<str>>(texts: impl IntoIterator<Item = T>) -> Lock {
    let mut lock = Lock::new();
    for text in texts {
        for schema in Registry::from_text(text.as_ref()).unwrap().schemas().unwrap() {
            lock.insert(&schema);
            assert!(!lock.insert(&schema));
        }
    }
    lock
}

fn reread(lock: &Lock) -> Lock {
    let again = Lock::from_text("x.lock", &lock.to_string()).unwrap();
    assert!(again.schemas().eq(lock.schemas()) && again.to_string() == lock.to_string());
    again
}

#[test]
fn a_lock_file_keeps_old_blobs_readable() {
    let (old, new) =
        ("tuple T { \"a // b\": P } tuple P { x: u8, me: list<T> }", "tuple T { a: u16 }");
    let files = folder([("t.tw", new.into()), ("schemas.lock", lock_of([old, new]).to_string())]);
    let registry = Registry::load([files.path(), &files.path().join("schemas.lock")]).unwrap();
    assert_eq!(registry.schema("T").unwrap(), schema(new));
    let blob = pack(&schema(old), r#"{"a // b":{"x":1,"me":[]}}"#);
    assert_eq!(registry.schema_of(Blob::parse(&blob).unwrap()).unwrap(), schema(old));
}

#[test]
fn a_type_that_is_only_reached_is_no_version() {
    let mut lock = Lock::new();
    lock.insert(&schema("tuple T { p: P } tuple P { x: u8 = 1 }"));
    let again = reread(&lock);
    let [only] = again.schemas().collect::<Vec<_>>()[..] else { panic!("{again}") };
    assert!(only.annotated().unwrap().contains("x:u8=1"));
}

#[test]
fn the_hashes_are_those_that_the_format_describes() {
    let short = |bytes: &[u8]| blake3::hash(bytes).to_hex()[..16].to_owned();
    let (own, inner) = ("tuple T{p:P}", "tuple P{x:u8=1}");
    let inner_hash = blake3::hash(format!("{inner}\nP").as_bytes());
    let edition = short(&[own.as_bytes(), b"\n", inner_hash.as_bytes(), b"T"].concat());
    let (text, inner_edition) = (format!("{own} {inner}"), &inner_hash.to_hex()[..16]);
    let line =
        format!("\n{} ={edition} #{} P={inner_edition}\n", schema(&text), short(own.as_bytes()));
    assert!(lock_of([text]).to_string().contains(&line), "{line}");
}

#[test]
fn a_change_adds_its_declaration_and_a_short_line_for_each_version() {
    let fields = |count| (0..count).map(|n| format!("some_field_{n}: string,")).collect::<String>();
    let users: String =
        (0..100).map(|n| format!("tuple M{n} {{ e: Envelope, {} }}", fields(30))).collect();
    let text = |count| format!("tuple Envelope {{ {} }} {users}", fields(count));
    let [one, two] =
        [1, 2].map(|versions| reread(&lock_of((700..).take(versions).map(text))).to_string());
    assert!(
        two.len() - one.len() < fields(701).len() + 101 * 100,
        "{} and {}",
        one.len(),
        two.len()
    );
    assert!(one.lines().all(|line| two.contains(line)));
    assert!(two.lines().skip(2).filter(|line| !line.is_empty()).is_sorted());
}

#[test]
fn a_lock_file_survives_a_merge_of_either_format() {
    let (a, b) = ("tuple T { a: u8 }", "tuple T { @was(a) b: u8 }");
    let mut retired = lock_of([a, b]);
    assert!(retired.retire(&schema(a)) && !retired.retire(&schema(a)));
    let mut expected = Lock::from_text("x.lock", FIRST_FORMAT).unwrap();
    assert!(
        expected.insert(&schema(a)) && expected.insert(&schema(b)) && expected.retire(&schema(a))
    );

    let parts = [FIRST_FORMAT.into(), lock_of([b]).to_string(), retired.to_string()];
    for parts in [parts.concat(), parts.iter().rev().cloned().collect()] {
        let merged = format!("\u{FEFF}{parts}").replace('\n', "\r\n");
        assert_eq!(Lock::from_text("x.lock", &merged).unwrap().to_string(), expected.to_string());
    }
}

#[test]
fn format_1_holds_the_editions_without_annotations() {
    let mut lock = Lock::from_text("x.lock", FIRST_FORMAT).unwrap();
    let released: Vec<Schema> = lock.schemas().cloned().collect();
    let current = Registry::load(["tests/golden/release-1"]).unwrap().schemas().unwrap();
    assert!(current.iter().all(|schema| !lock.insert(schema)));

    assert!(lock.insert(&schema("tuple T {}")));
    let upgraded = reread(&lock);
    assert!(released.iter().all(|schema| upgraded.contains(schema)));
}

#[test]
fn any_edit_of_a_line_is_noticed() {
    let old = "tuple T { p: P } tuple P { x: u8, t: T? }";
    let mut lock = lock_of([old, "@was(S) tuple T { p: P = {} } tuple P { @was(x) y: u8 = 1 }"]);
    lock.retire(&schema(old));
    let text = reread(&lock).to_string();
    let start = text.find("\n\n").unwrap();
    for (at, old) in text.char_indices().skip(start).filter(|(_, c)| !c.is_whitespace()) {
        let edited =
            format!("{}{}{}", &text[..at], if old == '0' { '1' } else { '0' }, &text[at + 1..]);
        assert!(Lock::from_text("x.lock", &edited).is_err(), "{edited}");
    }
    for line in text[start..].lines().filter(|line| !line.is_empty() && !line.ends_with("retired"))
    {
        assert!(Lock::from_text("x.lock", &text.replace(line, "")).is_err(), "{line}");
    }
}

#[test]
fn a_damaged_lock_file_is_named_with_its_line() {
    let text = lock_of(["tuple T { a: u8 }"]).to_string();
    let old = format!("// tuplewire lock 1\n\n\n{} tuple T{{a:u8}}\n", schema("tuple T { a: u8 }"));
    for (edited, words) in [
        (text.replace("a:u8", "a:u16"), "x.lock:4:1: the line says"),
        (old.replace("a:u8", "a:u16"), "x.lock:4:1: the line says"),
        (old.replace("a:u8", "a:u9"), "x.lock:4:30: unknown type"),
        (text.replace("\n\n", "\n<<<<<<< ours\n"), "x.lock:3:1: found a merge conflict"),
        (text.replace("lock 2", "lock 3"), "expected lock file version 1 or 2, found 3"),
        (text.clone() + "// tuplewire lock 3\n", "found 3"),
        ("tuple T {}".into(), "expected a lock file"),
    ] {
        let error = Lock::from_text("x.lock", &edited).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

fn breaches(lock: &Lock, current: &str, required: Compatibility) -> Vec<String> {
    let found = reread(lock).check(&Registry::from_text(current).unwrap(), required).unwrap();
    found.iter().map(ToString::to_string).collect()
}

#[test]
fn each_change_has_its_verdicts_and_its_remedy() {
    const T: &str = "tuple T { a: u8, b: u8? }";
    const E: &str = "enum E { a, b }";
    const OPEN: &str = "enum E { a, @other b }";
    // The remedy for `backward` and for `forward`, or nothing if that holds.
    for (locked, current, backward, forward) in [
        (T, "tuple T { b: u8?, a: u8, c: u8? }", "", ""),
        (T, "tuple T { a: u8, b: u8?, c: u8 = 0 }", "", ""),
        (T, "tuple T { a: u8, b: u8?, c: u8 }", "give it a default", ""),
        (T, "@removed(b) tuple T { a: u8 }", "", ""),
        (T, "@removed(a) tuple T { b: u8? }", "", "consumers first"),
        (T, "tuple T { a: u8 }", "`@removed`", "`@removed`"),
        (T, "tuple T { a: u8, c: u8? }", "`@was`", "`@was`"),
        (T, "tuple T { a: u8, @was(b) c: u8? }", "", "consumers first"),
        (T, "tuple T { @was(a) b: u8? }", "`@removed`", "`@removed`"),
        (T, "tuple T { a: u16, b: u8? }", "", "consumers first"),
        (T, "tuple T { a: u8, b: u8 }", "keep the old type", ""),
        (T, "tuple U { a: u8, b: u8? }", "`@was`", "`@was`"),
        (T, "namespace n; tuple T { a: u8, b: u8? }", "`@was`", "`@was`"),
        (T, "@was(T) tuple U { a: u8, b: u8? }", "", "consumers first"),
        (T, "@was(T) tuple U {} @was(T) tuple V {}", "both `U` and `V`", "both `U` and `V`"),
        (E, "enum E { a, b, c }", "", "`@other`"),
        (OPEN, "enum E { a, b, c }", "", ""),
        (E, "@removed(b) enum E { a }", "`@other`", ""),
        (E, "@removed(b) enum E { @other a }", "", ""),
        (E, "enum E { @other a }", "`@was`", "`@was`"),
        (OPEN, "enum E { @was(a) c, b }", "", "consumers first"),
    ] {
        let lock = lock_of([locked]);
        for (required, remedy) in [(Backward, backward), (Forward, forward)] {
            let found = breaches(&lock, current, required).concat();
            assert!(
                found.is_empty() == remedy.is_empty() && found.contains(remedy),
                "{current}, {required:?}: {found}"
            );
        }
        assert_eq!(
            breaches(&lock, current, Full).is_empty(),
            backward.is_empty() && forward.is_empty()
        );
    }
}

#[test]
fn an_undeclared_rename_is_found_behind_an_optional_that_became_required() {
    let mut lock = Lock::new();
    lock.insert(&schema("tuple T { p: P? } tuple P { a: u8? }"));
    let found = breaches(&lock, "tuple T { p: P } tuple P { b: u8? }", Forward);
    assert!(found.len() == 1 && found[0].contains("T.p.a: this locked field is gone"), "{found:?}");
}

#[test]
fn forward_holds_for_each_set_of_annotations_until_the_version_is_retired() {
    let (closed, open, current) =
        ("enum T { a, b }", "enum T { a, @other b }", "enum T { a, @other b, c }");
    assert!(breaches(&lock_of([open]), current, Forward).is_empty());
    let mut lock = lock_of([open, closed]);
    assert_eq!(lock.schemas().count(), 1);
    let found = breaches(&lock, current, Forward);
    assert!(
        found.len() == 1 && found[0].starts_with(&format!("{}: T.c: ", schema(open))),
        "{found:?}"
    );

    lock.retire(&schema(open));
    assert!(breaches(&lock, current, Full).is_empty() && reread(&lock).contains(&schema(open)));
    // After a rollback it binds again.
    assert!(lock.insert(&schema(open)) && !breaches(&lock, current, Full).is_empty());
}

/// Asserts the verdict of every mode that has no other objection: a breach with `words`, or none.
#[track_caller]
fn assert_meaning(lock: &Lock, current: &str, words: &str) {
    let found = breaches(lock, current, Backward).concat();
    assert!(found.is_empty() == words.is_empty() && found.contains(words), "{current}: {found}");
    for required in [Forward, Full] {
        assert!(breaches(lock, current, required).concat().contains(words), "{current}");
    }
}

#[test]
fn a_former_or_removed_name_passes_to_no_other_member() {
    const RENAMED: [&str; 2] = ["tuple T { a: u8 }", "tuple T { @was(a) b: u8 = 0 }"];
    const REMOVED: [&str; 2] = ["tuple T { a: u8? }", "@removed(a) tuple T {}"];
    const VARIANT: [&str; 2] = ["enum T { a, @other z }", "enum T { @was(a) b, @other z }"];
    const GONE: [&str; 2] = ["enum T { a, @other z }", "@removed(a) enum T { @other z }"];
    let (former, removed) = ("T.a: `a` is a former name of `b`", "T.a: `a` is a removed name");
    for (released, current, words) in [
        (RENAMED, "tuple T { b: u8 = 0, a: u8 = 0 }", former),
        (RENAMED, "tuple T { b: u8 = 0, @was(a) c: u8 = 0 }", former),
        (RENAMED, "@removed(b) tuple T { a: u8 = 0, c: u8? }", former),
        (RENAMED, "@removed(a) tuple T { b: u8 = 0 }", former),
        (RENAMED, "@was(T) tuple U { b: u8 = 0, a: u8 = 0 }", "U.a: `a` is a former name"),
        (RENAMED, "tuple T { @was(b) a: u8 = 0, c: u8? }", ""),
        (RENAMED, "tuple T { @was(a, b) c: u8 = 0 }", ""),
        (RENAMED, "@removed(a, b) tuple T {}", ""),
        (REMOVED, "tuple T { a: u8?, c: u8? }", removed),
        (REMOVED, "tuple T { @was(a) c: u8? }", removed),
        (REMOVED, REMOVED[0], ""),
        (VARIANT, "enum T { b, a, @other z }", former),
        (VARIANT, "enum T { @was(b) a, c, @other z }", ""),
        (GONE, "enum T { c, a, @other z }", removed),
        (GONE, GONE[0], ""),
    ] {
        assert_meaning(&lock_of(released), current, words);
    }
}

#[test]
fn a_name_stays_spent_after_its_versions_are_retired_unless_they_were_rolled_back() {
    let released = ["tuple T { a: u8? }", "@removed(a) tuple T {}", "tuple T { b: u8? }"];
    let mut lock = lock_of(released);
    released[..2].iter().for_each(|text| assert!(lock.retire(&schema(text))));
    assert_meaning(&lock, "tuple T { b: u8?, a: string? }", "`a` is a removed name");

    let mut lock = lock_of(&released[..2]);
    lock.retire(&schema(released[1]));
    assert_meaning(&lock, "tuple T { a: u8?, b: u8? }", "");
}

#[test]
fn a_type_that_is_only_reached_keeps_its_names_too() {
    let mut lock = Lock::new();
    lock.insert(&schema("tuple T { p: list<P> } @removed(a) tuple P {}"));
    assert_meaning(&lock, "tuple T { p: list<P> } tuple P { a: u8? }", "P.a: `a` is a removed");
}

#[test]
fn a_default_cannot_change_while_a_version_lacks_its_field() {
    let text = |field: &str, types: &str| format!("tuple T {{ n: u8, {field} }} {types}");
    let (p, e) = ("tuple P { x: u8 = 1 }", "enum E { a, b }");
    for (old, old_types, new, new_types, words) in [
        ("c: string = \"EUR\"", "", "c: string = \"USD\"", "", "from \"EUR\" to \"USD\""),
        ("c: u8?", "", "c: u8? = 0", "", "from null to 0"),
        ("c: u8? = 0", "", "c: u8?", "", "from 0 to null"),
        ("c: u8 = 1", "", "@was(c) d: u16 = 2", "", "T.d: this version lacks the field"),
        ("c: f32 = 0", "", "c: f64 = -0.0", "", "from 0 to -0.0"),
        ("c: E = a", e, "c: E = b", e, "from a to b"),
        ("c: P = {}", p, "c: P = {}", "tuple P { x: u8 = 2 }", "T.c: this version lacks"),
        ("c: P = {}", p, "c: P = {}", "tuple P { x: u16 = 2 }", "T.c: this version lacks"),
        ("c: u8?", "", "c: u8? = null", "", ""),
        ("c: u8 = 1", "", "c: f32? = 1.0", "", ""),
        ("c: f32 = 0.1", "", "c: f64 = 0.1", "", ""),
        ("c: decimal<4,1> = 1.5", "", "c: decimal<9,3> = \"1.500\"", "", ""),
        ("c: list<u8> = []", "", "c: list<u16> = []", "", ""),
        ("c: E = a", e, "c: E = z", "enum E { b, @was(a) z }", ""),
        ("c: P = {}", p, "c: P = {}", "tuple P { y: u8 = 7, @was(x) z: u16 = 1 }", ""),
    ] {
        let (first, current) = (text("", old_types), text(new, new_types));
        let mut lock = lock_of([&first, &text(old, old_types)]);
        assert_meaning(&lock, &current, words);
        lock.retire(&schema(&first));
        assert_meaning(&lock, &current, "");
    }
}

#[test]
fn other_cannot_move_while_a_stored_variant_becomes_it() {
    let released = ["enum T { a, b, @other z }", "@removed(a) enum T { b, @other z }"];
    let (mut lock, moved) = (lock_of(released), "@removed(a) enum T { @other b, z }");
    assert_meaning(&lock, moved, "T.b: a variant of this version was read as `z`");
    assert_meaning(&lock, "@removed(a) enum T { b, @was(z) @other y }", "");
    lock.retire(&schema(released[0]));
    assert_meaning(&lock, moved, "");
}

#[test]
fn a_rename_that_was_announced_holds_in_both_directions() {
    for [plain, announced, renamed] in [
        ["tuple T { a: u8? }", "tuple T { @was(b) a: u8? }", "tuple T { @was(a) b: u8? }"],
        [
            "enum T { a, @other z }",
            "enum T { @was(b) a, @other z }",
            "enum T { @was(a) b, @other z }",
        ],
        ["tuple T {}", "@was(U) tuple T {}", "@was(T) tuple U {}"],
    ] {
        assert_eq!(breaches(&lock_of([announced]), renamed, Full), [""; 0]);

        let mut lock = lock_of([plain, announced]);
        assert!(breaches(&lock, renamed, Forward).concat().contains("would lose"));
        assert!(!lock.retire_other_annotations(&schema(&format!("@deprecated {plain}"))));
        assert!(lock.retire_other_annotations(&schema(announced)));
        assert_eq!(breaches(&lock, renamed, Full), [""; 0]);
    }
}

#[test]
fn the_current_version_may_not_be_retired() {
    let (text, mut lock) = ("tuple T {}", lock_of(["tuple T {}"]));
    lock.retire(&schema(text));
    assert_meaning(&lock, text, "the current one, but it is retired");
    assert!(lock.reinstate(&schema(text)));
    assert_meaning(&lock, text, "");
}
