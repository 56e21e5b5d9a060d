"""Describing the timing of a DSP block or a RAM by its stages, a word at a time."""

import itertools
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from .timing import Arc, CellTiming, Untimed


class Register(NamedTuple):
    """Its set-up time and its delay from the clock, in picoseconds."""

    setup: int
    launch: int


class Block:
    """Collects a cell's timing. A name in capitals is a bus, such as `A` for the pins `A7` and `A_7`.

    Any other is a point inside the cell. Each register is timed against all of the `clocks`.
    """

    def __init__(self, pins: Collection[str], clocks: Collection[str]) -> None:
        self._clocks, self.timing = clocks, CellTiming()
        self._unnamed = set(pins) - set(clocks)
        self._buses: dict[str, list[str]] = defaultdict(list)
        for pin in sorted(pins):
            self._buses[pin.rstrip("0123456789[]_")].append(pin)

    def _points(self, names: str) -> list[str]:
        points = [it for name in names.split() for it in (self._buses[name] if name.isupper() else [name])]
        self._unnamed -= set(points)
        return points

    def path(self, sources: str, sinks: str, ps: int = 0) -> None:
        """Several names may stand in one string, here and below."""
        pairs = itertools.product(self._points(sources), self._points(sinks))
        self.timing.paths += [Arc(source, sink, ps) for source, sink in pairs]

    def setup(self, names: str, ps: int) -> None:
        self.timing.setups += [
            Arc(point, clock, ps) for point in self._points(names) for clock in self._clocks
        ]

    def launch(self, names: str, ps: int) -> None:
        self.timing.launches += [
            Arc(clock, point, ps) for point in self._points(names) for clock in self._clocks
        ]

    def stage(self, sources: str, sink: str, register: Register, is_used: object) -> None:
        """A register that may be bypassed."""
        if is_used:
            self.setup(sources, register.setup)
            self.launch(sink, register.launch)
        else:
            self.path(sources, sink)

    def shortest_period(self, ps: int) -> None:
        """A limit that holds whatever surrounds the cell."""
        self.launch("cycle", ps)
        self.setup("cycle", 0)

    def finished(self) -> CellTiming:
        """Raises `Untimed` if a pin that has a wire was left out."""
        if missing := sorted(self._unnamed):
            raise Untimed(f"uses the pin {missing[0]}, whose delay is unknown")
        return self.timing
