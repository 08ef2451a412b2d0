//! What a command that runs for long needs: a log, and a way to be stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::failure::{Failure, Result, Status};

/// How soon a command notices a signal.
pub const BEAT: Duration = Duration::from_millis(20);

#[derive(Args)]
pub struct LogArgs {
    /// Log only warnings
    #[arg(short, long, conflicts_with = "verbose")]
    quiet: bool,
    /// Also log each replay, and what the Kafka client says
    #[arg(short, long)]
    verbose: bool,
}

/// Whether SIGINT or SIGTERM has come. A second one ends the process.
#[derive(Clone)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn is_wanted(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Starts the log on standard error.
pub fn log(level: Level) {
    // Only our own lines: nothing hides secrets in those of a client library.
    let ours = Targets::new().with_target("tuplewire", level);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(ours).init();
}

impl LogArgs {
    /// Starts the log, and takes over the two signals.
    pub fn start(&self) -> Result<Stop> {
        let level = match (self.quiet, self.verbose) {
            (true, _) => Level::WARN,
            (_, true) => Level::DEBUG,
            _ => Level::INFO,
        };
        log(level);
        let stop = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_shutdown(
                signal,
                Status::Data as i32,
                stop.clone(),
            )
            .and_then(|_| signal_hook::flag::register(signal, stop.clone()))
            .map_err(|error| Failure::io("handle signals", &error))?;
        }
        Ok(Stop(stop))
    }
}
