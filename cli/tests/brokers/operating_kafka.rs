//! An operator's commands tell the truth about Kafka.

use serde_json::json;
use tuplewire_testkit::{Route, Site};

use crate::operating::{publish, rows, run, values};
use crate::process::Process;
use crate::support::{put, standing};

#[test]
fn an_open_transaction_is_not_the_end_of_the_topic() {
    let site = Site::kafka();
    let Route { source: topic, group, .. } = Route::on(&site);
    let on_topic = format!("--bus BUS --topic {topic}");
    put(&site, &topic, 0..3);
    let _open = site.open_transaction(&topic);
    put(&site, &topic, 3..13);
    let line = format!(
        "bridge --from BUS --from-topic {topic} --to out.db --to-topic out --group {group} \
         --report-every 0.1"
    );
    let mut bridge = Process::start(&site, &line);
    let has_lag = |line: &str| line.contains(" out=3 ") && !line.ends_with("lag=?");
    bridge.wait_until("it is stalled", |bridge| bridge.log().lines().any(has_lag));
    bridge.signal(rustix::process::Signal::TERM).ends(0, &["lag=11"]);
    assert_eq!(standing(&site, &topic), [(3, 11)]);
    run(&site, &format!("bus seek {on_topic} --group {group} --to 10"), 0, &[]);
    let purged = run(&site, &format!("bus purge {on_topic} --yes"), 0, &[]);
    assert!(purged.contains("removed 14 messages"), "{purged}");
}

#[test]
fn a_compacted_topic_is_said_to_be_so_by_the_preview_and_by_the_purge() {
    let site = Site::kafka();
    let topic = site.name("in");
    site.create_topic(&topic, 1, &[("cleanup.policy", "compact")]);
    publish(&site, &topic, "-s row.tw -t Row --key id", &rows(0..2));
    for flags in ["", "--yes"] {
        let line = format!("bus purge --bus BUS --topic {topic} {flags}");
        assert_eq!(run(&site, &line, 2, &["is compacted, and cannot be purged"]), "");
    }
}

#[test]
fn a_group_that_is_listed_can_be_deleted_whatever_its_name() {
    let site = Site::kafka();
    let (topic, group) = (site.name("in"), site.name("app:v1 prod"));
    put(&site, &topic, 0..2);
    site.commit_as(&topic, &group, 1);
    assert_eq!(standing(&site, &topic), [(1, 1)]);
    let delete = format!("bus delete-group --bus BUS --topic {topic} --group '{group}'");
    run(&site, &delete, 0, &[]);
    assert_eq!(standing(&site, &topic), []);
    run(&site, &delete, 2, &["group name"]);
}

#[test]
fn a_listing_asks_about_each_group_once() {
    let mut site = Site::kafka();
    let (group, topics) =
        (site.name("counted"), (0..12).map(|number| site.name(&number.to_string())));
    let topics: Vec<_> = topics.collect();
    topics.iter().for_each(|topic| site.create_topic(topic, 1, &[]));
    site.commit_as(&topics[0], &group, 0);
    // Other tests delete topics of the broker that they share.
    site.reserve();
    let (address, proxy) = site.proxy();
    proxy.heard(&group);
    let listed = values(&run(&site, &format!("bus groups --bus {address} --json"), 0, &[]));
    let expected =
        json!({ "group": group, "topic": topics[0], "partition": 0, "position": 0, "lag": 0 });
    assert!(listed.contains(&expected));
    // One request finds the group's coordinator, and one asks it. A busy broker may need a retry.
    assert!((2..topics.len()).contains(&proxy.heard(&group)), "{}", proxy.heard(&group));
}
