//! Reading rows of one generated or derived type.

use std::fmt;
use std::future::poll_fn;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use futures_core::Stream;
use parking_lot::Mutex;
use tuplewire::{Blob, Fingerprint, PackedBatch, Schema};

use super::TypedDelivery;
use crate::blocking::{Helper, Outcome};
use crate::bus::Bus;
use crate::catalog::{Catalog, Patience};
use crate::error::Result;
use crate::gate::{Gate, Ruling};
use crate::subscriber::{AsyncSubscriber, Delivery, Subscriber};
use crate::threads::after;

/// A [`Subscriber`] that hands out only valid rows of `T`.
///
/// It rejects any other message, with the explained mismatch. That goes to the dead-letter topic,
/// or stops the subscriber if there is none. It dereferences to the subscriber, for commits and the rest.
pub struct TypedSubscriber<T> {
    subscriber: Subscriber,
    gate: Mutex<Gate>,
    ty: PhantomData<fn() -> T>,
}

/// An [`AsyncSubscriber`] that hands out only valid rows of `T`, as a [`TypedSubscriber`] does.
pub struct AsyncTypedSubscriber<T> {
    /// A delivery whose sender's schema is being looked up. It is kept here, and not in a future
    /// that may be dropped.
    parked: Option<(Delivery, Outcome<()>)>,
    subscriber: AsyncSubscriber,
    /// Before the catalog, so that the helper's thread is the last to hold that.
    gate: Gate,
    catalog: Helper<Catalog>,
    has_ended: bool,
    ty: PhantomData<fn() -> T>,
}

fn gate_for<T: tuplewire::Message>(bus: &Bus) -> Result<(Gate, Catalog)> {
    let catalog = Catalog::new(bus);
    Ok((Gate::new(&catalog).validate(false).admit(&Schema::of::<T>()?)?, catalog))
}

impl Subscriber {
    /// Makes this a subscriber of a generated or derived type.
    ///
    /// # Errors
    /// Fails if the type's schema is past a limit.
    pub fn typed<T: tuplewire::Message>(self) -> Result<TypedSubscriber<T>> {
        let gate = Mutex::new(gate_for::<T>(&self.bus)?.0);
        Ok(TypedSubscriber { subscriber: self, gate, ty: PhantomData })
    }
}

impl AsyncSubscriber {
    /// Makes this a subscriber of a generated or derived type.
    ///
    /// # Errors
    /// As [`Subscriber::typed`].
    pub fn typed<T: tuplewire::Message>(self) -> Result<AsyncTypedSubscriber<T>> {
        let (gate, catalog) = gate_for::<T>(&self.subscriber.bus)?;
        let catalog = Helper::new(catalog)?;
        Ok(AsyncTypedSubscriber {
            parked: None,
            subscriber: self,
            gate,
            catalog,
            has_ended: false,
            ty: PhantomData,
        })
    }
}

/// Returns the rows of a message that is of `T` already, and otherwise the delivery.
fn open<T: tuplewire::Message>(delivery: Delivery) -> Result<TypedDelivery<T>, Box<Delivery>> {
    match delivery.message().payload_bytes().map(PackedBatch::new).transpose() {
        Ok(rows) => Ok(TypedDelivery { delivery, rows }),
        Err(_) => Err(Box::new(delivery)),
    }
}

/// Has the gate migrate a message that [`open`] refused, or explain why it cannot. Returns `None`
/// if that settles it.
fn convert<T: tuplewire::Message>(
    delivery: Delivery,
    gate: &mut Gate,
    patient: Patience<'_>,
) -> Result<Option<TypedDelivery<T>>> {
    let message = delivery.message();
    let rows = gate.rule(message, message.received(), patient).and_then(|ruling| match ruling {
        Ruling::Pass => Ok(message.payload_bytes().map(PackedBatch::new).transpose()?),
        Ruling::Absorb => Ok(None),
        Ruling::Migrate(sender, blob) => gate.migrate_whole(&sender, blob).map(Some),
    });
    match rows {
        Ok(None) => delivery.ack(),
        Ok(rows) => return Ok(Some(TypedDelivery { delivery, rows })),
        Err(error) if error.is_the_messages_fault() => delivery.refuse_for(&error),
        // The message is replayed, and an outage counts no attempt.
        Err(error) if error.is_outage() => delivery.fail(error),
        Err(error) => return Err(error),
    }
    Ok(None)
}

impl<T: tuplewire::Message> TypedSubscriber<T> {
    /// Sets whether other versions of `T` are migrated to it, as [`Gate::migrate`] does.
    #[must_use]
    pub fn migrate(self, migrate: bool) -> Self {
        Self { gate: Mutex::new(self.gate.into_inner().migrate(migrate)), ..self }
    }

    /// Sets whether a migration may drop the fields that `T` lacks.
    #[must_use]
    pub fn ignore_unknown(self, ignore_unknown: bool) -> Self {
        Self { gate: Mutex::new(self.gate.into_inner().ignore_unknown(ignore_unknown)), ..self }
    }

    /// Returns the next message of `T`, or `None` if there is none within `timeout`.
    ///
    /// # Errors
    /// As [`Subscriber::recv`].
    pub fn recv(&self, timeout: Duration) -> Result<Option<TypedDelivery<T>>> {
        let (mut wait, deadline) = (timeout, after(timeout));
        while let Some(delivery) = self.subscriber.recv(wait)? {
            let other = match open(delivery) {
                Ok(typed) => return Ok(Some(typed)),
                Err(other) => *other,
            };
            if let Some(typed) =
                convert(other, &mut self.gate.lock(), &|_| Instant::now() < deadline)?
            {
                return Ok(Some(typed));
            }
            wait = deadline.saturating_duration_since(Instant::now());
        }
        Ok(None)
    }

    /// See [`Subscriber::close`].
    ///
    /// # Errors
    /// As [`Subscriber::close`].
    pub fn close(self) -> Result<()> {
        self.subscriber.close()
    }
}

impl<T: tuplewire::Message> AsyncTypedSubscriber<T> {
    /// Sets whether other versions of `T` are migrated to it, as [`Gate::migrate`] does.
    #[must_use]
    pub fn migrate(self, migrate: bool) -> Self {
        Self { gate: self.gate.migrate(migrate), ..self }
    }

    /// Sets whether a migration may drop the fields that `T` lacks.
    #[must_use]
    pub fn ignore_unknown(self, ignore_unknown: bool) -> Self {
        Self { gate: self.gate.ignore_unknown(ignore_unknown), ..self }
    }

    /// Waits for the next message of `T`. It is cancel-safe.
    ///
    /// # Errors
    /// As [`Subscriber::recv`].
    pub async fn recv(&mut self) -> Result<TypedDelivery<T>> {
        poll_fn(|context| self.poll_recv(context)).await
    }

    fn poll_recv(&mut self, context: &mut Context<'_>) -> Poll<Result<TypedDelivery<T>>> {
        loop {
            let found = match &mut self.parked {
                Some((_, lookup)) => ready!(Pin::new(lookup).poll(context)),
                None => Ok(()),
            };
            let other = match self.parked.take() {
                Some((delivery, _)) => found.map(|()| delivery)?,
                None => match open(ready!(self.subscriber.poll_recv(context))?) {
                    Ok(typed) => return Poll::Ready(Ok(typed)),
                    Err(other) => match self.unknown_type_of(&other) {
                        None => *other,
                        Some(fingerprint) => {
                            self.park(*other, fingerprint);
                            continue;
                        }
                    },
                },
            };
            // The catalog has the schema by now, or knows that the bus lacks it, so this cannot block.
            if let Some(typed) = convert(other, &mut self.gate, &|_| false)? {
                return Poll::Ready(Ok(typed));
            }
        }
    }

    fn unknown_type_of(&self, delivery: &Delivery) -> Option<Fingerprint> {
        let fingerprint = Blob::parse(delivery.message().payload()?).ok()?.fingerprint();
        self.catalog.known(fingerprint).is_none().then_some(fingerprint)
    }

    fn park(&mut self, delivery: Delivery, fingerprint: Fingerprint) {
        let received = delivery.message().received();
        let lookup = self.catalog.run(move |catalog, is_wanted| {
            catalog.find(fingerprint, received, &|_| is_wanted()).map(drop)
        });
        self.parked = Some((delivery, lookup));
    }

    /// See [`AsyncSubscriber::close`].
    ///
    /// # Errors
    /// As [`Subscriber::close`].
    pub async fn close(self) -> Result<()> {
        self.subscriber.close().await
    }
}

impl<T: tuplewire::Message> Stream for AsyncTypedSubscriber<T> {
    type Item = Result<TypedDelivery<T>>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if self.has_ended {
            return Poll::Ready(None);
        }
        let next = ready!(self.poll_recv(context));
        self.has_ended = next.is_err();
        Poll::Ready(Some(next))
    }
}

impl<T> Deref for TypedSubscriber<T> {
    type Target = Subscriber;

    fn deref(&self) -> &Subscriber {
        &self.subscriber
    }
}

impl<T> fmt::Debug for TypedSubscriber<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.subscriber.fmt(formatter)
    }
}

impl<T> Deref for AsyncTypedSubscriber<T> {
    type Target = AsyncSubscriber;

    fn deref(&self) -> &AsyncSubscriber {
        &self.subscriber
    }
}

impl<T> fmt::Debug for AsyncTypedSubscriber<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.subscriber.fmt(formatter)
    }
}
