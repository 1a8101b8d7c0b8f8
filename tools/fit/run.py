#!/usr/bin/env python3
"""Repeats the fits behind every value marked `fitted`, and prints each result beside the value that ships.

A fit moves its parameters until its figures, simulated by `stormglass validate`, are nearest to what was published, by
least squares on the logarithms. The JSON files in this folder list the fits.
"""

import copy
import json
import math
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scipy.optimize import least_squares

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from tools.program import ROOT, as_json, script_parser

HERE = Path(__file__).resolve().parent
# Simulated time moves in small jumps, so slopes are taken over 2%.
STEP = 0.02
# A shipped value is stale if refitting would bring its figures this much nearer, as a root mean square.
STALE = 0.02
Tree = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    """A value of some machines, or a param of a workload."""

    section: str  # of a figure's run: "set" or "params"
    owners: list[str]
    key: str
    shipped: float
    unit: str

    @staticmethod
    def read(entry: Tree, program: Path) -> "Parameter":
        if "workload" in entry:
            section, owners, key = "params", [entry["workload"]], entry["param"]
            value = next(w for w in as_json(program, "workloads") if w["name"] == owners[0])["params"][key]
        else:
            section, owners, key = "set", entry["machines"], entry["set"]
            value = as_json(program, "show", owners[0])
            for part in key.split("."):
                value = value[int(part) if part.isdigit() else part]
        number = re.fullmatch(r"([\d.]+(?:e[-+]?\d+)?)\s*([^\d*+^(]*)", str(value))
        if number is None:
            sys.exit(f"{owners[0]}: {key} is {value!r}; a fitted value must be a number, with or without a unit")
        return Parameter(section, owners, key, float(number[1]), number[2])

    def text(self, factor: float, digits: int = 9) -> str:
        return f"{self.shipped * factor:.{digits}g} {self.unit}".strip()

    def apply(self, figure: Tree, factor: float) -> None:
        for run in figure.get("runs", {"": figure.get("run")}).values():
            owner = run.get("workload") if self.section == "params" else run.get("machine", figure["machine"])
            if owner in self.owners:
                run.setdefault(self.section, {}).setdefault(self.key, self.text(factor))


def shipped_figures() -> Iterator[Tree]:
    for path in sorted((ROOT / "platforms" / "figures").glob("*.json")):
        tree = json.loads(path.read_text())
        inherited = {key: tree[key] for key in ("machine", "source") if key in tree}
        yield from (inherited | figure for figure in tree["figures"])


def refit(fit: Tree, figures: dict[tuple[str, str], Tree], program: Path, scratch: Path) -> bool:
    """Prints one fit, and says whether its shipped values still stand."""
    parameters = [Parameter.read(entry, program) for entry in fit["parameters"]]
    chosen = [figures[machine, name] for machine, name in fit["figures"]]

    def residuals(logarithms: Sequence[float]) -> list[float]:
        trial = copy.deepcopy(chosen)
        for parameter, logarithm in zip(parameters, logarithms, strict=True):
            for figure in trial:
                parameter.apply(figure, math.exp(logarithm - 1))
        scratch.write_text(json.dumps({"format": 1, "figures": trial}))
        rows = as_json(program, "validate", "--all", "--figures", scratch)
        return [math.log(row["simulated"] / row["published"]) for row in rows]

    # The logarithms are offset by 1, since SciPy takes its steps relative to the value.
    start = [1.0] * len(parameters)
    before = residuals(start)
    found = least_squares(residuals, start, diff_step=STEP, xtol=1e-3, ftol=1e-3, gtol=1e-4, max_nfev=20)
    stands = math.hypot(*before) - math.hypot(*found.fun) <= STALE * math.sqrt(len(before))

    print(f"{fit['name']}: {'the shipped values stand' if stands else 'STALE'}")
    for parameter, logarithm in zip(parameters, found.x, strict=True):
        fitted = parameter.text(math.exp(logarithm - 1), 4)
        print(f"  {', '.join(parameter.owners)}: {parameter.key} = {fitted} (shipped: {parameter.text(1)})")
    for figure, old, new in zip(chosen, before, found.fun, strict=True):
        print(f"  {figure['machine']}, {figure['figure']}: {math.expm1(new):+.1%} (shipped: {math.expm1(old):+.1%})")
    sys.stdout.flush()
    return stands


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("names", nargs="*", help="run only the fits whose name holds one of these (default: all)")
    arguments = parser.parse_args()
    fits = [fit for path in sorted(HERE.glob("*.json")) for fit in json.loads(path.read_text())["fits"]]
    wanted = [fit for fit in fits if not arguments.names or any(name in fit["name"] for name in arguments.names)]
    if not wanted:
        parser.error(f"no such fit; there are: {', '.join(fit['name'] for fit in fits)}")
    figures = {(figure["machine"], figure["figure"]): figure for figure in shipped_figures()}
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [refit(fit, figures, arguments.program, Path(folder) / "figures.json") for fit in wanted]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
