"""Where nextpnr put each cell."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from amaranth_pairing.errors import ToolError

from ...netlist import Cell
from ..database import Database

# nextpnr-himbaechel counts sites within a tile, and openXC7's nextpnr-xilinx across the chip.
_BY_TILE = re.compile(r"X(\d+)Y(\d+)/\w+_X(\d)Y(\d)\.(\w+)")
_BY_SITE = re.compile(r"(\w+_X\d+Y\d+)/(\w+)")


class Site(NamedTuple):
    """`rank` is 0 for the lower or left of a tile's two sites of a kind, and 1 for the other."""

    tile: str
    rank: int
    bel: str


class Sites:
    def __init__(self, routed: Mapping[str, Cell], database: Database) -> None:
        self._routed = routed
        self._database = database

    def of(self, name: str) -> Site:
        place = self._routed[name]["attributes"].get("NEXTPNR_BEL", "") if name in self._routed else ""
        if match := _BY_TILE.fullmatch(place):
            x, y, across, up = map(int, match.groups()[:4])
            if (x, y) in self._database.grid:
                return Site(self._database.grid[x, y], across + up, match[5])
        elif (match := _BY_SITE.fullmatch(place)) and match[1] in self._by_name:
            return Site(*self._by_name[match[1]], match[2])
        raise ToolError(f"nextpnr gives {name} no site that {self._database.part} has")

    @cached_property
    def _by_name(self) -> dict[str, tuple[str, int]]:
        found: dict[str, tuple[str, int]] = {}
        for tile, entry in self._database.tiles.items():
            in_order = sorted(entry["sites"], key=lambda site: (len(site), site))
            kinds = [site.rpartition("_")[0] for site in in_order]
            for n, site in enumerate(in_order):
                found[site] = tile, kinds[:n].count(kinds[n])
        return found


def slice_name(tile: str, rank: int) -> str:
    """As X-Ray's features spell it."""
    return "SLICEM_X0" if tile.startswith("CLBLM") and rank == 0 else f"SLICEL_X{rank}"
