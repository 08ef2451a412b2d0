"""The tests use the installed package, and the programs that `scripts/test-python` builds."""

import os
import subprocess
from pathlib import Path

import pytest

import tuplewire

# `scripts/test-release` puts the manual and examples of the last release in its place.
ROOT = Path(os.environ.get("TUPLEWIRE_TEST_MANUAL", Path(__file__).parents[3]))


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def market():
    return tuplewire.load(ROOT / "schemas/market.tw")


@pytest.fixture(scope="session")
def orders(program):
    """The example orders, as the program packs them."""
    schema, lines = ROOT / "schemas", ROOT / "examples/data/orders.jsonl"
    return list(tuplewire.read_blobs(program("pack", "-s", schema, "-t", "market.Order", lines)))


@pytest.fixture(scope="session")
def program():
    def run(*arguments, input=b""):
        command = ["tuplewire", *map(str, arguments)]
        return subprocess.run(command, input=input, stdout=subprocess.PIPE, check=True).stdout

    return run


@pytest.fixture(scope="session")
def holder():
    """Returns the class of a tuple whose one field, `v`, has the given type."""
    others = "tuple P { x: u8, y: u8 = 2 } enum Side { buy, sell } enum E { at: P, n: u8?, stop }"
    return lambda ty: tuplewire.loads(f"tuple T {{ v: {ty} }} {others}")["T"]
