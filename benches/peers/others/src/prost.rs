//! Protocol Buffers through prost.
//!
//! It decodes only to owned values, so `validate` and `read` merge into a cleared message, which
//! keeps the capacity of its own strings and lists. Numbers that use all their bits are `fixed`.

use std::collections::BTreeMap;
use std::hint::black_box;

use bench_workloads::{
    Case, Library, Touch, Workload, case, for_each_workload, model, touch_as, touch_tuples,
};
use prost::Message;

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload + Convert<Proto: Message + Default + PartialEq + Touch<Marker>>>(
        cases: &mut Vec<Box<dyn Case>>,
    ) {
        cases.push(case::<W, _>(Prost { buffer: Vec::new(), decoded: W::Proto::default() }));
    }
    for_each_workload!(add(cases));
}

struct Prost<M> {
    buffer: Vec<u8>,
    decoded: M,
}

impl<W: Convert<Proto = M>, M: Message + Default + PartialEq + Touch<Marker>> Library<W>
    for Prost<M>
{
    const NAME: &'static str = "prost";
    type Value = M;

    fn value(message: &W) -> M {
        message.convert()
    }

    #[inline]
    fn pack(&mut self, value: &M) -> &[u8] {
        self.buffer.clear();
        value.encode(&mut self.buffer).unwrap();
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        self.decoded.clear();
        self.decoded.merge(bytes).unwrap();
        black_box(&self.decoded);
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        Library::<W>::validate(self, bytes);
        self.decoded.touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> M {
        M::decode(bytes).unwrap()
    }
}

/// Names this library to [`Touch`].
struct Marker;

/// A part of a message, and what it is in Protocol Buffers.
trait Convert {
    type Proto;
    fn convert(&self) -> Self::Proto;
}

macro_rules! convert {
    ($($($from:ty),+ => $to:ty, |$value:ident| $result:expr;)*) => {$($(
        impl Convert for $from {
            type Proto = $to;

            fn convert(&self) -> $to {
                let $value = self;
                $result
            }
        }
    )+)*};
}

convert! {
    bool => bool, |value| *value;
    u8, u16, model::Mode, model::Hull, model::Side, model::Tile => u32, |value| *value as u32;
    u32 => u32, |value| *value;
    u64 => u64, |value| *value;
    i8, i16 => i32, |value| (*value).into();
    i32 => i32, |value| *value;
    i64 => i64, |value| *value;
    f32 => f32, |value| *value;
    f64 => f64, |value| *value;
    String => String, |text| text.clone();
    BTreeMap<String, String> => Self, |map| map.clone();
    model::Address => Address, |ip| Address { octets: u32::from_le_bytes([ip.a, ip.b, ip.c, ip.d]) };
    model::Chunk => Chunk, |chunk| Chunk {
        x: chunk.x.into(),
        y: chunk.y.into(),
        data: chunk.data.clone(),
    };
    uuid::Uuid => Uuid, |id| {
        let bits = u128::from_le_bytes(*id.as_bytes());
        Uuid { low: bits as u64, high: (bits >> 64) as u64 }
    };
}

impl<T: Convert> Convert for Option<T> {
    type Proto = Option<T::Proto>;

    fn convert(&self) -> Self::Proto {
        self.as_ref().map(T::convert)
    }
}

impl<T: Convert> Convert for Vec<T> {
    type Proto = Vec<T::Proto>;

    fn convert(&self) -> Self::Proto {
        self.iter().map(T::convert).collect()
    }
}

/// Declares messages that have the fields of their namesakes in the model.
macro_rules! messages {
    ($($name:ident { $($field:ident: [$($type:tt)*] = ($($encoding:tt)*),)* })*) => {$(
        #[derive(PartialEq, Message)]
        struct $name {
            $(#[prost($($encoding)*)] $field: $($type)*,)*
        }

        convert! { model::$name => $name, |tuple| $name { $($field: tuple.$field.convert()),* }; }
        touch_tuples! { Marker, fields; $name { $($field),* } }
    )*};
}

#[derive(PartialEq, Message)]
struct Address {
    #[prost(fixed32)]
    octets: u32,
}

#[derive(PartialEq, Message)]
struct Uuid {
    #[prost(fixed64)]
    low: u64,
    #[prost(fixed64)]
    high: u64,
}

#[derive(PartialEq, Message)]
struct Chunk {
    #[prost(sint32)]
    x: i32,
    #[prost(sint32)]
    y: i32,
    #[prost(bytes = "vec")]
    data: Vec<u8>,
}

/// A list cannot hold a null, so one of optional numbers is two packed lists: a flag for each
/// element, and the numbers that are present.
#[derive(PartialEq, Message)]
struct Layer {
    #[prost(uint32)]
    id: u32,
    #[prost(bool, repeated)]
    visible: Vec<bool>,
    #[prost(uint32, repeated)]
    tiles: Vec<u32>,
    #[prost(bool, repeated)]
    no_heights: Vec<bool>,
    #[prost(sint32, repeated)]
    heights: Vec<i32>,
    #[prost(bool, repeated)]
    no_costs: Vec<bool>,
    #[prost(float, repeated)]
    costs: Vec<f32>,
}

convert! {
    model::Layer => Layer, |layer| Layer {
        id: layer.id.into(),
        visible: layer.visible.clone(),
        tiles: layer.tiles.convert(),
        no_heights: layer.heights.iter().map(Option::is_none).collect(),
        heights: layer.heights.iter().flatten().map(Convert::convert).collect(),
        no_costs: layer.costs.iter().map(Option::is_none).collect(),
        costs: layer.costs.iter().flatten().copied().collect(),
    };
}

impl Touch<Marker> for Layer {
    #[inline]
    fn touch(&self) -> u64 {
        let Self { id, visible, tiles, no_heights, heights, no_costs, costs } = self;
        let fields = ((id, (visible, tiles)), ((no_heights, heights), (no_costs, costs)));
        // The flags have already counted the length of each pair of lists.
        Touch::<Marker>::touch(&fields).wrapping_sub((heights.len() + costs.len()) as u64)
    }
}

touch_as! { Marker; Address => |ip| ip.octets.to_le_bytes().map(u64::from).iter().sum(); }
touch_tuples! { Marker, fields; Uuid { low, high } Chunk { x, y, data } }

messages! {
    Log {
        address: [Address] = (message, required),
        identity: [String] = (string),
        user: [String] = (string),
        date: [String] = (string),
        request: [String] = (string),
        status: [u32] = (uint32),
        size: [u64] = (uint64),
    }
    LogBatch {
        rows: [Vec<Log>] = (message, repeated),
    }
    Player {
        id: [u64] = (fixed64),
        name: [String] = (string),
        mode: [u32] = (uint32),
        world: [String] = (string),
        position: [Vector] = (message, required),
        score: [i64] = (sint64),
        level: [u32] = (uint32),
        experience: [f32] = (float),
        health: [f32] = (float),
        food: [u32] = (uint32),
        seed: [i32] = (sfixed32),
        sleeping: [bool] = (bool),
        seen_credits: [bool] = (bool),
        last_seen: [f64] = (double),
        spawn_world: [Option<String>] = (string, optional),
        spawn_forced: [Option<bool>] = (bool, optional),
        abilities: [Abilities] = (message, required),
        selected: [Item] = (message, required),
        portal: [Option<Vector>] = (message, optional),
        vehicle: [Option<Entity>] = (message, optional),
        pet: [Option<Entity>] = (message, optional),
        inventory: [Vec<Item>] = (message, repeated),
        chest: [Vec<Item>] = (message, repeated),
        recipes: [Vec<String>] = (string, repeated),
        new_recipes: [Vec<String>] = (string, repeated),
    }
    Vector {
        x: [f32] = (float),
        y: [f32] = (float),
        z: [f32] = (float),
    }
    Abilities {
        walk_speed: [f32] = (float),
        fly_speed: [f32] = (float),
        may_fly: [bool] = (bool),
        flying: [bool] = (bool),
        invulnerable: [bool] = (bool),
        may_build: [bool] = (bool),
    }
    Item {
        count: [i32] = (sint32),
        slot: [u32] = (uint32),
        id: [String] = (string),
    }
    Entity {
        species: [String] = (string),
        position: [Vector] = (message, required),
        motion: [Vector] = (message, required),
        air: [u32] = (uint32),
        on_ground: [bool] = (bool),
        nickname: [Option<String>] = (string, optional),
    }
    Contacts {
        score: [u32] = (uint32),
        radius: [f32] = (float),
        contacts: [Vec<Contact>] = (message, repeated),
        terrain: [Vec<Chunk>] = (message, repeated),
    }
    Contact {
        id: [u32] = (fixed32),
        damage: [u32] = (uint32),
        altitude: [i32] = (sint32),
        x: [f32] = (float),
        y: [f32] = (float),
        heading: [u32] = (uint32),
        speed: [i32] = (sint32),
        hull: [u32] = (uint32),
        player: [Option<u32>] = (uint32, optional),
        target: [Option<u32>] = (fixed32, optional),
        depth: [Option<f32>] = (float, optional),
        reloads: [Vec<bool>] = (bool, repeated),
        turrets: [Vec<u32>] = (uint32, repeated),
    }
    Order {
        id: [u64] = (uint64),
        placed: [i64] = (sfixed64),
        side: [u32] = (uint32),
        limit: [Option<i64>] = (sint64, optional),
        customer: [Customer] = (message, required),
        lines: [Vec<Line>] = (message, repeated),
        tags: [BTreeMap<String, String>] = (btree_map = "string, string"),
        source: [String] = (string),
        revision: [u32] = (uint32),
    }
    Customer {
        id: [Uuid] = (message, required),
        name: [String] = (string),
        region: [String] = (string),
        email: [Option<String>] = (string, optional),
    }
    Line {
        sku: [String] = (string),
        qty: [u32] = (uint32),
        price: [i64] = (sint64),
    }
    Tick {
        sequence: [u64] = (uint64),
        time: [i64] = (sfixed64),
        bid: [f64] = (double),
        ask: [f64] = (double),
        bid_size: [u32] = (uint32),
        ask_size: [u32] = (uint32),
        instrument: [u32] = (uint32),
        venue: [u32] = (uint32),
        firm: [bool] = (bool),
    }
    Mesh {
        triangles: [Vec<Triangle>] = (message, repeated),
    }
    Triangle {
        a: [Vector] = (message, required),
        b: [Vector] = (message, required),
        c: [Vector] = (message, required),
        normal: [Vector] = (message, required),
    }
    Post {
        id: [i64] = (sfixed64),
        created: [i64] = (int64),
        text: [String] = (string),
        source: [String] = (string),
        lang: [String] = (string),
        truncated: [bool] = (bool),
        reply_to_post: [Option<i64>] = (sfixed64, optional),
        reply_to_user: [Option<i64>] = (sfixed64, optional),
        reply_to_handle: [Option<String>] = (string, optional),
        author: [Author] = (message, required),
        latitude: [Option<f64>] = (double, optional),
        longitude: [Option<f64>] = (double, optional),
        place: [Option<Place>] = (message, optional),
        entities: [Entities] = (message, required),
        quoted: [Option<Quoted>] = (message, optional),
        reposts: [u32] = (uint32),
        likes: [u32] = (uint32),
        replies: [Option<u32>] = (uint32, optional),
        impressions: [Option<u32>] = (uint32, optional),
        liked: [bool] = (bool),
        reposted: [bool] = (bool),
        sensitive: [Option<bool>] = (bool, optional),
        withheld: [Option<String>] = (string, optional),
    }
    Author {
        id: [i64] = (sfixed64),
        name: [String] = (string),
        handle: [String] = (string),
        location: [Option<String>] = (string, optional),
        description: [Option<String>] = (string, optional),
        url: [Option<String>] = (string, optional),
        locked: [bool] = (bool),
        verified: [bool] = (bool),
        followers: [u32] = (uint32),
        following: [u32] = (uint32),
        listed: [u32] = (uint32),
        posts: [u32] = (uint32),
        created: [i64] = (int64),
        utc_offset: [Option<i32>] = (sint32, optional),
        time_zone: [Option<String>] = (string, optional),
        lang: [Option<String>] = (string, optional),
        avatar: [String] = (string),
        banner: [Option<String>] = (string, optional),
        pinned: [Option<i64>] = (sfixed64, optional),
        theme: [Theme] = (message, required),
        followed: [Option<bool>] = (bool, optional),
        muted: [Option<bool>] = (bool, optional),
    }
    Theme {
        background: [Option<String>] = (string, optional),
        image: [Option<String>] = (string, optional),
        link_color: [Option<String>] = (string, optional),
        text_color: [Option<String>] = (string, optional),
        tiled: [bool] = (bool),
    }
    Place {
        name: [String] = (string),
        country: [String] = (string),
        district: [Option<String>] = (string, optional),
    }
    Entities {
        hashtags: [Vec<Hashtag>] = (message, repeated),
        links: [Vec<Link>] = (message, repeated),
        mentions: [Vec<Mention>] = (message, repeated),
        media: [Option<Media>] = (message, optional),
    }
    Hashtag {
        text: [String] = (string),
        start: [u32] = (uint32),
        stop: [u32] = (uint32),
    }
    Link {
        url: [String] = (string),
        expanded: [Option<String>] = (string, optional),
        start: [u32] = (uint32),
        stop: [u32] = (uint32),
    }
    Mention {
        id: [i64] = (sfixed64),
        name: [String] = (string),
        handle: [String] = (string),
        start: [u32] = (uint32),
        stop: [u32] = (uint32),
    }
    Media {
        id: [i64] = (sfixed64),
        url: [String] = (string),
        caption: [Option<String>] = (string, optional),
        width: [u32] = (uint32),
        height: [u32] = (uint32),
    }
    Quoted {
        id: [i64] = (sfixed64),
        handle: [String] = (string),
        text: [String] = (string),
    }
    Grid {
        turn: [u32] = (uint32),
        layers: [Vec<Layer>] = (message, repeated),
    }
}
