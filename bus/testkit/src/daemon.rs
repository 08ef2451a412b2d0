//! Server processes, and ports for them.

use std::fs::{self, File};
use std::net::{TcpListener, UdpSocket};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// Kills the server when standard input closes, which it also does if the test process is killed.
/// Exits by itself if the server does.
const KEEPER: &str = r#"exec 3<&0
"$@" </dev/null 3<&- &
server=$!
(read -r _ <&3; kill -KILL "$server") &
watcher=$!
wait "$server"
kill "$watcher" 2>/dev/null"#;

/// A running server. Dropping it sends SIGKILL.
pub(crate) struct Daemon {
    keeper: Child,
    log: PathBuf,
}

impl Daemon {
    /// Starts `command`, and returns once its log holds `ready`.
    pub fn start(command: &[&str], log: &Path, ready: &str) -> Self {
        let file = File::create(log).unwrap();
        let keeper = Command::new("sh")
            .args(["-c", KEEPER, "sh"])
            .args(command)
            .stdin(Stdio::piped())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn()
            .unwrap();
        let mut daemon = Self { keeper, log: log.to_owned() };
        crate::eventually(&format!("`{}` is ready", command[0]), || {
            let log = fs::read_to_string(&daemon.log).unwrap_or_default();
            let is_running = daemon.keeper.try_wait().unwrap().is_none();
            assert!(
                is_running,
                "`{}` ended; `scripts/test-bus` installs what it needs\n{log}",
                command[0]
            );
            log.contains(ready)
        });
        daemon
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // Waiting closes the keeper's standard input first.
        let _ = self.keeper.wait();
    }
}

/// A free loopback port that stays free while its server restarts.
pub(crate) struct Port {
    pub number: u16,
    /// The same number in UDP, which tells other tests that it is taken.
    _claim: UdpSocket,
}

impl Port {
    pub fn claim() -> Self {
        // Below the range from which the system takes ports for outgoing connections.
        let claim = |number| {
            let claim = UdpSocket::bind(("127.0.0.1", number)).ok()?;
            TcpListener::bind(("127.0.0.1", number)).ok()?;
            Some(Self { number, _claim: claim })
        };
        (0..1000).find_map(|_| claim(fastrand::u16(20_000..32_000))).expect("a free port")
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.number)
    }
}
