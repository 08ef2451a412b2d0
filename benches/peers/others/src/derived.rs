//! The libraries that decode a whole message through a derive: bitcode, wincode, postcard and
//! serde_json.
//!
//! None can check a message without decoding it, so `validate` and `read` decode it, borrowing
//! from the input what the library can borrow.

use std::hint::black_box;

use bench_workloads::{Case, JsonForm, Library, Touch, Workload, case, for_each_workload};
use wincode::config::Configuration;
use wincode::{SchemaRead, SchemaWrite};

use crate::json::serde_json as parse;

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload + JsonForm>(cases: &mut Vec<Box<dyn Case>>)
    where
        Bitcode: Library<W>,
        Wincode: Library<W>,
    {
        cases.push(case::<W, _>(Bitcode(bitcode::Buffer::new())));
        cases.push(case::<W, _>(Wincode(vec![0; W::ROOM])));
        cases.push(case::<W, _>(Postcard(vec![0; W::ROOM])));
        cases.push(case::<W, _>(Json(Vec::new())));
    }
    for_each_workload!(add(cases));
}

struct Bitcode(bitcode::Buffer);

impl<W> Library<W> for Bitcode
where
    W: Workload + bitcode::Encode + bitcode::DecodeOwned,
    for<'a> W::BorrowedText<'a>: bitcode::Decode<'a>,
{
    const NAME: &'static str = "bitcode";
    type Value = W;

    fn value(message: &W) -> W {
        message.clone()
    }

    #[inline]
    fn pack(&mut self, value: &W) -> &[u8] {
        self.0.encode(value)
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(&self.0.decode::<W::BorrowedText<'_>>(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        self.0.decode::<W::BorrowedText<'_>>(bytes).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W {
        self.0.decode(bytes).unwrap()
    }
}

struct Wincode(Vec<u8>);

/// The default, but for a limit on allocations that lets `mesh` through.
type Config = Configuration<true, { 64 << 20 }>;
const CONFIG: Config = Configuration::default().with_preallocation_size_limit();

impl<W> Library<W> for Wincode
where
    W: Workload + SchemaWrite<Config, Src = W> + for<'a> SchemaRead<'a, Config, Dst = W>,
    for<'a> W::Borrowed<'a>: SchemaRead<'a, Config, Dst = W::Borrowed<'a>>,
{
    const NAME: &'static str = "wincode";
    type Value = W;

    fn value(message: &W) -> W {
        message.clone()
    }

    #[inline]
    fn pack(&mut self, value: &W) -> &[u8] {
        let mut rest = &mut self.0[..];
        wincode::config::serialize_into(&mut rest, value, CONFIG).unwrap();
        let unused = rest.len();
        &self.0[..self.0.len() - unused]
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(&wincode::config::deserialize::<W::Borrowed<'_>, _>(bytes, CONFIG).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        wincode::config::deserialize::<W::Borrowed<'_>, _>(bytes, CONFIG).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W {
        wincode::config::deserialize(bytes, CONFIG).unwrap()
    }
}

struct Postcard(Vec<u8>);

impl<W: Workload> Library<W> for Postcard {
    const NAME: &'static str = "postcard";
    type Value = W;

    fn value(message: &W) -> W {
        message.clone()
    }

    #[inline]
    fn pack(&mut self, value: &W) -> &[u8] {
        postcard::to_slice(value, &mut self.0).unwrap()
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(&postcard::from_bytes::<W::Borrowed<'_>>(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        postcard::from_bytes::<W::Borrowed<'_>>(bytes).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W {
        postcard::from_bytes(bytes).unwrap()
    }
}

struct Json(Vec<u8>);

impl<W: JsonForm> Library<W> for Json {
    const NAME: &'static str = "serde_json";
    type Value = W::Owned;

    fn value(message: &W) -> W::Owned {
        message.json_form()
    }

    #[inline]
    fn pack(&mut self, value: &W::Owned) -> &[u8] {
        self.0.clear();
        serde_json::to_writer(&mut self.0, value).unwrap();
        &self.0
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(&parse::<W::Borrowed<'_>>(bytes));
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        parse::<W::Borrowed<'_>>(bytes).touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W::Owned {
        parse(bytes)
    }
}
