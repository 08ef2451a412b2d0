//! Generates the types of the second version.

fn main() -> Result<(), tuplewire::SchemaError> {
    tuplewire::codegen::compile(["v2.tw"])
}
