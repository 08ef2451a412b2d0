//! The checksum of a Cap'n Proto message, read in place.

use bench_workloads::{Touch, touch_all, touch_as, touch_tuples};
use capnp::traits::OwnedStruct;
use capnp::{primitive_list, struct_list, text, text_list};

use super::{Capnp, bench_capnp as cp};

/// The checksum of some accessors of `$tuple`, and of any other values.
macro_rules! sum {
    ($tuple:ident: $($getter:ident),* $(; $($value:expr),*)?) => {
        0u64$(.wrapping_add(Touch::<Capnp>::touch(&$tuple.$getter())))*
            $($(.wrapping_add(Touch::<Capnp>::touch(&$value)))*)?
    };
}

impl<T: Touch<Capnp>> Touch<Capnp> for capnp::Result<T> {
    #[inline]
    fn touch(&self) -> u64 {
        self.as_ref().unwrap().touch()
    }
}

impl<'a, T: OwnedStruct<Reader<'a>: Touch<Capnp>>> Touch<Capnp> for struct_list::Reader<'a, T> {
    #[inline]
    fn touch(&self) -> u64 {
        touch_all(self.iter())
    }
}

touch_as! {
    Capnp;
    text::Reader<'_> => |text| Touch::<Capnp>::touch(text.to_str().unwrap());
    text_list::Reader<'_>, primitive_list::Reader<'_, bool>, primitive_list::Reader<'_, u16>
        => |list| touch_all::<Capnp, _>(list.iter());
    cp::log::Reader<'_> => |log| {
        let [a, b, c, d] = log.get_address().to_le_bytes();
        sum!(log: get_identity, get_user, get_date, get_request, get_status, get_size; a, b, c, d)
    };
    cp::entity::Reader<'_> => |entity| sum!(
        entity: get_species, get_x, get_y, get_z, get_dx, get_dy, get_dz, get_air, get_on_ground;
        entity.has_nickname().then(|| entity.get_nickname())
    );
    cp::player::Reader<'_> => |player| sum!(
        player: get_id, get_name, get_mode, get_world, get_x, get_y, get_z, get_score, get_level,
        get_experience, get_health, get_food, get_seed, get_sleeping, get_seen_credits,
        get_last_seen, get_no_spawn_forced, get_spawn_forced, get_walk_speed, get_fly_speed,
        get_may_fly, get_flying, get_invulnerable, get_may_build, get_selected, get_inventory,
        get_chest, get_recipes, get_new_recipes;
        player.has_spawn_world().then(|| player.get_spawn_world()),
        player.has_portal().then(|| player.get_portal()),
        player.has_vehicle().then(|| player.get_vehicle()),
        player.has_pet().then(|| player.get_pet())
    );
    cp::order::Reader<'_> => |order| sum!(
        order: get_id, get_placed, get_side, get_no_limit, get_limit, get_customer_high,
        get_customer_low, get_name, get_region, get_lines, get_tags, get_source, get_revision;
        order.has_email().then(|| order.get_email())
    );
    cp::post::Reader<'_> => |post| sum!(post: get_own; post.has_quoted().then(|| post.get_quoted()));
    cp::quoted::Reader<'_> => |post| sum!(
        post: get_id, get_created, get_date, get_text, get_source, get_permalink, get_lang,
        get_truncated, get_no_reply_to_post, get_reply_to_post, get_no_reply_to_user,
        get_reply_to_user, get_author_id, get_author_name, get_author_handle, get_author_links,
        get_author_bio_links, get_author_locked, get_author_verified, get_author_followers,
        get_author_following, get_author_listed, get_author_posts, get_author_joined,
        get_no_author_utc_offset, get_author_utc_offset, get_author_lang, get_author_avatar,
        get_author_secure_avatar, get_no_author_pinned, get_author_pinned, get_theme_background,
        get_theme_image, get_theme_secure_image, get_theme_link_color, get_theme_text_color,
        get_theme_border_color, get_theme_fill_color, get_theme_tiled, get_no_author_followed,
        get_author_followed, get_no_author_muted, get_author_muted, get_no_latitude, get_latitude,
        get_no_longitude, get_longitude, get_hashtags, get_symbols, get_links, get_mentions,
        get_reposts, get_likes, get_no_replies, get_replies, get_no_impressions, get_impressions,
        get_liked, get_reposted, get_no_sensitive, get_sensitive, get_withheld;
        post.has_reply_to_handle().then(|| post.get_reply_to_handle()),
        post.has_author_location().then(|| post.get_author_location()),
        post.has_author_description().then(|| post.get_author_description()),
        post.has_author_url().then(|| post.get_author_url()),
        post.has_author_time_zone().then(|| post.get_author_time_zone()),
        post.has_author_banner().then(|| post.get_author_banner()),
        post.has_place().then(|| post.get_place()),
        post.has_media().then(|| post.get_media())
    );
    cp::place::Reader<'_> => |place| sum!(
        place: get_name, get_country;
        place.has_district().then(|| place.get_district())
    );
    cp::hashtag::Reader<'_> => |hashtag| sum!(
        hashtag: get_text, get_start, get_stop
    );
    cp::link::Reader<'_> => |link| sum!(
        link: get_url, get_start, get_stop;
        link.has_expanded().then(|| link.get_expanded())
    );
    cp::mention::Reader<'_> => |mention| sum!(
        mention: get_id, get_name, get_handle, get_start, get_stop
    );
    cp::media::Reader<'_> => |media| sum!(
        media: get_id, get_url, get_width, get_height;
        media.has_caption().then(|| media.get_caption())
    );
    primitive_list::Reader<'_, u8> => |list| touch_all::<Capnp, _>(list.as_slice().unwrap().iter());
    // The flags beside these count their length.
    primitive_list::Reader<'_, i16>, primitive_list::Reader<'_, f32> => |list| {
        Touch::<Capnp>::touch(list.as_slice().unwrap()).wrapping_sub(list.len().into())
    };
}

// An absent scalar is zero beside a true flag, so adding both gives its checksum.
touch_tuples! {
    Capnp, methods;
    cp::log_batch::Reader<'_> { get_rows }
    cp::vector::Reader<'_> { get_x, get_y, get_z }
    cp::item::Reader<'_> { get_count, get_slot, get_id }
    cp::contacts::Reader<'_> { get_score, get_radius, get_contacts, get_terrain }
    cp::contact::Reader<'_> {
        get_id, get_damage, get_altitude, get_x, get_y, get_heading, get_speed, get_hull,
        get_no_player, get_player, get_no_target, get_target, get_no_depth, get_depth,
        get_reloads, get_turrets,
    }
    cp::chunk::Reader<'_> { get_x, get_y, get_data }
    cp::line::Reader<'_> { get_sku, get_qty, get_price }
    cp::tag::Reader<'_> { get_key, get_value }
    cp::tick::Reader<'_> {
        get_sequence, get_time, get_bid, get_ask, get_bid_size, get_ask_size, get_instrument,
        get_venue, get_firm,
    }
    cp::mesh::Reader<'_> { get_triangles }
    cp::triangle::Reader<'_> {
        get_ax, get_ay, get_az, get_bx, get_by, get_bz, get_cx, get_cy, get_cz, get_nx, get_ny,
        get_nz,
    }
    cp::quote::Reader<'_> { get_symbol, get_time, get_levels }
    cp::level::Reader<'_> { get_price, get_size, get_side }
    cp::grid::Reader<'_> { get_turn, get_layers }
    cp::layer::Reader<'_> {
        get_id, get_visible, get_tiles, get_heights, get_no_heights, get_costs, get_no_costs,
    }
}
