//! FlatBuffers with its verifier, and a reused builder.

mod pack;
mod unpack;

#[allow(unsafe_code, unused, clippy::all, reason = "written by flatc")]
mod fb {
    include!(concat!(env!("OUT_DIR"), "/bench_generated.rs"));
}

use std::hint::black_box;

use bench_workloads::{
    Case, Library, Touch, Workload, case, for_each_workload, model, touch_all, touch_tuples,
};
use flatbuffers::{Follow, ForwardsUOffset, Vector};

use self::pack::{Builder, Pack};
use self::unpack::Unpack;

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload>(cases: &mut Vec<Box<dyn Case>>)
    where
        Flat: Library<W>,
    {
        cases.push(case::<W, _>(Flat(Builder::default())));
    }
    for_each_workload!(add(cases));
}

struct Flat(Builder);

macro_rules! roots {
    ($($root:ident),*) => {$(
        impl Library<model::$root> for Flat {
            const NAME: &'static str = "flatbuffers";
            type Value = model::$root;

            fn value(message: &model::$root) -> Self::Value {
                message.clone()
            }

            #[inline]
            fn pack(&mut self, value: &Self::Value) -> &[u8] {
                self.0.flat.reset();
                let root = value.pack(&mut self.0);
                self.0.flat.finish_minimal(root);
                self.0.flat.finished_data()
            }

            #[inline]
            fn validate(&mut self, bytes: &[u8]) {
                black_box(flatbuffers::root::<fb::$root>(bytes).unwrap());
            }

            #[inline]
            fn read(&mut self, bytes: &[u8]) -> u64 {
                flatbuffers::root::<fb::$root>(bytes).unwrap().touch()
            }

            #[inline]
            fn unpack(&mut self, bytes: &[u8]) -> Self::Value {
                flatbuffers::root::<fb::$root>(bytes).unwrap().unpack()
            }
        }
    )*};
}

roots!(Log, Player, Contacts, Order, Post, Grid, Tick, Mesh, LogBatch);

impl<'a, T: Follow<'a, Inner: Touch<Flat>> + 'a> Touch<Flat> for Vector<'a, ForwardsUOffset<T>> {
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

bench_workloads::touch_as! {
    Flat;
    Vector<'_, bool>, Vector<'_, u16>, Vector<'_, fb::Triangle>, Vector<'_, fb::Tile>,
    Vector<'_, fb::Height>, Vector<'_, fb::Cost> => |list| touch_all::<Flat, _>(list.iter());
    fb::Tile => |tile| tile.0.into();
    Vector<'_, u8> => |bytes| Touch::<Flat>::touch(bytes.bytes());
}

touch_tuples! {
    Flat, methods;
    fb::Log<'_> { address, identity, user, date, request, status, size }
    fb::Address { a, b, c, d }
    fb::LogBatch<'_> { rows }
    fb::Player<'_> {
        id, name, mode, world, position, score, level, experience, health, food, seed, sleeping,
        seen_credits, last_seen, spawn_world, spawn_forced, abilities, selected, portal, vehicle,
        pet, inventory, chest, recipes, new_recipes,
    }
    fb::Vector { x, y, z }
    fb::Abilities { walk_speed, fly_speed, may_fly, flying, invulnerable, may_build }
    fb::Item<'_> { count, slot, id }
    fb::Entity<'_> { species, position, motion, air, on_ground, nickname }
    fb::Contacts<'_> { score, radius, contacts, terrain }
    fb::Contact<'_> {
        id, damage, altitude, x, y, heading, speed, hull, player, target, depth, reloads, turrets,
    }
    fb::Chunk<'_> { x, y, data }
    fb::Order<'_> { id, placed, side, limit, customer, lines, tags, source, revision }
    fb::Customer<'_> { id, name, region, email }
    fb::Uuid { low, high }
    fb::Line<'_> { sku, qty, price }
    fb::Tag<'_> { key, value }
    fb::Tick<'_> { quote }
    fb::Quote { sequence, time, bid, ask, bid_size, ask_size, instrument, venue, firm }
    fb::Mesh<'_> { triangles }
    fb::Triangle { a, b, c, normal }
    fb::Post<'_> {
        id, created, text, source, lang, truncated, reply_to_post, reply_to_user, reply_to_handle,
        author, latitude, longitude, place, entities, quoted, reposts, likes, replies, impressions,
        liked, reposted, sensitive, withheld,
    }
    fb::Author<'_> {
        id, name, handle, location, description, url, locked, verified, followers, following,
        listed, posts, created, utc_offset, time_zone, lang, avatar, banner, pinned, theme,
        followed, muted,
    }
    fb::Theme<'_> { background, image, link_color, text_color, tiled }
    fb::Place<'_> { name, country, district }
    fb::Entities<'_> { hashtags, links, mentions, media }
    fb::Hashtag<'_> { text, start, stop }
    fb::Link<'_> { url, expanded, start, stop }
    fb::Mention<'_> { id, name, handle, start, stop }
    fb::Media<'_> { id, url, caption, width, height }
    fb::Quoted<'_> { id, handle, text }
    fb::Grid<'_> { turn, layers }
    fb::Layer<'_> { id, visible, tiles, heights, costs }
    fb::Height { value, absent }
    fb::Cost { value, absent }
}
