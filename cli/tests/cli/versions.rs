//! Schemas that change: mismatches, `schema diff`, lock files and `--migrate`.

use crate::harness::{Scratch, assert_has};

const V1: &str = "namespace app;\ntuple Event { id: u32, who: User }\ntuple User { name: string }\ntuple Same {}";
const V2: &str = "namespace app;\ntuple Event { id: u32, who: User }\ntuple User { name: string, email: string? }\ntuple Same {}";
const OLD_VALUE: &str = "{\"id\":7,\"who\":{\"name\":\"ada\"}}\n";
const NEW_VALUE: &str = "{\"id\":7,\"who\":{\"name\":\"ada\",\"email\":null}}\n";

fn two_versions() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("v1.tw", V1).write("v2.tw", V2).write("wide.tw", V1.replace("u32", "u64"));
    scratch
}

fn pack(scratch: &Scratch, schema: &str, flags: &str) -> Vec<u8> {
    scratch.pipe(&format!("pack -s {schema} -t Event {flags}"), OLD_VALUE).bytes()
}

fn version(scratch: &Scratch, schema: &str) -> String {
    format!(
        "app.Event@{}",
        scratch.run(&format!("schema fingerprint -s {schema} -t Event")).text().trim_end()
    )
}

#[test]
fn a_mismatch_names_the_fields_if_the_sender_is_known() {
    let scratch = two_versions();
    let (old, new) = (version(&scratch, "v1.tw"), version(&scratch, "v2.tw"));
    let run = scratch.pipe("unpack -s v2.tw -t Event", pack(&scratch, "v1.tw", ""));
    assert_eq!(
        run.ends(3, &[&new, &old["app.Event@".len()..], "load its schema files", "`-s PATH`"]),
        ""
    );

    for command in ["unpack -s v2.tw -t Event", "get -s v2.tw -t Event id"] {
        let run = scratch.pipe(command, pack(&scratch, "v1.tw", "--embed-schema"));
        let fields = "app.Event.who.email: expected string?, found absent";
        assert_eq!(run.ends(3, &[&new, &old, fields, "hint: `unpack --migrate` converts"]), "");
    }
}

#[test]
fn a_rolling_upgrade_works_in_both_orders() {
    let scratch = two_versions();
    for flags in ["--embed-schema", "--embed-schema --batch 4 --checksum"] {
        let old = pack(&scratch, "v1.tw", flags);
        assert_eq!(scratch.pipe("unpack -s v2.tw -t Event --migrate", &old).text(), NEW_VALUE);

        let new = pack(&scratch, "v2.tw", flags);
        scratch.pipe("unpack -s v1.tw -t Event", &new).ends(3, &["--migrate --ignore-unknown"]);
        assert_eq!(
            scratch
                .pipe("unpack -s v1.tw -t Event --migrate", &new)
                .ends(3, &["app.Event.who.email"]),
            ""
        );
        assert_eq!(
            scratch.pipe("unpack -s v1.tw -t Event --migrate --ignore-unknown", &new).text(),
            OLD_VALUE
        );

        // With no `-t`, each blob goes to the current version of its own type.
        assert_eq!(
            scratch.pipe("unpack -s v2.tw --migrate", [old, new].concat()).text(),
            NEW_VALUE.repeat(2)
        );
    }
}

#[test]
fn a_migration_that_would_lose_data_or_has_no_sender_is_refused() {
    let scratch = two_versions();
    let migrate = "unpack -s v1.tw -t Event --migrate --ignore-unknown";
    scratch
        .pipe(migrate, pack(&scratch, "wide.tw", "--embed-schema"))
        .ends(3, &["record 1, ", "app.Event.id", "u64"]);
    scratch.pipe(migrate, pack(&scratch, "wide.tw", "")).ends(3, &["schema mismatch"]);
    scratch.run("unpack -s v1.tw --ignore-unknown").ends(2, &["--migrate"]);
}

#[test]
fn diff_shows_the_fields_and_the_ways_across() {
    let scratch = two_versions();
    assert_eq!(
        scratch
            .write("copy.tw", format!("// A comment.\n{V1}"))
            .run("schema diff v1.tw copy.tw")
            .text(),
        ""
    );
    assert_eq!(scratch.run("schema diff v1.tw v2.tw -t Same").text(), "");
    assert_eq!(
        scratch.run("schema diff v1.tw v2.tw -t Event").ends(3, &[]),
        format!(
            "changed {} -> {}\n  app.Event.who.email: absent -> string?\n  old to new: possible with --migrate\n  \
             new to old: possible with --migrate --ignore-unknown, which drops fields\n",
            version(&scratch, "v1.tw"),
            version(&scratch, "v2.tw"),
        )
    );
    let report = scratch.run("schema diff v1.tw wide.tw").ends(3, &[]);
    assert_has(
        &report,
        &["  app.Event.id: u32 -> u64\n", "  new to old: not possible\n    app.Event.id: "],
    );

    scratch
        .write("renamed.tw", V1.replace("Same", "Other"))
        .run("schema diff v1.tw renamed.tw -o report")
        .ends(3, &[]);
    assert_has(&scratch.text("report"), &["added app.Other@", "removed app.Same@"]);
    scratch
        .run("schema diff v1.tw renamed.tw -t Same")
        .ends(2, &["renamed.tw: unknown type `Same`"]);
}

#[test]
fn a_lock_file_notices_a_change_and_keeps_old_blobs_readable() {
    let scratch = two_versions();
    let check = "schema check -s app --lock app.lock";
    scratch.write("app/app.tw", V1).run(check).ends(2, &["app.lock: no such file", "--update"]);
    assert_eq!(scratch.run(&format!("{check} --update")).text().lines().count(), 3);
    assert_eq!(scratch.run(check).text(), "");
    let first = scratch.text("app.lock");

    let run = scratch.write("app/app.tw", V2).run(check);
    run.ends(
        3,
        &["app.User.email: absent -> string?", "app.Event.who.email", "old to new: possible"],
    );
    assert_eq!(scratch.text("app.lock"), first);

    let (old, new) = (version(&scratch, "v1.tw"), version(&scratch, "v2.tw"));
    assert_has(&scratch.run(&format!("{check} --update")).text(), &[&format!("locked {new}\n")]);
    assert_eq!(scratch.run(&format!("{check} --update")).text(), "");
    assert_eq!(scratch.run(check).text(), "");
    assert_has(&scratch.text("app.lock"), &first.lines().collect::<Vec<_>>());

    let blob = pack(&scratch, "v1.tw", "");
    assert_eq!(scratch.pipe("unpack -s app.lock", &blob).text(), OLD_VALUE);
    assert_eq!(scratch.pipe(&format!("unpack -s app.lock -t {old}"), &blob).text(), OLD_VALUE);
    assert_eq!(
        scratch.pipe("unpack -s app -s app.lock -t Event --migrate", &blob).text(),
        NEW_VALUE
    );
    scratch.pipe("unpack -s app.lock -t Event", &blob).ends(2, &["several versions", &old, &new]);
    assert_has(
        &scratch.run(&format!("schema diff app.lock app -t {old}")).ends(3, &[]),
        &[&format!("{old} -> {new}")],
    );
}

#[test]
fn new_and_removed_types_get_notes_and_a_bad_lock_file_is_kept() {
    let scratch = two_versions();
    scratch.run("schema check -s v1.tw --lock app.lock --update").bytes();
    let run = scratch
        .write("v1.tw", V1.replace("Same", "Other"))
        .run("schema check -s v1.tw --lock app.lock");
    run.ends(0, &["app.Other is not locked yet", "app.Same is locked, but no longer declared"]);

    let edited = scratch.text("app.lock").replace("id:u32", "id:u64");
    scratch
        .write("app.lock", &edited)
        .run("schema check -s v1.tw --lock app.lock --update")
        .ends(2, &["app.lock:"]);
    assert_eq!(scratch.text("app.lock"), edited);
    scratch.run("schema check -s v1.tw --lock v2.tw --update").ends(2, &["expected a lock file"]);
    assert_eq!(scratch.text("v2.tw"), V2);
}

#[test]
fn updates_of_one_lock_file_take_turns() {
    let scratch = Scratch::new();
    let start = |number| {
        scratch.write(&format!("c{number}.tw"), format!("tuple T{number} {{ n: u32 }}"));
        let line = format!("schema check -s c{number}.tw --lock race.lock --update");
        scratch.command(&line).spawn().unwrap()
    };
    for run in (0..20).map(start).collect::<Vec<_>>() {
        assert!(run.wait_with_output().unwrap().status.success());
    }
    assert_eq!(scratch.run("schema list -s race.lock").text().lines().count(), 20);
}
