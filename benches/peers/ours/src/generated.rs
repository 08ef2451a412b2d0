//! `tuplewire`: generated types and views.

use std::hint::black_box;

use bench_workloads::{Library, Touch, model, touch_all, touch_as, touch_tuples};
use example_messages::bench::{self, *};
use example_messages::common::CustomerView;
use example_messages::market::{self, LineView, OrderView, Side};
use tuplewire::prelude::*;
use tuplewire::{Decimal, Key, List, Map, Micros, Timestamp, Type, Uuid};

use crate::convert::Convert;

/// A workload and its generated type.
pub trait Root: Convert<Self::Owned> {
    type Owned: for<'a> Message<View<'a>: Touch<Generated>> + Pack + PartialEq;
}

macro_rules! roots {
    ($($module:ident::$name:ident),*) => {$(
        impl Root for model::$name {
            type Owned = $module::$name;
        }
    )*};
}

roots!(
    bench::Log,
    bench::Player,
    bench::Contacts,
    market::Order,
    bench::Post,
    bench::Grid,
    bench::Tick,
    bench::Mesh,
    bench::LogBatch
);

#[derive(Default)]
pub struct Generated {
    buffer: Vec<u8>,
}

impl<W: Root> Library<W> for Generated {
    const NAME: &'static str = "tuplewire";
    type Value = W::Owned;

    fn value(message: &W) -> W::Owned {
        message.convert()
    }

    #[inline]
    fn pack(&mut self, value: &W::Owned) -> &[u8] {
        self.buffer.clear();
        value.pack_into(&mut self.buffer).unwrap();
        &self.buffer
    }

    #[inline]
    fn validate(&mut self, bytes: &[u8]) {
        black_box(W::Owned::view(bytes).unwrap());
    }

    #[inline]
    fn read(&mut self, bytes: &[u8]) -> u64 {
        W::Owned::view(bytes).unwrap().touch()
    }

    #[inline]
    fn unpack(&mut self, bytes: &[u8]) -> W::Owned {
        W::Owned::unpack(bytes).unwrap()
    }
}

impl<'a, T: Type<View<'a>: Touch<Generated>>> Touch<Generated> for List<'a, T> {
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

impl<'a, K, V> Touch<Generated> for Map<'a, K, V>
where
    K: Key<View<'a>: Touch<Generated>>,
    V: Type<View<'a>: Touch<Generated>>,
{
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

touch_as! {
    Generated;
    Mode, Hull, Side, Tile => |variant| *variant as u64;
    Timestamp<Micros> => |time| time.count() as u64;
    Decimal<18, 4> => |number| number.mantissa() as u64;
    Uuid => |id| Touch::<Generated>::touch(&uuid::Uuid::from_bytes(id.to_bytes()));
}

touch_tuples! {
    Generated, methods;
    LogView<'_> { address, identity, user, date, request, status, size }
    AddressView<'_> { a, b, c, d }
    LogBatchView<'_> { rows }
    PlayerView<'_> {
        id, name, mode, world, position, score, level, experience, health, food, seed, sleeping,
        seen_credits, last_seen, spawn_world, spawn_forced, abilities, selected, portal, vehicle,
        pet, inventory, chest, recipes, new_recipes,
    }
    VectorView<'_> { x, y, z }
    AbilitiesView<'_> { walk_speed, fly_speed, may_fly, flying, invulnerable, may_build }
    ItemView<'_> { count, slot, id }
    EntityView<'_> { species, position, motion, air, on_ground, nickname }
    ContactsView<'_> { score, radius, contacts, terrain }
    ContactView<'_> {
        id, damage, altitude, x, y, heading, speed, hull, player, target, depth, reloads, turrets,
    }
    ChunkView<'_> { x, y, data }
    OrderView<'_> { id, placed, side, limit, customer, lines, tags, source, revision }
    CustomerView<'_> { id, name, region, email }
    LineView<'_> { sku, qty, price }
    TickView<'_> { sequence, time, bid, ask, bid_size, ask_size, instrument, venue, firm }
    MeshView<'_> { triangles }
    TriangleView<'_> { a, b, c, normal }
    PostView<'_> {
        id, created, text, source, lang, truncated, reply_to_post, reply_to_user, reply_to_handle,
        author, latitude, longitude, place, entities, quoted, reposts, likes, replies, impressions,
        liked, reposted, sensitive, withheld,
    }
    AuthorView<'_> {
        id, name, handle, location, description, url, locked, verified, followers, following,
        listed, posts, created, utc_offset, time_zone, lang, avatar, banner, pinned, theme,
        followed, muted,
    }
    ThemeView<'_> { background, image, link_color, text_color, tiled }
    PlaceView<'_> { name, country, district }
    EntitiesView<'_> { hashtags, links, mentions, media }
    HashtagView<'_> { text, start, stop }
    LinkView<'_> { url, expanded, start, stop }
    MentionView<'_> { id, name, handle, start, stop }
    MediaView<'_> { id, url, caption, width, height }
    QuotedView<'_> { id, handle, text }
    GridView<'_> { turn, layers }
    LayerView<'_> { id, visible, tiles, heights, costs }
}
