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
    Quoted => Quoted(quoted, builder) fb::QuotedArgs {
        id: quoted.id,
        handle: Some(quoted.handle.pack(builder)),
        text: Some(quoted.text.pack(builder)),
    };
    Media => Media(media, builder) fb::MediaArgs {
        id: media.id,
        url: Some(media.url.pack(builder)),
        caption: media.caption.as_ref().map(|it| it.pack(builder)),
        width: media.width,
        height: media.height,
    };
    Mention => Mention(mention, builder) fb::MentionArgs {
        id: mention.id,
        name: Some(mention.name.pack(builder)),
        handle: Some(mention.handle.pack(builder)),
        start: mention.start,
        stop: mention.stop,
    };
    Link => Link(link, builder) fb::LinkArgs {
        url: Some(link.url.pack(builder)),
        expanded: link.expanded.as_ref().map(|it| it.pack(builder)),
        start: link.start,
        stop: link.stop,
    };
    Hashtag => Hashtag(hashtag, builder) fb::HashtagArgs {
        text: Some(hashtag.text.pack(builder)),
        start: hashtag.start,
        stop: hashtag.stop,
    };
    Entities => Entities(entities, builder) fb::EntitiesArgs {
        hashtags: Some(builder.list(&entities.hashtags)),
        links: Some(builder.list(&entities.links)),
        mentions: Some(builder.list(&entities.mentions)),
        media: entities.media.as_ref().map(|it| it.pack(builder)),
    };
    Place => Place(place, builder) fb::PlaceArgs {
        name: Some(place.name.pack(builder)),
        country: Some(place.country.pack(builder)),
        district: place.district.as_ref().map(|it| it.pack(builder)),
    };
    Theme => Theme(theme, builder) fb::ThemeArgs {
        background: theme.background.as_ref().map(|it| it.pack(builder)),
        image: theme.image.as_ref().map(|it| it.pack(builder)),
        link_color: theme.link_color.as_ref().map(|it| it.pack(builder)),
        text_color: theme.text_color.as_ref().map(|it| it.pack(builder)),
        tiled: theme.tiled,
    };
    Author => Author(author, builder) fb::AuthorArgs {
        id: author.id,
        name: Some(author.name.pack(builder)),
        handle: Some(author.handle.pack(builder)),
        location: author.location.as_ref().map(|it| it.pack(builder)),
        description: author.description.as_ref().map(|it| it.pack(builder)),
        url: author.url.as_ref().map(|it| it.pack(builder)),
        locked: author.locked,
        verified: author.verified,
        followers: author.followers,
        following: author.following,
        listed: author.listed,
        posts: author.posts,
        created: author.created,
        utc_offset: author.utc_offset,
        time_zone: author.time_zone.as_ref().map(|it| it.pack(builder)),
        lang: author.lang.as_ref().map(|it| it.pack(builder)),
        avatar: Some(author.avatar.pack(builder)),
        banner: author.banner.as_ref().map(|it| it.pack(builder)),
        pinned: author.pinned,
        theme: Some(author.theme.pack(builder)),
        followed: author.followed,
        muted: author.muted,
    };
    Post => Post(post, builder) fb::PostArgs {
        id: post.id,
        created: post.created,
        text: Some(post.text.pack(builder)),
        source: Some(post.source.pack(builder)),
        lang: Some(post.lang.pack(builder)),
        truncated: post.truncated,
        reply_to_post: post.reply_to_post,
        reply_to_user: post.reply_to_user,
        reply_to_handle: post.reply_to_handle.as_ref().map(|it| it.pack(builder)),
        author: Some(post.author.pack(builder)),
        latitude: post.latitude,
        longitude: post.longitude,
        place: post.place.as_ref().map(|it| it.pack(builder)),
        entities: Some(post.entities.pack(builder)),
        quoted: post.quoted.as_ref().map(|it| it.pack(builder)),
        reposts: post.reposts,
        likes: post.likes,
        replies: post.replies,
        impressions: post.impressions,
        liked: post.liked,
        reposted: post.reposted,
        sensitive: post.sensitive,
        withheld: post.withheld.as_ref().map(|it| it.pack(builder)),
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
    Grid => Grid(grid, builder) fb::GridArgs {
        turn: grid.turn,
        layers: Some(builder.list(&grid.layers)),
    };
}
