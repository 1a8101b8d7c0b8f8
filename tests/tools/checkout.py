"""A copy of the source, in which a test follows the pages that build and install."""

import os
import shutil
import subprocess

from cli import PROGRAM, ROOT
from guide import MPI_ENVIRONMENT, blocks

# apt only says what it would do, since a test may not change the system.
SUDO = '#!/bin/sh\nexec "$@" --simulate\n'


class Stranger:
    """A user with a checkout, and nothing in the environment that leads to the build under test."""

    def __init__(self, home):
        self.home = home
        self.checkout = home / "checkout"
        shutil.copytree(ROOT, self.checkout, ignore=shutil.ignore_patterns(".*", "build", "build-*", "__pycache__"))
        shutil.copy(ROOT / ".gitignore", self.checkout)
        (home / "bin").mkdir()
        (home / "bin/sudo").write_text(SUDO)
        (home / "bin/sudo").chmod(0o755)
        self.environment = {
            **{name: value for name, value in MPI_ENVIRONMENT.items() if not name.startswith(("STORMGLASS", "PYTHON"))},
            "PATH": f"{home}/bin{os.pathsep}{os.environ['PATH']}",
            # With the same options and the same build folder, the objects come from the cache.
            "CMAKE_TOOLCHAIN_FILE": str(PROGRAM.with_name("same-build.cmake")),
            "CMAKE_GENERATOR": "Ninja",
            "SKBUILD_BUILD_DIR": "build",
        }

    def shell(self, commands, folder=None, **variables):
        """What they print on standard output, given that every one succeeds."""
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", commands],
            cwd=folder or self.checkout,
            env={**self.environment, **{name: str(value) for name, value in variables.items()}},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        assert done.returncode == 0, commands + done.stdout[-4000:] + done.stderr[-4000:]
        return done.stdout

    def save_files(self, page, folder):
        for block in blocks(page):
            if block.file:
                (folder / block.file).parent.mkdir(parents=True, exist_ok=True)
                (folder / block.file).write_text(block.text)


def commands(page):
    return [block.text for block in blocks(page) if block.language == "sh"]
