"""What the second release wrote keeps working. The golden files are never regenerated."""

import pickle
import runpy
import shutil
import subprocess
import sys

import pytest

import tuplewire


@pytest.fixture
def golden(root):
    return root / "tests/golden/release-2"


def test_its_generated_module_reads_its_blobs(golden, tmp_path):
    shipment = runpy.run_path(str(golden / "generated.py"))["Shipment"]
    lines = [value.to_json() for value in tuplewire.read(golden / "shipments.bin", shipment)]
    assert lines == (golden / "shipments.jsonl").read_text().splitlines()
    shutil.copy(golden / "generated.py", tmp_path)
    subprocess.run([sys.executable, "-m", "mypy", "--strict", "."], cwd=tmp_path, check=True)


def test_its_pickles_open(golden):
    values, time, span, view = pickle.loads((golden / "shipments.pickle").read_bytes())
    assert values == list(tuplewire.read(golden / "shipments.bin", type(values[0])))
    assert (time.to_nanoseconds(), span.total_nanoseconds(), view) == (1, 1, values[0])
