"""What the placer must know of a chip.

Carry chains run upwards, along its columns, and the rows count from the top. A family whose chains run across
is turned on its side. Lengths are in rows.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

Region = tuple[int, int]
Place = tuple[int, int]  # a tile's column and row


class Kind(NamedTuple):
    """Sites for macros: how many a tile has, the rows that it spans, and each one's area in tiles of logic.

    A block takes no tile from the logic, but it has the wires of several.
    """

    name: str
    sites: int
    rows: int
    area: float

    @property
    def pitch(self) -> float:
        return self.rows / self.sites


@dataclass(frozen=True)
class Lane(ABC):
    """An unbroken run of `length` sites, upwards from a tile.

    A macro that begins at the first site may be `reach` sites tall, and then goes on into the lanes above.
    """

    kind: Kind
    column: int
    row: int
    length: int
    reach: int
    region: Region

    def tile(self, site: int) -> Place:
        """A family whose sites are not one to a row overrides this."""
        return self.column, self.row - site

    @abstractmethod
    def bel(self, site: int, name: str) -> str:
        """nextpnr's name for one of a macro's bels."""


class Slice(NamedTuple):
    """The `seats` of logic that share their controls. `part` tells a tile's apart. Only some can store."""

    column: int
    row: int
    part: int
    stores: bool


class WireDelay(NamedTuple):
    """In picoseconds, by a fit to routed designs: a base, and so much for the length and for its root."""

    base: float
    linear: float
    root: float
    root_of_wide_net: float


class Chip(ABC):
    """Its `lanes`, each just before the one above it, and the number of `logic_tiles` in each region."""

    # What passing a column costs, against a row; and by how much that overstates its delay.
    column_width: ClassVar[float]
    column_surcharge: ClassVar[float] = 1
    # The columns and the rows of a region.
    region_size: ClassVar[tuple[int, int]]
    # The LUTs, each with a flip-flop, of a slice and of a tile.
    seats: ClassVar[int]
    seats_a_tile: ClassVar[int]
    wire_delay: ClassVar[WireDelay]
    # The columns from one switchbox to the next, and about how many wires pass one along a row and a column.
    switchbox_pitch: ClassVar[float]
    tracks: ClassVar[tuple[int, int]]
    # If so, one stray macro sets the clock. The placer then remembers critical paths for longer, anchors the
    # macros to their logic, and moves them in pairs. With faster wires, these make no faster clock.
    has_slow_wires: ClassVar[bool] = False
    # If so, the length of all wires decides whether a design routes. Critical paths then count for less,
    # and the logic is annealed for longer.
    has_few_wires: ClassVar[bool] = False

    lanes: Sequence[Lane]
    logic_tiles: Counter[Region]

    def region(self, column: int, row: int) -> Region:
        return column // self.region_size[0], row // self.region_size[1]

    @abstractmethod
    def slices(self, without: Collection[Place]) -> list[Slice]:
        """All but those that carry chains take of these tiles."""

    @abstractmethod
    def bel(self, at: Slice, seat: int, name: str) -> str:
        """nextpnr's name for one of the bels of a group that begins at this seat of a slice."""
