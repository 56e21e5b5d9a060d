"""The sites of a chip, from Project X-Ray's grid of tiles."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from amaranth_pairing.signoff.xray.database import Tile

# Lengths are in rows. Passing a row takes as long as three of the grid's columns, but wires across are fewer.
COLUMN_WIDTH = 0.5
# A clock row or a break follows every 25 rows of tiles.
_RUN = 25
REGION_COLUMNS, REGION_ROWS = 12, _RUN + 1

Region = tuple[int, int]


class Kind(NamedTuple):
    """Sites for macros: how their tiles' type begins, how many a tile has, and the rows that it spans."""

    prefix: str
    sites: int
    rows: int

    @property
    def pitch(self) -> float:
        return self.rows / self.sites


CHAIN, DSP, RAM = Kind("CLBL", 1, 1), Kind("DSP_", 2, 5), Kind("BRAM_", 2, 5)


class Lane(NamedTuple):
    """An unbroken run of `length` sites, upwards from a tile. The grid counts its rows from the top.

    A macro that begins at the first site may be `reach` sites tall, and then goes on into the lanes above.
    """

    kind: Kind
    column: int
    row: int
    length: int
    reach: int

    @property
    def region(self) -> Region:
        return _region(self.column, self.row)

    def tile(self, site: int) -> tuple[int, int]:
        return self.column, self.row - _with_breaks(site // self.kind.sites) * self.kind.rows


class Slice(NamedTuple):
    """`half` tells a tile's two apart. Only some can store in their LUTs."""

    column: int
    row: int
    half: int
    stores: bool

    @property
    def region(self) -> Region:
        return _region(self.column, self.row)

    def bel(self, name: str) -> str:
        return f"X{self.column}Y{self.row}/SLICE_X{self.half}Y0.{name}"


def _with_breaks(tiles: int) -> int:
    return tiles + tiles // _RUN


def _region(column: int, row: int) -> Region:
    return column // REGION_COLUMNS, row // REGION_ROWS


class Chip:
    """Its `lanes`, each just before the one above it, and the number of `logic_tiles` in each region."""

    def __init__(self, tiles: Sequence[Tile]) -> None:
        self._types = {(tile["grid_x"], tile["grid_y"]): tile["type"] for tile in tiles if tile["sites"]}
        self.lanes = [lane for kind in (CHAIN, DSP, RAM) for lane in self._lanes(kind)]
        self.logic_tiles = Counter(_region(*place) for place in self._places(CHAIN))

    def _places(self, kind: Kind) -> list[tuple[int, int]]:
        return sorted(
            (place for place, name in self._types.items() if name.startswith(kind.prefix)), reverse=True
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
                yield Lane(kind, column, row, length, reach)

    def slices(self, without: Collection[tuple[int, int]]) -> list[Slice]:
        """All but the first slice of some tiles."""
        return [
            Slice(*place, half, stores=half == 0 and self._types[place].startswith("CLBLM"))
            for place in self._places(CHAIN)
            for half in ((1,) if place in without else (0, 1))
        ]
