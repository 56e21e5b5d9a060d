"""Lattice's iCE40 UltraPlus."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from amaranth.hdl import Instance, IOValue, Module, Signal, Value
from amaranth.lib import io

from amaranth_pairing.errors import UsageError
from amaranth_pairing.signoff.blocks import Block, Register
from amaranth_pairing.signoff.netlist import Cell, setting
from amaranth_pairing.signoff.timing import CellTiming, Delays

from .device import Device, Parts, Resources
from .nextpnr import Nextpnr
from .pll import check_range
from .synthesis import Synthesis, occupying
from .target import Target, Tile

# Logic cells, DSP blocks, block RAMs and packages.
_SIZES = {"UP3K": (2_800, 4, 20, ("UWG30",)), "UP5K": (5_280, 8, 30, ("SG48", "UWG30"))}
# An ordering code ends with the temperature grade and the size of the reel.
_PART = re.compile(r"ICE40(UP[35]K)([A-Z]{2,3}\d\d)?I?(?:TR(?:50|1K)?)?")
_OTHER_SERIES = re.compile(r"(?:ICE40|ICE5)?(?:LP|HX|LM|UL)\d")


def _device(size: str, package: str | None = None) -> Device:
    cells, dsps, brams, packages = _SIZES[size]
    package = package or packages[0]
    if package not in packages:
        raise UsageError(f"the iCE40{size} has no package {package}, only {', '.join(packages)}")
    return Device(
        f"iCE40{size}-{package}",
        "ice40",
        Resources(luts=cells, ffs=cells, dsps=dsps, brams=brams),
        options=(f"--{size.lower()}", "--package", package.lower()),
        report_mhz=30,
    )


def _read_part(spelled: str) -> Device | None:
    if _OTHER_SERIES.match(spelled.upper()):
        raise UsageError(
            "of the iCE40 parts, only the UltraPlus UP3K and UP5K are supported; "
            "the LP, HX and others lack the SPRAM in which the cores keep their values"
        )
    match = _PART.fullmatch(spelled.upper())
    return _device(*match.groups()) if match else None


def _carry_luts(cells: list[Cell]) -> int:
    """A carry shares a logic cell only with a LUT whose I1 and I2 are the carry's two operands."""

    def operands(kind: str, *pins: str) -> Counter[tuple[int | str, ...]]:
        return Counter(tuple(c["connections"][pin][0] for pin in pins) for c in cells if c["type"] == kind)

    return (operands("SB_CARRY", "I0", "I1") - operands("SB_LUT4", "I1", "I2")).total()


def _dsp_timing(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """nextpnr takes each pin of an SB_MAC16 for a register's, whatever lies between them.

    Project IceStorm lists whole paths for the UP5K's usual modes. These stages add up to those or more.
    """
    block, register = Block(pins, {"CLK"} & set(pins)), Register(291, 800)
    for bus in "ABCD":
        block.stage(bus, bus.lower(), register, setting(cell, f"{bus}_REG"))
    block.path("a b", "byte_products", 4209)
    for point in ("TOP_8x8_MULT_REG", "BOT_8x8_MULT_REG", "PIPELINE_16x16_MULT_REG1"):
        block.stage("byte_products", point.lower(), register, setting(cell, point))
        block.path(point.lower(), "summed_products", 3091)
    block.stage("summed_products", "product", register, setting(cell, "PIPELINE_16x16_MULT_REG2"))

    # The adder's halves count as one, since a carry may join them.
    block.path("ADDSUBTOP ADDSUBBOT OLOADTOP OLOADBOT CI ACCUMCI SIGNEXTIN c d accumulator", "addends")
    block.path("addends", "sum", 3513)
    block.path("addends", "SIGNEXTOUT", 2000)
    block.path("sum", "CO ACCUMCO", 723)
    block.launch("accumulator", register.launch)
    for half, operand in (("TOP", "a"), ("BOT", "b")):
        byte_product = f"{half.lower()}_8x8_mult_reg"
        addend = (operand, byte_product, "product", "")[setting(cell, f"{half}ADDSUB_LOWERINPUT")]
        output = ("sum", "accumulator", byte_product, "product")[setting(cell, f"{half}OUTPUT_SELECT")]
        block.path(addend, "addends")
        block.path(output, "O", 1750)
        if output in ("sum", "accumulator"):
            block.setup("sum", 0)
    block.setup("CE AHOLD BHOLD CHOLD DHOLD OHOLDTOP OHOLDBOT IRSTTOP IRSTBOT ORSTTOP ORSTBOT", 1125)
    return block.finished()


def _falls(cell: Cell, pins: Collection[str]) -> bool:
    flags = {"NEG_CLK": "CLK", "NEG_TRIGGER": "CLK", "NEG_CLK_R": "RCLK", "NEG_CLK_W": "WCLK"}
    return any(setting(cell, flag) for flag, clock in flags.items() if clock in pins)


_DELAYS = Delays(
    by_nextpnr="ICESTORM_(LC|RAM|SPRAM)|SB_GB|SB_IO",
    models={"ICESTORM_DSP": _dsp_timing},
    outside="ICESTORM_(PLL|[HL]FOSC)",
    clock_pins="[RW]?CLK|CLOCK|(IN|OUT)PUT_CLK",
    falls=_falls,
)


# The PLL's limits in MHz, as in Project IceStorm's icepll.
_INPUT = (10, 133)
_OUTPUT = (16, 275)
_VCO = (533, 1066)
_FILTER_STEPS = (17, 26, 44, 66, 101)


@dataclass(frozen=True)
class Ice40Pll:
    """Dividers of an SB_PLL40_PAD: out = in / input_div * feedback_div / 2**output_shift."""

    input_mhz: float
    input_div: int
    feedback_div: int
    output_shift: int

    @classmethod
    def solve(cls, input_mhz: float, output_mhz: float) -> "Ice40Pll":
        """The setting whose output is nearest to `output_mhz`."""
        check_range("iCE40", "input", input_mhz, _INPUT)
        check_range("iCE40", "output", output_mhz, _OUTPUT)
        settings = (
            cls(input_mhz, input_div, feedback_div, shift)
            for input_div in range(1, int(input_mhz // _INPUT[0]) + 1)
            for feedback_div in range(1, 129)
            if _VCO[0] <= input_mhz / input_div * feedback_div <= _VCO[1]
            for shift in range(1, 7)
        )
        legal = (setting for setting in settings if _OUTPUT[0] <= setting.output_mhz <= _OUTPUT[1])
        return min(legal, key=lambda setting: abs(setting.output_mhz - output_mhz))

    @property
    def output_mhz(self) -> float:
        return self.input_mhz * self.feedback_div / (self.input_div << self.output_shift)

    @property
    def parameters(self) -> dict[str, int]:
        detector = self.input_mhz / self.input_div
        return {
            "DIVR": self.input_div - 1,
            "DIVF": self.feedback_div - 1,
            "DIVQ": self.output_shift,
            "FILTER_RANGE": 1 + sum(detector >= step for step in _FILTER_STEPS),
        }

    @staticmethod
    def reference(m: Module, oscillator: io.SingleEndedPort) -> IOValue:
        """The PLL takes the place of the pin's input buffer, so the oscillator must be on the PLL's pin."""
        return oscillator.io

    def instance(self, *, reference: Value | IOValue, output: Value, locked: Signal) -> Instance:
        return Instance(
            "SB_PLL40_PAD",
            *(("p", name, value) for name, value in self.parameters.items()),
            p_FEEDBACK_PATH="SIMPLE",
            i_PACKAGEPIN=reference,
            i_RESETB=1,
            i_BYPASS=0,
            o_PLLOUTGLOBAL=output,
            o_LOCK=locked,
        )


ICE40_UP5K = _device("UP5K")

TARGET = Target(
    "ice40",
    Tile(15, 15, unsigned=(16, 16)),  # SB_MAC16
    has_distributed_ram=False,
    has_spram=True,
    has_slow_carries=True,
    has_free_bypass=True,
    has_shared_cells=True,
    needs_whole_rams=True,
    ram_shape=(16, 256),
    luts_a_dsp=660,  # on the UP5K
    assumed_mhz=24.0,  # a little below what the presets reach when routed
    cautious_mhz=18,
    parts=Parts(
        chips=tuple(f"iCE40{size}" for size in _SIZES),
        prefix="ice40",
        read=_read_part,
        usual=(ICE40_UP5K.name,),
    ),
    pll=Ice40Pll,
    synthesis=Synthesis(
        # Without the device, ABC maps for the delays of the much faster HX parts.
        synth="synth_ice40 -dsp -device u",
        # Yosys 0.71 shuffles a block RAM's contents with XORs, so each undefined bit destroys a defined one.
        # `ram_guards` leaves none undefined; this is a second line of defence, which changes no count.
        map_rams=(
            "memory_libmap -lib +/ice40/brams.txt -lib +/ice40/spram.txt -no-auto-huge",
            "setundef -zero -params t:$__ICE40_RAM4K_",
        ),
        sites={
            **occupying("luts", 1, "SB_LUT4"),
            **{
                f"SB_DFF{edge}{enable}{reset}": ("ffs", 1)
                for edge in ("", "N")
                for enable in ("", "E")
                for reset in ("", "SR", "R", "SS", "S")
            },
            **occupying("dsps", 1, "SB_MAC16"),
            **occupying("brams", 1, "SB_RAM40_4K SB_RAM40_4KNR SB_RAM40_4KNW SB_RAM40_4KNRNW"),
            # SPRAM is a resource apart; it shows in a report's `cells`.
            **occupying("sprams", 1, "SB_SPRAM256KA"),
        },
        carry_luts=_carry_luts,
    ),
    nextpnr=Nextpnr(
        tool="nextpnr-ice40",
        pins_file="top.pcf",
        pins_options=("--pcf", "top.pcf"),
        packer_options=("--asc", "top.asc"),
        packer=("icepack", "top.asc", "top.bit"),
        suffix=".bin",
        delays=_DELAYS,
        static_placer_luts=1_500,
        report_device=ICE40_UP5K,
    ),
)
