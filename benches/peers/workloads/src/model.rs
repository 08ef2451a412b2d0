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

    pub struct Author<S = String> {
        pub id: i64,
        pub name: S,
        pub handle: S,
        pub location: Option<S>,
        pub description: Option<S>,
        pub url: Option<S>,
        pub links: Vec<Link<S>>,
        pub bio_links: Vec<Link<S>>,
        pub locked: bool,
        pub verified: bool,
        pub followers: u32,
        pub following: u32,
        pub listed: u32,
        pub posts: u32,
        pub joined: S,
        pub utc_offset: Option<i32>,
        pub time_zone: Option<S>,
        pub lang: S,
        pub avatar: S,
        pub secure_avatar: S,
        pub banner: Option<S>,
        pub pinned: Option<i64>,
        pub theme: Theme<S>,
        pub followed: Option<bool>,
        pub muted: Option<bool>,
    }

    pub struct Theme<S = String> {
        pub background: S,
        pub image: S,
        pub secure_image: S,
        pub link_color: S,
        pub text_color: S,
        pub border_color: S,
        pub fill_color: S,
        pub tiled: bool,
    }

    pub struct Place<S = String> {
        pub name: S,
        pub country: S,
        pub district: Option<S>,
    }

    pub struct Entities<S = String> {
        pub hashtags: Vec<Hashtag<S>>,
        pub symbols: Vec<Hashtag<S>>,
        pub links: Vec<Link<S>>,
        pub mentions: Vec<Mention<S>>,
        pub media: Option<Media<S>>,
    }

    pub struct Hashtag<S = String> {
        pub text: S,
        pub start: u16,
        pub stop: u16,
    }

    pub struct Link<S = String> {
        pub url: S,
        pub expanded: Option<S>,
        pub start: u16,
        pub stop: u16,
    }

    pub struct Mention<S = String> {
        pub id: i64,
        pub name: S,
        pub handle: S,
        pub start: u16,
        pub stop: u16,
    }

    pub struct Media<S = String> {
        pub id: i64,
        pub url: S,
        pub caption: Option<S>,
        pub width: u16,
        pub height: u16,
    }

    pub struct Quote<S = String> {
        pub symbol: S,
        pub time: i64,
        pub levels: Vec<Level>,
    }

    #[derive(Copy)]
    pub struct Level {
        pub side: Side,
        pub price: f64,
        pub size: u32,
    }

    pub struct Grid {
        pub turn: u32,
        pub layers: Vec<Layer>,
    }

    pub struct Layer {
        pub id: u16,
        pub visible: Vec<bool>,
        pub tiles: Vec<Tile>,
        pub heights: Vec<Option<i16>>,
        pub costs: Vec<Option<f32>>,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    #[rkyv(derive(Clone, Copy))]
    #[cfg_attr(feature = "more-derives", wincode(tag_encoding = "u8"))]
    pub enum Tile {
        Grass,
        Sand,
        Water,
        Rock,
        Forest,
        Snow,
    }
}

/// Declares `Quoted` with these fields, and `Post` with one more.
macro_rules! posts {
    ($($fields:tt)*) => { messages! {
        pub struct Quoted<S = String> { $($fields)* }
        pub struct Post<S = String> { $($fields)* pub quoted: Option<Quoted<S>> }
    } };
}

posts! {
    pub id: i64,
    pub created: i64,
    pub date: S,
    pub text: S,
    pub source: S,
    pub permalink: S,
    pub lang: S,
    pub truncated: bool,
    pub reply_to_post: Option<i64>,
    pub reply_to_user: Option<i64>,
    pub reply_to_handle: Option<S>,
    pub author: Author<S>,
    pub latitude: Option<f64>,
    pub longitude: Option<f64>,
    pub place: Option<Place<S>>,
    pub entities: Entities<S>,
    pub reposts: u32,
    pub likes: u32,
    pub replies: Option<u32>,
    pub impressions: Option<u32>,
    pub liked: bool,
    pub reposted: bool,
    pub sensitive: Option<bool>,
    pub withheld: Vec<S>,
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

impl Tile {
    /// The variants, by index.
    pub const ALL: [Self; 6] =
        [Self::Grass, Self::Sand, Self::Water, Self::Rock, Self::Forest, Self::Snow];
}
