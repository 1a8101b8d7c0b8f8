"""Ranks with several threads, against times worked out by hand on the toy machine."""

import pytest
from cli import TOY, as_json, assert_refused, call, output, skeleton

STREAM = ("--machine", TOY, "--workload", "stream")
WIDE = ("--set", "node.cores_per_domain=8")
NOISE = ("--set", 'noise={"period": "1ms", "duration": "100us"}')


def work(folder, **compute):
    return ("--machine", TOY, "--workload", skeleton(folder, [{"compute": compute}]))


@pytest.mark.parametrize(
    ("flags", "bandwidth"),
    [
        (("--ranks", 4, "--threads", 4, *WIDE), 10e9),  # the node's
        (("--ranks", 1, "--threads", 2), 6e9),  # one domain's
        (("--ranks", 1, "--threads", 3), 9e9),  # two threads share a domain at 3 GB/s each, and the rank waits for them
        (("--ranks", 1, "--threads", 4), 10e9),
        (("--ranks", 1, "--threads", 2, "--set", "node.memory.core_bandwidth=1GB/s"), 2e9),
    ],
)
def test_stream_meets_the_limit_of_its_cores(run, flags, bandwidth):
    result = as_json(*run, *STREAM, *flags)
    assert (result["nodes"], result["metrics"]["bandwidth_Bps"]) == (1, pytest.approx(bandwidth))


def test_flops_follow_amdahl(run, folder):
    app = (*run, *work(folder, flops=1e10), "--threads", 4)
    assert as_json(*app)["time_s"] == pytest.approx(0.25)
    assert as_json(*app, "--serial-share", 0.2)["time_s"] == pytest.approx(0.2 + 0.8 / 4)
    assert as_json(*app, "--serial-share", 1)["time_s"] == pytest.approx(1)


def test_serial_bytes_move_at_one_cores_rate(run):
    result = as_json(*run, *STREAM, "--threads", 4, "--serial-share", 0.2)
    assert result["time_s"] == pytest.approx(0.2 / 4 + 0.8 / 10)


@pytest.mark.parametrize("machine", ["cielo", "tlcc"])
def test_threads_cost_what_as_many_ranks_do(run, folder, machine):
    step = {"flops": "1e8*threads", "bytes": "1e8*threads", "accesses": "1e5*threads", "working_set": "1e6*threads"}
    app = (*run, "--machine", machine, "--workload", skeleton(folder, [{"compute": step}]), "--set", "noise=[]")
    times = [as_json(*app, "--threads", threads)["time_s"] for threads in (1, 2, 8, 16)]
    assert times == pytest.approx([times[0]] * 4)


def test_a_rank_waits_for_its_noisiest_core(run, folder):
    app = (*run, *work(folder, flops="5e6*threads"), *NOISE)
    for seed in range(4):
        assert as_json(*app, "--threads", 4, "--seed", seed)["time_s"] == as_json(*app, "--seed", seed)["time_s"]


def test_seconds_and_messages_do_not_shrink(run, folder):
    done = call(*run, *work(folder, seconds=2), "--threads", 4, "--format", "csv")
    assert ",2,0,0," in done.stdout
    assert "threads do not shorten" in done.stderr
    pingpong = (*run, "--machine", TOY, "--workload", "pingpong", "--ranks-per-node", 1)
    assert as_json(*pingpong, "--threads", 4)["time_s"] == as_json(*pingpong)["time_s"]


def test_ranks_fill_nodes_by_their_threads():
    assert "5 ranks of 2 threads on 3 nodes" in output("run", *STREAM, "--threads", 2, "--ranks", 5)
    assert as_json("run", *STREAM, "--threads", 2)["ranks"] == 2
    assert as_json("run", *STREAM, "--threads", 4, "--ranks", 9)["engine"] == "flow"


def test_a_placement_file_names_the_first_core(folder):
    seats = folder / "seats"
    seats.write_text("0 1\n")
    flags = ("run", *STREAM, "--placement", seats, "--threads", 2)
    assert as_json(*flags)["metrics"]["bandwidth_Bps"] == pytest.approx(8e9)
    for text, words in [("0 3", "no core 4"), ("0 0\n0 1", "already holds"), ("0 1\n0", "in a row")]:
        seats.write_text(text)
        assert_refused(flags, words)


def test_a_skeleton_keeps_its_own_threads(folder):
    app = skeleton(folder, [{"compute": {"seconds": "threads"}}], params={"threads": 3})
    assert as_json("run", "--machine", TOY, "--workload", app)["time_s"] == 3


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--threads", 5), "4 cores"),
        (("--threads", 0), "--threads"),
        (("--threads", 2, "--ranks-per-node", 3), "3 ranks of 2 threads"),
        (("--threads", 4, "--ranks", 65), "at most 64"),
        (("--serial-share", 1.5), "from 0 to 1"),
    ],
)
def test_refusals(flags, words):
    assert_refused(("run", *STREAM, *flags), words)


def test_a_sweep_varies_threads():
    results = as_json("sweep", *STREAM, "--ranks", 1, "--vary", "threads=1..4*2")
    assert [result["inputs"]["threads"] for result in results] == [1, 2, 4]
    assert [result["metrics"]["bandwidth_Bps"] for result in results] == pytest.approx([4e9, 6e9, 10e9])
