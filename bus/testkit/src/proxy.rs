//! A TCP relay that loses or alters answers.

use std::collections::{BTreeMap, VecDeque};
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;

/// Relays connections to a server, and on request swallows an answer and cuts its connection.
pub struct Proxy {
    pub(crate) address: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    wanted: AtomicU64,
    dropped: AtomicU64,
    rewrites: Mutex<Vec<(String, String)>>,
    rewritten: AtomicU64,
    /// The texts at which connections are yet to be cut, in order.
    cuts: Mutex<VecDeque<String>>,
    hides_cuts: AtomicBool,
    /// How often clients have said each watched text.
    heard: Mutex<BTreeMap<String, usize>>,
}

impl Proxy {
    /// The text by which a request that carries messages is known.
    pub const BAIT: &str = "<bait>";

    pub(crate) fn start(server: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy =
            Self { address: listener.local_addr().unwrap().to_string(), shared: Arc::default() };
        let shared = proxy.shared.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                if let Ok(server) = TcpStream::connect(&server) {
                    relay(client, server, shared.clone());
                }
            }
        });
        proxy
    }

    /// Lets the next request that holds [`Proxy::BAIT`] reach the server, but not its answer return.
    pub fn drop_next_receipt(&self) {
        self.shared.wanted.fetch_add(1, SeqCst);
    }

    /// Cuts a connection when the server says `text` on it, once the earlier cuts have been made.
    pub fn cut_at(&self, text: &str) {
        self.shared.cuts.lock().unwrap().push_back(text.to_owned());
    }

    /// From now on, leaves the server's side of a connection open when the client's side ends.
    pub fn hide_cuts(&self) {
        self.shared.hides_cuts.store(true, SeqCst);
    }

    /// From now on, replaces each first text by the second, of the same length, in what the server says.
    pub fn rewrite(&self, pairs: &[(&str, &str)]) {
        let pairs = pairs.iter().map(|&(from, to)| (from.to_owned(), to.to_owned()));
        *self.shared.rewrites.lock().unwrap() = pairs.collect();
    }

    /// Returns how many texts were replaced.
    pub fn rewritten(&self) -> u64 {
        self.shared.rewritten.load(SeqCst)
    }

    /// Returns how often clients have said `text` since the first call that asked for it.
    pub fn heard(&self, text: &str) -> usize {
        *self.shared.heard.lock().unwrap().entry(text.to_owned()).or_default()
    }

    /// Returns how many answers were swallowed.
    pub fn dropped(&self) -> u64 {
        self.shared.dropped.load(SeqCst)
    }
}

fn relay(client: TcpStream, server: TcpStream, shared: Arc<Shared>) {
    let doomed = Arc::new(AtomicU64::new(0));
    let (from, to, marks, counts) =
        (client.try_clone().unwrap(), server.try_clone().unwrap(), doomed.clone(), shared.clone());
    thread::spawn(move || {
        copy(&from, &to, |bytes| {
            for (text, count) in &mut *counts.heard.lock().unwrap() {
                *count += bytes.windows(text.len()).filter(|said| *said == text.as_bytes()).count();
            }
            let has_bait =
                bytes.windows(Proxy::BAIT.len()).any(|window| window == Proxy::BAIT.as_bytes());
            let is_spared = marks.load(SeqCst) == 0;
            if has_bait
                && is_spared
                && counts.wanted.fetch_update(SeqCst, SeqCst, |n| n.checked_sub(1)).is_ok()
            {
                marks.store(1, SeqCst);
            }
            true
        });
        if !counts.hides_cuts.load(SeqCst) {
            let _ = to.shutdown(Shutdown::Both);
        }
    });
    thread::spawn(move || {
        copy(&server, &client, |bytes| {
            for (from, to) in &*shared.rewrites.lock().unwrap() {
                if let Some(at) = bytes.windows(from.len()).position(|text| text == from.as_bytes())
                {
                    bytes[at..at + from.len()].copy_from_slice(to.as_bytes());
                    shared.rewritten.fetch_add(1, SeqCst);
                }
            }
            let mut cuts = shared.cuts.lock().unwrap();
            if cuts.front().is_some_and(|text| String::from_utf8_lossy(bytes).contains(text)) {
                cuts.pop_front();
                doomed.store(1, SeqCst);
            }
            let doomed = doomed.load(SeqCst);
            shared.dropped.fetch_add(doomed, SeqCst);
            doomed == 0
        });
        let _ = client.shutdown(Shutdown::Both);
        if shared.hides_cuts.load(SeqCst) {
            let _ = std::io::copy(&mut &server, &mut std::io::sink());
        }
        let _ = server.shutdown(Shutdown::Both);
    });
}

fn copy(mut from: &TcpStream, mut to: &TcpStream, mut passes: impl FnMut(&mut [u8]) -> bool) {
    let mut buffer = vec![0; 1 << 16];
    let _ = to.set_nodelay(true);
    while let Ok(length @ 1..) = from.read(&mut buffer) {
        if !passes(&mut buffer[..length]) || to.write_all(&buffer[..length]).is_err() {
            break;
        }
    }
}
