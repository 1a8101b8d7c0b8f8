#!/usr/bin/env python3
"""Measures what a sweep costs for each point, with points that have almost nothing to simulate."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tools.program import script_parser

LIMIT_MS = 20


def clocks() -> tuple[float, float]:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter(), usage.ru_utime + usage.ru_stime


def seconds(command: list[str], points: int, trials: int) -> list[float]:
    """Wall and CPU time: the least of a few trials, since other work on the machine only adds."""
    times = []
    for _ in range(trials):
        with tempfile.TemporaryDirectory() as folder:
            start = clocks()
            subprocess.run([*command, "--vary", f"seed=1..{points}", "--output", f"{folder}/out.csv"], check=True)
            times.append([end - begin for begin, end in zip(start, clocks(), strict=True)])
    return [min(clock) for clock in zip(*times, strict=True)]


def main() -> int:
    parser = script_parser(__doc__)
    parser.add_argument("--quick", action="store_true", help="try the script on few points, where no limit applies")
    arguments = parser.parse_args()
    few, many, trials = (1, 6, 1) if arguments.quick else (10, 110, 3)
    worst = 0.0
    print("| Machine | Engine | Wall, ms a point | CPU, ms a point |\n|---|---|---|---|")
    for machine in ("tlcc", "cielo"):
        for engine in ("flow", "smpi"):
            command = [str(arguments.program), "sweep", "--machine", machine, "--engine", engine, "--jobs", "1"]
            command += ["--workload", "pingpong", "--param", "iterations=1", "--ranks-per-node", "1"]
            # The difference leaves out what is paid once: starting, and loading SimGrid.
            pairs = zip(seconds(command, few, trials), seconds(command, many, trials), strict=True)
            wall, cpu = (1000 * (long - short) / (many - few) for short, long in pairs)
            print(f"| {machine} | {engine} | {wall:.1f} | {cpu:.1f} |")
            worst = max(worst, wall)
    return int(worst > LIMIT_MS and not arguments.quick)


if __name__ == "__main__":
    sys.exit(main())
