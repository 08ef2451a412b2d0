//! `pub`, `sub` and `bridge` as real processes, over SQLite.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "the helpers run inside tests")]

mod commands;
mod kills;
mod process;
mod signals;

tuplewire_testkit::on_each!([sqlite] {
    kills::no_confirmed_row_is_lost_whoever_is_killed,
    kills::two_bridges_in_one_group_survive_each_other,
    kills::retention_that_takes_what_a_killed_bridge_held_is_loud,
});
