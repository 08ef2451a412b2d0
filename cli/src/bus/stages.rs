//! The arguments that put stages in a bridge: filters, a worker, splitting and routes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::time::Duration;

use clap::{Args, ValueEnum, value_parser};
use tuplewire::json::EpochUnit;
use tuplewire::{Registry, Schema};
use tuplewire_bus::{BatchMode, Batching, Catalog, Pipeline, Router, Split, Worker};

use super::options::seconds;
use crate::failure::{Failure, Result};
use crate::options::size;

const ROUTING: &str = "Filters and routes";
const WORKER: &str = "Worker";

#[derive(Clone)]
struct Filter {
    path: String,
    keeps: bool,
    value: String,
}

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    /// One message at a time
    Single,
    /// The bridge ends each batch
    Supervisor,
    /// The worker asks for more until it has enough
    Worker,
}

#[derive(Clone, Copy, ValueEnum)]
enum Protocol {
    /// Lines of JSON
    Markers,
    /// Blobs, with exact anchors
    Frames,
}

#[derive(Args)]
pub struct StageArgs {
    /// Keep only the rows with this value, or with PATH!=VALUE drop them; repeatable
    #[arg(long, value_name = "PATH=VALUE", value_parser = filter, help_heading = ROUTING)]
    filter: Vec<Filter>,
    /// The field by which --route chooses a topic
    #[arg(long, value_name = "PATH", requires = "route", help_heading = ROUTING)]
    route_by: Option<String>,
    /// Send the rows with this value to another topic than --to-topic; repeatable
    #[arg(long, value_name = "VALUE=TOPIC", value_parser = route, requires = "route_by", help_heading = ROUTING)]
    route: Vec<(String, String)>,
    /// Give each row of an envelope a message of its own
    #[arg(long, help_heading = ROUTING)]
    split: bool,
    /// Who ends a batch [default: single, or supervisor with --batch-size]
    #[arg(long, value_name = "MODE", requires = "worker", help_heading = WORKER)]
    batch_mode: Option<Mode>,
    /// The most messages in a batch [default: 100, or no bound if the worker drives]
    #[arg(long, value_name = "N", requires = "worker", help_heading = WORKER)]
    batch_size: Option<NonZeroUsize>,
    /// End a batch at this many bytes [default: 16MiB]
    #[arg(long, value_name = "SIZE", value_parser = size, requires = "worker", help_heading = WORKER)]
    batch_bytes: Option<usize>,
    /// How long a batch waits for more [default: 0.1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "worker", help_heading = WORKER)]
    batch_wait: Option<Duration>,
    /// The type of the worker's outputs [default: that of its inputs]
    #[arg(long, value_name = "NAME", requires_all = ["worker", "schemas"], help_heading = WORKER)]
    out_type: Option<String>,
    /// Key each of the worker's outputs by this field
    #[arg(long, value_name = "PATH", requires = "worker", help_heading = WORKER)]
    key: Option<String>,
    /// Store the outputs of a batch without keys if its messages have different ones
    #[arg(long, requires = "worker", conflicts_with = "key", help_heading = WORKER)]
    drop_keys: bool,
    /// How to talk to the worker
    #[arg(long, default_value = "markers", requires = "worker", help_heading = WORKER)]
    protocol: Protocol,
    /// Run N copies of the worker; only messages with one key stay in order
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u16).range(1..=1024), requires = "worker", help_heading = WORKER)]
    workers: u16,
    /// A program and its arguments, to run on the messages
    #[arg(last = true, value_name = "WORKER")]
    worker: Vec<OsString>,
}

/// Splits at the first `=` that is not inside a quoted name or key of the path.
fn filter(text: &str) -> Result<Filter, &'static str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let equals = text.find(|c| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        c == '=' && !is_quoted
    });
    let (path, value) = text.split_at(equals.ok_or("expected PATH=VALUE or PATH!=VALUE")?);
    if value.starts_with("==") {
        return Err("expected one `=`; a value that starts with another goes in double quotes");
    }
    Ok(Filter {
        path: path.trim_end_matches('!').to_owned(),
        keeps: !path.ends_with('!'),
        value: value[1..].to_owned(),
    })
}

fn route(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=')
        .map(|(value, topic)| (value.to_owned(), topic.to_owned()))
        .ok_or("expected VALUE=TOPIC")
}

/// The stages, made before anything is read so that a mistake in them costs no message.
pub struct Stages {
    filters: Vec<Router>,
    workers: Vec<Worker>,
    batching: Batching,
    split: Option<Split>,
    router: Option<Router>,
}

impl StageArgs {
    pub fn topics(&self) -> impl Iterator<Item = &String> {
        self.route.iter().map(|(_, topic)| topic)
    }

    pub fn worker_writes_json(&self) -> bool {
        !self.worker.is_empty() && matches!(self.protocol, Protocol::Markers)
    }

    pub fn out_type(&self, registry: &Registry) -> Result<Option<Schema>> {
        Ok(self.out_type.as_deref().map(|name| registry.schema(name)).transpose()?)
    }

    pub fn build(
        &self,
        catalog: &Catalog,
        types: &[Schema],
        out_type: Option<&Schema>,
        time_unit: Option<EpochUnit>,
    ) -> Result<Stages> {
        let out_types = out_type.map_or(types, std::slice::from_ref);
        let checked = |flag: &str, router: Router, types: &[Schema]| {
            let fits = types.iter().try_for_each(|schema| router.check(schema));
            fits.map(|()| router).map_err(|error| Failure::from(error).within(flag))
        };
        let mut by_path = BTreeMap::<_, Vec<_>>::new();
        self.filter.iter().for_each(|filter| by_path.entry(&filter.path).or_default().push(filter));
        let mut filters = Vec::new();
        for (path, mut rules) in by_path {
            // A value that is both kept and dropped is dropped.
            rules.sort_by_key(|rule| !rule.keeps);
            let add = |router: Router, rule: &&Filter| match rule.keeps {
                true => router.keep(&rule.value).discard_others(),
                false => router.discard(&rule.value),
            };
            filters.push(checked(
                "--filter",
                rules.iter().fold(Router::new(catalog, path), add),
                types,
            )?);
        }
        let routes = |path| -> Result<Router> {
            let add =
                |router: Router, (value, topic): &(String, String)| router.route(value, topic);
            let router = self.route.iter().try_fold(Router::new(catalog, path), add)?;
            checked("--route", router, out_types)
        };
        let worker = |_| {
            let worker = match self.protocol {
                Protocol::Markers => Worker::markers(&self.worker, catalog),
                Protocol::Frames => Worker::frames(&self.worker),
            };
            let worker = out_type.into_iter().fold(worker, Worker::out_type);
            let worker = time_unit.into_iter().fold(worker, Worker::time_unit);
            worker.drop_keys(self.drop_keys || self.key.is_some())
        };
        Ok(Stages {
            filters,
            workers: (0..if self.worker.is_empty() { 0 } else { self.workers })
                .map(worker)
                .collect(),
            batching: self.batching(),
            split: self.split(catalog, out_types)?,
            router: self.route_by.as_deref().map(routes).transpose()?,
        })
    }

    fn split(&self, catalog: &Catalog, types: &[Schema]) -> Result<Option<Split>> {
        let Some(key) = &self.key else { return Ok(self.split.then(|| Split::new(catalog))) };
        for schema in types {
            schema.path(key).map_err(|error| Failure::usage(error).within("--key"))?;
        }
        Ok(Some(Split::new(catalog).key_path(key)))
    }

    fn batching(&self) -> Batching {
        let batching = Batching::new(match (self.batch_mode, self.batch_size) {
            (Some(Mode::Single), _) | (None, None) => BatchMode::Single,
            (Some(Mode::Supervisor), _) | (None, Some(_)) => BatchMode::Supervisor,
            (Some(Mode::Worker), _) => BatchMode::Worker,
        });
        let batching =
            self.batch_size.map(NonZeroUsize::get).into_iter().fold(batching, Batching::max_count);
        let batching = self.batch_bytes.into_iter().fold(batching, Batching::max_bytes);
        self.batch_wait.into_iter().fold(batching, Batching::max_wait)
    }
}

impl Stages {
    pub fn add_to(self, pipeline: Pipeline) -> Pipeline {
        let mut pipeline = self.filters.into_iter().fold(pipeline, Pipeline::stage);
        if !self.workers.is_empty() {
            pipeline = pipeline.stages(self.batching, self.workers);
        }
        pipeline = self.split.into_iter().fold(pipeline, Pipeline::stage);
        self.router.into_iter().fold(pipeline, Pipeline::stage)
    }
}
