//! Messages to FlatBuffers.

use bench_workloads::model::*;
use flatbuffers::{FlatBufferBuilder, ForwardsUOffset, WIPOffset};

use super::fb;

#[derive(Default)]
pub struct Builder {
    pub flat: FlatBufferBuilder<'static>,
    /// The offsets of the elements of unfinished lists, kept here so that no list allocates.
    pending: Vec<u32>,
}

type List<T> = WIPOffset<flatbuffers::Vector<'static, ForwardsUOffset<T>>>;

impl Builder {
    #[inline]
    fn list<T: Pack>(&mut self, items: impl IntoIterator<Item = T>) -> List<T::Flat> {
        let first = self.pending.len();
        for item in items {
            let offset = item.pack(self).value();
            self.pending.push(offset);
        }
        self.flat
            .create_vector_from_iter(self.pending.drain(first..).map(WIPOffset::<T::Flat>::new))
    }
}

pub trait Pack {
    type Flat: 'static;
    fn pack(&self, builder: &mut Builder) -> WIPOffset<Self::Flat>;
}

impl<T: Pack> Pack for &T {
    type Flat = T::Flat;

    #[inline]
    fn pack(&self, builder: &mut Builder) -> WIPOffset<Self::Flat> {
        (**self).pack(builder)
    }
}

impl Pack for String {
    type Flat = &'static str;

    #[inline]
    fn pack(&self, builder: &mut Builder) -> WIPOffset<Self::Flat> {
        builder.flat.create_string(self)
    }
}

/// Implements [`Pack`] from the arguments of each table.
macro_rules! tables {
    ($($type:ty => $table:ident($value:ident, $builder:ident) $arguments:expr;)*) => {$(
        impl Pack for $type {
            type Flat = fb::$table<'static>;

            #[inline]
            fn pack(&self, $builder: &mut Builder) -> WIPOffset<Self::Flat> {
                let $value = self;
                // A `match` keeps the temporaries that the arguments borrow.
                match &$arguments {
                    arguments => fb::$table::create(&mut $builder.flat, arguments),
                }
            }
        }
    )*};
}

#[inline]
fn vector(value: &Vector) -> fb::Vector {
    fb::Vector::new(value.x, value.y, value.z)
}

tables! {
    Log => Log(log, builder) fb::LogArgs {
        address: Some(&fb::Address::new(log.address.a, log.address.b, log.address.c, log.address.d)),
        identity: Some(log.identity.pack(builder)),
        user: Some(log.user.pack(builder)),
        date: Some(log.date.pack(builder)),
        request: Some(log.request.pack(builder)),
        status: log.status,
        size: log.size,
    };
    Entity => Entity(entity, builder) fb::EntityArgs {
        species: Some(entity.species.pack(builder)),
        position: Some(&vector(&entity.position)),
        motion: Some(&vector(&entity.motion)),
        air: entity.air,
        on_ground: entity.on_ground,
        nickname: entity.nickname.as_ref().map(|name| name.pack(builder)),
    };
    Player => Player(player, builder) fb::PlayerArgs {
        id: player.id,
        name: Some(player.name.pack(builder)),
        mode: player.mode as u8,
        world: Some(player.world.pack(builder)),
        position: Some(&vector(&player.position)),
        score: player.score,
        level: player.level,
        experience: player.experience,
        health: player.health,
        food: player.food,
        seed: player.seed,
        sleeping: player.sleeping,
        seen_credits: player.seen_credits,
        last_seen: player.last_seen,
        spawn_world: player.spawn_world.as_ref().map(|world| world.pack(builder)),
        spawn_forced: player.spawn_forced,
        abilities: Some(&fb::Abilities::new(
            player.abilities.walk_speed,
            player.abilities.fly_speed,
            player.abilities.may_fly,
            player.abilities.flying,
            player.abilities.invulnerable,
            player.abilities.may_build,
        )),
        selected: Some(player.selected.pack(builder)),
        portal: player.portal.as_ref().map(vector).as_ref(),
        vehicle: player.vehicle.as_ref().map(|entity| entity.pack(builder)),
        pet: player.pet.as_ref().map(|entity| entity.pack(builder)),
        inventory: Some(builder.list(&player.inventory)),
        chest: Some(builder.list(&player.chest)),
        recipes: Some(builder.list(&player.recipes)),
        new_recipes: Some(builder.list(&player.new_recipes)),
    };
    Contact => Contact(contact, builder) fb::ContactArgs {
        id: contact.id,
        damage: contact.damage,
        altitude: contact.altitude,
        x: contact.x,
        y: contact.y,
        heading: contact.heading,
        speed: contact.speed,
        hull: contact.hull as u8,
        player: contact.player,
        target: contact.target,
        depth: contact.depth,
        reloads: Some(builder.flat.create_vector(&contact.reloads)),
        turrets: Some(builder.flat.create_vector(&contact.turrets)),
    };
    Chunk => Chunk(chunk, builder) fb::ChunkArgs {
        x: chunk.x,
        y: chunk.y,
        data: Some(builder.flat.create_vector(&chunk.data)),
    };
    Customer => Customer(customer, builder) fb::CustomerArgs {
        id: Some(&fb::Uuid(*customer.id.as_bytes())),
        name: Some(customer.name.pack(builder)),
        region: Some(customer.region.pack(builder)),
        email: customer.email.as_ref().map(|email| email.pack(builder)),
    };
    (&String, &String) => Tag(tag, builder) fb::TagArgs {
        key: Some(tag.0.pack(builder)),
        value: Some(tag.1.pack(builder)),
    };
    Order => Order(order, builder) fb::OrderArgs {
        id: order.id,
        placed: order.placed,
        side: order.side as u8,
        limit: order.limit,
        customer: Some(order.customer.pack(builder)),
        lines: Some(builder.list(&order.lines)),
        tags: Some(builder.list(&order.tags)),
        source: Some(order.source.pack(builder)),
        revision: order.revision,
    };
    Tick => Tick(tick, builder) fb::TickArgs {
        prices: Some(&fb::Prices::new(
            tick.sequence,
            tick.time,
            tick.bid,
            tick.ask,
            tick.bid_size,
            tick.ask_size,
            tick.instrument,
            tick.venue,
            tick.firm,
        )),
    };
    Mesh => Mesh(mesh, builder) fb::MeshArgs {
        triangles: Some(builder.flat.create_vector_from_iter(mesh.triangles.iter().map(|face| {
            let [a, b, c, normal] = [&face.a, &face.b, &face.c, &face.normal].map(vector);
            fb::Triangle::new(&a, &b, &c, &normal)
        }))),
    };
    Quote => Quote(quote, builder) fb::QuoteArgs {
        symbol: Some(quote.symbol.pack(builder)),
        time: quote.time,
        levels: Some(builder.flat.create_vector_from_iter(quote.levels.iter().map(|level| {
            fb::Level::new(level.price, level.size, level.side as u8)
        }))),
    };
    Layer => Layer(layer, builder) fb::LayerArgs {
        id: layer.id,
        visible: Some(builder.flat.create_vector(&layer.visible)),
        tiles: Some(builder.flat.create_vector_from_iter(layer.tiles.iter().map(|tile| {
            fb::Tile(*tile as u8)
        }))),
        heights: Some(builder.flat.create_vector_from_iter(layer.heights.iter().map(|height| {
            fb::Height::new(height.unwrap_or_default(), height.is_none())
        }))),
        costs: Some(builder.flat.create_vector_from_iter(layer.costs.iter().map(|cost| {
            fb::Cost::new(cost.unwrap_or_default(), cost.is_none())
        }))),
    };
}

/// A field as its table's arguments take it.
trait Argument {
    type Flat;
    fn argument(&self, builder: &mut Builder) -> Self::Flat;
}

macro_rules! scalars {
    ($($type:ty),*) => { scalars!(@ $($type, Option<$type>),*); };
    (@ $($type:ty),*) => {$(
        impl Argument for $type {
            type Flat = Self;

            #[inline]
            fn argument(&self, _: &mut Builder) -> Self {
                *self
            }
        }
    )*};
}

scalars!(bool, i8, u8, u16, i32, u32, i64, f32, f64);

impl<T: Pack> Argument for T {
    type Flat = Option<WIPOffset<T::Flat>>;

    #[inline]
    fn argument(&self, builder: &mut Builder) -> Self::Flat {
        Some(self.pack(builder))
    }
}

impl<T: Pack> Argument for Option<T> {
    type Flat = Option<WIPOffset<T::Flat>>;

    #[inline]
    fn argument(&self, builder: &mut Builder) -> Self::Flat {
        self.as_ref().map(|value| value.pack(builder))
    }
}

impl<T: Pack> Argument for Vec<T> {
    type Flat = Option<List<T::Flat>>;

    #[inline]
    fn argument(&self, builder: &mut Builder) -> Self::Flat {
        Some(builder.list(self))
    }
}

/// Implements [`Pack`] for the tables that hold no struct, enum or list of scalars.
macro_rules! plain_table {
    (LogBatch $names:tt $generics:tt $fields:tt) => { plain_table!(@ LogBatch LogBatchArgs $fields); };
    (Item $names:tt $generics:tt $fields:tt) => { plain_table!(@ Item ItemArgs $fields); };
    (Contacts $names:tt $generics:tt $fields:tt) => { plain_table!(@ Contacts ContactsArgs $fields); };
    (Line $names:tt $generics:tt $fields:tt) => { plain_table!(@ Line LineArgs $fields); };
    (Grid $names:tt $generics:tt $fields:tt) => { plain_table!(@ Grid GridArgs $fields); };
    (Post $names:tt $generics:tt $fields:tt) => { plain_table!(@ Post PostArgs $fields); };
    (Quoted $names:tt $generics:tt $fields:tt) => { plain_table!(@ Quoted QuotedArgs $fields); };
    (Author $names:tt $generics:tt $fields:tt) => { plain_table!(@ Author AuthorArgs $fields); };
    (Theme $names:tt $generics:tt $fields:tt) => { plain_table!(@ Theme ThemeArgs $fields); };
    (Place $names:tt $generics:tt $fields:tt) => { plain_table!(@ Place PlaceArgs $fields); };
    (Entities $names:tt $generics:tt $fields:tt) => { plain_table!(@ Entities EntitiesArgs $fields); };
    (Hashtag $names:tt $generics:tt $fields:tt) => { plain_table!(@ Hashtag HashtagArgs $fields); };
    (Link $names:tt $generics:tt $fields:tt) => { plain_table!(@ Link LinkArgs $fields); };
    (Mention $names:tt $generics:tt $fields:tt) => { plain_table!(@ Mention MentionArgs $fields); };
    (Media $names:tt $generics:tt $fields:tt) => { plain_table!(@ Media MediaArgs $fields); };
    (@ $name:ident $arguments:ident { $($field:ident),* $(,)? }) => {
        tables! {
            $name => $name(tuple, builder) fb::$arguments {
                $($field: tuple.$field.argument(builder)),*
            };
        }
    };
    ($other:ident $($rest:tt)*) => {};
}

bench_workloads::for_each_tuple!(plain_table);
