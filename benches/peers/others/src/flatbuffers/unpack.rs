//! Verified FlatBuffers to messages.

use std::collections::BTreeMap;

use bench_workloads::model::*;
use flatbuffers::{Follow, ForwardsUOffset};

use super::fb;

pub trait Unpack<T> {
    fn unpack(self) -> T;
}

macro_rules! values {
    ($($from:ty => $to:ty, |$value:ident| $result:expr;)*) => {$(
        impl Unpack<$to> for $from {
            #[inline]
            fn unpack(self) -> $to {
                let $value = self;
                $result
            }
        }
    )*};
}

macro_rules! scalars {
    ($($type:ty),*) => { values! { $($type => $type, |value| value;)* } };
}

macro_rules! tuples {
    ($($from:ty => $to:ident { $($field:ident),* $(,)? })*) => {
        values! { $($from => $to, |tuple| $to { $($field: tuple.$field().unpack()),* };)* }
    };
}

scalars!(bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64);

values! {
    u8 => Mode, |index| Mode::ALL[usize::from(index)];
    u8 => Hull, |index| Hull::ALL[usize::from(index)];
    u8 => Side, |index| Side::ALL[usize::from(index)];
    fb::Tile => Tile, |tile| Tile::ALL[usize::from(tile.0)];
    &fb::Height => Option<i16>, |height| (!height.absent()).then_some(height.value());
    &fb::Cost => Option<f32>, |cost| (!cost.absent()).then_some(cost.value());
    &str => String, |text| text.to_owned();
    &fb::Uuid => uuid::Uuid, |id| uuid::Uuid::from_bytes(id.0);
    fb::Tick<'_> => Tick, |tick| tick.quote().unpack();
    flatbuffers::Vector<'_, u8> => Vec<u8>, |bytes| bytes.bytes().to_vec();
    flatbuffers::Vector<'_, bool> => Vec<bool>, |list| collect(list);
    flatbuffers::Vector<'_, u16> => Vec<u16>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Tile> => Vec<Tile>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Height> => Vec<Option<i16>>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Cost> => Vec<Option<f32>>, |list| collect(list);
    flatbuffers::Vector<'_, fb::Triangle> => Vec<Triangle>, |list| collect(list);
    flatbuffers::Vector<'_, ForwardsUOffset<fb::Tag<'_>>> => BTreeMap<String, String>, |tags| {
        let mut map = BTreeMap::new();
        map.extend(tags.iter().map(|tag| (tag.key().to_owned(), tag.value().to_owned())));
        map
    };
}

/// By index, because `collect` can trust the length of a range.
#[inline]
fn collect<'a, F: Follow<'a, Inner: Unpack<T>> + 'a, T>(
    list: flatbuffers::Vector<'a, F>,
) -> Vec<T> {
    (0..list.len()).map(|index| list.get(index).unpack()).collect()
}

impl<'a, F, T> Unpack<Vec<T>> for flatbuffers::Vector<'a, ForwardsUOffset<F>>
where
    F: Follow<'a, Inner: Unpack<T>> + 'a,
{
    #[inline]
    fn unpack(self) -> Vec<T> {
        collect(self)
    }
}

impl<F: Unpack<T>, T> Unpack<Option<T>> for Option<F> {
    #[inline]
    fn unpack(self) -> Option<T> {
        self.map(F::unpack)
    }
}

tuples! {
    fb::Log<'_> => Log { address, identity, user, date, request, status, size }
    &fb::Address => Address { a, b, c, d }
    fb::LogBatch<'_> => LogBatch { rows }
    fb::Player<'_> => Player {
        id, name, mode, world, position, score, level, experience, health, food, seed, sleeping,
        seen_credits, last_seen, spawn_world, spawn_forced, abilities, selected, portal, vehicle,
        pet, inventory, chest, recipes, new_recipes,
    }
    &fb::Vector => Vector { x, y, z }
    &fb::Abilities => Abilities { walk_speed, fly_speed, may_fly, flying, invulnerable, may_build }
    fb::Item<'_> => Item { count, slot, id }
    fb::Entity<'_> => Entity { species, position, motion, air, on_ground, nickname }
    fb::Contacts<'_> => Contacts { score, radius, contacts, terrain }
    fb::Contact<'_> => Contact {
        id, damage, altitude, x, y, heading, speed, hull, player, target, depth, reloads, turrets,
    }
    fb::Chunk<'_> => Chunk { x, y, data }
    fb::Order<'_> => Order { id, placed, side, limit, customer, lines, tags, source, revision }
    fb::Customer<'_> => Customer { id, name, region, email }
    fb::Line<'_> => Line { sku, qty, price }
    &fb::Quote => Tick { sequence, time, bid, ask, bid_size, ask_size, instrument, venue, firm }
    fb::Mesh<'_> => Mesh { triangles }
    &fb::Triangle => Triangle { a, b, c, normal }
    fb::Post<'_> => Post {
        id, created, text, source, lang, truncated, reply_to_post, reply_to_user, reply_to_handle,
        author, latitude, longitude, place, entities, quoted, reposts, likes, replies, impressions,
        liked, reposted, sensitive, withheld,
    }
    fb::Author<'_> => Author {
        id, name, handle, location, description, url, locked, verified, followers, following,
        listed, posts, created, utc_offset, time_zone, lang, avatar, banner, pinned, theme,
        followed, muted,
    }
    fb::Theme<'_> => Theme { background, image, link_color, text_color, tiled }
    fb::Place<'_> => Place { name, country, district }
    fb::Entities<'_> => Entities { hashtags, links, mentions, media }
    fb::Hashtag<'_> => Hashtag { text, start, stop }
    fb::Link<'_> => Link { url, expanded, start, stop }
    fb::Mention<'_> => Mention { id, name, handle, start, stop }
    fb::Media<'_> => Media { id, url, caption, width, height }
    fb::Quoted<'_> => Quoted { id, handle, text }
    fb::Grid<'_> => Grid { turn, layers }
    fb::Layer<'_> => Layer { id, visible, tiles, heights, costs }
}
