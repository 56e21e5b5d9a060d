"""The sites of a chip, from Project X-Ray's grid of tiles."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from amaranth_pairing.signoff.xray.database import Tile

from ..placement.chip import Chip, Kind, Lane, Place, Slice, WireDelay

# A clock row or a break follows every 25 rows of tiles.
_RUN = 25
# Each name is how the type of its tiles begins.
CHAIN, DSP, RAM = Kind("CLBL", 1, 1, 0.5), Kind("DSP_", 2, 5, 6), Kind("BRAM_", 2, 5, 2)


class _Lane(Lane):
    def tile(self, site: int) -> Place:
        return self.column, self.row - _with_breaks(site // self.kind.sites) * self.kind.rows

    def bel(self, site: int, name: str) -> str:
        return "X{}Y{}/".format(*self.tile(site)) + name.format(site % self.kind.sites)


def _with_breaks(tiles: int) -> int:
    return tiles + tiles // _RUN


class Xc7Chip(Chip):
    # Passing a row takes as long as three of the grid's columns, but wires across are fewer.
    column_width = 0.5
    region_size = (12, _RUN + 1)
    seats, seats_a_tile = 4, 8
    wire_delay = WireDelay(270, 22, 100, 150)
    switchbox_pitch = 2.55
    tracks = (110, 190)

    def __init__(self, tiles: Sequence[Tile]) -> None:
        self._types = {(tile["grid_x"], tile["grid_y"]): tile["type"] for tile in tiles if tile["sites"]}
        self.lanes = [lane for kind in (CHAIN, DSP, RAM) for lane in self._lanes(kind)]
        self.logic_tiles = Counter(self.region(*place) for place in self._places(CHAIN))

    def _places(self, kind: Kind) -> list[Place]:
        return sorted(
            (place for place, name in self._types.items() if name.startswith(kind.name)), reverse=True
        )

    def _lanes(self, kind: Kind) -> Iterator[Lane]:
        places = dict.fromkeys(self._places(kind))
        for column, row in places:
            if (column, row + kind.rows) not in places:
                tiles = next(n for n in itertools.count() if (column, row - n * kind.rows) not in places)
                reach = length = tiles * kind.sites
                # nextpnr takes a carry chain across a break only after its 25th tile, and a cascade never.
                if kind is CHAIN:
                    reach = next(
                        n for n in itertools.count() if (column, row - _with_breaks(n)) not in places
                    )
                yield _Lane(kind, column, row, length, reach, self.region(column, row))

    def slices(self, without: Collection[Place]) -> list[Slice]:
        return [
            Slice(*place, half, stores=half == 0 and self._types[place].startswith("CLBLM"))
            for place in self._places(CHAIN)
            for half in ((1,) if place in without else (0, 1))
        ]

    def bel(self, at: Slice, seat: int, name: str) -> str:
        return f"X{at.column}Y{at.row}/SLICE_X{at.part}Y0.{name.format('ABCD'[seat])}"
