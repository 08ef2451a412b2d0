//! Frames blobs on a socket: each header gives the length of its blob.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use tuplewire::prelude::*;
use tuplewire::{Blob, Limits};

#[derive(tuplewire::Message)]
struct Reading {
    sensor: String,
    celsius: f32,
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn main() -> Result<(), Failure> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let sender = std::thread::spawn(move || -> Result<(), Failure> {
        let mut socket = TcpStream::connect(address)?;
        for (sensor, celsius) in [("roof", 3.5), ("cellar", 11.0)] {
            socket.write_all(&Reading { sensor: sensor.into(), celsius }.pack()?)?;
        }
        Ok(())
    });

    // The limit bounds what a sender can make this side allocate.
    let limits = Limits::new().max_body(64 << 10);
    let (mut socket, mut blob) = (BufReader::new(listener.accept()?.0), Vec::new());
    // The stream may end between two blobs. Inside one, `read_exact` fails.
    while !socket.fill_buf()?.is_empty() {
        let mut header = [0; Blob::HEADER_LEN];
        socket.read_exact(&mut header)?;
        blob.clear();
        blob.extend(header);
        blob.resize(Blob::len_from_header(&header, limits)?, 0);
        socket.read_exact(&mut blob[Blob::HEADER_LEN..])?;

        let reading = Reading::view(&blob)?;
        println!("{}: {} °C", reading.sensor(), reading.celsius());
    }
    sender.join().map_err(|_| "the sender panicked")?
}
