"""Changes to a Yosys netlist that keep its meaning, and avoid what nextpnr cannot route or wires wrongly."""

import copy

from ..netlist import Cell, setting

_LAST_STAGE: list[int | str] = ["1"] * 5


def prepare_netlist(cells: dict[str, Cell]) -> None:
    """Rewrite the top module's cells in place. Doing it twice changes nothing more."""
    _rewire_shift_cascades(cells)
    for cell in cells.values():
        if cell["type"] == "RAMB36E1":
            _share_ninth_bit(cell)


def _rewire_shift_cascades(cells: dict[str, Cell]) -> None:
    """nextpnr cannot route `SRLC32E.Q31`, but `Q` at address 31 is the same signal."""
    read = {
        bit
        for cell in cells.values()
        for port, bits in cell["connections"].items()
        if cell["port_directions"][port] != "output"
        for bit in bits
    }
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


def _share_ninth_bit(ram: Cell) -> None:
    """The halves of a 9-bit port store the ninth bit in turns, each from its own pin. nextpnr wires one."""
    for port, pin in (("A", "DIPADIP"), ("B", "DIPBDIP")):
        bits = ram["connections"].get(pin)
        if bits and setting(ram, f"WRITE_WIDTH_{port}") == 9:
            bits[1:2] = bits[:1]
