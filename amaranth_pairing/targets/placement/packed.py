"""What nextpnr's packer has tied together. It does not say so, but each family's rules are plain."""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import ClassVar, NamedTuple

from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.sdf import Pin
from amaranth_pairing.signoff.timing import CellTiming, Delays

from .chip import Kind


class Macro(NamedTuple):
    """Cells that lie one above another. Each level has its cells' bels by name, as `Lane.bel` takes them."""

    kind: Kind
    levels: list[dict[str, str]]


class Group(NamedTuple):
    """Cells that take `size` seats of a slice, a power of two. Their bels are as `Chip.bel` takes them.

    Groups can share a slice if their `controls` are equal or None. One that `stores` needs LUTs that can.
    """

    bels: dict[str, str]
    controls: Hashable
    stores: bool = False
    size: int = 1


class Packed(ABC):
    """A netlist's `macros` and `groups`, and its `nets`: each driver's sinks."""

    # The pins by which a carry chain goes on have this in their names.
    carry_pin: ClassVar[str]
    delays: ClassVar[Delays]

    def __init__(self, cells: Mapping[str, Cell]) -> None:
        self.cells = cells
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

    @abstractmethod
    def _macros(self) -> Iterator[Macro]: ...

    @abstractmethod
    def _groups(self) -> Iterator[Group]:
        """Of the cells that are in no macro."""

    @abstractmethod
    def rough_timing(self, cell: Cell) -> CellTiming:
        """About what nextpnr will say of a cell, if it is one that it times."""

    def _in_macros(self) -> set[str]:
        return {name for macro in self.macros for level in macro.levels for name in level}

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
