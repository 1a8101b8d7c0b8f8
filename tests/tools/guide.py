"""Follows a page of the manual, as a reader would.

A fenced block is run if it is `sh` or `python`. One marked `file=NAME` is saved under that name, and one marked
`output` is what the block before it prints, where `...` stands for any lines.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from cli import PROGRAM, ROOT

# So that Open MPI runs as any user, on any number of cores, and on this host alone.
MPI_ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "self,sm",
}
HAS_MPI = PROGRAM.with_name("libstormglass_record.so").exists()
FENCE = re.compile(r"^( *)```(\w*) *(.*)\n((?s:.*?))^\1```$", flags=re.M)


class Block(NamedTuple):
    language: str
    mark: str
    text: str

    @property
    def file(self):
        return self.mark.removeprefix("file=") if self.mark.startswith("file=") else None


def blocks(page):
    return [Block(*found[1:]) for found in FENCE.findall((ROOT / page).read_text(encoding="utf-8"))]


def shell(commands, folder, path=()):
    """What they print, on both streams, given that every one succeeds."""
    places = [*path, PROGRAM.parent, Path(sys.executable).parent, os.environ["PATH"]]
    environment = {
        **MPI_ENVIRONMENT,
        "PATH": os.pathsep.join(map(str, places)),
        "STORMGLASS": str(PROGRAM),
        "PYTHONPATH": str(ROOT / "tools/python"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", commands],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, commands + done.stdout
    return done.stdout


def shows(shown, printed):
    pattern = "".join("(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in shown.splitlines())
    return re.fullmatch(pattern, printed) is not None


def follow(page, folder, path=(), leave_out=()):
    """What each block prints, but those that show output. `leave_out` has the starts of blocks not to run."""
    for name in ("tools", "tests"):
        (folder / name).symlink_to(ROOT / name)
    printed = []
    for block in blocks(page):
        if block.mark == "output":
            assert shows(block.text, printed[-1]), f"{page} shows\n{block.text}\nbut the program prints\n{printed[-1]}"
        elif block.file:
            (folder / block.file).write_text(block.text, encoding="utf-8")
            printed.append("")
        elif block.language == "python":
            (folder / "example.py").write_text(block.text, encoding="utf-8")
            printed.append(shell("python3 example.py", folder, path))
        elif block.language == "sh" and not block.text.startswith(leave_out):
            printed.append(shell(block.text, folder, path))
    return printed
