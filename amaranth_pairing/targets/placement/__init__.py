"""Placing a design, which nextpnr then only routes.

nextpnr's placers let DSP blocks, RAMs and carry chains float to any point, and then drop each on some legal
site. But the blocks lie in a few lines, and a chain needs a long run of free tiles. On a wide datapath, more
wires then run along one line than it has. Here the tall pieces are always on legal sites, and the wires
of the longest paths are kept shortest.

packed.py       the pieces that nextpnr's packer has made: macros, which are tall, and small groups of logic
chip.py         the sites for both; a family has a subclass of each of these two
web.py          the wires between them, each with a weight that grows as its path nears the critical one
springs.py      how those pull the macros together, through the logic between, and towards that logic
zones.py        a part of the chip for each core of an array
macros.py       annealing the macros
congestion.py   thinning out the regions where wires would be too dense
logic.py        gathering the logic around the macros, and annealing it
"""

import math
import random
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from amaranth_pairing._cache import digest, source_digest
from amaranth_pairing._progress import Progress
from amaranth_pairing.signoff import blocks, paths

from .chip import Chip, Region, Slice
from .congestion import relieve
from .logic import Logic, gather
from .macros import Macros
from .packed import Group, Packed
from .springs import Walker
from .web import Web
from .zones import Zones, named_cores, zones_of

__all__ = ["Placement", "place", "placer_digest"]

# The macros' annealing pauses this often, to learn which paths are critical and where wires are dense.
_ROUNDS = 12
# Among few macros, one that lies badly sets the clock, and annealing is quick. So they get several tries.
_EFFORT, _MOST_ATTEMPTS = 640, 4


class Placement(NamedTuple):
    """The bel of each cell, by name; and the slice of each group, unless there is no room for them all."""

    bels: dict[str, str]
    seats: list[tuple[Group, Slice]]


class _Layout(NamedTuple):
    """The macros on their sites, with the logic gathered around them, and the critical path's length then."""

    macros: Macros
    web: Web
    allowances: dict[Region, float]
    period: float


def _seated(packed: Packed, walker: Walker, chip: Chip, rng: random.Random) -> Macros | None:
    """The macros at random, and each core's in its own zone if there is room for that."""
    areas, named = walker.areas(chip), named_cores(packed.macros)
    is_array = any(named.values())
    divided = [zones_of(named, walker.springs(), chip)] if is_array else []
    for zones in (*divided, Zones.whole(packed.macros, chip)):
        macros = Macros(packed.macros, areas, zones, chip, rng)
        if macros.seat_all():
            return macros
    return None


def _lay_out(packed: Packed, chip: Chip, rng: random.Random, progress: Progress) -> _Layout | None:
    web = Web(packed, chip)
    walker = Walker(packed, web, rng)
    web.guess()
    if (macros := _seated(packed, walker, chip, rng)) is None:
        return None
    allowances = dict.fromkeys(chip.logic_tiles, 1.0)
    shortest, best = math.inf, macros.seats()
    for stage in range(_ROUNDS):
        macros.allow(allowances)
        # Until the macros have roughly settled, the logic is nowhere worth being anchored to.
        ties = walker.ties(is_anchored=chip.has_slow_wires and stage >= _ROUNDS // 2)
        macros.anneal(ties, stage / _ROUNDS, (stage + 1) / _ROUNDS)
        macros.locate(web)
        period = gather(web)
        progress(f"placement: round {stage + 1} of {_ROUNDS}, critical path about {period / 1000:.1f} ns")
        # In the hottest rounds, the macros still lie too much at random to tell.
        if stage >= _ROUNDS // 4:
            relieve(allowances, web, chip)
        if stage >= _ROUNDS * 2 // 3 and period < shortest:
            shortest, best = period, macros.seats()
    macros.restore(best)
    macros.locate(web)
    return _Layout(macros, web, allowances, gather(web))


def place(packed: Packed, chip: Chip, seed: int, progress: Progress) -> Placement:
    """Place a netlist as nextpnr has packed it. What finds no room is left to nextpnr."""
    rng = random.Random(seed)
    attempts = max(1, _EFFORT // max(len(packed.macros), _EFFORT // _MOST_ATTEMPTS))
    layouts: list[_Layout] = []
    for attempt in range(attempts):
        progress(f"placement: {len(packed.macros)} carry chains and blocks, try {attempt + 1} of {attempts}")
        if (layout := _lay_out(packed, chip, rng, progress)) is None:
            return Placement({}, [])
        layouts.append(layout)
    macros, web, allowances, _ = min(layouts, key=lambda layout: layout.period)

    slices = chip.slices(without=macros.tiles())
    for offered in (
        [it for it in slices if rng.random() < allowances[chip.region(it.column, it.row)]],
        slices,
    ):
        logic = Logic(packed.groups, offered, chip, web, rng)
        if logic.seat_all():
            progress(f"placement: {len(packed.groups):,} groups of logic")
            logic.anneal()
            return Placement(macros.bels() | logic.bels(), logic.seats())
    return Placement(macros.bels(), [])


def placer_digest(family: str, *others: ModuleType) -> str:
    """A hash of the source that decides a placement: the family's subpackage, this one, and the timing."""
    steering = (Path(str(module.__file__)).read_bytes() for module in (*others, blocks, paths))
    return digest(source_digest(family, "targets/placement"), *steering)
