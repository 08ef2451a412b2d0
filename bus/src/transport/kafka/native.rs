//! The admin requests for which `rdkafka` has no safe call. This is the crate's only `unsafe`.

#![expect(unsafe_code, reason = "these calls of librdkafka have no safe form")]

use std::ffi::{CStr, CString, c_int};
use std::ptr::NonNull;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::bindings::{self as c, rd_kafka_admin_op_t as Operation};
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext};
use rdkafka::error::RDKafkaErrorCode as Code;

/// One question that is under way.
///
/// Invariant: `queue` is a live queue of `_client`, to which only that question's result is sent,
/// and which nothing but this value uses or destroys.
pub(super) struct Inquiry<C: ConsumerContext> {
    queue: NonNull<c::rd_kafka_queue_t>,
    /// A queue must be destroyed before its client.
    _client: Arc<BaseConsumer<C>>,
}

// SAFETY: the queue must be usable from any thread, and librdkafka's queues lock themselves.
unsafe impl<C: ConsumerContext> Send for Inquiry<C> {}

fn millis(time: Duration) -> c_int {
    c_int::try_from(time.as_millis()).unwrap_or(c_int::MAX)
}

impl<C: ConsumerContext> Inquiry<C> {
    /// Has `send` make the request, with the client, the options and the queue. All three are live
    /// throughout that call. There is an answer within `timeout`, if only that it has passed.
    fn start(
        client: &Arc<BaseConsumer<C>>,
        operation: Operation,
        timeout: Duration,
        send: impl FnOnce(*mut c::rd_kafka_t, *mut c::rd_kafka_AdminOptions_t, *mut c::rd_kafka_queue_t),
    ) -> Result<Self, Code> {
        let native = client.client().native_ptr();
        // SAFETY: the client must be live, and it is borrowed.
        let queue = NonNull::new(unsafe { c::rd_kafka_queue_new(native) }).ok_or(Code::Fail)?;
        let inquiry = Self { queue, _client: client.clone() };
        // SAFETY: the client must be live, as above.
        let options = unsafe { c::rd_kafka_AdminOptions_new(native, operation) };
        let options = NonNull::new(options).ok_or(Code::Fail)?.as_ptr();
        let mut complaint = [0; 128];
        // SAFETY: the options must be live, and the buffer as long as stated. Both were just made. A
        // timeout that is refused, as one of over an hour is, leaves the client's default.
        unsafe {
            c::rd_kafka_AdminOptions_set_request_timeout(
                options,
                millis(timeout),
                complaint.as_mut_ptr(),
                complaint.len(),
            )
        };
        send(native, options, queue.as_ptr());
        // SAFETY: the options must not be used again, and this is their last mention.
        unsafe { c::rd_kafka_AdminOptions_destroy(options) };
        Ok(inquiry)
    }

    /// Returns the answer, once, if it comes within `wait`.
    pub fn answer(&mut self, wait: Duration) -> Option<Event> {
        // SAFETY: the queue must be live, which is the invariant.
        let event = unsafe { c::rd_kafka_queue_poll(self.queue.as_ptr(), millis(wait)) };
        NonNull::new(event).map(Event)
    }
}

impl<C: ConsumerContext> Drop for Inquiry<C> {
    fn drop(&mut self) {
        // SAFETY: the queue must be live and ours, which is the invariant. The client is dropped later.
        unsafe { c::rd_kafka_queue_destroy(self.queue.as_ptr()) };
    }
}

/// Asks about `topic`, for [`Event::topic_id`].
pub(super) fn describe_topic<C: ConsumerContext>(
    client: &Arc<BaseConsumer<C>>,
    topic: &str,
    timeout: Duration,
) -> Result<Inquiry<C>, Code> {
    let name = CString::new(topic).map_err(|_| Code::InvalidTopic)?;
    Inquiry::start(
        client,
        Operation::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS,
        timeout,
        |native, options, queue| {
            // SAFETY: it must get an array of one C string, which it copies. `name` is that string.
            let topics =
                unsafe { c::rd_kafka_TopicCollection_of_topic_names(&mut name.as_ptr(), 1) };
            // SAFETY: all four must be live: `start` vouches for three, and the topics were just made.
            // The call copies the topics and the options, and counts a reference to the queue.
            unsafe { c::rd_kafka_DescribeTopics(native, topics, options, queue) };
            // SAFETY: the collection must not be used again, and this is its last mention.
            unsafe { c::rd_kafka_TopicCollection_destroy(topics) };
        },
    )
}

/// Asks what this account may do to the cluster, for [`Event::may_describe_cluster`].
pub(super) fn describe_cluster<C: ConsumerContext>(
    client: &Arc<BaseConsumer<C>>,
    timeout: Duration,
) -> Result<Inquiry<C>, Code> {
    Inquiry::start(
        client,
        Operation::RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER,
        timeout,
        |native, options, queue| {
            // SAFETY: the options must be live, which `start` vouches for. The call returns an error,
            // which would have to be freed, only for the options of another operation.
            unsafe { c::rd_kafka_AdminOptions_set_include_authorized_operations(options, 1) };
            // SAFETY: all three must be live, which `start` vouches for.
            unsafe { c::rd_kafka_DescribeCluster(native, options, queue) };
        },
    )
}

/// Asks every broker for its groups, for [`Event::group_names`].
pub(super) fn list_groups<C: ConsumerContext>(
    client: &Arc<BaseConsumer<C>>,
    timeout: Duration,
) -> Result<Inquiry<C>, Code> {
    Inquiry::start(
        client,
        Operation::RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPS,
        timeout,
        |native, options, queue| {
            // SAFETY: all three must be live, which `start` vouches for.
            unsafe { c::rd_kafka_ListConsumerGroups(native, options, queue) };
        },
    )
}

/// Asks for a group's offsets in `partitions`, or else in all, for [`Event::group_offsets`].
pub(super) fn list_offsets<C: ConsumerContext>(
    client: &Arc<BaseConsumer<C>>,
    group: &str,
    partitions: Option<&TopicPartitionList>,
    timeout: Duration,
) -> Result<Inquiry<C>, Code> {
    let name = CString::new(group).map_err(|_| Code::InvalidGroupId)?;
    let list = partitions.map_or(std::ptr::null_mut(), TopicPartitionList::ptr);
    Inquiry::start(
        client,
        Operation::RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS,
        timeout,
        |native, options, queue| {
            // SAFETY: the name must be live, and the list live or null. Both are borrowed, and copied.
            let mut request =
                unsafe { c::rd_kafka_ListConsumerGroupOffsets_new(name.as_ptr(), list) };
            // SAFETY: it must get an array of one live request, which it copies. `start` vouches for the rest.
            unsafe {
                c::rd_kafka_ListConsumerGroupOffsets(native, &mut request, 1, options, queue)
            };
            // SAFETY: the request must not be used again, and this is its last mention.
            unsafe { c::rd_kafka_ListConsumerGroupOffsets_destroy(request) };
        },
    )
}

/// Deletes a group's offsets in `partitions`. [`Event::group_offsets`] tells whether that worked.
pub(super) fn delete_offsets<C: ConsumerContext>(
    client: &Arc<BaseConsumer<C>>,
    group: &str,
    partitions: &TopicPartitionList,
    timeout: Duration,
) -> Result<Inquiry<C>, Code> {
    let name = CString::new(group).map_err(|_| Code::InvalidGroupId)?;
    Inquiry::start(
        client,
        Operation::RD_KAFKA_ADMIN_OP_DELETECONSUMERGROUPOFFSETS,
        timeout,
        |native, options, queue| {
            // SAFETY: the name and the list must be live, and both are borrowed. The call copies them.
            let mut request = unsafe {
                c::rd_kafka_DeleteConsumerGroupOffsets_new(name.as_ptr(), partitions.ptr())
            };
            // SAFETY: it must get an array of one live request, which it copies. `start` vouches for the rest.
            unsafe {
                c::rd_kafka_DeleteConsumerGroupOffsets(native, &mut request, 1, options, queue)
            };
            // SAFETY: the request must not be used again, and this is its last mention.
            unsafe { c::rd_kafka_DeleteConsumerGroupOffsets_destroy(request) };
        },
    )
}

/// An answer.
///
/// Invariant: the event is live and owned by this value. So is all that its accessors point to.
pub(super) struct Event(NonNull<c::rd_kafka_event_t>);

impl Event {
    /// Returns the event, unless the whole request has failed.
    fn checked(&self) -> Result<*mut c::rd_kafka_event_t, Code> {
        // SAFETY: the event must be live, which is the invariant.
        check(unsafe { c::rd_kafka_event_error(self.0.as_ptr()) }).map(|()| self.0.as_ptr())
    }

    /// Returns the array that `get` gives, with the length that it writes.
    ///
    /// # Safety
    /// The array must belong to this event, and be that long.
    unsafe fn array<T>(&self, get: impl FnOnce(&mut usize) -> *const T) -> &[T] {
        let mut count = 0;
        let Ok(start) = present(get(&mut count)) else { return &[] };
        // SAFETY: it must not be null, as the line above found, and the caller vouches for the rest.
        unsafe { std::slice::from_raw_parts(start, count) }
    }

    pub fn group_names(&self) -> Result<Vec<String>, Code> {
        let event = self.checked()?;
        // SAFETY: the event must be live. For one of another type, the result is null.
        let result = present(unsafe { c::rd_kafka_event_ListConsumerGroups_result(event) })?;
        let errors = |count: &mut _| {
            // SAFETY: the result must be live. It is not null, and belongs to the event.
            unsafe { c::rd_kafka_ListConsumerGroups_result_errors(result, count) }.cast_const()
        };
        // SAFETY: the array must be the event's, and it is part of the event's result.
        if let Some(&error) = unsafe { self.array(errors) }.first() {
            // SAFETY: the error must be live, and it belongs to the event.
            check(unsafe { c::rd_kafka_error_code(error) })?;
        }
        let groups = |count: &mut _| {
            // SAFETY: the result must be live, as above.
            unsafe { c::rd_kafka_ListConsumerGroups_result_valid(result, count) }.cast_const()
        };
        let name = |&group| {
            // SAFETY: the listing must be live, and it belongs to the event.
            let name = present(unsafe { c::rd_kafka_ConsumerGroupListing_group_id(group) })?;
            // SAFETY: it must be a live C string. It is not null, and belongs to the event.
            Ok(unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
        };
        // SAFETY: the array must be the event's, as above.
        unsafe { self.array(groups) }.iter().map(name).collect()
    }

    pub fn may_describe_cluster(&self) -> Result<bool, Code> {
        let event = self.checked()?;
        // SAFETY: the event must be live. For one of another type, the result is null.
        let result = present(unsafe { c::rd_kafka_event_DescribeCluster_result(event) })?;
        let operations = |count: &mut _| {
            // SAFETY: the result must be live. It is not null, and belongs to the event.
            unsafe { c::rd_kafka_DescribeCluster_result_authorized_operations(result, count) }
                .cast::<c_int>()
        };
        let describe = c::rd_kafka_AclOperation_t::RD_KAFKA_ACL_OPERATION_DESCRIBE as c_int;
        // SAFETY: the array must be the event's, and it is part of the event's result. Its items
        // are C enums, which have the size of an `int`.
        Ok(unsafe { self.array(operations) }.contains(&describe))
    }

    /// Returns each topic and partition with its offset, which is negative if the group has none.
    pub fn group_offsets(&self) -> Result<Vec<(String, i32, i64)>, Code> {
        let event = self.checked()?;
        // SAFETY: the event must be live. For one of another type, the result is null.
        let listed = present(unsafe { c::rd_kafka_event_ListConsumerGroupOffsets_result(event) });
        // SAFETY: as above.
        let deleted =
            present(unsafe { c::rd_kafka_event_DeleteConsumerGroupOffsets_result(event) });
        let groups = |count: &mut _| match (listed, deleted) {
            (Ok(result), _) => {
                // SAFETY: the result must be live. It is not null, and belongs to the event.
                unsafe { c::rd_kafka_ListConsumerGroupOffsets_result_groups(result, count) }
                    .cast_const()
            }
            (_, Ok(result)) => {
                // SAFETY: as above.
                unsafe { c::rd_kafka_DeleteConsumerGroupOffsets_result_groups(result, count) }
                    .cast_const()
            }
            _ => std::ptr::null(),
        };
        // SAFETY: the array must be the event's, and it is part of the event's result.
        let &group = unsafe { self.array(groups) }.first().ok_or(Code::Fail)?;
        // SAFETY: the group's result must be live, and it belongs to the event.
        if let Ok(error) = present(unsafe { c::rd_kafka_group_result_error(group) }) {
            // SAFETY: the error must be live. It is not null, and belongs to the event.
            check(unsafe { c::rd_kafka_error_code(error) })?;
        }
        // SAFETY: the group's result must be live, as above.
        let list = present(unsafe { c::rd_kafka_group_result_partitions(group) })?;
        // SAFETY: the list must be live. It is not null, and belongs to the event.
        let list = unsafe { &*list };
        let entries = |count: &mut usize| {
            *count = usize::try_from(list.cnt).unwrap_or(0);
            list.elems.cast_const()
        };
        let offset = |entry: &c::rd_kafka_topic_partition_t| {
            check(entry.err)?;
            let topic = present(entry.topic)?;
            // SAFETY: it must be a live C string. It is not null, and belongs to the event.
            let topic = unsafe { CStr::from_ptr(topic) }.to_string_lossy().into_owned();
            Ok((topic, entry.partition, entry.offset))
        };
        // SAFETY: the array must be the event's and of that length, as the entries of its list are.
        unsafe { self.array(entries) }.iter().map(offset).collect()
    }

    /// Returns the id, which is 0 from a broker that has none.
    pub fn topic_id(&self) -> Result<u128, Code> {
        let event = self.checked()?;
        // SAFETY: the event must be live. For one of another type, the result is null.
        let result = present(unsafe { c::rd_kafka_event_DescribeTopics_result(event) })?;
        let topics = |count: &mut _| {
            // SAFETY: the result must be live. It is not null, and belongs to the event.
            unsafe { c::rd_kafka_DescribeTopics_result_topics(result, count) }.cast_const()
        };
        // SAFETY: the array must be the event's, and it is part of the event's result.
        let topic = present(*unsafe { self.array(topics) }.first().ok_or(Code::Fail)?)?;
        // SAFETY: the description must be live. It is not null, and belongs to the event.
        if let Ok(error) = present(unsafe { c::rd_kafka_TopicDescription_error(topic) }) {
            // SAFETY: the error must be live. It is not null, and belongs to the event.
            return Err(unsafe { c::rd_kafka_error_code(error) }.into());
        }
        // SAFETY: the description must be live, as above.
        let id = present(unsafe { c::rd_kafka_TopicDescription_topic_id(topic) })?;
        // SAFETY: the id must be live. It is not null, and belongs to the event.
        let high = unsafe { c::rd_kafka_Uuid_most_significant_bits(id) };
        // SAFETY: the id must be live, as above.
        let low = unsafe { c::rd_kafka_Uuid_least_significant_bits(id) };
        Ok(u128::from(high.cast_unsigned()) << 64 | u128::from(low.cast_unsigned()))
    }
}

fn check(code: c::rd_kafka_resp_err_t) -> Result<(), Code> {
    match Code::from(code) {
        Code::NoError => Ok(()),
        code => Err(code),
    }
}

fn present<T>(pointer: *const T) -> Result<*const T, Code> {
    if pointer.is_null() { Err(Code::Fail) } else { Ok(pointer) }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event must be live and ours, which is the invariant.
        unsafe { c::rd_kafka_event_destroy(self.0.as_ptr()) };
    }
}
