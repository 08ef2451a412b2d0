//! Serde for generated fields that its derives would get wrong: `bytes`, which
//! would go as a sequence, and arrays, which it knows only up to 32 elements.
//!
//! Such a field names a *way* that mirrors its type, as in `Vec<Bytes>`.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use ::base64::display::Base64Display;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::ser::{Serialize, SerializeTuple, Serializer};

use super::primitive::Bytes;
use crate::scalar::base64;
use crate::scalar::serde::BYTES;

/// How to serialize and deserialize an `O`.
#[allow(clippy::missing_errors_doc, missing_docs, reason = "the two halves of serde")]
pub trait Way<O> {
    fn serialize<S: Serializer>(value: &O, serializer: S) -> Result<S::Ok, S::Error>;
    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<O, D::Error>;
}

/// The way of a type's own `Serialize` and `Deserialize`.
#[derive(Debug)]
pub enum Same {}

impl<O: Serialize + de::DeserializeOwned> Way<O> for Same {
    fn serialize<S: Serializer>(value: &O, serializer: S) -> Result<S::Ok, S::Error> {
        value.serialize(serializer)
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<O, D::Error> {
        O::deserialize(deserializer)
    }
}

struct By<W, T>(T, PhantomData<W>);

fn by<W, T>(value: T) -> By<W, T> {
    By(value, PhantomData)
}

impl<W: Way<O>, O> Serialize for By<W, &O> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        W::serialize(self.0, serializer)
    }
}

impl<'de, W: Way<O>, O> Deserialize<'de> for By<W, O> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        W::deserialize(deserializer).map(by)
    }
}

/// As the scalars: a named newtype, which holds base64 where a format is human-readable.
impl Way<Vec<u8>> for Bytes {
    fn serialize<S: Serializer>(value: &Vec<u8>, serializer: S) -> Result<S::Ok, S::Error> {
        struct Inner<'a>(&'a [u8]);
        impl Serialize for Inner<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match serializer.is_human_readable() {
                    true => serializer.collect_str(&Base64Display::new(self.0, &base64::WRITER)),
                    false => serializer.serialize_bytes(self.0),
                }
            }
        }
        serializer.serialize_newtype_struct(BYTES, &Inner(value))
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        deserializer.deserialize_newtype_struct(BYTES, ExpectBytes)
    }
}

struct ExpectBytes;

impl<'de> Visitor<'de> for ExpectBytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("bytes, or base64")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, inner: D) -> Result<Vec<u8>, D::Error> {
        // Asked for bytes, serde_json would hand over those of the text itself.
        match inner.is_human_readable() {
            true => inner.deserialize_any(self),
            false => inner.deserialize_byte_buf(self),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<u8>, E> {
        let mut bytes = alloc::vec![0; base64::decoded_len(text.as_bytes())];
        match base64::decode(text.as_bytes(), &mut bytes) {
            true => Ok(bytes),
            false => Err(E::invalid_value(de::Unexpected::Other("other text"), &self)),
        }
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Vec<u8>, A::Error> {
        Deserialize::deserialize(de::value::SeqAccessDeserializer::new(items))
    }
}

impl<W: Way<O>, O> Way<Option<O>> for Option<W> {
    fn serialize<S: Serializer>(value: &Option<O>, serializer: S) -> Result<S::Ok, S::Error> {
        value.as_ref().map(by::<W, _>).serialize(serializer)
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<O>, D::Error> {
        Ok(Option::<By<W, O>>::deserialize(deserializer)?.map(|value| value.0))
    }
}

impl<W: Way<O>, O> Way<Vec<O>> for Vec<W> {
    fn serialize<S: Serializer>(items: &Vec<O>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(items.iter().map(by::<W, _>))
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<O>, D::Error> {
        Ok(Vec::<By<W, O>>::deserialize(deserializer)?.into_iter().map(|item| item.0).collect())
    }
}

impl<K: Serialize + de::DeserializeOwned + Ord, W: Way<O>, O> Way<BTreeMap<K, O>>
    for BTreeMap<K, W>
{
    fn serialize<S: Serializer>(map: &BTreeMap<K, O>, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(map.iter().map(|(key, value)| (key, by::<W, _>(value))))
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<K, O>, D::Error> {
        let map = BTreeMap::<K, By<W, O>>::deserialize(deserializer)?;
        Ok(map.into_iter().map(|(key, value)| (key, value.0)).collect())
    }
}

impl<W: Way<O>, O, const N: usize> Way<[O; N]> for [W; N] {
    fn serialize<S: Serializer>(items: &[O; N], serializer: S) -> Result<S::Ok, S::Error> {
        let mut tuple = serializer.serialize_tuple(N)?;
        items.iter().try_for_each(|item| tuple.serialize_element(&by::<W, _>(item)))?;
        tuple.end()
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[O; N], D::Error> {
        <Self as Way<Box<[O; N]>>>::deserialize(deserializer).map(|items| *items)
    }
}

impl<W: Way<O>, O, const N: usize> Way<Box<[O; N]>> for [W; N] {
    fn serialize<S: Serializer>(items: &Box<[O; N]>, serializer: S) -> Result<S::Ok, S::Error> {
        <Self as Way<[O; N]>>::serialize(items, serializer)
    }

    fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Box<[O; N]>, D::Error> {
        struct Expect<W, O, const N: usize>(PhantomData<(W, O)>);
        impl<'de, W: Way<O>, O, const N: usize> Visitor<'de> for Expect<W, O, N> {
            type Value = Box<[O; N]>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "an array of {N} elements")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
                let items = core::iter::from_fn(|| seq.next_element::<By<W, O>>().transpose());
                let items: Vec<O> =
                    items.take(N).map(|item| Ok(item?.0)).collect::<Result<_, _>>()?;
                items
                    .try_into()
                    .map_err(|items: Vec<O>| de::Error::invalid_length(items.len(), &self))
            }
        }
        deserializer.deserialize_tuple(N, Expect::<W, O, N>(PhantomData))
    }
}
