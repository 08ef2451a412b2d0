//! The library's answer to each request.

use std::collections::HashMap;

use serde_json::{Value as Json, json};
use test_dice::Model;
use tuplewire::dynamic::{Batch, Builder};
use tuplewire::{Blob, Error, ErrorKind, Limits, Registry, Schema};

use crate::neutral::{spell, understand};
use crate::{Outcome, hex, items, text, unhex};

/// A driver around the library, without the pipes.
#[derive(Default)]
pub struct Reference {
    schemas: HashMap<String, Schema>,
}

impl Reference {
    /// Answers one request.
    ///
    /// # Errors
    /// Fails if the request breaks the protocol. A refusal by the library is an answer.
    pub fn answer(&mut self, request: &Json) -> Outcome<Json> {
        let result = match text(&request["op"])? {
            "load" => Ok(self.load(request)?),
            "check" => match Registry::load([text(&request["file"])?]) {
                Ok(_) => Ok(json!({})),
                Err(error) => {
                    return Ok(json!({"verdict": "refused", "message": error.to_string()}));
                }
            },
            "identify" => {
                let schema = self.schema(request)?;
                let fingerprint = schema.fingerprint().to_string();
                Ok(json!({"fingerprint": fingerprint, "canonical": schema.canonical()}))
            }
            "unpack" | "view" => {
                read(self.schema(request)?, &unhex(&request["blob"])?, request, limits(request)?)
            }
            "pack" => {
                let schema = self.schema(request)?;
                let values = items(&request["values"])?.iter();
                let values = values.map(|json| understand(json, schema.ty()));
                pack(schema, &values.collect::<Outcome<Vec<_>>>()?, request, limits(request)?)
            }
            other => return Err(format!("unknown operation `{other}`").into()),
        };
        Ok(match result {
            Ok(mut answer) => {
                answer["verdict"] = "ok".into();
                answer
            }
            Err(error) => {
                let verdict =
                    if error.kind() == ErrorKind::Mismatch { "mismatch" } else { "refused" };
                json!({"verdict": verdict, "message": error.to_string()})
            }
        })
    }

    fn load(&mut self, request: &Json) -> Outcome<Json> {
        for entry in items(&request["schemas"])? {
            let schema = Registry::load([text(&entry["file"])?])?.schema(text(&entry["type"])?)?;
            self.schemas.insert(text(&entry["schema"])?.into(), schema);
        }
        Ok(json!({}))
    }

    fn schema(&self, request: &Json) -> Outcome<&Schema> {
        let name = text(&request["schema"])?;
        Ok(self.schemas.get(name).ok_or_else(|| format!("the schema `{name}` was not loaded"))?)
    }
}

fn limits(request: &Json) -> Outcome<Limits> {
    let limits = &request["limits"];
    let number = |key: &str| serde_json::from_value::<u32>(limits[key].clone());
    let sizes = Limits::new().max_body(number("body")?).max_depth(number("depth")?);
    Ok(sizes.require_checksum(limits["checksum"] == true))
}

fn read(schema: &Schema, bytes: &[u8], request: &Json, limits: Limits) -> Result<Json, Error> {
    let blob = Blob::parse_with(bytes, limits)?;
    let values = match request["many"] == true {
        true => schema.views_blob(blob)?.collect(),
        false => vec![schema.view_blob(blob)?],
    };
    let mut answer = json!({});
    answer["values"] = values.iter().map(|&value| spell(value, false)).collect();
    if request["op"] == "unpack" {
        let builder = Builder::new(schema).limits(limits);
        let repack = |value| {
            let mut blob = Vec::new();
            builder.pack_into(&mut blob, |slot| slot.set(value)).map(|()| hex(&blob))
        };
        answer["blobs"] = values.into_iter().map(repack).collect::<Result<_, _>>()?;
    }
    Ok(answer)
}

fn pack(schema: &Schema, values: &[Model], request: &Json, limits: Limits) -> Result<Json, Error> {
    let (checksum, mut blob) = (request["checksum"] == true, Vec::new());
    if request["batch"] == true {
        let mut batch = Batch::new(schema).limits(limits).checksum(checksum);
        values.iter().try_for_each(|value| batch.push_with(|slot| value.build(slot)))?;
        batch.finish_into(&mut blob)?;
    } else {
        let builder = Builder::new(schema).limits(limits).checksum(checksum);
        values
            .iter()
            .try_for_each(|value| builder.pack_into(&mut blob, |slot| value.build(slot)))?;
    }
    Ok(json!({"blob": hex(&blob)}))
}
