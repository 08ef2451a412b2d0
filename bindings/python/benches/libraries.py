"""Each library's way to pack and read a workload."""

import enum
import importlib
import json
import types
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
from workloads import Workload


@dataclass(frozen=True)
class Library:
    values: list[Any]
    pack: Callable[[Any], bytes]
    unpack: Callable[[bytes], Any]
    view: Callable[[bytes], Any]
    """The fastest way to something whose fields are attributes."""


class Side(enum.Enum):
    buy = "buy"
    sell = "sell"


def ours(workload: Workload) -> Library:
    cls = workload.cls
    return Library([cls.from_dict(row) for row in workload.rows], cls.pack, cls.unpack, cls.view)


def structs(workload: Workload, *, is_tuned: bool) -> Library:
    """Tuned, msgspec writes no field names, and keeps its structs from the cycle collector."""

    def struct(title: str, /, **fields: Any) -> Any:
        return msgspec.defstruct(title, fields.items(), array_like=is_tuned, gc=not is_tuned)

    if workload.name == "log":
        texts = dict.fromkeys(("identity", "user", "date", "request"), str)
        address = struct("Address", **dict.fromkeys("abcd", int))
        root = struct("Log", address=address, **texts, status=int, size=int)
    else:
        time, price, key = (int, int, str) if workload.is_plain else (datetime, Decimal, UUID)
        root = struct(
            "Order",
            id=int,
            placed=time,
            side=Side,
            limit=price | None,
            customer=struct("Customer", id=key, name=str, region=str, email=str | None),
            lines=types.GenericAlias(list, struct("Line", sku=str, qty=int, price=price)),
            tags=dict[str, str],
            source=str,
            revision=int,
        )
    objects = ours(workload).values
    values = [msgspec.convert(as_plain(value, is_tuned), root) for value in objects]
    encode = msgspec.msgpack.Encoder(uuid_format="bytes" if is_tuned else "canonical").encode
    decode = msgspec.msgpack.Decoder(root).decode
    return Library(values, encode, decode, decode)


def as_plain(value: Any, as_arrays: bool) -> Any:
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, list):
        return [as_plain(item, as_arrays) for item in value]
    if not hasattr(value, "FINGERPRINT"):
        return value
    fields = {name: as_plain(getattr(value, name), as_arrays) for name in value.__slots__}
    return list(fields.values()) if as_arrays else fields


def protobuf(workload: Workload) -> Library:
    """Its messages live outside Python, so its `unpack` makes no object until a field is read."""
    cls = getattr(importlib.import_module("peers_pb2"), workload.name.title())
    values = [cls(**row) for row in workload.rows]
    return Library(values, cls.SerializeToString, cls.FromString, cls.FromString)


def standard_json(workload: Workload) -> Library:
    encode = json.JSONEncoder(
        separators=(",", ":"), ensure_ascii=False, check_circular=False
    ).encode
    return Library(
        workload.rows,
        lambda row: encode(row).encode(),
        json.loads,
        lambda text: types.SimpleNamespace(**json.loads(text)),
    )


def libraries(workload: Workload) -> dict[str, Library]:
    found = {
        "tuplewire": ours(workload),
        "msgspec": structs(workload, is_tuned=False),
        "msgspec, tuned": structs(workload, is_tuned=True),
    }
    if workload.is_plain:
        found |= {"protobuf": protobuf(workload), "json": standard_json(workload)}
    return found
