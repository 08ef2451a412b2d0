"""Times the package beside its peers. docs/performance.md has the method.

It prints the workload, the operation, the library, and the nanoseconds and packed bytes of a
message, between tabs.
"""

import argparse
import statistics
import time
from collections import deque
from pathlib import Path

from libraries import Run, Workload, runs

import tuplewire

# Each workload's type, and the two fields that are read from it.
WORKLOADS = {
    "log": ("bench.Log", ("status", "user")),
    "player": ("bench.Player", ("level", "name")),
    "contacts": ("bench.Contacts", ("score", "radius")),
    "order": ("market.Order", ("id", "source")),
    "post": ("bench.Post", ("id", "text")),
    "grid": ("bench.Grid", ("turn", "layers[0].id")),
    "quote": ("bench.Quote", ("time", "symbol")),
}


def medians(turns: list[Run], rounds: int) -> list[float]:
    """Returns the CPU time of each run. They take turns, so that noise falls on all alike."""
    times: list[list[int]] = [[] for _ in turns]
    for _ in range(rounds):
        for run, taken in zip(turns, times, strict=True):
            # The other runs have pushed its messages out of the caches.
            deque(run.results(), maxlen=0)
            start = time.thread_time_ns()
            deque(run.results(), maxlen=0)
            taken.append(time.thread_time_ns() - start)
    return [statistics.median(taken) for taken in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=Path, help="the folder from scripts/bench-messages")
    parser.add_argument("rounds", type=int, nargs="?", default=21)
    parser.add_argument("workload", nargs="?", choices=WORKLOADS)
    arguments = parser.parse_args()
    schemas = tuplewire.load(Path(__file__).parents[3] / "schemas")
    for name in [arguments.workload] if arguments.workload else WORKLOADS:
        type_name, two_fields = WORKLOADS[name]
        blobs = list(tuplewire.read_blobs(arguments.messages / f"{name}.bin"))
        turns = runs(Workload(schemas, schemas[type_name], blobs, two_fields))
        for run, taken in zip(turns, medians(turns, arguments.rounds), strict=True):
            is_packing = run.operation == "pack"
            size = f"{statistics.mean(map(len, run.results())):.1f}" if is_packing else ""
            print(name, run.operation, run.library, f"{taken / len(blobs):.1f}", size, sep="\t")


if __name__ == "__main__":
    main()
