//! Generates the types of every schema in `schemas/`.

fn main() -> Result<(), tuplewire::SchemaError> {
    tuplewire::codegen::Config::new().serde(true).compile(["../../schemas"])
}
