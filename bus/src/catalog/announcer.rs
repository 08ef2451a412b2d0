//! Putting schemas on a bus's schema topic, each before the first of its blobs.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use tuplewire::{Blob, BlobKind, Fingerprint, Schema};

use super::{Catalog, MOST_WARNINGS, Patience};
use crate::bus::Bus;
use crate::courier::Courier;
use crate::error::{ErrorKind, Result};
use crate::message::Message;
use crate::rows;
use crate::transport::{Outgoing, SCHEMA_TOPIC};

/// Announces each schema once, unless the bus has it already.
pub(crate) struct Announcer {
    bus: Bus,
    announced: HashSet<Fingerprint>,
    /// What the schema topic held, and when it was read.
    found: Option<(Catalog, Instant)>,
    courier: Option<Courier>,
}

impl Announcer {
    /// How long one reading of the schema topic is trusted. Schemas can be removed from there.
    const TRUST: Duration = Duration::from_secs(30);

    pub fn new(bus: &Bus) -> Self {
        Self { bus: bus.clone(), announced: HashSet::new(), found: None, courier: None }
    }

    pub fn announce(&mut self, schema: &Schema, patient: Patience<'_>) -> Result<()> {
        let fingerprint = schema.fingerprint();
        if self.announced.contains(&fingerprint) {
            return Ok(());
        }
        if !self.is_on_the_bus(fingerprint, patient)? {
            self.store(schema, patient)?;
        }
        self.announced.insert(fingerprint);
        Ok(())
    }

    fn is_on_the_bus(&mut self, fingerprint: Fingerprint, patient: Patience<'_>) -> Result<bool> {
        self.found.take_if(|(_, read)| read.elapsed() > Self::TRUST);
        let (catalog, _) = match &mut self.found {
            Some(found) => found,
            empty => empty.insert((Catalog::snapshot(&self.bus, patient)?, Instant::now())),
        };
        Ok(catalog.known(fingerprint).is_some())
    }

    fn store(&mut self, schema: &Schema, patient: Patience<'_>) -> Result<()> {
        let key = schema.fingerprint().to_string();
        let message = Message::new(rows::schema_blob(schema)?).with_key(key);
        let mut courier =
            self.courier.take().unwrap_or_else(|| Courier::new(&self.bus, "announce a schema"));
        match courier.deliver_one(Outgoing::new(SCHEMA_TOPIC.into(), message), patient) {
            // Most writers have one type, and should not keep a second connection open for it.
            Ok(()) => self.courier = (!self.announced.is_empty()).then_some(courier),
            // Readers with the schema's file lose nothing.
            Err(error) if error.kind() == ErrorKind::Refused => {
                tracing::warn!("cannot announce `{}`: {error}", schema.name());
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Announces on a sink's bus the schemas of what a pipeline writes there.
pub(crate) struct Relay {
    catalog: Catalog,
    announcer: Announcer,
    /// The fingerprints that nobody had announced, and when that was found.
    unknown: HashMap<Fingerprint, Instant>,
    warned: HashSet<Fingerprint>,
}

impl Relay {
    const LOOK_AGAIN: Duration = Duration::from_secs(10);

    pub fn new(catalog: Catalog, sink: &Bus) -> Self {
        let announcer = Announcer::new(sink);
        Self { catalog, announcer, unknown: HashMap::new(), warned: HashSet::new() }
    }

    pub fn announce(&mut self, batch: &[Outgoing], patient: Patience<'_>) -> Result<()> {
        let now = Instant::now();
        self.unknown.retain(|_, since| now - *since < Self::LOOK_AGAIN);
        let blobs = batch.iter().filter_map(|item| Blob::parse(item.message.payload()?).ok());
        for fingerprint in
            blobs.filter(|blob| blob.kind() != BlobKind::Schema).map(|blob| blob.fingerprint())
        {
            if self.announcer.announced.contains(&fingerprint)
                || self.unknown.contains_key(&fingerprint)
            {
                continue;
            }
            match self.catalog.find(fingerprint, now, patient)? {
                Some(schema) => self.announcer.announce(&schema, patient)?,
                None => {
                    self.unknown.insert(fingerprint, now);
                    self.warn_of(fingerprint, patient)?;
                }
            }
        }
        Ok(())
    }

    fn warn_of(&mut self, fingerprint: Fingerprint, patient: Patience<'_>) -> Result<()> {
        if self.warned.len() < MOST_WARNINGS
            && !self.announcer.is_on_the_bus(fingerprint, patient)?
            && self.warned.insert(fingerprint)
        {
            tracing::warn!(
                "{}: cannot announce the type with the fingerprint {fingerprint}, which is in no \
                 schema file and not on the source's bus; readers of the sink need its schema file",
                self.announcer.bus
            );
        }
        Ok(())
    }
}
