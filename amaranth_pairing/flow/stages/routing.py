"""nextpnr runs, and the steps after one: timing every path, and packing a bitstream. Each is cached."""

import dataclasses
import json
import math
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from amaranth_pairing._cache import cached_directory, digest, source_digest
from amaranth_pairing._progress import Progress, Stage
from amaranth_pairing.errors import ToolError, UsageError
from amaranth_pairing.signoff.paths import CriticalPath, Step, critical_path
from amaranth_pairing.targets import TARGETS, Device, FitError, Resources, get_target
from amaranth_pairing.targets.nextpnr import BITSTREAM, NETLIST, ROUTED, SDF, Job, Nextpnr

DEFAULT_SEED = 1
_LOG, _REPORT, _ARCHIVE = "routing.log", "routing.json", "routed.zip"


def nextpnr_of(target: str) -> Nextpnr:
    if nextpnr := get_target(target).nextpnr:
        return nextpnr
    routable = ", ".join(family.name for family in TARGETS if family.nextpnr)
    raise UsageError(f"only {routable} can be routed; for {target}, leave out --route to synthesise only")


def check_seed(seed: int) -> None:
    if not 1 <= seed < 1 << 31:
        raise UsageError(f"the seed must be from 1 to {(1 << 31) - 1}, not {seed}")


class Timing(NamedTuple):
    """The highest safe clock, the path that sets it, and the file that lists that path."""

    mhz: float
    path: CriticalPath
    log: Path


@dataclass(frozen=True)
class Routing:
    """A routed design. `job.folder` is its cache entry."""

    key: str
    job: Job

    @property
    def log(self) -> Path:
        return self.job.folder / _LOG

    @property
    def caveats(self) -> tuple[str, ...]:
        nextpnr = nextpnr_of(self.job.device.target)
        return tuple(filter(None, (nextpnr.caveat, nextpnr.overstated(self.log))))

    def timing(self) -> Timing:
        def work(job: Job, nextpnr: Nextpnr) -> None:
            job.progress("timing of every path: started")
            path = critical_path(job.folder / ROUTED, job.folder / SDF, nextpnr.delays)
            (job.folder / "critical-path.json").write_text(json.dumps(dataclasses.asdict(path)))
            (job.folder / "critical-path.log").write_text(str(path), encoding="utf-8")

        folder = self._then("paths", work, "critical-path.*")
        steps = json.loads((folder / "critical-path.json").read_bytes())["steps"]
        path = CriticalPath(tuple(Step(*step) for step in steps))
        if nextpnr_of(self.job.device.target).overstated(self.log):
            return Timing(path.mhz, path, folder / "critical-path.log")
        # nextpnr's own figure misses paths, but it may know of limits that we do not.
        clocks = json.loads((self.job.folder / _REPORT).read_bytes())["fmax"].values()
        mhz = min([path.mhz, *(math.floor(clock["achieved"] * 100) / 100 for clock in clocks)])
        return Timing(mhz, path, folder / "critical-path.log")

    def bitstream(self, mhz: float) -> bytes:
        """Raises `ToolError` unless every path meets this clock."""
        timing = self.timing()
        if timing.mhz < mhz:
            raise ToolError(
                f"the design reaches {timing.mhz:.2f} MHz, not {mhz:g}, so no bitstream was made; lower the "
                f"clock or try another seed (the critical path is in {timing.log})"
            )
        versions = (tool.version for tool in nextpnr_of(self.job.device.target).find_packers())
        folder = self._then("bitstream", lambda job, nextpnr: nextpnr.pack(job), BITSTREAM, *versions)
        return (folder / BITSTREAM).read_bytes()

    def _then(self, kind: str, work: Callable[[Job, Nextpnr], None], results: str, *versions: str) -> Path:
        """A cache entry of its own, so that a change to these quick steps costs no routing."""

        def fill(folder: Path) -> None:
            with zipfile.ZipFile(self.job.folder / _ARCHIVE) as archive:
                archive.extractall(folder)
            work(self.job._replace(folder=folder), nextpnr_of(self.job.device.target))
            for path in folder.iterdir():
                if not path.match(results):
                    path.unlink()

        return cached_directory(kind, digest(self.key, source_digest("signoff", "targets"), *versions), fill)


def route(
    write_netlist: Callable[[Path], object],
    netlist_key: str,
    *,
    device: Device,
    used: Resources,
    pins: str | None,
    mhz: float,
    seed: int,
    for_bitstream: bool,
    progress: Progress,
) -> Routing:
    """Place and route what `write_netlist` leaves as `NETLIST` in a folder, aiming for `mhz`."""
    nextpnr = nextpnr_of(device.target)
    inputs = [*nextpnr.part_options(device), "--json", NETLIST, *(nextpnr.pins_options if pins else ())]
    # Timing may fail here: callers judge the clock, and want the critical path when it is missed.
    options = [*inputs, "--seed", str(seed), "--freq", f"{mhz:g}", "--timing-allow-fail"]
    options += ["--report", _REPORT, "--write", ROUTED, "--sdf", SDF]
    options += nextpnr.packer_options if for_bitstream else ()

    def fill(folder: Path) -> None:
        job = Job(folder, device, used, seed, progress)
        write_netlist(folder)
        if pins:
            (folder / nextpnr.pins_file).write_text(pins, encoding="utf-8")
        _check_packing(job, inputs)
        place_and_route(job, [*options, *nextpnr.arrange(job)])
        _archive(folder)

    recipe = (nextpnr.recipe(), str(nextpnr.static_placer_luts))
    key = digest(netlist_key, pins or "", *options, *recipe, nextpnr.find().version)
    return Routing(key, Job(cached_directory("routing", key, fill), device, used, seed, progress))


def _check_packing(job: Job, inputs: list[str]) -> None:
    """LUTs and flip-flops that fit apart may not fit together; on a full chip, ask nextpnr's packer."""
    if job.used.luts + job.used.ffs < 0.8 * job.device.capacity.luts:
        return
    tool = nextpnr_of(job.device.target).find()
    tool.run(*inputs, "--pack-only", "--report", "fit.json", stage=job.stage("fit check"))
    for kind, count in json.loads((job.folder / "fit.json").read_bytes())["utilization"].items():
        # A kind with no sites of its own takes others', as Gowin's placeholders do beside a multiplier.
        if 0 < count["available"] < count["used"]:
            raise FitError(
                f"the design is too big for the {job.device.name}: "
                f"it needs {count['used']:,} {kind} cells of {count['available']:,}"
            )


def place_and_route(job: Job, options: list[str]) -> None:
    log = job.folder / _LOG
    job.progress(f"place and route: a large design takes tens of minutes; the live log is {log}")
    nextpnr_of(job.device.target).find().run(*options, stage=Stage("place and route", log, job.progress))


def _archive(folder: Path) -> None:
    """A large design's files take hundreds of megabytes, and a twentieth of that compressed."""
    files = [path for path in folder.iterdir() if path.name not in (_LOG, _REPORT)]
    with zipfile.ZipFile(folder / _ARCHIVE, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for path in files:
            archive.write(path, path.name)
            path.unlink()
