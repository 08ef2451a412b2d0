//! Apache Avro: bare datums through serde, with no container and no `Value` in between.
//!
//! Its reader takes `io::Read` and so cannot borrow: `validate` and `read` unpack.

use std::hint::black_box;

use apache_avro::Schema;
use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use bench_workloads::{Case, Library, Workload, case, for_each_workload};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload>(cases: &mut Vec<Box<dyn Case>>) {
        // The reader and the writer borrow the schema for as long as the program runs.
        let schema = Box::leak(Box::new(schema_of(W::NAME)));
        cases.push(case::<W, _>(Avro {
            writer: GenericDatumWriter::builder(schema).build().unwrap(),
            reader: GenericDatumReader::builder(schema).build().unwrap(),
            buffer: Vec::new(),
        }));
    }
    for_each_workload!(add(cases));
}

fn schema_of(workload: &str) -> Schema {
    let all: serde_json::Value =
        serde_json::from_str(include_str!("../schemas/avro.json")).unwrap();
    Schema::parse_str(&all[workload].to_string()).unwrap()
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
