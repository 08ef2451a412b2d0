"""Topics and the schema topic on Kafka, as `tuplewire pub` and `sub` keep them."""

import contextlib
import logging
import time
from collections.abc import Iterable

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

import tuplewire

SCHEMA_TOPIC = "tuplewire.schemas"
TIMEOUT = 30


def ensure_topic(servers: str, topic: str) -> list[int]:
    """Creates the topic if it is missing, and returns its partitions."""
    admin = AdminClient({"bootstrap.servers": servers})
    if topic not in admin.list_topics(timeout=TIMEOUT).topics:
        # Compaction keeps one message for each fingerprint, and never lets it expire.
        compacted = NewTopic(topic, num_partitions=1, config={"cleanup.policy": "compact"})
        new = compacted if topic == SCHEMA_TOPIC else NewTopic(topic)
        try:
            admin.create_topics([new])[topic].result()
        except KafkaException as failure:
            if failure.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                raise
    # A broker learns of a new topic a moment after it is created.
    deadline = time.monotonic() + TIMEOUT
    while error := (found := admin.list_topics(topic, timeout=TIMEOUT).topics[topic]).error:
        if time.monotonic() > deadline:
            raise KafkaException(error)
        time.sleep(0.05)
    return list(found.partitions)


def send(servers: str, topic: str, records: Iterable[tuple[str | None, bytes]]) -> None:
    """Sends each key and blob. Returns once all are stored, and raises if one is not."""

    def check(error: KafkaError | None, _: Message) -> None:
        if error is not None:
            raise KafkaException(error)

    ensure_topic(servers, topic)
    producer = Producer({"bootstrap.servers": servers, "enable.idempotence": True})
    try:
        for key, blob in records:
            producer.produce(topic, blob, key, on_delivery=check)
            producer.poll(0)
            while len(producer) >= 1000:
                producer.poll(1)
    finally:
        producer.flush()


def announced(servers: str) -> tuplewire.Schemas:
    """Reads the schema topic to its end."""
    schemas, unread = tuplewire.Schemas(), set(ensure_topic(servers, SCHEMA_TOPIC))
    # The client wants the name of a group, but never joins this one.
    alone = {"group.id": "tuplewire", "enable.auto.commit": False, "enable.partition.eof": True}
    with contextlib.closing(Consumer({"bootstrap.servers": servers, **alone})) as consumer:
        consumer.assign([TopicPartition(SCHEMA_TOPIC, it, OFFSET_BEGINNING) for it in unread])
        while unread:
            message = consumer.poll(TIMEOUT)
            if message is None:
                raise TimeoutError(f"cannot read {SCHEMA_TOPIC} to its end")
            if error := message.error():
                if error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
                unread -= {message.partition()}
            elif (blob := message.value()) is not None:
                try:
                    schemas.learn(blob)
                except tuplewire.Error as refusal:
                    logging.warning("skipping a message of %s: %s", SCHEMA_TOPIC, refusal)
    return schemas


def announce(servers: str, cls: type[tuplewire.Message[object]]) -> None:
    """Returns once the brokers have the schema of `cls`. Call it before sending the first row."""
    if f"{cls.NAME}@{cls.FINGERPRINT}" not in announced(servers):
        send(servers, SCHEMA_TOPIC, [(cls.FINGERPRINT, cls.pack_schema())])
