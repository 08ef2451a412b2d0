//! `tuplewire inspect`.

mod rows;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Write};

use clap::Args;
use tuplewire::dynamic::{Piece, Role};
use tuplewire::json::Printer;
use tuplewire::{Blob, BlobKind, Error, ErrorKind, Limits, Registry, Schema, stream};

use crate::failure::{Failure, Result};
use crate::io::{Content, Input, Output};
use crate::options::{InputArg, OutputArg, ReadLimitArgs, SchemaArg};
use crate::report::{Escaped, Palette};
use rows::Rows;

/// A longer value is cut. `get` prints all of it.
const MOST_VALUE_CHARS: usize = 100;

/// Show each blob's header and, with its schema, each byte range beside its field
///
/// Offsets count from the start of the input. A bad blob is marked where it goes wrong. A bad
/// header or checksum ends the dump; after a bad body it goes on.
#[derive(Args)]
#[command(after_help = "Examples:
  tuplewire inspect orders.bin
  tuplewire inspect -s schemas orders.bin | less")]
pub struct Inspect {
    #[command(flatten)]
    schemas: SchemaArg<false>,
    #[command(flatten)]
    input: InputArg,
    #[command(flatten)]
    output: OutputArg,
    #[command(flatten)]
    limits: ReadLimitArgs,
}

impl Inspect {
    pub fn run(self) -> Result {
        let mut inspector = Inspector {
            registry: self.schemas.load_for(&self.output)?,
            expects_schemas: !self.schemas.schemas.is_empty(),
            first_fault: None,
            faults: 0,
        };
        self.limits.run(|limits| {
            Output::with(self.output.path(), Content::Text, |output| {
                let input = self.input.open(Content::Blobs, output)?;
                let name = input.name().to_owned();
                inspector.stream(input, limits, output)?;
                let Some(error) = inspector.first_fault else { return Ok(()) };
                let failure = Failure::from(error).within(name);
                Err(match inspector.faults {
                    1 => failure,
                    faults => failure.hint(format_args!(
                        "that is the first of {faults} blobs that can't be read"
                    )),
                })
            })
        })
    }
}

/// Keeps what the stream reader has taken, since it does not hand out a blob that it refuses.
struct Tee<'a> {
    input: Input,
    kept: &'a RefCell<VecDeque<u8>>,
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.input.read(buffer)?;
        self.kept.borrow_mut().extend(&buffer[..len]);
        Ok(len)
    }
}

struct Inspector {
    registry: Registry,
    /// With `-s`, a blob that none of the schemas fits is a fault.
    expects_schemas: bool,
    first_fault: Option<Error>,
    faults: u64,
}

impl Inspector {
    fn stream(&mut self, input: Input, limits: Limits, output: &mut Output) -> io::Result<()> {
        let kept = RefCell::default();
        let mut reader = stream::Reader::new(Tee { input, kept: &kept }).limits(limits);
        let Palette { strong, .. } = output.palette();
        // The offset of the next blob, which is that of the first byte kept.
        let mut start = 0;
        for number in 1_u64.. {
            let Some(next) = reader.next_blob().transpose() else { break };
            write!(output, "{strong}blob {number}{strong:#} at byte {start}: ")?;
            let len = match next {
                Ok(blob) => {
                    let len = blob.as_bytes().len();
                    if let Some(error) = self.blob(blob, start, output)? {
                        self.fault(reader.locate(error));
                    }
                    len
                }
                Err(error) => {
                    writeln!(output, "refused")?;
                    let mut kept = kept.borrow_mut();
                    let mut rows = Rows::new(output, kept.make_contiguous(), start, 0);
                    rows.mark(error.offset().unwrap_or(start), error.message())?;
                    self.fault(error);
                    break;
                }
            };
            kept.borrow_mut().drain(..len);
            start += len as u64;
        }
        Ok(())
    }

    fn fault(&mut self, error: Error) {
        self.first_fault.get_or_insert(error);
        self.faults += 1;
    }

    /// Shows a blob whose frame is sound, and returns what is wrong with the rest of it.
    fn blob(
        &mut self,
        blob: Blob<'_>,
        start: u64,
        output: &mut Output,
    ) -> io::Result<Option<Error>> {
        let (kind, schema) = match blob.kind() {
            BlobKind::Schema => ("the schema", self.registry.learn(blob)),
            BlobKind::Batch => ("a batch", self.registry.schema_of(blob)),
            _ => ("one value", self.registry.schema_of(blob)),
        };
        let ty = schema
            .as_ref()
            .map_or_else(|_| format!("fingerprint {}", blob.fingerprint()), Schema::to_string);
        let checksum = if blob.has_checksum() { "checksum good" } else { "no checksum" };
        writeln!(output, "{kind} of {ty}, body of {} bytes, {checksum}", blob.body().len())?;
        match schema {
            Ok(schema) if blob.kind() == BlobKind::Schema => {
                schema
                    .canonical()
                    .lines()
                    .try_for_each(|line| writeln!(output, "  {}", Escaped(line)))?;
                Ok(None)
            }
            Ok(schema) => dump(&schema, blob, start, output),
            Err(error) if error.kind() == ErrorKind::UnknownFingerprint => {
                Ok(self.expects_schemas.then_some(error))
            }
            Err(error) => {
                let mut rows = Rows::new(output, blob.as_bytes(), start, 0);
                rows.mark(start + error.offset().unwrap_or(0), error.message())?;
                Ok(Some(error))
            }
        }
    }
}

fn dump(
    schema: &Schema,
    blob: Blob<'_>,
    start: u64,
    output: &mut Output,
) -> io::Result<Option<Error>> {
    let mut name_width = 0;
    let verdict = schema.inspect(blob, |piece| {
        name_width = name_width.max(short_path(schema, piece.path()).chars().count());
    });
    let bytes = blob.as_bytes();
    let header_len = blob.body().as_ptr().addr() - bytes.as_ptr().addr();
    let mut rows = Rows::new(output, bytes, start, name_width);
    let mut written = rows.structure(0..header_len, "", "(header)");
    // The verdict is that of the first walk.
    let _ = schema.inspect(blob, |piece| {
        if written.is_ok() {
            written = show(&mut rows, short_path(schema, piece.path()), &piece);
        }
    });
    written?;
    match &verdict {
        Ok(()) if blob.has_checksum() => {
            rows.structure(header_len + blob.body().len()..bytes.len(), "", "(checksum)")?
        }
        Ok(()) => {}
        Err(error) => {
            let place = short_path(schema, error.path());
            let message = if place.is_empty() {
                error.message().to_owned()
            } else {
                format!("{place}: {}", error.message())
            };
            rows.mark(start + error.offset().unwrap_or(0), &message)?;
        }
    }
    Ok(verdict.err())
}

/// Leaves off the type's name, which the blob's first line gives.
fn short_path<'a>(schema: &Schema, path: &'a str) -> &'a str {
    path.strip_prefix(schema.name()).unwrap_or(path).trim_start_matches('.')
}

fn show(rows: &mut Rows<'_>, path: &str, piece: &Piece<'_>) -> io::Result<()> {
    let range = piece.range();
    match piece.role() {
        Role::Value(value) => {
            // The printer stops at the first piece that does not fit, which is all that is wanted.
            let mut start = io::Cursor::new([0; 4 * (MOST_VALUE_CHARS + 1)]);
            let _ = Printer::new().write(value, &mut start);
            let mut text =
                String::from_utf8_lossy(&start.get_ref()[..start.position() as usize]).into_owned();
            if let Some((cut, _)) = text.char_indices().nth(MOST_VALUE_CHARS) {
                text.replace_range(cut.., "…");
            }
            rows.field(range, path, &text)
        }
        Role::Presence => rows.structure(range, path, "(not null)"),
        Role::Variant => rows.structure(range, path, "(variant)"),
        _ => rows.structure(range, path, "(table of ends)"),
    }
}
