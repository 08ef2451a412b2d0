"""Workers that behave and misbehave, chosen by the first argument."""

from __future__ import annotations

import os
import struct
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tuplewire_worker import Fail, Output, Part, Reject, Unavailable, serve, serve_frames


def count() -> None:
    """Reports the size of each batch, and wants four when it drives."""
    serve(lambda rows: [{"id": rows[0]["id"], "text": f"of {len(rows)}"}], lambda b: len(b) == 4)


def measure() -> None:
    """Gives no output for an odd row, and two of another type for an even one."""
    serve(lambda rows: [{"length": len(r["text"])} for r in rows if r["id"] % 2 == 0] * 2)


def record(log: str) -> None:
    """Writes down the bytes that it is sent, and always asks for more if it may."""
    mode = os.environ["TUPLEWIRE_BATCH_MODE"]
    with Path(log).open("wb", buffering=0) as file:
        for line in sys.stdin.buffer:
            file.write(line)
            if mode == "single" or line == b"EOB\n":
                os.write(1, b"\0")
            elif mode == "worker":
                os.write(1, b"BNC\n")


def poison(how: str) -> None:
    """Passes rows on, unless the batch holds row 13."""
    wire = os.dup(1)

    def process(rows: list[Any]) -> list[Any]:
        if all(row["id"] != 13 for row in rows):
            return rows
        if how == "hang":
            time.sleep(600)
        elif how == "marker":
            os.write(wire, b"WAT\n")
        elif how == "output":
            return [*rows, {"id": "thirteen"}]
        raise ValueError("unlucky")

    serve(process, lambda batch: len(batch) == 8)


def flood() -> None:
    """Answers each line before it reads the next, and is loud about it."""
    for line in sys.stdin.buffer:
        sys.stderr.buffer.write(b"x" * 100_000)
        sys.stdout.buffer.write(b"\0" if line == b"EOB\n" else line)
        sys.stdout.buffer.flush()


def judge() -> None:
    """Rejects one blob, fails another once, anchors a third out of range."""
    has_failed = False

    def process(blobs: list[bytes]) -> Iterator[Part]:
        nonlocal has_failed
        for at, blob in enumerate(blobs):
            if b"reject" in blob:
                yield Reject("not wanted", [at])
            elif b"fail" in blob and not has_failed:
                has_failed = True
                yield Output(blob, [at])
                yield Fail("not now", [at])
            else:
                yield Output(blob, [len(blobs) if b"stray" in blob else at])

    serve_frames(process)


def inflate(log: str) -> None:
    """Makes 40 KB of each row, and counts the rows in a file."""

    def process(rows: list[Any]) -> list[Any]:
        with Path(log).open("ab") as file:
            file.write(b".")
        return [{"id": rows[0]["id"], "text": "x" * 10_000}] * 4

    serve(process)


def needy(down: str) -> None:
    """Passes messages on while the file `down` is missing, and else counts its tries there."""

    def check() -> None:
        if Path(down).exists():
            with Path(down).open("ab") as file:
                file.write(b".")
            raise Unavailable("the database is down")

    def rows(batch: list[Any]) -> Iterator[Any]:
        yield from batch
        check()

    def blobs(batch: list[bytes]) -> Iterator[Part]:
        yield from (Output(blob, [at]) for at, blob in enumerate(batch))
        check()

    if os.environ["TUPLEWIRE_PROTOCOL"] == "frames":
        serve_frames(blobs, lambda batch: len(batch) == 4)
    else:
        serve(rows, lambda batch: len(batch) == 4)


def each(pause: str) -> None:
    """Answers for each line, whatever the mode, and rests after each answer."""
    for line in sys.stdin.buffer:
        os.write(1, line + b"\0")
        time.sleep(float(pause))


def each_frame() -> None:
    """Answers for each frame, whatever the mode."""
    while header := sys.stdin.buffer.read(16):
        _, batch, _, length = struct.unpack("<4I", header)
        output = struct.pack("<4I", ord("O"), batch, 0, length) + sys.stdin.buffer.read(length)
        os.write(1, output + struct.pack("<4I", ord("D"), batch, 0, 0))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
