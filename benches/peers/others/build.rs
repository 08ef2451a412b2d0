//! Runs `flatc` and `capnp`, which `scripts/bench` puts on the path.

fn main() {
    println!("cargo::rerun-if-changed=schemas");
    #[cfg(feature = "schema-compilers")]
    {
        let out = std::env::var("OUT_DIR").expect("Cargo sets OUT_DIR");
        let status = std::process::Command::new("flatc")
            .args(["--rust", "-o", &out, "schemas/bench.fbs"])
            .status()
            .expect("`flatc` is on the path");
        assert!(status.success(), "flatc failed");
        capnpc::CompilerCommand::new()
            .src_prefix("schemas")
            .file("schemas/bench.capnp")
            .default_parent_module(vec!["capnp".into()])
            .run()
            .expect("`capnp` is on the path and accepts the schema");
    }
}
