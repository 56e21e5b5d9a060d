"""A part of the chip for each core of an array.

Annealed together, the cores freeze into one another, and their wires are then too long to route.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from .chip import Chip
from .packed import Macro
from .springs import Spring

# An array's cores are the submodules `core0`, `core1` and so on. Synthesis keeps that in the blocks' names.
_CORE = re.compile(r"[.\\]core(\d+)\.")
# So many zones lie side by side. More would be too narrow to have blocks of their own.
_MOST_STRIPS = 3


class Zones(NamedTuple):
    """The zone of each macro and of each lane. A macro stays in the lanes of its own."""

    macros: list[int]
    lanes: list[int]

    @classmethod
    def whole(cls, macros: Sequence[Macro], chip: Chip) -> "Zones":
        return cls([0] * len(macros), [0] * len(chip.lanes))


def named_cores(macros: Sequence[Macro]) -> dict[int, int]:
    """The core of each macro whose name tells it, by the macro's number."""
    matches = (_CORE.search(next(iter(macro.levels[0]))) for macro in macros)
    return {number: int(match[1]) for number, match in enumerate(matches) if match}


def _spread(named: dict[int, int], springs: Sequence[Sequence[Spring]]) -> list[int]:
    """Each other macro joins the core that pulls it hardest, those with the strongest ties first."""
    cores = dict(named)
    pulls = defaultdict[int, defaultdict[int, float]](lambda: defaultdict(float))

    def pull_neighbours(number: int) -> None:
        for other, strength, _ in springs[number]:
            if other not in cores:
                pulls[other][cores[number]] += strength

    for number in named:
        pull_neighbours(number)
    while pulls:
        number = max(pulls, key=lambda waiting: max(pulls[waiting].values()))
        strengths = pulls.pop(number)
        cores[number] = max(strengths, key=strengths.__getitem__)
        pull_neighbours(number)
    return [cores.get(number, 0) for number in range(len(springs))]


def _divide(chip: Chip, lanes: list[int], zones: range, is_upright: bool) -> dict[int, int]:
    """Give each zone an equal share of these lanes' sites, by cuts that are upright and level in turn."""
    if len(zones) == 1:
        return dict.fromkeys(lanes, zones[0])

    def position(index: int) -> tuple[int, int]:
        lane = chip.lanes[index]
        return (lane.column, lane.row) if is_upright else (lane.row, lane.column)

    half = len(zones) // 2
    wanted = sum(chip.lanes[index].length for index in lanes) * half / len(zones)
    first, rest = list[int](), sorted(lanes, key=position)
    while rest and wanted > chip.lanes[rest[0]].length / 2:
        wanted -= chip.lanes[rest[0]].length
        first.append(rest.pop(0))
    before, after = zones[:half], zones[half:]
    then_upright = not is_upright or len(zones) <= _MOST_STRIPS
    return _divide(chip, first, before, then_upright) | _divide(chip, rest, after, then_upright)


def zones_of(named: dict[int, int], springs: Sequence[Sequence[Spring]], chip: Chip) -> Zones:
    """A zone for each of the `named_cores`, with its share of every kind of site."""
    zones, lanes = range(max(named.values()) + 1), dict[int, int]()
    for kind in {lane.kind for lane in chip.lanes}:
        alike = [index for index, lane in enumerate(chip.lanes) if lane.kind is kind]
        # More wires run along the columns than across, so a zone had better be tall than wide.
        lanes |= _divide(chip, alike, zones, is_upright=True)
    return Zones(_spread(named, springs), [lanes[index] for index in range(len(chip.lanes))])
