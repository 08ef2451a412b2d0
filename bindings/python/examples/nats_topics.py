"""Topics and the schema topic on NATS JetStream, as `tuplewire pub` and `sub` keep them."""

import logging

from nats.js import JetStreamContext
from nats.js.errors import NotFoundError

import tuplewire

SCHEMA_TOPIC = "tuplewire.schemas"


def undotted(name: str) -> str:
    """Returns the name of a topic's stream or a group's consumer, which cannot have dots."""
    return name.replace(".", "~")


async def ensure_topic(js: JetStreamContext, topic: str) -> None:
    """Creates a stream that keeps the topic's messages forever, unless one has the subject."""
    try:
        await js.find_stream_name_by_subject(topic)
    except NotFoundError:
        await js.add_stream(name=undotted(topic), subjects=[topic])


async def announced(js: JetStreamContext) -> tuplewire.Schemas:
    """Reads the schema topic to its end."""
    await ensure_topic(js, SCHEMA_TOPIC)
    schemas = tuplewire.Schemas()
    subscription = await js.pull_subscribe(SCHEMA_TOPIC)
    for _ in range((await subscription.consumer_info()).num_pending or 0):
        [message] = await subscription.fetch(1, timeout=30)
        try:
            schemas.learn(message.data)
        except tuplewire.Error as error:
            logging.warning("skipping a message of %s: %s", SCHEMA_TOPIC, error)
        await message.ack()
    await subscription.unsubscribe()
    return schemas


async def announce(js: JetStreamContext, cls: type[tuplewire.Message[object]]) -> None:
    """Returns once the server has the schema of `cls`. Call it before sending the first row."""
    if f"{cls.NAME}@{cls.FINGERPRINT}" not in await announced(js):
        headers = {"Tuplewire-Key": cls.FINGERPRINT}
        await js.publish(SCHEMA_TOPIC, cls.pack_schema(), headers=headers)
