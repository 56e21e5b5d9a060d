"""Follows a wire back through the connections of a FASM, to learn what reaches it."""

import enum
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from ..database import Database
from ..fasm import Settings
from .sites import slice_name

Wire = tuple[str, str]
"""A tile, and a name in it. Wires of neighbouring tiles join into a node."""


class Source(enum.Enum):
    LOW = "0"
    HIGH = "1"
    SIGNAL = "a signal"
    NOTHING = "nothing"


_CONSTANTS = {"GND_WIRE": Source.LOW, "VCC_WIRE": Source.HIGH}
_LUT_OUTPUT = re.compile(r"CLBL[LM]_(L|LL|M)_([A-D])")
# The router passes nets, even constants, through idle LUTs. These are their tables, and the pins they copy.
_COPIED_INPUT: dict[int | None, int] = {
    sum(1 << row for row in range(64) if row >> pin & 1): pin + 1 for pin in range(6)
}
_INTERCONNECT = ("INT_L", "INT_R")


class Wiring:
    def __init__(self, tiles: Mapping[str, Settings], database: Database) -> None:
        self._tiles = tiles
        self._database = database
        self._chosen: dict[str, dict[str, str]] = {}
        self._unchosen: dict[str, dict[str, str]] = {}

    def source(self, wire: Wire) -> Source:
        passed: set[Wire] = set()
        is_routed = False
        while wire[1] not in _CONSTANTS:
            if wire in passed:
                return Source.NOTHING
            passed.add(wire)
            if self._lut_table(wire) == 0:
                # nextpnr may take a 0 from a LUT that it leaves blank.
                return Source.LOW
            for tile, name in self._node(wire):
                chosen = self._chosen_in(tile).get(name)
                if driver := chosen or self._unchosen_in(self._type(tile)).get(name):
                    is_routed |= chosen is not None
                    wire = tile, driver
                    break
            else:
                if (pin := _COPIED_INPUT.get(self._lut_table(wire))) is None:
                    return self._origin(wire) if is_routed else Source.NOTHING
                wire = wire[0], f"{wire[1]}{pin}"
        return _CONSTANTS[wire[1]]

    def _lut_table(self, wire: Wire) -> int | None:
        """The truth table of the LUT whose output this is, if there is one and it is not a memory."""
        tile, name = wire
        if (match := _LUT_OUTPUT.fullmatch(name)) is None:
            return None
        lut = f"{slice_name(tile, int(match[1] == 'L'))}.{match[2]}LUT"
        table, *modes = (self._tiles.get(tile, {}).get(f"{lut}.{part}", 0) for part in ("INIT", "RAM", "SRL"))
        return None if any(modes) else table

    def _origin(self, wire: Wire) -> Source:
        """What is on a wire that no connection drives: a cell's output, unless it is a loose end."""
        tracks = [name for tile, name in self._node(wire) if self._type(tile) in _INTERCONNECT]
        return Source.SIGNAL if all(name.startswith("LOGIC_OUTS") for name in tracks) else Source.NOTHING

    def _node(self, start: Wire) -> Iterator[Wire]:
        found = [start]
        seen = {start}
        for tile, name in found:
            yield tile, name
            entry = self._database.tiles[tile]
            for across, down, kind, other_name in self._neighbours.get((entry["type"], name), ()):
                other = self._database.grid.get((entry["grid_x"] + across, entry["grid_y"] + down))
                if other and self._type(other) == kind and (other, other_name) not in seen:
                    seen.add((other, other_name))
                    found.append((other, other_name))

    @cached_property
    def _neighbours(self) -> dict[tuple[str, str], list[tuple[int, int, str, str]]]:
        """For a wire of a type of tile: the way to each tile that continues it, that type, and the name."""
        found: dict[tuple[str, str], list[tuple[int, int, str, str]]] = defaultdict(list)
        for joint in self._database.joints:
            (here, there), (across, down) = joint["tile_types"], joint["grid_deltas"]
            for near, far in joint["wire_pairs"]:
                found[here, near].append((across, down, there, far))
                found[there, far].append((-across, -down, here, near))
        return found

    def _chosen_in(self, tile: str) -> dict[str, str]:
        """The source of each wire that the FASM connects by bits. Other features have no wire's name."""
        if tile not in self._chosen:
            fixed = self._database.fixed_pips(self._type(tile))
            pairs = (name.partition(".")[::2] for name in self._tiles.get(tile, ()))
            self._chosen[tile] = {sink: source for sink, source in pairs if (sink, source) not in fixed}
        return self._chosen[tile]

    def _unchosen_in(self, kind: str) -> dict[str, str]:
        """The source of each wire that has one with no bit set."""
        if kind not in self._unchosen:
            pips = [pip for pip, how in self._database.fixed_pips(kind).items() if how != "hint"]
            if kind.startswith("DSP_"):
                # X-Ray lists the ties of a pin that has them, but not its way from the interconnect.
                ways = ("DSP_BYP", "DSP_FAN")
                pips += [pip for pip in self._database.pips(kind) if pip[1].startswith(ways)]
            self._unchosen[kind] = dict(pips)
        return self._unchosen[kind]

    def _type(self, tile: str) -> str:
        return self._database.tiles[tile]["type"]
