//! One connection to NATS, and requests to JetStream.
//!
//! A link is never mended: after a failure its owner drops it and makes another. The client's own
//! reconnecting would hide refused credentials, and would send what is queued ahead of what was
//! lost with the connection.

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use async_nats::jetstream::{self, ErrorCode};
use async_nats::{Client, ConnectErrorKind, ConnectOptions, Event, RequestErrorKind, ServerError};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::runtime::Builder;

use super::Config;
use super::reactor::Reactor;
use super::reply::{ConsumerInfo, Info, Page};
use crate::error::{Error, ErrorKind, Result};
use crate::threads::{Task, after};

/// The client cannot be told not to reconnect, only to wait before it does.
const NEVER: Duration = Duration::from_secs(365 * 86_400);
const CHECK_EVERY: Duration = Duration::from_millis(20);
const GLANCE: Duration = Duration::from_millis(1);
const BETWEEN_GLANCES: Duration = Duration::from_millis(250);

pub(super) struct Link {
    pub client: Client,
    pub jetstream: jetstream::Context,
    pub config: Arc<Config>,
    /// Why the link is of no more use, once that is so.
    broken: Arc<OnceLock<Error>>,
    /// Last, so that the client is dropped while its runtime lives.
    pub runtime: Arc<Reactor>,
}

impl Link {
    /// Connects with a thread that reads the socket all the time, as deliveries need.
    pub fn for_reading(config: &Arc<Config>) -> Result<Self> {
        let mut builder = Builder::new_multi_thread();
        let runtime = Reactor::new(builder.worker_threads(1).thread_name("tuplewire-nats"))?;
        Self::connect(config, Arc::new(runtime))
    }

    /// Connects so that the caller does the I/O itself, which spares each receipt two changes of
    /// thread. Another thread looks in now and then, to answer the server's pings.
    pub fn for_writing(config: &Arc<Config>) -> Result<Self> {
        let runtime = Arc::new(Reactor::new(&mut Builder::new_current_thread())?);
        let weak = Arc::downgrade(&runtime);
        Task::spawn("nats", move || {
            let glance = |runtime: Arc<Reactor>| {
                runtime.block_on(async { tokio::time::sleep(GLANCE).await })
            };
            while weak.upgrade().map(glance).is_some() {
                std::thread::sleep(BETWEEN_GLANCES);
            }
        })?;
        Self::connect(config, runtime)
    }

    fn connect(config: &Arc<Config>, runtime: Arc<Reactor>) -> Result<Self> {
        let broken = Arc::new(OnceLock::new());
        let has_connected = Arc::new(AtomicBool::new(false));
        let delay = {
            let has_connected = has_connected.clone();
            move |_| if has_connected.load(Ordering::Relaxed) { NEVER } else { Duration::ZERO }
        };
        let (client, jetstream) = runtime.block_on(async {
            let options = options(config, broken.clone()).await?.reconnect_delay_callback(delay);
            let client = options.connect(&config.hosts).await.map_err(|error| {
                let kind = match error.kind() {
                    ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                        ErrorKind::Denied
                    }
                    // The client cannot use the files that it was given.
                    _ if ["could not load", "could not add"]
                        .iter()
                        .any(|words| error.to_string().contains(words)) =>
                    {
                        let settings = "setting `tls.ca`, `tls.cert` or `tls.key`";
                        return config.common.secrets.error(ErrorKind::Config, error).at(settings);
                    }
                    // A handshake that is merely cut is an outage.
                    _ if error.to_string().contains("certificate") => ErrorKind::Denied,
                    _ if error.to_string().contains("fatal alert") => ErrorKind::Denied,
                    ConnectErrorKind::ServerParse | ConnectErrorKind::Configuration => {
                        ErrorKind::Config
                    }
                    _ => ErrorKind::Unavailable,
                };
                failure(config, kind, error)
            })?;
            has_connected.store(true, Ordering::Relaxed);
            let mut jetstream = jetstream::with_prefix(client.clone(), &config.api);
            jetstream.set_timeout(config.common.timeout);
            Ok::<_, Error>((client, jetstream))
        })?;
        Ok(Self { client, jetstream, config: config.clone(), broken, runtime })
    }

    /// Fails if the connection was lost or the server refused a command.
    pub fn check(&self) -> Result<()> {
        self.broken.get().cloned().map_or(Ok(()), Err)
    }

    /// Explains a request that got no answer.
    pub fn outage(&self, error: impl Display) -> Error {
        self.check().err().unwrap_or_else(|| self.error(ErrorKind::Unavailable, error))
    }

    pub fn error(&self, kind: ErrorKind, error: impl Display) -> Error {
        failure(&self.config, kind, error)
    }

    /// Runs `work`, unless the link breaks first: the client would wait out its timeout.
    pub fn wait<T: Send>(&self, work: impl Future<Output = T> + Send) -> Result<T> {
        self.runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                match tokio::time::timeout(CHECK_EVERY, &mut work).await {
                    Ok(done) => return Ok(done),
                    Err(_) => self.check()?,
                }
            }
        })
    }

    /// Asks for each page of a list of streams or consumers, and fails unless it is complete.
    pub fn list<T: DeserializeOwned>(&self, subject: &str) -> Result<Vec<T>> {
        let mut all = Vec::new();
        while let Some(page) = self.request::<Page<T>>(subject, &json!({ "offset": all.len() }))? {
            if let Some(name) = page.missing.iter().chain(page.offline.keys()).next() {
                return Err(self.outage(format_args!(
                    "JetStream's list is incomplete: `{}` is offline or does not answer",
                    name.escape_debug()
                )));
            }
            let before = all.len();
            all.extend(page.items.into_iter().flatten());
            if all.len() == before || all.len() >= page.total {
                break;
            }
        }
        Ok(all)
    }

    /// Asks about a stream or a consumer. One that is still being created has no time of creation
    /// yet. That time identifies it, so this waits until it has one.
    pub fn describe<T: Info + DeserializeOwned>(&self, subject: &str) -> Result<Option<T>> {
        let deadline = after(self.config.common.timeout);
        loop {
            match self.request::<T>(subject, &Value::Null)? {
                Some(info) if info.created().is_unset() => {}
                found => return Ok(found),
            }
            if Instant::now() >= deadline {
                return Err(self.outage("a stream or a consumer is still being created"));
            }
            std::thread::sleep(CHECK_EVERY);
        }
    }

    /// Asks about the consumer at `path`, which is `STREAM.CONSUMER`.
    pub fn consumer(&self, path: &str) -> Result<Option<ConsumerInfo>> {
        self.describe(&format!("CONSUMER.INFO.{path}"))
    }

    /// Makes a request whose reply says only whether it worked.
    pub fn command(&self, subject: &str, body: &Value) -> Result<()> {
        self.request::<IgnoredAny>(subject, body).map(drop)
    }

    /// Asks JetStream. Returns `None` if the stream, consumer or message does not exist.
    pub fn request<T: DeserializeOwned>(&self, subject: &str, body: &Value) -> Result<Option<T>> {
        #[derive(Deserialize)]
        struct Outcome {
            error: Option<jetstream::Error>,
        }
        self.check()?;
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let request = self.client.request(format!("{}.{subject}", self.config.api), body.into());
        let reply = self.wait(request)?.map_err(|error| match error.kind() {
            RequestErrorKind::NoResponders => {
                self.outage("JetStream does not answer; is it enabled?")
            }
            _ => self.outage(error),
        })?;
        let malformed = |error| self.outage(format_args!("the reply to `{subject}`: {error}"));
        let Outcome { error } = serde_json::from_slice(&reply.payload).map_err(malformed)?;
        let Some(error) = error else {
            return serde_json::from_slice(&reply.payload).map(Some).map_err(malformed);
        };
        match error.error_code() {
            ErrorCode::STREAM_NOT_FOUND
            | ErrorCode::CONSUMER_NOT_FOUND
            | ErrorCode::NO_MESSAGE_FOUND => Ok(None),
            // Another client created it first; the next try finds it.
            ErrorCode::STREAM_NAME_EXIST
            | ErrorCode::CONSUMER_NAME_EXIST
            | ErrorCode::CONSUMER_ALREADY_EXISTS => Err(self.outage(error)),
            ErrorCode::JETSTREAM_NOT_ENABLED_FOR_ACCOUNT
            | ErrorCode::STREAM_REPLICAS_NOT_SUPPORTED => Err(self.error(ErrorKind::Config, error)),
            _ if error.code() == 400 => Err(self.error(ErrorKind::Config, error)),
            _ => Err(self.outage(error)),
        }
    }
}

fn failure(config: &Config, kind: ErrorKind, error: impl Display) -> Error {
    config.common.secrets.error(kind, error).at(format_args!("nats://{}", config.hosts.join(",")))
}

async fn options(config: &Arc<Config>, broken: Arc<OnceLock<Error>>) -> Result<ConnectOptions> {
    let common = &config.common;
    let watched = config.clone();
    let mut options = ConnectOptions::new()
        .name(&config.client_name)
        .require_tls(common.tls)
        .connection_timeout(common.timeout)
        .request_timeout(Some(common.timeout))
        .ping_interval(config.ping_interval)
        .event_callback(move |event| {
            let kind = match &event {
                Event::Disconnected | Event::Closed | Event::SlowConsumer(_) => {
                    Some(ErrorKind::Unavailable)
                }
                Event::ServerError(ServerError::AuthorizationViolation) => Some(ErrorKind::Denied),
                Event::ServerError(ServerError::Other(text)) => text
                    .to_lowercase()
                    .contains("permissions violation")
                    .then_some(ErrorKind::Denied),
                _ => None,
            };
            if let Some(kind) = kind {
                broken.get_or_init(|| failure(&watched, kind, event));
            }
            async {}
        });
    if let Some((user, password)) = common.login.clone() {
        options = options.user_and_password(user, password);
    }
    if let Some(token) = config.token.clone() {
        options = options.token(token);
    }
    if let Some(seed) = config.nkey.clone() {
        options = options.nkey(seed);
    }
    if let Some(path) = &config.credentials_file {
        let invalid =
            |error| common.secrets.error(ErrorKind::Config, error).at("setting `credentials.file`");
        options = options.credentials_file(path).await.map_err(invalid)?;
    }
    if let Some(path) = &common.tls_ca {
        options = options.add_root_certificates(path.into());
    }
    if let Some((certificate, key)) = &common.tls_identity {
        options = options.add_client_certificate(certificate.into(), key.into());
    }
    if let Some(prefix) = &config.inbox_prefix {
        options = options.custom_inbox_prefix(prefix);
    }
    Ok(options)
}
