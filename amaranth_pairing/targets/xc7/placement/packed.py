"""What nextpnr's packer has tied together. It does not say so, but its rules are plain."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.sdf import Pin

from .chip import CHAIN, DSP, RAM, Kind

_LUT, _FLIP_FLOP, _MUX = "SLICE_LUTX", "SLICE_FFX", "SELMUX2_1"
_CASCADES = ("PCIN0", "ACIN0", "BCIN0", "CARRYCASCIN", "MULTSIGNIN")


class Macro(NamedTuple):
    """Cells that lie one above another. Each level has its cells' bels by name; {} is the half of a tile."""

    kind: Kind
    levels: list[dict[str, str]]


class Group(NamedTuple):
    """A LUT, a flip-flop or both, which take a quarter of a slice; {} in a bel is the quarter's letter.

    Groups can share a slice if their `controls` are equal or None. A LUT RAM or a tree of multiplexers
    `is_whole`: it has a slice to itself, within which nextpnr places it. The packer merges the
    one-bit RAMs by rules of its own, so their slices are only kept free, and `is_confined` is false.
    """

    bels: dict[str, str]
    controls: Hashable
    stores: bool
    is_whole: bool = False
    is_confined: bool = True


class Packed:
    """A netlist's `macros` and `groups`, and its `nets`: each driver's sinks."""

    def __init__(self, cells: Mapping[str, Cell]) -> None:
        self.cells = cells
        self._order = {name: index for index, name in enumerate(cells)}
        drivers: dict[int | str, Pin] = {}
        sinks: dict[int | str, list[Pin]] = defaultdict(list)
        for name, cell in cells.items():
            for port, bits in cell["connections"].items():
                for bit in bits:
                    if cell["port_directions"][port] == "output":
                        drivers[bit] = name, port
                    else:
                        sinks[bit].append((name, port))
        self.nets = {driver: sinks[bit] for bit, driver in drivers.items()}
        self._drivers = {sink: name for (name, _), pins in self.nets.items() for sink in pins}
        self.macros = list(self._macros())
        self.groups = list(self._groups())

    def _of_type(self, kind: str) -> list[str]:
        return [name for name, cell in self.cells.items() if cell["type"].startswith(kind)]

    def _chains(self, kind: str, inputs: Iterable[str]) -> Iterator[list[str]]:
        names = self._of_type(kind)
        fed = (pin for pin in itertools.product(names, inputs) if pin in self._drivers)
        above = {
            self._drivers[pin]: pin[0]
            for pin in fed
            if self.cells[self._drivers[pin]]["type"].startswith(kind)
        }
        joined = set(above.values())
        for first in (name for name in names if name not in joined):
            chain = [first]
            while chain[-1] in above:
                chain.append(above[chain[-1]])
            yield chain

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
        taken = {name for macro in self.macros for level in macro.levels for name in level}
        for members in self._whole_slices():
            members = [*members, *self._registers((name, "O6") for name in members)]
            taken.update(members)
            stores = any(map(self._stores, members))
            may_be_merged = any(name.endswith(("/ADDR", "/SP", "/DP")) for name in members)
            yield Group(
                dict.fromkeys(members, ""), None, stores, is_whole=True, is_confined=not may_be_merged
            )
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
