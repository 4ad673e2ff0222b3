"""The scripts run. Nothing here depends on how fast."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


def run(script, *arguments):
    command = [sys.executable, script, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_a_later_run_replaces_only_its_own_studies(tmp_path):
    for studies in (["documents", "reading"], ["documents"]):
        done = run("scripts/benchmark.py", *studies, "--quick", "--output", tmp_path)
        assert done.returncode == 0, done.stderr
    runs = json.loads((tmp_path / "record.json").read_text())
    assert [list(run["seconds"]) for run in runs] == [["reading"], ["documents"]]
    assert list(pd.read_csv(tmp_path / "documents.csv")["documents"]) == [2500, 10_000]
    assert (tmp_path / "reading.png").read_bytes().startswith(b"\x89PNG")


def test_the_tool_that_the_docs_add_is_measured(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from bench import tools
    from bench.binary import DEFAULT_BINARY, Binary
    from bench.lab import Lab
    from bench.studies import recovery

    page = (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], vars(tools))
    table = recovery.measure(Lab(Binary(DEFAULT_BINARY), tmp_path, quick=True)).set_index("tool")
    assert table.loc["Stickbreak", "right"]
    assert table.loc["GaussianMixture, tied", "ari"] > 0.8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["speed"], "no study is called speed"),
        (["ranks"], "needs --mpi-binary"),
        (["--binary", "absent"], "absent does not exist"),
    ],
)
def test_a_mistake_gets_a_message(arguments, message):
    done = run("scripts/benchmark.py", "--quick", *arguments)
    assert done.returncode != 0
    assert message in done.stderr.splitlines()[-1]


def test_the_process_is_drawn(tmp_path):
    assert run("scripts/draw_process.py", "--output", tmp_path).returncode == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["restaurant.png", "sticks.png"]
