//! A delivery whose payload is known to be of one type.

use std::fmt;
use std::ops::Deref;

use bytes::Bytes;
use tuplewire::PackedBatch;

use crate::subscriber::Delivery;

/// A [`Delivery`] of valid rows of `T`: one, or the many of an envelope, or none for a tombstone.
///
/// It dereferences to the delivery, whose message is as it was stored, before any migration.
#[must_use = "a delivery that is dropped is replayed"]
pub struct TypedDelivery<T> {
    pub(super) delivery: Delivery,
    pub(super) rows: Option<PackedBatch<T, Bytes>>,
}

impl<T: tuplewire::Message> TypedDelivery<T> {
    /// Returns a view of each row, in place and with no further validation.
    pub fn views(&self) -> impl Iterator<Item = T::View<'_>> {
        self.rows.iter().flat_map(PackedBatch::views)
    }

    /// Returns the rows in a form that shares their bytes and outlives the delivery, or `None`
    /// for a tombstone.
    pub fn to_packed(&self) -> Option<PackedBatch<T, Bytes>> {
        self.rows.clone()
    }

    /// See [`Delivery::ack`].
    pub fn ack(self) {
        self.delivery.ack();
    }

    /// See [`Delivery::fail`].
    pub fn fail(self, reason: impl fmt::Display) {
        self.delivery.fail(reason);
    }

    /// See [`Delivery::reject`].
    pub fn reject(self, reason: impl fmt::Display) {
        self.delivery.reject(reason);
    }
}

impl<T> Deref for TypedDelivery<T> {
    type Target = Delivery;

    fn deref(&self) -> &Delivery {
        &self.delivery
    }
}

impl<T> fmt::Debug for TypedDelivery<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.delivery.fmt(formatter)
    }
}
