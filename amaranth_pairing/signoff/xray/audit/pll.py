"""What the parameters and pins of a PLLE2 ask of the FASM. Its registers are those of Xilinx's XAPP888."""

from .block import Block, Design, number

_OWN = "PLLE2_ADV."
_OUTPUTS = [f"CLKOUT{n}" for n in range(6)]
_INVERSIONS = {"CLKINSEL": "INV_CLKINSEL", "PWRDWN": "ZINV_PWRDWN", "RST": "ZINV_RST"}  # all mean "inverted"

# The charge pump's current and the loop filter's resistor, from each multiplier up to the next one listed.
_FILTERS = {
    2: (3, 7), 3: (5, 15), 4: (7, 15), 5: (7, 11), 6: (13, 7), 7: (14, 11), 8: (14, 13), 9: (15, 13),
    10: (15, 7), 11: (15, 11), 12: (15, 13), 13: (15, 3), 14: (14, 5), 15: (15, 5), 19: (7, 6), 23: (5, 12),
    26: (12, 1), 34: (4, 2), 37: (2, 8), 40: (3, 4), 41: (2, 8), 54: (4, 12), 61: (2, 4),
}  # fmt: skip


def audit_pll(design: Design, name: str) -> None:
    block = Block(design, name)
    block.expect(f"{_OWN}IN_USE", 1, "the cell")
    _loop(block)
    for output in _OUTPUTS:
        _output(block, output)
    _pins(block)
    # These only inform timing analysis.
    for parameter in ("CLKIN1_PERIOD", "CLKIN2_PERIOD", "REF_JITTER1", "REF_JITTER2"):
        block.text(parameter)
    block.close(_OWN)


def _loop(block: Block) -> None:
    divisor = block.choice("DIVCLK_DIVIDE", 1, range(1, 57))
    _counter(block, "DIVCLK_DIVCLK", "DIVCLK_DIVCLK", divisor, "DIVCLK_DIVIDE")
    multiplier = block.choice("CLKFBOUT_MULT", 5, range(2, 65))
    _clock(block, "CLKFBOUT", multiplier, "CLKFBOUT_MULT")
    block.choice("BANDWIDTH", "OPTIMIZED", ["HIGH"])
    # nextpnr writes the tables of one multiplier for all.
    pump, resistor = _FILTERS[max(first for first in _FILTERS if first <= multiplier)]
    block.mend(f"{_OWN}TABLE", pump << 6 | resistor << 2)
    block.mend(f"{_OWN}LKTABLE", _lock_table(multiplier))
    block.expect(f"{_OWN}FILTREG1_RESERVED", 8, "the cell")
    block.expect(f"{_OWN}LOCKREG3_RESERVED", 1, "the cell")
    block.mend(f"{_OWN}STARTUP_WAIT", block.choice("STARTUP_WAIT", "FALSE", ["TRUE"]) == "TRUE")
    # With direct feedback, Vivado turns the default into INTERNAL.
    block.choice("COMPENSATION", "ZHOLD", ["INTERNAL"])
    if block.nets("CLKFBIN", 1) != block.cell["connections"].get("CLKFBOUT"):
        block.refuse("CLKFBIN does not come straight from CLKFBOUT, so the FASM cannot be checked")
    block.expect(f"{_OWN}COMPENSATION.Z_ZHOLD_OR_CLKIN_BUF", 1, "COMPENSATION")


def _lock_table(multiplier: int) -> int:
    """The delays of the reference and the feedback, then the counts to lock, to saturate and to unlock."""
    delay = min(max(17 * multiplier // 6, 6), 31)
    count = min(max(400 // multiplier * 25, 250), 1000)
    return delay << 35 | delay << 30 | count << 20 | 1001 << 10 | 1


def _output(block: Block, name: str) -> None:
    divisor = block.choice(f"{name}_DIVIDE", 1, range(1, 129))
    _require_real(block, f"{name}_DUTY_CYCLE", 0.5)
    if block.cell["connections"].get(name):
        _clock(block, name, divisor, f"{name}_DIVIDE")
        return
    block.text(f"{name}_PHASE")
    block.expect(f"{_OWN}{name}_CLKOUT1_OUTPUT_ENABLE", 0, name)
    # Some releases of nextpnr set an idle counter to 1, as Vivado does.
    for field in ("CLKOUT1_HIGH_TIME", "CLKOUT1_LOW_TIME", "CLKOUT2_NO_COUNT"):
        block.has(f"{_OWN}{name}_{field}")


def _clock(block: Block, name: str, divisor: int, parameter: str) -> None:
    block.expect(f"{_OWN}{name}_CLKOUT1_OUTPUT_ENABLE", 1, name)
    _counter(block, f"{name}_CLKOUT1", f"{name}_CLKOUT2", divisor, parameter)
    _require_real(block, f"{name}_PHASE", 0)
    # nextpnr's default is 1 degree.
    block.mend(f"{_OWN}{name}_CLKOUT1_PHASE_MUX", 0)


def _counter(block: Block, times: str, flags: str, divisor: int, parameter: str) -> None:
    """The cycles high and low, in which 0 means 64. An odd divisor moves the edge by half a cycle."""
    high, low = (divisor // 2, divisor - divisor // 2) if divisor > 1 else (1, 1)
    block.expect(f"{_OWN}{times}_HIGH_TIME", high % 64, parameter)
    block.expect(f"{_OWN}{times}_LOW_TIME", low % 64, parameter)
    block.expect(f"{_OWN}{flags}_EDGE", high != low, parameter)
    block.expect(f"{_OWN}{flags}_NO_COUNT", divisor == 1, parameter)


def _require_real(block: Block, parameter: str, value: float) -> None:
    text = block.text(parameter)
    if text is not None and (float(text) if number(text) is None else number(text)) != value:
        block.refuse(f"{parameter} is not {value}, so the FASM cannot be checked")


def _pins(block: Block) -> None:
    def expect(pin: str, net: int | str, **inversions: int) -> None:
        wire = "CMT_TOP_R_UPPER_T_PLLE2_" + pin.replace("[", "").rstrip("]")
        block.expect_pin(pin, net, wire, **inversions)

    def net_of(pin: str, default: str) -> int | str:
        (net,) = block.nets(pin, 1)
        return default if net == "x" else net

    for pin, feature in _INVERSIONS.items():
        net = net_of(pin, "1" if pin == "CLKINSEL" else "0")
        expect(pin, net, wanted=block.choice(f"IS_{pin}_INVERTED", 0, [1]), made=block.has(_OWN + feature))
    # A clock that is constant is stopped, at whatever level, and with DCLK its port.
    for pin in ("CLKIN1", "CLKIN2", "CLKFBIN", "DCLK"):
        if isinstance(net := net_of(pin, "0"), int):
            expect(pin, net)
    is_reconfigured = isinstance(net_of("DCLK", "0"), int)
    for port, width in (("DEN", 1), ("DWE", 1), ("DADDR", 7), ("DI", 16)):
        for index, net in enumerate(block.nets(port, width)):
            if is_reconfigured:
                expect(f"{port}[{index}]" if width > 1 else port, net)
