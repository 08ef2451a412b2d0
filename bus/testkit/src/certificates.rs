//! Throw-away certificates, made by the `openssl` program.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Writes `ca.pem`, an unrelated `stranger.pem`, and for `server` and `client` a `.pem` that the
/// first signed and a `.key`. `server.both` holds the server's two files.
pub(crate) fn write(folder: &Path) {
    let make = |name: &str, more: &str| {
        let arguments = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} \
             -keyout {name}.key -out {name}.pem {more}"
        );
        let output =
            Command::new("openssl").args(arguments.split_whitespace()).current_dir(folder).output();
        let output = output.expect("the `openssl` program");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, more) in [("ca", ""), ("stranger", ""), ("server", signed), ("client", signed)] {
        make(name, more);
    }
    let both = ["server.key", "server.pem"].map(|name| fs::read(folder.join(name)).unwrap());
    fs::write(folder.join("server.both"), both.concat()).unwrap();
}
