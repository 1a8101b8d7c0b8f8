"""Strong scaling of LAMMPS on Red Storm and TLCC: how far do more ranks shorten a run of 32,000 atoms?"""

import argparse
from pathlib import Path

import stormglass

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="where the table and the picture go")
parser.add_argument("--small", action="store_true", help="stop at 32 ranks")
options = parser.parse_args()
options.folder.mkdir(parents=True, exist_ok=True)

ranks = "1..32*2" if options.small else "1..2048*2"
table = stormglass.sweep(workload="lammps", vary={"machine": ["redstorm", "tlcc"], "ranks": ranks}, engine="flow")
table.to_csv(options.folder / "strong-scaling.csv", index=False)
stormglass.plots.scaling(table).savefig(options.folder / "strong-scaling.png", dpi=90)

table["mpi_share"] = (table["point_to_point_s"] + table["collective_s"]) / table["time_s"]
print(table.pivot(index="ranks", columns="machine", values=["run_s", "efficiency", "mpi_share"]).round(3))
for machine, rows in table.groupby("machine"):
    best = rows.sort_values("run_s").iloc[0]
    print(f"{machine} is fastest on {best['ranks']:,} ranks: {best['run_s']:.3g} s for 100 steps")
