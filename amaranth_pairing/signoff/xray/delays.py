"""The delays that nextpnr lacks on the 7-series: DSP blocks, block RAM, and LUTs that store.

They are those of an Artix-7 of speed grade 1 at the slow corner, in picoseconds, as Project X-Ray's
database and the data sheet DS181 give them. nextpnr uses that grade for every part too.
"""

import re
from collections.abc import Collection

from ..blocks import Block, Register
from ..netlist import Cell, setting
from ..timing import Arc, CellTiming, Delays, Untimed

# The inputs that go straight to the post-adder: each one's register, and its delay to P.
_POST_ADDER_INPUTS = {
    "C": (Register(233, 471), 1820),
    "OPMODE": (Register(449, 0), 2326),
    "ALUMODE": (Register(246, 0), 2098),
    "CARRYIN": (Register(299, 348), 1416),
    "CARRYINSEL": (Register(208, 17), 1910),
}
# Each output's delay beyond P's without the P register, and its delay from the clock with it.
_DSP_OUTPUTS = {
    "P": (0, 434),
    "PCOUT": (197, 478),
    "CARRYOUT MULTSIGNOUT CARRYCASCOUT": (332, 700),
    "PATTERNDETECT PATTERNBDETECT OVERFLOW UNDERFLOW": (566, 700),
}
_DSP_CONTROLS = (
    "CEA CEB CEC CED CEAD CEM CEP CEALUMODE CECTRL CECARRYIN CEINMODE "
    "RSTA RSTB RSTC RSTD RSTM RSTP RSTALUMODE RSTCTRL RSTALLCARRYIN RSTINMODE"
)


def _choice(cell: Cell, name: str, default: str) -> str:
    return cell["parameters"].get(name, default).strip()


def _dsp(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """X-Ray lists whole paths for each mode. These stages add up to them, and give the paths within too."""
    block = Block(pins, {"CLK"} & set(pins))

    def stage(sources: str, name: str, register: Register) -> None:
        block.stage(sources, name.lower(), register, setting(cell, f"{name}REG", 1))

    stage("A ACIN", "A", Register(362, 168))
    stage("B BCIN", "B", Register(450, 157))
    stage("D", "D", Register(413, 250))
    stage("INMODE", "INMODE", Register(449, 188))
    block.path("a", "ACOUT", 723)
    block.path("b", "BCOUT", 735)

    if _choice(cell, "USE_DPORT", "FALSE") == "TRUE":
        for source, ps in {"a": 1756, "d": 1626, "inmode": 2089}.items():
            block.path(source, "pre_sum", ps)
        stage("pre_sum", "AD", Register(0, 239))
        block.path("ad", "product", 1532)
        block.path("inmode", "product", 1843)  # its choice between the two B registers
    else:
        block.path("a", "product", 1928)
        block.path("inmode", "product", 2012)
    block.path("b", "product", 1743)
    multiplier = _choice(cell, "USE_MULT", "MULTIPLY")
    if multiplier != "NONE":
        stage("product", "M", Register(0, 392))
        block.path("m", "sum", 1913)
    if multiplier != "MULTIPLY":
        block.path("a b", "sum", 2077)

    for name, (register, ps) in _POST_ADDER_INPUTS.items():
        stage(name, name, register)
        block.path(name.lower(), "sum", ps)
    block.path("PCIN MULTSIGNIN", "sum", 1518)
    block.path("CARRYCASCIN", "sum", 1147)
    if setting(cell, "PREG", 1):
        block.setup("sum", 274 if _choice(cell, "USE_PATTERN_DETECT", "NO_PATDET") == "PATDET" else -118)
        for outputs, (_, ps) in _DSP_OUTPUTS.items():
            block.launch(outputs, ps)
    else:
        for outputs, (ps, _) in _DSP_OUTPUTS.items():
            block.path("sum", outputs, ps)
    block.setup(_DSP_CONTROLS, 686)  # the longest of theirs
    block.shortest_period(2154)
    return block.finished()


_RAM_SETUPS = {
    "ADDRARDADDR ADDRBWRADDR ADDRATIEHIGH ADDRBTIEHIGH": 566,
    "DIADI DIBDI DIPADIP DIPBDIP": 737,
    "WEA WEBWE": 532,
    "ENARDEN ENBWREN": 450,
    "REGCEAREGCE REGCEB RSTRAMARSTRAM RSTRAMB RSTREGARSTREG RSTREGB": 360,
}


def _block_ram(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    if "TRUE" in (_choice(cell, "EN_ECC_READ", "FALSE"), _choice(cell, "EN_ECC_WRITE", "FALSE")):
        raise Untimed("corrects errors")
    block = Block(pins, sorted(pin for pin in pins if "CLK" in pin))
    for buses, ps in _RAM_SETUPS.items():
        # A RAMB36 has most of its inputs twice, for its lower and its upper half.
        block.setup(" ".join(bus + half for bus in buses.split() for half in ("", "L", "U", "LRST")), ps)
    for port in "AB":
        block.launch(f"DO{port}DO DOP{port}DOP", 882 if setting(cell, f"DO{port}_REG") else 2454)
    block.shortest_period(2944)  # of the slowest mode, which reads before it writes
    return block.finished()


def _lut(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """nextpnr knows the way from the address to the output, but not that a write changes the output too."""
    if "CLK" not in pins:
        return known
    block = Block({pin for pin in pins if not re.fullmatch(r"A\d", pin)}, ["CLK"])
    block.launch("O MC", 1481 if "X_LUT_AS_SRL" in cell["attributes"] else 1190)
    block.setup("DI", 461)
    block.setup("WA WE", 654)
    timing = block.finished()
    timing.paths += known.paths
    return timing


def _flip_flop(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    if "X_FF_AS_LATCH" in cell["attributes"]:
        raise Untimed("is a latch")
    # nextpnr has a placeholder of 100 for the reset.
    return CellTiming(known.paths, known.launches, [*known.setups, Arc("SR", "CK", 404)])


_GENERATE_PATHS = {
    "DI0": {"CO0": 327, "CO1": 403, "CO2": 482, "CO3": 445, "O1": 325, "O2": 488, "O3": 550},
    "DI1": {"CO1": 382, "CO2": 463, "CO3": 427, "O2": 470, "O3": 532},
    "DI2": {"CO2": 292, "CO3": 299, "O3": 367},
    "DI3": {"CO3": 305},
}


def _carry(cell: Cell, pins: Collection[str], known: CellTiming) -> CellTiming:
    """nextpnr leaves out the DI inputs, each of which it feeds from the LUT beside it."""
    paths = (Arc(pin, sink, ps) for pin, sinks in _GENERATE_PATHS.items() for sink, ps in sinks.items())
    return CellTiming([*known.paths, *(arc for arc in paths if arc.source in pins and arc.sink in pins)])


def _falls(cell: Cell, pins: Collection[str]) -> bool:
    """nextpnr also ties an idle clock to 0 by inverting a 1, so only a clock with a wire counts."""
    flags = ["IS_C_INVERTED"] if "CK" in pins else []
    flags += ["IS_WCLK_INVERTED"] if "CLK" in pins else []
    flags += [f"IS_{name}_INVERTED" for pin in pins if "CLK" in pin for name in (pin, pin.rstrip("LU"))]
    return any(setting(cell, flag) for flag in flags)


DELAYS = Delays(
    by_nextpnr="SELMUX2_1",
    models={
        "SLICE_LUTX": _lut,
        "SLICE_FFX": _flip_flop,
        "CARRY4": _carry,
        "DSP48E1_DSP48E1": _dsp,
        "RAMB18E1_RAMB18E1": _block_ram,
        "RAMB36E1_RAMB36E1": _block_ram,
    },
    outside=r"PAD|IOB\w+|INVERTER|BUFG\w*|(PLLE2|MMCME2)_ADV\w*|PS7\w*",
    constants=r"PSEUDO_(GND|VCC)",
    clock_pins=r"CK|(REG)?CLK\w*",
    falls=_falls,
)
