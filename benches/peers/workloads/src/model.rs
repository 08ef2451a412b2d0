//! The messages as plain Rust types, field for field as in `schemas/bench.tw` and `market.tw`.
//!
//! `S` is the type of a string and `B` that of a byte string, so that a library which can borrow
//! them from its input may; `M` is the type of a map. Timestamps and decimals are their scaled
//! integers.

use std::collections::BTreeMap;

use uuid::Uuid;

/// Gives each item the derives of every peer.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[derive(rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
        #[cfg_attr(
            feature = "more-derives",
            derive(bitcode::Encode, bitcode::Decode, wincode::SchemaWrite, wincode::SchemaRead)
        )]
        $item
    )*};
}

messages! {
    pub struct Log<S = String> {
        pub address: Address,
        pub identity: S,
        pub user: S,
        pub date: S,
        pub request: S,
        pub status: u16,
        pub size: u64,
    }

    // `repr(C)` lets rkyv and wincode copy a type without padding in bulk.
    #[derive(Copy)]
    #[repr(C)]
    pub struct Address {
        pub a: u8,
        pub b: u8,
        pub c: u8,
        pub d: u8,
    }

    pub struct LogBatch<S = String> {
        pub rows: Vec<Log<S>>,
    }

    pub struct Player<S = String> {
        pub id: u64,
        pub name: S,
        pub mode: Mode,
        pub world: S,
        pub position: Vector,
        pub score: i64,
        pub level: u32,
        pub experience: f32,
        pub health: f32,
        pub food: u8,
        pub seed: i32,
        pub sleeping: bool,
        pub seen_credits: bool,
        pub last_seen: f64,
        pub spawn_world: Option<S>,
        pub spawn_forced: Option<bool>,
        pub abilities: Abilities,
        pub selected: Item<S>,
        pub portal: Option<Vector>,
        pub vehicle: Option<Entity<S>>,
        pub pet: Option<Entity<S>>,
        pub inventory: Vec<Item<S>>,
        pub chest: Vec<Item<S>>,
        pub recipes: Vec<S>,
        pub new_recipes: Vec<S>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    #[rkyv(derive(Clone, Copy))]
    #[cfg_attr(feature = "more-derives", wincode(tag_encoding = "u8"))]
    pub enum Mode {
        Survival,
        Creative,
        Adventure,
        Spectator,
    }

    #[derive(Copy)]
    #[repr(C)]
    pub struct Vector {
        pub x: f32,
        pub y: f32,
        pub z: f32,
    }

    #[derive(Copy)]
    pub struct Abilities {
        pub walk_speed: f32,
        pub fly_speed: f32,
        pub may_fly: bool,
        pub flying: bool,
        pub invulnerable: bool,
        pub may_build: bool,
    }

    pub struct Item<S = String> {
        pub count: i8,
        pub slot: u8,
        pub id: S,
    }

    pub struct Entity<S = String> {
        pub species: S,
        pub position: Vector,
        pub motion: Vector,
        pub air: u16,
        pub on_ground: bool,
        pub nickname: Option<S>,
    }

    #[serde(bound(
        serialize = "B: serde_bytes::Serialize",
        deserialize = "B: serde_bytes::Deserialize<'de>"
    ))]
    pub struct Contacts<B = Vec<u8>> {
        pub score: u32,
        pub radius: f32,
        pub contacts: Vec<Contact>,
        pub terrain: Vec<Chunk<B>>,
    }

    pub struct Contact {
        pub id: u32,
        pub damage: u8,
        pub altitude: i8,
        pub x: f32,
        pub y: f32,
        pub heading: u16,
        pub speed: i16,
        pub hull: Hull,
        pub player: Option<u16>,
        pub target: Option<u32>,
        pub depth: Option<f32>,
        pub reloads: Vec<bool>,
        pub turrets: Vec<u16>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    #[rkyv(derive(Clone, Copy))]
    #[cfg_attr(feature = "more-derives", wincode(tag_encoding = "u8"))]
    pub enum Hull {
        Boat,
        Corvette,
        Frigate,
        Destroyer,
        Cruiser,
        Carrier,
        Submarine,
    }

    #[serde(bound(
        serialize = "B: serde_bytes::Serialize",
        deserialize = "B: serde_bytes::Deserialize<'de>"
    ))]
    pub struct Chunk<B = Vec<u8>> {
        pub x: i8,
        pub y: i8,
        #[serde(with = "serde_bytes")]
        pub data: B,
    }

    pub struct Order<S = String, M = BTreeMap<S, S>> {
        pub id: u64,
        pub placed: i64,
        pub side: Side,
        pub limit: Option<i64>,
        pub customer: Customer<S>,
        pub lines: Vec<Line<S>>,
        pub tags: M,
        pub source: S,
        pub revision: u16,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    #[rkyv(derive(Clone, Copy))]
    #[cfg_attr(feature = "more-derives", wincode(tag_encoding = "u8"))]
    pub enum Side {
        Buy,
        Sell,
    }

    pub struct Customer<S = String> {
        pub id: Uuid,
        pub name: S,
        pub region: S,
        pub email: Option<S>,
    }

    pub struct Line<S = String> {
        pub sku: S,
        pub qty: u32,
        pub price: i64,
    }

    pub struct Tick {
        pub sequence: u64,
        pub time: i64,
        pub bid: f64,
        pub ask: f64,
        pub bid_size: u32,
        pub ask_size: u32,
        pub instrument: u32,
        pub venue: u16,
        pub firm: bool,
    }

    pub struct Mesh {
        pub triangles: Vec<Triangle>,
    }

    #[derive(Copy)]
    #[repr(C)]
    pub struct Triangle {
        pub a: Vector,
        pub b: Vector,
        pub c: Vector,
        pub normal: Vector,
    }
}

impl Mode {
    /// The variants, by index.
    pub const ALL: [Self; 4] = [Self::Survival, Self::Creative, Self::Adventure, Self::Spectator];
}

impl Hull {
    /// The variants, by index.
    pub const ALL: [Self; 7] = [
        Self::Boat,
        Self::Corvette,
        Self::Frigate,
        Self::Destroyer,
        Self::Cruiser,
        Self::Carrier,
        Self::Submarine,
    ];
}

impl Side {
    /// The variants, by index.
    pub const ALL: [Self; 2] = [Self::Buy, Self::Sell];
}
