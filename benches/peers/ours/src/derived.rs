//! The workloads as derived types. They have the fingerprints of the generated ones.
//!
//! The defaults and former names let them read the older versions in `migrate.rs`.

use std::collections::BTreeMap;

use tuplewire::{Decimal, Micros, Timestamp, Uuid};

macro_rules! messages {
    ($namespace:literal;) => {};
    ($namespace:literal; enum $name:ident $variants:tt $($rest:tt)*) => {
        #[derive(tuplewire::Message, Clone, Copy, Debug, PartialEq)]
        #[tuplewire(namespace = $namespace, rename_all = "snake_case")]
        pub enum $name $variants
        messages!($namespace; $($rest)*);
    };
    ($namespace:literal;
     struct $name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? } $($rest:tt)*) => {
        #[derive(tuplewire::Message, PartialEq)]
        #[tuplewire(namespace = $namespace)]
        pub struct $name { $($(#[$attribute])* pub $field: $type),* }
        messages!($namespace; $($rest)*);
    };
}

messages! {
    "bench";
    struct Log {
        address: Address, identity: String, user: String, date: String, request: String,
        #[tuplewire(default = 0, was(former))] status: u16, size: u64,
    }
    struct Address { a: u8, b: u8, c: u8, #[tuplewire(default = 0)] d: u8 }
    struct LogBatch { rows: Vec<Log> }
    struct Player {
        id: u64, name: String, mode: Mode, world: String, position: Vector, score: i64,
        #[tuplewire(default = 0, was(former))] level: u32, experience: f32, health: f32, food: u8,
        seed: i32, sleeping: bool, seen_credits: bool, last_seen: f64, spawn_world: Option<String>,
        spawn_forced: Option<bool>, abilities: Abilities, selected: Item, portal: Option<Vector>,
        vehicle: Option<Entity>, pet: Option<Entity>, inventory: Vec<Item>, chest: Vec<Item>,
        recipes: Vec<String>, new_recipes: Vec<String>,
    }
    enum Mode { Survival, Creative, Adventure, Spectator }
    struct Vector { x: f32, y: f32, z: f32 }
    struct Abilities {
        walk_speed: f32, fly_speed: f32, may_fly: bool, flying: bool, invulnerable: bool,
        may_build: bool,
    }
    struct Item { count: i8, #[tuplewire(default = 0)] slot: u8, id: String }
    struct Entity {
        species: String, position: Vector, motion: Vector, air: u16, on_ground: bool,
        nickname: Option<String>,
    }
    struct Contacts {
        #[tuplewire(default = 0, was(former))] score: u32, radius: f32, contacts: Vec<Contact>,
        terrain: Vec<Chunk>,
    }
    struct Contact {
        id: u32, #[tuplewire(default = 0)] damage: u8, altitude: i8, x: f32, y: f32, heading: u16,
        speed: i16, hull: Hull, player: Option<u16>, target: Option<u32>, depth: Option<f32>,
        reloads: Vec<bool>, turrets: Vec<u16>,
    }
    enum Hull { Boat, Corvette, Frigate, Destroyer, Cruiser, Carrier, Submarine }
    struct Chunk { x: i8, y: i8, #[tuplewire(bytes)] data: Vec<u8> }
    struct Tick {
        sequence: u64, time: i64, bid: f64, ask: f64, bid_size: u32, ask_size: u32,
        instrument: u32, venue: u16, firm: bool,
    }
    struct Mesh { triangles: Vec<Triangle> }
    struct Triangle { a: Vector, b: Vector, c: Vector, normal: Vector }
    struct Author {
        id: i64, name: String, handle: String, location: Option<String>,
        description: Option<String>, url: Option<String>, links: Vec<Link>, bio_links: Vec<Link>,
        locked: bool, verified: bool, followers: u32, following: u32, listed: u32, posts: u32,
        joined: String, utc_offset: Option<i32>, time_zone: Option<String>, lang: String,
        avatar: String, secure_avatar: String, banner: Option<String>, pinned: Option<i64>,
        theme: Theme, followed: Option<bool>, muted: Option<bool>,
    }
    struct Theme {
        background: String, image: String, secure_image: String, link_color: String,
        text_color: String, border_color: String, fill_color: String, tiled: bool,
    }
    struct Place { name: String, country: String, district: Option<String> }
    struct Entities {
        hashtags: Vec<Hashtag>, symbols: Vec<Hashtag>, links: Vec<Link>, mentions: Vec<Mention>,
        media: Option<Media>,
    }
    struct Hashtag { text: String, start: u16, stop: u16 }
    struct Link {
        url: String, expanded: Option<String>, start: u16, #[tuplewire(default = 0)] stop: u16,
    }
    struct Mention { id: i64, name: String, handle: String, start: u16, stop: u16 }
    struct Media { id: i64, url: String, caption: Option<String>, width: u16, height: u16 }
    struct Quote {
        symbol: String, #[tuplewire(default = 0, was(former))] time: i64, levels: Vec<Level>,
    }
    struct Level { side: Side, price: f64, #[tuplewire(default = 0)] size: u32 }
    struct Grid { #[tuplewire(default = 0, was(former))] turn: u32, layers: Vec<Layer> }
    struct Layer {
        #[tuplewire(default = 0)] id: u16, visible: Vec<bool>, tiles: Vec<Tile>,
        heights: Vec<Option<i16>>, costs: Vec<Option<f32>>,
    }
    enum Tile { Grass, Sand, Water, Rock, Forest, Snow }
}

messages! {
    "market";
    struct Order {
        id: u64, placed: Timestamp<Micros>, side: Side, limit: Option<Decimal<18, 4>>,
        customer: Customer, lines: Vec<Line>, tags: BTreeMap<String, String>, source: String,
        #[tuplewire(default = 0, was(former))] revision: u16,
    }
    struct Line { sku: String, #[tuplewire(default = 0)] qty: u32, price: Decimal<18, 4> }
    enum Side { Buy, Sell }
}

messages! {
    "common";
    struct Customer { id: Uuid, name: String, region: String, email: Option<String> }
}

/// Declares `Quoted` with these fields, and `Post` with one more.
macro_rules! posts {
    ($($fields:tt)*) => { messages! {
        "bench";
        struct Quoted { $($fields)* }
        struct Post { $($fields)* quoted: Option<Quoted> }
    } };
}

posts! {
    id: i64, created: i64, date: String, text: String, source: String, permalink: String,
    lang: String, truncated: bool, reply_to_post: Option<i64>, reply_to_user: Option<i64>,
    reply_to_handle: Option<String>, author: Author, latitude: Option<f64>, longitude: Option<f64>,
    place: Option<Place>, entities: Entities, reposts: u32,
    #[tuplewire(default = 0, was(former))] likes: u32, replies: Option<u32>,
    impressions: Option<u32>, liked: bool, reposted: bool, sensitive: Option<bool>,
    withheld: Vec<String>,
}
