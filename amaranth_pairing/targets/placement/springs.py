"""How strongly a design pulls its macros together, found by following its signals at random."""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from amaranth_pairing.signoff.sdf import Pin

from .chip import Chip
from .packed import Packed
from .web import MAX_SINKS, Web

_WALKS_A_NET = 3
_MAX_WALK = 40
# The readers of one net share its wire, so this share of the walks towards a driver turns to another reader.
_TURNING = 0.5
# Each register on the way gives a signal another cycle to cover the distance.
_REGISTER_SLACK = 0.3
# The weakest springs cost much time and change little.
_WEAKEST = 0.5
# A path whose links all have this gain is near the critical one.
_URGENT = 20
# An anchor needs this gain. Its path ends where the gain falls below this share, as it does at a register.
_FAINTEST, _SAME_PATH = 2, 0.7


class Spring(NamedTuple):
    """It is slack when the `other` macro begins `rise` rows above this one."""

    other: int
    strength: float
    rise: float


class Anchor(NamedTuple):
    """It pulls a macro's beginning to a fixed point."""

    x: float
    y: float
    strength: float


class Ties(NamedTuple):
    """What pulls one macro."""

    springs: list[Spring]
    anchors: list[Anchor]


class _Net(NamedTuple):
    """The numbers of its links."""

    links: list[int]
    is_registered: bool


class Walker:
    def __init__(self, packed: Packed, web: Web, rng: random.Random) -> None:
        self._packed, self._web, self._rng = packed, web, rng
        levels = (
            (number, level * macro.kind.pitch)
            for number, macro in enumerate(packed.macros)
            for level in range(len(macro.levels))
        )
        # For each node of a macro: which, and how many rows above its beginning.
        self._places = dict(enumerate(levels, web.groups))
        nets: dict[Pin, _Net] = {}
        self._outputs: list[list[tuple[_Net, int]]] = [[] for _ in web.xs]
        self._inputs: list[list[tuple[_Net, int]]] = [[] for _ in web.xs]
        self._leaving: list[list[int]] = [[] for _ in web.xs]
        self._arriving: list[list[int]] = [[] for _ in web.xs]
        for number, link in enumerate(web.links):
            self._leaving[link.driver].append(number)
            self._arriving[link.sink].append(number)
            if link.fanout <= MAX_SINKS:
                if link.net not in nets:
                    nets[link.net] = _Net([], is_registered=link.net[1] == "Q")
                    self._outputs[link.driver].append((nets[link.net], number))
                nets[link.net].links.append(number)
                self._inputs[link.sink].append((nets[link.net], number))

    def _ways(self, node: int) -> list[tuple[_Net, int, bool]]:
        return [(*way, True) for way in self._outputs[node]] + [(*way, False) for way in self._inputs[node]]

    def _walk(self, net: _Net, link: int, is_forward: bool) -> tuple[int | None, float]:
        """The first node of a macro on one way from a link, if any, and how short that way should be."""
        registers, gain = 0, self._web.gains[link] if not is_forward else math.inf
        for _ in range(_MAX_WALK):
            if not is_forward and len(net.links) > 1 and self._rng.random() < _TURNING:
                is_forward = True
            if is_forward:
                link = self._rng.choice(net.links)
            registers, gain = registers + net.is_registered, min(gain, self._web.gains[link])
            node = self._web.links[link].sink if is_forward else self._web.links[link].driver
            if node in self._places:
                return node, (1 + gain) / (1 + _REGISTER_SLACK * registers)
            if not (ways := (self._outputs if is_forward else self._inputs)[node]):
                break
            net, link = self._rng.choice(ways)
        return None, 0

    def _follow(self, link: int) -> tuple[int | None, float]:
        """The first node of a macro on the most critical way on from a link, and that way's least gain."""
        gains, gain = self._web.gains, math.inf
        for _ in range(_MAX_WALK):
            node, gain = self._web.links[link].sink, min(gain, gains[link])
            if node in self._places:
                return node, gain
            if gain < _URGENT or not self._leaving[node]:
                break
            link = max(self._leaving[node], key=gains.__getitem__)
        return None, 0

    def _pulls(self) -> Iterator[tuple[int, int, float]]:
        for node in self._places:
            for way in self._ways(node) * _WALKS_A_NET:
                other, strength = self._walk(*way)
                if other is not None:
                    yield node, other, strength / _WALKS_A_NET
                    yield other, node, strength / _WALKS_A_NET
            # A walk at random would mostly miss the one path that sets the clock.
            if self._leaving[node]:
                other, gain = self._follow(max(self._leaving[node], key=self._web.gains.__getitem__))
                if other is not None and gain >= _URGENT:
                    yield node, other, gain
                    yield other, node, gain

    def springs(self) -> list[list[Spring]]:
        """Those of each macro, by the gains that the links have now."""
        strengths: dict[tuple[int, int], float] = defaultdict(float)
        rises: dict[tuple[int, int], float] = defaultdict(float)
        for node, other, strength in self._pulls():
            (first, first_rise), (second, second_rise) = self._places[node], self._places[other]
            strengths[first, second] += strength
            rises[first, second] += strength * (first_rise - second_rise)
        springs: list[list[Spring]] = [[] for _ in self._packed.macros]
        for (first, second), strength in strengths.items():
            if first != second and strength >= _WEAKEST:
                springs[first].append(Spring(second, strength, rises[first, second] / strength))
        return springs

    def _end_in_logic(self, start: int, is_forward: bool) -> tuple[int | None, float]:
        """The group where the most critical path from a node ends, unless at a macro; and its least gain."""
        gains, links = self._web.gains, self._leaving if is_forward else self._arriving
        node, gain, needed = start, math.inf, _FAINTEST
        for _ in range(_MAX_WALK):
            link = max(links[node], key=gains.__getitem__, default=None)
            if link is None or gains[link] < needed:
                break
            node = self._web.links[link].sink if is_forward else self._web.links[link].driver
            if node in self._places:
                break
            gain = min(gain, gains[link])
            needed = max(_FAINTEST, _SAME_PATH * gain)
        return (None, 0) if node in self._places else (node, gain)

    def ties(self, *, is_anchored: bool) -> list[Ties]:
        """Those of each macro. Anchors hold the paths that end in logic, as a microcode RAM's do."""
        ties = [Ties(springs, []) for springs in self.springs()]
        if is_anchored:
            for (node, (macro, rise)), is_forward in itertools.product(self._places.items(), (True, False)):
                end, gain = self._end_in_logic(node, is_forward)
                if end is not None:
                    ties[macro].anchors.append(Anchor(self._web.xs[end], self._web.ys[end] + rise, gain))
        return ties

    def areas(self, chip: Chip) -> list[float]:
        """The tiles that each macro fills, with the logic that will gather around it."""
        areas = [len(macro.levels) * macro.kind.area for macro in self._packed.macros]
        for node, group in enumerate(self._packed.groups):
            if ways := self._ways(node):
                other, _ = self._walk(*self._rng.choice(ways))
                if other is not None:
                    areas[self._places[other][0]] += group.size / chip.seats_a_tile
        return areas
