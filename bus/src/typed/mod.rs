//! Publishers and subscribers of one generated or derived type.

mod delivery;
mod publisher;
mod subscriber;

pub use self::delivery::TypedDelivery;
pub use self::publisher::{AsyncTypedPublisher, TypedPublisher};
pub use self::subscriber::{AsyncTypedSubscriber, TypedSubscriber};
