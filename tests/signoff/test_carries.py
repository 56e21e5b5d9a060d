"""Reading a carry from the middle of a chain, without cutting the chain."""

import copy
import random

from amaranth_pairing.signoff.xray.prepare import prepare_netlist
from tests.signoff.fasm_chip import cell

S, DI, SUMS, CARRIES = (list(range(first, first + 8)) for first in (10, 20, 30, 40))
TAPS = {1: CARRIES[1], 3: CARRIES[3], 7: CARRIES[7]}


def adder():
    cells = {"reader": cell("X", inputs={"I": [*SUMS, *TAPS.values()]})}
    for name, bits, carry in (("low", slice(0, 4), "0"), ("high", slice(4, 8), CARRIES[3])):
        inputs = {"CI": [carry], "CYINIT": ["0"], "S": S[bits], "DI": DI[bits]}
        cells[name] = cell("CARRY4", inputs=inputs, outputs={"O": SUMS[bits], "CO": CARRIES[bits]})
    return cells


def evaluate(cells, nets):
    """As UG474 describes the carry logic. The LUTs come last in the netlist."""
    for it in cells.values():
        pins = it["connections"]
        if it["type"] == "CARRY4":
            carry = nets[pins["CI"][0]]
            for s, di, o, co in zip(*(pins[port] for port in ("S", "DI", "O", "CO")), strict=True):
                nets[o] = nets[s] ^ carry
                nets[co] = carry = carry if nets[s] else nets[di]
        elif it["type"] == "LUT2":
            nets[pins["O"][0]] = (
                int(it["parameters"]["INIT"], 2) >> nets[pins["I0"][0]] + 2 * nets[pins["I1"][0]] & 1
            )
    return nets


def test_the_taps_keep_their_values_and_leave_the_chain():
    cells, rng = adder(), random.Random(1)
    prepare_netlist(cells)
    assert [net for net in TAPS.values() if net in cells["low"]["connections"]["CO"]] == []
    assert cells["high"]["connections"]["CI"] == cells["low"]["connections"]["CO"][3:]
    assert cells["high"]["connections"]["CO"][3] == TAPS[7], "a chain's end needs no cut"
    for _ in range(200):
        a, b = rng.getrandbits(8), rng.getrandbits(8)
        nets = {"0": 0} | {S[n]: (a ^ b) >> n & 1 for n in range(8)} | {DI[n]: a >> n & 1 for n in range(8)}
        nets = evaluate(cells, nets)
        assert sum(nets[net] << n for n, net in enumerate(SUMS)) == (a + b) % 256
        for bit, net in TAPS.items():
            assert nets[net] == (a % (2 << bit) + b % (2 << bit)) >> bit + 1
    once = copy.deepcopy(cells)
    prepare_netlist(cells)
    assert cells == once
