//! The plain messages as the generated and derived types. Nothing here is timed.

use std::collections::BTreeMap;

use bench_workloads::model;
use example_messages::{bench, common, market};
use tuplewire::{Decimal, Micros, Timestamp, Uuid};

use crate::derived;

pub trait Convert<T> {
    fn convert(&self) -> T;
}

macro_rules! values {
    ($($from:ty => $to:ty, |$value:ident| $result:expr;)*) => {$(
        impl Convert<$to> for $from {
            fn convert(&self) -> $to {
                let $value = self;
                $result
            }
        }
    )*};
}

macro_rules! same {
    ($($type:ty),*) => { values! { $($type => $type, |value| Clone::clone(value);)* } };
}

macro_rules! enums {
    ($($module:ident::$name:ident { $($variant:ident),* })*) => {
        enums!(@ $($module::$name { $($variant),* } derived::$name { $($variant),* })*);
    };
    (@ $($module:ident::$name:ident { $($variant:ident),* })*) => {
        values! { $(model::$name => $module::$name, |value| match value {
            $(model::$name::$variant => $module::$name::$variant),*
        };)* }
    };
}

macro_rules! tuples {
    ($($module:ident::$name:ident { $($field:ident),* $(,)? })*) => {
        tuples!(@ $($module::$name { $($field),* } derived::$name { $($field),* })*);
    };
    (@ $($module:ident::$name:ident { $($field:ident),* })*) => {
        values! { $(model::$name => $module::$name, |tuple| $module::$name {
            $($field: tuple.$field.convert()),*
        };)* }
    };
}

impl<F: Convert<T>, T> Convert<Option<T>> for Option<F> {
    fn convert(&self) -> Option<T> {
        self.as_ref().map(F::convert)
    }
}

impl<F: Convert<T>, T> Convert<Vec<T>> for Vec<F> {
    fn convert(&self) -> Vec<T> {
        self.iter().map(F::convert).collect()
    }
}

same!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64, String, BTreeMap<String, String>);

values! {
    i64 => Timestamp<Micros>, |count| Timestamp::new(*count);
    i64 => Decimal<18, 4>, |mantissa| Decimal::from_mantissa((*mantissa).into()).unwrap();
    uuid::Uuid => Uuid, |id| Uuid::from_bytes(*id.as_bytes());
}

enums! {
    bench::Mode { Survival, Creative, Adventure, Spectator }
    bench::Hull { Boat, Corvette, Frigate, Destroyer, Cruiser, Carrier, Submarine }
    bench::Tile { Grass, Sand, Water, Rock, Forest, Snow }
    market::Side { Buy, Sell }
}

tuples! {
    bench::Log { address, identity, user, date, request, status, size }
    bench::Address { a, b, c, d }
    bench::LogBatch { rows }
    bench::Player {
        id, name, mode, world, position, score, level, experience, health, food, seed, sleeping,
        seen_credits, last_seen, spawn_world, spawn_forced, abilities, selected, portal, vehicle,
        pet, inventory, chest, recipes, new_recipes,
    }
    bench::Vector { x, y, z }
    bench::Abilities { walk_speed, fly_speed, may_fly, flying, invulnerable, may_build }
    bench::Item { count, slot, id }
    bench::Entity { species, position, motion, air, on_ground, nickname }
    bench::Contacts { score, radius, contacts, terrain }
    bench::Contact {
        id, damage, altitude, x, y, heading, speed, hull, player, target, depth, reloads, turrets,
    }
    bench::Chunk { x, y, data }
    market::Order { id, placed, side, limit, customer, lines, tags, source, revision }
    common::Customer { id, name, region, email }
    market::Line { sku, qty, price }
    bench::Tick { sequence, time, bid, ask, bid_size, ask_size, instrument, venue, firm }
    bench::Mesh { triangles }
    bench::Triangle { a, b, c, normal }
    bench::Post {
        id, created, text, source, lang, truncated, reply_to_post, reply_to_user, reply_to_handle,
        author, latitude, longitude, place, entities, quoted, reposts, likes, replies, impressions,
        liked, reposted, sensitive, withheld,
    }
    bench::Author {
        id, name, handle, location, description, url, locked, verified, followers, following,
        listed, posts, created, utc_offset, time_zone, lang, avatar, banner, pinned, theme,
        followed, muted,
    }
    bench::Theme { background, image, link_color, text_color, tiled }
    bench::Place { name, country, district }
    bench::Entities { hashtags, links, mentions, media }
    bench::Hashtag { text, start, stop }
    bench::Link { url, expanded, start, stop }
    bench::Mention { id, name, handle, start, stop }
    bench::Media { id, url, caption, width, height }
    bench::Quoted { id, handle, text }
    bench::Grid { turn, layers }
    bench::Layer { id, visible, tiles, heights, costs }
}
