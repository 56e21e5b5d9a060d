"""What the parameters and pins of a DSP48E1 ask of the FASM. The defaults are those of UG479."""

from .block import Block, Design

_REGISTERS = ("AD", "ALUMODE", "C", "CARRYIN", "CARRYINSEL", "D", "INMODE", "M", "OPMODE", "P")
_ENABLES = ("A1", "A2", "AD", "ALUMODE", "B1", "B2", "C", "CARRYIN", "CTRL", "D", "INMODE", "M", "P")
_RESETS = ("A", "ALLCARRYIN", "ALUMODE", "B", "C", "CTRL", "D", "INMODE", "M", "P")
_INVERTIBLE = {"ALUMODE": 4, "CARRYIN": 1, "CLK": 1, "INMODE": 5, "OPMODE": 7}
_INPUTS = {
    **_INVERTIBLE,
    **{"A": 30, "B": 18, "C": 48, "D": 25, "CARRYINSEL": 3},
    **{f"CE{name}": 1 for name in _ENABLES},
    **{f"RST{name}": 1 for name in _RESETS},
}
_CASCADES = {"ACIN": 30, "BCIN": 18, "PCIN": 48, "CARRYCASCIN": 1, "MULTSIGNIN": 1}
_ROWS_A_TILE = 5


def audit_dsp(design: Design, name: str) -> None:
    block = Block(design, name)
    own = f"DSP48.DSP_{block.site.rank}."
    _registers(block, own)
    _modes(block, own)
    for port, width in _INPUTS.items():
        _input(block, own, port, width)
    for port, width in _CASCADES.items():
        _cascade(block, port, width)
    block.close(own, f"DSP_{block.site.rank}_")


def _registers(block: Block, own: str) -> None:
    for name in _REGISTERS:
        parameter = f"{name}REG"
        is_bypassed = block.choice(parameter, 1, [0]) == 0
        if parameter in block.cell["parameters"]:
            block.expect(f"{own}Z{parameter}", is_bypassed, parameter)
        else:
            # nextpnr takes most of these to be 0 by default.
            block.mend(f"{own}Z{parameter}", is_bypassed)
    for port in "AB":
        depth = block.choice(f"{port}REG", 1, [0, 2])
        cascade_depth = block.choice(f"{port}CASCREG", 1, [0, 2])
        for other in (0, 2):
            block.expect(f"{own}{port}REG_{other}", depth == other, f"{port}REG")
        block.mend(f"{own}{port}REG_1", depth == 1)
        # nextpnr sets this only for a cascade with no register.
        block.mend(f"{own}Z{port}REG_2_{port}CASCREG_1", (depth, cascade_depth) != (2, 1))


def _modes(block: Block, own: str) -> None:
    for parameter in ("A_INPUT", "B_INPUT"):
        block.expect(own + parameter, block.choice(parameter, "DIRECT", ["CASCADE"]) == "CASCADE", parameter)
    block.expect(f"{own}USE_DPORT", block.choice("USE_DPORT", "FALSE", ["TRUE"]) == "TRUE", "USE_DPORT")
    lanes = block.choice("USE_SIMD", "ONE48", ["TWO24", "FOUR12"])
    block.expect(f"{own}USE_SIMD_FOUR12", lanes == "FOUR12", "USE_SIMD")
    block.mend(f"{own}USE_SIMD_FOUR12_TWO24", lanes != "ONE48")
    # X-Ray finds no bit for these two: the multiplier and the pattern detector are always there.
    block.choice("USE_MULT", "MULTIPLY", ["DYNAMIC", "NONE"])
    block.choice("USE_PATTERN_DETECT", "NO_PATDET", ["PATDET"])
    block.choice("AUTORESET_PATDET", "NO_RESET")
    block.choice("SEL_MASK", "MASK")
    block.choice("SEL_PATTERN", "PATTERN")
    block.expect(f"{own}PATTERN", block.number("PATTERN"), "PATTERN")
    # nextpnr drops the top two bits, and the default.
    block.mend(f"{own}MASK", block.number("MASK", 2**46 - 1))


def _input(block: Block, own: str, port: str, width: int) -> None:
    upright = f"{own}ZIS_{port}_INVERTED"
    inversions = block.number(f"IS_{port}_INVERTED") if port in _INVERTIBLE else 0
    for index, net in enumerate(block.nets(port, width)):
        pin = f"{port}[{index}]" if width > 1 else port
        wire = f"DSP_{block.site.rank}_{port}{index if width > 1 else ''}"
        wanted = inversions >> index & 1
        ties = [f"{wire}.DSP_{rail}_{block.tile_type[-1]}" for rail in ("GND", "VCC")]
        if isinstance(net, int) or not block.knows(ties[0]):
            for tie in ties:
                block.expect(tie, 0, pin)
            made = port in _INVERTIBLE and not block.has(upright) >> index & 1
            block.expect_pin(pin, net, wire, wanted=wanted, made=made)
            continue
        level = (net == "1") ^ wanted
        for rail, tie in enumerate(ties):
            if port in _INVERTIBLE or net == "x":
                block.mend(tie, rail == level)
            else:
                block.expect(tie, rail == level, pin)
        if port in _INVERTIBLE:
            # nextpnr omits these ties, and makes a 0 by an inversion, which has no effect on a tied pin.
            block.mend(upright, block.has(upright) | 1 << index)


def _cascade(block: Block, port: str, width: int) -> None:
    """These pins are wired to the block below, whatever the FASM says."""
    nets = block.nets(port, width)
    if not any(isinstance(net, int) for net in nets):
        if _may_read(block, port):
            block.refuse(f"{port} is read, but no DSP block drives it")
        return
    for index, net in enumerate(nets):
        driver, *output = block.design.drivers.get(net, ("",))
        if output != [port.removesuffix("IN") + "OUT", index] or not _is_below(block, driver):
            block.refuse(f"{port}[{index}] does not come from the DSP block below")


def _may_read(block: Block, port: str) -> bool:
    """Whether the block's constant settings choose this cascade."""
    if port in ("ACIN", "BCIN"):
        return block.text(f"{port[0]}_INPUT") == "CASCADE"
    z_choice = _constant(block, "OPMODE", 4)
    if port == "CARRYCASCIN":
        return _constant(block, "CARRYINSEL", 0) == 0b010
    if port == "MULTSIGNIN":
        return z_choice == 0b100
    return z_choice in (0b001, 0b101) or _constant(block, "CARRYINSEL", 0) in (0b001, 0b011)


def _constant(block: Block, port: str, lowest: int) -> int | None:
    nets = block.nets(port, _INPUTS[port])
    if any(isinstance(net, int) for net in nets[lowest:]):
        return None
    inversions = block.number(f"IS_{port}_INVERTED") if port in _INVERTIBLE else 0
    return (sum(1 << index for index, net in enumerate(nets) if net == "1") ^ inversions) >> lowest


def _is_below(block: Block, other: str) -> bool:
    def position(name: str) -> tuple[str, int]:
        site = block.design.sites.of(name)
        column, _, row = site.tile.rpartition("Y")
        return column, int(row) // _ROWS_A_TILE * 2 + site.rank

    column, height = position(other)
    return position(block.name) == (column, height + 1)
