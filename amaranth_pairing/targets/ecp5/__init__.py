"""Lattice's ECP5: its parts and its PLL.

delays.py    what completes nextpnr's timing
routing.py   nextpnr's options, and when the flow places a design itself
floorplan.py the sites of the blocks alone, where it does not
chip.py      the 85F's sites, for the placer
packed.py    the pieces that it seats on them
"""

import re
from dataclasses import dataclass
from fractions import Fraction

from amaranth.hdl import Instance, IOValue, Signal, Value

from amaranth_pairing.errors import UsageError

from ..device import Device, Parts, Resources
from ..pll import buffered, check_range
from ..synthesis import Synthesis, occupying
from ..target import DEFAULT_TILE, Target
from .delays import DELAYS
from .routing import Ecp5Nextpnr

# LUTs, DSP blocks, block RAMs and packages. nextpnr would give the 12F all of the 25F's, whose die it shares.
_SIZES = {
    "12": (12_096, 28, 32, ("BG381", "BG256", "MG285", "TG144")),
    "25": (24_288, 28, 56, ("BG381", "BG256", "MG285", "TG144")),
    "45": (43_848, 72, 108, ("BG381", "BG256", "MG285", "BG554", "TG144")),
    "85": (83_640, 156, 208, ("BG381", "MG285", "BG554", "BG756")),
}
_CHIPS = ("LFE5U-12F", *(f"LFE5{kind}-{size}F" for kind in ("U", "UM", "UM5G") for size in (25, 45, 85)))
# Those with transceivers do not come in these.
_PLAIN_PACKAGES = ("BG256", "TG144")
_NEXTPNR_PACKAGES = {"BG": "CABGA", "MG": "CSFBGA", "TG": "TQFP"}
_PART = re.compile(r"LFE5(U|UM|UM5G)(12|25|45|85)F?(\d)?([A-Z]G\d{3})?[CI]?")


def _device(kind: str, size: str, speed: str | None = None, package: str | None = None) -> Device:
    """By default it is the slowest grade, in the package that every size has."""
    chip, (luts, dsps, brams, packages) = f"LFE5{kind}-{size}F", _SIZES[size]
    speeds = ("8",) if kind == "UM5G" else ("6", "7", "8")
    packages = [name for name in packages if kind == "U" or name not in _PLAIN_PACKAGES]
    speed, package = speed or speeds[0], package or packages[0]
    if speed not in speeds:
        raise UsageError(f"the {chip} has no speed grade {speed}, only {', '.join(speeds)}")
    if package not in packages:
        raise UsageError(f"the {chip} has no package {package}, only {', '.join(packages)}")
    chip_option = f"--{size}k" if kind == "U" else f"--{kind.lower()}-{size}k"
    return Device(
        f"{chip}-{speed}{package}",
        "ecp5",
        Resources(luts=luts, ffs=luts, dsps=dsps, brams=brams),
        options=(chip_option, "--package", _NEXTPNR_PACKAGES[package[:2]] + package[2:], "--speed", speed),
    )


def _read_part(spelled: str) -> Device | None:
    match = _PART.fullmatch(spelled.upper())
    return _device(*match.groups()) if match and f"LFE5{match[1]}-{match[2]}F" in _CHIPS else None


# The PLL's limits in MHz. The lowest input is the phase detector's too, though ecppll lets that go to 3.125.
_INPUT = (10, 400)
_OUTPUT = (10, 400)
_VCO = (400, 800)
_BEST_VCO = 600


@dataclass(frozen=True)
class Ecp5Pll:
    """Dividers of an EHXPLLL that feeds back from CLKOP, which is in / input_div * feedback_div.

    The clock is CLKOP itself, unless there is a `second_div`: then it is CLKOS, the VCO divided by that.
    """

    input_mhz: float
    input_div: int
    feedback_div: int
    output_div: int
    second_div: int | None = None

    @classmethod
    def solve(cls, input_mhz: float, output_mhz: float) -> "Ecp5Pll":
        """The setting whose output is nearest to `output_mhz`, with the VCO nearest to mid-range."""
        check_range("ECP5", "input", input_mhz, _INPUT)
        check_range("ECP5", "output", output_mhz, _OUTPUT)
        source, wanted = Fraction(input_mhz), Fraction(output_mhz)
        settings: dict[Ecp5Pll, tuple[Fraction, bool, Fraction]] = {}
        for input_div in range(1, source // _INPUT[0] + 1):
            detector = source / input_div
            for factor in range(-(-_VCO[0] // detector), _VCO[1] // detector + 1):
                vco = detector * factor
                for div in (vco // wanted, vco // wanted + 1):
                    if not div or not _OUTPUT[0] <= vco / div <= _OUTPUT[1]:
                        continue
                    needs_second = factor % div != 0
                    dividers = (1, factor, div) if needs_second else (factor // div, div, None)
                    merit = abs(vco / div - wanted), needs_second, abs(vco - _BEST_VCO)
                    settings[cls(input_mhz, input_div, *dividers)] = merit
        return min(settings, key=settings.__getitem__)

    @property
    def _feedback_mhz(self) -> float:
        return self.input_mhz * self.feedback_div / self.input_div

    @property
    def output_mhz(self) -> float:
        factor = self.feedback_div * self.output_div
        return self.input_mhz * factor / (self.input_div * (self.second_div or self.output_div))

    reference = staticmethod(buffered)

    def instance(self, *, reference: Value | IOValue, output: Value, locked: Signal) -> Instance:
        feedback, second = output, {}
        if self.second_div:
            feedback = Signal(name="feedback")
            second = {
                "a_FREQUENCY_PIN_CLKOS": f"{self.output_mhz:g}",
                "p_CLKOS_ENABLE": "ENABLED",
                "p_CLKOS_DIV": self.second_div,
                "p_CLKOS_CPHASE": self.second_div // 2,
                "p_CLKOS_FPHASE": 0,
                "p_OUTDIVIDER_MUXB": "DIVB",
                "o_CLKOS": output,
            }
        return Instance(
            "EHXPLLL",
            **second,
            a_FREQUENCY_PIN_CLKI=f"{self.input_mhz:g}",
            a_FREQUENCY_PIN_CLKOP=f"{self._feedback_mhz:g}",
            # The loop filter's settings are undocumented; these are the ones that ecppll writes.
            a_ICP_CURRENT="12",
            a_LPF_RESISTOR="8",
            a_MFG_ENABLE_FILTEROPAMP="1",
            a_MFG_GMCREF_SEL="2",
            p_CLKI_DIV=self.input_div,
            p_CLKFB_DIV=self.feedback_div,
            p_CLKOP_DIV=self.output_div,
            p_CLKOP_ENABLE="ENABLED",
            p_CLKOP_CPHASE=self.output_div // 2,  # half a period, as ecppll sets it
            p_CLKOP_FPHASE=0,
            p_FEEDBK_PATH="CLKOP",
            p_OUTDIVIDER_MUXA="DIVA",
            p_PLLRST_ENA="DISABLED",
            p_INTFB_WAKE="DISABLED",
            p_STDBY_ENABLE="DISABLED",
            p_DPHASE_SOURCE="DISABLED",
            i_CLKI=reference,
            i_CLKFB=feedback,
            i_RST=0,
            i_STDBY=0,
            i_PHASESEL0=0,
            i_PHASESEL1=0,
            i_PHASEDIR=1,
            i_PHASESTEP=1,
            i_PHASELOADREG=1,
            i_PLLWAKESYNC=0,
            i_ENCLKOP=0,
            o_CLKOP=feedback,
            o_LOCK=locked,
        )


LFE5U_85F = _device("U", "85")

TARGET = Target(
    "ecp5",
    DEFAULT_TILE,
    ram_shape=(36, 512),
    luts_a_dsp=536,  # on the 85F
    assumed_mhz=75.0,  # a little below what the presets reach when routed
    cautious_mhz=50,
    parts=Parts(
        chips=_CHIPS, read=_read_part, usual=(LFE5U_85F.name, "LFE5U-25F-8MG285", "LFE5UM5G-85F-8BG554")
    ),
    pll=Ecp5Pll,
    synthesis=Synthesis(
        synth="synth_ecp5",
        sites={
            **occupying("luts", 1, "LUT4"),
            **occupying("luts", 2, "CCU2C"),
            # Two slices store the bits, and a third is given up to the write port.
            **occupying("luts", 6, "TRELLIS_DPR16X4 DPR16X4C"),
            **occupying("ffs", 1, "TRELLIS_FF"),
            **occupying("dsps", 1, "MULT18X18D"),
            **occupying("brams", 1, "DP16KD PDPW16KD"),
        },
    ),
    nextpnr=Ecp5Nextpnr(
        tool="nextpnr-ecp5",
        pins_file="top.lpf",
        pins_options=("--lpf", "top.lpf"),
        packer_options=("--textcfg", "top.config"),
        packer=("ecppack", "--compress", "--input", "top.config", "--bit", "top.bit"),
        suffix=".bit",
        delays=DELAYS,
        static_placer_luts=8_000,
        report_device=LFE5U_85F,
    ),
)
