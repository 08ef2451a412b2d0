//! The tests that need real servers. `scripts/test-bus` provides them.

#![expect(clippy::unwrap_used, reason = "the suite's functions are tests")]

#[macro_use]
#[path = "../conformance/mod.rs"]
mod conformance;
mod acks;
mod foreign_kafka;
mod foreign_nats;
mod full_disk;
mod network;
mod order_nats;
mod partitions;
mod removals;

conformance!([nats, kafka] {
    network::tls_and_credentials_work_and_wrong_ones_are_no_outage,
    network::any_of_several_hosts_will_do,
    network::dropped_receipts_are_made_up_for_without_duplicates,
    network::a_message_that_the_sink_refuses_is_dead_lettered_alone,
    network::a_refusal_ends_publishing_after_the_rows_before_it,
    network::no_message_passes_one_that_the_sink_refuses,
    network::a_new_topic_takes_the_settings,
    network::settings_that_are_unknown_or_unsafe_are_refused,
});
