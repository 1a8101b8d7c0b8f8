"""A file past a limit is refused, within 2 GB of memory."""

import json
import os
import resource

import pytest
from cli import TOY, call, limited, write_json

SHOW = ("show",)
WORK = ("run", "--machine", TOY, "--engine", "flow", "--workload")
PLACE = (*WORK, "pingpong", "--placement")
CALIBRATE = ("calibrate", "--base", TOY, "--output", "/dev/null")
FIGURES = ("validate", "--figures")
JOBS = ("jobs", "--machine", TOY)
OSU = "# OSU MPI Latency Test\n"


def assert_refused_under_cap(args, words):
    done = call(*args, **limited({resource.RLIMIT_AS: 2 * 10**9}))
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert len(done.stderr) < 1000


def machine(**keys):
    return json.dumps({"extends": "tlcc", **keys})


def steps(step, count, **rest):
    return json.dumps({"steps": [step] * count, **rest})


HALO = {"halo": {"dims": 8, "bytes": 8, "corners": 8, "periodic": True}}
CASES = {
    "nests deeper than 200": (SHOW, lambda: '{"a":' * 201),
    "more than 10000 keys": (SHOW, lambda: json.dumps(dict.fromkeys(range(10_001)))),
    "longer than 1000 characters": (SHOW, lambda: json.dumps({"k" * 1001: 1})),
    "more than 1048576 items": (JOBS, lambda: "[" + "0," * 2**20 + "0]"),
    "noise: has 257 items": (SHOW, lambda: machine(noise=[{}] * 257)),
    "node_types: has 257 entries": (SHOW, lambda: machine(node_types={f"t{i}": {} for i in range(257)})),
    "hosts: has 65537 items": (SHOW, lambda: machine(network={"topology": {"hosts": [0] * 65_537}})),
    "more than 1000000 tags": (SHOW, lambda: "<a>" * 1_000_001),
    "machine: unknown key": (SHOW, lambda: "<machine>" * 100_000 + "</machine>" * 100_000),
    "larger than 8 MiB": (WORK, lambda: steps({}, 0, description="x" * 2**23)),
    "more than 200000 values": (WORK, lambda: steps({"barrier": {}}, 100_000)),
    "longer than 4000 characters": (WORK, lambda: steps({"write": {"bytes": "1+" * 2000 + "1"}}, 1)),
    "more than 1000 names": (WORK, lambda: steps({}, 0, params={f"p{i}": f"p{i + 1}" for i in range(1001)})),
    "more than 1000000 directions": (WORK, lambda: steps(HALO, 153)),
    "more than 16777216 rows": (PLACE, lambda: "0\n" * (2**24 + 1)),
    "list at most 10000": (FIGURES, lambda: json.dumps({"figures": [{}] * 10_001})),
    "list from 1 to 10000": (JOBS, lambda: json.dumps({"jobs": [{}] * 10_001})),
    "more than 1000000 lines": (CALIBRATE, lambda: "\n" * 1_000_001),
    "longer than 1000000 characters": (CALIBRATE, lambda: "x" * 1_000_001),
    "more than 1000 tables": (CALIBRATE, lambda: OSU * 1001),
    "more than 10000 rows": (CALIBRATE, lambda: OSU + "".join(f"{size} 2\n" for size in range(10_001))),
}


@pytest.mark.parametrize("words", CASES)
def test_each_limit(tmp_path, words):
    command, text = CASES[words]
    (tmp_path / "file.txt").write_text(text())
    assert_refused_under_cap([*command, tmp_path / "file.txt"], words)


@pytest.mark.parametrize("command", [SHOW, WORK, PLACE, CALIBRATE, FIGURES, JOBS])
def test_a_device_without_end(command):
    assert_refused_under_cap([*command, "/dev/zero"], "binary")


def test_a_file_of_10_gb(tmp_path):
    (tmp_path / "sparse.json").write_text(TOY.read_text())
    os.truncate(tmp_path / "sparse.json", 10**10)
    assert_refused_under_cap([*SHOW, tmp_path / "sparse.json"], "larger than 128 MiB")


def test_the_files_that_a_machine_names(tmp_path):
    def graph(name):
        return write_json(tmp_path / "m.json", {"network": {"topology": {"kind": "graph", "edge_file": name}}})

    os.mkfifo(tmp_path / "pipe.json")
    assert_refused_under_cap([*SHOW, graph("pipe.json")], "is a pipe")
    assert_refused_under_cap([*SHOW, write_json(tmp_path / "m.json", {"extends": "pipe.json"})], "is a pipe")
    (tmp_path / "edges.txt").write_text("0 1\n" * (2**20 + 1))
    assert_refused_under_cap([*SHOW, graph("edges.txt")], "more than 1048576 rows")
    for depth in range(65):
        write_json(tmp_path / f"{depth}.json", {"extends": f"{depth + 1}.json"})
    assert_refused_under_cap([*SHOW, tmp_path / "0.json"], "more than 64 files deep")
