"""The design space: the fastest core for a part, and sweeps of time against area (docs/explore.md).

    core = fit("arty_a7_35", curve="bls12-381", entries=["bls"])
    core = build("wide-montgomery min_interval=5", curve="bn254", target="xc7")

fitting                          the fastest core that fits, and the refusal of one that does not
designs, candidates              designs by name, and those that a sweep tries
datapaths, cycles, area          the estimates
runner, jobs, executors          a sweep's stages, one design's work, and where that runs
results, sweep_file, folder      what a sweep stores
rows, papers, plot               what it shows
"""

from .designs import build
from .fitting import fit
from .results import Sweep
from .sweep_file import read_sweep

__all__ = ["Sweep", "build", "fit", "read_sweep"]
