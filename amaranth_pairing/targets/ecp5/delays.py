"""What completes nextpnr's timing of the ECP5."""

import re
from collections.abc import Collection

from amaranth_pairing.signoff.netlist import Cell
from amaranth_pairing.signoff.timing import Arc, CellTiming, Delays, Untimed


def _multiplier_timing(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    clocks = (value for name, value in cell["parameters"].items() if re.fullmatch(r"REG_\w+_CLK", name))
    if any(clock.strip() != "NONE" for clock in clocks):
        raise Untimed("uses its own registers, and nextpnr then leaves out the multiplication")
    return known


def _lut_timing(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    if "WCK" in pins:
        # A write changes a LUT RAM's output, which nextpnr leaves out. The delay is Project Trellis's.
        return CellTiming(known.paths, [Arc("WCK", "F", 929)], known.setups)
    if cell["attributes"].get("NEXTPNR_BEL", "").endswith(".K1"):
        # nextpnr books the carry's whole way through a slice on the first of its two LUTs. Where it has not
        # packed the design itself, it cannot tell them apart, and books it on the second too.
        return CellTiming([arc._replace(ps=0) if arc[:2] == ("FCI", "FCO") else arc for arc in known.paths])
    return known


def _falls(cell: Cell, pins: Collection[str]) -> bool:
    """nextpnr also ties an idle clock to 0 by inverting it, so only a clock with a wire counts."""
    clocks = {"CLK", "CLKA", "CLKB", "WCK"} & set(pins)
    return any(cell["parameters"].get(f"{clock}MUX", "").strip() == "INV" for clock in clocks)


DELAYS = Delays(
    by_nextpnr="TRELLIS_(FF|RAMW)|DP16KD",
    models={"TRELLIS_COMB": _lut_timing, "MULT18X18D": _multiplier_timing},
    outside="TRELLIS_IO|DCCA|EHXPLLL|GSR|USRMCLK|OSCG",
    clock_pins="CLK[AB]?|WCK",
    falls=_falls,
)
