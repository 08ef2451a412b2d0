//! rkyv with checked access.
//!
//! This is the low-level API, which keeps no table of shared pointers, with the error type that
//! carries nothing, a reused arena and a reused `AlignedVec` (a fixed `Buffer` is no faster).

use std::hint::black_box;

use bench_workloads::model::*;
use bench_workloads::{
    Case, Library, Touch, Workload, case, for_each_workload, touch_as, touch_tuples,
};
use rkyv::api::low::{self, LowDeserializer, LowSerializer, LowValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::collections::btree_map::ArchivedBTreeMap;
use rkyv::option::ArchivedOption;
use rkyv::rancor::Failure;
use rkyv::ser::allocator::{Arena, ArenaHandle};
use rkyv::string::ArchivedString;
use rkyv::util::AlignedVec;
use rkyv::vec::ArchivedVec;
use rkyv::{Deserialize, Serialize};

pub fn add_cases(cases: &mut Vec<Box<dyn Case>>) {
    fn add<W: Workload>(cases: &mut Vec<Box<dyn Case>>)
    where
        Rkyv: Library<W>,
    {
        cases.push(case::<W, _>(Rkyv { buffer: AlignedVec::new(), arena: Arena::new() }));
    }
    for_each_workload!(add(cases));
}

struct Rkyv {
    buffer: AlignedVec,
    arena: Arena,
}

impl<W> Library<W> for Rkyv
where
    W: Workload
        + for<'a, 'b> Serialize<LowSerializer<&'a mut AlignedVec, ArenaHandle<'b>, Failure>>,
    W::Archived: for<'a> CheckBytes<LowValidator<'a, Failure>>
        + Deserialize<W, LowDeserializer<Failure>>
        + Touch<Rkyv>,
{
    const NAME: &'static str = "rkyv";
    type Value = W;

    fn value(message: &W) -> W {
        message.clone()
    }

    #[inline]
    fn pack(&mut self, value: &W) -> &[u8] {
        self.buffer.clear();
        low::to_bytes_in_with_alloc(value, &mut self.buffer, self.arena.acquire()).unwrap()
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(low::access::<W::Archived, Failure>(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        low::access::<W::Archived, Failure>(bytes).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W {
        low::deserialize(low::access::<W::Archived, Failure>(bytes).unwrap()).unwrap()
    }
}

touch_as! {
    Rkyv;
    rkyv::rend::u16_le, rkyv::rend::u32_le, rkyv::rend::u64_le, rkyv::rend::i16_le,
    rkyv::rend::i32_le, rkyv::rend::i64_le, rkyv::rend::f32_le, rkyv::rend::f64_le
        => |number| Touch::<Rkyv>::touch(&number.to_native());
    ArchivedMode, ArchivedHull, ArchivedSide, ArchivedTile => |variant| *variant as u64;
    ArchivedString => |text| Touch::<Rkyv>::touch(text.as_str());
    ArchivedBTreeMap<ArchivedString, ArchivedString> => |map| {
        // `visit` recurses on the stack, where `iter` would allocate.
        let mut sum = map.len() as u64;
        map.visit(|key, value| {
            sum = sum.wrapping_add(Touch::<Rkyv>::touch(&(key, value)));
            std::ops::ControlFlow::<()>::Continue(())
        });
        sum
    };
}

impl<T: Touch<Rkyv>> Touch<Rkyv> for ArchivedVec<T> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_slice().touch()
    }
}

impl<T: Touch<Rkyv>> Touch<Rkyv> for ArchivedOption<T> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_ref().touch()
    }
}

touch_tuples! {
    Rkyv, fields;
    ArchivedLog { address, identity, user, date, request, status, size }
    ArchivedAddress { a, b, c, d }
    ArchivedLogBatch { rows }
    ArchivedPlayer {
        id, name, mode, world, position, score, level, experience, health, food, seed, sleeping,
        seen_credits, last_seen, spawn_world, spawn_forced, abilities, selected, portal, vehicle,
        pet, inventory, chest, recipes, new_recipes,
    }
    ArchivedVector { x, y, z }
    ArchivedAbilities { walk_speed, fly_speed, may_fly, flying, invulnerable, may_build }
    ArchivedItem { count, slot, id }
    ArchivedEntity { species, position, motion, air, on_ground, nickname }
    ArchivedContacts { score, radius, contacts, terrain }
    ArchivedContact {
        id, damage, altitude, x, y, heading, speed, hull, player, target, depth, reloads, turrets,
    }
    ArchivedChunk { x, y, data }
    ArchivedOrder { id, placed, side, limit, customer, lines, tags, source, revision }
    ArchivedCustomer { id, name, region, email }
    ArchivedLine { sku, qty, price }
    ArchivedTick { sequence, time, bid, ask, bid_size, ask_size, instrument, venue, firm }
    ArchivedMesh { triangles }
    ArchivedTriangle { a, b, c, normal }
    ArchivedPost {
        id, created, text, source, lang, truncated, reply_to_post, reply_to_user, reply_to_handle,
        author, latitude, longitude, place, entities, quoted, reposts, likes, replies, impressions,
        liked, reposted, sensitive, withheld,
    }
    ArchivedAuthor {
        id, name, handle, location, description, url, locked, verified, followers, following,
        listed, posts, created, utc_offset, time_zone, lang, avatar, banner, pinned, theme,
        followed, muted,
    }
    ArchivedTheme { background, image, link_color, text_color, tiled }
    ArchivedPlace { name, country, district }
    ArchivedEntities { hashtags, links, mentions, media }
    ArchivedHashtag { text, start, stop }
    ArchivedLink { url, expanded, start, stop }
    ArchivedMention { id, name, handle, start, stop }
    ArchivedMedia { id, url, caption, width, height }
    ArchivedQuoted { id, handle, text }
    ArchivedGrid { turn, layers }
    ArchivedLayer { id, visible, tiles, heights, costs }
}
