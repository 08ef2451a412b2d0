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
    LogBatch => LogBatch(batch, builder) fb::LogBatchArgs { rows: Some(builder.list(&batch.rows)) };
    Item => Item(item, builder) fb::ItemArgs {
        count: item.count,
        slot: item.slot,
        id: Some(item.id.pack(builder)),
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
    Contacts => Contacts(update, builder) fb::ContactsArgs {
        score: update.score,
        radius: update.radius,
        contacts: Some(builder.list(&update.contacts)),
        terrain: Some(builder.list(&update.terrain)),
    };
    Customer => Customer(customer, builder) fb::CustomerArgs {
        id: Some(&fb::Uuid(*customer.id.as_bytes())),
        name: Some(customer.name.pack(builder)),
        region: Some(customer.region.pack(builder)),
        email: customer.email.as_ref().map(|email| email.pack(builder)),
    };
    Line => Line(line, builder) fb::LineArgs {
        sku: Some(line.sku.pack(builder)),
        qty: line.qty,
        price: line.price,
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
        quote: Some(&fb::Quote::new(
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
}
