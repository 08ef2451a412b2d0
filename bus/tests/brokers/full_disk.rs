//! A bus file on a file system that fills up: a small one, mounted where only this test sees it.

use std::io::Write;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use tuplewire_bus::{ErrorKind, Message, PublisherOptions};
use tuplewire_testkit::{PATIENCE, Site, eventually};

use crate::conformance::support::*;

const INSIDE: &str = "TUPLEWIRE_TEST_SMALL_DISK";

#[test]
fn a_full_disk_under_sqlite_is_an_outage() {
    if env::var_os(INSIDE).is_some() {
        return fill_and_free();
    }
    let mount = tempfile::tempdir().unwrap();
    let is_root = Command::new("id").arg("-u").output().unwrap().stdout == b"0\n";
    let output = Command::new("unshare")
        .args(if is_root { &["--mount"][..] } else { &["--mount", "--map-root-user"] })
        .args(["sh", "-c", r#"mount -t tmpfs -o size=16m tmpfs "$TMPDIR" && exec "$@""#, "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", "full_disk::a_full_disk_under_sqlite_is_an_outage"])
        .env("TMPDIR", mount.path())
        .env(INSIDE, "1")
        .output()
        .expect("`unshare`, from util-linux");
    let (stdout, stderr) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(stdout.contains("ok. 1 passed"), "this test needs a mount namespace\n{stdout}{stderr}");
}

fn fill_and_free() {
    let site = Site::sqlite();
    let (bus, route, _) = seeded(&site, 0);
    let offered: Vec<_> = (0..200).map(|number| format!("{number:>2000}")).collect();
    let mut ledger = ledger(offered.clone());
    let publisher = bus.publisher(&route.source, PublisherOptions::new()).unwrap();
    let send =
        |rows: &[String]| rows.iter().for_each(|row| publisher.send(Message::new(&**row)).unwrap());
    send(&offered[..100]);
    publisher.commit().unwrap();
    ledger.confirm(100);

    let mut filler = fs::File::create(site.path("filler")).unwrap();
    let error = loop {
        if let Err(error) = filler.write_all(&[0; 4096]) {
            break error;
        }
    };
    assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);

    let running = Running::start(pipeline(&bus, &route, member(&route).max_attempts(1)));
    send(&offered[100..]);
    let hasty = bus
        .publisher("other", PublisherOptions::new().give_up_after(Duration::from_secs(1)))
        .unwrap();
    hasty.send(Message::new(vec![0; 1 << 20])).unwrap();
    let error = hasty.commit().unwrap_err();
    assert!(
        error.kind() == ErrorKind::Unavailable && error.to_string().contains("full"),
        "{error}"
    );
    assert_eq!((publisher.stored_rows(), running.control.counts().sent()), (100, 0));
    ledger.check_positions(&site, &site, &route).unwrap();

    filler.set_len(0).unwrap();
    publisher.commit_within(PATIENCE).unwrap();
    ledger.confirm(100);
    eventually("the pipeline drains", || ledger.check_drained(&site, &site, &route).is_ok());
    assert_eq!(running.stop().unwrap().dead(), 0);
    assert!(texts(&site, &route.sink) == offered);
}
