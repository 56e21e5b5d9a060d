"""Changes to a Yosys netlist that keep its meaning, and avoid what nextpnr cannot route, or does badly."""

import copy
import itertools
from collections import Counter

from ..netlist import Cell, setting

_LAST_STAGE: list[int | str] = ["1"] * 5


def prepare_netlist(cells: dict[str, Cell]) -> None:
    """Rewrite the top module's cells in place. Doing it twice changes nothing more."""
    _rewire_shift_cascades(cells)
    _keep_carry_chains_whole(cells)
    for cell in cells.values():
        if cell["type"] == "RAMB36E1":
            _share_ninth_bit(cell)


def _readers(cells: dict[str, Cell]) -> Counter[int | str]:
    return Counter(
        bit
        for cell in cells.values()
        for port, bits in cell["connections"].items()
        if cell["port_directions"][port] != "output"
        for bit in bits
    )


def _rewire_shift_cascades(cells: dict[str, Cell]) -> None:
    """nextpnr cannot route `SRLC32E.Q31`, but `Q` at address 31 is the same signal."""
    read = set(_readers(cells))
    for name, cell in list(cells.items()):
        if cell["type"] != "SRLC32E" or "Q31" not in cell["connections"]:
            continue
        last = cell["connections"].pop("Q31")
        del cell["port_directions"]["Q31"]
        if read.isdisjoint(last):
            continue
        if not read.isdisjoint(cell["connections"].get("Q", [])):
            # `Q` is taken, so a twin shifts the same bits.
            cell = cells[f"{name}$last"] = copy.deepcopy(cell)
        cell["connections"].update(A=list(_LAST_STAGE), Q=last)
        cell["port_directions"].update(A="input", Q="output")


def _keep_carry_chains_whole(cells: dict[str, Cell]) -> None:
    """nextpnr cuts a chain wherever a carry is read, and each cut costs a trip through the general routing.

    The next stage's sum is that carry XOR its `S`, so a LUT can recover the carry instead.
    """
    readers = _readers(cells)
    nets = (bit for cell in cells.values() for bits in cell["connections"].values() for bit in bits)
    # Far above the nets that cells have, since ports and idle names have numbers too.
    fresh = itertools.count(2 * max((net for net in nets if isinstance(net, int)), default=0) + 1_000_000)
    adders = {name: cell["connections"] for name, cell in cells.items() if cell["type"] == "CARRY4"}
    fed_by = {pins["CI"][0]: pins for pins in adders.values()}
    for (name, pins), stage in itertools.product(adders.items(), range(4)):
        carry = pins["CO"][stage]
        following = pins if stage < 3 else fed_by.get(carry)
        later = [*pins["CO"][stage + 1 :], *pins["O"][stage + 1 :]]
        goes_on = any(readers[net] for net in later) if stage < 3 else following is not None
        if following is None or not goes_on or readers[carry] == (stage == 3):
            continue
        pins["CO"][stage] = next(fresh)
        if stage == 3:
            following["CI"] = [pins["CO"][stage]]
        inputs = {"I0": [following["O"][(stage + 1) % 4]], "I1": [following["S"][(stage + 1) % 4]]}
        cells[f"{name}$carry{stage}"] = Cell(
            type="LUT2",
            parameters={"INIT": "0110"},
            attributes={},
            port_directions={"I0": "input", "I1": "input", "O": "output"},
            connections={**inputs, "O": [carry]},
        )


def _share_ninth_bit(ram: Cell) -> None:
    """The halves of a 9-bit port store the ninth bit in turns, each from its own pin. nextpnr wires one."""
    for port, pin in (("A", "DIPADIP"), ("B", "DIPBDIP")):
        bits = ram["connections"].get(pin)
        if bits and setting(ram, f"WRITE_WIDTH_{port}") == 9:
            bits[1:2] = bits[:1]
