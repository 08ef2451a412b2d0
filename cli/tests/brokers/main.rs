//! `pub`, `sub` and `bridge` as real processes, over real servers. `scripts/test-bus` provides them.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "the helpers run inside tests")]

#[path = "../bus/formats.rs"]
mod formats;
#[path = "../bus/kills.rs"]
mod kills;
#[path = "../bus/operating.rs"]
mod operating;
#[path = "../bus/process.rs"]
mod process;
mod secrets;
mod warnings;

tuplewire_testkit::on_each!([nats, kafka] {
    kills::no_confirmed_row_is_lost_whoever_is_killed,
    kills::two_bridges_in_one_group_survive_each_other,
    kills::retention_that_takes_what_a_killed_bridge_held_is_loud,
    formats::json_becomes_blobs_and_json_again_and_a_misfit_is_set_aside,
    formats::filters_workers_and_routes_work_on_json_and_envelopes_are_split,
    operating::a_group_is_listed_moved_overtaken_and_deleted,
    operating::a_mixed_topic_is_read_by_type_past_bad_messages_and_into_a_file,
    operating::a_bridge_serves_metrics_holds_its_group_and_has_a_standby,
    secrets::credentials_come_from_a_file_or_the_environment_and_are_never_shown,
    secrets::a_stop_during_an_outage_ends_with_an_error,
});

/// Three nodes take minutes, so `scripts/test-bus clusters` runs these.
mod clusters {
    use tuplewire_testkit::Site;

    use crate::kills;

    #[test]
    #[ignore = "slow"]
    fn nats_loses_no_confirmed_row_when_its_leaders_are_killed() {
        kills::no_confirmed_row_is_lost_whoever_is_killed(&mut Site::nats_cluster());
        kills::two_bridges_in_one_group_survive_each_other(&mut Site::nats_cluster());
    }

    #[test]
    #[ignore = "slow"]
    fn kafka_loses_no_confirmed_row_when_its_leaders_are_killed() {
        kills::no_confirmed_row_is_lost_whoever_is_killed(&mut Site::kafka_cluster());
        kills::two_bridges_in_one_group_survive_each_other(&mut Site::kafka_cluster());
    }
}
