"""Times the package beside its peers, and prints the tables of docs/python.md."""

import argparse
import json
import statistics
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import polars
from libraries import Library, libraries
from workloads import SET_LEN, Workload, workloads

import tuplewire


def medians(
    runs: dict[str, Callable[[], object]], rounds: int, clock: Callable[[], int]
) -> dict[str, float]:
    """Returns the nanoseconds of each run. They take turns, so that noise falls on all alike."""
    times: dict[str, list[int]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            start = clock()
            run()
            times[name].append(clock() - start)
    return {name: statistics.median(taken) for name, taken in times.items()}


def drain(results: Iterable[object]) -> None:
    deque(results, maxlen=0)


def operations(workload: Workload, library: Library) -> dict[str, Callable[[], object]]:
    blobs = [library.pack(value) for value in library.values]
    assert [library.unpack(blob) for blob in blobs] == library.values
    expected = [workload.two_fields(workload.cls.from_dict(row)) for row in workload.rows]
    assert [workload.two_fields(library.view(blob)) for blob in blobs] == expected
    return {
        "pack": lambda: drain(map(library.pack, library.values)),
        "unpack": lambda: drain(map(library.unpack, blobs)),
        "read two fields": lambda: drain(map(workload.two_fields, map(library.view, blobs))),
    }


def messages(rounds: int) -> None:
    peers = ["msgspec", "msgspec, tuned", "protobuf", "json"]
    print(f"| Workload | Operation | ns | {' | '.join(peers)} |\n|---|---|{'--:|' * 5}")
    for workload in workloads():
        runs = {name: operations(workload, it) for name, it in libraries(workload).items()}
        for operation in runs["tuplewire"]:
            turns = {name: run[operation] for name, run in runs.items()}
            taken = medians(turns, rounds, time.thread_time_ns)
            ours = taken["tuplewire"]
            ratios = [f"{ours / taken[peer]:.2f}" if peer in taken else "" for peer in peers]
            print(
                f"| `{workload.name}` | {operation} | {ours / SET_LEN:.0f} | {' | '.join(ratios)} |"
            )


def frames(rows: int, rounds: int) -> None:
    workload = workloads()[-1]
    values = [workload.cls.from_dict(row) for row in workload.rows]
    with tempfile.TemporaryDirectory() as folder:
        blobs, lines = Path(folder, "orders.bin"), Path(folder, "orders.jsonl")
        blobs.write_bytes(b"".join(value.pack() for value in values) * (rows // SET_LEN))
        lines.write_text("".join(json_line(value) for value in values) * (rows // SET_LEN))

        def ours() -> Any:
            return polars.DataFrame(tuplewire.read_arrow(blobs, workload.cls))

        theirs = partial(polars.read_ndjson, lines, schema=polars.read_ndjson(lines).schema)
        assert ours()["id"].to_list() == theirs()["id"].to_list()
        taken = medians({"ours": ours, "theirs": theirs}, rounds, time.perf_counter_ns)
    print(
        f"\n{rows:,} orders into polars: {taken['ours'] / 1e9:.2f} s, "
        f"{taken['ours'] / taken['theirs']:.2f} of the time of its reader for JSON Lines"
    )


def json_line(order: Any) -> str:
    """polars would make a column of each key of a map, so it gets a list of entries, as from us."""
    row = json.loads(order.to_json())
    row["tags"] = [{"key": key, "value": value} for key, value in row["tags"].items()]
    return json.dumps(row, separators=(",", ":"), ensure_ascii=False) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="fewer rounds and rows")
    is_quick = parser.parse_args().quick
    messages(rounds=41 if is_quick else 301)
    frames(rows=100_000 if is_quick else 1_000_000, rounds=5)
