"""Choosing the site of each DSP block and block RAM of an 85F, for nextpnr to place the rest around them.

Left alone, nextpnr puts the DSP blocks of a full chip wherever a site is left, often far from their logic.
Block RAMs it packs side by side, where their wires are too dense to route.
"""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amaranth_pairing.signoff.netlist import Cell

from .chip import BLOCK_XS, DSP_YS, RAM_YS

# Nets with more pins than this are clocks, enables and constants, which say nothing of what belongs together.
_MAX_PINS = 40
_WALKS_A_BLOCK = 1500
_PINS_A_BLOCK = 72
_MAX_WALK = 2000
_SWAPS_A_BLOCK = 2500


class Site(NamedTuple):
    """Where a cell can be placed: its tile, and nextpnr's name for it."""

    x: int
    y: int
    bel: str


_DSP_SITES = [
    Site(x + z, y, f"X{x + z}/Y{y}/MULT18_{z}") for x in BLOCK_XS for z in (0, 1, 4, 5) for y in DSP_YS
]
# Every second one, which leaves room for their wires.
_RAM_SITES = [
    Site(x + 2 * z, y, f"X{x + 2 * z}/Y{y}/EBR{z}") for x in BLOCK_XS for z in (0, 2) for y in RAM_YS
]


def _affinities(cells: Sequence[Cell], blocks: Sequence[int], rng: random.Random) -> list[Counter[int]]:
    """How strongly the netlist pulls each two blocks together.

    If wires are springs and all other cells are free, the pull is in proportion to the chance that a
    random walk along the wires, from one block, meets the other block first.
    """
    pins: dict[int, list[int]] = {}
    for index, cell in enumerate(cells):
        for bit in {bit for bits in cell["connections"].values() for bit in bits if isinstance(bit, int)}:
            pins.setdefault(bit, []).append(index)
    nets: list[list[list[int]]] = [[] for _ in cells]
    for members in pins.values():
        if 1 < len(members) <= _MAX_PINS:
            for index in members:
                nets[index].append([other for other in members if other != index])

    numbers = {index: number for number, index in enumerate(blocks)}
    pulls: list[Counter[int]] = [Counter() for _ in blocks]
    for start, number in numbers.items():
        for _ in range(_WALKS_A_BLOCK * len(nets[start]) // _PINS_A_BLOCK):
            here = start
            for _ in range(_MAX_WALK):
                # `choice` would take three times as long.
                net = nets[here][int(rng.random() * len(nets[here]))]
                here = net[int(rng.random() * len(net))]
                if here in numbers:
                    break
            if here != start and here in numbers:
                pulls[number][numbers[here]] += 1
                pulls[numbers[here]][number] += 1
    return pulls


def _anneal(
    pulls: Sequence[Counter[int]],
    types: Sequence[str],
    offered: Mapping[str, Sequence[Site]],
    rng: random.Random,
) -> list[Site]:
    """A site of its own type for each block, such that the springs' energy is low."""
    sites = [site for group in offered.values() for site in group]
    energy = [[(abs(a.x - b.x) + abs(a.y - b.y)) ** 2 for b in sites] for a in sites]
    free = {kind: [sites.index(site) for site in group] for kind, group in offered.items()}
    site_of = [free[kind].pop(0) for kind in types]
    # Each free site holds a block that nothing pulls at.
    site_of += [site for group in free.values() for site in group]
    types = [*types, *(kind for kind, group in free.items() for _ in group)]
    springs = [list(pull.items()) for pull in pulls] + [[] for _ in sites[len(pulls) :]]
    peers = {kind: [block for block, other in enumerate(types) if other == kind] for kind in offered}

    def change(block: int, other: int) -> int:
        old, new = energy[site_of[block]], energy[site_of[other]]
        return sum(pull * (new[site_of[n]] - old[site_of[n]]) for n, pull in springs[block] if n != other)

    swaps = _SWAPS_A_BLOCK * len(pulls)
    hottest = max(max(sum(pull.values()) for pull in pulls) * max(energy[0]) / 20, 1)
    for swap in range(swaps):
        temperature = hottest * 1e-3 ** (swap / swaps)
        a = rng.randrange(len(pulls))
        b = rng.choice(peers[types[a]])
        if change(a, b) + change(b, a) < -temperature * math.log(1 - rng.random()):
            site_of[a], site_of[b] = site_of[b], site_of[a]
    return [sites[index] for index in site_of[: len(pulls)]]


def plan_sites(cells: Mapping[str, Cell], sites: Mapping[str, Sequence[Site]], seed: int) -> dict[str, Site]:
    """A site, by name, for each cell of a type that `sites` has."""
    names, rng = list(cells), random.Random(seed)
    blocks = [index for index, name in enumerate(names) if cells[name]["type"] in sites]
    types = [cells[names[index]]["type"] for index in blocks]
    chosen = _anneal(_affinities(list(cells.values()), blocks, rng), types, sites, rng)
    return {names[index]: site for index, site in zip(blocks, chosen, strict=True)}


def block_bels(cells: Mapping[str, Cell], seed: int) -> dict[str, str]:
    """The bel of each DSP block, by name; and of each block RAM, if half of the chip's hold them all."""
    sites = {"MULT18X18D": _DSP_SITES}
    if sum(cell["type"] == "DP16KD" for cell in cells.values()) <= len(_RAM_SITES):
        sites["DP16KD"] = _RAM_SITES
    return {name: site.bel for name, site in plan_sites(cells, sites, seed).items()}
