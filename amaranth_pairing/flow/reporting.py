"""Area and clock of any component."""

from dataclasses import dataclass
from pathlib import Path

from amaranth.lib import wiring

from amaranth_pairing._cache import digest
from amaranth_pairing._progress import Progress, silent
from amaranth_pairing._tools import find_yosys
from amaranth_pairing.errors import UsageError
from amaranth_pairing.signoff.paths import Step
from amaranth_pairing.targets import Device, Target
from amaranth_pairing.targets.nextpnr import NETLIST

from .devices import family_of, find_device
from .stages import routing
from .stages.design import Design, elaborate
from .stages.harness import harness_files
from .stages.routing import DEFAULT_SEED, Routing, check_seed, nextpnr_of
from .stages.synthesis import Netlist, run_in_harness
from .stages.timing import logic_delay
from .stages.verilog import synthesise_design


@dataclass(frozen=True)
class Report:
    """What the tools made of a component.

    Attributes
    ----------
    luts, ffs, dsps, brams
        Synthesised. `luts` counts every LUT site: logic, carry, distributed RAM and shift registers.
        On Xilinx parts `brams` counts 18 kbit halves.
    logic_ns
        Synthesised, for `xc7` only: the longest register-to-register path without wires.
    fmax_mhz, seed
        Routed; None otherwise. The clock covers every path, those through DSP blocks and RAM too.
    critical_path
        Routed: the cells on the longest of them.
    device
        The part that the counts fit, if one was given or routed on.
    cells
        The number of cells of each type.
    tools, logs
        Each tool's version, and each stage's log in the cache.
    notes
        Reasons to doubt a figure.
    """

    luts: int
    ffs: int
    dsps: int
    brams: int
    logic_ns: float | None
    fmax_mhz: float | None
    device: str | None
    seed: int | None
    cells: dict[str, int]
    tools: dict[str, str]
    logs: dict[str, Path]
    notes: tuple[str, ...]
    critical_path: tuple[Step, ...] = ()


def report(
    component: wiring.Component,
    *,
    target: str | None = None,
    device: Device | str | None = None,
    route: bool = False,
    seed: int = DEFAULT_SEED,
    progress: Progress = silent,
) -> Report:
    """Synthesise a component of the `sync` domain and, with `route`, place and route it.

    A `device` is a part or a name that `find_device` knows. It fixes the target, and the design must fit it.
    Without one, `route` uses the family's own part.

    For timing, every port is joined to a register outside the component; those are not counted.
    Each stage's result is cached.

    Raises
    ------
    UsageError
        If the target or the device is unknown, they do not go together, or the family cannot be routed.
    FitError
        If the design is too big for the device.
    ToolError
        If a tool is missing or fails, or a cell of the routed design has no timing.
    """
    family, part = check_request(target, device, route, seed)
    design, synthesis = elaborate(component, "core", family.name), family.synthesis
    tools = {"yosys": find_yosys().version}
    if part and route:
        # Better to miss a tool or a package now than after synthesis.
        tools["nextpnr"] = nextpnr_of(part.target).find().version
        nextpnr_of(part.target).harness_pins(part)

    netlist = synthesise_design(design, synthesis, progress)
    logs = {"synthesis": netlist.folder / "synthesis.log"}
    logic_ns = timing = None
    notes: tuple[str, ...] = ()
    if part:
        part.check_fit(netlist.used)
    if synthesis.timed_library:
        logic_ns, logs["timing"], notes = logic_delay(design, netlist, synthesis, progress)
    if part and route:
        routed = _route(design, netlist, family, part, seed, progress)
        timing = routed.timing()
        logs |= {"routing": routed.log, "critical path": timing.log}
        notes += routed.caveats
    return Report(
        luts=netlist.used.luts,
        ffs=netlist.used.ffs,
        dsps=netlist.used.dsps,
        brams=netlist.used.brams,
        logic_ns=logic_ns,
        fmax_mhz=timing.mhz if timing else None,
        device=part.name if part else None,
        seed=seed if route else None,
        cells=netlist.cells,
        tools=tools,
        logs=logs,
        notes=notes,
        critical_path=timing.path.steps if timing else (),
    )


def check_request(
    target: str | None, device: Device | str | None, route: bool, seed: int
) -> tuple[Target, Device | None]:
    """The family and the part, if any. It refuses what no design could satisfy, before one is made."""
    check_seed(seed)
    part = find_device(device) if isinstance(device, str) else device
    if target is None and part is None:
        raise UsageError("a report needs a target or a device")
    family = family_of(target, part)
    if route:
        nextpnr = nextpnr_of(family.name)
        part = part or nextpnr.report_device
        if reason := nextpnr.refusal(part):
            raise UsageError(f"{reason}; leave out --route to synthesise only")
    return family, part


def _route(
    design: Design, netlist: Netlist, family: Target, device: Device, seed: int, progress: Progress
) -> Routing:
    nextpnr = nextpnr_of(family.name)
    files, commands = harness_files(design, family.synthesis)
    commands += [*nextpnr.harness_commands, "write_json harness.json"]

    def write_netlist(folder: Path) -> None:
        run_in_harness("harness", folder, netlist, files, commands, progress)
        (folder / "harness.json").rename(folder / NETLIST)

    return routing.route(
        write_netlist,
        digest(netlist.key, *files.values(), *commands),
        device=device,
        used=netlist.used,
        pins=nextpnr.harness_pins(device),
        mhz=device.report_mhz,
        seed=seed,
        for_bitstream=False,
        progress=progress,
    )
