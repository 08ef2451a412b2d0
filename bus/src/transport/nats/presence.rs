//! Telling whether a group has a member that is running, which JetStream does not know.
//!
//! A member that holds all it can asks for nothing, and so looks like one that was killed. Therefore
//! each member subscribes to a subject of its group, and the server says whether anybody does. The
//! subject is an inbox, because every account may subscribe to those.

use std::time::Duration;

use async_nats::{Request, RequestErrorKind, Subscriber};
use serde_json::Value;

use super::link::{Link, number};
use crate::error::Result;

/// A member that has just left may still be subscribed for a moment.
const TRIES: usize = 3;
const SILENCE: Duration = Duration::from_millis(400);

/// `path` is `STREAM.CONSUMER`.
fn subject(link: &Link, path: &str) -> String {
    let inbox = link.config.inbox_prefix.as_deref().unwrap_or("_INBOX");
    format!("{inbox}.tuplewire~member~{}", path.replace('.', "~"))
}

/// Shows a member for as long as the result is kept. It never has to answer.
pub(super) fn show(link: &Link, path: &str) -> Result<Subscriber> {
    link.wait(link.client.subscribe(subject(link, path)))?.map_err(|error| link.outage(error))
}

pub(super) fn has_member(link: &Link, path: &str) -> Result<bool> {
    for _ in 0..TRIES {
        let request = Request::new().timeout(Some(SILENCE));
        match link.wait(link.client.send_request(subject(link, path), request))? {
            Err(error) if error.kind() == RequestErrorKind::NoResponders => {
                // Other clients, and the first release, show only by the requests that they have open.
                let info = link.request(&format!("CONSUMER.INFO.{path}"), &Value::Null)?;
                if info.is_none_or(|info| number(&info["num_waiting"]) == 0) {
                    return Ok(false);
                }
                std::thread::sleep(SILENCE);
            }
            _ => link.check()?,
        }
    }
    Ok(true)
}
