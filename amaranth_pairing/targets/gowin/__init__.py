"""Gowin's GW2A-18, and the GW2AR-18, which is the same die with an SDRAM in its package.

parts.py     the ordering codes and their packages
delays.py    what nextpnr's timing leaves out
routing.py   the runs of nextpnr
chip.py, packed.py   the sites and the pieces, for the flow's placer
"""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

from amaranth.hdl import Const, Instance, IOValue, Signal, Value

from amaranth_pairing.signoff.netlist import Cell

from ..device import Parts
from ..nextpnr import BITSTREAM, ROUTED
from ..pll import buffered, check_range
from ..synthesis import Synthesis, occupying
from ..target import DEFAULT_TILE, Target
from .delays import DELAYS
from .parts import CAPACITY, DIE, GW2A_18, PACKAGES, read_part
from .routing import GowinNextpnr


def _carry_luts(cells: list[Cell]) -> int:
    """nextpnr adds a cell for a chain's carry in and one for a carry out, and fills its last pair."""
    readers = Counter(
        bit
        for cell in cells
        for port, bits in cell["connections"].items()
        if cell["port_directions"][port] == "input"
        for bit in bits
    )
    adders = [cell["connections"] for cell in cells if cell["type"] == "ALU"]
    carries = {adder["COUT"][0] for adder in adders}
    chained = {adder["CIN"][0] for adder in adders if readers[adder["CIN"][0]] == 1} & carries
    following = {adder["CIN"][0]: adder["COUT"][0] for adder in adders if adder["CIN"][0] in chained}
    added = 0
    for head in (adder for adder in adders if adder["CIN"][0] not in chained):
        length, carry = 1, head["COUT"][0]
        while carry in following:
            length, carry = length + 1, following[carry]
        ends = 2 if readers[carry] else 1
        added += ends + (length + ends) % 2
    return added


# The PLL's limits in MHz at speed grade C8/I7, from DS102. The lowest input is the phase detector's too.
_INPUT = (3, 500)
_OUTPUT = (4, 625)
_VCO = (500, 1250)
_DIVIDERS = range(1, 65)
_VCO_DIVIDERS = (2, 4, 8, 16, 32, 48, 64, 80, 96, 112, 128)


@dataclass(frozen=True)
class GowinPll:
    """Dividers of an rPLL: out = in / input_div * feedback_div, and the VCO runs at `vco_div` times that."""

    input_mhz: float
    input_div: int
    feedback_div: int
    vco_div: int

    @classmethod
    def solve(cls, input_mhz: float, output_mhz: float) -> "GowinPll":
        """The setting whose output is nearest to `output_mhz`, with the fastest phase detector."""
        check_range("Gowin", "input", input_mhz, _INPUT)
        check_range("Gowin", "output", output_mhz, _OUTPUT)
        source, wanted = Fraction(input_mhz), Fraction(output_mhz)
        settings = (
            cls(input_mhz, input_div, feedback_div, vco_div)
            for input_div in _DIVIDERS
            if input_mhz / input_div >= _INPUT[0]
            for feedback_div in _DIVIDERS
            for vco_div in _VCO_DIVIDERS
            if _VCO[0] <= input_mhz * feedback_div * vco_div / input_div <= _VCO[1]
        )
        return min(settings, key=lambda it: abs(source * it.feedback_div / it.input_div - wanted))

    @property
    def output_mhz(self) -> float:
        return self.input_mhz * self.feedback_div / self.input_div

    reference = staticmethod(buffered)

    def instance(self, *, reference: Value | IOValue, output: Value, locked: Signal) -> Instance:
        unused = dict(RESET=1, RESET_P=1, CLKFB=1, FBDSEL=6, IDSEL=6, ODSEL=6, PSDA=4, DUTYDA=4, FDLY=4)
        return Instance(
            "rPLL",
            *(("i", name, Const(0, width)) for name, width in unused.items()),
            p_DEVICE=DIE,
            p_FCLKIN=f"{self.input_mhz:g}",
            p_IDIV_SEL=self.input_div - 1,
            p_FBDIV_SEL=self.feedback_div - 1,
            p_ODIV_SEL=self.vco_div,
            i_CLKIN=reference,
            o_CLKOUT=output,
            o_LOCK=locked,
        )


TARGET = Target(
    "gowin",
    DEFAULT_TILE,  # MULT18X18
    has_shared_cells=True,
    ram_shape=(36, 512),
    luts_a_dsp=CAPACITY.luts // CAPACITY.dsps,
    assumed_mhz=75.0,  # as on the ECP5; the lightweight core reaches about 100
    cautious_mhz=54,
    parts=Parts(chips=tuple(f"{series}-18" for series in PACKAGES), read=read_part),
    pll=GowinPll,
    synthesis=Synthesis(
        # Wide LUTs take more sites than they save, and can hang the placer.
        synth="synth_gowin -family gw2a -noiopads -nowidelut",
        sites={
            **occupying("luts", 1, "LUT1 LUT2 LUT3 LUT4 ALU"),
            # However narrow, a RAM has its whole cluster.
            **occupying("luts", 8, "RAM16SDP1 RAM16SDP2 RAM16SDP4"),
            **{
                f"DFF{edge}{reset}{enable}": ("ffs", 1)
                for edge in ("", "N")
                for reset in ("", "S", "R", "P", "C")
                for enable in ("", "E")
            },
            **occupying("dsps", 1, "MULT9X9 MULT18X18"),
            **occupying("dsps", 4, "MULT36X36"),
            **occupying("brams", 1, "SP SPX9 SDPB SDPX9B DPB DPX9B"),
        },
        carry_luts=_carry_luts,
    ),
    nextpnr=GowinNextpnr(
        tool="nextpnr-himbaechel-gowin",
        pins_file="top.cst",
        pins_options=("--vopt", "cst=top.cst"),
        packer=("gowin_pack", "--device", DIE, "--output", BITSTREAM, ROUTED),
        suffix=".fs",
        delays=DELAYS,
        caveat="the delay of a multiplier, if the design has one, is an estimate",
        report_device=GW2A_18,
        harness_commands=("iopadmap -bits -inpad IBUF O:I -outpad OBUF I:O A:top",),
    ),
)
