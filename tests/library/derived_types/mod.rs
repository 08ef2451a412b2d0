//! Derived types of every shape. The fuzz target `derived` compiles this module too.

pub mod converted;
pub mod twins;

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;

use tuplewire::prelude::*;
use tuplewire::{Error, ErrorKind};

/// Asserts that `view` and `unpack` give one verdict, and that a value which they or `unpack_into`
/// give packs to the same bytes. Returns every field of that value as text.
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
    // The last value of this type is the one whose strings and lists are reused.
    thread_local!(static LAST: RefCell<HashMap<TypeId, Vec<u8>>> = RefCell::default());
    let last = LAST.with_borrow_mut(|last| last.insert(TypeId::of::<D>(), bytes.into()));
    let mut reused = D::unpack(last.as_deref().unwrap_or(bytes))?;
    assert!(D::unpack_into(&mut reused, &bytes[..bytes.len() - 1]).is_err());
    D::unpack_into(&mut reused, bytes)?;
    for packed in [owned.pack(), D::from(view).pack(), reused.pack()] {
        match packed {
            Ok(blob) => assert!(blob == bytes),
            // One conversion reads a value that it refuses to write.
            Err(error) => assert!(error.kind() == ErrorKind::Value && error.message() == "unlucky"),
        }
    }
    Ok(format!("{view:?}"))
}
