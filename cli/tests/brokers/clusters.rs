//! Three nodes take minutes, so `scripts/test-bus clusters` runs these.

use std::fs;

use tuplewire_testkit::{Route, Site, eventually};

use crate::kills;
use crate::operating::{publish, rows, run, values};
use crate::process::Process;

#[test]
#[ignore = "slow"]
fn nats_loses_no_confirmed_row_when_its_leaders_are_killed() {
    kills::no_confirmed_row_is_lost_whoever_is_killed(&mut Site::nats_cluster());
    kills::two_bridges_in_one_group_survive_each_other(&mut Site::nats_cluster());
}

#[test]
#[ignore = "slow"]
fn kafka_loses_no_confirmed_row_when_its_leaders_are_killed() {
    kills::no_confirmed_row_is_lost_whoever_is_killed(&mut Site::kafka_cluster());
    kills::two_bridges_in_one_group_survive_each_other(&mut Site::kafka_cluster());
}

#[test]
#[ignore = "slow"]
fn nats_takes_an_operators_commands_with_a_leader_killed() {
    operate_without_the_leader(&mut Site::nats_cluster());
}

#[test]
#[ignore = "slow"]
fn kafka_takes_an_operators_commands_with_a_leader_killed() {
    operate_without_the_leader(&mut Site::kafka_cluster());
}

/// Repeats a command, which must be safe to repeat, until the cluster gets by without its dead node.
fn ask(site: &Site, line: &str) -> String {
    let mut answer = None;
    eventually("the cluster answers", || {
        let mut process = Process::start(site, line);
        eventually("the command ends", || !process.is_running());
        answer = (!process.log().contains("error:")).then(|| process.ends(0, &[]));
        answer.is_some()
    });
    answer.unwrap()
}

fn operate_without_the_leader(site: &mut Site) {
    site.reserve();
    let (Route { source: topic, group, .. }, zero) = (Route::on(site), site.first_offset());
    fs::write(site.path("settings"), "replicas = 3\ntimeout.ms = 20000").unwrap();
    let on_bus = "--bus BUS --settings settings";
    let on_topic = format!("{on_bus} --topic {topic}");
    let on_group = format!("{on_topic} --group {group}");
    let sub = format!("sub {on_group} --start -6 --until-idle 0");
    publish(site, &topic, "--settings settings -s row.tw -t Row", &rows(0..10));
    assert_eq!(run(site, &sub, 0, &["skips 4 messages"]), rows(4..10));

    site.kill_leader(&topic);
    let topics = values(&ask(site, &format!("bus topics {on_bus} --json")));
    assert!(topics.iter().any(|row| row["topic"] == topic && row["next"] == zero + 10));
    assert!(ask(site, &format!("bus schemas {on_bus}")).contains("Row"));
    let groups = values(&ask(site, &format!("bus groups {on_topic} --json")));
    assert_eq!((groups.len(), groups[0]["position"].as_u64()), (1, Some(zero + 10)));

    let seek = format!("bus seek {on_group} --to {}", zero + 2);
    assert!(ask(site, &format!("{seek} --dry-run")).contains("would replay 8 messages"));
    assert!(run(site, &seek, 0, &[]).contains("replays 8 messages"));
    let purge = format!("bus purge {on_topic} --before -5");
    assert!(ask(site, &purge).contains(&format!("`{group}` has not read")));
    assert!(run(site, &format!("{purge} --yes"), 0, &[]).contains("removed 5 messages"));
    run(site, &sub, 1, &["retention overtook"]);

    ask(site, &format!("bus delete-group {on_group}"));
    assert_eq!(
        run(site, &format!("sub {on_group} --start -1 --until-idle 0"), 0, &[]),
        rows(9..10)
    );
    site.come_back();
}
