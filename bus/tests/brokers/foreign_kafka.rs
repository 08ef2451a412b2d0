//! Topics that other Kafka clients write, and groups that they have placed.

use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use tuplewire_bus::{Bus, ErrorKind, Place};
use tuplewire_testkit::{PATIENCE, Route, Site, eventually};

use crate::conformance::support::*;

fn client(site: &Site, key: &str, value: &str) -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", site.address().replace("kafka://", "")).set(key, value);
    config
}

fn produce(producer: &BaseProducer, topic: &str, rows: &[String]) {
    rows.iter().for_each(|row| producer.send(BaseRecord::<(), _>::to(topic).payload(row)).unwrap());
    producer.flush(PATIENCE).unwrap();
}

#[test]
fn every_kind_of_compression_is_read() {
    let site = Site::kafka();
    let (bus, route, _) = seeded(&site, 1);
    let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
    take(&subscriber, 1);
    let offered = vec!["squeeze ".repeat(100); 5];
    for kind in ["zstd", "gzip", "snappy", "lz4"] {
        produce(
            &client(&site, "compression.type", kind).create().unwrap(),
            &route.source,
            &offered,
        );
        assert_eq!(take(&subscriber, 5).iter().map(text).collect::<Vec<_>>(), offered, "{kind}");
    }
}

#[test]
fn a_group_passes_the_markers_of_transactions_and_what_they_abort() {
    let site = Site::kafka();
    let (bus, route, _) = seeded(&site, 1);
    let producer: BaseProducer = client(&site, "transactional.id", &route.group).create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    produce(&producer, &route.source, &rows(1..2));
    producer.commit_transaction(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    produce(&producer, &route.source, &rows(2..4));
    producer.abort_transaction(PATIENCE).unwrap();

    let subscriber = bus.subscriber(&route.source, member(&route)).unwrap();
    let (first, second) = (next(&subscriber), next(&subscriber));
    first.ack();
    eventually("the markers are read", || subscriber.is_caught_up());
    subscriber.commit().unwrap();
    assert_eq!(site.committed(&route.source, &route.group), 1, "unfinished work was passed");
    second.ack();
    eventually("the position is the end", || site.committed(&route.source, &route.group) == 6);
    subscriber.close().unwrap();

    site.keep_only(&route.source, 0);
    assert_eq!(drain(pipeline(&bus, &route, member(&route))).unwrap().received(), 0);
}

#[test]
fn the_largest_record_that_a_broker_takes_by_default_is_forwarded() {
    let site = Site::kafka();
    let (bus, route, _) = seeded(&site, 1);
    let large = vec!["x".repeat(1_048_500)];
    produce(
        &client(&site, "message.max.bytes", "2000000").create().unwrap(),
        &route.source,
        &large,
    );
    assert_eq!(drain(pipeline(&bus, &route, member(&route))).unwrap().dead(), 0);
    assert!(texts(&site, &route.sink) == [rows(0..1), large].concat());
}

#[test]
fn a_position_that_names_no_topic_id_or_another_cluster_is_kept() {
    let site = Site::kafka();
    let (bus, route, _) = seeded(&site, 10);
    for (number, metadata) in [(4, ""), (6, "tuplewire elsewhere 00ff")] {
        let group = site.name(&format!("g{number}"));
        let mut list = TopicPartitionList::new();
        let mut entry = list.add_partition(&route.source, 0);
        entry.set_offset(Offset::Offset(number)).unwrap();
        entry.set_metadata(metadata);
        let other: BaseConsumer = client(&site, "group.id", &group).create().unwrap();
        eventually("it is committed", || other.commit(&list, CommitMode::Sync).is_ok());
        let subscriber = bus.subscriber(&route.source, member(&route).group(group)).unwrap();
        assert_eq!(next(&subscriber).offset(), number.cast_unsigned());
    }
}

#[test]
fn the_newer_group_protocol_can_be_chosen() {
    let site = Site::kafka();
    let (_, route, ledger) = seeded(&site, 10);
    let bus = open_with(&site, &[("group.protocol", "consumer")]);
    drain(pipeline(&bus, &route, member(&route))).unwrap();
    assert_eq!(ledger.check_drained(&site, &site, &route).unwrap().delivered, rows(0..10));
}

#[test]
fn a_takeover_that_the_broker_refuses_is_named() {
    let site = Site::kafka();
    let (bus, route) = (open_with(&site, &[("takeover.ms", "500")]), Route::on(&site));
    let subscriber = bus.subscriber(&route.source, member(&route).shutdown_timeout(Duration::ZERO));
    let error = subscriber.unwrap().recv(PATIENCE).unwrap_err();
    let names_both =
        ["takeover.ms", "group.min.session.timeout.ms"].map(|key| error.to_string().contains(key));
    assert_eq!((error.kind(), names_both), (ErrorKind::Config, [true; 2]), "{error}");
}

#[test]
fn a_coordinator_that_is_moving_is_asked_again() {
    let cluster = MockCluster::new(1).unwrap();
    for topic in ["rows", "tuplewire.groups"] {
        cluster.create_topic(topic, 1, 1).unwrap();
    }
    let moving = [RDKafkaRespErr::RD_KAFKA_RESP_ERR_NOT_COORDINATOR; 2];
    cluster.request_errors(RDKafkaApiKey::OffsetFetch, &moving);
    let bus = Bus::open(format!("kafka://{}", cluster.bootstrap_servers())).unwrap();
    let moves = bus.preview_seek("rows", "readers", &Place::Earliest, None).unwrap();
    assert_eq!(moves.iter().map(|it| (it.from, it.to)).collect::<Vec<_>>(), [(None, 0)]);
}
