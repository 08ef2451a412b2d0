//! Telling whether a group has a member that is running, which JetStream does not know.
//!
//! A member that holds all it can asks for nothing, and so looks like one that was killed. Therefore
//! each member subscribes to a subject of its group, and the server says whether anybody does. The
//! subject is an inbox, because every account may subscribe to those. A member never answers,
//! because its account may not be allowed to, and a denial would stop it.

use std::sync::Arc;
use std::time::Duration;

use async_nats::{Request, RequestErrorKind, Subscriber};

use super::Config;
use super::link::Link;
use crate::error::{ErrorKind, Result};
use crate::transport::admin::busy;

/// A member that has just left may still be subscribed for a moment.
const TRIES: usize = 3;
const SILENCE: Duration = Duration::from_millis(400);
/// No consumer has this path, so only a wildcard can match its subject.
const NOBODY: &str = "";

/// `path` is `STREAM.CONSUMER`.
fn subject(link: &Link, path: &str) -> String {
    let inbox = link.config.inbox_prefix.as_deref().unwrap_or("_INBOX");
    format!("{inbox}.tuplewire~member~{}", path.replace('.', "~"))
}

/// Shows a member for as long as the result is kept.
pub(super) fn show(link: &Link, path: &str) -> Result<Subscriber> {
    link.wait(link.client.subscribe(subject(link, path)))?.map_err(|error| link.outage(error))
}

/// Fails if the consumer at `path`, which is that of `group`, may be in use.
pub(super) fn check_idle(link: &Link, path: &str, group: &str) -> Result<()> {
    for _ in 0..TRIES {
        if has_subscriber(link, path)? {
            continue;
        }
        if !is_in_use(link, path)? {
            return Ok(());
        }
        std::thread::sleep(SILENCE);
    }
    if is_in_use(link, path)? || !has_subscriber(link, NOBODY)? {
        return Err(busy(group));
    }
    let (group, subject) = (group.escape_debug(), subject(link, path));
    let text = format_args!(
        "cannot tell whether group `{group}` has a member that is running: another client subscribes \
         to a wildcard, such as `>`, that matches `{subject}`; stop that client first"
    );
    Err(link.error(ErrorKind::Busy, text))
}

/// Returns whether the consumer at `path` is known to have no member and no other client.
///
/// Uses a connection of its own, because a request that the account may not make ends a link.
pub(super) fn is_vacant(config: &Arc<Config>, path: &str) -> bool {
    let is_taken = |link| Ok(has_subscriber(&link, path)? || is_in_use(&link, path)?);
    Link::for_writing(config).and_then(is_taken).is_ok_and(|is_taken| !is_taken)
}

fn has_subscriber(link: &Link, path: &str) -> Result<bool> {
    let request = Request::new().timeout(Some(SILENCE));
    match link.wait(link.client.send_request(subject(link, path), request))? {
        Err(error) if error.kind() == RequestErrorKind::NoResponders => Ok(false),
        _ => link.check().map(|()| true),
    }
}

/// Other clients show only by the requests that they have open, or by taking pushed messages.
fn is_in_use(link: &Link, path: &str) -> Result<bool> {
    Ok(link.consumer(path)?.is_some_and(|info| info.num_waiting > 0 || info.push_bound))
}
