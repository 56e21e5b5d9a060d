import itertools
import json
import random

import pytest

from amaranth_pairing._progress import silent
from amaranth_pairing.flow import LFE5U_85F, Resources
from amaranth_pairing.targets import get_target
from amaranth_pairing.targets.ecp5.floorplan import Site, plan_sites
from amaranth_pairing.targets.nextpnr import Job

DSP, RAM = "MULT18X18D", "DP16KD"


def chain(types):
    """Blocks in a row, each joined to the next through a LUT, and listed in a shuffled order."""
    cells = []
    for n, kind in enumerate(types):
        cells.append((f"block{n}", kind, {"A": [2 * n + 2, "0"], "P": [2 * n + 3]}))
        cells.append((f"lut{n}", "LUT4", {"A": [2 * n + 3], "Z": [2 * n + 4]}))
    random.Random(0).shuffle(cells)
    return {name: {"type": kind, "connections": pins, "attributes": {}} for name, kind, pins in cells}


def test_neighbours_in_the_netlist_become_neighbours_on_the_chip():
    plan = plan_sites(chain([DSP] * 9), {DSP: [Site(x, 0, f"X{x}") for x in range(12)]}, seed=1)
    columns = [plan[f"block{n}"].x for n in range(9)]
    assert {b - a for a, b in itertools.pairwise(columns)} in ({1}, {-1})


@pytest.mark.parametrize(
    ("dsps", "rams", "planned"),
    [(52, 4, (0, 0)), (156, 0, (156, 0)), (53, 104, (53, 104)), (53, 105, (53, 0))],
)
def test_beside_many_lut_rams_only_a_crowded_chips_blocks_are_placed_and_no_site_is_taken_twice(
    tmp_path, dsps, rams, planned
):
    netlist = tmp_path / "netlist.json"
    top = {"attributes": {"top": "1"}, "cells": chain([DSP] * dsps + [RAM] * rams)}
    lut_ram = {"type": "TRELLIS_DPR16X4", "connections": {}, "attributes": {}}
    top["cells"] |= {f"lut_ram{n}": lut_ram for n in range(201)}
    netlist.write_text(json.dumps({"modules": {"LUT4": {"attributes": {}, "cells": {}}, "core": top}}))
    job = Job(tmp_path, LFE5U_85F, Resources(dsps, 0, dsps, rams), 1, silent)
    assert get_target("ecp5").nextpnr.arrange(job) == ["--placer", "static"]
    cells = json.loads(netlist.read_text())["modules"]["core"]["cells"].values()
    for kind, bel, count in zip((DSP, RAM), ("MULT18_", "EBR"), planned, strict=True):
        taken = {c["attributes"]["NEXTPNR_BEL"] for c in cells if c["attributes"] and c["type"] == kind}
        assert len(taken) == count
        assert all(bel in name for name in taken)
