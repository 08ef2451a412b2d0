//! Derived types of every shape. The fuzz target `derived` compiles this module too.

pub mod converted;
pub mod twins;

use tuplewire::prelude::*;
use tuplewire::{Error, ErrorKind};

/// Asserts that `view` and `unpack` give one verdict, and that a value which they accept packs to
/// the same bytes. Returns every field of that value as text.
pub fn assert_consistent<D>(bytes: &[u8]) -> Result<String, Error>
where
    D: Message + Pack + for<'a> From<D::View<'a>>,
    for<'a> D::View<'a>: Pack,
{
    let (view, owned) = match (D::view(bytes), D::unpack(bytes)) {
        (Ok(view), Ok(owned)) => (view, owned),
        (Err(error), Err(same)) if error.to_string() == same.to_string() => return Err(error),
        (view, owned) => panic!("`view` gives {view:?}, but `unpack` gives {:?}", owned.err()),
    };
    assert!(view.pack().is_ok_and(|blob| blob == bytes));
    for packed in [owned.pack(), D::from(view).pack()] {
        match packed {
            Ok(blob) => assert!(blob == bytes),
            // One conversion reads a value that it refuses to write.
            Err(error) => assert!(error.kind() == ErrorKind::Value && error.message() == "unlucky"),
        }
    }
    Ok(format!("{view:?}"))
}
