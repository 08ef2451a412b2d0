"""Streams of blobs as Arrow record batches."""

from __future__ import annotations

import builtins
import io
import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from tuplewire import _native
from tuplewire._errors import MigrationWarning
from tuplewire._schemas import Schemas

if TYPE_CHECKING:
    from tuplewire._blobs import Source
    from tuplewire._native import ArrowStream, Limits
    from tuplewire._values import Value


def read_arrow(
    source: Source,
    schemas: Schemas | builtins.type[Value] | None = None,
    type: str | builtins.type[Value] | None = None,
    *,
    migrate: bool = False,
    ignore_unknown: bool = False,
    limits: Limits | None = None,
    batch_rows: int = 65_536,
) -> ArrowStream:
    """Returns the values of a path, a binary file or bytes, for pyarrow, polars or DuckDB to read.

    `type` is a class or a name in `schemas`. Without it, the rows have the type of the first value,
    which `schemas` or the stream itself must describe. With `migrate`, other versions of that type
    are converted, and `ignore_unknown` lets that drop fields. As with `read`, a class alone can
    take the place of `schemas`.
    """
    if isinstance(schemas, builtins.type) and type is None:
        schemas, type = None, schemas
    if schemas is None:
        schemas = Schemas()
    elif not isinstance(schemas, Schemas):
        raise TypeError(f"expected Schemas, or a class and no `type`, found {schemas!r}")
    if ignore_unknown and not migrate:
        raise ValueError("`ignore_unknown` has no effect without `migrate`")
    if batch_rows < 1:
        raise ValueError(f"expected `batch_rows` of at least 1, found {batch_rows}")
    cls = schemas[type] if isinstance(type, str) else type
    schema = None if cls is None else cls._codec_.schema
    return _native.open_arrow(
        _readable(source), schemas._registry, schema, migrate, ignore_unknown, limits, batch_rows
    )


def _readable(source: Source) -> object:
    """Returns bytes, the absolute path of a regular file, or a file that can be read once."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).absolute()
        if path.is_file():
            return path
        # The stream's owner may never finish it, so this file closes with no warning.
        return _Pipe(path)
    if isinstance(source, bytes) or hasattr(source, "read"):
        return source
    return memoryview(source).tobytes()


class _Pipe(io.FileIO):
    def __del__(self) -> None:
        self.close()


def warn(text: str) -> None:
    """The native module calls this for a doubtful migration."""
    warnings.warn(text, MigrationWarning, stacklevel=3)
