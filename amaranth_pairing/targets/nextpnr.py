"""How a family is placed, routed, timed and packed. One that needs more than options overrides a method."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from amaranth_pairing._progress import Progress, Stage
from amaranth_pairing._tools import FLOW_ADVICE, Tool, find_tool
from amaranth_pairing.signoff.netlist import Cell, Module
from amaranth_pairing.signoff.timing import Delays

from .device import Device, Resources

# The files of a job's folder: what nextpnr reads, what it writes for every family, and the packer's result.
NETLIST = "netlist.json"
ROUTED, SDF = "routed.json", "routed.sdf"
BITSTREAM = "top.bit"
# nextpnr's STRENGTH_LOCKED, as a 32-bit attribute.
_LOCKED = f"{5:032b}"


def lock(cell: Cell, bel: str) -> None:
    """Have nextpnr seat a cell as it reads the netlist, and leave it there."""
    cell["attributes"] |= {"NEXTPNR_BEL": bel, "BEL_STRENGTH": _LOCKED}


def keep_packed_settings(top: Module) -> None:
    """Drop those that would override the clock and the seed. Without "synth", the ports get buffers again."""
    kept = ("arch.", "packer.", "synth")
    top["settings"] = {key: value for key, value in top["settings"].items() if key.startswith(kept)}


class Job(NamedTuple):
    """One design on its way through the tools, which run in `folder`."""

    folder: Path
    device: Device
    used: Resources
    seed: int
    progress: Progress

    def stage(self, name: str) -> Stage:
        return Stage(name, self.folder / f"{name.replace(' ', '-')}.log", self.progress)


@dataclass(frozen=True, kw_only=True)
class Nextpnr:
    """A family's nextpnr, and its packer.

    Attributes
    ----------
    tool, advice
        The program, and how to get it.
    pins_file, pins_options
        The file that assigns the pins, as Amaranth's platform names it, and the options that read it.
    packer_options, packer
        The options that write what the packer reads, and the command that makes `BITSTREAM` of that.
    suffix
        Users know a bitstream by this.
    delays, caveat
        What completes nextpnr's timing, and a reason to doubt the clock even so.
    static_placer_luts
        A larger design gets the static placer, if that serves the family.
    report_device
        A report that names no part is routed on this one.
    harness_commands
        Yosys's commands that give a report's harness the buffers that nextpnr does not add itself.
    """

    tool: str
    advice: str = FLOW_ADVICE
    pins_file: str
    pins_options: tuple[str, ...]
    packer_options: tuple[str, ...] = ()
    packer: tuple[str, ...]
    suffix: str
    delays: Delays
    caveat: str | None = None
    static_placer_luts: int | None = None
    report_device: Device
    harness_commands: tuple[str, ...] = ()

    def refusal(self, device: Device) -> str | None:
        """Why this part of the family cannot be routed, if so."""
        return None

    def find(self) -> Tool:
        return find_tool(self.tool, self.advice)

    def find_packers(self) -> list[Tool]:
        return [find_tool(self.packer[0], self.advice)]

    def part_options(self, device: Device) -> list[str]:
        return list(device.options)

    def harness_pins(self, device: Device) -> str | None:
        """A `pins_file` for `clk`, `serial_in` and `serial_out`, unless nextpnr chooses pins itself."""
        return None

    def recipe(self) -> str:
        """What `arrange` depends on besides its job, for the cache."""
        return ""

    def overstated(self, log: Path) -> str | None:
        """Why nextpnr's own delays are too long in the run of this log, if so. `delays` corrects them."""
        return None

    def packed_netlist(self, job: Job) -> bytes:
        """The JSON of the job's netlist, once nextpnr has packed it."""
        packed, pins = job.folder / "packed.json", (job.folder / self.pins_file).exists()
        inputs = [*self.part_options(job.device), "--json", NETLIST, *(self.pins_options if pins else ())]
        self.find().run(*inputs, "--pack-only", "--write", packed.name, stage=job.stage("cell packing"))
        text = packed.read_bytes()
        packed.unlink()
        return text

    def arrange(self, job: Job) -> list[str]:
        """Make the folder ready for placement, and give any further options."""
        # The default placer packs wide datapaths so tightly that routing them takes many times as long.
        limit = self.static_placer_luts
        is_large = limit is not None and (job.used.luts > limit or job.used.dsps > 40)
        return ["--placer", "static"] if is_large else []

    def pack(self, job: Job) -> None:
        """Write `BITSTREAM`, in a folder that holds all that nextpnr read and wrote."""
        (packer,) = self.find_packers()
        packer.run(*self.packer[1:], stage=job.stage("packing"))
