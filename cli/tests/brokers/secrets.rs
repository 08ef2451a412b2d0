//! Credentials, and a broker that is not there.

use std::fs;
use std::net::TcpListener;

use rustix::process::Signal;
use tuplewire_testkit::{Kind, PASSWORD, Site, USER, eventually};

use crate::operating::{publish, rows, run};
use crate::process::{Process, lines, row};
use crate::support::tls_settings;

pub fn credentials_come_from_a_file_or_the_environment_and_are_never_shown(site: &mut Site) {
    let secure = site.secure();
    let settings = format!("user = {USER}\n{}", tls_settings(&secure));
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

pub fn each_side_of_a_bridge_has_its_own_account(site: &mut Site) {
    // A secured NATS server has no other listener.
    let mut other = (site.kind() == Kind::Nats).then(Site::nats);
    let (sink, overheard) = other.as_mut().unwrap_or(site).proxy();
    let (secure, topic) = (site.secure(), site.name("in"));
    fs::write(site.path("tls"), tls_settings(&secure)).unwrap();
    let with_account = |line: &str, side: &str| {
        let prefix = format!("TUPLEWIRE_{side}{:?}", site.kind()).to_uppercase();
        let (user, password) = (format!("{prefix}_USER"), format!("{prefix}_PASSWORD"));
        Process::with_env(site, line, &[(&user, USER), (&password, PASSWORD)])
    };
    let source = &secure.address;
    let line = format!("pub --bus {source} --settings tls --topic {topic} -s row.tw -t Row");
    with_account(&line, "").feed(rows(0..2)).ends(0, &[]);

    let bridge = |sink: &str, to_flags: &str| {
        format!(
            "bridge --from {source} --from-settings tls --from-topic {topic} --to {sink} {to_flags} \
             --to-topic {topic}.out --group {topic} --until-idle 0 --shutdown-timeout 60"
        )
    };
    overheard.heard(PASSWORD);
    with_account(&bridge(&sink, ""), "").ends(2, &["two different addresses", "TUPLEWIRE_FROM_"]);
    with_account(&bridge(&sink, ""), "FROM_").ends(0, &["out=2"]);
    let back = format!(
        "bridge --from {sink} --from-topic {topic}.out --to {source} --to-settings tls \
         --to-topic {topic}.back --group {topic}.back --until-idle 0"
    );
    with_account(&back, "TO_").ends(0, &["out=2"]);
    assert_eq!(overheard.heard(PASSWORD), 0);
    // One address may have the general account on both sides.
    with_account(&bridge(source, "--to-settings tls"), "").ends(0, &[]);
}

pub fn a_password_without_tls_is_warned_of(site: &mut Site) {
    let settings = "user = app\npassword = hunter2\ntimeout.ms = 60000";
    fs::write(site.path("settings"), settings).unwrap();
    let mut sub = Process::start(site, "sub --bus BUS --settings settings --topic t");
    eventually("it warns", || sub.log().contains("without TLS") || !sub.is_running());
    assert!(sub.log().contains("without TLS") && !sub.log().contains("hunter2"), "{}", sub.log());
}

#[test]
fn kafka_refuses_a_plain_protocol_where_tls_is_asked_for() {
    let site = Site::kafka();
    let line = format!("pub --bus BUS --settings s --topic {} -s row.tw -t Row", site.name("in"));
    for protocol in ["plaintext", "SASL_PLAINTEXT"] {
        fs::write(site.path("s"), format!("tls = true\nsecurity.protocol = {protocol}")).unwrap();
        Process::start(&site, &line).feed(rows(0..1)).ends(2, &["`security.protocol`", "TLS"]);
    }
}

#[test]
fn kafka_says_that_a_silent_port_may_need_tls_or_an_account() {
    let mut site = Site::kafka();
    let secure = site.secure();
    for (settings, hint) in [(String::new(), "TLS"), (tls_settings(&secure), "an account")] {
        fs::write(site.path("s"), format!("{settings}timeout.ms = 1000")).unwrap();
        let line = format!("bus topics --bus {} --settings s", secure.address);
        run(&site, &line, 1, &[&format!("may need {hint}")]);
    }
}

#[test]
fn nats_stops_at_a_key_file_that_holds_no_key() {
    let mut site = Site::nats();
    publish(&site, "in", "-s row.tw -t Row", &rows(0..1));
    let secure = site.secure();
    fs::write(site.path("s"), tls_settings(&secure).replace("client.key", "client.pem")).unwrap();
    let mut sub = Process::start(&site, "sub --bus BUS --settings s --topic in");
    eventually("it gives up", || !sub.is_running() || sub.log().contains("retrying"));
    assert!(!sub.log().contains("retrying"), "{}", sub.log());
    sub.ends(2, &["`tls.key`"]);
}
