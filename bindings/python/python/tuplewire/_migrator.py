"""Reading other versions of a type."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar, overload

from tuplewire import _native
from tuplewire._errors import MigrationWarning
from tuplewire._schemas import Schemas
from tuplewire._values import Choice, Message, Value, Variants

if TYPE_CHECKING:
    from typing_extensions import Buffer

    from tuplewire._native import Limits

ValueT = TypeVar("ValueT", bound=Value, covariant=True)
ChoiceT = TypeVar("ChoiceT", bound=Choice)
ViewT = TypeVar("ViewT")
VariantT = TypeVar("VariantT")


class Migrator(Generic[ValueT]):
    """Reads blobs of any version that `schemas` knows as values of `reader`.

    It plans once for each fingerprint. A field that `reader` lacks is an error, unless it is
    `@removed` or `ignore_unknown` is set.
    """

    def __init__(
        self, reader: type[ValueT], schemas: Schemas | None = None, *, ignore_unknown: bool = False
    ) -> None:
        self._reader = reader
        self.schemas = Schemas() if schemas is None else schemas
        self._fingerprint = reader.FINGERPRINT
        self._native = _native.Migrator(
            reader._codec_.schema, self.schemas._registry, ignore_unknown
        )

    @property
    def other_count(self) -> int:
        """How many variants have become an `@other` one so far."""
        return self._native.other_count

    def migrate(self, blob: Buffer, /, *, limits: Limits | None = None) -> bytes:
        """Validates a blob, and returns one of the same kind in the reader's version."""
        [migrated] = self._migrate(blob, None, limits, 3)
        return migrated

    def _migrate(
        self, blob: Buffer, row: int | None, limits: Limits | None, caller: int
    ) -> list[bytes]:
        """Returns one blob. From a `row`, a batch that outgrows the limits gives several."""
        pieces = []
        while True:
            piece, row, doubts = self._native.migrate(blob, row, limits)
            pieces.append(piece)
            for doubt in doubts:
                warnings.warn(doubt, MigrationWarning, stacklevel=caller)
            if row is None:
                return pieces

    def _current(self, blob: Buffer, row: int | None, limits: Limits | None) -> Sequence[Buffer]:
        kind, fingerprint, _ = _native.header(blob, limits)
        if fingerprint == self._fingerprint:
            return [blob]
        if kind == "schema":
            # It holds no value, so it is no error yet that its values could not be migrated.
            self.schemas.learn(blob, limits=limits)
            return [self._reader.pack_schema(limits=limits)]
        return self._migrate(blob, row, limits, 4)

    @overload
    def unpack(  # type: ignore[overload-overlap]
        self: Migrator[Variants[VariantT]], blob: Buffer, /, *, limits: Limits | None = None
    ) -> VariantT: ...
    @overload
    def unpack(self, blob: Buffer, /, *, limits: Limits | None = None) -> ValueT: ...
    def unpack(self, blob: Buffer, /, *, limits: Limits | None = None) -> Any:
        """As the reader's `unpack`, for any version."""
        [current] = self._current(blob, None, limits)
        return self._reader.unpack(current, limits=limits)

    @overload
    def unpack_batch(  # type: ignore[overload-overlap]
        self: Migrator[Variants[VariantT]], blob: Buffer, /, *, limits: Limits | None = None
    ) -> list[VariantT]: ...
    @overload
    def unpack_batch(self, blob: Buffer, /, *, limits: Limits | None = None) -> list[ValueT]: ...
    def unpack_batch(self, blob: Buffer, /, *, limits: Limits | None = None) -> list[Any]:
        """As the reader's `unpack_batch`, for any version. An embedded schema is learnt."""
        values: list[Any] = []
        for piece in self._current(blob, 0, limits):
            values += self._reader.unpack_batch(piece, limits=limits)
        return values

    @overload
    def view(
        self: Migrator[Message[ViewT]], blob: Buffer, /, *, limits: Limits | None = None
    ) -> ViewT: ...
    @overload
    def view(  # type: ignore[overload-overlap]
        self: Migrator[Variants[VariantT]], blob: Buffer, /, *, limits: Limits | None = None
    ) -> VariantT: ...
    @overload
    def view(
        self: Migrator[ChoiceT], blob: Buffer, /, *, limits: Limits | None = None
    ) -> ChoiceT: ...
    def view(self, blob: Buffer, /, *, limits: Limits | None = None) -> Any:
        """As the reader's `view`, for any version."""
        [current] = self._current(blob, None, limits)
        return self._reader._codec_.view(current, limits=limits)

    @overload
    def views(
        self: Migrator[Message[ViewT]], blob: Buffer, /, *, limits: Limits | None = None
    ) -> list[ViewT]: ...
    @overload
    def views(  # type: ignore[overload-overlap]
        self: Migrator[Variants[VariantT]], blob: Buffer, /, *, limits: Limits | None = None
    ) -> list[VariantT]: ...
    @overload
    def views(
        self: Migrator[ChoiceT], blob: Buffer, /, *, limits: Limits | None = None
    ) -> list[ChoiceT]: ...
    def views(self, blob: Buffer, /, *, limits: Limits | None = None) -> list[Any]:
        """As the reader's `views`, for any version. An embedded schema is learnt."""
        values: list[Any] = []
        for piece in self._current(blob, 0, limits):
            values += self._reader._codec_.views(piece, limits=limits)
        return values
