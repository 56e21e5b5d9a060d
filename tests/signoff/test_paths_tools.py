# amaranth: UnusedElaboratable=no
"""The 7-series' timing, against Project X-Ray's database and on probes that the real tools route."""

import itertools
import re
from collections import defaultdict

import pytest

from amaranth_pairing._tools import XILINX_ADVICE, find_tool
from amaranth_pairing.flow import report
from amaranth_pairing.signoff.timing import CellTiming
from amaranth_pairing.signoff.xray.delays import DELAYS
from tests.flow.designs import Delay, Operator, Ram, Together

pytestmark = pytest.mark.slow

MODES = {
    **{f"{name}REG": ("0", "1") for name in ("A", "B", "D", "AD", "M", "P", "INMODE")},
    "USE_DPORT": ("FALSE", "TRUE"),
    "USE_MULT": ("MULTIPLY", "DYNAMIC", "NONE"),
    "USE_PATTERN_DETECT": ("NO_PATDET", "PATDET"),
    "CREG OPMODEREG ALUMODEREG CARRYINREG CARRYINSELREG": ("0", "1"),
}


def xray_arcs():
    """Each mode's conditions, and the slowest delay between two buses; a set-up time ends at CLK."""
    share = find_tool("bitread", XILINX_ADVICE).share
    for cell in (share / "prjxray/database/artix7/timings/DSP_R.sdf").read_text().split("(CELL\n")[1:]:
        mode = re.search(r'CELLTYPE "DSP48E1_?(.*)"', cell)[1]
        conditions = re.findall(
            r"([A-Z]+REG|[AB]_INPUT|USE_\w+?)_(\d|DIRECT|CASCADE|TRUE|FALSE|(?:NO_)?PATDET|MULTIPLY|DYNAMIC|NONE)",
            mode,
        )
        found = re.findall(r"(?:IOPATH|SETUP) (\w+) (?:\(posedge )?(\w+)\)? .*::([-\d.]+)\)\)", cell)
        # One mode's name has DREG twice, and means the first.
        yield dict(reversed(conditions)), [(a, b, float(ns) * 1000) for a, b, ns in found]


def longest(timing, source):
    """From one pin to every other."""
    edges = defaultdict(list)
    for arc in (*timing.paths, *timing.launches, *timing.setups):
        edges[arc.source].append(arc)
    latest, pending = {}, [(source, 0)]
    while pending:
        point, ps = pending.pop()
        for arc in edges[point]:
            latest[arc.sink] = max(latest.get(arc.sink, -1000), ps + arc.ps)
            if arc.sink != "CLK":
                pending.append((arc.sink, ps + arc.ps))
    return latest


def test_no_path_through_a_dsp_block_is_shorter_than_x_ray_says():
    arcs = list(xray_arcs())
    pins = {pin for _, found in arcs for arc in found for pin in arc[:2]}
    checked = exact = 0
    for values in itertools.product(*MODES.values()):
        mode = {name: value for names, value in zip(MODES, values, strict=True) for name in names.split()}
        if mode["USE_DPORT"] == "FALSE" and "1" in (mode["ADREG"], mode["DREG"]):
            continue
        mode |= {"ACASCREG": mode["AREG"], "BCASCREG": mode["BREG"]}
        if mode["USE_MULT"] == "NONE" and "1" in (mode["MREG"], mode["ADREG"]):
            continue
        timing = DELAYS.complete("m", {"type": "DSP48E1_DSP48E1", "parameters": mode}, pins, CellTiming())
        ours = {pin: longest(timing, pin) for pin in pins}
        for conditions, found in arcs:
            if all(mode.get(name, value) == value for name, value in conditions.items()):
                for source, sink, ps in found:
                    assert ours[source].get(sink, -1000) > ps - 4, (source, sink, ps, mode)
                    checked, exact = checked + 1, exact + (ours[source][sink] < ps + 4)
    assert checked > 10_000 and exact > checked / 4


def test_multipliers_in_series_are_timed():
    def powers(a, b):
        for _ in range(8):
            a = (a * b)[8:24]
        return a

    result = report(Operator(powers, 16, 16), device="xc7a35t", route=True)
    assert [step.cell for step in result.critical_path].count("DSP48E1") == result.dsps == 8
    # DS181 gives 3.66 ns from B to P, and 3.84 from A. A wire between two blocks adds up to 2 more.
    assert 8 * 3.66 < 1000 / result.fmax_mhz < 8 * (3.84 + 2)


@pytest.mark.parametrize(
    ("make", "device", "cell", "ns"),
    [
        (lambda: Ram(9, 4096, "sync"), "xc7z010", "RAMB36E1", 2.45),
        (lambda: Together(line=Delay(100)), "xc7s50", "SRLC32E", 1.45),
    ],
)
def test_a_memory_is_timed(make, device, cell, ns):
    first, *_ = report(make(), device=device, route=True).critical_path
    assert first.cell == cell and ns < first.ns < ns + 0.05
