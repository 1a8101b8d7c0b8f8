"""Runs the shell blocks of a page of the manual, as a reader would."""

import os
import re
import subprocess

from cli import PROGRAM, ROOT

# So that Open MPI runs as any user, on any number of cores, and on this host alone.
MPI_ENVIRONMENT = {
    **os.environ,
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "UCX_TLS": "self,sm",
}


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```$", (ROOT / page).read_text(encoding="utf-8"), flags=re.M | re.S)


def follow(page, folder, path=()):
    """What each block prints, on both streams, given that every command succeeds."""
    environment = {**MPI_ENVIRONMENT, "PATH": os.pathsep.join(map(str, [*path, PROGRAM.parent, os.environ["PATH"]]))}
    printed = []
    for block in blocks(page):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", block],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
            check=False,
        )
        assert done.returncode == 0, block + done.stdout
        printed.append(done.stdout)
    return printed
