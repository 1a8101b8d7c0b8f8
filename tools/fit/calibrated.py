#!/usr/bin/env python3
"""Makes the shipped machines that come from `stormglass calibrate`, and their figures.

With --hold-out it changes no file: it calibrates without each machine's largest jobs, and predicts those.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tools.program import ROOT, as_json, script_parser

HERE = Path(__file__).resolve().parent
RECIPES = json.loads((HERE / "bases/recipes.json").read_text())
COLLECTIVES = ("allreduce", "alltoall", "allgather")
FIGURE_SIZES = (8, 1024, 65536, 1048576)
TOLERANCE = {"input": 0.02, "fitted": 0.1, "predicted": 0.1}
SLOW_MESSAGES = 100_000

Tree = dict[str, Any]


def calibrate(program: Path, name: str, inputs: list[str], folder: Path, output: Path) -> list[Tree]:
    report = as_json(program, "calibrate", "--base", HERE / f"bases/{name}.json", "-o", output, *inputs, folder=folder)
    for warning in report["warnings"]:
        print(f"{name}: warning: {warning}", file=sys.stderr)
    return list(report["measurements"])


def run_of(table: Tree, size: int, recipe: Tree) -> Tree | None:
    """The shipped workload that stands for a row, if there is one."""
    if table["test"] in COLLECTIVES:
        return {"workload": table["test"], "params": {"bytes": size, "iterations": 1}, "ranks": table["ranks"]}
    if table["test"] == "stream":
        return {"workload": "stream", "ranks": table["ranks"]}
    if table["test"] == "ping-pong" and table["role"] == "fitted":
        seats = recipe["seats"][table["file"]]
        return {"workload": "pingpong", "params": {"bytes": size, "iterations": 1}, "placement": seats}
    return None


def figures_of(tables: list[Tree], recipe: Tree) -> list[Tree]:
    figures = []
    for table in tables:
        for row in table["rows"]:
            run = run_of(table, row["bytes"], recipe)
            streams = table["test"] == "stream"
            if run is None or not (streams or row["bytes"] in FIGURE_SIZES or len(table["rows"]) <= 2):
                continue
            size = "" if streams else f", {row['bytes']} B"
            rate = row["bytes"] * table["ranks"] / row["measured_s"]
            figure = {
                "figure": f"{table['test']}, {table['where']}{size}",
                "role": "fitted" if table["test"] in COLLECTIVES else "input",
                "note": table["file"],
                "run": run,
                "value": "metrics.bandwidth_Bps" if streams else "metrics.latency_s",
                "published": f"{rate / 1e9:.6g} GB/s" if streams else f"{row['measured_s'] * 1e6:.9g} us",
            }
            if table["test"] == "alltoall" and table["ranks"] ** 2 > SLOW_MESSAGES and row["bytes"] > FIGURE_SIZES[0]:
                figure["slow"] = True
            if abs(row["error"]) > TOLERANCE[figure["role"]]:
                figure["known_miss"] = {"cause": recipe["cause"], "guard": round(abs(row["error"]) + 0.05, 2)}
            figures.append(figure)
    return figures


def compact(tree: object, indent: str = "") -> str:
    """JSON with whatever fits on a line, or is a list of values, on one."""
    line = json.dumps(tree, ensure_ascii=False)
    inner = indent + "  "
    if isinstance(tree, dict) and len(line) > 160:
        members = [f"{inner}{json.dumps(key)}: {compact(value, inner)}" for key, value in tree.items()]
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if isinstance(tree, list) and len(line) > 160 and isinstance(tree[0], dict):
        return "[\n" + ",\n".join(inner + compact(item, inner) for item in tree) + f"\n{indent}]"
    return line


def ship(program: Path, name: str, recipe: Tree, folder: Path) -> None:
    path = ROOT / f"platforms/machines/{name}.json"
    tables = calibrate(program, name, recipe["inputs"] + recipe["largest"], folder, path)
    machine = {"format": 1, "name": name, "description": recipe["description"], **json.loads(path.read_text())}
    path.write_text(compact(machine) + "\n")
    figures = {"format": 1, "machine": name, "source": recipe["source"], "figures": figures_of(tables, recipe)}
    (ROOT / f"platforms/figures/{name}.json").write_text(compact(figures) + "\n")
    errors = [abs(row["error"]) for table in tables if table["test"] in COLLECTIVES for row in table["rows"]]
    print(f"{name}: {len(errors)} collectives fitted, median {statistics.median(errors):.1%}, worst {max(errors):.1%}")


def hold_out(program: Path, name: str, recipe: Tree, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        machine = Path(scratch) / "smaller.json"
        calibrate(program, name, recipe["inputs"], folder, machine)
        tables = as_json(program, "calibrate", "--base", machine, "--check", *recipe["largest"], folder=folder)
    for test in (*COLLECTIVES, "all"):
        errors = [
            row["error"]
            for table in tables["measurements"]
            for row in table["rows"]
            if table["test"] in COLLECTIVES and test in (table["test"], "all") and 8 <= row["bytes"] <= 1 << 20
        ]
        if errors:
            median = statistics.median(map(abs, errors))
            print(f"{name}, {test}: {len(errors)} predicted, median {median:.1%}, worst {max(errors, key=abs):+.1%}")


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument(
        "folder", type=Path, help="holds a folder for each machine, with the files of bases/recipes.json"
    )
    parser.add_argument("--machine", choices=RECIPES)
    parser.add_argument("--hold-out", action="store_true", help="predict the largest jobs from the others")
    arguments = parser.parse_args()
    for name, recipe in RECIPES.items():
        if arguments.machine in (None, name):
            step = hold_out if arguments.hold_out else ship
            step(arguments.program, name, recipe, arguments.folder / name)


if __name__ == "__main__":
    main()
