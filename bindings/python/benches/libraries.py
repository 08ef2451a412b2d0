"""Each library's way to do each operation. Every result is checked before it is timed."""

import importlib
import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, partial
from typing import Any, NamedTuple

import msgspec
from structs import Structs

import tuplewire

# The types whose messages in benches/bench.proto have the same fields as ours.
LIKE_OURS = ("bench.Player", "bench.Contacts", "bench.Post", "bench.Quote")


@dataclass(frozen=True)
class Workload:
    schemas: tuplewire.Schemas
    cls: Any
    blobs: list[bytes]
    two_fields: tuple[str, str]

    @cached_property
    def values(self) -> list[Any]:
        return [self.cls.unpack(blob) for blob in self.blobs]

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return [value.to_dict() for value in self.values]


class Run(NamedTuple):
    operation: str
    library: str
    results: Callable[[], Iterable[Any]]


def checked(
    operation: str, library: str, results: Callable[[], Iterable[Any]], expected: list[Any]
) -> Run:
    assert list(results()) == expected, f"{library} is wrong at {operation}"
    return Run(operation, library, results)


def two_fields(workload: Workload, library: str, read: Any, blobs: list[bytes]) -> Run:
    one, other = workload.two_fields
    # Attributes that are named in the source take the interpreter's fastest way.
    pick = eval(f"lambda message: (message.{one}, message.{other})")
    expected = [pick(value) for value in workload.values]
    return checked("two-fields", library, lambda: map(pick, map(read, blobs)), expected)


def ours(workload: Workload) -> Iterator[Run]:
    cls, blobs, values = workload.cls, workload.blobs, workload.values
    texts, stream = [value.to_json() for value in values], b"".join(blobs)
    migrator, view = tuplewire.Migrator(cls, workload.schemas), cls.view
    operations: list[tuple[str, Callable[[], Iterable[Any]], list[Any]]] = [
        ("pack", partial(map, cls.pack, values), blobs),
        ("unpack", partial(map, cls.unpack, blobs), values),
        ("unpack-by-schemas", partial(map, workload.schemas.unpack, blobs), values),
        ("unpack-by-migrator", partial(map, migrator.unpack, blobs), values),
        ("read", lambda: tuplewire.read(io.BytesIO(stream), cls), values),
        ("to-dict", lambda: (view(blob).to_dict() for blob in blobs), workload.rows),
        ("to-json", partial(map, cls.to_json, values), texts),
        ("from-json", partial(map, cls.from_json, texts), values),
    ]
    for operation, results, expected in operations:
        yield checked(operation, "tuplewire", results, expected)
    yield two_fields(workload, "tuplewire", cls.view, blobs)


def messagepack(workload: Workload, library: str, structs: Structs) -> Iterator[Run]:
    mirror = structs.mirror(workload.cls.NAME)
    values = [mirror.convert(row) for row in workload.rows]
    encode = msgspec.msgpack.Encoder(uuid_format="bytes").encode
    blobs = [encode(value) for value in values]
    decode = msgspec.msgpack.Decoder(mirror.annotation).decode
    yield checked("pack", library, partial(map, encode, values), blobs)
    yield checked("unpack", library, partial(map, decode, blobs), values)
    only = msgspec.msgpack.Decoder(structs.only(workload.cls.NAME, workload.two_fields))
    yield two_fields(workload, library, only.decode, blobs)


def untyped(workload: Workload) -> Iterator[Run]:
    blobs = [msgspec.msgpack.encode(row) for row in workload.rows]
    decode = msgspec.msgpack.Decoder().decode
    expected = msgspec.to_builtins(workload.rows, builtin_types=(bytes, datetime))
    yield checked("to-dict", "msgspec", lambda: (decode(blob) for blob in blobs), expected)


def json(workload: Workload) -> Iterator[Run]:
    mirror = Structs(workload.cls.CANONICAL, as_arrays=False).mirror(workload.cls.NAME)
    values = [mirror.convert(row) for row in workload.rows]
    encode, decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(mirror.annotation).decode
    texts = [encode(value).decode() for value in values]
    yield checked("to-json", "msgspec", lambda: map(bytes.decode, map(encode, values)), texts)
    yield checked("from-json", "msgspec", partial(map, decode, texts), values)


def protobuf(workload: Workload) -> Iterator[Run]:
    """Its messages live outside Python, so it makes no object until a field is read."""
    cls = getattr(importlib.import_module("bench_pb2"), workload.cls.NAME.removeprefix("bench."))
    values = [cls(**numbered(value)) for value in workload.values]
    blobs = [value.SerializeToString() for value in values]
    yield checked("pack", "protobuf", partial(map, cls.SerializeToString, values), blobs)
    yield checked("unpack", "protobuf", partial(map, cls.FromString, blobs), values)
    yield two_fields(workload, "protobuf", cls.FromString, blobs)


def numbered(value: Any) -> Any:
    """Returns dicts and lists, with each variant as its index."""
    if isinstance(value, tuplewire.Enum):
        return list(type(value)).index(value)
    if isinstance(value, tuplewire.Message):
        return {name: numbered(getattr(value, name)) for name in value.__slots__}
    return [numbered(item) for item in value] if isinstance(value, list) else value


def runs(workload: Workload) -> list[Run]:
    structs = partial(Structs, workload.cls.CANONICAL)
    return [
        *ours(workload),
        *messagepack(workload, "msgspec", structs(as_arrays=True)),
        *messagepack(workload, "msgspec-named", structs(as_arrays=False)),
        *messagepack(workload, "msgspec-untracked", structs(as_arrays=True, is_tracked=False)),
        *untyped(workload),
        *json(workload),
        *(protobuf(workload) if workload.cls.NAME in LIKE_OURS else ()),
    ]
