"""The sites of an LFE5U-85F. Its carry chains run to the right, so the placer sees it turned on its side."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from ..placement.chip import Chip, Kind, Lane, Place, Slice, WireDelay

CHAIN, DSP, RAM = Kind("chain", 1, 1, 1), Kind("dsp", 1, 1, 4), Kind("ram", 1, 1, 3)

_WIDTH = 126
DSP_YS, RAM_YS = (10, 34, 58), (22, 46, 70, 82)
_LOGIC_XS = range(2, 125)
_LOGIC_YS = [y for y in range(2, 94) if y not in DSP_YS + RAM_YS]
# Where each run of four DSP blocks or four RAMs begins.
BLOCK_XS = (*range(4, 59, 9), *range(69, 115, 9))
# A lane for carry chains has so many tiles, of which the longest chain takes 18.
_RUN = 25


def _place(x: int, y: int) -> Place:
    return y, _WIDTH - x


def _tile_name(column: int, row: int) -> str:
    return f"X{_WIDTH - row}/Y{column}"


def logic_bel(seat: int, name: str) -> str:
    """The LUT "K" or the flip-flop "FF" at one of a tile's eight seats, or its slice's write port "RAMW"."""
    return f"SLICE{'ABCD'[seat // 2]}.{name}{'' if name == 'RAMW' else seat % 2}"


@dataclass(frozen=True)
class _Lane(Lane):
    """A block's lane has just that one site, whose `number` is in its name."""

    number: int = 0

    def bel(self, site: int, name: str) -> str:
        return f"{_tile_name(*self.tile(site))}/{name.format(self.number)}"


class Ecp5Chip(Chip):
    """A tile is one slice here, since all its flip-flops must have one clock and one reset."""

    # At the true 1, the wires between the three rows of DSP blocks can be so dense that routing crawls.
    column_width = column_surcharge = 1.5
    region_size = (6, _RUN)
    seats = seats_a_tile = 8
    wire_delay = WireDelay(680, 36, 130, 200)
    switchbox_pitch = 1
    tracks = (100, 100)
    has_slow_wires = True

    def __init__(self) -> None:
        self._tiles = [_place(x, y) for y in _LOGIC_YS for x in _LOGIC_XS]
        self.logic_tiles = Counter(self.region(*place) for place in self._tiles)
        self.lanes = [
            *(self._chains(x, y) for y in _LOGIC_YS for x in _LOGIC_XS[::_RUN]),
            *(self._block(DSP, x + n, y, n) for y in DSP_YS for x in BLOCK_XS for n in (0, 1, 4, 5)),
            *(self._block(RAM, x + 2 * n, y, n) for y in RAM_YS for x in BLOCK_XS for n in range(4)),
        ]

    def _chains(self, x: int, y: int) -> Lane:
        place, reach = _place(x, y), _LOGIC_XS.stop - x
        return _Lane(CHAIN, *place, min(reach, _RUN), reach, self.region(*place))

    def _block(self, kind: Kind, x: int, y: int, number: int) -> Lane:
        return _Lane(kind, *_place(x, y), 1, 1, self.region(*_place(x, y)), number)

    def slices(self, without: Collection[Place]) -> list[Slice]:
        return [Slice(*place, 0, stores=True) for place in self._tiles if place not in without]

    def bel(self, at: Slice, seat: int, name: str) -> str:
        """A group's bels are such as "FF 3": the flip-flop of its fourth seat."""
        kind, offset = name.split()
        return f"{_tile_name(at.column, at.row)}/{logic_bel(seat + int(offset), kind)}"
