//! The messages as the JSON libraries get them, with bytes as base64.

use std::borrow::Cow;

use base64::Engine;
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Touch;
use crate::model::*;

/// Parsing each of the three [`JsonTexts`], and then printing.
pub const JSON_OPERATIONS: &[&str] =
    &["from-json", "from-json-sorted", "from-json-escaped", "to-json"];

/// A set of messages as compact JSON, then with sorted keys, and then with spaces and escapes.
pub type JsonTexts = [Vec<Vec<u8>>; 3];

/// The structs that stand for a workload in JSON.
pub trait JsonStructs {
    type Owned: Serialize + DeserializeOwned + PartialEq + Touch + 'static;
    /// The same with its strings borrowed.
    type Borrowed<'a>: Deserialize<'a> + Touch;
}

/// A workload that can be converted to its structs.
pub trait JsonForm: JsonStructs {
    fn json_form(&self) -> Self::Owned;
}

/// A string that is borrowed from the JSON unless it has an escape, which `&str` would refuse.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub struct Text<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

macro_rules! without_bytes {
    ($($name:ident $(<$text:ident>)?),*) => {$(
        impl JsonStructs for $name {
            type Owned = Self;
            type Borrowed<'a> = $name$(<$text<'a>>)?;
        }

        impl JsonForm for $name {
            fn json_form(&self) -> Self {
                self.clone()
            }
        }
    )*};
}

without_bytes!(Log<Text>, Player<Text>, Order<Text>, Post<Text>, Quote<Text>, LogBatch<Text>);
without_bytes!(Grid, Tick, Mesh);

impl JsonStructs for Contacts {
    type Owned = Contacts<Base64>;
    type Borrowed<'a> = Contacts<Base64>;
}

impl JsonForm for Contacts {
    fn json_form(&self) -> Contacts<Base64> {
        let Self { score, radius, contacts, terrain } = self.clone();
        let chunk = |Chunk { x, y, data }| Chunk { x, y, data: Base64(data) };
        Contacts { score, radius, contacts, terrain: terrain.into_iter().map(chunk).collect() }
    }
}

/// Bytes that are written as a base64 string.
#[derive(PartialEq)]
pub struct Base64(Vec<u8>);

impl serde_bytes::Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&Base64Display::new(&self.0, &STANDARD))
    }
}

impl<'de> serde_bytes::Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Text(text) = Deserialize::deserialize(deserializer)?;
        STANDARD.decode(text.as_bytes()).map(Self).map_err(Error::custom)
    }
}

impl Touch for Base64 {
    #[inline]
    fn touch(&self) -> u64 {
        Touch::<()>::touch(&self.0)
    }
}
