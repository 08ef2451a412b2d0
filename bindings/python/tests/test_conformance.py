import json
import subprocess
import sys
from pathlib import Path

import tuplewire


def test_the_runner_finds_no_fault():
    driver = Path(__file__).with_name("driver.py")
    subprocess.run(["tuplewire-conformance", "--", sys.executable, driver], check=True)


def test_json_and_dicts_keep_every_vector(root):
    for line in (root / "tests/vectors/valid.jsonl").read_bytes().splitlines():
        vector = json.loads(line)
        cls = tuplewire.loads(vector["schema"])[vector["type"]]
        for value in cls.unpack_batch(bytes.fromhex(vector["blob"])):
            parsed = cls.from_json(value.to_json(), time_unit="field")
            assert parsed.pack() == value.pack(), vector["name"]
            assert cls.from_dict(value.to_dict()).pack() == value.pack(), vector["name"]
