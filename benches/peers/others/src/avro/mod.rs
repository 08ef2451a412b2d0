//! Apache Avro: bare datums through serde, with no container and no `Value` in between.
//!
//! Its reader takes `io::Read` and so cannot borrow: `validate` and `read` unpack.

mod migrate;

use std::hint::black_box;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use bench_workloads::{Case, Library, Workload, case, for_each_workload};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload>(cases: &mut Vec<Box<dyn Case>>) {
        let schema = parse(&schema_json(W::NAME));
        cases.push(case::<W, _>(Avro {
            writer: GenericDatumWriter::builder(schema).build().unwrap(),
            reader: GenericDatumReader::builder(schema).build().unwrap(),
            buffer: Vec::new(),
        }));
    }
    for_each_workload!(add(cases));
    cases.extend([migrate::by_resolution(), migrate::by_serde()]);
}

fn schema_json(workload: &str) -> serde_json::Value {
    let mut all: serde_json::Value =
        serde_json::from_str(include_str!("../../schemas/avro.json")).unwrap();
    all[workload].take()
}

/// Readers and writers borrow their schema for as long as the program runs.
fn parse(json: &serde_json::Value) -> &'static Schema {
    Box::leak(Box::new(Schema::parse_str(&json.to_string()).unwrap()))
}

struct Avro {
    writer: GenericDatumWriter<'static>,
    reader: GenericDatumReader<'static>,
    buffer: Vec<u8>,
}

impl<W: Workload> Library<W> for Avro {
    const NAME: &'static str = "apache-avro";
    type Value = W;

    fn value(message: &W) -> W {
        message.clone()
    }

    #[inline]
    fn pack(&mut self, value: &W) -> &[u8] {
        self.buffer.clear();
        self.writer.write_ser(&mut self.buffer, value).unwrap();
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(&Library::<W>::unpack(self, bytes));
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        Library::<W>::unpack(self, bytes).touch()
    }

    #[inline]
    fn unpack(&mut self, mut bytes: &[u8]) -> W {
        self.reader.read_deser(&mut bytes).unwrap()
    }
}
