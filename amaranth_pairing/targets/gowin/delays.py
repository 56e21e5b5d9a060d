"""What completes nextpnr's timing of the GW2A-18."""

from collections.abc import Collection

from amaranth_pairing.signoff.blocks import Block
from amaranth_pairing.signoff.netlist import Cell, setting
from amaranth_pairing.signoff.timing import Arc, CellTiming, Delays, Untimed

# Picoseconds at speed grade C8/I7, from Project Apicula's timing database.
_LUT_DELAYS = {"I0": 549, "I1": 570, "I2": 462, "I3": 371}
_SETUP = 35
_LUT_RAM_LAUNCH, _RAM_LAUNCH = 314, 2260
_RAM_SETUPS = {"AD ADA ADB DI DIA DIB BLKSEL BLKSELA BLKSELB WRE WREA WREB": _SETUP}
_RAM_SETUPS |= {"CE CEA CEB OCE OCEA OCEB": 96, "RESET RESETA RESETB": 438}
# An allowance. A LUT RAM's address has other wires for each bit, and only the first bit's lie on a path.
# In a routed core, the others made a read up to 650 ps slower.
_ADDRESS_SPREAD = 800
# An estimate, since that database has no DSP block: twice the 2.4 ns that the data sheet DS226 gives
# from the multiplier's input register to its output.
_MULTIPLICATION = 4800


def _lut_timing(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """nextpnr leaves out the LUT that it puts, after placement, before each flip-flop that has none."""
    return CellTiming(paths=[Arc(pin, "F", ps) for pin, ps in _LUT_DELAYS.items() if pin in pins])


def _lut_ram_timing(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """nextpnr leaves out the data that are written, and all of a RAM that is narrower than four bits."""
    block = Block(pins, {"CLK"})
    block.setup("DI WAD WRE", _SETUP)
    block.launch("DO", _LUT_RAM_LAUNCH)
    block.path("RAD", "DO", max(_LUT_DELAYS.values()) + _ADDRESS_SPREAD)
    return block.finished()


def _block_ram_timing(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """nextpnr leaves out the address and the output of a second port. An output register is only faster."""
    block = Block(pins, {"CLK", "CLKA", "CLKB"} & set(pins))
    for buses, ps in _RAM_SETUPS.items():
        block.setup(buses, ps)
    block.launch("DO DOA DOB", _RAM_LAUNCH)
    return block.finished()


def _multiplier_timing(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """nextpnr leaves out every DSP block."""
    if any(setting(cell, name) for name in cell["parameters"] if name.endswith("REG")):
        raise Untimed("uses its own registers, whose delays are unknown")
    block = Block(pins, ())
    block.path("A B ASIGN BSIGN", "operands")
    block.path("operands", "DOUT", _MULTIPLICATION)
    return block.finished()


def _falls(cell: Cell, pins: Collection[str]) -> bool:
    return cell["type"].startswith("DFFN")


DELAYS = Delays(
    by_nextpnr="ALU|DFFN?[SRPC]?E?",
    models={
        "LUT4": _lut_timing,
        **dict.fromkeys(("RAM16SDP1", "RAM16SDP2", "RAM16SDP4"), _lut_ram_timing),
        **dict.fromkeys(("SP", "SDP", "DP"), _block_ram_timing),
        **dict.fromkeys(("MULT9X9", "MULT18X18"), _multiplier_timing),
    },
    outside="[IOT]BUF|IOBUF|BUFG|rPLL|OSC|GSR",
    constants="GOWIN_(GND|VCC)",
    clock_pins="CLK[AB]?",
    falls=_falls,
)
