//! The program as a whole: help, completions, colour, and input of the wrong kind.

use crate::harness::{ORDERS, Run, Scratch, assert_has};

/// Returns the commands that a help text lists.
fn commands(help: &str) -> Vec<&str> {
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).collect()
}

#[test]
fn every_command_has_help_with_examples() {
    let scratch = Scratch::new();
    let (mut pending, mut leaves) = (vec![String::new()], Vec::new());
    while let Some(command) = pending.pop() {
        let help = scratch.run(&format!("{command} --help")).text();
        pending.extend(commands(&help).iter().map(|name| format!("{command} {name}")));
        if commands(&help).is_empty() {
            assert_has(
                help.split_once("Examples:").expect(&command).1,
                &[&format!("tuplewire{command} ")],
            );
            leaves.push(command);
        }
    }
    assert!(leaves.contains(&" schema infer".to_owned()), "{leaves:?}");
}

#[test]
fn bad_usage_exits_with_2() {
    let scratch = Scratch::new();
    let cases = [
        ("", "Usage:"),
        ("unpak", "unpack"),
        ("pack -s schemas", "--type"),
        ("pack -t Order", "--schema"),
        ("unpack -t Order", "--schema"),
        ("pack -s schemas -t Order --batch 0", "--batch"),
        ("schema check -s schemas --update", "--lock"),
        ("unpack --max-body 1MB", "KiB, MiB or GiB"),
    ];
    for (line, word) in cases {
        assert_eq!(scratch.run(line).ends(2, &[word]), "");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_has(
            &Scratch::new().run(&format!("completions {shell}")).text(),
            &["tuplewire", "embed-schema"],
        );
    }
}

#[test]
fn colour_can_be_forced_and_is_otherwise_kept_out_of_pipes() {
    let scratch = Scratch::new();
    let blobs = scratch.orders("");
    let coloured = |variables: &[(&str, &str)]| {
        let run = Run::of(
            scratch.command("inspect -s schemas").envs(variables.iter().copied()),
            &blobs[..blobs.len() - 1],
        );
        (run.stdout.contains(&0x1b), run.stderr.contains('\x1b'))
    };
    assert_eq!(coloured(&[]), (false, false));
    assert_eq!(coloured(&[("CLICOLOR_FORCE", "1")]), (true, true));
    assert_eq!(coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]), (false, false));
}

#[test]
fn input_of_another_kind_is_named() {
    let scratch = Scratch::new();
    let cases: [(&[u8], &str); 10] = [
        (&scratch.read(ORDERS), "found JSON"),
        (b"\xef\xbb\xbf\r\n [", "found JSON"),
        (b"\xff\xfe{\0\"\0", "found JSON"),
        (b"Obj\x01\x04\x14avro.codec", "an Avro data file"),
        (b"\x1f\x8b\x08\0", "gzip"),
        (b"<?xml", "XML"),
        (&scratch.read("schemas/market.tw"), "a schema file"),
        (b"91QBAA", "base64"),
        (b"\xef\xbf\xbdT\x01\0", "converted as if they were text"),
        (b"\xff\xfe\x48\x22T\0\x01\0", "converted to UTF-16"),
    ];
    for (input, found) in cases {
        for command in ["unpack", "inspect", "get -s schemas id"] {
            assert_eq!(
                scratch
                    .pipe(command, input)
                    .ends(1, &["expected tuplewire blobs", found, "hint: "]),
                ""
            );
        }
    }
    for command in ["pack -s schemas -t Order", "schema infer -t T"] {
        scratch
            .pipe(command, scratch.orders(""))
            .ends(1, &["expected JSON, found tuplewire blobs"]);
        scratch.pipe(command, b"\x1f\x8b\x08\0").ends(1, &["gzip -dc"]);
    }
}

#[test]
fn files_that_cannot_be_opened_are_named_without_driving_the_terminal() {
    let scratch = Scratch::new();
    scratch.run("unpack 'a\x1b[2J.bin'").ends(1, &["error: cannot read a\\u{1b}[2J.bin: "]);
    scratch.run("unpack schemas").ends(1, &["cannot read schemas: "]);
    scratch.run("schema list -s schemas -o absent/list").ends(1, &["cannot write absent/list: "]);
}
