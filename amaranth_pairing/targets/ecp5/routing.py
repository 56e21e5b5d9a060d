"""The ECP5 in nextpnr. The flow places a design that crowds an 85F, which nextpnr only packs and routes."""

import json
from pathlib import Path

from amaranth_pairing.signoff.netlist import Cell, top_of

from ..nextpnr import NETLIST, Job, Nextpnr, keep_packed_settings, lock
from ..placement import place, placer_digest
from .chip import Ecp5Chip
from .floorplan import block_bels
from .packed import Ecp5Packed

# With more DSP blocks than this, nextpnr's placers put them far from their logic, and routing takes hours.
_MOST_FREE_DSPS = 52
# Our placer lays a wide register file of LUTs too densely to route, and nextpnr's static one does not.
_MOST_LUT_RAMS = 200
_LUTS_OF_THE_85F = 83_640


def _fix(cells: dict[str, Cell], bels: dict[str, str]) -> None:
    for name, bel in bels.items():
        lock(cells[name], bel)


class Ecp5Nextpnr(Nextpnr):
    def overstated(self, log: Path) -> str | None:
        if "Info: Packing" in log.read_text(encoding="utf-8"):
            return None
        return (
            "nextpnr's log counts each carry twice in a design that the flow places, and shows a lower clock"
        )

    def recipe(self) -> str:
        return placer_digest("targets/ecp5")

    def arrange(self, job: Job) -> list[str]:
        if job.device.capacity.luts != _LUTS_OF_THE_85F or job.used.dsps <= _MOST_FREE_DSPS:
            return super().arrange(job)
        design = json.loads((job.folder / NETLIST).read_bytes())
        cells = top_of(design["modules"])["cells"]
        lut_rams = sum(cell["type"] == "TRELLIS_DPR16X4" for cell in cells.values())
        if lut_rams <= _MOST_LUT_RAMS and self._place_whole(job):
            # The placer is left the pins, and checks that all is legal. It has nothing to cool.
            return ["--no-pack", "--placer", "sa", "--starttemp", "1e-9"]
        job.progress("floorplan: placing the DSP blocks and block RAMs")
        _fix(cells, block_bels(cells, job.seed))
        (job.folder / NETLIST).write_text(json.dumps(design), encoding="utf-8")
        return super().arrange(job)

    def _place_whole(self, job: Job) -> bool:
        """Replace the netlist by a packed and placed one, unless the logic finds no room."""
        design = json.loads(self.packed_netlist(job))
        top = top_of(design["modules"])
        cells = top["cells"]
        # A packed netlist has lost which cells go together, so nextpnr can only take all places or none.
        placement = place(Ecp5Packed(cells), Ecp5Chip(), job.seed, job.progress)
        if not placement.seats:
            return False
        _fix(cells, placement.bels)
        # A port without bits would be lost on the way in, and nextpnr needs a DSP block's unused ones.
        for bits in (bits for cell in cells.values() for bits in cell["connections"].values() if not bits):
            bits.append("x")
        keep_packed_settings(top)
        (job.folder / NETLIST).write_text(json.dumps(design), encoding="utf-8")
        return True
