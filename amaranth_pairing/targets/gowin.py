"""Gowin's GW2A-18, and the GW2AR-18, which is the same die with an SDRAM in its package."""

import inspect
import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from fractions import Fraction

from amaranth.hdl import Const, Instance, IOValue, Signal, Value

from amaranth_pairing.errors import UsageError
from amaranth_pairing.signoff.blocks import Block
from amaranth_pairing.signoff.netlist import Cell, setting, top_of
from amaranth_pairing.signoff.timing import Arc, CellTiming, Delays, Untimed

from .device import Device, Parts, Resources
from .nextpnr import BITSTREAM, NETLIST, ROUTED, Job, Nextpnr
from .pll import buffered, check_range
from .synthesis import Synthesis, occupying
from .target import DEFAULT_TILE, Target

# The die's current revision. The tools work around its errata, which does the first revision no harm.
_DIE = "GW2A-18C"
# From the data sheet DS102. A DSP block here is an 18 by 18 multiplier.
_CAPACITY = Resources(luts=20_736, ffs=15_552, dsps=48, brams=46)
# Project Apicula's packages, the usual one first: the speed grades, a clock pin and two plain pins.
_PACKAGES = {
    "GW2A": {
        "PG256": ("789", "H11 A2 A3"),
        "PG256C": ("78", "C6 A2 A3"),
        "PG256CF": ("78", "C6 A2 A3"),
        "PG256E": ("8", "E8 A2 A3"),
        "PG256S": ("78", "B10 A2 A3"),
        "PG256SF": ("78", "B10 A2 A3"),
        "PG484": ("789", "AB12 A1 A2"),
        "PG484C": ("8", "AA12 A3 A4"),
        "QN88": ("78", "10 17 18"),
        "EQ144": ("78", "11 3 4"),
        "MG196": ("78", "B7 A2 A3"),
        "UG324": ("78", "B9 A2 A5"),
        "UG484": ("78", "AB12 A2 A3"),
    },
    "GW2AR": {
        "QN88": ("78", "10 17 18"),
        "QN88P": ("78", "10 17 18"),
        "QN88PF": ("789", "10 17 18"),
        "EQ144": ("78", "11 3 4"),
        "EQ144P": ("789", "11 3 4"),
        "EQ144PF": ("789", "11 3 4"),
        "EQ176": ("78", "20 3 4"),
    },
}
# A grade such as C8/I7 is one speed, named for the commercial and the industrial temperatures.
_PART = re.compile(r"(GW2AR?)(?:LV)?18C?([A-Z]{2}\d+[A-Z]{0,2}?)?(?:C(\d)(?:/?I(\d))?)?")
_NAME = re.compile(r"(?P<series>\w+)-LV18(?P<package>\w+)C(?P<speed>\d)/I\d")
_OTHER_SERIES = re.compile(r"GW(1N|5A|2AN|2AR?(LV)?55)")


def _device(series: str, package: str | None = None, speed: str | None = None) -> Device:
    """By default it is the part of Sipeed's board: the Tang Primer 20K's, or the Tang Nano 20K's."""
    packages = _PACKAGES[series]
    package, speed = package or next(iter(packages)), speed or "8"
    if package not in packages:
        raise UsageError(f"the {series}-18 has no package {package}, only {', '.join(packages)}")
    speeds, _ = packages[package]
    if speed not in speeds:
        grades = ", ".join(f"C{it}" for it in speeds)
        raise UsageError(f"the {series}-18 in {package} has no speed grade C{speed}, only {grades}")
    name = f"{series}-LV18{package}C{speed}/I{int(speed) - 1}"
    return Device(name, "gowin", _CAPACITY, options=("--device", name, "--vopt", f"family={_DIE}"))


def _read_part(spelled: str) -> Device | None:
    if _OTHER_SERIES.match(spelled.upper()):
        raise UsageError("of the Gowin parts, only the GW2A-18 and the GW2AR-18 are supported")
    if not (match := _PART.fullmatch(spelled.upper())):
        return None
    series, package, commercial, industrial = match.groups()
    is_one_speed = industrial is None or int(industrial) == int(commercial) - 1
    return _device(series, package, commercial) if is_one_speed else None


def _ordering_code(device: Device) -> re.Match[str]:
    if not (code := _NAME.fullmatch(device.name)):
        raise UsageError(f"{device.name!r} is no ordering code such as {GW2A_18.name}")
    return code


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


_DELAYS = Delays(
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


class _GowinNextpnr(Nextpnr):
    def refusal(self, device: Device) -> str | None:
        if _ordering_code(device)["speed"] == "7":
            return f"the delays that complete nextpnr's timing are those of a faster grade than {device.name}"
        return None

    def part_options(self, device: Device) -> list[str]:
        if reason := self.refusal(device):
            raise UsageError(reason)
        return super().part_options(device)

    def harness_pins(self, device: Device) -> str:
        code = _ordering_code(device)
        _, pins = _PACKAGES[code["series"]][code["package"]]
        places = zip(("clk", "serial_in", "serial_out"), pins.split(), strict=True)
        return "".join(f'IO_LOC "{port}" {pin};\n' for port, pin in places)

    def recipe(self) -> str:
        return inspect.getsource(self.arrange)

    def arrange(self, job: Job) -> list[str]:
        """nextpnr sees no path through a LUT of under four inputs, and would place those blindly."""
        path = job.folder / NETLIST
        netlist = json.loads(path.read_bytes())
        for cell in top_of(netlist["modules"])["cells"].values():
            if cell["type"] in ("LUT1", "LUT2", "LUT3"):
                rows = 1 << int(cell["type"][-1])
                table = f"{setting(cell, 'INIT'):0{rows}b}"[-rows:]
                cell["type"], cell["parameters"]["INIT"] = "LUT4", table * (16 // rows)
        path.write_text(json.dumps(netlist), encoding="utf-8")
        return []  # The static placer does not know this family.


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
            p_DEVICE=_DIE,
            p_FCLKIN=f"{self.input_mhz:g}",
            p_IDIV_SEL=self.input_div - 1,
            p_FBDIV_SEL=self.feedback_div - 1,
            p_ODIV_SEL=self.vco_div,
            i_CLKIN=reference,
            o_CLKOUT=output,
            o_LOCK=locked,
        )


GW2A_18 = _device("GW2A")

TARGET = Target(
    "gowin",
    DEFAULT_TILE,  # MULT18X18
    has_shared_cells=True,
    ram_shape=(36, 512),
    luts_a_dsp=_CAPACITY.luts // _CAPACITY.dsps,
    assumed_mhz=75.0,  # as on the ECP5; the lightweight core reaches about 100
    cautious_mhz=54,
    parts=Parts(chips=tuple(f"{series}-18" for series in _PACKAGES), read=_read_part),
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
    nextpnr=_GowinNextpnr(
        tool="nextpnr-himbaechel-gowin",
        pins_file="top.cst",
        pins_options=("--vopt", "cst=top.cst"),
        packer=("gowin_pack", "--device", _DIE, "--output", BITSTREAM, ROUTED),
        suffix=".fs",
        delays=_DELAYS,
        caveat="the delay of a multiplier, if the design has one, is an estimate",
        report_device=GW2A_18,
        harness_commands=("iopadmap -bits -inpad IBUF O:I -outpad OBUF I:O A:top",),
    ),
)
