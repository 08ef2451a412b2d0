//! Cap'n Proto to messages.

use std::collections::BTreeMap;

use bench_workloads::model::*;
use capnp::traits::OwnedStruct;
use capnp::{Result, primitive_list, struct_list, text, text_list};

use super::bench_capnp as cp;

#[inline]
fn string(text: Result<text::Reader<'_>>) -> String {
    text.unwrap().to_str().unwrap().to_owned()
}

#[inline]
fn strings(list: Result<text_list::Reader<'_>>) -> Vec<String> {
    list.unwrap().iter().map(string).collect()
}

#[inline]
fn list<'a, O: OwnedStruct, T>(
    list: Result<struct_list::Reader<'a, O>>,
    unpack: impl Fn(O::Reader<'a>) -> T,
) -> Vec<T> {
    list.unwrap().iter().map(unpack).collect()
}

#[inline]
pub fn log(log: cp::log::Reader<'_>) -> Log {
    let [a, b, c, d] = log.get_address().to_le_bytes();
    Log {
        address: Address { a, b, c, d },
        identity: string(log.get_identity()),
        user: string(log.get_user()),
        date: string(log.get_date()),
        request: string(log.get_request()),
        status: log.get_status(),
        size: log.get_size(),
    }
}

pub fn log_batch(batch: cp::log_batch::Reader<'_>) -> LogBatch {
    LogBatch { rows: list(batch.get_rows(), log) }
}

#[inline]
fn item(item: cp::item::Reader<'_>) -> Item {
    Item { count: item.get_count(), slot: item.get_slot(), id: string(item.get_id()) }
}

#[inline]
fn entity(entity: cp::entity::Reader<'_>) -> Entity {
    Entity {
        species: string(entity.get_species()),
        position: Vector { x: entity.get_x(), y: entity.get_y(), z: entity.get_z() },
        motion: Vector { x: entity.get_dx(), y: entity.get_dy(), z: entity.get_dz() },
        air: entity.get_air(),
        on_ground: entity.get_on_ground(),
        nickname: entity.has_nickname().then(|| string(entity.get_nickname())),
    }
}

pub fn player(player: cp::player::Reader<'_>) -> Player {
    Player {
        id: player.get_id(),
        name: string(player.get_name()),
        mode: Mode::ALL[usize::from(player.get_mode())],
        world: string(player.get_world()),
        position: Vector { x: player.get_x(), y: player.get_y(), z: player.get_z() },
        score: player.get_score(),
        level: player.get_level(),
        experience: player.get_experience(),
        health: player.get_health(),
        food: player.get_food(),
        seed: player.get_seed(),
        sleeping: player.get_sleeping(),
        seen_credits: player.get_seen_credits(),
        last_seen: player.get_last_seen(),
        spawn_world: player.has_spawn_world().then(|| string(player.get_spawn_world())),
        spawn_forced: (!player.get_no_spawn_forced()).then_some(player.get_spawn_forced()),
        abilities: Abilities {
            walk_speed: player.get_walk_speed(),
            fly_speed: player.get_fly_speed(),
            may_fly: player.get_may_fly(),
            flying: player.get_flying(),
            invulnerable: player.get_invulnerable(),
            may_build: player.get_may_build(),
        },
        selected: item(player.get_selected().unwrap()),
        portal: player.has_portal().then(|| {
            let portal = player.get_portal().unwrap();
            Vector { x: portal.get_x(), y: portal.get_y(), z: portal.get_z() }
        }),
        vehicle: player.has_vehicle().then(|| entity(player.get_vehicle().unwrap())),
        pet: player.has_pet().then(|| entity(player.get_pet().unwrap())),
        inventory: list(player.get_inventory(), item),
        chest: list(player.get_chest(), item),
        recipes: strings(player.get_recipes()),
        new_recipes: strings(player.get_new_recipes()),
    }
}

#[inline]
fn contact(contact: cp::contact::Reader<'_>) -> Contact {
    Contact {
        id: contact.get_id(),
        damage: contact.get_damage(),
        altitude: contact.get_altitude(),
        x: contact.get_x(),
        y: contact.get_y(),
        heading: contact.get_heading(),
        speed: contact.get_speed(),
        hull: Hull::ALL[usize::from(contact.get_hull())],
        player: (!contact.get_no_player()).then_some(contact.get_player()),
        target: (!contact.get_no_target()).then_some(contact.get_target()),
        depth: (!contact.get_no_depth()).then_some(contact.get_depth()),
        reloads: contact.get_reloads().unwrap().iter().collect(),
        turrets: contact.get_turrets().unwrap().as_slice().unwrap().to_vec(),
    }
}

pub fn contacts(update: cp::contacts::Reader<'_>) -> Contacts {
    Contacts {
        score: update.get_score(),
        radius: update.get_radius(),
        contacts: list(update.get_contacts(), contact),
        terrain: list(update.get_terrain(), |chunk| Chunk {
            x: chunk.get_x(),
            y: chunk.get_y(),
            data: chunk.get_data().unwrap().to_vec(),
        }),
    }
}

pub fn order(order: cp::order::Reader<'_>) -> Order {
    let id = u128::from(order.get_customer_high()) << 64 | u128::from(order.get_customer_low());
    let mut tags = BTreeMap::new();
    for tag in order.get_tags().unwrap() {
        tags.insert(string(tag.get_key()), string(tag.get_value()));
    }
    Order {
        id: order.get_id(),
        placed: order.get_placed(),
        side: Side::ALL[usize::from(order.get_side())],
        limit: (!order.get_no_limit()).then_some(order.get_limit()),
        customer: Customer {
            id: uuid::Uuid::from_bytes(id.to_le_bytes()),
            name: string(order.get_name()),
            region: string(order.get_region()),
            email: order.has_email().then(|| string(order.get_email())),
        },
        lines: list(order.get_lines(), |line| Line {
            sku: string(line.get_sku()),
            qty: line.get_qty(),
            price: line.get_price(),
        }),
        tags,
        source: string(order.get_source()),
        revision: order.get_revision(),
    }
}

#[inline]
pub fn tick(tick: cp::tick::Reader<'_>) -> Tick {
    Tick {
        sequence: tick.get_sequence(),
        time: tick.get_time(),
        bid: tick.get_bid(),
        ask: tick.get_ask(),
        bid_size: tick.get_bid_size(),
        ask_size: tick.get_ask_size(),
        instrument: tick.get_instrument(),
        venue: tick.get_venue(),
        firm: tick.get_firm(),
    }
}

pub fn mesh(mesh: cp::mesh::Reader<'_>) -> Mesh {
    let triangles = list(mesh.get_triangles(), |face| Triangle {
        a: Vector { x: face.get_ax(), y: face.get_ay(), z: face.get_az() },
        b: Vector { x: face.get_bx(), y: face.get_by(), z: face.get_bz() },
        c: Vector { x: face.get_cx(), y: face.get_cy(), z: face.get_cz() },
        normal: Vector { x: face.get_nx(), y: face.get_ny(), z: face.get_nz() },
    });
    Mesh { triangles }
}

/// Makes a `Quoted`, or a `Post` if it is given the field that only a post has.
macro_rules! post {
    ($name:ident { $($quoted:ident)? }, $reader:expr) => {{
        let post = $reader.unwrap();
        $name {
            id: post.get_id(),
            created: post.get_created(),
            date: string(post.get_date()),
            text: string(post.get_text()),
            source: string(post.get_source()),
            permalink: string(post.get_permalink()),
            lang: string(post.get_lang()),
            truncated: post.get_truncated(),
            reply_to_post: (!post.get_no_reply_to_post()).then_some(post.get_reply_to_post()),
            reply_to_user: (!post.get_no_reply_to_user()).then_some(post.get_reply_to_user()),
            reply_to_handle: post.has_reply_to_handle().then(|| string(post.get_reply_to_handle())),
            author: Author {
                id: post.get_author_id(),
                name: string(post.get_author_name()),
                handle: string(post.get_author_handle()),
                location: post.has_author_location().then(|| string(post.get_author_location())),
                description: post.has_author_description()
                    .then(|| string(post.get_author_description())),
                url: post.has_author_url().then(|| string(post.get_author_url())),
                links: list(post.get_author_links(), link),
                bio_links: list(post.get_author_bio_links(), link),
                locked: post.get_author_locked(),
                verified: post.get_author_verified(),
                followers: post.get_author_followers(),
                following: post.get_author_following(),
                listed: post.get_author_listed(),
                posts: post.get_author_posts(),
                joined: string(post.get_author_joined()),
                utc_offset: (!post.get_no_author_utc_offset())
                    .then_some(post.get_author_utc_offset()),
                time_zone: post.has_author_time_zone().then(|| string(post.get_author_time_zone())),
                lang: string(post.get_author_lang()),
                avatar: string(post.get_author_avatar()),
                secure_avatar: string(post.get_author_secure_avatar()),
                banner: post.has_author_banner().then(|| string(post.get_author_banner())),
                pinned: (!post.get_no_author_pinned()).then_some(post.get_author_pinned()),
                theme: Theme {
                    background: string(post.get_theme_background()),
                    image: string(post.get_theme_image()),
                    secure_image: string(post.get_theme_secure_image()),
                    link_color: string(post.get_theme_link_color()),
                    text_color: string(post.get_theme_text_color()),
                    border_color: string(post.get_theme_border_color()),
                    fill_color: string(post.get_theme_fill_color()),
                    tiled: post.get_theme_tiled(),
                },
                followed: (!post.get_no_author_followed()).then_some(post.get_author_followed()),
                muted: (!post.get_no_author_muted()).then_some(post.get_author_muted()),
            },
            latitude: (!post.get_no_latitude()).then_some(post.get_latitude()),
            longitude: (!post.get_no_longitude()).then_some(post.get_longitude()),
            place: post.has_place().then(|| place(post.get_place().unwrap())),
            entities: Entities {
                hashtags: list(post.get_hashtags(), hashtag),
                symbols: list(post.get_symbols(), hashtag),
                links: list(post.get_links(), link),
                mentions: list(post.get_mentions(), mention),
                media: post.has_media().then(|| media(post.get_media().unwrap())),
            },
            reposts: post.get_reposts(),
            likes: post.get_likes(),
            replies: (!post.get_no_replies()).then_some(post.get_replies()),
            impressions: (!post.get_no_impressions()).then_some(post.get_impressions()),
            liked: post.get_liked(),
            reposted: post.get_reposted(),
            sensitive: (!post.get_no_sensitive()).then_some(post.get_sensitive()),
            withheld: strings(post.get_withheld()),
            $($quoted)?
        }
    }};
}

pub fn post(post: cp::post::Reader<'_>) -> Post {
    let quoted = post.has_quoted().then(|| post!(Quoted {}, post.get_quoted()));
    post!(Post { quoted }, post.get_own())
}

#[inline]
fn place(place: cp::place::Reader<'_>) -> Place {
    Place {
        name: string(place.get_name()),
        country: string(place.get_country()),
        district: place.has_district().then(|| string(place.get_district())),
    }
}

#[inline]
fn hashtag(hashtag: cp::hashtag::Reader<'_>) -> Hashtag {
    Hashtag {
        text: string(hashtag.get_text()),
        start: hashtag.get_start(),
        stop: hashtag.get_stop(),
    }
}

#[inline]
fn link(link: cp::link::Reader<'_>) -> Link {
    Link {
        url: string(link.get_url()),
        expanded: link.has_expanded().then(|| string(link.get_expanded())),
        start: link.get_start(),
        stop: link.get_stop(),
    }
}

#[inline]
fn mention(mention: cp::mention::Reader<'_>) -> Mention {
    Mention {
        id: mention.get_id(),
        name: string(mention.get_name()),
        handle: string(mention.get_handle()),
        start: mention.get_start(),
        stop: mention.get_stop(),
    }
}

#[inline]
fn media(media: cp::media::Reader<'_>) -> Media {
    Media {
        id: media.get_id(),
        url: string(media.get_url()),
        caption: media.has_caption().then(|| string(media.get_caption())),
        width: media.get_width(),
        height: media.get_height(),
    }
}

#[inline]
pub fn quote(quote: cp::quote::Reader<'_>) -> Quote {
    Quote {
        symbol: string(quote.get_symbol()),
        time: quote.get_time(),
        levels: list(quote.get_levels(), |level| Level {
            side: Side::ALL[usize::from(level.get_side())],
            price: level.get_price(),
            size: level.get_size(),
        }),
    }
}

#[inline]
fn optionals<T: Copy>(
    values: Option<&[T]>,
    absent: Result<primitive_list::Reader<'_, bool>>,
) -> Vec<Option<T>> {
    let absent = absent.unwrap();
    let optional = |(index, value): (usize, &T)| (!absent.get(index as u32)).then_some(*value);
    values.unwrap().iter().enumerate().map(optional).collect()
}

#[inline]
fn layer(layer: cp::layer::Reader<'_>) -> Layer {
    let tiles = layer.get_tiles().unwrap();
    Layer {
        id: layer.get_id(),
        visible: layer.get_visible().unwrap().iter().collect(),
        tiles: tiles.as_slice().unwrap().iter().map(|&it| Tile::ALL[usize::from(it)]).collect(),
        heights: optionals(layer.get_heights().unwrap().as_slice(), layer.get_no_heights()),
        costs: optionals(layer.get_costs().unwrap().as_slice(), layer.get_no_costs()),
    }
}

pub fn grid(grid: cp::grid::Reader<'_>) -> Grid {
    Grid { turn: grid.get_turn(), layers: list(grid.get_layers(), layer) }
}
