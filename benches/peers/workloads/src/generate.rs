//! The generators. Lengths, options and variants are drawn at random, so that a branch predictor
//! has nothing to learn.

mod grid;
mod post;

use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::Touch;
use crate::model::*;
use crate::random::Random;

/// A debug build only checks results, for which a tenth of a huge message is enough.
const SHRINK: u64 = if cfg!(debug_assertions) { 10 } else { 1 };
const ROWS: u64 = 10_000 / SHRINK;
const TRIANGLES: u64 = 125_000 / SHRINK;

/// A kind of message.
pub trait Workload:
    Touch + Clone + Debug + PartialEq + Serialize + DeserializeOwned + 'static
{
    /// The name in the tables.
    const NAME: &'static str;
    /// The full name of the type in `schemas/`.
    const TYPE: &'static str;
    /// How many messages are held in memory, and timed, together.
    const SET_LEN: u64 = 1000;
    /// Bytes enough for any message in any binary format, for buffers that cannot grow.
    const ROOM: usize = if Self::SET_LEN == 1 { 8 << 20 } else { 64 << 10 };

    /// The message with its strings and byte strings borrowed.
    type Borrowed<'a>: Touch + Deserialize<'a>;
    /// The message with only its strings borrowed.
    type BorrowedText<'a>: Touch + Deserialize<'a>;

    /// The message that belongs to `seed`.
    fn generate(seed: u64) -> Self;

    /// The messages of set number `set`; no two sets share a seed.
    fn set(set: u64) -> Vec<Self> {
        (set * Self::SET_LEN..(set + 1) * Self::SET_LEN).map(Self::generate).collect()
    }
}

impl Workload for Log {
    const NAME: &'static str = "log";
    const TYPE: &'static str = "bench.Log";
    type Borrowed<'a> = Log<&'a str>;
    type BorrowedText<'a> = Log<&'a str>;

    fn generate(seed: u64) -> Self {
        log(&mut Random::new(seed))
    }
}

fn log(random: &mut Random) -> Log {
    let [a, b, c, d, ..] = random.bits().to_le_bytes();
    Log {
        address: Address { a, b, c, d },
        identity: random.text(1..=40),
        user: random.text(1..=40),
        date: random.text(1..=40),
        request: random.text(1..=40),
        status: random.pick(&[200, 200, 200, 204, 301, 304, 404, 500]),
        size: random.within(0..=100_000_000),
    }
}

impl Workload for LogBatch {
    const NAME: &'static str = "log-batch";
    const TYPE: &'static str = "bench.LogBatch";
    const SET_LEN: u64 = 1;
    type Borrowed<'a> = LogBatch<&'a str>;
    type BorrowedText<'a> = LogBatch<&'a str>;

    fn generate(seed: u64) -> Self {
        Self { rows: Random::new(seed).list(ROWS..=ROWS, log) }
    }
}

impl Workload for Player {
    const NAME: &'static str = "player";
    const TYPE: &'static str = "bench.Player";
    type Borrowed<'a> = Player<&'a str>;
    type BorrowedText<'a> = Player<&'a str>;

    fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        Player {
            id: random.bits(),
            name: random.text(3..=16),
            mode: random.pick(&Mode::ALL),
            world: random.text(3..=12),
            position: vector(random),
            score: random.within(0..=2_000_000) as i64 - 1_000_000,
            level: random.within(0..=300) as u32,
            experience: random.float(1.0),
            health: random.float(20.0),
            food: random.within(0..=20) as u8,
            seed: random.bits() as i32,
            sleeping: random.one_in(2),
            seen_credits: random.one_in(2),
            last_seen: random.within(0..=1 << 40) as f64 / 1024.0,
            spawn_world: random.maybe(|random| random.text(3..=12)),
            spawn_forced: random.maybe(|random| random.one_in(2)),
            abilities: Abilities {
                walk_speed: random.float(1.0),
                fly_speed: random.float(1.0),
                may_fly: random.one_in(2),
                flying: random.one_in(2),
                invulnerable: random.one_in(2),
                may_build: random.one_in(2),
            },
            selected: item(random),
            portal: random.maybe(vector),
            vehicle: random.maybe(entity),
            pet: random.maybe(entity),
            inventory: random.list(0..=40, item),
            chest: random.list(0..=40, item),
            recipes: random.list(0..=12, |random| random.text(4..=18)),
            new_recipes: random.list(0..=8, |random| random.text(4..=18)),
        }
    }
}

fn vector(random: &mut Random) -> Vector {
    Vector { x: random.float(1000.0), y: random.float(1000.0), z: random.float(1000.0) }
}

fn item(random: &mut Random) -> Item {
    Item {
        count: random.within(1..=64) as i8,
        slot: random.within(0..=40) as u8,
        id: random.text(3..=13),
    }
}

fn entity(random: &mut Random) -> Entity {
    Entity {
        species: random.text(3..=12),
        position: vector(random),
        motion: vector(random),
        air: random.within(0..=300) as u16,
        on_ground: random.one_in(2),
        nickname: random.maybe(|random| random.text(3..=16)),
    }
}

impl Workload for Contacts {
    const NAME: &'static str = "contacts";
    const TYPE: &'static str = "bench.Contacts";
    type Borrowed<'a> = Contacts<&'a [u8]>;
    type BorrowedText<'a> = Contacts;

    fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        Contacts {
            score: random.within(0..=100_000) as u32,
            radius: random.float(5000.0),
            contacts: random.list(12..=30, contact),
            terrain: random.list(2..=6, |random| Chunk {
                x: random.bits() as i8,
                y: random.bits() as i8,
                data: random.list(8..=96, |random| random.bits() as u8),
            }),
        }
    }
}

fn contact(random: &mut Random) -> Contact {
    Contact {
        id: random.bits() as u32,
        damage: random.bits() as u8,
        altitude: random.bits() as i8,
        x: random.float(5000.0),
        y: random.float(5000.0),
        heading: random.bits() as u16,
        speed: random.within(0..=2000) as i16 - 500,
        hull: random.pick(&Hull::ALL),
        player: random.maybe(|random| random.bits() as u16),
        target: random.maybe(|random| random.bits() as u32),
        depth: random.maybe(|random| random.float(300.0)),
        reloads: random.list(0..=16, |random| random.one_in(2)),
        turrets: random.list(0..=12, |random| random.bits() as u16),
    }
}

impl Workload for Order {
    const NAME: &'static str = "order";
    const TYPE: &'static str = "market.Order";
    type Borrowed<'a> = Order<&'a str>;
    type BorrowedText<'a> = Order<&'a str>;

    fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let foreign = random.one_in(10);
        let prose = |random: &mut Random, len| {
            if foreign { random.foreign_text(len) } else { random.text(len) }
        };
        Order {
            id: random.within(0..=1 << 40),
            placed: 1_770_000_000_000_000 + random.within(0..=1 << 44) as i64,
            side: random.pick(&Side::ALL),
            limit: random.maybe(price),
            customer: Customer {
                id: Uuid::from_u64_pair(random.bits(), random.bits()),
                name: prose(random, 5..=24),
                region: random.pick(&["emea", "apac", "latam", "us-east", "us-west"]).to_owned(),
                email: random.maybe(|random| random.text(12..=32)),
            },
            lines: random.list(1..=10, |random| Line {
                sku: random.text(6..=14),
                qty: random.within(1..=500) as u32,
                price: price(random),
            }),
            tags: random
                .list(0..=5, |random| (random.text(3..=10), prose(random, 2..=16)))
                .into_iter()
                .collect(),
            source: format!("gateway-{}", random.within(1..=16)),
            revision: random.within(1..=9) as u16,
        }
    }
}

/// Up to 10,000.0000, as a `decimal<18, 4>`.
fn price(random: &mut Random) -> i64 {
    random.within(1..=100_000_000) as i64
}

impl Workload for Quote {
    const NAME: &'static str = "quote";
    const TYPE: &'static str = "bench.Quote";
    type Borrowed<'a> = Quote<&'a str>;
    type BorrowedText<'a> = Quote<&'a str>;

    fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let levels = if random.one_in(8) { 2..=5 } else { 1..=1 };
        let letter = |random: &mut Random| char::from(random.within(65..=90) as u8);
        Quote {
            symbol: random.list(6..=8, letter).into_iter().collect(),
            time: 1_770_000_000_000_000 + random.within(0..=1 << 44) as i64,
            levels: random.list(levels, |random| Level {
                side: random.pick(&Side::ALL),
                price: random.within(100..=5_000_000) as f64 / 100.0,
                size: random.skewed(100_000) as u32,
            }),
        }
    }
}

impl Workload for Tick {
    const NAME: &'static str = "tick";
    const TYPE: &'static str = "bench.Tick";
    type Borrowed<'a> = Tick;
    type BorrowedText<'a> = Tick;

    fn generate(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let cents = random.within(100..=500_000);
        Tick {
            sequence: seed,
            time: 1_770_000_000_000_000_000 + random.within(0..=1 << 50) as i64,
            bid: cents as f64 / 100.0,
            ask: (cents + random.within(1..=20)) as f64 / 100.0,
            bid_size: random.within(1..=10_000) as u32,
            ask_size: random.within(1..=10_000) as u32,
            instrument: random.within(1..=50_000) as u32,
            venue: random.within(1..=40) as u16,
            firm: random.one_in(2),
        }
    }
}

impl Workload for Mesh {
    const NAME: &'static str = "mesh";
    const TYPE: &'static str = "bench.Mesh";
    const SET_LEN: u64 = 1;
    type Borrowed<'a> = Mesh;
    type BorrowedText<'a> = Mesh;

    fn generate(seed: u64) -> Self {
        let triangles = Random::new(seed).list(TRIANGLES..=TRIANGLES, |random| Triangle {
            a: vector(random),
            b: vector(random),
            c: vector(random),
            normal: vector(random),
        });
        Mesh { triangles }
    }
}
