//! Files, pipes and terminals.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use crate::harness::{ORDERS, Run, Scratch, assert_has};

const PACK: &str = "pack -s schemas -t market.Order";

fn names(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn a_failed_run_leaves_the_output_file_as_it_was() {
    let scratch = Scratch::new();
    // Enough good records that some have left the buffer.
    let input = scratch.text(ORDERS).repeat(1000) + "{";
    scratch.write("out/old.bin", "before");
    for name in ["old.bin", "new.bin"] {
        assert_eq!(
            scratch.pipe(&format!("{PACK} -o out/{name}"), &input).ends(1, &["record 3001"]),
            ""
        );
    }
    assert_eq!(names(&scratch, "out"), ["old.bin"]);
    assert_eq!(scratch.text("out/old.bin"), "before");
}

#[test]
fn an_output_file_keeps_its_mode_and_its_links_and_may_be_the_input() {
    let scratch = Scratch::new();
    scratch.write("real/data", scratch.read(ORDERS));
    fs::set_permissions(scratch.path("real/data"), Permissions::from_mode(0o640)).unwrap();
    symlink("real/data", scratch.path("link")).unwrap();
    scratch.run(&format!("{PACK} link -o link")).bytes();
    assert_eq!(scratch.read("real/data"), scratch.orders(""));
    assert_eq!(
        fs::metadata(scratch.path("real/data")).unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert!(scratch.path("link").is_symlink());
}

#[test]
fn a_dash_and_a_descriptor_are_written_in_place() {
    let scratch = Scratch::new();
    for output in ["-", "/dev/stdout"] {
        assert_eq!(scratch.orders(&format!("-o {output}")), scratch.orders(""));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_that_names_the_output() {
    let scratch = Scratch::new();
    for copies in [1, 2000] {
        let mut command = scratch.command("unpack -s schemas");
        command.stdout(fs::File::options().write(true).open("/dev/full").unwrap());
        let run = Run::of(&mut command, &scratch.orders("").repeat(copies));
        run.ends(1, &["error: cannot write to standard output: no space left on device\n"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn help_that_cannot_be_written_is_an_error() {
    let scratch = Scratch::new();
    for line in ["--help", "--version", "pack -h", "help schema"] {
        let mut command = scratch.command(line);
        command.stdout(fs::File::options().write(true).open("/dev/full").unwrap());
        Run::of(&mut command, b"").ends(1, &["no space left on device"]);
    }
}

#[test]
fn an_output_that_names_a_folder_makes_no_file() {
    let scratch = Scratch::new();
    for output in ["nodir/", "nodir/."] {
        scratch.run(&format!("schema list -s schemas -o {output}")).ends(1, &["of a folder"]);
    }
    assert!(!scratch.path("nodir").exists());
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let scratch = Scratch::new();
    scratch
        .write("many.jsonl", scratch.text(ORDERS).repeat(2000))
        .write("many.bin", scratch.orders("").repeat(2000));
    scratch.write("other.tw", "tuple Other {}").write("cut.bin", &scratch.orders("")[..200]);
    let cases = [
        (&format!("{PACK} many.jsonl")[..], 0),
        ("unpack -s schemas many.bin", 0),
        ("inspect -s schemas many.bin", 0),
        ("get -s schemas id many.bin", 0),
        ("schema list -s schemas", 0),
        ("completions bash", 0),
        ("schema diff schemas other.tw", 3),
        // The fault is found before the closed pipe is.
        ("unpack -s schemas cut.bin", 1),
    ];
    for (line, status) in cases {
        // A socket that is shut down stays so, even in a child that another test forks meanwhile.
        let (ours, theirs) = std::os::unix::net::UnixStream::pair().unwrap();
        theirs.shutdown(std::net::Shutdown::Write).unwrap();
        let run = Run::of(scratch.command(line).stdout(std::os::fd::OwnedFd::from(theirs)), b"");
        assert_eq!((run.status, run.stderr.is_empty()), (Some(status), status != 1), "{line}");
        drop(ours);
    }
}

#[test]
fn each_record_comes_out_before_the_next_goes_in() {
    let scratch = Scratch::new();
    let mut pack = scratch.command(PACK).spawn().unwrap();
    let mut unpack =
        scratch.command("unpack -s schemas").stdin(pack.stdout.take().unwrap()).spawn().unwrap();
    let mut input = pack.stdin.take().unwrap();
    let mut lines = BufReader::new(unpack.stdout.take().unwrap()).lines();
    for order in scratch.text(ORDERS).lines() {
        writeln!(input, "{order}").unwrap();
        assert_eq!(lines.next().unwrap().unwrap(), order);
    }
    drop(input);
    assert!(pack.wait().unwrap().success() && unpack.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_stream() {
    let scratch = Scratch::new();
    scratch.write("t.tw", "tuple T { text: string }");
    let record = format!("{{\"text\":\"{}\"}}\n", "x".repeat(4000));
    let mut pack = scratch.command("pack -s t.tw -t T").spawn().unwrap();
    let mut unpack =
        scratch.command("unpack -s t.tw").stdin(pack.stdout.take().unwrap()).spawn().unwrap();
    let (mut input, mut output) = (pack.stdin.take().unwrap(), unpack.stdout.take().unwrap());
    let (records, len) = (12_000, record.len());
    std::thread::scope(|scope| {
        scope.spawn(|| (0..records).for_each(|_| input.write_all(record.as_bytes()).unwrap()));
        let mut back = vec![0; len];
        (0..records).for_each(|_| output.read_exact(&mut back).unwrap());
    });
    // Both have passed 48 MB, and are waiting for more.
    for child in [&pack, &unpack] {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        assert!(peak.trim_end_matches("kB").trim().parse::<u32>().unwrap() < 32 << 10, "{peak}");
    }
    drop(input);
    assert!(pack.wait().unwrap().success() && unpack.wait().unwrap().success());
}

/// Returns the two ends of a new terminal: the screen's and the program's.
fn terminal() -> (fs::File, Stdio) {
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let program =
        rustix::fs::open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())
            .unwrap();
    (screen.into(), program.into())
}

#[test]
fn blobs_go_neither_to_nor_from_a_terminal() {
    let scratch = Scratch::new();
    for line in [PACK, "fold -s schemas --from Order --to Routed --field payload=Detail"] {
        let (_screen, program) = terminal();
        Run::of(scratch.command(line).stdout(program), b"")
            .ends(2, &["blobs are not written to a terminal", "-o FILE"]);
    }
    let (_screen, program) = terminal();
    let output = scratch.command("unpack").stdin(program).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["blobs can't be read from a terminal"]);
}

#[test]
fn json_cannot_drive_a_terminal() {
    let scratch = Scratch::new();
    let row = "{\"s\":\"a\\u009b31m\\u202eb\\u007f\"}";
    let blob =
        scratch.write("s.tw", "tuple S { s: string }").pipe("pack -s s.tw -t S", row).bytes();
    let (screen, program) = terminal();
    let mut command = scratch.command("unpack -s s.tw");
    Run::of(command.stdout(program), &blob).bytes();
    assert_eq!(BufReader::new(screen).lines().next().unwrap().unwrap(), row);
    assert_has(&scratch.pipe("unpack -s s.tw", &blob).text(), &["a\u{9b}31m\u{202e}b"]);
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let scratch = Scratch::new();
    for (no_color, expected) in [("", true), ("1", false)] {
        let (screen, program) = terminal();
        let mut command = scratch.command("inspect");
        command.env("TERM", "xterm").env("NO_COLOR", no_color).stdout(program);
        Run::of(&mut command, &scratch.orders("")).bytes();
        let line = BufReader::new(screen).lines().next().unwrap().unwrap();
        assert_eq!(line.contains('\x1b'), expected, "{line}");
    }
}

#[test]
fn a_long_run_on_a_file_shows_its_progress_on_a_terminal() {
    let scratch = Scratch::new();
    scratch.write("many.bin", scratch.orders("").repeat(10_000));
    let (mut screen, program) = terminal();
    let mut command = scratch.command("unpack -s schemas many.bin");
    let mut child = command.env("TERM", "xterm").stderr(program).spawn().unwrap();
    drop(command);
    let shown = std::thread::spawn(move || {
        let mut shown = Vec::new();
        // A terminal whose program has gone reports an error, not an end.
        let _ = screen.read_to_end(&mut shown);
        shown
    });
    // The run is long because its reader stalls, for longer than the bar waits. More is harmless.
    let mut output = child.stdout.take().unwrap();
    output.read_exact(&mut [0]).unwrap();
    std::thread::sleep(std::time::Duration::from_millis(600));
    std::io::copy(&mut output, &mut std::io::sink()).unwrap();
    assert!(child.wait().unwrap().success());
    assert_has(&String::from_utf8_lossy(&shown.join().unwrap()), &[" MiB", " left"]);
}
