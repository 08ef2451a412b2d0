//! NATS takes one ack a message.

use std::time::Duration;

use tuplewire_testkit::{Site, eventually};

use crate::conformance::support::*;

#[test]
fn many_acks_do_not_wait_for_the_interval() {
    let site = Site::nats();
    let (bus, route, _) = seeded(&site, 2000);
    let options = member(&route).commit_interval(Duration::from_secs(3600));
    let subscriber = bus.subscriber(&route.source, options).unwrap();
    // The first commit waits for nothing, and the interval starts with it.
    take(&subscriber, 1);
    let has_passed = |count| site.committed(&route.source, &route.group) >= count;
    eventually("the first ack is stored", || has_passed(1));
    take(&subscriber, 1999);
    eventually("all but the last few acks are stored", || has_passed(2000 - 511));
}
