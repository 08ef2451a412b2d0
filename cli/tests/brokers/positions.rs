//! A group's position is never chosen in silence.

use std::fs;

use serde_json::Value;
use tuplewire_testkit::{GUEST, PASSWORD, Route, Site, eventually};

use crate::operating::{publish, rows, run};
use crate::process::Process;
use crate::support::{put, standing, tls_settings};

const LOST: &str = "has lost its position";

pub fn a_start_applies_once_until_the_group_is_deleted(site: &mut Site) {
    let Route { source: topic, group, .. } = Route::on(site);
    let on_group = format!("--bus BUS --topic {topic} --group {group}");
    let sub = format!("sub {on_group} --start latest --until-idle 0");
    put(site, &topic, 0..3);
    assert_eq!(run(site, &sub, 0, &[]), "");

    site.delete(&topic);
    put(site, &topic, 10..14);
    assert_eq!(run(site, &sub, 0, &[LOST]), rows(10..14));

    site.forget(&topic, &group);
    put(site, &topic, 14..15);
    assert_eq!(run(site, &sub, 0, &[LOST]), rows(10..15));

    // The record can be removed even when nothing else is left of the group.
    site.forget(&topic, &group);
    run(site, &format!("bus delete-group {on_group}"), 0, &[]);
    assert_eq!(run(site, &sub, 0, &["skips 5 messages"]), "");
}

pub fn a_seek_or_a_first_run_gives_a_group_its_record(site: &mut Site) {
    let (topic, zero) = (site.name("in"), site.first_offset());
    let (sought, older) = (site.name("sought"), site.name("older"));
    let on_group = |group: &str| format!("--bus BUS --topic {topic} --group {group}");
    let sub = |group| format!("sub {} --start latest --until-idle 0", on_group(group));
    put(site, &topic, 0..4);
    run(site, &format!("bus seek {} --to latest", on_group(&sought)), 0, &[]);
    // This group has a position and no record, as one that an earlier release placed does.
    let store = format!("tuplewire offsets 1\n{topic} {older} 0 {}\n", zero + 3);
    fs::write(site.path("offsets"), store).unwrap();
    assert_eq!(run(site, &format!("{} --offset-store offsets", sub(&older)), 0, &[]), rows(3..4));
    for group in [&sought, &older] {
        site.forget(&topic, group);
        assert_eq!(run(site, &sub(group), 0, &[LOST]), rows(0..4));
        let key = format!("{topic} {group}").into_bytes();
        let records = site.dump("tuplewire.groups");
        let record = records.iter().rfind(|record| record.key.as_ref() == Some(&key));
        assert_eq!(record.unwrap().payload, b"1");
    }
}

#[test]
fn a_nats_account_that_may_not_keep_records_is_warned_once() {
    for subject in ["$JS.API.STREAM.CREATE.tuplewire~groups", "tuplewire.groups"] {
        let mut site = Site::nats();
        site.deny(subject);
        put(&site, "in", 0..2);
        assert_warns_once_of_records(&site, "--bus BUS --topic in");
    }
}

#[test]
fn a_kafka_account_that_may_not_keep_records_or_see_all_groups_is_warned() {
    let mut site = Site::kafka();
    let (secure, topic) = (site.secure(), site.name("in"));
    site.restrict_guest();
    put(&site, &topic, 0..2);
    let settings = format!("user = {GUEST}\npassword = {PASSWORD}\n{}", tls_settings(&secure));
    fs::write(site.path("guest"), settings).unwrap();
    let as_guest = format!("--bus {} --settings guest --topic {topic}", secure.address);
    run(&site, &format!("bus purge {as_guest}"), 0, &["may not see all groups"]);
    let mut unrestricted = Process::start(&site, &format!("bus purge --bus BUS --topic {topic}"));
    unrestricted.ends(0, &[]);
    assert!(!unrestricted.log().contains("may not see"));
    assert_warns_once_of_records(&site, &as_guest);
}

fn assert_warns_once_of_records(site: &Site, on_topic: &str) {
    let line = format!("sub {on_topic} --group {} --until-idle 0", site.name("g"));
    let mut sub = Process::start(site, &line);
    assert_eq!(sub.ends(0, &[]), rows(0..2));
    assert_eq!(sub.log().matches("cannot use `tuplewire.groups`").count(), 1, "{}", sub.log());
}

#[test]
fn a_kafka_group_is_overtaken_in_a_partition_that_it_has_read_nothing_of() {
    let site = Site::kafka();
    let Route { source: topic, group, .. } = Route::on(&site);
    let sub = format!("sub --bus BUS --topic {topic} --group {group} --until-idle 0");
    site.create_topic(&topic, 2, &[]);
    run(&site, &sub, 0, &[]);
    assert_eq!(standing(&site, &topic), [(0, 0), (0, 0)]);
    publish(&site, &topic, "-s row.tw -t Row --key id", &rows(0..20));
    run(&site, &format!("bus purge --bus BUS --topic {topic} --before 1:2 --yes"), 0, &[]);
    assert_eq!(standing(&site, &topic).iter().map(|(_, lag)| lag).sum::<u64>(), 20);
    run(&site, &sub, 1, &["retention overtook", "expected offset 0"]);
}

#[test]
fn a_kafka_group_is_overtaken_in_a_partition_that_was_added_while_it_was_away() {
    let site = Site::kafka();
    let Route { source: topic, group, .. } = Route::on(&site);
    let sub = format!("sub --bus BUS --topic {topic} --group {group} --until-idle 0");
    put(&site, &topic, 0..1);
    run(&site, &sub, 0, &[]);
    site.set_partitions(&topic, 2);
    publish(&site, &topic, "-s row.tw -t Row --key id", &rows(1..20));
    run(&site, &format!("bus purge --bus BUS --topic {topic} --before 1:2 --yes"), 0, &[]);
    assert_eq!(standing(&site, &topic).iter().map(|(_, lag)| lag).sum::<u64>(), 19);
    run(&site, &sub, 1, &["retention overtook", "expected offset 0"]);
}

const NATS_SUB: &str = "sub --bus BUS --topic in --group g";

/// Publishes ten rows, of which group `g` reads two.
fn nats_group() -> Site {
    let site = Site::nats();
    put(&site, "in", 1..11);
    assert_eq!(run(&site, &format!("{NATS_SUB} --count 2"), 0, &[]), rows(1..3));
    site
}

/// Removes the oldest messages without telling any group.
fn remove_before(site: &Site, offset: u64) {
    site.keep_only("in", 11 - offset);
    eventually("they are gone", || {
        site.jetstream("STREAM.INFO.in", &Value::Null).unwrap()["state"]["first_seq"] == offset
    });
}

#[test]
fn a_nats_group_that_another_client_has_moved_on_is_not_overtaken() {
    let removals: [fn(&Site); 2] = [
        |site| remove_before(site, 7),
        |site| _ = run(site, "bus purge --bus BUS --topic in --before 9 --yes", 0, &[]),
    ];
    for remove in removals {
        let site = nats_group();
        site.consume("in.g", 6);
        remove(&site);
        assert_eq!(standing(&site, "in"), [(9, 2)]);
        assert_eq!(run(&site, &format!("{NATS_SUB} --until-idle 0"), 0, &[]), rows(9..11));
    }
}

#[test]
fn a_nats_group_stays_overtaken_when_another_client_reads_on_past_the_gap() {
    let site = Site::nats();
    put(&site, "in", 1..11);
    run(&site, "bus seek --bus BUS --topic in --group g --to 3", 0, &[]);
    remove_before(&site, 7);
    site.consume("in.g", 2);
    assert_eq!(standing(&site, "in"), [(3, 8)]);
    run(&site, &format!("{NATS_SUB} --until-idle 0"), 1, &["retention overtook"]);
}
