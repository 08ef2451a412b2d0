//! The messages as serde_json gets them, with bytes as base64.

use base64::Engine;
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::*;
use crate::{Touch, Workload};

/// A workload and the structs that stand for it in JSON.
pub trait JsonForm {
    type Owned: Serialize + DeserializeOwned + PartialEq + Touch;
    /// The same with its strings borrowed.
    type Borrowed<'a>: Deserialize<'a> + Touch;
    fn json_form(&self) -> Self::Owned;
}

macro_rules! without_bytes {
    ($($name:ident),*) => {$(
        impl JsonForm for $name {
            type Owned = Self;
            type Borrowed<'a> = <Self as Workload>::BorrowedText<'a>;

            fn json_form(&self) -> Self {
                self.clone()
            }
        }
    )*};
}

without_bytes!(Log, Player, Order, Post, Grid, Tick, Mesh, LogBatch);

impl JsonForm for Contacts {
    type Owned = Contacts<Base64>;
    type Borrowed<'a> = Contacts<Base64>;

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
        let text: &str = Deserialize::deserialize(deserializer)?;
        STANDARD.decode(text).map(Self).map_err(Error::custom)
    }
}

impl Touch for Base64 {
    #[inline]
    fn touch(&self) -> u64 {
        Touch::<()>::touch(&self.0)
    }
}
