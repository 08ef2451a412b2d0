//! `tuplewire pub`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::Args;
use tuplewire::{BlobKind, Limits, Registry, Schema, json};
use tuplewire_bus::{Message, PublishMode, Publisher, PublisherOptions};

use super::lines::LineArgs;
use super::options::{TopicArgs, positive_seconds, seconds};
use super::run::{BEAT, LogArgs, Stop};
use crate::blobs;
use crate::failure::{Failure, Result};
use crate::feed::{Feed, SkipArgs};
use crate::io::{Content, Input, Output};
use crate::json::ParseArgs;
use crate::options::{ExpectArgs, InputArg};

/// How long the rows already read get to be stored after a signal.
const LAST_COMMIT: Duration = Duration::from_secs(5);

/// Publish rows to a topic: JSON with -t, any lines with --payloads, else blobs
///
/// Exits with 0 only when every row is stored, and otherwise says how many are.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire pub --bus bus.db --topic orders -s schemas -t market.Order orders.jsonl
  tuplewire pub --bus nats://localhost:4222 --topic orders -s schemas --key customer.region orders.bin
  tuplewire pub --bus bus.db --topic orders.json --payloads orders.jsonl")]
#[command(mut_arg("name", |arg| arg.help("Read JSON of this type: a full or short name, or NAME@FINGERPRINT")))]
#[command(mut_arg("skip_bad", |arg| arg.requires("name")))]
pub struct Pub {
    #[command(flatten)]
    topic: TopicArgs,
    #[command(flatten)]
    schemas: ExpectArgs,
    #[command(flatten)]
    input: InputArg,
    /// Key each row by this field
    #[arg(long, value_name = "PATH")]
    key: Option<String>,
    #[command(flatten)]
    lines: LineArgs,
    /// Add this header to every message; repeatable
    #[arg(long, value_name = "NAME=VALUE", value_parser = header)]
    header: Vec<(String, String)>,
    /// Put up to N consecutive rows with one key in each message
    #[arg(long, value_name = "N")]
    batch: Option<NonZeroUsize>,
    /// End each blob made from JSON with a CRC-32C
    #[arg(long, requires = "name")]
    checksum: bool,
    #[command(flatten)]
    json: ParseArgs,
    #[command(flatten)]
    skip: SkipArgs,
    /// Wait for each message's receipt before sending the next
    #[arg(long)]
    sync: bool,
    /// Wait for all receipts after every so many rows
    #[arg(long, value_name = "ROWS")]
    commit_every: Option<NonZeroU64>,
    /// Send a message that --batch has not filled after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "0.1")]
    commit_interval: Duration,
    /// Fail once an outage has lasted this long, instead of waiting for its end
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    give_up_after: Option<Duration>,
    /// Log how many rows are stored, this often
    #[arg(long, value_name = "SECONDS", value_parser = positive_seconds)]
    report_every: Option<Duration>,
    #[command(flatten)]
    log: LogArgs,
}

fn header(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("expected NAME=VALUE")
}

impl Pub {
    pub fn run(self) -> Result {
        let (registry, ty) = self.schemas.load()?;
        self.skip
            .spare(registry.files().iter().map(PathBuf::as_path).chain([self.input.path()]))?;
        if let (Some(schema), Some(key)) = (&ty, &self.key) {
            schema.path(key).map_err(|error| Failure::usage(error).within("--key"))?;
        }
        let json = ty
            .map(|schema| {
                self.json.parser(&schema).map(|parser| (schema, parser.checksum(self.checksum)))
            })
            .transpose()?;
        let stop = self.log.start()?;
        let publisher =
            Arc::new(self.topic.bus.open()?.publisher(&self.topic.topic, self.options())?);

        // Reading may block for good, so this thread stays free for signals and reports.
        let (report_every, (finished, outcome)) = (self.report_every, mpsc::channel());
        let sender = Sender { publisher: publisher.clone(), stop: stop.clone(), command: self };
        std::thread::Builder::new()
            .stack_size(8 << 20)
            .spawn(move || finished.send(sender.run(registry, json)))
            .map_err(|error| Failure::io("start a thread", &error))?;
        let mut reported = Instant::now();
        let outcome = loop {
            match outcome.recv_timeout(BEAT) {
                Ok(outcome) if outcome.is_ok() || !stop.is_wanted() => break outcome,
                Err(RecvTimeoutError::Timeout) if !stop.is_wanted() => {}
                _ => {
                    // The count below says how far this got.
                    let _ = publisher.commit_within(LAST_COMMIT);
                    break Err(stopped());
                }
            }
            if report_every.is_some_and(|interval| reported.elapsed() >= interval) {
                reported = Instant::now();
                tracing::info!("stored={}", publisher.stored_rows());
            }
        };
        outcome.map_err(|mut failure| {
            // The bus has the default limits, and no flag to raise them.
            failure.hint.take_if(|hint| hint.contains("--max-body"));
            failure.messages.push(match publisher.stored_rows() {
                0 => "0 rows are confirmed as stored".to_owned(),
                1 => "the first row is stored".to_owned(),
                rows => format!("the first {rows} rows are stored"),
            });
            failure
        })
    }

    fn options(&self) -> PublisherOptions {
        let options = PublisherOptions::new()
            .mode(if self.sync { PublishMode::Sync } else { PublishMode::Async })
            .envelope_rows(self.batch.map_or(1, NonZeroUsize::get))
            .commit_every(self.commit_every.map_or(u64::MAX, NonZeroU64::get))
            .commit_interval(self.commit_interval)
            .give_up_after(self.give_up_after.unwrap_or(Duration::MAX));
        self.key.iter().fold(options, PublisherOptions::key_path)
    }
}

fn stopped() -> Failure {
    Failure::data("stopped before the end of the input")
}

struct Sender {
    command: Pub,
    publisher: Arc<Publisher>,
    stop: Stop,
}

impl Sender {
    fn run(self, registry: Registry, json: Option<(Schema, json::Parser)>) -> Result {
        let lines = &self.command.lines;
        let content = match json {
            Some(_) => Content::Text,
            None if lines.payloads => Content::Lines,
            None => Content::Blobs,
        };
        let sent = Output::with(None, Content::Text, |unused| {
            let input = self.command.input.open(content, unused)?;
            match json {
                Some((schema, parser)) => self.send_json(input, &schema, &parser),
                None if lines.payloads => lines.for_each(input, |message| {
                    Ok(self.publisher.send(self.with_headers(message)?)?)
                }),
                None => self.send_blobs(input, registry),
            }
        });
        if self.stop.is_wanted() {
            return Err(stopped());
        }
        // The rows before a bad one are stored too.
        let committed = self.publisher.commit();
        sent.and(committed.map_err(Failure::from))
    }

    /// Also fails once a signal has come.
    fn with_headers(&self, message: Message) -> Result<Message> {
        if self.stop.is_wanted() {
            return Err(stopped());
        }
        let add = |message: Message, (name, value): &(String, String)| {
            message.with_header(name, &**value)
        };
        Ok(self.command.header.iter().fold(message, add))
    }

    fn send_json(&self, input: Input, schema: &Schema, parser: &json::Parser) -> Result {
        Feed::with(input, (parser, &self.command.skip), |feed| {
            let mut blob = Vec::new();
            while feed.next(&mut blob)? {
                self.publisher.send_rows(schema, self.with_headers(Message::new(&*blob))?)?;
            }
            Ok(())
        })
    }

    fn send_blobs(&self, input: Input, mut registry: Registry) -> Result {
        let needs_schema = self.command.key.is_some() || self.command.batch.is_some();
        blobs::for_each(input, Limits::new(), &mut registry, |blob, registry| {
            let message =
                self.with_headers(Message::new(blob.as_bytes())).map_err(blobs::Stop::Other)?;
            let sent = match registry.schema_of(blob) {
                Ok(schema) if blob.kind() == BlobKind::Schema => self.publisher.announce(&schema),
                Ok(schema) => {
                    let sent = self.publisher.send_rows(&schema, message);
                    if sent.is_err() {
                        // If the blob is at fault, this error gets its place in the stream.
                        schema.views_blob(blob)?;
                    }
                    sent
                }
                Err(error) if needs_schema => return Err(error.into()),
                Err(_) => self.publisher.send(message),
            };
            sent.map_err(|error| blobs::Stop::Other(error.into()))
        })
    }
}
