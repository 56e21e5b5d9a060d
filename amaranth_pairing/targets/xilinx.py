"""What Xilinx's 7-series and UltraScale+ share: their cells, the names of their parts, and the PLL."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, NamedTuple, Self

from amaranth.hdl import Instance, IOValue, Module, Signal, Value

from amaranth_pairing._tools import FLOW_ADVICE, find_yosys
from amaranth_pairing.errors import ToolError
from amaranth_pairing.signoff.netlist import Cell

from .device import Resources
from .pll import buffered, check_range
from .synthesis import Synthesis, occupying

# One 18 kbit half.
RAM_SHAPE = (36, 512)

# A speed grade may follow the number of pins without a break, so this knows which have three digits.
_PACKAGE = r"(?P<package>[cfsuv][a-z]{2,3}(?:196|225|23[68]|256|[3-9]\d\d|[12]\d{3}))?"
# What follows the chip: as in Vivado's xc7a35ticsg324-1L, or as in the ordering code XC7A35T-L1CSG324I.
_ENDINGS = (
    re.compile(
        rf"(?P<variant>[il]?){_PACKAGE}(?:(?P<speed>[123])(?P<power>il|lv|l|)(?P<temperature>[ceiq]?))?"
    ),
    re.compile(rf"(?P<power>l?)(?P<speed>[123]){_PACKAGE}(?P<temperature>[ceiq]?)"),
)


class PartName(NamedTuple):
    """What was left out is empty. `power` marks a low-power grade, and so may Vivado's `variant`."""

    chip: str
    variant: str = ""
    package: str = ""
    speed: str = ""
    power: str = ""
    temperature: str = ""


def split_part(spelled: str, chips: Iterable[str]) -> PartName | None:
    for chip in filter(spelled.startswith, chips):
        for ending in _ENDINGS:
            if match := ending.fullmatch(spelled, len(chip)):
                return PartName(chip, **match.groupdict(""))
    return None


def capacities(*rows: tuple[str, int, int, int]) -> dict[str, Resources]:
    """Each row has the chips of one size, and their LUTs, DSP blocks and 36 kbit block RAMs."""
    return {
        chip: Resources(luts=luts, ffs=2 * luts, dsps=dsps, brams=2 * brams)
        for chips, luts, dsps, brams in rows
        for chip in chips.split()
    }


_LOGIC = "INV LUT1 LUT2 LUT3 LUT4 LUT5 LUT6"
_SITES = {
    **occupying("luts", 1, f"{_LOGIC} LUT6_2 SRL16E SRLC16E SRLC32E RAM32X1S RAM64X1S"),
    **occupying("luts", 2, "RAM32X1D RAM64X1D RAM128X1S"),
    **occupying("luts", 4, "RAM32M RAM64M RAM128X1D RAM256X1S"),
    **occupying("luts", 8, "RAM32M16 RAM64M8 RAM32X16DR8 RAM64X8SW RAM256X1D RAM512X1S"),
    **occupying("ffs", 1, "FDRE FDSE FDCE FDPE FDRE_1 FDSE_1 FDCE_1 FDPE_1 LDCE LDPE"),
    **occupying("dsps", 1, "DSP48E1 DSP48E2"),
    **occupying("brams", 1, "RAMB18E1 RAMB18E2"),
    **occupying("brams", 2, "RAMB36E1 RAMB36E2"),
}


def _carry_luts(cells: list[Cell]) -> int:
    """The S input of a carry stage comes from the LUT beside it, even if that only passes a net on."""
    luts = Counter(c["connections"]["O"][0] for c in cells if c["type"] in _LOGIC.split())
    selects = Counter[int | str](
        bit
        for c in cells
        if c["type"] in ("CARRY4", "CARRY8")
        for bit in c["connections"]["S"]
        if isinstance(bit, int)
    )
    return (selects - luts).total()


def _check_parity_inputs(cell: Cell) -> None:
    """Older Yosys gives both halves of a 72-bit block RAM the lower half's parity inputs, and loses data."""
    if cell["type"] in ("RAMB36E1", "RAMB36E2") and int(cell["parameters"]["WRITE_WIDTH_B"], 2) == 72:
        pins = ("DIPADIP", "DIPBDIP") if cell["type"] == "RAMB36E1" else ("DINPADINP", "DINPBDINP")
        lower, upper = (cell["connections"][pin] for pin in pins)
        if lower == upper and any(isinstance(bit, int) for bit in lower):
            raise ToolError(f"Yosys {find_yosys().version} wires a 72-bit block RAM wrongly; {FLOW_ADVICE}")


def synthesis(family: str, timed_library: str | None = None) -> Synthesis:
    return Synthesis(
        synth=f"synth_xilinx -flatten -noiopad -noclkbuf -family {family}",
        sites=_SITES,
        carry_luts=_carry_luts,
        check=_check_parity_inputs,
        timed_library=timed_library,
    )


# In MHz. This range is well within what every speed grade makes and distributes.
_OUTPUT = (10, 400)
_VCO = (800, 1600)
_MAX_OUTPUT_DIV = 128


@dataclass(frozen=True)
class XilinxPll:
    """Dividers of a PLL or an MMCM: out = in / input_div * feedback_div / output_div."""

    input_mhz: float
    input_div: int
    feedback_div: int
    output_div: int

    _FAMILY: ClassVar[str]
    _PRIMITIVE: ClassVar[str]
    # The lower limit is the phase detector's too. The upper one spares us the detector's, which is higher.
    _INPUT: ClassVar[tuple[int, int]]
    _MAX_FEEDBACK_DIV: ClassVar[int]

    @classmethod
    def solve(cls, input_mhz: float, output_mhz: float) -> Self:
        """The setting whose output is nearest to `output_mhz`; of those, the one with the least jitter."""
        check_range(cls._FAMILY, "input", input_mhz, cls._INPUT)
        check_range(cls._FAMILY, "output", output_mhz, _OUTPUT)
        source, wanted = Fraction(input_mhz), Fraction(output_mhz)
        settings: list[tuple[Fraction, int, Fraction, int, int]] = []
        for input_div in range(1, source // cls._INPUT[0] + 1):
            for feedback_div in range(2, cls._MAX_FEEDBACK_DIV + 1):
                vco = source / input_div * feedback_div
                # Vivado works from the rounded period, which could put the very ends out of range.
                if _VCO[0] < vco < _VCO[1]:
                    for div in (vco // wanted, vco // wanted + 1):
                        div = min(div, _MAX_OUTPUT_DIV)
                        settings.append((abs(vco / div - wanted), input_div, -vco, feedback_div, div))
        _, input_div, _, feedback_div, output_div = min(settings)
        return cls(input_mhz, input_div, feedback_div, output_div)

    @property
    def output_mhz(self) -> float:
        return self.input_mhz * self.feedback_div / (self.input_div * self.output_div)

    @property
    def _dividers(self) -> dict[str, float]:
        return {"CLKFBOUT_MULT": self.feedback_div, "CLKOUT0_DIVIDE": self.output_div}

    reference = staticmethod(buffered)

    def instance(self, *, reference: Value | IOValue, output: Value, locked: Signal) -> Module:
        m = Module()
        feedback, unbuffered = Signal(), Signal()
        m.submodules.primitive = Instance(
            self._PRIMITIVE,
            *(("p", name, value) for name, value in self._dividers.items()),
            p_DIVCLK_DIVIDE=self.input_div,
            p_CLKIN1_PERIOD=round(1000 / self.input_mhz, 3),
            i_CLKIN1=reference,
            i_CLKFBIN=feedback,
            i_RST=0,
            i_PWRDWN=0,
            o_CLKFBOUT=feedback,
            o_CLKOUT0=unbuffered,
            o_LOCKED=locked,
        )
        m.submodules.buffer = Instance("BUFG", i_I=unbuffered, o_O=output)
        return m
