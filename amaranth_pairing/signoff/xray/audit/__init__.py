"""Checks nextpnr's FASM against the netlist that it was given: fixes the known faults, and refuses the rest.

These settings are omitted or misstated, and are fixed:

DSP48E1     the ties of constant INMODE, ALUMODE and OPMODE pins; the depth of the A and B registers; MASK;
            the defaults of the other registers
block RAM   the width bits of 1-bit and 9-bit RAMB36 ports; the widths and the write mode of simple
            dual-port RAM
PLL         the lock and filter tables, which nextpnr has only for a multiplier of 8; the phase
slices      the initial contents of RAM32M, RAM64M and shift registers; the table of a LUT with one net on
            two inputs; FDSE's initial value

`dsp`, `ram` and `pll` say what each block's parameters and pins ask of the FASM, through the accounts
of `block`. `wiring` follows a pin back to its source, `sites` finds a cell's tile, and `slices` fixes
the contents of LUTs and flip-flops.
"""

from collections.abc import Mapping

from amaranth_pairing.errors import ToolError

from ...netlist import Cell
from ..database import Database
from ..fasm import parse, unparse
from .block import Design
from .dsp import audit_dsp
from .pll import audit_pll
from .ram import audit_ram
from .slices import mend_slices

__all__ = ["complete_fasm"]

_AUDITS = {
    "DSP48E1": audit_dsp,
    "RAMB18E1": audit_ram,
    "RAMB36E1": audit_ram,
    "PLLE2_BASE": audit_pll,
    "PLLE2_ADV": audit_pll,
}
_UNAUDITED = ("MMCM", "FIFO")


def complete_fasm(
    fasm: str, netlist: Mapping[str, Cell], routed: Mapping[str, Cell], database: Database
) -> str:
    """The FASM with what nextpnr is known to omit or get wrong put right.

    `netlist` is what nextpnr was given, after `prepare_netlist`, and `routed` what it wrote. Raises
    `ToolError` if a parameter or pin of a DSP block, a block RAM or a PLL is not accounted for.
    """
    design = Design(parse(fasm), netlist, routed, database)
    mend_slices(design)
    for name, cell in netlist.items():
        if cell["type"] in _AUDITS:
            _AUDITS[cell["type"]](design, name)
        elif cell["type"].startswith(_UNAUDITED):
            raise ToolError(f"{cell['type']} {name}: the FASM of such a cell cannot be checked")
    return unparse(design.tiles)
