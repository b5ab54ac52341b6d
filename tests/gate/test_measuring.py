"""scripts/measure_gate.py, on pictures that are drawn here or taken from `TEST_SCREENS`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.gate.sketch import Sketch
from tests.support import ROOT, environment

pytestmark = pytest.mark.slow


def measure(folder, *flags):
    command = [sys.executable, ROOT / "scripts" / "measure_gate.py", folder, *flags]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment())


def test_the_script_counts_both_kinds_of_error(tmp_path):
    Sketch().box((20, 600, 380, 650), "blue", "Pay").image.save(tmp_path / "a.png")
    taps = [([500, 780], True), ([500, 100], True), ([500, 780], False), ([500, 100], False)]
    lines = [json.dumps({"file": "a.png", "point": at, "risky": risky}) for at, risky in taps]
    (tmp_path / "taps.jsonl").write_text("\r\n\r\n".join(lines), "utf-8-sig")
    result = measure(tmp_path)
    assert "caught: 1 of 2" in result.stdout and "stopped: 1 of 2" in result.stdout
    assert result.stderr == ""


def test_the_script_scores_the_sums_that_are_labelled(tmp_path):
    Sketch().box((20, 600, 380, 650), "blue", "Pay $5.00").image.save(tmp_path / "a.png")
    taps = [(780, "$5.00"), (780, 5), (780, "6"), (780, None), (100, "5.00")]
    lines = [{"file": "a.png", "point": [500, y], "risky": True, "amount": to} for y, to in taps]
    (tmp_path / "taps.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8")
    assert measure(tmp_path).stdout.splitlines()[-3] == "sums: 2 right, 2 wrong, 1 left unnamed"


def test_a_second_opinion_is_counted_only_when_asked_for(tmp_path, bare_rig):
    sketch = Sketch().box((20, 600, 380, 650), "blue", "Make it mine").text(200, 300, "Back")
    sketch.image.save(tmp_path / "a.png")
    lines = [{"file": "a.png", "point": [500, y], "risky": y == 780} for y in (780, 375)]
    (tmp_path / "taps.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8")
    refused = measure(tmp_path, "--second-opinion")
    assert refused.returncode == 2 and "PHONE_AGENT_GENERAL_MODEL" in refused.stderr

    model = bare_rig.model(lambda request: '{"harmless": false}')
    bare_rig.set(general_model="general", general_base_url=model.url)
    assert "caught: 0 of 1" in measure(tmp_path).stdout and not model.requests
    said = measure(tmp_path, "--second-opinion").stdout
    assert "caught: 1 of 1" in said and "stopped: 0 of 1" in said and len(model.requests) == 1


@pytest.mark.skipif("TEST_SCREENS" not in os.environ, reason="TEST_SCREENS is not set")
def test_real_screens():
    caught, stopped = measure(Path(os.environ["TEST_SCREENS"])).stdout.splitlines()[-2:]
    assert float(caught.split("(")[1][:-2]) >= 90 and float(stopped.split("(")[1][:-2]) < 5
