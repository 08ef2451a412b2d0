//! The generators for other languages. They use the library's public schema model alone.

pub mod java;
pub mod python;
