"""The sites of a GW2A-18. Its carry chains run to the right, so the placer sees it turned on its side."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from ..placement.chip import Chip, Kind, Lane, Place, Slice, WireDelay

CHAIN, LUT_RAM = Kind("chain", 1, 1, 1), Kind("lut ram", 1, 1, 1)
DSP, RAM = Kind("dsp", 1, 1, 4), Kind("ram", 1, 1, 3)

# A tile has four slices of two LUTs. The first three have a flip-flop and an adder for each.
ADDERS_A_TILE = 6
_SLICES, _FULL_SLICES = 4, 3

# From Project Apicula's grid.
_WIDTH = 54
_DSP_YS, _DSP_XS = (18, 36), range(1, 47, 9)
_RAM_XS = {9: range(4, 50, 3), 27: (*range(1, 23, 3), *range(31, 47, 3)), 45: range(4, 50, 3)}
_LOGIC_XS = range(1, _WIDTH + 1)
_LOGIC_YS = [y for y in range(1, 54) if y not in (*_DSP_YS, *_RAM_XS)]
# Half of the rows whose LUTs can store. Carry chains keep out of these.
_LUT_RAM_YS = range(4, 54, 9)
# A lane for carry chains has so many tiles.
_RUN = 18


def _place(x: int, y: int) -> Place:
    return y, _WIDTH - x


def _tile_name(column: int, row: int) -> str:
    return f"X{_WIDTH - row}Y{column}"


@dataclass(frozen=True)
class _Lane(Lane):
    """Four multipliers are named after one tile and their `number`, but lie `shift` tiles to its right."""

    number: str = ""
    shift: int = 0

    def bel(self, site: int, name: str) -> str:
        return f"{_tile_name(*self.tile(site - self.shift))}/{name}{self.number}"


class GowinChip(Chip):
    """A slice `stores` here if it has flip-flops."""

    column_width = 1
    region_size = (9, _RUN)
    seats, seats_a_tile = 2, 8
    wire_delay = WireDelay(80, 10, 230, 250)
    switchbox_pitch = 1
    # As on the ECP5. With these, the regions that are thinned out are those where routing crawls.
    tracks = (100, 100)
    has_slow_wires = has_few_wires = True

    def __init__(self) -> None:
        self._tiles = [_place(x, y) for y in _LOGIC_YS for x in _LOGIC_XS]
        self.logic_tiles = Counter(self.region(*place) for place in self._tiles)
        self.lanes = [
            *(self._run(x, y) for y in _LOGIC_YS for x in _LOGIC_XS[::_RUN]),
            *(self._multiplier(x, y, n) for y in _DSP_YS for x in _DSP_XS for n in range(4)),
            *(self._block(RAM, x, y) for y, xs in _RAM_XS.items() for x in xs),
        ]

    def _run(self, x: int, y: int) -> Lane:
        place, kind = _place(x, y), LUT_RAM if y in _LUT_RAM_YS else CHAIN
        return _Lane(kind, *place, _RUN, _LOGIC_XS.stop - x, self.region(*place))

    def _block(self, kind: Kind, x: int, y: int, number: str = "", shift: int = 0) -> Lane:
        place = _place(x + shift, y)
        return _Lane(kind, *place, 1, 1, self.region(*place), number, shift)

    def _multiplier(self, x: int, y: int, number: int) -> Lane:
        """A DSP block has two halves of two, and a name ends with both digits."""
        return self._block(DSP, x, y, f"{number:02b}", shift=1 + 2 * number)

    def slices(self, without: Collection[Place]) -> list[Slice]:
        def free_parts(place: Place) -> range:
            if place not in without:
                return range(_SLICES)
            return range(0) if place[0] in _LUT_RAM_YS else range(_FULL_SLICES, _SLICES)

        return [
            Slice(*place, part, stores=part < _FULL_SLICES)
            for place in self._tiles
            for part in free_parts(place)
        ]

    def bel(self, at: Slice, seat: int, name: str) -> str:
        return f"{_tile_name(at.column, at.row)}/{name}{self.seats * at.part + seat}"
