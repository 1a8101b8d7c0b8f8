"""`stormglass profile`, against counts worked out by hand."""

import json

import pytest
from cli import ROOT, as_json, assert_refused, call, output

SAMPLE = ROOT / "tests/data/version-1/app.trace"


def cells(part):
    return {(cell["from"], cell["to"]): (cell["messages"], cell["bytes"]) for cell in part["matrix"]["cells"]}


def rows(tally):
    return [tuple(row.values()) for row in tally["commonest"]]


def halo(folder, ranks):
    output("trace", "--workload", "halo3d", "--ranks", ranks, "--param", "bytes=1000", "-o", folder / "t")
    return folder / "t"


def test_every_figure_of_the_sample():
    profile = json.loads(call("profile", SAMPLE, "--format", "json").stdout)
    assert (profile["ranks"], profile["measured"], profile["messages"], profile["bytes"]) == (3, True, 5, 16_196)
    assert profile["compute"]["time_s"] == pytest.approx({"mean": 1.5e-4, "min": 0, "max": 3e-4, "imbalance": 1})
    assert profile["compute"]["flops"]["max"] == 1e6
    # The bytes of a get travel towards the rank that asks.
    assert cells(profile) == {(0, 1): (2, 8064), (0, 2): (1, 100), (1, 0): (1, 8000), (2, 1): (1, 32)}
    assert rows(profile["offsets"]) == [(-1, 2, 8032), (1, 2, 8064), (2, 1, 100)]
    assert rows(profile["sizes"]) == [(8000, 2), (32, 1), (64, 1), (100, 1)]
    histogram = [tuple(row.values()) for row in profile["histogram"]]
    assert histogram == [(32, 63, 1, 32), (64, 127, 2, 164), (4096, 8191, 2, 16_000)]
    assert profile["files"] == {"reads": 1, "read_bytes": 1024, "writes": 1, "write_bytes": 4096}
    assert profile["unmodelled"] == {"MPI_Win_lock": 3}

    phases = {phase["name"]: phase for phase in profile["phases"]}
    assert {name: phase["messages"] for name, phase in phases.items()} == {"": 2, "halo exchange": 3, "reduce": 0}
    assert cells(phases[""]) == {(0, 1): (1, 64), (2, 1): (1, 32)}
    assert phases["reduce"]["collective_calls"] == 14
    expected = {("bcast", 3, 1000, 3), ("allreduce", 2, 8, 2), ("gatherv", 3, 20, 2), ("alltoallv", 3, 4, 1)}
    assert expected < set(rows(phases["reduce"]["collectives"]))


def test_offsets_show_a_stencils_grid(folder):
    profile = as_json("profile", halo(folder, 60))
    counts = {offset: messages for offset, messages, _ in rows(profile["offsets"])}
    assert counts == {1: 4 * 4 * 3, -1: 48, 5: 5 * 3 * 3, -5: 45, 20: 5 * 4 * 2, -20: 40}
    assert profile["phases"] == []
    assert 0.01 <= profile["compute"]["time_s"]["min"] < profile["compute"]["time_s"]["max"] <= 0.011


def test_blocks_add_up_the_ranks_in_them(folder):
    path = halo(folder, 60)
    expected = {}
    for (source, target), (messages, size) in cells(as_json("profile", path)).items():
        key = (source // 9 * 9, target // 9 * 9)
        before = expected.get(key, (0, 0))
        expected[key] = (before[0] + messages, before[1] + size)
    coarse = as_json("profile", path, "--blocks", 7)
    assert (coarse["matrix"]["ranks_per_block"], cells(coarse)) == (9, expected)
    assert "54-59" in output("profile", path, "--blocks", 7)


def test_text_has_each_part():
    text = " ".join(call("profile", SAMPLE).stdout.split())
    for words in ("sample on 3 ranks", "0 . 9 1 . 9 5", "== halo exchange ==", "bcast 3 1,000 3 1", "MPI_Win_lock 3"):
        assert words in text


def test_a_late_frequent_size_is_found_among_too_many_others(folder):
    sizes = [7 if i > 40_000 and i % 10 == 0 else 100 + i for i in range(80_000)]
    lines = "".join(f"put 0 {size}\n" for size in sizes)
    (folder / "t").write_text(f"stormglass-trace 1\nranks 1\nrank 0\n{lines}end\n")
    profile = as_json("profile", folder / "t", "--top", 1)
    assert (profile["sizes"]["exact"], rows(profile["sizes"])) == (False, [(7, sizes.count(7))])
    assert profile["bytes"] == sum(sizes)


def test_another_format_and_an_empty_trace(folder):
    (folder / "a.ti").write_text("0 compute 100\n0 send 1 0 10 0\n1 compute 300\n1 recv 0 0 10 0\n")
    profile = as_json("profile", folder / "a.ti")
    assert profile["compute"]["flops"] == {"mean": 200, "min": 100, "max": 300, "imbalance": 0.5}
    assert cells(profile) == {(0, 1): (1, 80)}
    (folder / "t").write_text("stormglass-trace 1\nranks 1\nrank 0\nend\n")
    assert as_json("profile", folder / "t")["messages"] == 0
    assert "0 point-to-point messages" in output("profile", folder / "t")


def test_bad_flags(folder):
    assert_refused(("profile",), "needs a trace")
    assert_refused(("profile", folder / "absent"), "absent")
    assert_refused(("profile", SAMPLE, "--blocks", 0), "--blocks", "1 to 1024")
    assert_refused(("profile", SAMPLE, "--param", "n=1"), "no parameter")
