"""Placing a 7-series design, which nextpnr then only routes.

nextpnr's placers let DSP blocks, RAMs and carry chains float to any point, and then drop each on some legal
site. But the blocks lie in a few columns, and a chain must fit between two clock rows, in the first slice of
its tiles. They also overrate a step across the chip, and time neither DSP blocks nor carries truly. On a wide
datapath, more wires then run along one column than it has. Here the tall pieces are always on legal sites,
and the wires of the longest paths are kept shortest.

packed.py       the pieces that nextpnr's packer has made: macros, which are tall, and small groups of logic
chip.py         the sites for both
web.py          the wires between them, each with a weight that grows as its path nears the critical one
springs.py      how those pull the macros together, through the logic between
macros.py       annealing the macros
congestion.py   thinning out the regions where wires would be too dense
logic.py        gathering the logic around the macros, and annealing it
"""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amaranth_pairing._progress import Progress
from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.xray.database import Tile

from .chip import Chip
from .congestion import relieve
from .logic import Logic, gather
from .macros import Macros
from .packed import Packed
from .springs import Walker
from .web import Web

__all__ = ["Placement", "place"]

# The macros' annealing pauses this often, to learn which paths are critical and where wires are dense.
_ROUNDS = 6


class Placement(NamedTuple):
    """The bel of most cells, by name; and sets of cells, each with the bels that nextpnr may give them."""

    bels: dict[str, str]
    regions: list[tuple[list[str], list[str]]]


def place(cells: Mapping[str, Cell], tiles: Sequence[Tile], seed: int, progress: Progress) -> Placement:
    """Place a netlist as nextpnr has packed it. What finds no room is left to nextpnr."""
    rng, packed, chip = random.Random(seed), Packed(cells), Chip(tiles)
    web = Web(packed)
    walker = Walker(packed, web, rng)
    macros = Macros(packed.macros, walker.areas(), chip, rng)
    if not macros.seat_all():
        return Placement({}, [])
    web.reweigh(web.guessed_delays())
    allowances = dict.fromkeys(chip.logic_tiles, 1.0)
    for stage in range(_ROUNDS):
        progress(f"placement: {len(packed.macros):,} carry chains and blocks, round {stage + 1} of {_ROUNDS}")
        macros.allow(allowances)
        macros.anneal(walker.springs(), stage / _ROUNDS, (stage + 1) / _ROUNDS)
        macros.locate(web)
        gather(web)
        # After the hottest round, the macros still lie too much at random to tell.
        if stage > 0:
            relieve(allowances, web)

    bels = macros.bels()
    slices = chip.slices(without=macros.chain_tiles())
    for offered in ([it for it in slices if rng.random() < allowances[it.region]], slices):
        logic = Logic(packed.groups, offered, web, rng)
        if logic.seat_all():
            break
    else:
        return Placement(bels, [])
    progress(f"placement: {len(packed.groups):,} groups of logic")
    logic.anneal()
    return Placement(bels | logic.bels(), logic.whole_slices())
