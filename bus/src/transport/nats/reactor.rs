//! The client's runtime, which may be used and dropped inside a caller's own.

use tokio::runtime::{Builder, Handle, Runtime};

use crate::error::Result;
use crate::threads::aside;

/// The runtime is present until the drop.
pub(super) struct Reactor(Option<Runtime>);

impl Reactor {
    pub fn new(builder: &mut Builder) -> Result<Self> {
        Ok(Self(Some(builder.enable_all().build()?)))
    }

    pub fn block_on<T: Send>(&self, work: impl Future<Output = T> + Send) -> T {
        let run = || self.0.as_ref().expect("only the drop takes the runtime").block_on(work);
        if Handle::try_current().is_ok() { aside(run) } else { run() }
    }
}

/// A plain drop waits for the runtime's threads, which tokio forbids inside another runtime.
impl Drop for Reactor {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
