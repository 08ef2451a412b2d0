//! Messages to Cap'n Proto.

use bench_workloads::model::*;
use capnp::traits::OwnedStruct;
use capnp::{primitive_list, struct_list, text_list};

use super::bench_capnp as cp;

#[inline]
fn fill<T, O: OwnedStruct>(
    items: impl IntoIterator<Item = T>,
    mut list: struct_list::Builder<'_, O>,
    pack: impl Fn(T, O::Builder<'_>),
) {
    for (item, index) in items.into_iter().zip(0..) {
        pack(item, list.reborrow().get(index));
    }
}

#[inline]
fn fill_texts(texts: &[String], mut list: text_list::Builder<'_>) {
    for (text, index) in texts.iter().zip(0..) {
        list.set(index, text);
    }
}

#[inline]
pub fn log(log: &Log, mut out: cp::log::Builder<'_>) {
    let Address { a, b, c, d } = log.address;
    out.set_address(u32::from_le_bytes([a, b, c, d]));
    out.set_identity(&log.identity);
    out.set_user(&log.user);
    out.set_date(&log.date);
    out.set_request(&log.request);
    out.set_status(log.status);
    out.set_size(log.size);
}

pub fn log_batch(batch: &LogBatch, out: cp::log_batch::Builder<'_>) {
    fill(&batch.rows, out.init_rows(batch.rows.len() as u32), log);
}

#[inline]
fn item(item: &Item, mut out: cp::item::Builder<'_>) {
    out.set_count(item.count);
    out.set_slot(item.slot);
    out.set_id(&item.id);
}

#[inline]
fn entity(entity: &Entity, mut out: cp::entity::Builder<'_>) {
    out.set_species(&entity.species);
    out.set_x(entity.position.x);
    out.set_y(entity.position.y);
    out.set_z(entity.position.z);
    out.set_dx(entity.motion.x);
    out.set_dy(entity.motion.y);
    out.set_dz(entity.motion.z);
    out.set_air(entity.air);
    out.set_on_ground(entity.on_ground);
    if let Some(nickname) = &entity.nickname {
        out.set_nickname(nickname);
    }
}

pub fn player(player: &Player, mut out: cp::player::Builder<'_>) {
    out.set_id(player.id);
    out.set_name(&player.name);
    out.set_mode(player.mode as u8);
    out.set_world(&player.world);
    out.set_x(player.position.x);
    out.set_y(player.position.y);
    out.set_z(player.position.z);
    out.set_score(player.score);
    out.set_level(player.level);
    out.set_experience(player.experience);
    out.set_health(player.health);
    out.set_food(player.food);
    out.set_seed(player.seed);
    out.set_sleeping(player.sleeping);
    out.set_seen_credits(player.seen_credits);
    out.set_last_seen(player.last_seen);
    if let Some(world) = &player.spawn_world {
        out.set_spawn_world(world);
    }
    out.set_no_spawn_forced(player.spawn_forced.is_none());
    out.set_spawn_forced(player.spawn_forced.unwrap_or_default());
    out.set_walk_speed(player.abilities.walk_speed);
    out.set_fly_speed(player.abilities.fly_speed);
    out.set_may_fly(player.abilities.may_fly);
    out.set_flying(player.abilities.flying);
    out.set_invulnerable(player.abilities.invulnerable);
    out.set_may_build(player.abilities.may_build);
    item(&player.selected, out.reborrow().init_selected());
    if let Some(portal) = &player.portal {
        let mut out = out.reborrow().init_portal();
        out.set_x(portal.x);
        out.set_y(portal.y);
        out.set_z(portal.z);
    }
    if let Some(vehicle) = &player.vehicle {
        entity(vehicle, out.reborrow().init_vehicle());
    }
    if let Some(pet) = &player.pet {
        entity(pet, out.reborrow().init_pet());
    }
    let Player { inventory, chest, recipes, new_recipes, .. } = player;
    fill(inventory, out.reborrow().init_inventory(inventory.len() as u32), item);
    fill(chest, out.reborrow().init_chest(chest.len() as u32), item);
    fill_texts(recipes, out.reborrow().init_recipes(recipes.len() as u32));
    fill_texts(new_recipes, out.init_new_recipes(new_recipes.len() as u32));
}

#[inline]
fn contact(contact: &Contact, mut out: cp::contact::Builder<'_>) {
    out.set_id(contact.id);
    out.set_damage(contact.damage);
    out.set_altitude(contact.altitude);
    out.set_x(contact.x);
    out.set_y(contact.y);
    out.set_heading(contact.heading);
    out.set_speed(contact.speed);
    out.set_hull(contact.hull as u8);
    out.set_no_player(contact.player.is_none());
    out.set_player(contact.player.unwrap_or_default());
    out.set_no_target(contact.target.is_none());
    out.set_target(contact.target.unwrap_or_default());
    out.set_no_depth(contact.depth.is_none());
    out.set_depth(contact.depth.unwrap_or_default());
    out.set_reloads(&contact.reloads[..]).unwrap();
    out.set_turrets(&contact.turrets[..]).unwrap();
}

pub fn contacts(update: &Contacts, mut out: cp::contacts::Builder<'_>) {
    let Contacts { score, radius, contacts, terrain } = update;
    out.set_score(*score);
    out.set_radius(*radius);
    fill(contacts, out.reborrow().init_contacts(contacts.len() as u32), contact);
    fill(terrain, out.init_terrain(terrain.len() as u32), |chunk, mut out| {
        out.set_x(chunk.x);
        out.set_y(chunk.y);
        out.set_data(&chunk.data);
    });
}

pub fn order(order: &Order, mut out: cp::order::Builder<'_>) {
    let Order { customer, lines, tags, .. } = order;
    out.set_id(order.id);
    out.set_placed(order.placed);
    out.set_side(order.side as u8);
    out.set_no_limit(order.limit.is_none());
    out.set_limit(order.limit.unwrap_or_default());
    let id = u128::from_le_bytes(*customer.id.as_bytes());
    out.set_customer_high((id >> 64) as u64);
    out.set_customer_low(id as u64);
    out.set_name(&customer.name);
    out.set_region(&customer.region);
    if let Some(email) = &customer.email {
        out.set_email(email);
    }
    fill(lines, out.reborrow().init_lines(lines.len() as u32), |line, mut out| {
        out.set_sku(&line.sku);
        out.set_qty(line.qty);
        out.set_price(line.price);
    });
    fill(tags, out.reborrow().init_tags(tags.len() as u32), |(key, value), mut out| {
        out.set_key(key);
        out.set_value(value);
    });
    out.set_source(&order.source);
    out.set_revision(order.revision);
}

#[inline]
pub fn tick(tick: &Tick, mut out: cp::tick::Builder<'_>) {
    out.set_sequence(tick.sequence);
    out.set_time(tick.time);
    out.set_bid(tick.bid);
    out.set_ask(tick.ask);
    out.set_bid_size(tick.bid_size);
    out.set_ask_size(tick.ask_size);
    out.set_instrument(tick.instrument);
    out.set_venue(tick.venue);
    out.set_firm(tick.firm);
}

pub fn mesh(mesh: &Mesh, out: cp::mesh::Builder<'_>) {
    fill(&mesh.triangles, out.init_triangles(mesh.triangles.len() as u32), |face, mut out| {
        out.set_ax(face.a.x);
        out.set_ay(face.a.y);
        out.set_az(face.a.z);
        out.set_bx(face.b.x);
        out.set_by(face.b.y);
        out.set_bz(face.b.z);
        out.set_cx(face.c.x);
        out.set_cy(face.c.y);
        out.set_cz(face.c.z);
        out.set_nx(face.normal.x);
        out.set_ny(face.normal.y);
        out.set_nz(face.normal.z);
    });
}

/// Writes the fields that a `Post` and a `Quoted` share.
macro_rules! shared_fields {
    ($post:expr, $out:expr) => {
        let (post, mut out) = ($post, $out);
        out.set_id(post.id);
        out.set_created(post.created);
        out.set_date(&post.date);
        out.set_text(&post.text);
        out.set_source(&post.source);
        out.set_permalink(&post.permalink);
        out.set_lang(&post.lang);
        out.set_truncated(post.truncated);
        out.set_no_reply_to_post(post.reply_to_post.is_none());
        out.set_reply_to_post(post.reply_to_post.unwrap_or_default());
        out.set_no_reply_to_user(post.reply_to_user.is_none());
        out.set_reply_to_user(post.reply_to_user.unwrap_or_default());
        if let Some(value) = &post.reply_to_handle {
            out.set_reply_to_handle(value);
        }
        out.set_author_id(post.author.id);
        out.set_author_name(&post.author.name);
        out.set_author_handle(&post.author.handle);
        if let Some(value) = &post.author.location {
            out.set_author_location(value);
        }
        if let Some(value) = &post.author.description {
            out.set_author_description(value);
        }
        if let Some(value) = &post.author.url {
            out.set_author_url(value);
        }
        let list = &post.author.links;
        fill(list, out.reborrow().init_author_links(list.len() as u32), link);
        let list = &post.author.bio_links;
        fill(list, out.reborrow().init_author_bio_links(list.len() as u32), link);
        out.set_author_locked(post.author.locked);
        out.set_author_verified(post.author.verified);
        out.set_author_followers(post.author.followers);
        out.set_author_following(post.author.following);
        out.set_author_listed(post.author.listed);
        out.set_author_posts(post.author.posts);
        out.set_author_joined(&post.author.joined);
        out.set_no_author_utc_offset(post.author.utc_offset.is_none());
        out.set_author_utc_offset(post.author.utc_offset.unwrap_or_default());
        if let Some(value) = &post.author.time_zone {
            out.set_author_time_zone(value);
        }
        out.set_author_lang(&post.author.lang);
        out.set_author_avatar(&post.author.avatar);
        out.set_author_secure_avatar(&post.author.secure_avatar);
        if let Some(value) = &post.author.banner {
            out.set_author_banner(value);
        }
        out.set_no_author_pinned(post.author.pinned.is_none());
        out.set_author_pinned(post.author.pinned.unwrap_or_default());
        out.set_theme_background(&post.author.theme.background);
        out.set_theme_image(&post.author.theme.image);
        out.set_theme_secure_image(&post.author.theme.secure_image);
        out.set_theme_link_color(&post.author.theme.link_color);
        out.set_theme_text_color(&post.author.theme.text_color);
        out.set_theme_border_color(&post.author.theme.border_color);
        out.set_theme_fill_color(&post.author.theme.fill_color);
        out.set_theme_tiled(post.author.theme.tiled);
        out.set_no_author_followed(post.author.followed.is_none());
        out.set_author_followed(post.author.followed.unwrap_or_default());
        out.set_no_author_muted(post.author.muted.is_none());
        out.set_author_muted(post.author.muted.unwrap_or_default());
        out.set_no_latitude(post.latitude.is_none());
        out.set_latitude(post.latitude.unwrap_or_default());
        out.set_no_longitude(post.longitude.is_none());
        out.set_longitude(post.longitude.unwrap_or_default());
        if let Some(value) = &post.place {
            place(value, out.reborrow().init_place());
        }
        let list = &post.entities.hashtags;
        fill(list, out.reborrow().init_hashtags(list.len() as u32), hashtag);
        let list = &post.entities.symbols;
        fill(list, out.reborrow().init_symbols(list.len() as u32), hashtag);
        let list = &post.entities.links;
        fill(list, out.reborrow().init_links(list.len() as u32), link);
        let list = &post.entities.mentions;
        fill(list, out.reborrow().init_mentions(list.len() as u32), mention);
        if let Some(value) = &post.entities.media {
            media(value, out.reborrow().init_media());
        }
        out.set_reposts(post.reposts);
        out.set_likes(post.likes);
        out.set_no_replies(post.replies.is_none());
        out.set_replies(post.replies.unwrap_or_default());
        out.set_no_impressions(post.impressions.is_none());
        out.set_impressions(post.impressions.unwrap_or_default());
        out.set_liked(post.liked);
        out.set_reposted(post.reposted);
        out.set_no_sensitive(post.sensitive.is_none());
        out.set_sensitive(post.sensitive.unwrap_or_default());
        fill_texts(&post.withheld, out.reborrow().init_withheld(post.withheld.len() as u32));
    };
}

pub fn post(post: &Post, mut out: cp::post::Builder<'_>) {
    shared_fields!(post, out.reborrow().init_own());
    if let Some(quoted) = &post.quoted {
        shared_fields!(quoted, out.init_quoted());
    }
}

#[inline]
fn place(place: &Place, mut out: cp::place::Builder<'_>) {
    out.set_name(&place.name);
    out.set_country(&place.country);
    if let Some(value) = &place.district {
        out.set_district(value);
    }
}

#[inline]
fn hashtag(hashtag: &Hashtag, mut out: cp::hashtag::Builder<'_>) {
    out.set_text(&hashtag.text);
    out.set_start(hashtag.start);
    out.set_stop(hashtag.stop);
}

#[inline]
fn link(link: &Link, mut out: cp::link::Builder<'_>) {
    out.set_url(&link.url);
    if let Some(value) = &link.expanded {
        out.set_expanded(value);
    }
    out.set_start(link.start);
    out.set_stop(link.stop);
}

#[inline]
fn mention(mention: &Mention, mut out: cp::mention::Builder<'_>) {
    out.set_id(mention.id);
    out.set_name(&mention.name);
    out.set_handle(&mention.handle);
    out.set_start(mention.start);
    out.set_stop(mention.stop);
}

#[inline]
fn media(media: &Media, mut out: cp::media::Builder<'_>) {
    out.set_id(media.id);
    out.set_url(&media.url);
    if let Some(value) = &media.caption {
        out.set_caption(value);
    }
    out.set_width(media.width);
    out.set_height(media.height);
}

#[inline]
pub fn quote(quote: &Quote, mut out: cp::quote::Builder<'_>) {
    out.set_symbol(&quote.symbol);
    out.set_time(quote.time);
    fill(&quote.levels, out.init_levels(quote.levels.len() as u32), |level, mut out| {
        out.set_price(level.price);
        out.set_size(level.size);
        out.set_side(level.side as u8);
    });
}

#[inline]
fn fill_numbers<T, N>(items: &[T], numbers: Option<&mut [N]>, number: impl Fn(&T) -> N) {
    for (slot, item) in numbers.unwrap().iter_mut().zip(items) {
        *slot = number(item);
    }
}

#[inline]
fn fill_flags<T>(items: &[Option<T>], mut flags: primitive_list::Builder<'_, bool>) {
    for (item, index) in items.iter().zip(0..) {
        flags.set(index, item.is_none());
    }
}

#[inline]
fn layer(layer: &Layer, mut out: cp::layer::Builder<'_>) {
    let Layer { id, visible, tiles, heights, costs } = layer;
    out.set_id(*id);
    out.set_visible(&visible[..]).unwrap();
    fill_numbers(tiles, out.reborrow().init_tiles(tiles.len() as u32).as_slice(), |it| *it as u8);
    let len = heights.len() as u32;
    fill_numbers(heights, out.reborrow().init_heights(len).as_slice(), |it| it.unwrap_or(0));
    fill_flags(heights, out.reborrow().init_no_heights(len));
    let len = costs.len() as u32;
    fill_numbers(costs, out.reborrow().init_costs(len).as_slice(), |it| it.unwrap_or(0.0));
    fill_flags(costs, out.init_no_costs(len));
}

pub fn grid(grid: &Grid, mut out: cp::grid::Builder<'_>) {
    out.set_turn(grid.turn);
    fill(&grid.layers, out.init_layers(grid.layers.len() as u32), layer);
}
