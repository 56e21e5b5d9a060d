"""The pieces that nextpnr's packer makes of a 7-series design."""

from collections.abc import Hashable, Iterable, Iterator, Mapping

from amaranth_pairing.signoff.blocks import Block
from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.sdf import Pin
from amaranth_pairing.signoff.timing import Arc, CellTiming
from amaranth_pairing.signoff.xray.delays import DELAYS

from ..placement.packed import Group, Macro, Packed
from .chip import CHAIN, DSP, RAM, Xc7Chip

_LUT, _FLIP_FLOP, _MUX = "SLICE_LUTX", "SLICE_FFX", "SELMUX2_1"
_CASCADES = ("PCIN0", "ACIN0", "BCIN0", "CARRYCASCIN", "MULTSIGNIN")


class Xc7Packed(Packed):
    """In a macro's bel, {} is the half of a tile, and in a group's the letter of a quarter of a slice.

    A LUT RAM or a tree of multiplexers has a slice to itself, within which nextpnr places it.
    """

    carry_pin = "CIN"
    delays = DELAYS

    def __init__(self, cells: Mapping[str, Cell]) -> None:
        self._order = {name: index for index, name in enumerate(cells)}
        super().__init__(cells)

    def rough_timing(self, cell: Cell) -> CellTiming:
        block = Block(cell["connections"], ["CK"])
        if cell["type"] == "SLICE_FFX":
            block.launch("Q", 350)
            block.setup("D CE SR", 100)
        elif cell["type"] == "CARRY4":
            block.path("S DI CYINIT", "carry", 380)
            block.path("CIN", "carry")
            block.path("carry", "CO", 135)
            block.path("carry", "O", 300)
        elif cell["type"] == "SLICE_LUTX":
            block.path("A", "O", 125)
        elif cell["type"] == "SELMUX2_1":
            block.timing.paths += [Arc(pin, "OUT", 250) for pin in ("0", "1", "S0")]
        return block.timing

    def _controls(self, flip_flop: str) -> Hashable:
        cell = self.cells[flip_flop]
        nets = (tuple(cell["connections"].get(pin, ())) for pin in ("CK", "CE", "SR"))
        inverted = (key for key, value in cell["parameters"].items() if "INVERTED" in key and "1" in value)
        return *nets, frozenset(inverted), "X_FFSYNC" in cell["attributes"]

    def _registers(self, outputs: Iterable[Pin]) -> dict[str, Pin]:
        """The flip-flops that join a slice: each alone reads an output, and has the controls of the first."""
        found: dict[str, Pin] = {}
        for output in outputs:
            match self.nets.get(output):
                case [(name, "D")] if self.cells[name]["type"] == _FLIP_FLOP:
                    found[name] = output
        first = min(found, key=self._order.__getitem__, default="")
        return {name: pin for name, pin in found.items() if self._controls(name) == self._controls(first)}

    def _carry_slice(self, carry: str) -> dict[str, str]:
        bels, sums = {carry: "CARRY4"}, dict[Pin, str]()
        for bit, letter in enumerate("ABCD"):
            sums[carry, f"O{bit}"] = f"{letter}FF"
            for port, bel in ((f"S{bit}", f"{letter}6LUT"), (f"DI{bit}", f"{letter}5LUT")):
                if lut := self._drivers.get((carry, port)):
                    bels[lut] = bel
        bels |= {name: sums[output] for name, output in self._registers(sums).items()}
        return {name: f"SLICE_X0Y0.{bel}" for name, bel in bels.items()}

    def _macros(self) -> Iterator[Macro]:
        for chain in self._chains("CARRY4", ["CIN"]):
            yield Macro(CHAIN, [self._carry_slice(carry) for carry in chain])
        for chain in self._chains("DSP48E1", _CASCADES):
            yield Macro(DSP, [{name: "DSP48_X0Y{}.DSP48E1"} for name in chain])
        for name in self._of_type("RAMB18E1"):
            yield Macro(RAM, [{name: "RAMB18_X0Y{}.RAMB18E1"}])
        for name in self._of_type("RAMB36E1"):
            yield Macro(RAM, [{name: "RAMB36_X0Y0.RAMB36E1"}, {}])

    def _whole_slices(self) -> Iterator[list[str]]:
        """The parts of a LUT RAM share the start of their names, and a multiplexer has its inputs by it."""
        joined: dict[str, list[str]] = {}

        def join(*names: str) -> None:
            members = list(dict.fromkeys(member for name in names for member in joined.get(name, [name])))
            joined.update(dict.fromkeys(members, members))

        first_parts: dict[str, str] = {}
        for name, cell in self.cells.items():
            if "X_LUT_AS_DRAM" in cell["attributes"]:
                join(first_parts.setdefault(name.rpartition("/")[0] or name, name), name)
            elif cell["type"] == _MUX:
                join(name, *filter(None, (self._drivers.get((name, port)) for port in "01")))
        return (members for name, members in joined.items() if name == members[0])

    def _stores(self, name: str) -> bool:
        return "CLK" in self.cells[name]["connections"]

    def _groups(self) -> Iterator[Group]:
        taken = self._in_macros()
        for members in self._whole_slices():
            members = [*members, *self._registers((name, "O6") for name in members)]
            taken.update(members)
            stores = any(map(self._stores, members))
            yield Group(dict.fromkeys(members, ""), None, stores, Xc7Chip.seats)
        for lut in (name for name in self._of_type(_LUT) if name not in taken):
            bels, controls = {lut: "{}6LUT"}, None
            readers = (name for name, port in self.nets.get((lut, "O6"), ()) if port == "D")
            registers = [name for name in readers if self.cells[name]["type"] == _FLIP_FLOP]
            if registers:
                first = min(registers, key=self._order.__getitem__)
                bels[first], controls = "{}FF", self._controls(first)
                taken.add(first)
            if self._stores(lut):
                # A slice's shift registers have one clock and one enable.
                controls = (
                    controls,
                    *(tuple(self.cells[lut]["connections"].get(pin, ())) for pin in ("CLK", "WE")),
                )
            yield Group(bels, controls, self._stores(lut))
        for name in (name for name in self._of_type(_FLIP_FLOP) if name not in taken):
            yield Group({name: "{}FF"}, self._controls(name), stores=False)
