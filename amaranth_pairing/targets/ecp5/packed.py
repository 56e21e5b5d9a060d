"""The pieces that nextpnr's packer makes of an ECP5 design."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from amaranth_pairing.signoff.blocks import Block
from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.timing import CellTiming

from ..placement.packed import Group, Macro, Packed
from .chip import CHAIN, DSP, RAM, Ecp5Chip, logic_bel
from .delays import DELAYS

_LUT, _FLIP_FLOP = "TRELLIS_COMB", "TRELLIS_FF"
_SEATS = Ecp5Chip.seats
# The parts of a LUT RAM: four LUTs that store, and two that are given up to the write port in their slice.
_RAM_PART = re.compile(r"(?P<ram>.*)\$(?:DPRAM_COMB(?P<bit>\d)|RAMW_BLOCK(?P<port>\d))")
_WRITE_SEAT = 4
# The settings that two flip-flops of a tile may not share.
_OWN_SETTINGS = ("SD", "REGSET")


class Ecp5Packed(Packed):
    carry_pin = "FCI"
    delays = DELAYS

    @cached_property
    def _registers(self) -> dict[str, str]:
        """For a LUT, the flip-flop that takes its output directly, and so shares its seat."""
        fed = ((name, "DI") for name in self._of_type(_FLIP_FLOP))
        return {self._drivers[pin]: pin[0] for pin in fed if pin in self._drivers}

    def _seated(self, luts: Sequence[str]) -> Iterator[tuple[str, str, int]]:
        """(cell, kind of bel, seat) for LUTs in a row, and their flip-flops."""
        for seat, lut in enumerate(luts):
            yield lut, "K", seat
            if lut in self._registers:
                yield self._registers[lut], "FF", seat

    def _macros(self) -> Iterator[Macro]:
        for chain in self._chains(_LUT, ["FCI"]):
            if len(chain) > 1:
                tiles = (
                    self._seated(chain[first : first + _SEATS]) for first in range(0, len(chain), _SEATS)
                )
                yield Macro(
                    CHAIN, [{name: logic_bel(seat, kind) for name, kind, seat in tile} for tile in tiles]
                )
        for name in self._of_type("MULT18X18D"):
            yield Macro(DSP, [{name: "MULT18_{}"}])
        for name in self._of_type("DP16KD"):
            yield Macro(RAM, [{name: "EBR{}"}])

    def _controls(self, flip_flop: str) -> Hashable:
        cell = self.cells[flip_flop]
        nets = (tuple(cell["connections"].get(pin, ())) for pin in ("CLK", "CE", "LSR"))
        settings = {"SRMODE": "LSR_OVER_CE", **cell["parameters"]}
        return *nets, frozenset(item for item in settings.items() if item[0] not in _OWN_SETTINGS)

    def _group(self, luts: Sequence[str], size: int, **others: str) -> Group:
        bels = {name: f"{kind} {seat}" for name, kind, seat in self._seated(luts)}
        controls = {self._controls(self._registers[lut]) for lut in luts if lut in self._registers}
        # The packer has let flip-flops of several enables share this tile. No others may join them.
        shared = controls.pop() if len(controls) == 1 else luts[0] if controls else None
        return Group(bels | others, shared, size=size)

    def _multiplexed(self, lut: str) -> list[str]:
        """The LUTs of the tree of multiplexers that ends at this one, in the order of their seats."""
        if (lut, "FXA") in self._drivers:
            return [part for pin in ("FXB", "FXA") for part in self._multiplexed(self._drivers[lut, pin])]
        return [lut, self._drivers[lut, "F1"]]

    def _memories(self) -> Iterator[Group]:
        parts: dict[str, dict[int, str]] = defaultdict(dict)
        for name in self._of_type(_LUT):
            if part := _RAM_PART.fullmatch(name):
                parts[part["ram"]][int(part["bit"] or _WRITE_SEAT + int(part["port"]))] = name
        for ram, seats in parts.items():
            luts = [seats[seat] for seat in sorted(seats)]
            yield self._group(luts, _SEATS, **{f"{ram}$RAMW_SLICE": f"RAMW {_WRITE_SEAT}"})

    def _groups(self) -> Iterator[Group]:
        inner = {name for (_, pin), name in self._drivers.items() if pin in ("FXA", "FXB")}
        roots = (name for name in self._of_type(_LUT) if (name, "OFX") in self.nets and name not in inner)
        wide = [*self._memories(), *(self._group(luts, len(luts)) for luts in map(self._multiplexed, roots))]
        yield from wide
        taken = self._in_macros()
        taken.update(name for group in wide for name in group.bels)
        yield from (self._group([name], 1) for name in self._of_type(_LUT) if name not in taken)
        for name in self._of_type(_FLIP_FLOP):
            if (name, "DI") not in self._drivers:
                yield Group({name: "FF 0"}, self._controls(name))

    def rough_timing(self, cell: Cell) -> CellTiming:
        """That of speed grade 6."""
        wired = [pin for pin, bits in cell["connections"].items() if bits]
        block = Block(wired, [pin for pin in wired if pin.startswith("CLK")])
        if cell["type"] == _FLIP_FLOP:
            block.launch("Q", 525)
            block.setup("DI M CE", 0)
            block.setup("LSR", 424)
        elif cell["type"] == _LUT:
            block.path("A B C D", "F", 236)
            block.path("A B C D", "FCO", 447)
            block.path("FCI", "F", 443)
            # A slice of two takes 71 ps, which the placer's two wires within it stand for.
            block.path("FCI", "FCO")
            block.path("A B C D", "OFX", 401)
            block.path("F M FXA FXB", "OFX", 200)
        elif cell["type"] == "MULT18X18D":
            block.path("A B", "product", 3930)
            block.path("product", "P")
        elif cell["type"] == "DP16KD":
            block.launch("DOA DOB", 5830)
            block.setup("ADA ADB DIA DIB CEA CEB WEA WEB", 220)
        return block.timing
