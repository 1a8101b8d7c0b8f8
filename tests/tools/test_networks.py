"""Dragonflies, tapered trees, graphs, NICs and faults, against times worked out by hand."""

import json

import pytest
from cli import TOY, as_json, assert_refused, output, skeleton, write_json

# A link moves each message in 1 ms, and nothing else limits it. L is 2 us, and 0.1 us for each extra hop.
BASE = {"extends": str(TOY), "mpi": {"bandwidth": "1000 GB/s", "eager_limit": "1 GB"}}
RING = {"kind": "torus", "dims": [6], "wrap": True}
TREE = {"kind": "fat-tree", "down": [4, 2], "up": [2]}
SPREAD = {**TREE, "routing": "spread"}
FLY = {"kind": "dragonfly", "groups": 5, "routers": [4], "nodes_per_router": 2}
ADAPTIVE = {**FLY, "routing": "adaptive"}
KITE = {"kind": "graph", "edges": [[0, 1], [1, 2], [2, 3, "0.5 GB/s"], [1, 3]]}
CROSSBAR = {"kind": "fat-tree", "down": [4]}


def machine(folder, topology, **network):
    network = {"topology": topology, "link_bandwidth": "1 GB/s", "injection_bandwidth": "1000 GB/s", **network}
    return write_json(folder / "machine.json", {**BASE, "network": network})


def traffic(folder, pairs, per_node=1):
    sends = [{"if": f"rank == {a}", "send": {"to": b, "bytes": 1e6}} for a, b in pairs]
    receives = [{"if": f"rank == {b}", "recv": {"from": a}} for a, b in pairs]
    ranks = 1 + max(map(max, pairs))
    return ("--workload", skeleton(folder, sends + receives), "--ranks", ranks, "--ranks-per-node", per_node)


def shift(by, senders, ranks):
    return [(rank, (rank + by) % ranks) for rank in range(senders)]


# topology, other network keys, messages, milliseconds in transfer, extra hops of the last to arrive
CASES = {
    "local, global, local": (FLY, {}, [(2, 8)], 1, 3),
    "the slowest kind of link": (FLY, {"link_bandwidth": ["1 GB/s", "0.25 GB/s"]}, [(2, 8)], 4, 3),
    "one router to another, minimal": (FLY, {}, [(0, 2), (1, 3)], 2, 1),
    "one router to another, adaptive": (ADAPTIVE, {}, [(0, 2), (1, 3)], 1, 1),
    "a lone adaptive message": (ADAPTIVE, {}, [(2, 8)], 1, 3),
    "two to one taper": (TREE, {}, shift(4, 4, 8), 2, 2),
    "static routes collide": (TREE, {}, [(0, 4), (1, 6)], 2, 2),
    "spread routes do not": (SPREAD, {}, [(0, 4), (1, 6)], 1, 2),
    "three on two uplinks": (SPREAD, {}, shift(4, 3, 8), 1.5, 2),
    "a lone spread message": (SPREAD, {}, [(0, 4)], 1, 2),
    "a graph's shortest path": (KITE, {}, [(0, 3)], 1, 1),
    "an edge's own bandwidth": (KITE, {}, [(3, 2)], 2, 0),
    "nodes 0 and 1 are not the nearest": ({**KITE, "hosts": [0, 3, 1]}, {}, [(0, 2)], 1, 0),
    "a slowed link": (RING, {"faults": {"between": [0, 1], "factor": 0.25}}, [(1, 0)], 4, 0),
    "a link held to a rate": (RING, {"faults": {"link": "link (0)->(1)", "bandwidth": "0.5GB/s"}}, [(0, 1)], 2, 0),
    "the long way round": (RING, {"faults": {"between": [0, 1]}}, [(1, 0)], 1, 4),
    "the healthy direction": (RING, {"faults": {"between": [0, 1], "one_way": True}}, [(1, 0)], 1, 0),
    "a detour in a graph": (KITE, {"faults": {"link": "link 1->3"}}, [(0, 3)], 2, 2),
    "the other spine": (TREE, {"faults": {"between": [0, 2]}}, shift(4, 2, 8), 2, 2),
    "a pool loses a member": (SPREAD, {"faults": {"between": [0, 2]}}, shift(4, 3, 8), 3, 2),
    "a slowed pool": (SPREAD, {"faults": {"link": "level 1 links up from nodes 0-3", "factor": 0.5}}, [(0, 4)], 2, 2),
    "through a third group": (
        {"kind": "dragonfly", "groups": 3, "routers": [1]},
        {"faults": {"link": "global link 0 from group 0 to group 1"}},
        [(0, 1)],
        1,
        1,
    ),
}


@pytest.mark.parametrize("engine", ["flow", "smpi"])
@pytest.mark.parametrize("case", CASES)
def test_times_by_hand(tmp_path, case, engine):
    topology, network, pairs, ms, hops = CASES[case]
    file = machine(tmp_path, topology, **network)
    result = as_json("run", "--machine", file, *traffic(tmp_path, pairs), "--engine", engine, "--exact")
    assert result["time_s"] == pytest.approx(ms * 1e-3 + 2e-6 + hops * 0.1e-6, abs=1e-9)


@pytest.mark.parametrize("engine", ["flow", "smpi"])
def test_adaptive_routing_rescues_a_shift_and_keeps_up_on_uniform_traffic(tmp_path, engine):
    def ms(topology, pairs):
        file = machine(tmp_path, topology, hop_latency=0, link_bandwidth=["100 GB/s", "1 GB/s"])
        result = as_json("run", "--machine", file, *traffic(tmp_path, pairs), "--engine", engine, "--exact")
        return (result["time_s"] - 2e-6) * 1e3

    # A group sends 8 messages, and has 4 global links.
    assert ms(FLY, shift(8, 40, 40)) == pytest.approx(8)
    assert ms(ADAPTIVE, shift(8, 40, 40)) == pytest.approx(8 / 2.5)
    uniform = [(rank, (rank + 8 * (1 + rank % 4)) % 40) for rank in range(40)]
    assert [ms(FLY, uniform), ms(ADAPTIVE, uniform)] == pytest.approx([2, 2])


@pytest.mark.parametrize("engine", ["flow", "smpi"])
@pytest.mark.parametrize(
    ("planes", "nics", "pairs", "ms", "busiest"),
    [
        (1, 1, shift(4, 4, 8), 4, "node 0 NIC out"),
        (1, 2, shift(4, 4, 8), 2, "node 0 NIC 1 out"),
        (1, 2, [(0, 5), (1, 7)], 2, "node 1 NIC 1 in"),
        (1, 2, [(0, 5), (2, 6)], 2, "node 0 NIC 0 out"),
        (2, 2, shift(4, 4, 8), 1, None),
        (2, 2, [(1, 6), (3, 7)], 2, "node 1 NIC 1 in, plane 1"),
    ],
)
def test_ranks_take_nics_in_turn(tmp_path, engine, planes, nics, pairs, ms, busiest):
    file = machine(tmp_path, CROSSBAR, planes=planes, nics=nics, injection_bandwidth="1 GB/s")
    result = as_json("run", "--machine", file, *traffic(tmp_path, pairs, 4), "--engine", engine, "--exact")
    assert result["time_s"] == pytest.approx(ms * 1e-3 + 2e-6, abs=1e-9)
    assert busiest is None or busiest in [row["resource"] for row in result["busiest"] if row["utilization"] > 0.99]


def test_an_edge_file_is_shown_in_place_and_survives_xml(tmp_path):
    (tmp_path / "my edges.txt").write_bytes(b"\xef\xbb\xbf# a kite\r\n0 1\r\n\r\n1,2\r\n2\t3 0.5 GB/s # slow\r\n1 3")
    faults = [{"link": "link 1->3"}, {"between": [0, 1], "factor": 0.5}]
    file = machine(tmp_path, {"kind": "graph", "edge_file": "my edges.txt", "hosts": [0, 3]}, faults=faults)
    shown = as_json("show", file)
    assert shown["network"]["topology"] == {**KITE, "hosts": [0, 3]}
    (tmp_path / "copy.xml").write_text(output("show", file, "--format", "xml"))
    assert as_json("show", tmp_path / "copy.xml") == shown


def test_a_sweep_varies_a_fault(tmp_path):
    flags = ("--set", "network.faults.between=0,1", "--vary", "set.network.faults.factor=1,0.5,0")
    rows = as_json("sweep", "--machine", machine(tmp_path, RING), *traffic(tmp_path, [(0, 1)]), *flags)
    assert [row["time_s"] for row in rows] == pytest.approx([1.002e-3, 2.002e-3, 1.0024e-3])


@pytest.mark.parametrize("factor", [1, 0.5, 0])
def test_explain_takes_a_faulty_graph(tmp_path, factor):
    file = machine(tmp_path, {**KITE, "edges": [[0, 1], [1, 2], [0, 2]]}, faults={"between": [0, 1], "factor": factor})
    result = as_json("explain", "--machine", file, *traffic(tmp_path, [(0, 1)]))
    assert result["sensitivity"]["network.link_bandwidth"] == pytest.approx(-1, abs=0.02)


@pytest.mark.parametrize("topology", [FLY, ADAPTIVE, SPREAD, KITE])
def test_details_draw_the_links(tmp_path, topology):
    pairs = [(0, 3)] if topology is KITE else [(0, 7)]
    result = as_json("run", "--machine", machine(tmp_path, topology), *traffic(tmp_path, pairs), "--details")
    assert result["details"]["network"]["views"]
    assert "by number" not in json.dumps(result["details"]["network"])


@pytest.mark.parametrize("engine", ["flow", "smpi"])
def test_only_a_job_that_faults_cut_apart_is_refused(tmp_path, engine):
    file = machine(tmp_path, RING, faults=[{"between": [2, 3]}, {"between": [5, 0]}])
    run = ("run", "--machine", file, "--engine", engine)
    assert as_json(*run, *traffic(tmp_path, [(0, 2)]))["time_s"] == pytest.approx(1.0021e-3)
    assert_refused((*run, *traffic(tmp_path, [(0, 3)])), "network.faults", "from node 0 to node 3")


@pytest.mark.parametrize(
    ("topology", "network", "words"),
    [
        ({**FLY, "routing": "spread"}, {}, "topology.routing"),
        ({**FLY, "groups": 100000}, {}, "links"),
        (FLY, {"link_bandwidth": ["1 GB/s"] * 3}, "3 values for 2"),
        (FLY, {"planes": 2, "nics": 33}, "1 to 32"),
        ({**KITE, "edges": []}, {}, "has 0 edges"),
        ({**KITE, "edges": [[0, 1], [1, 1]]}, {}, "to itself"),
        ({**KITE, "edges": [[0, 1], [1, 0]]}, {}, "twice"),
        ({**KITE, "edges": [[0, 1], [2, 3]]}, {}, "no path joins router 0 to router 2"),
        ({**KITE, "edges": [[1, 2]]}, {}, "router 0 is in no edge"),
        ({**KITE, "edges": [[0, 70000]]}, {}, "limit"),
        ({**KITE, "edges": [[0]]}, {}, "edges[0]"),
        ({**KITE, "edges": [[0, 1, "0 GB/s"]]}, {}, "edges[0][2]"),
        ({**KITE, "edges": "edges.txt"}, {}, "edge_file"),
        ({**KITE, "hosts": [0, 4]}, {}, "no router 4"),
        ({"kind": "graph", "edge_file": "absent.txt"}, {}, "absent.txt"),
        ({"kind": "graph", "edge_file": "bad.txt"}, {}, "bad.txt:2"),
        (RING, {"faults": {"between": [0, 2]}}, "no link joins routers 0 and 2"),
        (RING, {"faults": {"between": [0, 6]}}, "0 to 5"),
        (RING, {"faults": {"link": "link 0"}}, "link (0)->(5)"),
        (RING, {"faults": {"factor": 0.5}}, "names no link"),
        (RING, {"faults": {"between": [0, 1], "factor": 2}}, "share"),
    ],
)
def test_bad_networks_are_refused(tmp_path, topology, network, words):
    (tmp_path / "bad.txt").write_text("0 1\n1 two\n")
    assert_refused(("show", machine(tmp_path, topology, **network)), words)
