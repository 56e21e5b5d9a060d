"""The pieces of a Gowin design. A flip-flop shares the seat of the LUT or the adder that feeds it."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

from amaranth_pairing.signoff.blocks import Block
from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.timing import CellTiming

from ..placement.packed import Group, Macro, Packed
from .chip import ADDERS_A_TILE, CHAIN, DSP, LUT_RAM, RAM
from .delays import DELAYS

# The packer names the cell that fills a chain's last slice after the last adder of the design's own.
_FILLER = "_DUMMY_ALULC"
_RESETS = ("SET", "RESET", "PRESET", "CLEAR")


class GowinPacked(Packed):
    carry_pin = "CIN"
    delays = DELAYS

    @cached_property
    def _registers(self) -> dict[str, str]:
        """For a cell, one flip-flop that it feeds."""
        fed = ((name, "D") for name in self._of_type("DFF"))
        return {self._drivers[pin]: pin[0] for pin in fed if pin in self._drivers}

    def _controls(self, flip_flop: str) -> Hashable:
        cell = self.cells[flip_flop]
        return cell["type"], *(tuple(cell["connections"].get(pin, ())) for pin in ("CLK", "CE", *_RESETS))

    def _tile_of_adders(self, adders: Sequence[str]) -> dict[str, str]:
        bels = {adder: f"ALU{seat}" for seat, adder in enumerate(adders)}
        controls_of_slices: dict[int, Hashable] = {}
        for seat, adder in enumerate(adders):
            if register := self._registers.get(adder):
                controls = self._controls(register)
                if controls_of_slices.setdefault(seat // 2, controls) == controls:
                    bels[register] = f"DFF{seat}"
        return bels

    def _macros(self) -> Iterator[Macro]:
        for chain in self._chains("ALU", ["CIN"]):
            if not chain[0].endswith(_FILLER):
                chain += [adder + _FILLER for adder in chain if adder + _FILLER in self.cells]
                firsts = range(0, len(chain), ADDERS_A_TILE)
                yield Macro(CHAIN, [self._tile_of_adders(chain[n : n + ADDERS_A_TILE]) for n in firsts])
        for name in self._of_type("RAM16SDP"):
            yield Macro(LUT_RAM, [{name: "RAM16SDP4"} | {f"{name}_LUT{n}": f"LUT{n}" for n in range(4)}])
        for name, cell in self.cells.items():
            if cell["type"] == "MULT18X18":
                yield Macro(DSP, [{name: "MULT18X18"}])
            elif cell["type"] in ("SP", "SDP", "DP"):
                yield Macro(RAM, [{name: "BSRAM"}])

    def _groups(self) -> Iterator[Group]:
        taken = self._in_macros()
        for lut in (name for name in self._of_type("LUT") if name not in taken):
            if register := self._registers.get(lut):
                taken.add(register)
                yield Group({lut: "LUT", register: "DFF"}, self._controls(register), stores=True)
            else:
                yield Group({lut: "LUT"}, None)
        for name in self._of_type("DFF"):
            if name not in taken:
                yield Group({name: "DFF"}, self._controls(name), stores=True)

    def placeable(self) -> set[str]:
        """The cells that are in a macro or a group. A 9 by 9 multiplier and a clock buffer are not."""
        return self._in_macros() | {name for group in self.groups for name in group.bels}

    def rough_timing(self, cell: Cell) -> CellTiming:
        """That of speed grade C8/I7."""
        block = Block([pin for pin, bits in cell["connections"].items() if bits], ["CLK"])
        if cell["type"].startswith("DFF"):
            block.launch("Q", 232)
            block.setup(" ".join(("D", "CE", *_RESETS)), 35)
        elif cell["type"] == "ALU":
            block.path("I", "SUM COUT", 570)
            block.path("CIN", "SUM", 470)
            # It takes 35 ps, which the placer's wire to the next adder stands for.
            block.path("CIN", "COUT")
        return block.timing
