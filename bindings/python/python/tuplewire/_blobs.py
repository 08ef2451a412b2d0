"""Blobs whose type is not yet known, and streams of them."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, overload

from tuplewire import _native
from tuplewire._errors import Error, MismatchError
from tuplewire._migrator import Migrator
from tuplewire._schemas import Schemas
from tuplewire._values import Message, Value, Variants

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from tuplewire._native import Limits

ValueT = TypeVar("ValueT", bound=Value)
ViewT = TypeVar("ViewT")
VariantT = TypeVar("VariantT")


class _File(Protocol):
    def read(self, size: int, /) -> bytes: ...


Source: TypeAlias = str | os.PathLike[str] | _File | bytes | bytearray | memoryview


class Header(NamedTuple):
    """What a blob says of itself."""

    kind: Literal["value", "batch", "schema"]
    fingerprint: str
    has_checksum: bool


def header(blob: Buffer, /, *, limits: Limits | None = None) -> Header:
    """Checks a blob's header, length and checksum, but not its body."""
    return Header(*_native.header(blob, limits))


def opened(source: Source) -> contextlib.AbstractContextManager[_File]:
    """Opens a path, and leaves a file that the caller opened for the caller to close."""
    if isinstance(source, str | os.PathLike):
        return Path(source).open("rb")
    if hasattr(source, "read"):
        return contextlib.nullcontext(source)
    return io.BytesIO(source)


def read_blobs(source: Source, *, limits: Limits | None = None) -> Iterator[bytes]:
    """Gives each blob of a path, a binary file or bytes. Their bodies are not validated."""
    with opened(source) as file:
        yield from _native.Stream(file, limits)


@overload
def read(  # type: ignore[overload-overlap]
    source: Source,
    types: type[Variants[VariantT]] | Migrator[Variants[VariantT]],
    *,
    limits: Limits | None = None,
) -> Iterator[VariantT]: ...
@overload
def read(
    source: Source, types: type[ValueT] | Migrator[ValueT], *, limits: Limits | None = None
) -> Iterator[ValueT]: ...
@overload
def read(
    source: Source, types: Schemas | None = None, *, limits: Limits | None = None
) -> Iterator[Any]: ...
def read(source: Source, types: Any = None, *, limits: Limits | None = None) -> Iterator[Any]:
    """Gives each value of a path, a binary file or bytes, with one blob in memory at a time.

    `types` is the one class to expect, a `Migrator`, or the `Schemas` whose types may come. With
    none, the stream must embed its schemas.
    """
    return _values(source, types, "unpack_batch", limits)


@overload
def read_views(
    source: Source,
    types: type[Message[ViewT]] | Migrator[Message[ViewT]],
    *,
    limits: Limits | None = None,
) -> Iterator[ViewT]: ...
@overload
def read_views(
    source: Source,
    types: type[Variants[VariantT]] | Migrator[Variants[VariantT]],
    *,
    limits: Limits | None = None,
) -> Iterator[VariantT]: ...
@overload
def read_views(
    source: Source,
    types: type[Value] | Migrator[Any] | Schemas | None = None,
    *,
    limits: Limits | None = None,
) -> Iterator[Any]: ...
def read_views(source: Source, types: Any = None, *, limits: Limits | None = None) -> Iterator[Any]:
    """As `read`, but gives views."""
    return _values(source, types, "views", limits)


def _values(source: Source, types: Any, method: str, limits: Limits | None) -> Iterator[Any]:
    decode = getattr(Schemas() if types is None else types, method)
    with opened(source) as file:
        stream = _native.Stream(file, limits)
        for blob in stream:
            try:
                values = decode(blob, limits=limits)
            except Error as error:
                raise stream.locate(_explained(error, types, blob, limits)) from None
            yield from values


def _explained(error: Error, types: Any, blob: bytes, limits: Limits | None) -> Error:
    """Adds the differences to a mismatch, if the blob that was refused is the sender's schema."""
    if not (isinstance(error, MismatchError) and isinstance(types, type)):
        return error
    schemas = Schemas()
    schemas._registry.add(types._codec_.schema)  # type: ignore[attr-defined]
    with contextlib.suppress(Error):
        schemas.learn(blob, limits=limits)
    return schemas.explain(error)
