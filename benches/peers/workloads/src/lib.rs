//! The benchmark's messages, their seeded generators and the shape of a timed case.
//!
//! Nothing here depends on tuplewire.

mod case;
mod fields;
mod generate;
mod json;
pub mod model;
mod random;
pub mod task;
mod touch;

pub use case::{Case, Library, OPERATIONS, case};
pub use generate::Workload;
pub use json::{Base64, JSON_OPERATIONS, JsonForm, JsonStructs, JsonTexts, Text};
pub use touch::{Touch, touch_all};

/// Calls `$function::<W>($argument)` for every main workload `W`, in the order of the tables.
#[macro_export]
macro_rules! for_each_main_workload {
    ($function:ident($argument:expr)) => {{
        $function::<$crate::model::Log>($argument);
        $function::<$crate::model::Player>($argument);
        $function::<$crate::model::Contacts>($argument);
        $function::<$crate::model::Order>($argument);
        $function::<$crate::model::Post>($argument);
        $function::<$crate::model::Grid>($argument);
        $function::<$crate::model::Quote>($argument);
    }};
}

/// Does the same for every workload.
#[macro_export]
macro_rules! for_each_workload {
    ($function:ident($argument:expr)) => {{
        $crate::for_each_main_workload!($function($argument));
        $function::<$crate::model::Tick>($argument);
        $function::<$crate::model::Mesh>($argument);
        $function::<$crate::model::LogBatch>($argument);
    }};
}
