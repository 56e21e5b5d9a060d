"""The 7-series in nextpnr's himbaechel back end, and its bitstream by Project X-Ray."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from amaranth_pairing._progress import Progress
from amaranth_pairing._tools import XILINX_ADVICE, Tool, find_tool
from amaranth_pairing.errors import ToolError
from amaranth_pairing.signoff.netlist import Cell, read_cells, top_of
from amaranth_pairing.signoff.xray import delays, frames, prepare
from amaranth_pairing.signoff.xray.audit import complete_fasm
from amaranth_pairing.signoff.xray.database import Database, Tile

from ..device import Device
from ..nextpnr import BITSTREAM, NETLIST, ROUTED, Job, Nextpnr
from ..placement import place, placer_digest
from .chip import DSP, RAM, Xc7Chip
from .packed import Xc7Packed
from .parts import XC7A200T

# The chips that nextpnr has: the die of each, and the package to assume.
_CHIPS = {
    "xc7a35t": ("xc7a50t", "csg324"),
    "xc7a50t": ("xc7a50t", "csg324"),
    "xc7a100t": ("xc7a100t", "csg324"),
    "xc7a200t": ("xc7a200t", "sbg484"),
    "xc7s50": ("xc7s50", "csga324"),
    "xc7z010": ("xc7z010", "clg400"),
    "xc7z020": ("xc7z020", "clg400"),
}
_NAME = re.compile(r"(?P<chip>xc7[a-z]+\d+t?)[il]?(?P<package>[a-z]{3,4}\d+)?(?P<speed>-\d)?", re.IGNORECASE)
_FASM = "top.fasm"
_SLICE_BELS = [quarter + bel for quarter in "ABCD" for bel in ("5LUT", "6LUT", "5FF", "FF")]
_SLICE_BELS += ["F7AMUX", "F7BMUX", "F8MUX"]
_SETTINGS = {
    # The router's estimate of the way still to go is under half of the true cost, so at the usual weight of
    # 1.25 each long wire's search floods the chip.
    "router2/estimateWeight": "2.5",
    # It branches only from those of a net's wires that lie this many rows from the pin's tile. A block's tile
    # is the lowest of its rows, so the usual 3 hides a wire that arrives at the top. Where that feeds several
    # pins, as a sign bit does, the only ways left may run through other pins' wires, and routing never ends.
    "router2/bbMargin/y": str(max(DSP.rows, RAM.rows)),
}

# nextpnr runs these in its own Python, with the design as `ctx`.
_SCRIPTS = {
    # Its placers bind a cell that has this attribute. One bound here would be missing from the FASM.
    "pre-place": """
import json

with open("placement.json") as file:
    bels, regions = json.load(file)
for name, bel in bels.items():
    ctx.cells[name].setAttr("BEL", bel)
for number, (names, bels) in enumerate(regions):
    region = f"region{number}"
    ctx.createRectangularRegion(region, 1, 1, 0, 0)  # empty
    for bel in bels:
        ctx.addBelToRegion(region, bel)
    for name in names:
        ctx.constrainCellToRegion(name, region)
""",
    # The router permutes a LUT's inputs and then renames them, after which the SDF has only guesses for
    # their wires. The FASM is written by then, so they can have their names back.
    "pre-route": """
def inputs(cell):
    return {pin: port.net.name for pin, port in cell.ports if pin[0] == "A" and port.net}

unpermuted = {name: inputs(cell) for name, cell in ctx.cells if cell.type == "SLICE_LUTX"}
""",
    "post-route": """
for name, nets in unpermuted.items():
    for pin in inputs(ctx.cells[name]):
        ctx.disconnectPort(name, pin)
    for pin, net in nets.items():
        ctx.connectPort(net, name, pin)
""",
}


def _chip(device: Device) -> str:
    match = _NAME.match(device.name)
    return match["chip"].lower() if match else device.name


def _part(device: Device) -> str:
    """X-Ray's name, with a usual package and the slowest grade where the device has none."""
    match = _NAME.match(device.name.lower())
    assert match, "`refusal` lets no other pass"
    return match["chip"] + (match["package"] or _CHIPS[match["chip"]][1]) + (match["speed"] or "-1")


def _shared(tool: Tool, name: str) -> Path:
    path = (tool.share or Path()) / name
    if not path.exists():
        raise ToolError(f"{tool.name} lacks its data, {path}; {XILINX_ADVICE}")
    return path


def places_of(
    cells: Mapping[str, Cell], tiles: Sequence[Tile], seed: int, progress: Progress
) -> tuple[dict[str, str], list[tuple[list[str], list[str]]]]:
    """The bel of most cells, by name; and sets of cells, each with the bels that nextpnr may give them."""
    chip = Xc7Chip(tiles)
    bels, seats = place(Xc7Packed(cells), chip, seed, progress)
    regions = []
    for group, at in seats:
        if group.size == chip.seats:
            for name in group.bels:
                del bels[name]
            # The packer merges the one-bit RAMs by rules of its own, so their slices are only kept free.
            if not any(name.endswith(("/ADDR", "/SP", "/DP")) for name in group.bels):
                regions.append((list(group.bels), [chip.bel(at, 0, bel) for bel in _SLICE_BELS]))
    return bels, regions


class _XilinxNextpnr(Nextpnr):
    def refusal(self, device: Device) -> str | None:
        if _chip(device) in _CHIPS:
            return None
        return f"no open tool here routes the {device.name}, only the {', '.join(_CHIPS)}"

    def find_packers(self) -> list[Tool]:
        """Here `packer` names two programs: one writes the bitstream, and the other reads it back."""
        return [find_tool(name, self.advice) for name in self.packer]

    def _database(self, device: Device) -> Database:
        return Database(_shared(self.find_packers()[0], "prjxray/database"), _part(device))

    def part_options(self, device: Device) -> list[str]:
        die, _ = _CHIPS[_chip(device)]
        chipdb = _shared(self.find(), f"nextpnr/himbaechel/xilinx/chipdb-{die}.bin")
        # It refuses a Spartan's name, and takes nothing but the package from a name anyway.
        return ["--device", _part(device).replace("xc7s", "xc7a"), "--chipdb", str(chipdb)]

    def harness_pins(self, device: Device) -> str:
        # The positive pins of the multi-region clock inputs, all of which can drive a BUFG.
        pins = self._database(device).package_pins
        clocks = [pin.name for pin in pins if re.match(r"IO_L\d+P_.*MRCC", pin.function)]
        others = [pin.name for pin in pins if re.fullmatch(r"IO_L\d+[PN]_T\d_\d+", pin.function)]
        ports = {"clk": clocks[0], "serial_in": others[0], "serial_out": others[1]}
        rules = (
            (rule, port) for port, pin in ports.items() for rule in (f"LOC {pin}", "IOSTANDARD LVCMOS33")
        )
        return "".join(f"set_property {rule} [get_ports {port}]\n" for rule, port in rules)

    def recipe(self) -> str:
        # The audit and the frames come after routing.
        return placer_digest("targets/xc7", prepare, delays)

    def arrange(self, job: Job) -> list[str]:
        design = json.loads((job.folder / NETLIST).read_bytes())
        top = top_of(design["modules"])
        prepare.prepare_netlist(top["cells"])
        top["settings"] = _SETTINGS
        (job.folder / NETLIST).write_text(json.dumps(design), encoding="utf-8")
        cells = top_of(json.loads(self.packed_netlist(job))["modules"])["cells"]
        placement = places_of(cells, list(self._database(job.device).tiles.values()), job.seed, job.progress)
        (job.folder / "placement.json").write_text(json.dumps(placement), encoding="utf-8")
        options = []
        for moment, script in _SCRIPTS.items():
            (job.folder / f"{moment}.py").write_text(script, encoding="utf-8")
            options += [f"--{moment}", f"{moment}.py"]
        return options

    def pack(self, job: Job) -> None:
        folder, database = job.folder, self._database(job.device)
        job.progress("audit of the FASM: started")
        wanted, placed = read_cells(folder / NETLIST), read_cells(folder / ROUTED)
        fasm = complete_fasm((folder / _FASM).read_text(encoding="utf-8"), wanted, placed, database)
        assembled = frames.assemble(fasm, database)
        (folder / "top.frames").write_text(frames.frames_text(assembled), encoding="ascii")

        writer, reader = self.find_packers()
        part = ("--part_file", str(database.part_file))
        files = ("--frm_file", "top.frames", "--output_file", BITSTREAM)
        writer.run(*part, "--part_name", database.part, *files, stage=job.stage("packing"))
        reader.run(
            *part, *frames.BITREAD_OPTIONS, "-o", "top.bits", BITSTREAM, stage=job.stage("reading back")
        )
        frames.compare(assembled, (folder / "top.bits").read_text(encoding="ascii"))


NEXTPNR = _XilinxNextpnr(
    tool="nextpnr-himbaechel-xilinx",
    advice=XILINX_ADVICE,
    pins_file="top.xdc",
    pins_options=("--vopt", "xdc=top.xdc"),
    packer_options=("--vopt", f"fasm={_FASM}"),
    packer=("xc7frames2bit", "bitread"),
    suffix=".bit",
    delays=delays.DELAYS,
    caveat="the clock comes from an open timing model of speed grade 1, and not from Vivado",
    report_device=XC7A200T,
    harness_commands=("clkbufmap -buf BUFG O:I", "iopadmap -bits -inpad IBUF O:I -outpad OBUF I:O harness"),
)
