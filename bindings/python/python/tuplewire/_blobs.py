"""Blobs whose type is not yet known, and streams of them."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar, overload

from tuplewire import _native
from tuplewire._migrator import Migrator
from tuplewire._schemas import Schemas
from tuplewire._values import Message, Value, Variants, adopter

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
    return _values(source, types, limits, as_views=False)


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
    return _values(source, types, limits, as_views=True)


def _values(source: Source, types: Any, limits: Limits | None, *, as_views: bool) -> Iterator[Any]:
    def opener() -> Generator[tuple[_File, _native.Reader]]:
        with opened(source) as file:
            yield file, _reader(types)

    return _native.Values(opener(), as_views, limits)


def _reader(types: Any) -> _native.Reader:
    if types is None:
        return Schemas()
    if isinstance(types, _native.Reader):
        return types
    if not (isinstance(types, type) and issubclass(types, Value)):
        raise TypeError(f"expected a class, Schemas or a Migrator, found {types!r}")
    reader = _native.Reader()
    reader._start_(codec=types._codec_, adopt=adopter(types))
    return reader
