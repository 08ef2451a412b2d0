//! The check that generated code suits this version of the crate.

/// Starts each generated file, with the number of the module of `__private` that the file calls.
///
/// It keeps its name and form in every release, so that any file gets the message.
#[doc(hidden)]
#[macro_export]
macro_rules! __generated_for {
    (2) => {};
    ($other:literal) => {
        ::core::compile_error!(
            "this file was generated for another version of tuplewire; generate it again with \
             `tuplewire gen rust`, or give `build.rs` the same version as the crate"
        );
    };
}
