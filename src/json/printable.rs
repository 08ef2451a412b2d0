//! Which annotations shape the JSON of a version that has several sets of them.

use crate::error::Error;
use crate::registry::Registry;
use crate::schema::Schema;
use crate::schema::model::Origin;

impl Schema {
    /// Returns the schema to view blobs with, for a [`Printer`](super::Printer).
    ///
    /// That is this schema, unless the version was locked with several JSON shapes. A blob does not
    /// say which of them its writer had, so the result then has no annotations, and prints in the
    /// default mapping. It is no target for a migration, which needs the annotations.
    ///
    /// # Errors
    /// Fails if two schema files disagree on `@tag`, `@untagged` or `@positional`.
    pub fn printable(&self) -> Result<Self, Error> {
        match self.check_json_shape() {
            Err(_) if self.set.origin == Origin::Lock => {
                Registry::from_text(&self.canonical())?.schema(self.name())
            }
            checked => checked.map(|()| self.clone()),
        }
    }
}
