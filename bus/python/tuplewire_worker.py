#!/usr/bin/env python3
"""A worker for `tuplewire bridge`, in any batch mode and either protocol.

Copy this file beside your own and call `serve` or `serve_frames`. Run as a program,
it passes every message on unchanged. It needs Python 3.9 and nothing else.
"""

from __future__ import annotations

import json
import os
import struct
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, ClassVar, TypeVar, Union

__all__ = ["Fail", "Output", "Reject", "Unavailable", "serve", "serve_frames"]

T = TypeVar("T")

_HEADER = struct.Struct("<4I")
_OUTAGE_STATUS = 75


@dataclass(frozen=True)
class Output:
    """A blob, anchored to these places in the batch, or to all if there are none."""

    content: bytes
    anchors: Sequence[int] = ()
    kind: ClassVar[str] = "O"


@dataclass(frozen=True)
class Fail:
    """Asks for these messages to be replayed."""

    reason: str
    anchors: Sequence[int] = ()
    kind: ClassVar[str] = "F"


@dataclass(frozen=True)
class Reject:
    """Sends these messages to the dead-letter topic."""

    reason: str
    anchors: Sequence[int] = ()
    kind: ClassVar[str] = "R"


Part = Union[Output, Fail, Reject]


class Unavailable(Exception):
    """Raise this when something that the worker needs is down, such as its database.

    The bridge waits, sends the same batch again, and counts no attempt.
    """


def _hundred(batch: Sequence[object]) -> bool:
    return len(batch) >= 100


def serve(
    process: Callable[[list[Any]], Iterable[Any]],
    enough: Callable[[list[Any]], bool] = _hundred,
) -> None:
    """Speaks markers: `process` turns each batch of JSON values into any number more.

    In single mode a batch has one value. When the worker drives, `enough` says whether
    a batch is complete. An exception ends the program and, unless it is `Unavailable`,
    fails the batch.
    """
    out = _take_stdout("markers")
    values = (None if line == b"EOB\n" else json.loads(line) for line in sys.stdin.buffer)
    with _exit_in_an_outage():
        for batch in _batches(values, enough):
            if batch is None:
                out.write(b"BNC\n")
            else:
                out.writelines(_line(value) for value in process(batch))
                out.write(b"\0")
            out.flush()


def serve_frames(
    process: Callable[[list[bytes]], Iterable[Part]],
    enough: Callable[[list[bytes]], bool] = _hundred,
) -> None:
    """Speaks frames: like `serve`, with blobs, exact anchors and explicit failures.

    When `process` raises `Unavailable`, the program goes on running.
    """
    out = _take_stdout("frames")
    batch_id = 0

    def blobs() -> Iterator[bytes | None]:
        nonlocal batch_id
        while header := sys.stdin.buffer.read(_HEADER.size):
            kind, batch_id, _, length = _HEADER.unpack(header)
            yield sys.stdin.buffer.read(length) if kind == ord("M") else None

    def write(kind: str, anchors: Sequence[int] = (), content: bytes = b"") -> None:
        out.write(_HEADER.pack(ord(kind), batch_id, len(anchors), len(content)))
        out.write(struct.pack(f"<{len(anchors)}I", *anchors) + content)

    def answer(batch: list[bytes]) -> None:
        try:
            for part in process(batch):
                content = part.content if isinstance(part, Output) else part.reason.encode()
                write(part.kind, part.anchors, content)
        except Unavailable as outage:
            write("U", content=str(outage).encode(errors="replace"))
        else:
            write("D")

    with _exit_in_an_outage():
        for batch in _batches(blobs(), enough):
            if batch is None:
                write("N")
            else:
                answer(batch)
            out.flush()


@contextmanager
def _exit_in_an_outage() -> Iterator[None]:
    try:
        yield
    except Unavailable as outage:
        print(outage, file=sys.stderr)
        sys.exit(_OUTAGE_STATUS)


def _batches(
    messages: Iterable[T | None], enough: Callable[[list[T]], bool]
) -> Iterator[list[T] | None]:
    """Groups messages, in which `None` ends a batch. Yields `None` to ask for more."""
    mode = os.environ.get("TUPLEWIRE_BATCH_MODE", "single")
    batch: list[T] = []
    for message in messages:
        if message is not None:
            batch.append(message)
        if message is None or mode == "single" or (mode == "worker" and enough(batch)):
            yield batch
            batch = []
        elif mode == "worker":
            yield None


def _line(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), allow_nan=False).encode() + b"\n"


def _take_stdout(protocol: str) -> BinaryIO:
    """Keeps standard output for the protocol; a stray `print` goes to standard error."""
    if os.environ.get("TUPLEWIRE_PROTOCOL", protocol) != protocol:
        sys.exit(f"this worker needs `--protocol {protocol}`")
    out = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return out


if __name__ == "__main__":
    if os.environ.get("TUPLEWIRE_PROTOCOL") == "frames":
        serve_frames(lambda blobs: (Output(blob, [at]) for at, blob in enumerate(blobs)))
    else:
        serve(lambda values: values)
