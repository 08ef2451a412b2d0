"""Prints each row of a topic as a line of JSON, at least once. It needs no schema files."""

import argparse
import contextlib
import sys

from confluent_kafka import Consumer, KafkaException
from kafka_topics import announced, ensure_topic

import tuplewire


def consume(servers: str, topic: str, group: str, count: int) -> None:
    servers, schemas = servers.removeprefix("kafka://"), tuplewire.Schemas()
    ensure_topic(servers, topic)
    settings = {
        "bootstrap.servers": servers,
        "group.id": group,
        "auto.offset.reset": "earliest",
        "enable.auto.offset.store": False,
    }
    with contextlib.closing(Consumer(settings)) as consumer:
        consumer.subscribe([topic])
        while count > 0:
            if (message := consumer.poll(1)) is None:
                continue
            if error := message.error():
                raise KafkaException(error)
            # A null value is a tombstone.
            if (blob := message.value()) is not None:
                try:
                    rows = schemas.unpack_batch(blob)
                except tuplewire.MismatchError:
                    schemas = announced(servers)
                    rows = schemas.unpack_batch(blob)
                sys.stdout.buffer.writelines(f"{row.to_json()}\n".encode() for row in rows)
                sys.stdout.buffer.flush()
            # Only now is the work done. The client commits what is stored, and again as it closes.
            consumer.store_offsets(message)
            count -= 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("servers", help="kafka://HOST:PORT[,HOST:PORT...]")
    parser.add_argument("topic")
    parser.add_argument("group")
    parser.add_argument("--count", type=int, default=sys.maxsize, help="stop after N messages")
    consume(**vars(parser.parse_args()))
