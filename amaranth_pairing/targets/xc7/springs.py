"""How strongly a netlist pulls its large pieces together, found by following its signals at random."""

import os
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from amaranth_pairing.signoff.netlist import Cell

from .urgency import urgencies

# Nets with more pins are clocks, enables and constants, which say nothing of what belongs together.
_MAX_PINS = 40
_WALKS_A_NET = 4
_MAX_WALK = 40
_TURN = float(os.environ.get("TURN", 0.5))
_K = float(os.environ.get("K", 30))
_P = float(os.environ.get("P", 4))
_REG = float(os.environ.get("REG", 0.3))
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


class _Net(NamedTuple):
    driver: str
    sinks: list[str]


class Wiring:
    """A packed netlist in which some cells have their `places` in macros, and the rest are free."""

    def __init__(self, cells: Mapping[str, Cell], places: Mapping[str, Place], rng: random.Random) -> None:
        self._cells, self._places, self._rng = cells, places, rng
        self._urgencies = urgencies(cells, {name: place.macro for name, place in places.items()})
        drivers: dict[int | str, str] = {}
        sinks: dict[int | str, list[str]] = defaultdict(list)
        for name, cell in cells.items():
            for port, bits in cell["connections"].items():
                for bit in bits:
                    if cell["port_directions"][port] == "output":
                        drivers[bit] = name
                    else:
                        sinks[bit].append(name)
        self._outputs: dict[str, list[_Net]] = defaultdict(list)
        self._inputs: dict[str, list[_Net]] = defaultdict(list)
        for bit, driver in drivers.items():
            net = _Net(driver, sinks[bit])
            if 0 < len(net.sinks) < _MAX_PINS:
                self._outputs[driver].append(net)
                for sink in net.sinks:
                    self._inputs[sink].append(net)

    def _walk(self, start: str, net: _Net, is_forward: bool) -> tuple[Place | None, float]:
        """The first macro on one way from a cell's net, if any, and how much that way should be kept short."""
        last, registers, urgency = start, 0, 1.0
        for _ in range(_MAX_WALK):
            # The readers of one net share its wire, so they pull at each other too.
            if not is_forward and len(net.sinks) > 1 and self._rng.random() < _TURN:
                is_forward = True
            here = self._rng.choice(net.sinks) if is_forward else net.driver
            urgency = min(urgency, self._urgencies.get((last, here) if is_forward else (here, last), 0))
            nets = (self._outputs if is_forward else self._inputs)[here]
            if here in self._places or not nets:
                # Each register on the way gives the signal another cycle to cover the distance.
                return self._places.get(here), (1 + _K * urgency**_P) / (1 + _REG * registers)
            registers += self._cells[here]["type"] == "SLICE_FFX"
            last, net = here, self._rng.choice(nets)
        return None, 0

    def _ways(self, name: str) -> list[tuple[_Net, bool]]:
        return [(net, True) for net in self._outputs[name]] + [(net, False) for net in self._inputs[name]]

    def _pulls(self) -> Iterator[tuple[Place, Place, float]]:
        for name, place in self._places.items():
            for net, is_forward in self._ways(name) * _WALKS_A_NET:
                other, strength = self._walk(name, net, is_forward)
                if other and other.macro != place.macro:
                    yield place, other, strength / _WALKS_A_NET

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
            elif cell["type"] in _AREAS and name not in self._places and (ways := self._ways(name)):
                place, _ = self._walk(name, *self._rng.choice(ways))
                if place:
                    areas[place.macro] += _AREAS[cell["type"]]
        return areas
