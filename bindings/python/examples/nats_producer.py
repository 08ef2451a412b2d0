"""Publishes each line of JSON on standard input as a blob. Status 0 means that all are stored."""

import argparse
import asyncio
import sys

import nats
from nats_topics import announce, ensure_topic

import tuplewire


async def produce(server: str, topic: str, schemas: str, name: str) -> None:
    cls = tuplewire.load(schemas)[name]
    async with await nats.connect(server) as client:
        js = client.jetstream(timeout=30)
        await ensure_topic(js, topic)
        await announce(js, cls)
        while line := await asyncio.to_thread(sys.stdin.buffer.readline):
            if line.strip():
                # This returns when the stream has the message, and raises if it does not.
                await js.publish(topic, cls.from_json(line).pack())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="nats://HOST:PORT")
    parser.add_argument("topic")
    parser.add_argument("schemas", help="a schema file or a folder of them")
    parser.add_argument("name", help="the type of the rows")
    asyncio.run(produce(**vars(parser.parse_args())))
