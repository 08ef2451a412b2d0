//! Cap'n Proto to messages.

use std::collections::BTreeMap;

use bench_workloads::model::*;
use capnp::traits::OwnedStruct;
use capnp::{Result, struct_list, text, text_list};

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
