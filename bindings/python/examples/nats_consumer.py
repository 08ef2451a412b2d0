"""Prints each row of a topic as a line of JSON, at least once. It needs no schema files."""

import argparse
import asyncio
import sys

import nats
from nats_topics import announced, ensure_topic, undotted

import tuplewire


async def consume(server: str, topic: str, group: str, count: int) -> None:
    async with await nats.connect(server) as client:
        js = client.jetstream(timeout=30)
        await ensure_topic(js, topic)
        subscription = await js.pull_subscribe(topic, durable=undotted(group))
        schemas = tuplewire.Schemas()
        while count > 0:
            try:
                messages = await subscription.fetch(min(count, 100))
            except TimeoutError:
                continue
            for message in messages:
                if "Tuplewire-Tombstone" not in (message.headers or {}):
                    try:
                        rows = schemas.unpack_batch(message.data)
                    except tuplewire.MismatchError:
                        schemas = await announced(js)
                        rows = schemas.unpack_batch(message.data)
                    sys.stdout.buffer.writelines(f"{row.to_json()}\n".encode() for row in rows)
                    sys.stdout.buffer.flush()
                # Only now is the work done. Without this, the message comes again.
                await message.ack_sync(timeout=30)
            count -= len(messages)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server", help="nats://HOST:PORT")
    parser.add_argument("topic")
    parser.add_argument("group")
    parser.add_argument("--count", type=int, default=sys.maxsize, help="stop after N messages")
    asyncio.run(consume(**vars(parser.parse_args())))
