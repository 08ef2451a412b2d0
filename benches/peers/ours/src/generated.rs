//! `tuplewire` and `tuplewire-derive`: generated and derived types, and their views.

use std::hint::black_box;
use std::marker::PhantomData;

use bench_workloads::{Library, Touch, model, touch_all, touch_as, touch_tuples};
use tuplewire::prelude::*;
use tuplewire::{Decimal, Key, List, Map, Micros, Timestamp, Type, Uuid};

use crate::convert::Convert;

/// Where the types come from.
pub trait Way: Default + 'static {
    const NAME: &'static str;
}

#[derive(Default)]
pub struct FromFiles;

impl Way for FromFiles {
    const NAME: &'static str = "tuplewire";
}

#[derive(Default)]
pub struct Derived;

impl Way for Derived {
    const NAME: &'static str = "tuplewire-derive";
}

/// A workload and its generated or derived type.
pub trait Root<Y = FromFiles>: Convert<Self::Owned> {
    type Owned: for<'a> Message<View<'a>: Touch<Generated>> + Pack + PartialEq;
}

const fn number<T: Message>() -> u64 {
    u64::from_le_bytes(T::FINGERPRINT.to_bytes())
}

macro_rules! roots {
    ($way:ty: $($name:ident),*) => {$(
        impl Root<$way> for model::$name {
            type Owned = $name;
        }
        const _: () = assert!(number::<$name>() == number::<<model::$name as Root>::Owned>());
    )*};
}

#[derive(Default)]
pub struct Generated<Y = FromFiles> {
    buffer: Vec<u8>,
    way: PhantomData<Y>,
}

impl<Y: Way, W: Root<Y>> Library<W> for Generated<Y> {
    const NAME: &'static str = Y::NAME;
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
    Timestamp<Micros> => |time| time.count() as u64;
    Decimal<18, 4> => |number| number.mantissa() as u64;
    Uuid => |id| Touch::<Generated>::touch(&uuid::Uuid::from_bytes(id.to_bytes()));
}

/// Reads the views that are in scope, and makes `$way` the way to their owned types.
macro_rules! read_by {
    ($way:ty) => {
        roots!($way: Log, Player, Contacts, Order, Post, Grid, Tick, Mesh, LogBatch);
        touch_as! { Generated; Mode, Hull, Side, Tile => |variant| *variant as u64; }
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
    };
}

const _: () = {
    use example_messages::bench::*;
    use example_messages::common::CustomerView;
    use example_messages::market::{LineView, Order, OrderView, Side};
    read_by!(FromFiles);
};

const _: () = {
    use crate::derived::*;
    read_by!(Derived);
};
