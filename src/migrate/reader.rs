//! Views of a generated type from blobs of any of its versions.

use std::fmt;
use std::marker::PhantomData;

use super::effect::Effect;
use super::migrator::Migrator;
use crate::error::Error;
use crate::registry::Registry;
use crate::schema::Schema;
use crate::typed::message::{Message, Views};
use crate::wire::blob::Blob;

/// A [`Migrator`] for the generated type `T`: bytes of any known version go in, and views come out.
///
/// A blob of `T`'s own version is read in place, as [`Message::views`] reads it.
///
/// ```
/// use example_messages::market::Line;
/// use tuplewire::{MigratingReader, Registry, dynamic::Builder};
///
/// let known = Registry::from_text("tuple market.Line { qty: u8, sku: string, price: decimal<9,2> }")?;
/// let mut bytes = Vec::new();
/// Builder::new(&known.schema("Line")?).pack_into(&mut bytes, |root| {
///     root.tuple(|line| line.set("qty", 2).and(line.set("sku", "A")).and(line.set("price", "1")))
/// })?;
///
/// let mut reader = MigratingReader::<Line>::new(known)?;
/// assert_eq!(reader.views(&bytes)?.map(|line| line.qty()).sum::<u32>(), 2);
/// # Ok::<(), tuplewire::Error>(())
/// ```
pub struct MigratingReader<T> {
    migrator: Migrator,
    message: PhantomData<fn() -> T>,
}

impl<T: Message> MigratingReader<T> {
    /// Returns a reader that finds the senders' schemas in `registry`.
    ///
    /// # Errors
    /// As [`Schema::of`].
    pub fn new(registry: Registry) -> Result<Self, Error> {
        Ok(Self { migrator: Migrator::new(&Schema::of::<T>()?, registry), message: PhantomData })
    }

    /// As [`Migrator::ignore_unknown`].
    #[must_use]
    pub fn ignore_unknown(self, ignore: bool) -> Self {
        Self { migrator: self.migrator.ignore_unknown(ignore), ..self }
    }

    /// As [`Migrator::on_warning`].
    #[must_use]
    pub fn on_warning(self, warn: impl Fn(&Effect) + Send + Sync + 'static) -> Self {
        Self { migrator: self.migrator.on_warning(warn), ..self }
    }

    /// Returns the migrator, to add a sender's schema or to look at a plan or a count.
    pub fn migrator(&mut self) -> &mut Migrator {
        &mut self.migrator
    }

    /// Validates a blob of one value or a batch, and returns a view of each value.
    ///
    /// # Errors
    /// As [`Migrator::views_blob`].
    #[inline]
    pub fn views<'a>(&'a mut self, bytes: &'a [u8]) -> Result<Views<'a, T>, Error> {
        self.views_blob(Blob::parse(bytes)?)
    }

    /// As [`views`](MigratingReader::views), for a blob parsed with limits of its own.
    ///
    /// # Errors
    /// As `views`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn views_blob<'a>(&'a mut self, blob: Blob<'a>) -> Result<Views<'a, T>, Error> {
        if blob.fingerprint() == T::FINGERPRINT {
            return T::views_blob(blob);
        }
        self.migrator.read(&blob, |_, rows, depth| Views::checked(rows, depth))
    }
}

impl<T> Clone for MigratingReader<T> {
    fn clone(&self) -> Self {
        Self { migrator: self.migrator.clone(), message: PhantomData }
    }
}

impl<T> fmt::Debug for MigratingReader<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MigratingReader").field(&self.migrator).finish()
    }
}
