//! The checksum that `read` computes: a wrapping sum over every field.
//!
//! It is as cheap as a sum can be, so that the time of `read` is the library's. A number counts
//! as its bits, an enum as its index, a string as its length plus its first byte, a list as its
//! length plus its elements and a null as one.

use std::collections::BTreeMap;

use uuid::Uuid;

use crate::model::*;

/// A value that can be added to the checksum.
///
/// `L` is a type of the implementing crate, which lets it implement this for a library's types.
pub trait Touch<L = ()> {
    /// Reads every field and returns their sum.
    fn touch(&self) -> u64;

    /// The checksum of a slice: that of a list, except for bytes.
    #[inline]
    fn touch_slice(items: &[Self]) -> u64
    where
        Self: Sized,
    {
        touch_all(items.iter())
    }
}

/// The checksum of a list.
#[inline]
pub fn touch_all<L, T: Touch<L>>(items: impl ExactSizeIterator<Item = T>) -> u64 {
    let len = items.len() as u64;
    items.fold(len, |sum, item| sum.wrapping_add(item.touch()))
}

/// Implements [`Touch<L>`] for tuples, from the names of their fields or of their accessors.
#[macro_export]
macro_rules! touch_tuples {
    ($library:ty, $access:ident; $($([$($generic:ident),*])? $tuple:path { $($field:ident),* $(,)? })*) => {$(
        impl$(<$($generic: $crate::Touch<$library>),*>)? $crate::Touch<$library> for $tuple {
            #[inline]
            fn touch(&self) -> u64 {
                0u64$(.wrapping_add($crate::Touch::<$library>::touch(
                    &$crate::touch_tuples!(@$access self.$field),
                )))*
            }
        }
    )*};
    (@fields $this:ident.$field:ident) => { $this.$field };
    (@methods $this:ident.$field:ident) => { $this.$field() };
}

/// Implements [`Touch<L>`] for types that count as one expression each.
#[macro_export]
macro_rules! touch_as {
    ($library:ty; $($($type:ty),+ => |$value:ident| $sum:expr;)*) => {$($(
        impl $crate::Touch<$library> for $type {
            #[inline]
            fn touch(&self) -> u64 {
                let $value = self;
                $sum
            }
        }
    )+)*};
}

macro_rules! touch_everywhere {
    ($($($type:ty),+ => |$value:ident| $sum:expr;)*) => {$($(
        impl<L> Touch<L> for $type {
            #[inline]
            fn touch(&self) -> u64 {
                let $value = self;
                $sum
            }
        }
    )+)*};
}

touch_everywhere! {
    bool, u16, u32, i8, i16, i32, i64, Mode, Hull, Side, Tile => |value| *value as u64;
    u64 => |value| *value;
    f32 => |value| value.to_bits().into();
    f64 => |value| value.to_bits();
    str, String => |text| Touch::<L>::touch(text.as_bytes());
    Uuid => |id| {
        let bits = u128::from_le_bytes(*id.as_bytes());
        (bits as u64).wrapping_add((bits >> 64) as u64)
    };
}

impl<L, T: Touch<L> + ?Sized> Touch<L> for &T {
    #[inline]
    fn touch(&self) -> u64 {
        (**self).touch()
    }
}

impl<L, T: Touch<L>> Touch<L> for Option<T> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_ref().map_or(1, T::touch)
    }
}

impl<L, K: Touch<L>, V: Touch<L>> Touch<L> for (K, V) {
    #[inline]
    fn touch(&self) -> u64 {
        self.0.touch().wrapping_add(self.1.touch())
    }
}

impl<L, K: Touch<L>, V: Touch<L>> Touch<L> for BTreeMap<K, V> {
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

impl<L, T: Touch<L>> Touch<L> for Vec<T> {
    #[inline]
    fn touch(&self) -> u64 {
        T::touch_slice(self)
    }
}

impl<L, T: Touch<L>> Touch<L> for [T] {
    #[inline]
    fn touch(&self) -> u64 {
        T::touch_slice(self)
    }
}

impl<L> Touch<L> for u8 {
    #[inline]
    fn touch(&self) -> u64 {
        (*self).into()
    }

    #[inline]
    fn touch_slice(bytes: &[u8]) -> u64 {
        bytes.len() as u64 + bytes.first().map_or(0, |&byte| byte.into())
    }
}

touch_tuples! {
    (), fields;
    [S] Log<S> { address, identity, user, date, request, status, size }
    Address { a, b, c, d }
    [S] LogBatch<S> { rows }
    [S] Player<S> {
        id, name, mode, world, position, score, level, experience, health, food, seed, sleeping,
        seen_credits, last_seen, spawn_world, spawn_forced, abilities, selected, portal, vehicle,
        pet, inventory, chest, recipes, new_recipes,
    }
    Vector { x, y, z }
    Abilities { walk_speed, fly_speed, may_fly, flying, invulnerable, may_build }
    [S] Item<S> { count, slot, id }
    [S] Entity<S> { species, position, motion, air, on_ground, nickname }
    [B] Contacts<B> { score, radius, contacts, terrain }
    Contact {
        id, damage, altitude, x, y, heading, speed, hull, player, target, depth, reloads, turrets,
    }
    [B] Chunk<B> { x, y, data }
    [S, M] Order<S, M> { id, placed, side, limit, customer, lines, tags, source, revision }
    [S] Customer<S> { id, name, region, email }
    [S] Line<S> { sku, qty, price }
    Tick { sequence, time, bid, ask, bid_size, ask_size, instrument, venue, firm }
    Mesh { triangles }
    Triangle { a, b, c, normal }
    [S] Post<S> {
        id, created, text, source, lang, truncated, reply_to_post, reply_to_user, reply_to_handle,
        author, latitude, longitude, place, entities, quoted, reposts, likes, replies, impressions,
        liked, reposted, sensitive, withheld,
    }
    [S] Author<S> {
        id, name, handle, location, description, url, locked, verified, followers, following,
        listed, posts, created, utc_offset, time_zone, lang, avatar, banner, pinned, theme,
        followed, muted,
    }
    [S] Theme<S> { background, image, link_color, text_color, tiled }
    [S] Place<S> { name, country, district }
    [S] Entities<S> { hashtags, links, mentions, media }
    [S] Hashtag<S> { text, start, stop }
    [S] Link<S> { url, expanded, start, stop }
    [S] Mention<S> { id, name, handle, start, stop }
    [S] Media<S> { id, url, caption, width, height }
    [S] Quoted<S> { id, handle, text }
    Grid { turn, layers }
    Layer { id, visible, tiles, heights, costs }
}
