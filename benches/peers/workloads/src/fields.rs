//! The fields of every tuple, for the macros that treat all fields alike.

/// Calls `$callback!(Name (NameView ArchivedName) [generics] { fields })` for each tuple of the model.
///
/// A callback that treats some tuple specially has an earlier rule for that tuple's name.
#[macro_export]
macro_rules! for_each_tuple {
    ($callback:ident) => {
        $callback!(Log (LogView ArchivedLog) [S] {
            address, identity, user, date, request, status, size,
        });
        $callback!(Address (AddressView ArchivedAddress) [] { a, b, c, d });
        $callback!(LogBatch (LogBatchView ArchivedLogBatch) [S] { rows });
        $callback!(Player (PlayerView ArchivedPlayer) [S] {
            id, name, mode, world, position, score, level, experience, health, food, seed, sleeping,
            seen_credits, last_seen, spawn_world, spawn_forced, abilities, selected, portal,
            vehicle, pet, inventory, chest, recipes, new_recipes,
        });
        $callback!(Vector (VectorView ArchivedVector) [] { x, y, z });
        $callback!(Abilities (AbilitiesView ArchivedAbilities) [] {
            walk_speed, fly_speed, may_fly, flying, invulnerable, may_build,
        });
        $callback!(Item (ItemView ArchivedItem) [S] { count, slot, id });
        $callback!(Entity (EntityView ArchivedEntity) [S] {
            species, position, motion, air, on_ground, nickname,
        });
        $callback!(Contacts (ContactsView ArchivedContacts) [B] {
            score, radius, contacts, terrain,
        });
        $callback!(Contact (ContactView ArchivedContact) [] {
            id, damage, altitude, x, y, heading, speed, hull, player, target, depth, reloads,
            turrets,
        });
        $callback!(Chunk (ChunkView ArchivedChunk) [B] { x, y, data });
        $callback!(Order (OrderView ArchivedOrder) [S, M] {
            id, placed, side, limit, customer, lines, tags, source, revision,
        });
        $callback!(Customer (CustomerView ArchivedCustomer) [S] { id, name, region, email });
        $callback!(Line (LineView ArchivedLine) [S] { sku, qty, price });
        $callback!(Tick (TickView ArchivedTick) [] {
            sequence, time, bid, ask, bid_size, ask_size, instrument, venue, firm,
        });
        $callback!(Mesh (MeshView ArchivedMesh) [] { triangles });
        $callback!(Triangle (TriangleView ArchivedTriangle) [] { a, b, c, normal });
        $callback!(Author (AuthorView ArchivedAuthor) [S] {
            id, name, handle, location, description, url, links, bio_links, locked, verified,
            followers, following, listed, posts, joined, utc_offset, time_zone, lang, avatar,
            secure_avatar, banner, pinned, theme, followed, muted,
        });
        $callback!(Theme (ThemeView ArchivedTheme) [S] {
            background, image, secure_image, link_color, text_color, border_color, fill_color,
            tiled,
        });
        $callback!(Place (PlaceView ArchivedPlace) [S] { name, country, district });
        $callback!(Entities (EntitiesView ArchivedEntities) [S] {
            hashtags, symbols, links, mentions, media,
        });
        $callback!(Hashtag (HashtagView ArchivedHashtag) [S] { text, start, stop });
        $callback!(Link (LinkView ArchivedLink) [S] { url, expanded, start, stop });
        $callback!(Mention (MentionView ArchivedMention) [S] { id, name, handle, start, stop });
        $callback!(Media (MediaView ArchivedMedia) [S] { id, url, caption, width, height });
        $callback!(Grid (GridView ArchivedGrid) [] { turn, layers });
        $callback!(Layer (LayerView ArchivedLayer) [] { id, visible, tiles, heights, costs });
        $callback!(Quote (QuoteView ArchivedQuote) [S] { symbol, time, levels });
        $callback!(Level (LevelView ArchivedLevel) [] { side, price, size });
        $crate::for_each_tuple!(@posts $callback:
            id, created, date, text, source, permalink, lang, truncated, reply_to_post,
            reply_to_user, reply_to_handle, author, latitude, longitude, place, entities, reposts,
            likes, replies, impressions, liked, reposted, sensitive, withheld,
        );
    };
    (@posts $callback:ident: $($field:ident,)*) => {
        $callback!(Quoted (QuotedView ArchivedQuoted) [S] { $($field),* });
        $callback!(Post (PostView ArchivedPost) [S] { $($field,)* quoted });
    };
}
