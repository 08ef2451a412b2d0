//! How `sub` shows a message.

use std::collections::HashSet;
use std::io::{self, Write};

use serde_json::{Value, json};
use tuplewire::dynamic::{Builder, Items};
use tuplewire::json::Printer;
use tuplewire::{Blob, BlobKind, Fingerprint, Nanos, Schema, Timestamp};
use tuplewire_bus::{Catalog, DeadLetter, Delivery, Error, ErrorKind, Gate, Message};

use super::only::Only;
use crate::failure::Result;
use crate::io::Output;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Rows,
    Raw,
    Meta,
    DeadLetters,
    /// The payload of each dead letter, which need not be a blob.
    RawDeadLetters,
}

pub enum Shown {
    Whole,
    /// The count ran out inside an envelope.
    Partly,
    /// Nothing was written, because the message is bad.
    Refused(Error),
}

pub struct View {
    pub form: Form,
    pub only: Option<Only>,
    /// The types whose schemas have been written, if they are to be.
    pub embedded: Option<HashSet<Fingerprint>>,
    pub gate: Gate,
    pub catalog: Catalog,
    pub printer: Printer,
    /// How many more lines or blobs are wanted.
    pub left: u64,
}

impl View {
    pub fn show(&mut self, delivery: &Delivery, output: &mut Output) -> Result<Shown> {
        if self.form == Form::RawDeadLetters {
            return self.raw_dead_letter(delivery.message(), output);
        }
        let opened = self.open(delivery.message());
        let rows = match &opened {
            Ok(Some((message, Some(schema)))) if self.form != Form::Raw => {
                schema.views(message.payload().unwrap_or_default()).map(Some).map_err(Error::from)
            }
            Ok(_) => Ok(None),
            Err(error) if matches!(error.kind(), ErrorKind::Mismatch | ErrorKind::Corrupt) => {
                Err(error.clone())
            }
            Err(error) if error.kind() == ErrorKind::Denied && self.form == Form::DeadLetters => {
                Ok(None)
            }
            Err(error) => return Err(error.clone().into()),
        };
        match (self.form, rows) {
            (Form::DeadLetters, rows) => {
                return self.dead_letter(delivery, rows.ok().flatten(), output);
            }
            (Form::Raw, Err(error)) if DeadLetter::from_message(delivery.message()).is_some() => {
                let text = format_args!("{error}; with --dead-letters, --raw writes it as it is");
                return Ok(Shown::Refused(Error::new(error.kind(), text)));
            }
            (_, Err(error)) => return Ok(Shown::Refused(error)),
            (Form::Raw, _) => {
                if let Ok(Some((message, schema))) = &opened {
                    self.raw(message, schema.as_ref(), output)?;
                }
            }
            (Form::Meta, Ok(None)) if delivery.message().payload().is_none() => {
                write_origin(delivery, None, output)?;
                output.write_all(b"null}\n")?;
                self.left -= 1;
            }
            (form, Ok(rows)) => {
                let schema = opened.iter().flatten().find_map(|(_, schema)| schema.as_ref());
                for row in rows.into_iter().flatten() {
                    let Some(left) = self.left.checked_sub(1) else { return Ok(Shown::Partly) };
                    self.left = left;
                    if form == Form::Meta {
                        write_origin(delivery, schema, output)?;
                    }
                    self.printer.write(row, output)?;
                    output.write_all(if form == Form::Meta { b"}\n" } else { b"\n" })?;
                }
            }
        }
        Ok(Shown::Whole)
    }

    /// Returns the message as the gate passes it and, if that is needed, the schema of its rows.
    fn open(&mut self, message: &Message) -> Result<Option<(Message, Option<Schema>)>, Error> {
        if let Some(only) = &mut self.only
            && !only.wants(message, &self.catalog)?
        {
            return Ok(None);
        }
        let Some(message) = self.gate.check(message)? else { return Ok(None) };
        let needs_schema = self.form != Form::Raw || self.embedded.is_some();
        let blob = message.payload().filter(|_| needs_schema).map(Blob::parse).transpose()?;
        let schema = blob
            .filter(|blob| blob.kind() != BlobKind::Schema)
            .map(|_| self.catalog.schema_of_message(&message))
            .transpose()?;
        if let Some(schema) = schema.as_ref().filter(|_| self.form != Form::Raw) {
            schema.check_json_shape()?;
        }
        Ok(Some((message, schema)))
    }

    fn raw(&mut self, message: &Message, schema: Option<&Schema>, output: &mut Output) -> Result {
        if let (Some(embedded), Some(schema)) = (&mut self.embedded, schema)
            && embedded.insert(schema.fingerprint())
        {
            let mut blob = Vec::new();
            Builder::new(schema).pack_schema_into(&mut blob)?;
            output.write_all(&blob)?;
        }
        if let Some(payload) = message.payload() {
            output.write_all(payload)?;
            self.left -= 1;
        }
        Ok(())
    }

    fn raw_dead_letter(&mut self, message: &Message, output: &mut Output) -> Result<Shown> {
        if DeadLetter::from_message(message).is_none() {
            return Ok(no_dead_letter());
        }
        self.raw(message, None, output).map(|()| Shown::Whole)
    }

    fn dead_letter(
        &mut self,
        delivery: &Delivery,
        rows: Option<Items<'_, '_>>,
        output: &mut Output,
    ) -> Result<Shown> {
        let Some(letter) = DeadLetter::from_message(delivery.message()) else {
            return Ok(no_dead_letter());
        };
        let fields = [
            ("reason", json!(letter.reason())),
            ("topic", json!(letter.topic())),
            ("group", json!(letter.group())),
            ("partition", json!(letter.partition())),
            ("offset", json!(letter.offset())),
            ("attempts", json!(letter.attempts())),
            ("key", json!(delivery.message().key().map(text))),
        ];
        open_object(fields, "rows", output)?;
        match rows {
            None => output.write_all(b"null")?,
            Some(rows) => {
                output.write_all(b"[")?;
                for (index, row) in rows.enumerate() {
                    output.write_all(if index == 0 { b"" } else { b"," })?;
                    self.printer.write(row, output)?;
                }
                output.write_all(b"]")?;
            }
        }
        output.write_all(b"}\n")?;
        self.left -= 1;
        Ok(Shown::Whole)
    }
}

fn no_dead_letter() -> Shown {
    Shown::Refused(Error::new(ErrorKind::Corrupt, "expected a dead letter, found another message"))
}

fn write_origin(
    delivery: &Delivery,
    schema: Option<&Schema>,
    output: &mut Output,
) -> io::Result<()> {
    let message = delivery.message();
    let time = delivery.time().and_then(|time| Timestamp::<Nanos>::try_from(time).ok());
    let fields = [
        ("partition", json!(delivery.partition())),
        ("offset", json!(delivery.offset())),
        ("key", json!(message.key().map(text))),
        ("headers", message.headers().map(|(name, value)| json!([name, text(value)])).collect()),
        ("time", json!(time.map(|time| time.to_string()))),
        ("type", json!(schema.map(Schema::name))),
    ];
    open_object(fields, "row", output)
}

/// Writes an object up to the value of its `last` field, which the caller streams.
fn open_object<const N: usize>(
    fields: [(&str, Value); N],
    last: &str,
    output: &mut Output,
) -> io::Result<()> {
    output.write_all(b"{")?;
    fields.iter().try_for_each(|(name, value)| write!(output, "\"{name}\":{value},"))?;
    write!(output, "\"{last}\":")
}

/// Returns a string if `bytes` are UTF-8, and otherwise an array of numbers.
fn text(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| json!(bytes), |text| json!(text))
}
