"""`run --details` and `run --timeline`, against hand answers and the run's own totals."""

import json
from collections import Counter, defaultdict

import pytest
from cli import PINGPONG, TOY, as_json, assert_refused, call, output, skeleton

RUN = ("run", "--machine", TOY)
ENGINES = pytest.mark.parametrize("engine", ["smpi", "flow"])
NAME = 'a"b\\ </b> é'
PHASE = "solve"
MIXED = [
    {
        "repeat": 3,
        "steps": [
            {"compute": {"flops": "1e6*(1+rank)", "bytes": 1e5}, "phase": PHASE},
            {"halo": {"dims": 2, "bytes": 20000}},
            {"allreduce": {"bytes": 8}},
            {"barrier": {}},
        ],
    }
]


@pytest.fixture
def mixed(tmp_path):
    return (*RUN, "--workload", skeleton(tmp_path, MIXED, name=NAME), "--ranks", 12)


def events_of(path):
    return json.loads(path.read_text(encoding="utf-8"))["traceEvents"]


def span(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event["dur"] * 1000)


@ENGINES
def test_details_add_up_and_change_nothing(mixed, engine):
    result = as_json(*mixed, "--engine", engine, "--details")
    details = result.pop("details")
    assert result == as_json(*mixed, "--engine", engine)
    for part, ranks in details["ranks"]["breakdown_s"].items():
        assert sum(ranks) / 12 == pytest.approx(result["breakdown_s"][part])
    assert details["ranks"]["breakdown_s"]["compute"] == pytest.approx([3e-4 * (1 + rank) for rank in range(12)])
    assert [(each["rank"], each["node"]) for each in details["slowest_ranks"][:2]] == [(11, 2), (10, 2)]
    assert sum(map(sum, details["matrix"]["bytes"])) == result["bytes"]
    assert sum(map(sum, details["matrix"]["messages"])) == result["messages"]


def pingpong_with(peer, *more):
    params = ("--param", "bytes=1MB", "--param", "iterations=1", "--param", f"peer={peer}")
    return as_json(*RUN, *PINGPONG, "--ranks", peer + 1, *params, "--details", *more)


def test_torus_views_show_the_route():
    result = pingpong_with(5)
    load = pytest.approx(1e6 / 2e9 / result["time_s"])
    x, y, nics = result["details"]["network"]["views"]
    # Out: (0,0)->(1,0)->(1,1). Back: (1,1)->(0,1)->(0,0). A link is drawn where it starts.
    assert (x["title"], x["utilization"]) == ("x links, most over z", [[load, None], [None, load]])
    assert y["utilization"] == [[None, load], [load, None]]
    assert [cell is not None for cell in nics["utilization"][0]] == [True, False, False, False, False, True]
    assert result["details"]["hottest_links"][0] == {"resource": "link (0,0,0)->(1,0,0)", "utilization": load}


def test_fat_tree_has_a_view_for_each_direction():
    result = pingpong_with(5, "--set", 'network.topology={"kind": "fat-tree", "down": [4, 4], "up": [2]}')
    load = pytest.approx(1e6 / 2e9 / result["time_s"])
    up, down, _ = result["details"]["network"]["views"]
    assert (up["title"], up["utilization"]) == ("level 1 links, up", [[None, load], [load, None]])
    assert (down["title"], down["utilization"]) == ("level 1 links, down", [[load, None], [None, load]])


def test_details_of_a_large_job_are_aggregated():
    ring = ("--set", "network.topology.dims=[1000]", "--set", "network.topology.wrap=true")
    result = as_json(*RUN, *ring, "--workload", "allreduce", "--param", "iterations=1", "--ranks", 3999, "--details")
    details = result["details"]
    assert (details["ranks"]["ranks_per_block"], len(details["ranks"]["breakdown_s"]["idle"])) == (16, 250)
    assert (details["matrix"]["ranks_per_block"], len(details["matrix"]["bytes"])) == (32, 125)
    view = details["network"]["views"][0]
    assert (view["x_step"], len(view["utilization"][0])) == (8, 125)
    assert max(view["utilization"][0]) == details["hottest_links"][0]["utilization"]


def test_details_as_text(mixed):
    text = output(*mixed, "--details")
    assert "Hottest links\n  link (" in text
    assert "Slowest ranks\n  rank 11" in text


@ENGINES
def test_timeline_agrees_with_the_accounts(mixed, engine, tmp_path):
    path = tmp_path / "time line.json"
    result = as_json(*mixed, "--engine", engine, "--details", "--timeline", path)
    assert json.loads(path.read_text(encoding="utf-8"))["otherData"]["workload"] == NAME
    events = events_of(path)
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    assert sorted(e["args"]["name"] for e in events if e["name"] == "process_name") == ["node 0", "node 1", "node 2"]
    slices = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            slices[names[event["tid"]], event["cat"]].append(event)
    for rank in range(12):
        activities = slices[f"rank {rank}", "activity"]
        starts, ends = zip(*map(span, activities), strict=True)
        assert (*starts, pytest.approx(result["time_s"] * 1e9, abs=1)) == (0, *ends)
        for part, seconds in result["details"]["ranks"]["breakdown_s"].items():
            drawn = sum(e["dur"] for e in activities if e["name"] == part) / 1e6
            assert drawn == pytest.approx(seconds[rank], abs=1e-8)
        phases = slices[f"rank {rank}", "phase"]
        assert [e["name"] for e in phases] == [PHASE] * 3
        assert all(span(e)[0] in starts and span(e)[1] in ends for e in phases)

    tails = {e["bind_id"]: e for e in events if e.get("flow_out")}
    heads = {e["bind_id"]: e for e in events if e.get("flow_in")}
    assert len(tails) == len(heads) == result["messages"]
    assert all(tail["ts"] < heads[key]["ts"] for key, tail in tails.items())
    pairs = Counter((names[tail["tid"]], names[heads[key]["tid"]]) for key, tail in tails.items())
    matrix = result["details"]["matrix"]["messages"]
    assert [[pairs[f"rank {a}", f"rank {b}"] for b in range(12)] for a in range(12)] == matrix


def test_timeline_bounds_warn_when_they_cut(mixed, tmp_path):
    path = tmp_path / "t.json"
    output(*mixed, "--timeline", path, "--timeline-ranks", "4..5")
    assert len({e["tid"] for e in events_of(path)}) == 2
    done = call(*mixed, "--timeline", path, "--timeline-events", 100)
    assert "stops at 100 events" in done.stderr
    assert 100 <= sum(e["ph"] == "X" for e in events_of(path)) <= 101 + 3 * 12
    done = call("run", "--machine", "cielo", "--workload", "stream", "--ranks", 300, "--timeline", path)
    assert "ranks 0 to 255 of 300" in done.stderr
    assert len({e["tid"] for e in events_of(path)}) == 256


@ENGINES
def test_a_failed_run_leaves_the_old_timeline(engine, tmp_path):
    app = skeleton(tmp_path, [{"recv": {"from": "1-rank"}}])
    path = tmp_path / "t.json"
    path.write_text("old")
    assert_refused((*RUN, "--workload", app, "--ranks", 2, "--engine", engine, "--timeline", path), status=3)
    assert path.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [app, path]


def test_bad_timeline_flags(mixed, tmp_path):
    timeline = (*mixed, "--timeline", tmp_path / "t.json")
    assert_refused((*timeline, "--timeline-ranks", "5..2"), "0..63")
    assert_refused((*timeline, "--timeline-ranks", "12..20"), "the last is 11")
    assert_refused((*timeline, "--timeline-events", "0"), "--timeline-events")
    assert_refused((*mixed, "--timeline-ranks", "0..1"), "add --timeline")
    assert_refused((*mixed, "--timeline", tmp_path / "app.json"), "is also an input")
    assert_refused((*mixed, "--timeline", tmp_path / "no/t.json"), "cannot write")
