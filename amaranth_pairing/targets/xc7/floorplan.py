"""Choosing the sites of carry chains, DSP blocks and block RAMs before nextpnr places the rest.

nextpnr's placers let all of these float to any point, and then drop each on some legal site. But DSP blocks and
RAMs lie in a few columns, and a carry chain must fit between two clock rows, 25 tiles apart, in the first slice
of its tiles. On a wide datapath the drop doubles the wiring, and routing takes hours. Here they are only ever on
legal sites, and the free logic then gathers around them.
"""

import itertools
import os
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.xray.database import Tile

from .annealing import Lane, Macro, anneal
from .springs import Place, Wiring

# A clock row or a break follows every 25 rows of tiles.
_BAND = 26
# A step along a row of X-Ray's grid is about half as long as one up a column.
_COLUMN_WIDTH = float(os.environ.get("COLW", 0.3))
_REGION_COLUMNS = 12
# The share of a region's logic that may be used, if the chip has that much to spare. Wires need the rest.
_FILL = float(os.environ.get("FILL", 0.6))


class _Kind(NamedTuple):
    """Sites of one kind: how many a tile has, and the rows that it spans."""

    name: str
    sites: int
    rows: int


_CHAIN, _DSP, _RAM = _Kind("CLB", 1, 1), _Kind("DSP", 2, 5), _Kind("BRAM", 2, 5)


class _Stack(NamedTuple):
    """Cells that must lie one above another. Each level has its cells' names and bels; {} is the site's half."""

    kind: _Kind
    levels: list[dict[str, str]]


class _Packed:
    """What nextpnr's packer has tied together. It does not say so, but its rules are plain."""

    def __init__(self, cells: Mapping[str, Cell]) -> None:
        self._cells = cells
        self._drivers: dict[int | str, str] = {}
        self._sinks: dict[int | str, list[tuple[str, str]]] = defaultdict(list)
        self._order = {name: index for index, name in enumerate(cells)}
        for name, cell in cells.items():
            for port, bits in cell["connections"].items():
                for bit in bits:
                    if cell["port_directions"][port] == "output":
                        self._drivers[bit] = name
                    else:
                        self._sinks[bit].append((name, port))

    def _of_type(self, kind: str) -> list[str]:
        return [name for name, cell in self._cells.items() if cell["type"].startswith(kind)]

    def _driver(self, name: str, port: str) -> str | None:
        bits = self._cells[name]["connections"].get(port)
        return self._drivers.get(bits[0]) if bits else None

    def _chains(self, kind: str, *inputs: str) -> Iterator[list[str]]:
        names = self._of_type(kind)
        above = {
            below: name
            for name, port in itertools.product(names, inputs)
            if (below := self._driver(name, port)) and self._cells[below]["type"].startswith(kind)
        }
        joined = set(above.values())
        for first in (name for name in names if name not in joined):
            chain = [first]
            while chain[-1] in above:
                chain.append(above[chain[-1]])
            yield chain

    def _slice(self, carry: str) -> dict[str, str]:
        """A CARRY4 comes with the LUTs that feed it, and with flip-flops that alone read its sums."""
        bels, registers = {carry: "CARRY4"}, dict[str, str]()
        for bit, letter in enumerate("ABCD"):
            for port, bel in ((f"S{bit}", f"{letter}6LUT"), (f"DI{bit}", f"{letter}5LUT")):
                if lut := self._driver(carry, port):
                    bels[lut] = bel
            for net in self._cells[carry]["connections"].get(f"O{bit}", ()):
                match self._sinks[net]:
                    case [(name, "D")] if self._cells[name]["type"] == "SLICE_FFX":
                        registers[name] = f"{letter}FF"
        if registers:
            # A slice has one set of controls, and the packer takes that of the first that it meets.
            controls = self._controls(min(registers, key=self._order.__getitem__))
            bels |= {name: bel for name, bel in registers.items() if self._controls(name) == controls}
        return {name: f"SLICE_X0Y0.{bel}" for name, bel in bels.items()}

    def _controls(self, name: str) -> object:
        cell = self._cells[name]
        inverted = {
            key for key, value in cell["parameters"].items() if key.endswith("_INVERTED") and "1" in value
        }
        return (
            [cell["connections"].get(pin) for pin in ("CK", "CE", "SR")],
            inverted,
            "X_FFSYNC" in cell["attributes"],
        )

    def stacks(self) -> Iterator[_Stack]:
        for chain in self._chains("CARRY4", "CIN"):
            yield _Stack(_CHAIN, [self._slice(carry) for carry in chain])
        for chain in self._chains("DSP48E1", "PCIN0", "ACIN0", "BCIN0", "CARRYCASCIN", "MULTSIGNIN"):
            yield _Stack(_DSP, [{name: "DSP48_X0Y{}.DSP48E1"} for name in chain])
        for name in self._of_type("RAMB18E1"):
            yield _Stack(_RAM, [{name: "RAMB18_X0Y{}.RAMB18E1"}])
        for name in self._of_type("RAMB36E1"):
            yield _Stack(_RAM, [{name: "RAMB36_X0Y0.RAMB36E1"}, {}])


def _lanes(tiles: Sequence[Tile]) -> Iterator[Lane]:
    """X-Ray counts rows from the top, and a lane from the bottom, so `y` is minus the row."""
    for kind, prefix in ((_CHAIN, "CLBL"), (_DSP, "DSP_"), (_RAM, "BRAM_")):
        places = {
            (it["grid_x"], it["grid_y"]) for it in tiles if it["type"].startswith(prefix) and it["sites"]
        }
        for x, row in sorted(places, reverse=True):
            if (x, row + kind.rows) not in places:
                count = next(n for n in itertools.count() if (x, row - n * kind.rows) not in places)
                pitch, length = kind.rows / kind.sites, count * kind.sites
                # nextpnr takes a carry chain across a clock row only after its 25th tile, and no cascade at all.
                reach = length
                if kind is _CHAIN:
                    reach = next(n for n in itertools.count() if (x, row - _rise(n)) not in places)
                yield Lane(kind.name, x * _COLUMN_WIDTH, -row, pitch, length, reach, _region(x, row))


def _rise(tiles: int) -> int:
    """The rows from the bottom of a lane to a tile of logic, with the clock rows between."""
    return tiles + tiles // (_BAND - 1)


def _region(x: int, row: int) -> tuple[int, int]:
    return x // _REGION_COLUMNS, row // _BAND


def plan_bels(cells: Mapping[str, Cell], tiles: Sequence[Tile], seed: int) -> dict[str, str]:
    """nextpnr's name of a bel for each cell of a macro, from the netlist as it has packed it."""
    rng, stacks = random.Random(seed), list(_Packed(cells).stacks())
    places = {
        name: Place(number, level * stack.kind.rows / stack.kind.sites)
        for number, stack in enumerate(stacks)
        for level, names in enumerate(stack.levels)
        for name in names
    }
    wiring = Wiring(cells, places, rng)
    areas, springs = wiring.areas(), wiring.springs(len(stacks))
    macros = [
        Macro(kind.name, len(levels), min(kind.sites, len(levels)), areas[number], springs[number])
        for number, (kind, levels) in enumerate(stacks)
    ]

    logic = Counter(_region(it["grid_x"], it["grid_y"]) for it in tiles if it["type"].startswith("CLBL"))
    fill = max(_FILL, 1.1 * sum(areas.values()) / logic.total())
    lanes = list(_lanes(tiles))
    seats = anneal(macros, lanes, {region: fill * count for region, count in logic.items()}, rng)

    bels: dict[str, str] = {}
    for (kind, levels), seat in zip(stacks, seats, strict=True):
        lane = lanes[seat.lane]
        for site, names in enumerate(levels, seat.site):
            tile, half = divmod(site, kind.sites)
            place = f"X{round(lane.x / _COLUMN_WIDTH)}Y{round(-lane.y) - _rise(tile) * kind.rows}"
            bels |= {name: f"{place}/{bel.format(half)}" for name, bel in names.items()}
    return bels
