//! Messages to Cap'n Proto.

use bench_workloads::model::*;
use capnp::traits::OwnedStruct;
use capnp::{struct_list, text_list};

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
