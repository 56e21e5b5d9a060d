"""The timing of one cell, and how a family completes what nextpnr knows of its cells."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import ToolError
from .netlist import Cell


class Arc(NamedTuple):
    """A delay in picoseconds, between two pins or points inside a cell."""

    source: str
    sink: str
    ps: int


@dataclass
class CellTiming:
    """`paths` are combinational. `launches` run from a clock pin, and `setups` to one."""

    paths: list[Arc] = field(default_factory=list)
    launches: list[Arc] = field(default_factory=list)
    setups: list[Arc] = field(default_factory=list)


# From a routed cell, its pins that have a wire, and what nextpnr knows of it, to its whole timing.
Model = Callable[[Cell, Collection[str], CellTiming], CellTiming]


class Untimed(Exception):
    """A model has no delays for a cell that is set up in this way. The text completes "it ..."."""


@dataclass(frozen=True, kw_only=True)
class Delays:
    """Where the timing of each type of routed cell comes from. A type that is not here is an error.

    Each text is a regular expression for whole names.

    Attributes
    ----------
    by_nextpnr
        The types that nextpnr times whole.
    models
        The types of which it leaves out some paths or all.
    outside
        Pads and the sources of clocks, where no path between registers begins or ends.
    constants
        The types that drive a constant, whose wires need no timing.
    clock_pins
        The pins that clock a cell's registers.
    falls
        Whether a cell takes the falling edge, given its pins that have a wire.
    """

    by_nextpnr: str
    models: Mapping[str, Model] = field(default_factory=dict, hash=False)
    outside: str
    constants: str = ""
    clock_pins: str
    falls: Callable[[Cell, Collection[str]], bool]

    def complete(self, name: str, cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
        kind = cell["type"]
        if re.fullmatch(self.outside, kind):
            return CellTiming()
        if re.fullmatch(self.by_nextpnr, kind):
            return known
        try:
            if kind not in self.models:
                raise Untimed("is of a type whose delays are unknown")
            return self.models[kind](cell, pins, known)
        except Untimed as reason:
            raise ToolError(
                f"cannot time the {kind} cell {name!r}, so no clock is safe: it {reason}"
            ) from None
