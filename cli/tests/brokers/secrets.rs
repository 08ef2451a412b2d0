//! Credentials, and a broker that is not there.

use std::fs;
use std::net::TcpListener;

use rustix::process::Signal;
use tuplewire_testkit::{Kind, PASSWORD, Site, USER};

use crate::process::{Process, lines, row};

pub fn credentials_come_from_a_file_or_the_environment_and_are_never_shown(site: &mut Site) {
    let secure = site.secure();
    let folder = secure.certificates.display();
    let settings = format!(
        "user = {USER}\ntls.ca = {folder}/ca.pem\ntls.cert = {folder}/client.pem\ntls.key = {folder}/client.key\n"
    );
    fs::write(site.path("settings"), settings).unwrap();
    let variable = if site.kind() == Kind::Nats {
        "TUPLEWIRE_NATS_PASSWORD"
    } else {
        "TUPLEWIRE_KAFKA_PASSWORD"
    };
    let (address, topic, rows) = (&secure.address, site.name("in"), lines(&[row(1)]));
    let common = format!("-v --bus {address} --settings settings --topic {topic}");
    let commands = [
        format!("pub {common} -s row.tw -t Row"),
        format!("sub {common} --until-idle 0"),
        format!(
            "bridge -v --from {address} --from-settings settings --from-topic {topic} --to local.db --to-topic t --group {topic} --until-idle 0"
        ),
    ];
    for (password, status, words) in [(PASSWORD, 0, &[][..]), ("hunter2", 1, &["uth"])] {
        for command in &commands {
            let mut process = Process::with_env(site, command, &[(variable, password)]);
            let output = process.feed(&rows).ends(status, words);
            assert!(!process.log().contains(password), "{}", process.log());
            assert_eq!(output, if status == 0 && command.starts_with("sub") { &rows } else { "" });
        }
    }
    // The bridge brought the schema along.
    assert_eq!(Process::start(site, "sub --bus local.db --topic t --count 1").ends(0, &[]), rows);

    let mut process = Process::start(
        site,
        &format!("sub --topic t --bus {}", address.replace("://", "://app:hunter2@")),
    );
    process.ends(2, &["settings"]);
    assert!(!process.log().contains("hunter2"));
}

pub fn a_stop_during_an_outage_ends_with_an_error(site: &mut Site) {
    // A host that hangs up on every client.
    let broken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!(
        "{}://{}",
        site.address().split_once("://").unwrap().0,
        broken.local_addr().unwrap()
    );
    std::thread::spawn(move || broken.incoming().for_each(drop));
    fs::write(site.path("settings"), "timeout.ms = 300").unwrap();
    let publish = |bus: &str, flags| {
        Process::start(
            site,
            &format!("pub --bus {bus} --settings settings --topic t -s row.tw -t Row {flags}"),
        )
    };
    publish(&address, "--give-up-after 0.5").feed(row(1)).ends(1, &["0 rows"]);

    publish("local.db", "").feed(row(1)).ends(0, &[]);
    let flags = "--from local.db --from-topic t --to-topic t --to-settings settings --group g --shutdown-timeout 0.2";
    let mut bridge = Process::start(site, &format!("bridge {flags} --to {address}"));
    bridge.wait_until("it retries", |bridge| bridge.log().contains("retrying"));
    bridge.signal(Signal::TERM).ends(1, &["in=1 out=0", "1 messages unfinished"]);
    assert_eq!(
        Process::start(site, "sub --bus local.db --topic t --group g --count 1").ends(0, &[]),
        lines(&[row(1)])
    );
}
