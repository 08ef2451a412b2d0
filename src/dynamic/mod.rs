//! Values whose schema is known only at run time: reading, building and inspecting them.
//!
//! ```
//! use tuplewire::{Registry, dynamic::Builder};
//!
//! let schema = Registry::from_text("tuple Reading { sensor: string, values: list<f32> }")?
//!     .schema("Reading")?;
//!
//! let mut blob = Vec::new();
//! Builder::new(&schema).pack_into(&mut blob, |root| {
//!     root.tuple(|reading| {
//!         reading.with("values", |slot| slot.list(|values| values.push(21.5f32)))?;
//!         reading.set("sensor", "roof")
//!     })
//! })?;
//!
//! let reading = schema.view(&blob)?;
//! assert_eq!(reading.field("sensor").and_then(|sensor| sensor.as_str()), Some("roof"));
//! # Ok::<(), tuplewire::Error>(())
//! ```

mod batch;
mod builder;
pub(crate) mod defaults;
mod input;
mod inspect;
mod layout;
pub(crate) mod objects;
pub(crate) mod owned;
pub(crate) mod path;
mod read;
pub(crate) mod splice;
mod value;
pub(crate) mod visitor;
pub(crate) mod walk;
pub(crate) mod writer;

pub use self::batch::Batch;
pub use self::builder::{Builder, ListSlots, MapSlots, Slot, TupleSlots};
pub use self::input::Input;
pub use self::inspect::{Piece, Role};
pub use self::owned::OwnedValue;
pub use self::value::{Data, Entries, Fields, Items, Value};
pub use self::visitor::Visitor;
pub use crate::schema::json_shape::JsonShape;
pub use crate::schema::member::MemberRef;
pub use crate::schema::model::Position;
pub use crate::schema::type_ref::{TypeKind, TypeRef};
