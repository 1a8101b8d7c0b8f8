"""How the benchmarks and the fits find the program and call it."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
# A figure outside its tolerance gives this status, and the output still describes it.
FIGURE_FAILED = 1


def script_parser(description: str | None) -> argparse.ArgumentParser:
    """A script's command line, with `--program`. Its path is absolute, since commands run in scratch folders."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--program",
        type=lambda path: Path(path).resolve(),
        default=os.environ.get("STORMGLASS", str(ROOT / "build/stormglass")),
        help="the stormglass to run (default: $STORMGLASS, or build/stormglass)",
    )
    return parser


def as_json(program: Path, *words: object, folder: Path | None = None) -> Any:  # noqa: ANN401
    """What a command prints. If it fails, the script ends with its message."""
    command = [str(program), *map(str, words), "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, FIGURE_FAILED):
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    return json.loads(done.stdout)
