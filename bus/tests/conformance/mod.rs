//! What every transport must do. Each test binary includes this and names its transports.

pub mod asynchronous;
pub mod blobs;
pub mod commits;
pub mod faults;
pub mod groups;
pub mod keys;
pub mod messages;
pub mod operations;
pub mod replacements;
pub mod replays;
pub mod schemas;
pub mod support;
pub mod trees;
pub mod typed;
pub mod upgrades;

/// Runs the suite, and `more`, on each of the listed kinds of site.
macro_rules! conformance {
    ($kinds:tt { $($more:tt)* }) => {
        use conformance::{asynchronous, commits, faults, groups, keys, messages, operations, replacements, replays, schemas, trees, typed, upgrades};

        tuplewire_testkit::on_each!($kinds {
            messages::payloads_keys_headers_and_tombstones_cross_a_pipeline_unchanged,
            messages::a_reader_may_come_before_its_topic,
            messages::a_sync_send_returns_only_once_stored,
            messages::a_small_buffer_slows_the_sender_and_keeps_the_order,
            commits::a_restart_after_41_resumes_at_42,
            commits::an_offset_store_stands_in_for_a_forgotten_group,
            commits::acks_out_of_order_never_pass_unfinished_work,
            commits::a_sync_ack_returns_only_once_committed,
            commits::a_commit_after_the_run_says_that_it_stored_nothing,
            commits::manual_and_none_commit_nothing_by_themselves,
            commits::a_position_beyond_the_end_is_an_error,
            replays::a_failed_dropped_or_timed_out_message_comes_again,
            replays::a_dead_letter_keeps_its_message_and_can_be_sent_back,
            replays::without_a_dead_letter_topic_the_pipeline_stops_there,
            replays::pending_messages_are_bounded_by_count_and_bytes,
            replays::one_pending_message_is_strict_order,
            replays::without_tracking_nothing_is_replayed,
            keys::later_messages_of_a_key_wait_for_its_replay,
            keys::messages_that_wait_for_their_key_count_as_pending,
            keys::each_key_stays_in_order_through_stages_that_fail,
            keys::the_ledger_catches_a_key_that_is_out_of_order_or_ends_wrongly,
            groups::a_member_that_joins_and_leaves_with_work_in_flight_loses_nothing,
            groups::a_stalled_member_keeps_its_messages_and_goes_on,
            groups::members_that_each_stop_early_keep_the_order,
            groups::retention_overtaking_a_group_is_loud,
            groups::retention_overtaking_a_running_reader_is_loud,
            groups::a_new_reader_starts_at_the_oldest_while_retention_moves_on,
            replacements::an_offset_store_does_not_carry_a_position_into_a_new_topic,
            replacements::an_offset_file_with_no_ids_goes_on_and_is_tied_to_its_topic,
            replacements::a_running_reader_stops_and_its_acks_do_not_count_for_the_new_topic,
            replacements::a_pipeline_knows_its_source_and_dead_letters_under_another_address,
            trees::trees_span_stages_and_parallel_workers,
            trees::parallel_instances_keep_the_order_of_each_key,
            trees::the_ledger_catches_an_early_ack,
            schemas::envelopes_close_by_rows_bytes_key_and_time,
            schemas::a_gate_explains_and_migrates_through_the_schema_topic,
            schemas::a_pipeline_announces_on_its_sink_what_was_announced_on_its_source,
            upgrades::a_rolling_upgrade_loses_no_row_and_sets_none_aside,
            faults::an_outage_longer_than_the_message_timeout_blames_nobody,
            asynchronous::blocking_calls_and_drops_work_inside_a_runtime,
            asynchronous::rows_cross_with_receipts_as_a_stream_and_are_committed,
            asynchronous::futures_that_are_dropped_lose_and_repeat_nothing,
            asynchronous::nothing_blocks_the_runtime_in_an_outage,
            asynchronous::a_stream_gives_way_shares_its_bytes_and_ends_after_an_error,
            operations::topics_and_groups_are_listed_and_nothing_is_created,
            operations::every_kind_of_place_serves_a_start_and_a_seek,
            operations::a_groups_start_is_stored_at_once_and_counts_only_once,
            operations::a_group_is_moved_or_deleted_with_its_store_and_never_under_a_member,
            operations::a_purge_names_the_groups_that_it_overtakes_and_a_seek_recovers_them,
            typed::typed_rows_are_viewed_migrated_on_request_or_set_aside,
            typed::a_typed_stream_keeps_its_message_while_it_looks_for_a_schema,
            typed::the_example_service_finishes_what_it_has_begun,
            $($more)*
        });
    };
}
