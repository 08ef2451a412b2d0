//! `async-nats` by itself: every receipt checked, ids against duplicates, explicit acks.

use std::collections::VecDeque;
use std::time::Instant;

use async_nats::HeaderMap;
use async_nats::jetstream::consumer::pull;
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::{self, Context};
use futures_util::StreamExt;
use tuplewire_testkit::Site;

use crate::rate;
use crate::rates::{Bare, Load, look_at};

pub const NATS: Bare = Bare { start: Site::nats, count: 100_000, publish, subscribe };

/// Runs `work` as a task, as an async program would.
fn run<F: Future<Output = f64> + Send + 'static>(
    address: &str,
    work: impl FnOnce(Context) -> F,
) -> f64 {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let context = jetstream::new(async_nats::connect(address).await.unwrap());
        tokio::spawn(work(context)).await.unwrap()
    })
}

fn publish(address: &str, topic: &str, load: Load, is_sync: bool) -> f64 {
    let count = load.count;
    let (topic, window) = (async_nats::Subject::from(topic), if is_sync { 1 } else { 4096 });
    run(address, |context| async move {
        let name = context.client().new_inbox().split_off("_INBOX.".len());
        context.publish(topic.clone(), load.payload().into()).await.unwrap().await.unwrap();
        let began = Instant::now();
        let mut receipts = VecDeque::new();
        for number in 0..count {
            let message = PublishMessage::build()
                .payload(load.payload().into())
                .message_id(format!("{name}{number}"));
            receipts.push_back(context.send_publish(topic.clone(), message).await.unwrap());
            if receipts.len() == window {
                receipts.pop_front().unwrap().await.unwrap();
            }
        }
        for receipt in receipts {
            receipt.await.unwrap();
        }
        rate(count, began.elapsed())
    })
}

fn subscribe(address: &str, topic: &str, group: &str, count: usize, looks: bool) -> f64 {
    let config = pull::Config {
        durable_name: Some(group.to_owned()),
        max_ack_pending: -1,
        ..Default::default()
    };
    let stream = topic.replace('.', "~");
    run(address, |context| async move {
        let consumer =
            context.get_stream(stream).await.unwrap().create_consumer(config).await.unwrap();
        let mut messages = consumer.stream().max_messages_per_batch(8192).messages().await.unwrap();
        messages.next().await.unwrap().unwrap().ack().await.unwrap();
        let began = Instant::now();
        for left in (0..count).rev() {
            let message = messages.next().await.unwrap().unwrap();
            if looks {
                look_at(&message.payload, None, message.headers.as_ref().map_or(0, HeaderMap::len));
            }
            if left == 0 { message.double_ack().await } else { message.ack().await }.unwrap();
        }
        rate(count, began.elapsed())
    })
}
