//! Asking for a topic's id, for which `rdkafka` has no safe call. This is the crate's only `unsafe`.

#![expect(unsafe_code, reason = "`rd_kafka_DescribeTopics` has no safe form")]

use std::ffi::{CString, c_int};
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::time::Duration;

use rdkafka::bindings as c;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext};
use rdkafka::error::RDKafkaErrorCode as Code;

/// The id, which is 0 from a broker that has none, or why there is none.
pub(super) type Answer = Result<u128, Code>;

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
    /// Asks about `topic`. There is an answer within `timeout`, if only that it has passed.
    pub fn start(
        client: &Arc<BaseConsumer<C>>,
        topic: &str,
        timeout: Duration,
    ) -> Result<Self, Code> {
        let name = CString::new(topic).map_err(|_| Code::InvalidTopic)?;
        let native = client.client().native_ptr();
        // SAFETY: the client must be live, and it is borrowed.
        let queue = NonNull::new(unsafe { c::rd_kafka_queue_new(native) }).ok_or(Code::Fail)?;
        let inquiry = Self { queue, _client: client.clone() };
        let operation = c::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS;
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
        // SAFETY: it must get an array of one C string, which it copies. `name` is that string.
        let topics = unsafe { c::rd_kafka_TopicCollection_of_topic_names(&mut name.as_ptr(), 1) };
        // SAFETY: all four must be live, and none is destroyed before the lines below. The call
        // copies the topics and the options, and counts a reference to the queue.
        unsafe { c::rd_kafka_DescribeTopics(native, topics, options, queue.as_ptr()) };
        // SAFETY: the collection must not be used again, and this is its last mention.
        unsafe { c::rd_kafka_TopicCollection_destroy(topics) };
        // SAFETY: the options must not be used again, and this is their last mention.
        unsafe { c::rd_kafka_AdminOptions_destroy(options) };
        Ok(inquiry)
    }

    /// Returns the answer, once, if it comes within `wait`.
    pub fn answer(&mut self, wait: Duration) -> Option<Answer> {
        // SAFETY: the queue must be live, which is the invariant.
        let event = unsafe { c::rd_kafka_queue_poll(self.queue.as_ptr(), millis(wait)) };
        NonNull::new(event).map(|event| Event(event).topic_id())
    }
}

impl<C: ConsumerContext> Drop for Inquiry<C> {
    fn drop(&mut self) {
        // SAFETY: the queue must be live and ours, which is the invariant. The client is dropped later.
        unsafe { c::rd_kafka_queue_destroy(self.queue.as_ptr()) };
    }
}

/// Invariant: the event is live and owned by this value. So is all that its accessors point to.
struct Event(NonNull<c::rd_kafka_event_t>);

impl Event {
    fn topic_id(&self) -> Answer {
        let event = self.0.as_ptr();
        // SAFETY: the event must be live, which is the invariant.
        match Code::from(unsafe { c::rd_kafka_event_error(event) }) {
            Code::NoError => {}
            code => return Err(code),
        }
        // SAFETY: the event must be live. For one of another type, the result is null.
        let result = present(unsafe { c::rd_kafka_event_DescribeTopics_result(event) })?;
        let mut count = 0;
        // SAFETY: the result must be live. It is not null, and belongs to the event.
        let topics = unsafe { c::rd_kafka_DescribeTopics_result_topics(result, &mut count) };
        let first = present(if count == 0 { ptr::null() } else { topics.cast_const() })?;
        // SAFETY: the array must have a first element, and the line above found that it has.
        let topic = present(unsafe { *first })?;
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

fn present<T>(pointer: *const T) -> Result<*const T, Code> {
    if pointer.is_null() { Err(Code::Fail) } else { Ok(pointer) }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event must be live and ours, which is the invariant.
        unsafe { c::rd_kafka_event_destroy(self.0.as_ptr()) };
    }
}
