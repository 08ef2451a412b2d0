//! What only a broker has: TLS, accounts, several hosts, receipts that travel, limits on size.

use std::net::TcpListener;

use tuplewire_bus::{
    Bus, DeadLetter, ErrorKind, Message, Pipeline, PublisherOptions, Settings, SubscriberOptions,
};
use tuplewire_testkit::{Kind, PASSWORD, PATIENCE, Proxy, Route, Site, USER};

use crate::conformance::support::*;

pub fn tls_and_credentials_work_and_wrong_ones_are_no_outage(site: &mut Site) {
    let (secure, route) = (site.secure(), Route::on(site));
    let file = |name: &str| secure.certificates.join(name).to_str().unwrap().to_owned();
    let text = format!(
        "user = {USER}\npassword = {PASSWORD}\ntls.ca = {}\ntls.cert = {}\ntls.key = {}\n",
        file("ca.pem"),
        file("client.pem"),
        file("client.key")
    );
    std::fs::write(site.path("client.properties"), text).unwrap();
    let good = Settings::from_file(site.path("client.properties")).unwrap();
    let bus = Bus::open_with(&secure.address, &good).unwrap();
    publish(&bus, &route.source, [Message::new("secret")]);
    assert_eq!(
        take(&bus.subscriber(&route.source, member(&route)).unwrap(), 1),
        [Message::new("secret")]
    );

    for settings in
        [good.clone().set("password", "hunter2"), good.set("tls.ca", file("stranger.pem"))]
    {
        let bus = Bus::open_with(&secure.address, &settings).unwrap();
        let subscriber = bus.subscriber(&route.source, SubscriberOptions::new()).unwrap();
        let publisher = bus.publisher(&route.source, PublisherOptions::new()).unwrap();
        publisher.send(Message::new("refused")).unwrap();
        for error in
            [publisher.commit_within(PATIENCE).unwrap_err(), subscriber.recv(PATIENCE).unwrap_err()]
        {
            assert_eq!(error.kind(), ErrorKind::Denied, "{error}");
            let shown =
                format!("{error} {error:?} {bus:?} {settings:?} {publisher:?} {subscriber:?}");
            assert!(!shown.contains("hunter2") && !shown.contains(PASSWORD), "{shown}");
        }
    }
}

pub fn any_of_several_hosts_will_do(site: &mut Site) {
    // A host that hangs up on every client.
    let broken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = site.address().replace("://", &format!("://{},", broken.local_addr().unwrap()));
    std::thread::spawn(move || broken.incoming().for_each(drop));
    let (bus, topic) = (Bus::open_with(&address, &Settings::new()).unwrap(), site.name("in"));
    publish_rows(&bus, &topic, &rows(0..3));
    assert_eq!(look(&bus, &topic, 3).iter().map(text).collect::<Vec<_>>(), rows(0..3));
}

pub fn dropped_receipts_are_made_up_for_without_duplicates(site: &mut Site) {
    let ((address, proxy), route) = (site.proxy(), Route::on(site));
    let lossy = Bus::open_with(&address, &Settings::new().set("timeout.ms", "2000")).unwrap();
    let offered: Vec<_> = (0..300).map(|number| format!("{} {number}", Proxy::BAIT)).collect();
    let mut ledger = ledger(offered.clone());
    let publisher = lossy.publisher(&route.source, PublisherOptions::new()).unwrap();
    for chunk in offered.chunks(150) {
        proxy.drop_next_receipt();
        chunk.iter().for_each(|row| publisher.send(Message::new(&**row)).unwrap());
        publisher.commit_within(PATIENCE).unwrap();
        ledger.confirm(chunk.len());
    }
    assert_eq!(texts(site, &route.source), offered);

    proxy.drop_next_receipt();
    let source = open(site).subscriber(&route.source, member(&route)).unwrap();
    drain(Pipeline::new(source, &lossy, &route.sink).unwrap()).unwrap();
    assert_eq!(ledger.check_drained(site, site, &route).unwrap().delivered, offered);
    assert_eq!(proxy.dropped(), 3);
}

pub fn a_message_that_the_sink_refuses_is_dead_lettered_alone(site: &mut Site) {
    // The second is over what a NATS client sends at all.
    let large = ["b".repeat(20_000), "c".repeat(2 << 20)];
    let offered = [&rows(0..10), &large[..1], &rows(10..20), &large[1..], &rows(20..30)].concat();
    let (local, route, mut ledger) = (Site::sqlite(), Route::on(site), ledger(offered));
    let bus = open(&local);
    publish(&bus, &route.source, ledger.unconfirmed().iter().map(|row| Message::new(&**row)));
    ledger.confirm(32);
    site.create_limited(&route.sink, 10_000);
    let source = bus.subscriber(&route.source, member(&route).dead_letter(&route.dead)).unwrap();
    drain(Pipeline::new(source, &open(site), &route.sink).unwrap()).unwrap();
    assert!(ledger.check_drained(&local, site, &route).unwrap().dead == large);
    assert_eq!(texts(site, &route.sink), rows(0..30));
    let letter = &look(&bus, &route.dead, 1)[0];
    assert!(
        DeadLetter::from_message(letter).unwrap().reason().starts_with("the sink refuses it: ")
    );
}

pub fn a_refusal_ends_publishing_after_the_rows_before_it(site: &mut Site) {
    let topic = site.name("in");
    let publisher = open(site).publisher(&topic, PublisherOptions::new()).unwrap();
    for payload in [&rows(0..5), &["x".repeat(2 << 20)][..], &rows(5..10)].concat() {
        // The refusal may come back before the later rows are sent.
        let _ = publisher.send(Message::new(payload));
    }
    assert_eq!(publisher.commit().unwrap_err().kind(), ErrorKind::Refused);
    assert_eq!((publisher.stored_rows(), texts(site, &topic)), (5, rows(0..5)));
}

pub fn no_message_passes_one_that_the_sink_refuses(site: &mut Site) {
    // Together the small ones are far over the limit too, which on Kafka is that of a batch.
    let offered = [rows(0..3000), vec!["x".repeat(20_000)], rows(3000..3100)].concat();
    let (local, route) = (Site::sqlite(), Route::on(site));
    let bus = open(&local);
    publish(&bus, &route.source, offered.iter().map(|row| Message::new(&**row)));
    site.create_limited(&route.sink, 10_000);
    let source = bus.subscriber(&route.source, member(&route)).unwrap();
    let error = drain(Pipeline::new(source, &open(site), &route.sink).unwrap()).unwrap_err();
    assert!(error.to_string().contains("offset 3000: the sink refuses it"), "{error}");
    assert!(texts(site, &route.sink) == rows(0..3000));
    assert_eq!(local.committed(&route.source, &route.group), 3000);
}

pub fn settings_that_are_unknown_or_unsafe_are_refused(site: &mut Site) {
    let open = |key, value| Bus::open_with(site.address(), &Settings::new().set(key, value));
    for key in
        ["pasword", "password", "acks", "enable.auto.commit", "tls", "tls.ca", "compression.type"]
    {
        let error = open(key, "hunter2").unwrap_err();
        let message = error.to_string();
        assert!(
            error.kind() == ErrorKind::Config
                && message.contains(key)
                && !message.contains("hunter2"),
            "{message}"
        );
    }
    let (key, value) = if site.kind() == Kind::Kafka {
        ("compression.type", "lz4")
    } else {
        ("inbox.prefix", "mine")
    };
    publish_rows(&open(key, value).unwrap(), &site.name("in"), &rows(0..3));
    assert_eq!(texts(site, &site.name("in")), rows(0..3));
}

pub fn a_new_topic_takes_the_settings(site: &mut Site) {
    let is_kafka = site.kind() == Kind::Kafka;
    let own = if is_kafka { ("partitions", "3") } else { ("retention.messages", "10") };
    let bus = open_with(site, &[own, ("retention.ms", "3600000"), ("replicas", "1")]);
    publish_rows(&bus, &site.name("in"), &rows(0..30));
    let stored = site.dump(&site.name("in"));
    let last_partition = stored.iter().map(|stored| stored.partition).max();
    assert_eq!(
        (stored.len(), last_partition),
        if is_kafka { (30, Some(2)) } else { (10, Some(0)) }
    );

    if !is_kafka {
        let key = format!("retention.messages.{}", site.name("own"));
        let bus = open_with(site, &[own, (&key, "2")]);
        publish_rows(&bus, &site.name("own"), &rows(0..30));
        assert_eq!(texts(site, &site.name("own")), rows(28..30));
    }

    // One node cannot keep three copies, and waiting would not change that.
    let bus = open_with(site, &[("replicas", "3")]);
    let subscriber =
        bus.subscriber(&site.name("out"), SubscriberOptions::new().group("g")).unwrap();
    assert_eq!(subscriber.recv(PATIENCE).unwrap_err().kind(), ErrorKind::Config);
}
