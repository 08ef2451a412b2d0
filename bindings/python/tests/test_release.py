"""What the second release wrote keeps working. The golden files are never regenerated."""

import pickle
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tuplewire

# What that release wrote for `names.tw`, in which members would share a Python name.
NAMES = Path(__file__).with_name("release-2")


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


def test_its_generated_module_is_refused_if_it_declares_a_name_that_is_gone():
    with pytest.raises(ImportError, match=r"`a_b` of Choice is now .*`a_b_plain`; generate it"):
        runpy.run_path(str(NAMES / "names.py.txt"))


class Request(tuplewire.load(NAMES / "names.tw")["Headers"]):
    """The pickles hold an instance of this, with an attribute of its own."""


@pytest.mark.parametrize("unpickler", [pickle.Unpickler, pickle._Unpickler])
def test_its_pickles_open_whole_if_they_hold_names_that_are_gone(unpickler):
    class Unpickler(unpickler):
        def find_class(self, module, name):
            return Request if name == "Request" else super().find_class(module, name)

    with (NAMES / "names.pickle").open("rb") as stored:
        headers, request, view, variants, classes = Unpickler(stored).load()
    fields = {"content-type": 1, "content_type": 2, "choice": {"a_b": 3}}
    assert headers.to_dict() == request.to_dict() == view.to_dict() == fields
    assert (type(request), request.note) == (Request, "kept")
    spelt = ["a-b", "a_b", {"a-b": 4}, {"a_b": 5}, "c-d", "c_d"]
    assert [variant.to_dict() for variant in variants] == spelt
    schemas = tuplewire.load(NAMES / "names.tw")
    assert classes == [schemas["Choice"], schemas["Choice"].a_b_plain, schemas["Plain"]]
    assert pickle.loads(pickle.dumps([headers, variants])) == [headers, variants]
    for owner, name in (headers, "content_type"), (classes[0], "a_b"), (classes[2], "a_b"):
        assert not hasattr(owner, name)
