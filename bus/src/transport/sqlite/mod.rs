//! The embedded transport: one SQLite file, which processes on one machine can share.

mod admin;
mod consumer;
mod file;
mod groups;
mod headers;
mod producer;
mod retention;
mod session;

use std::sync::Arc;

use self::file::BusFile;
use super::admin::Admin;
use super::{Consumer, Producer, Subscription, Transport};
use crate::error::Result;
use crate::settings::Properties;

pub(super) struct Sqlite(BusFile);

impl Sqlite {
    pub fn open(path: &str, properties: Properties) -> Result<Self> {
        BusFile::open(path, properties).map(Self)
    }
}

impl Transport for Sqlite {
    fn admin(&self) -> Result<Box<dyn Admin>> {
        Ok(Box::new(admin::SqliteAdmin::new(&self.0)))
    }

    fn producer(&self) -> Box<dyn Producer> {
        Box::new(producer::SqliteProducer::new(&self.0))
    }

    fn consumer(&self, subscription: Subscription) -> Arc<dyn Consumer> {
        Arc::new(consumer::SqliteConsumer::new(&self.0, subscription))
    }

    /// A copy of a file has the same id inside, but is another bus.
    fn locate(&self, _: &str) -> Result<Option<String>> {
        let path = &self.0.path;
        // The inode also sees through a folder that is mounted twice.
        Ok(Some(if cfg!(unix) {
            format!("{:?}", session::inode(path)?)
        } else {
            format!("{path:?}")
        }))
    }
}
