"""The GW2A-18 in nextpnr. The flow places a design that crowds it, which nextpnr only packs and routes."""

import json

from amaranth_pairing.errors import UsageError
from amaranth_pairing.signoff.netlist import Cell, read_cells, setting, top_of

from ..device import Device
from ..nextpnr import NETLIST, Job, Nextpnr, keep_packed_settings, lock
from ..placement import place, placer_digest
from .chip import GowinChip
from .packed import GowinPacked
from .parts import PACKAGES, ordering_code

# With more LUTs and flip-flops than this, the wires of nextpnr's own placement take too long to route.
_MOST_FREE_CELLS = 12_000
# What the packer adds to keep its own placer off the sites that an adder, a RAM or a multiplier needs.
_PLACEHOLDERS = ("BLOCKER_LUT", "BLOCKER_FF", "DUMMY_CELL")
# Of Yosys's cells, those that nextpnr places in any case.
_PERIPHERY = ("IBUF", "OBUF", "TBUF", "IOBUF", "rPLL", "OSC", "VCC", "GND")


def _widen_luts(cells: dict[str, Cell]) -> None:
    """nextpnr sees no path through a LUT of under four inputs, and would place and route those blindly."""
    for cell in cells.values():
        if cell["type"] in ("LUT1", "LUT2", "LUT3"):
            rows = 1 << int(cell["type"][-1])
            table = f"{setting(cell, 'INIT'):0{rows}b}"[-rows:]
            cell["type"], cell["parameters"]["INIT"] = "LUT4", table * (16 // rows)


def _untie_feedback(cells: dict[str, Cell]) -> None:
    """Leave open the input that a PLL with inner feedback ignores.

    In a packed netlist a constant has one source, in a corner. If its way to this input led over a clock
    wire, nextpnr would switch the PLL's feedback to that wire.
    """
    for cell in cells.values():
        if cell["type"] == "rPLL" and cell["parameters"].get("CLKFB_SEL", "internal") == "internal":
            cell["connections"].pop("CLKFB", None)


def _flip_flops_last(cells: dict[str, Cell]) -> dict[str, Cell]:
    """nextpnr refuses a flip-flop before its adder. It seats cells by falling names, and "!" is the least."""
    return {f"!{name}" if cell["type"].startswith("DFF") else name: cell for name, cell in cells.items()}


class GowinNextpnr(Nextpnr):
    def refusal(self, device: Device) -> str | None:
        if ordering_code(device)["speed"] == "7":
            return f"the delays that complete nextpnr's timing are those of a faster grade than {device.name}"
        return None

    def part_options(self, device: Device) -> list[str]:
        if reason := self.refusal(device):
            raise UsageError(reason)
        return super().part_options(device)

    def harness_pins(self, device: Device) -> str:
        code = ordering_code(device)
        _, pins = PACKAGES[code["series"]][code["package"]]
        places = zip(("clk", "serial_in", "serial_out"), pins.split(), strict=True)
        return "".join(f'IO_LOC "{port}" {pin};\n' for port, pin in places)

    def recipe(self) -> str:
        return placer_digest("targets/gowin")

    def arrange(self, job: Job) -> list[str]:
        design = json.loads((job.folder / NETLIST).read_bytes())
        _widen_luts(top_of(design["modules"])["cells"])
        (job.folder / NETLIST).write_text(json.dumps(design), encoding="utf-8")
        if job.used.luts + job.used.ffs <= _MOST_FREE_CELLS:
            return []
        # Where the default router is still ripping up wires after half an hour, this one takes minutes.
        router = ["--router", "router2"]
        if self._place_whole(job):
            return [*router, "--no-pack"]
        job.progress("placement: left to nextpnr, since some cells found no site; routing may take very long")
        return router

    def _periphery(self, job: Job) -> dict[str, str]:
        """The bels of the pads and the PLL, from a run without the rest. A packed netlist omits them."""
        design = json.loads((job.folder / NETLIST).read_bytes())
        top = top_of(design["modules"])
        top["cells"] = {name: cell for name, cell in top["cells"].items() if cell["type"] in _PERIPHERY}
        path = job.folder / "periphery.json"
        path.write_text(json.dumps(design), encoding="utf-8")
        inputs = [*self.part_options(job.device), "--json", path.name, *self.pins_options]
        self.find().run(*inputs, "--no-route", "--write", path.name, stage=job.stage("pin placement"))
        return {name: cell["attributes"]["NEXTPNR_BEL"] for name, cell in read_cells(path).items()}

    def _place_whole(self, job: Job) -> bool:
        """Replace the netlist by a packed and placed one, unless some cell finds no site."""
        design = json.loads(self.packed_netlist(job))
        top = top_of(design["modules"])
        cells = {name: cell for name, cell in top["cells"].items() if cell["type"] not in _PLACEHOLDERS}
        periphery, packed = self._periphery(job), GowinPacked(cells)
        # A packed netlist has lost which cells go together, so nextpnr can only take all places or none.
        if cells.keys() - periphery.keys() - packed.placeable():
            return False
        bels, seats = place(packed, GowinChip(), job.seed, job.progress)
        if not seats:
            return False
        # nextpnr takes a pad's place only while it reads the netlist, and the logic's only afterwards.
        for name, cell in cells.items():
            if name in bels:
                cell["attributes"]["BEL"] = bels[name]
            else:
                lock(cell, periphery[name])
        _untie_feedback(cells)
        top["cells"] = _flip_flops_last(cells)
        keep_packed_settings(top)
        (job.folder / NETLIST).write_text(json.dumps(design), encoding="utf-8")
        return True
