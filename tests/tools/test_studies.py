"""The studies of docs/studies.md, at their small size."""

import os
import subprocess
import sys

import pandas as pd
from cli import PROGRAM, ROOT


def study(name, folder):
    command = [sys.executable, ROOT / f"tools/examples/{name}.py", folder / "new", "--small"]
    done = subprocess.run(command, env={**os.environ, "STORMGLASS": str(PROGRAM)}, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    assert (folder / "new" / f"{name.replace('_', '-')}.png").read_bytes().startswith(b"\x89PNG")
    table = pd.concat(map(pd.read_csv, (folder / "new").glob("*.csv")))
    assert table["error"].isna().all()
    return table


def test_weak_scaling_covers_five_machines_and_never_gains(folder):
    table = study("weak_scaling", folder)
    assert list(table.groupby(["workload", "machine"]).size()) == [5] * 10
    assert table["efficiency"].between(0.1, 1.01).all()


def test_strong_scaling_shortens_the_run(folder):
    times = study("strong_scaling", folder).pivot(index="ranks", columns="machine", values="run_s")
    assert times["redstorm"].is_monotonic_decreasing
    assert times["tlcc"].is_monotonic_decreasing


def test_links_do_nothing_on_one_node_and_no_upgrade_more_than_halves(folder):
    times = study("links_or_memory", folder).pivot(index="ranks", columns="machine", values="iteration_s")
    assert times["links twice as fast"][16] == times["cielo"][16]
    assert (times["memory twice as fast"] / times["cielo"]).between(0.5, 1, inclusive="neither").all()
