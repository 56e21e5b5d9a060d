"""How strongly a netlist pulls its large pieces together, found by following its signals at random."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from amaranth_pairing.signoff.netlist import Cell

# Nets with more pins are clocks, enables and constants, which say nothing of what belongs together.
_MAX_PINS = 40
_WALKS_A_NET = 4
_MAX_WALK = 40
# In tiles, of eight LUTs and sixteen flip-flops.
_AREAS = {"SLICE_LUTX": 1 / 8, "SLICE_FFX": 1 / 16}


class Place(NamedTuple):
    """The macro that a cell is part of, and how many rows above the macro's first cell it lies."""

    macro: int
    rise: float


class Spring(NamedTuple):
    """It is slack when the `other` macro begins `rise` rows above this one."""

    other: int
    strength: float
    rise: float


class Wiring:
    """A packed netlist in which some cells have their `places` in macros, and the rest are free."""

    def __init__(self, cells: Mapping[str, Cell], places: Mapping[str, Place], rng: random.Random) -> None:
        self._cells, self._places, self._rng = cells, places, rng
        drivers: dict[int | str, str] = {}
        sinks: dict[int | str, list[str]] = defaultdict(list)
        for name, cell in cells.items():
            for port, bits in cell["connections"].items():
                for bit in bits:
                    if cell["port_directions"][port] == "output":
                        drivers[bit] = name
                    else:
                        sinks[bit].append(name)
        # For each cell, the far ends of each of its nets.
        self._ahead: dict[str, list[list[str]]] = defaultdict(list)
        self._behind: dict[str, list[list[str]]] = defaultdict(list)
        for bit, driver in drivers.items():
            if 0 < len(sinks[bit]) < _MAX_PINS:
                self._ahead[driver].append(sinks[bit])
                for sink in sinks[bit]:
                    self._behind[sink].append([driver])

    def _walk(self, start: str, nets: Mapping[str, list[list[str]]]) -> tuple[Place | None, int]:
        """The first macro on one way from this cell, if any, and the number of registers before it."""
        here, registers = start, 0
        for _ in range(_MAX_WALK):
            if here in self._places or not nets.get(here):
                break
            registers += self._cells[here]["type"] == "SLICE_FFX"
            here = self._rng.choice(self._rng.choice(nets[here]))
        return self._places.get(here), registers

    def _pulls(self) -> Iterator[tuple[Place, Place, float]]:
        for name, place in self._places.items():
            for nets in (self._ahead, self._behind):
                for ends in nets.get(name, ()):
                    for _ in range(_WALKS_A_NET):
                        other, registers = self._walk(self._rng.choice(ends), nets)
                        if other and other.macro != place.macro:
                            # Each register on the way gives the signal another cycle to cover the distance.
                            yield place, other, 1 / (1 + registers) / _WALKS_A_NET

    def springs(self, macros: int) -> Sequence[list[Spring]]:
        """Those of each macro."""
        strengths: dict[tuple[int, int], float] = defaultdict(float)
        rises: dict[tuple[int, int], float] = defaultdict(float)
        for first, second, strength in self._pulls():
            for a, b in ((first, second), (second, first)):
                strengths[a.macro, b.macro] += strength
                rises[a.macro, b.macro] += strength * (a.rise - b.rise)
        springs: list[list[Spring]] = [[] for _ in range(macros)]
        for (a, b), strength in strengths.items():
            springs[a].append(Spring(b, strength, rises[a, b] / strength))
        return springs

    def areas(self) -> Mapping[int, float]:
        """The tiles that each macro fills, with the free logic that will gather around it."""
        areas: dict[int, float] = defaultdict(float)
        for name, cell in self._cells.items():
            if cell["type"] == "CARRY4" and name in self._places:
                areas[self._places[name].macro] += 1 / 2
            elif cell["type"] in _AREAS and name not in self._places:
                place, _ = self._walk(name, self._rng.choice((self._ahead, self._behind)))
                if place:
                    areas[place.macro] += _AREAS[cell["type"]]
        return areas
