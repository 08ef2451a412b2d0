//! Sorting librdkafka's errors: those that calls return, and those it reports on the side.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

use super::Config;
use crate::error::{Error, ErrorKind, Result};

/// Keeps what a client last said about its connections, and hides secrets in its log.
pub(super) struct Watch {
    pub config: Arc<Config>,
    last: Mutex<Option<Error>>,
}

impl Watch {
    pub fn new(config: &Arc<Config>) -> Self {
        Self { config: config.clone(), last: Mutex::default() }
    }

    /// Fails if the client met something that no retry will cure.
    pub fn check(&self) -> Result<()> {
        self.last.lock().clone().filter(|error| !error.is_outage()).map_or(Ok(()), Err)
    }

    /// Explains why nothing happens.
    pub fn silence(&self) -> Error {
        let reason = self.last.lock().clone().unwrap_or_else(|| {
            self.config.error(ErrorKind::Unavailable, "no answer from the broker")
        });
        // A broker hangs up without a word on a client that speaks the wrong protocol.
        let needs = match self.config.protocol() {
            "plaintext" if reason.is_outage() => "TLS or an account",
            "ssl" if reason.is_outage() => "an account",
            "sasl_plaintext" if reason.is_outage() => "TLS",
            _ => return reason,
        };
        Error::unavailable(format_args!("{reason}; if the broker is up, its port may need {needs}"))
    }

    pub fn classify(&self, error: &KafkaError) -> Error {
        if let Err(cause) = self.check() {
            return cause;
        }
        let kind = match error {
            KafkaError::ClientCreation(_) => ErrorKind::Config,
            KafkaError::ClientConfig(_, _, key, _) => {
                return Error::config(format_args!(
                    "setting `{key}`: librdkafka refuses its value"
                ));
            }
            _ if error.rdkafka_error_code() == Some(Code::InvalidSessionTimeout) => {
                let text = "setting `takeover.ms`: the broker refuses it; expected a value from its \
                            `group.min.session.timeout.ms` (6000 by default) to its \
                            `group.max.session.timeout.ms`";
                return self.config.error(ErrorKind::Config, text);
            }
            _ => error.rdkafka_error_code().map_or(ErrorKind::Unavailable, kind_of),
        };
        self.config.error(kind, error)
    }
}

/// Only polling delivers the reason why a connection failed.
pub(super) fn serve_events<C: ConsumerContext>(client: &BaseConsumer<C>) {
    while client.poll(Duration::from_millis(10)).is_some() {}
}

pub(super) fn kind_of(code: Code) -> ErrorKind {
    match code {
        Code::MessageSizeTooLarge
        | Code::MessageBatchTooLarge
        | Code::InvalidRecord
        | Code::InvalidTimestamp
        | Code::InvalidMessage => ErrorKind::Refused,
        Code::TopicAuthorizationFailed
        | Code::GroupAuthorizationFailed
        | Code::ClusterAuthorizationFailed
        | Code::SaslAuthenticationFailed
        | Code::UnsupportedSASLMechanism => ErrorKind::Denied,
        Code::InvalidTopic
        | Code::InvalidPartitions
        | Code::InvalidReplicationFactor
        | Code::InvalidConfig
        | Code::InconsistentGroupProtocol
        | Code::PolicyViolation
        | Code::NotImplemented
        | Code::UnsupportedCompressionType => ErrorKind::Config,
        Code::BadCompression | Code::BadMessage => ErrorKind::Corrupt,
        _ => ErrorKind::Unavailable,
    }
}

impl ConsumerContext for Watch {}

impl ClientContext for Watch {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, line: &str) {
        tracing::debug!("librdkafka {facility}: {}", self.config.common.secrets.hide(line));
    }

    fn error(&self, error: KafkaError, reason: &str) {
        // A broker that dies during a handshake is reported under the same two codes as one that
        // refuses it.
        let was_cut = ["Disconnected", "transport failure", "imed out", "Broker handle destroyed"]
            .iter()
            .any(|words| reason.contains(words));
        let kind = match error.rdkafka_error_code() {
            Some(Code::Authentication) if !was_cut => ErrorKind::Denied,
            Some(Code::SSL) if reason.contains("certificate") && !was_cut => ErrorKind::Denied,
            // This only sums up the errors before it, which say more.
            Some(Code::AllBrokersDown) => return,
            _ => ErrorKind::Unavailable,
        };
        let mut last = self.last.lock();
        if last.as_ref().is_none_or(Error::is_outage) {
            *last = Some(self.config.error(kind, reason));
        }
    }
}
