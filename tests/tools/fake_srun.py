"""Stands for `srun -N NODES -n RANKS BENCHMARK` on a simulated machine, and prints what the benchmark would."""

import argparse
import json
import tempfile
from pathlib import Path

from cli import as_json

WINDOW = 64
SIZES = [2**power for power in range(23)]
COLLECTIVES = {"allreduce": "Allreduce", "alltoall": "All-to-All Personalized Exchange", "allgather": "Allgather"}


def window_steps(both_ways):
    peer = "(rank + ranks/2) % ranks"
    send = {"repeat": WINDOW, "send": {"to": peer, "bytes": "bytes", "async": True}}
    recv = {"repeat": WINDOW, "recv": {"from": peer, "async": True}}
    if both_ways:
        return [recv, send, {"wait": {}}]
    return [
        {"if": "rank < ranks/2", "steps": [send, {"wait": {}}, {"recv": {"from": peer}}]},
        {"if": "rank >= ranks/2", "steps": [recv, {"wait": {}}, {"send": {"to": peer, "bytes": 4}}]},
    ]


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("-N", type=int)
    parser.add_argument("-n", type=int)
    parser.add_argument("-c", type=int)
    parser.add_argument("machine")
    parser.add_argument("benchmark")
    job = parser.parse_args()
    name = Path(job.benchmark).name.removeprefix("osu_")
    ranks = job.c or job.n
    flags = ["--machine", job.machine, "--engine", "flow", "--ranks", ranks]
    flags += ["--ranks-per-node", ranks // job.N]

    def times(workload, sizes, *more):
        rows = as_json(
            "sweep", *flags, "--workload", workload, *more, "--vary", f"param.bytes={','.join(map(str, sizes))}"
        )
        return zip(sizes, (row["time_s"] for row in rows), strict=True)

    print("srun: job 4242 has been allocated resources")
    if name == "stream":
        rate = as_json("run", *flags, "--workload", "stream")["metrics"]["bandwidth_Bps"] / 1e6
        print(f"Array size = 80000000 (elements), Offset = 0 (elements)\nNumber of Threads counted = {ranks}")
        print(f"Function    Best Rate MB/s  Avg time     Min time     Max time\nTriad: {rate:15.1f}  0.1  0.1  0.1")
    elif name == "latency":
        print("# OSU MPI Latency Test v7.3\n# Size          Latency (us)\n# Datatype: MPI_CHAR.")
        for size, seconds in times("pingpong", [0, *SIZES], "--param", "iterations=1"):
            print(f"{size:<10}{seconds * 1e6 / 2:18.2f}")
    elif name in COLLECTIVES:
        print(f"\n# OSU MPI {COLLECTIVES[name]} Latency Test v7.3\n# Size       Avg Latency(us)")
        for size, seconds in times(name, SIZES[2:21], "--param", "iterations=1"):
            print(f"{size:<10}{seconds * 1e6:18.2f}")
    else:
        title = {"bw": "Bandwidth", "bibw": "Bi-Directional Bandwidth", "mbw_mr": "Multiple Bandwidth / Message Rate"}
        print(f"# OSU MPI {title[name]} Test v7.3")
        if name == "mbw_mr":
            print(f"# [ pairs: {ranks // 2} ] [ window size: {WINDOW} ]")
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump({"format": 1, "params": {"bytes": 0}, "steps": window_steps(name == "bibw")}, file)
            file.flush()
            for size, seconds in times(file.name, SIZES):
                rate = WINDOW * (2 if name == "bibw" else ranks // 2) / seconds
                print(f"{size:<10}{rate * size / 1e6:18.2f}" + (f"{rate:18.2f}" if name == "mbw_mr" else ""))
    print("2 tasks exited normally")


if __name__ == "__main__":
    main()
