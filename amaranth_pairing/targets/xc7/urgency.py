"""How near each connection is to the critical path, guessed before anything is placed."""

import os
from collections import defaultdict
from collections.abc import Mapping

from amaranth_pairing.signoff.blocks import Block
from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.paths import TimingGraph
from amaranth_pairing.signoff.sdf import Pin, Sdf, Wire
from amaranth_pairing.signoff.timing import CellTiming
from amaranth_pairing.signoff.xray.delays import DELAYS

# A wire between two pieces that are placed apart, in picoseconds.
_WIRE = int(os.environ.get("WIRE", 1200))


def _slice_timing(cell: Cell) -> CellTiming:
    """Roughly what nextpnr will say of a cell, if it is one that it times."""
    block = Block(cell["connections"], ["CK"])
    if cell["type"] == "SLICE_FFX":
        block.launch("Q", 350)
        block.setup("D CE SR", 100)
    elif cell["type"] == "CARRY4":
        block.path("S DI CYINIT", "carry", 400)
        block.path("CIN", "carry")
        block.path("carry", "O CO", 180)
    elif cell["type"] == "SLICE_LUTX":
        block.path("A", "O", 125)
    elif cell["type"] == "SELMUX2_1":
        block.path("0 1 S", "OUT", 250)
    return block.timing


def urgencies(cells: Mapping[str, Cell], macro_of: Mapping[str, int]) -> dict[tuple[str, str], float]:
    """For a driver and a sink, the longest path that joins them, as a share of the longest of all."""
    drivers: dict[int | str, Pin] = {}
    sinks: list[tuple[int | str, Pin]] = []
    for name, cell in cells.items():
        for port, bits in cell["connections"].items():
            if cell["port_directions"][port] == "output":
                drivers |= dict.fromkeys(bits, (name, port))
            else:
                sinks += [(bit, (name, port)) for bit in bits]

    def delay(driver: Pin, sink: Pin) -> int:
        is_within = driver[0] in macro_of and macro_of[driver[0]] == macro_of.get(sink[0])
        return 0 if is_within or (driver[1], sink[1]) == ("O6", "D") else _WIRE

    wires = [Wire(drivers[bit], sink, delay(drivers[bit], sink)) for bit, sink in sinks if bit in drivers]
    known = {name: _slice_timing(cell) for name, cell in cells.items()}
    lengths = TimingGraph(cells, Sdf(wires, known), DELAYS).wire_paths(wires)
    longest = max(lengths.values(), default=1)
    shares: dict[tuple[str, str], float] = defaultdict(float)
    for wire, ps in lengths.items():
        ends = wire.driver[0], wire.sink[0]
        shares[ends] = max(shares[ends], ps / longest)
    return shares
