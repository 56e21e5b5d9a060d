"""Xilinx's 7-series: Spartan-7, Artix-7, Kintex-7, Virtex-7 and Zynq-7000.

parts.py       their capacities and names
routing.py     nextpnr's Xilinx back end, and Project X-Ray's packer
chip.py        the sites, for the placer
packed.py      the pieces that it seats on them
"""

from .. import xilinx
from ..target import Target, Tile
from .parts import PARTS
from .routing import NEXTPNR


class Series7Pll(xilinx.XilinxPll):
    _FAMILY = "7-series"
    _PRIMITIVE = "PLLE2_BASE"
    _INPUT = (19, 400)
    _MAX_FEEDBACK_DIV = 64


TARGET = Target(
    "xc7",
    # 24x16 leaves port bits idle, but the common factor of 8 lets many more products pair up.
    Tile(24, 16, unsigned=(24, 17), block="DSP48E1"),
    lut_inputs=6,
    has_handover=True,
    ram_shape=xilinx.RAM_SHAPE,
    luts_a_dsp=264,  # on the Artix-7 100T
    assumed_mhz=100.0,  # a round number
    cautious_mhz=50,
    parts=PARTS,
    pll=Series7Pll,
    synthesis=xilinx.synthesis("xc7", timed_library="+/xilinx/cells_sim.v"),
    nextpnr=NEXTPNR,
)
