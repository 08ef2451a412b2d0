"""Seeded messages, as dicts, with the sizes that the Rust benchmark gives `log` and `order`."""

import random
import string
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import tuplewire

SET_LEN = 1000
SCHEMAS = tuplewire.load(Path(__file__).parents[3] / "schemas")


@dataclass(frozen=True)
class Workload:
    name: str
    cls: Any
    rows: list[dict[str, Any]]
    two_fields: Callable[[Any], object]
    is_plain: bool = True


def text(dice: random.Random, least: int, most: int, letters: str = string.ascii_lowercase) -> str:
    return "".join(dice.choices(letters, k=dice.randint(least, most)))


def log(dice: random.Random) -> dict[str, Any]:
    return {
        "address": {part: dice.randrange(256) for part in "abcd"},
        **{field: text(dice, 1, 40) for field in ("identity", "user", "date", "request")},
        "status": dice.choice([200, 200, 200, 204, 301, 304, 404, 500]),
        "size": dice.randint(0, 100_000_000),
    }


def order(dice: random.Random, is_plain: bool) -> dict[str, Any]:
    def price() -> int | Decimal:
        units = dice.randint(1, 100_000_000)
        return units if is_plain else Decimal(units).scaleb(-4)

    letters = string.ascii_lowercase + ("éüłжλ東京🦀" * 3 if dice.random() < 0.1 else "")
    micros = 1_770_000_000_000_000 + dice.getrandbits(44)
    customer = UUID(int=dice.getrandbits(128))
    epoch = datetime(1970, 1, 1, tzinfo=UTC)
    return {
        "id": dice.getrandbits(40),
        "placed": micros if is_plain else epoch + timedelta(microseconds=micros),
        "side": dice.choice(["buy", "sell"]),
        "limit": dice.choice([None, price()]),
        "customer": {
            "id": str(customer) if is_plain else customer,
            "name": text(dice, 5, 24, letters),
            "region": dice.choice(["emea", "apac", "latam", "us-east", "us-west"]),
            "email": dice.choice([None, text(dice, 12, 32)]),
        },
        "lines": [
            {"sku": text(dice, 6, 14), "qty": dice.randint(1, 500), "price": price()}
            for _ in range(dice.randint(1, 10))
        ],
        "tags": {text(dice, 3, 10): text(dice, 2, 16, letters) for _ in range(dice.randint(0, 5))},
        "source": f"gateway-{dice.randint(1, 16)}",
        "revision": dice.randint(1, 9),
    }


def workloads() -> list[Workload]:
    plain = SCHEMAS["market.Order"].CANONICAL
    for rich, simple in (("timestamp<us>", "i64"), ("decimal<18,4>", "i64"), ("uuid", "string")):
        plain = plain.replace(rich, simple)
    dice, rows = random.Random(1), range(SET_LEN)
    return [
        Workload(
            "log", SCHEMAS["bench.Log"], [log(dice) for _ in rows], lambda v: (v.status, v.user)
        ),
        Workload(
            "order",
            tuplewire.loads(plain)["market.Order"],
            [order(dice, True) for _ in rows],
            lambda v: (v.id, v.source),
        ),
        Workload(
            "rich-order",
            SCHEMAS["market.Order"],
            [order(dice, False) for _ in rows],
            lambda v: (v.id, v.source),
            is_plain=False,
        ),
    ]
