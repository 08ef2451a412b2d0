//! `pub`, `sub`, `bridge` and `serve` as real processes, over the servers of `scripts/test-bus`.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "the helpers run inside tests")]

mod clusters;
mod creation;
#[path = "../bus/formats.rs"]
mod formats;
#[path = "../bus/health.rs"]
mod health;
#[path = "../bus/keys.rs"]
mod keys;
#[path = "../bus/kills.rs"]
mod kills;
#[path = "../bus/operating.rs"]
mod operating;
mod operating_kafka;
mod operating_nats;
mod positions;
#[path = "../bus/process.rs"]
mod process;
mod readme;
mod recent_server;
#[path = "../bus/references.rs"]
mod references;
mod secrets;
#[path = "../bus/serve_client.rs"]
mod serve_client;
#[path = "../bus/serve_kills.rs"]
mod serve_kills;
mod serve_refusals;
#[path = "../bus/serving.rs"]
mod serving;
mod support;
mod warnings;

tuplewire_testkit::on_each!([nats, kafka] {
    kills::no_confirmed_row_is_lost_whoever_is_killed,
    kills::two_bridges_in_one_group_survive_each_other,
    kills::retention_that_takes_what_a_killed_bridge_held_is_loud,
    keys::each_key_keeps_its_order_and_last_value_through_crashes_and_routes,
    health::a_workers_outage_shows_in_the_metrics_the_lag_and_readiness,
    health::rows_that_are_filtered_or_skipped_are_counted_and_named_at_once,
    references::a_letter_that_is_too_large_becomes_a_reference_and_is_never_sent_back,
    formats::json_becomes_blobs_and_json_again_and_a_misfit_is_set_aside,
    formats::filters_workers_and_routes_work_on_json_and_envelopes_are_split,
    formats::the_json_of_protocol_buffers_is_read_behind_confluents_prefix,
    operating::a_group_is_listed_moved_overtaken_and_deleted,
    operating::a_mixed_topic_is_read_by_type_past_bad_messages_and_into_a_file,
    operating::a_bridge_serves_metrics_holds_its_group_and_has_a_standby,
    operating::a_seek_says_what_it_skips_or_replays_and_schemas_are_listed,
    operating::dead_letters_outlast_the_general_retention_and_creations_are_logged,
    operating::reserved_topics_are_not_written,
    positions::a_start_applies_once_until_the_group_is_deleted,
    positions::a_seek_or_a_first_run_gives_a_group_its_record,
    creation::a_running_bridge_does_not_create_its_deleted_sink_again,
    secrets::each_side_of_a_bridge_has_its_own_account,
    secrets::a_password_without_tls_is_warned_of,
    secrets::credentials_come_from_a_file_or_the_environment_and_are_never_shown,
    secrets::a_stop_during_an_outage_ends_with_an_error,
    serve_kills::no_row_confirmed_over_http_is_lost_whoever_is_killed,
    serve_kills::no_row_confirmed_on_a_socket_is_lost_whoever_is_killed,
    serving::a_subscriber_starts_at_a_place_follows_and_resumes,
    serving::only_an_ack_moves_a_group,
    serving::an_outage_turns_requests_away_and_delays_commits,
    serving::only_the_schemas_of_served_topics_are_shown,
    serve_refusals::a_row_that_the_bus_refuses_stops_nobody_else,
});
