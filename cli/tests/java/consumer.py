"""Reads a topic to its end, and compares it with the rows of Rows.java and their tombstone."""

import sys
from datetime import datetime, timezone
from decimal import Decimal
from uuid import UUID

import tuplewire
from confluent_kafka import Consumer, TopicPartition

ORDER = {
    "id": 2**64 - 1,
    "placed": datetime(1969, 12, 31, 23, 59, 59, 999999, timezone.utc),
    "side": "sell",
    "limit": Decimal("-0.5"),
    "customer": {
        "id": UUID("00112233-4455-6677-8899-aabbccddeeff"),
        "name": "Zoë 🦀",
        "region": "",
        "email": None,
    },
    "lines": [{"sku": "tea", "qty": 2**32 - 1, "price": Decimal(10)}],
    "tags": {"\uff5e": "a", "🙂": "b"},
    "source": "java",
    "revision": 65535,
}
FILL = {"at": datetime(2026, 1, 2, 3, 4, 5, 678000, timezone.utc), "size": -3}
TRADE = {"symbol": "ACME", "last price": 12.25, "note": b"\0\xff", "fills": [FILL, None]}
ROWS = {
    "market.Order": [ORDER, {**ORDER, "id": 2, "limit": None, "lines": [], "tags": {}}],
    "Trade": [TRADE, dict.fromkeys(TRADE)],
}

servers, topic, name, schema = sys.argv[1:]
row_type = tuplewire.load(schema)[name]
consumer = Consumer({"bootstrap.servers": servers, "group.id": topic})
start = TopicPartition(topic, 0, 0)
consumer.assign([start])
_, end = consumer.get_watermark_offsets(start, timeout=120)
blobs = [message.value() for message in consumer.consume(end, timeout=120)]
found = [None if blob is None else row_type.unpack(blob).to_dict() for blob in blobs]
assert found == [*ROWS[name], None], found
