//! Compiles the release's schemas, as the build scripts of its examples do.

use tuplewire::codegen::{Config, compile};

fn main() -> Result<(), tuplewire::SchemaError> {
    Config::new().serde(true).file_name("messages.rs").compile(["schemas"])?;
    compile(["shop.tw", "examples/languages/v2.tw"])
}
