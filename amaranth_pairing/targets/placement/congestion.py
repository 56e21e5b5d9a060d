"""Thinning out the regions through which more wires would run than the router can find room for."""

import itertools
import math
from collections import defaultdict

from .chip import Chip, Region
from .web import Web

# Beyond this share of its tracks, a region makes routing slow, and at about 0.8 it never ends.
_BEARABLE = 0.5
# The most that a region gives up at one look, and the least that it keeps.
_STEP, _THINNEST = 0.75, 0.3
_FEW_REGIONS = 3


def _overlaps(a: float, b: float, size: float) -> list[tuple[int, float]]:
    """The stripes of this `size` that lie between two points, each with its share of the way."""
    low, high = min(a, b) / size, max(a, b) / size
    if int(low) == int(high):
        return [(int(low), 1)]
    stripes = range(int(low), int(high) + 1)
    return [(stripe, (min(high, stripe + 1) - max(low, stripe)) / (high - low)) for stripe in stripes]


def loads(web: Web, chip: Chip) -> dict[Region, float]:
    """The share of each region's tracks in use, if every wire is spread evenly over the box of its ends."""
    xs, ys, used = web.xs, web.ys, defaultdict[Region, float](float)
    (region_columns, region_rows), (row_tracks, column_tracks) = chip.region_size, chip.tracks
    switchboxes = region_columns / chip.switchbox_pitch * region_rows
    for a, b, _, fanout in web.links:
        across = abs(xs[a] - xs[b]) / chip.column_width / chip.switchbox_pitch
        # A net's sinks share much of its wire, and the more so the more there are.
        load = (
            (across / row_tracks + abs(ys[a] - ys[b]) / column_tracks) / 2 / switchboxes / math.sqrt(fanout)
        )
        columns = _overlaps(xs[a], xs[b], region_columns * chip.column_width)
        for (column, width), (row, height) in itertools.product(
            columns, _overlaps(ys[a], ys[b], region_rows)
        ):
            used[column, row] += load * width * height
    return used


def relieve(allowances: dict[Region, float], web: Web, chip: Chip) -> None:
    """Lower the share of its sites that each overloaded region offers.

    Critical paths draw everything to one spot, so on a congested chip they count for less.
    """
    overloaded = {region: load for region, load in loads(web, chip).items() if load > _BEARABLE}
    for region in overloaded.keys() & allowances.keys():
        allowances[region] = max(allowances[region] * max(_BEARABLE / overloaded[region], _STEP), _THINNEST)
    if len(overloaded) > _FEW_REGIONS:
        web.relax()
