//! A bus that is away for longer than any timeout.

use std::sync::mpsc;
use std::time::Duration;

use tuplewire_bus::{Emitter, ErrorKind, Input, Message, PublisherOptions};
use tuplewire_testkit::{PATIENCE, Route, Site, eventually};

use super::support::*;

/// The source, the sink and the dead-letter topic all go down, with messages on their way to each.
pub fn an_outage_longer_than_the_message_timeout_blames_nobody(site: &mut Site) {
    const TIMEOUT: Duration = Duration::from_secs(1);
    site.reserve();
    let (bus, route, mut ledger) =
        (open_with(site, &[("timeout.ms", "1000")]), Route::on(site), ledger(rows(0..60)));
    publish_rows(&bus, &route.source, &rows(0..40));
    let (hand, handed) = mpsc::channel();
    let (open_gate, gate) = mpsc::channel::<()>();
    // Blocks the stage without holding a message, so the rest wait in its queue with no clock running.
    let stage = move |input: Input, out: &Emitter| {
        let row_text = text(input.message());
        if row_text == row(30) {
            input.reject("poison")
        } else {
            out.pass(input)
        }
        if row_text == row(9) && hand.send(()).is_ok() {
            let _ = gate.recv();
        }
        Ok(())
    };
    let running = Running::start(
        pipeline(&bus, &route, member(&route).message_timeout(TIMEOUT).max_attempts(1))
            .stage(stage),
    );
    handed.recv_timeout(PATIENCE).unwrap();
    running.wait_until(|counts| counts.received() == 40 && counts.sent() == 10);

    site.go_down();
    drop(open_gate);
    let patient = bus.publisher(&route.source, PublisherOptions::new()).unwrap();
    rows(40..60).into_iter().for_each(|row| patient.send(Message::new(row)).unwrap());
    let hasty = bus
        .publisher(&site.name("other"), PublisherOptions::new().give_up_after(TIMEOUT * 2))
        .unwrap();
    hasty.send(Message::new("never")).unwrap();
    assert_eq!(hasty.commit().unwrap_err().kind(), ErrorKind::Unavailable);
    assert_eq!(patient.commit_within(Duration::ZERO).unwrap_err().kind(), ErrorKind::Deadline);
    assert_eq!((hasty.stored_rows(), patient.stored_rows()), (0, 0));
    let counts = running.control.counts();
    assert_eq!((counts.sent(), counts.dead(), counts.replayed()), (10, 0, 0));

    site.come_back();
    patient.commit_within(PATIENCE).unwrap();
    ledger.confirm(60);
    running.wait_until(|counts| counts.sent() >= 59);
    eventually("the pipeline drains", || ledger.check_drained(site, site, &route).is_ok());
    running.stop().unwrap();
    assert_eq!(ledger.check_drained(site, site, &route).unwrap().dead, [row(30)]);
}
