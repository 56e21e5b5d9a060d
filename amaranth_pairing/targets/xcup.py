"""Xilinx's UltraScale+: Artix, Kintex, Virtex and Zynq."""

from . import xilinx
from .device import Device, Parts
from .target import Target, Tile

# As in the data sheet DS890. The chips of the Alveo cards and the Kria module have names of their own.
_CAPACITIES = xilinx.capacities(
    ("xczu1cg xczu1eg", 37_440, 216, 108),
    ("xcau10p", 44_000, 400, 100),
    ("xczu2cg xczu2eg", 47_232, 240, 150),
    ("xczu3cg xczu3eg", 70_560, 360, 216),
    ("xcau15p", 77_760, 576, 144),
    ("xczu4cg xczu4eg xczu4ev", 87_840, 728, 128),
    ("xcau20p", 109_000, 900, 200),
    ("xczu5cg xczu5eg xczu5ev xck26", 117_120, 1_248, 144),
    ("xcau25p", 141_000, 1_200, 300),
    ("xcku3p", 162_720, 1_368, 360),
    ("xczu6cg xczu6eg", 214_604, 1_973, 714),
    ("xcku5p", 216_960, 1_824, 480),
    ("xczu7cg xczu7eg xczu7ev", 230_400, 1_728, 312),
    ("xcku9p xczu9cg xczu9eg", 274_080, 2_520, 912),
    ("xcku11p xczu11eg", 298_560, 2_928, 600),
    ("xcku13p xczu15eg", 341_280, 3_528, 744),
    ("xcvu3p", 394_080, 2_280, 720),
    ("xczu17eg", 423_403, 1_590, 796),
    ("xczu27dr xczu28dr xczu29dr", 425_280, 4_272, 1_080),
    ("xcku15p xczu19eg", 522_720, 1_968, 984),
    ("xcvu5p", 600_577, 3_474, 1_024),
    ("xcvu7p", 788_160, 4_560, 1_440),
    ("xcvu35p xcu50", 871_680, 5_952, 1_344),
    ("xcvu9p xcu200", 1_182_240, 6_840, 2_160),
    ("xcvu11p", 1_296_000, 9_216, 2_016),
    ("xcvu37p xcvu47p xcu280 xcu55c", 1_303_680, 9_024, 2_016),
    ("xcvu13p xcu250", 1_728_000, 12_288, 2_688),
)


def _read_part(spelled: str) -> Device | None:
    part = xilinx.split_part(spelled, _CAPACITIES)
    if part is None or part.variant:
        return None
    words = (part.chip, part.package, part.speed + part.power.upper(), part.temperature)
    return Device("-".join(filter(None, words)), "xcup", _CAPACITIES[part.chip])


class UltraScalePlusPll(xilinx.XilinxPll):
    """An MMCME4, with whole dividers. This family's own PLLs are meant for memory interfaces."""

    _FAMILY = "UltraScale+"
    _PRIMITIVE = "MMCME4_BASE"
    _INPUT = (10, 400)
    _MAX_FEEDBACK_DIV = 128

    @property
    def _dividers(self) -> dict[str, float]:
        return {"CLKFBOUT_MULT_F": float(self.feedback_div), "CLKOUT0_DIVIDE_F": float(self.output_div)}


TARGET = Target(
    "xcup",
    Tile(24, 16, unsigned=(26, 17), block="DSP48E2"),
    lut_inputs=6,
    has_handover=True,
    ram_shape=xilinx.RAM_SHAPE,
    luts_a_dsp=173,  # on the VU9P
    assumed_mhz=200.0,  # a round number
    cautious_mhz=100,
    parts=Parts(chips=tuple(_CAPACITIES), prefix="xc", read=_read_part, usual=("xcvu9p-flga2104-2L-e",)),
    pll=UltraScalePlusPll,
    synthesis=xilinx.synthesis("xcup"),
)
