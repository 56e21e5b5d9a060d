"""Choosing the site of each DSP block and block RAM before nextpnr places the rest.

On a chip whose DSP blocks are nearly all in use, nextpnr puts them wherever a site is left, often
across the chip from their logic. The wires to them then ruin both the clock and the router's time.
With the blocks fixed in a good order, the placer arranges the logic around them. Block RAMs it
packs side by side, where a wide register file's wires are too dense to route, so they are spread out too.
So is the logic: some rows are kept free of LUTs, which leaves their wires to the others.
"""

import json
import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from amaranth_pairing._cache import digest
from amaranth_pairing._progress import Progress
from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.targets import Device, Resources
from amaranth_pairing.targets.device import Floorplan, Site

# Nets with more pins than this are clocks, enables and constants, which say nothing of what belongs together.
_MAX_PINS = 40
_WALKS_A_BLOCK = 1500
_PINS_A_BLOCK = 72
_MAX_WALK = 2000
_SWAPS_A_BLOCK = 2500
# nextpnr's STRENGTH_LOCKED, as a 32-bit attribute.
_LOCKED = f"{5:032b}"
# On a fuller chip the gaps stretch the logic so far that its wires cost clock speed.
_MAX_SHARE_WITH_GAPS = 0.5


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


def floorplan_key(device: Device) -> str:
    """What a cached placement depends on, besides the netlist and the seed."""
    return digest(Path(__file__).read_bytes(), repr(device.floorplan))


def _fixed_at(bel: str) -> dict[str, str]:
    return {"NEXTPNR_BEL": bel, "BEL_STRENGTH": _LOCKED}


def _gap_cells(plan: Floorplan) -> dict[str, Cell]:
    """nextpnr has no option to leave a site empty, so each gets a LUT that is connected to nothing."""
    return {
        f"gap{number}": Cell(
            type=plan.gap_cell, parameters={}, port_directions={}, connections={}, attributes=_fixed_at(bel)
        )
        for number, bel in enumerate(plan.gap_bels)
    }


def fix_sites(netlist: Path, device: Device, used: Resources, seed: int, progress: Progress) -> None:
    """Rewrite a netlist with its blocks placed, if it takes more than a third of the DSP blocks."""
    plan = device.floorplan
    if plan is None or not len(plan.dsp_sites) / 3 < used.dsps <= len(plan.dsp_sites):
        return
    sites = {plan.dsp_cell: plan.dsp_sites}
    if used.brams <= len(plan.ram_sites):
        sites[plan.ram_cell] = plan.ram_sites
    progress(f"floorplan: placing {used.dsps + used.brams * (plan.ram_cell in sites)} blocks")
    design = json.loads(netlist.read_bytes())
    (cells,) = (module["cells"] for module in design["modules"].values() if "top" in module["attributes"])
    for name, site in plan_sites(cells, sites, seed).items():
        cells[name]["attributes"] |= _fixed_at(site.bel)
    if used.luts + len(plan.gap_bels) <= _MAX_SHARE_WITH_GAPS * device.capacity.luts:
        cells |= _gap_cells(plan)
    netlist.write_text(json.dumps(design), encoding="utf-8")
