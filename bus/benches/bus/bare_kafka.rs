//! `rdkafka` by itself: idempotent, every report checked, an offset stored only after its message.
//! It has the tuning that tuplewire gives its own clients.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{DeliveryResult, Headers};
use rdkafka::producer::{BaseRecord, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext, Message};
use tuplewire_testkit::{PATIENCE, Site};

use crate::rate;
use crate::rates::{Bare, Load, look_at};

pub const KAFKA: Bare = Bare { start: Site::kafka, count: 500_000, publish, subscribe };

struct Reports {
    outstanding: AtomicUsize,
    all_in: Sender<()>,
}

impl ClientContext for Reports {}

impl ProducerContext for Reports {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        assert!(result.is_ok());
        if self.outstanding.fetch_sub(1, Ordering::AcqRel) == 1 {
            self.all_in.send(()).unwrap();
        }
    }
}

fn config(address: &str) -> ClientConfig {
    ClientConfig::new().set("bootstrap.servers", address.trim_start_matches("kafka://")).clone()
}

fn publish(address: &str, topic: &str, load: Load, is_sync: bool) -> f64 {
    let count = load.count;
    let (all_in, reported) = mpsc::channel();
    let producer: ThreadedProducer<Reports> = config(address)
        .set("enable.idempotence", "true")
        .set("linger.ms", "1")
        .create_with_context(Reports { outstanding: AtomicUsize::new(0), all_in })
        .unwrap();
    let send = |count| {
        producer.context().outstanding.store(count, Ordering::Release);
        for _ in 0..count {
            let payload = load.payload();
            while let Err((error, _)) =
                producer.send(BaseRecord::<(), _>::to(topic).payload(&payload))
            {
                assert_eq!(error, KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull));
                std::thread::sleep(Duration::from_millis(1));
            }
        }
        reported.recv().unwrap();
    };
    send(1);
    let began = Instant::now();
    if is_sync {
        (0..count).for_each(|_| send(1))
    } else {
        send(count)
    }
    rate(count, began.elapsed())
}

fn subscribe(address: &str, topic: &str, group: &str, count: usize, looks: bool) -> f64 {
    let consumer: BaseConsumer = config(address)
        .set("group.id", group)
        .set("auto.offset.reset", "earliest")
        .set("enable.auto.offset.store", "false")
        .set("auto.commit.interval.ms", "100")
        .set("fetch.wait.max.ms", "100")
        .set("fetch.queue.backoff.ms", "10")
        .set("queued.max.messages.kbytes", "8192")
        .create()
        .unwrap();
    consumer.subscribe(&[topic]).unwrap();
    let take = || {
        let message =
            std::iter::repeat_with(|| consumer.poll(PATIENCE)).flatten().next().unwrap().unwrap();
        if looks {
            let headers = message.headers().map_or(0, Headers::count);
            look_at(message.payload().unwrap(), message.key(), headers);
        }
        consumer.store_offset_from_message(&message).unwrap();
    };
    take();
    let began = Instant::now();
    (0..count).for_each(|_| take());
    match consumer.commit_consumer_state(CommitMode::Sync) {
        Ok(()) | Err(KafkaError::ConsumerCommit(RDKafkaErrorCode::NoOffset)) => {
            rate(count, began.elapsed())
        }
        Err(error) => panic!("{error}"),
    }
}
