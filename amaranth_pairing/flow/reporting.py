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
    """The area and the clock that `report` found. docs/flow.md says how they are counted and timed.

    Attributes
    ----------
    luts
        Every LUT site after synthesis: logic, carry chains, distributed RAM and shift registers.
    ffs
        The flip-flops in the fabric.
    dsps
        The DSP blocks.
    brams
        The block RAMs of 18 kbit, so a RAMB36 counts as two. On the iCE40 they have 4 kbit, and SPRAM shows
        only in `cells`.
    cells
        The number of cells of each type.
    logic_ns
        For `xc7` only: the longest path between registers by Yosys's ``sta``. It has no wire delay, so it
        compares designs but is no clock period. Yosys has no delays for some cells, such as single-port
        distributed RAM, and `notes` names those that the design uses. Nor has it any for the A and B
        cascades of a DSP48E1.
    fmax_mhz
        The clock that the routed design reaches, or None without routing. It covers every path, including
        those through DSP blocks and RAM.
    seed
        The placer's seed, or None without routing.
    critical_path
        The cells on the longest routed path, each with its time, its site and the net that leaves it.
    device
        The name of the part that the design fits, if one was given or routed on.
    tools
        Each tool's version.
    logs
        The path of each stage's log, in the cache.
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
    """Synthesise any component of the ``sync`` domain and, with `route`, place and route it.

    For timing, every port is joined to a register outside the component. The component is synthesised first
    and not touched afterwards, so what is timed is what was counted, and those registers are not in the
    counts. Each stage's result is cached.

    Parameters
    ----------
    target
        The name of the FPGA family. This or a device is required.
    device
        A part, or a name that `find_device` knows. The design must fit it.
    route
        Whether to place and route, on the device or else on the family's usual part.
    seed
        The placer's seed.
    progress
        A function that is called with a line of text as the work goes on.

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
