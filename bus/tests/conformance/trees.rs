//! Tuple trees across stages, held against the ledger.

use std::sync::mpsc;

use tuplewire_bus::{BatchMode, Batching, Emitter, Input, Message, Result, Stage};
use tuplewire_testkit::{Route, Site, eventually};

use super::support::*;

/// Joins each batch into one message, anchored to all of it.
pub struct Join;

impl Stage for Join {
    fn process(&mut self, input: Input, out: &Emitter) -> Result<()> {
        self.process_batch(vec![input], out)
    }

    fn process_batch(&mut self, batch: Vec<Input>, out: &Emitter) -> Result<()> {
        let lines: Vec<_> = batch.iter().map(|input| text(input.message())).collect();
        out.emit(&batch, Message::new(lines.join("\n")))?;
        batch.into_iter().for_each(Input::ack);
        Ok(())
    }
}

fn split(input: Input, out: &Emitter) -> Result<()> {
    for line in text(input.message()).lines() {
        out.emit([&input], Message::new(line))?;
    }
    input.ack();
    Ok(())
}

pub fn trees_span_stages_and_parallel_workers(site: &mut Site) {
    let (bus, route, mut ledger) = (open(site), Route::on(site), ledger(rows(0..300)));
    publish(
        &bus,
        &route.source,
        ledger.unconfirmed().chunks(3).map(|lines| Message::new(lines.join("\n"))),
    );
    ledger.confirm(300);
    let moody = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        move |input: Input, out: &Emitter| {
            match random.u8(..20) {
                _ if text(input.message()).lines().any(|line| line == row(100)) => {
                    input.reject("poison")
                }
                0 => input.fail("failed"),
                1 => drop(input),
                _ => out.pass(input),
            }
            Ok(())
        }
    };
    let pipeline = pipeline(&bus, &route, member(&route).max_attempts(1000).max_pending(40))
        .stages(Batching::default(), [split; 2])
        .stages(Batching::new(BatchMode::Supervisor).max_count(8), [Join, Join])
        .stages(Batching::default(), [1, 2, 3].map(moody));
    let running = Running::start(pipeline.until_idle(Default::default()));
    for received in [1, 50, 90] {
        running.wait_until(|counts| counts.received() >= received);
        ledger.check_positions(site, site, &route).unwrap();
    }
    let counts = running.join().unwrap();
    assert!(counts.replayed() > 0 && counts.dead() == 1, "{counts}");
    assert_eq!(ledger.check_drained(site, site, &route).unwrap().dead, rows(99..102));
}

pub fn the_ledger_catches_an_early_ack(site: &mut Site) {
    let (bus, mut route, ledger) = seeded(site, 5);
    for is_early in [false, true] {
        (route.group, route.sink) =
            (format!("{}.{is_early}", route.group), format!("{}.{is_early}", route.sink));
        let (keep, kept) = mpsc::channel();
        let stage = move |input: Input, out: &Emitter| {
            match text(input.message()) == row(3) {
                true if is_early => input.ack(),
                true => keep.send(input).unwrap(),
                false => out.pass(input),
            }
            Ok(())
        };
        let running = Running::start(pipeline(&bus, &route, member(&route)).stage(stage));
        eventually("it commits", || {
            site.committed(&route.source, &route.group) >= if is_early { 5 } else { 3 }
        });
        let (positions, drained) =
            (ledger.check_positions(site, site, &route), ledger.check_drained(site, site, &route));
        if is_early {
            assert!(positions.unwrap_err().ends_with("beyond the unfinished row row 3"));
        } else {
            assert_eq!(positions, Ok(()));
        }
        assert!(drained.unwrap_err().contains("row 3"));
        running.control.stop();
        kept.iter().for_each(Input::ack);
        running.join().unwrap();
    }
}

pub fn parallel_instances_keep_the_order_of_each_key(site: &mut Site) {
    let (bus, route) = (open(site), Route::on(site));
    let keyed =
        |number: usize| Message::new(number.to_string()).with_key((number % 20).to_string());
    publish(&bus, &route.source, (0..400).map(keyed));
    let instance = |name: u8| {
        move |input: Input, out: &Emitter| {
            std::thread::sleep(std::time::Duration::from_micros(u64::from(name) * 300));
            out.emit([&input], input.message().clone().with_header("by", [b'0' + name]))?;
            input.ack();
            Ok(())
        }
    };
    let batching = Batching::new(BatchMode::Supervisor).max_count(3);
    drain(pipeline(&bus, &route, member(&route)).stages(batching, (0..4).map(instance))).unwrap();
    let found = look(&bus, &route.sink, 400);
    for key in 0..20 {
        let numbers = found.iter().map(|message| text(message).parse::<usize>().unwrap());
        assert!(
            numbers.filter(|number| number % 20 == key).eq((key..400).step_by(20)),
            "key {key}"
        );
    }
    assert!(found.iter().any(|message| message.header("by") != found[0].header("by")));
}
