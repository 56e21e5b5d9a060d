"""What the parameters and pins of a RAMB18E1 or RAMB36E1 ask of the FASM. The defaults are those of UG473.

A tile has two halves. A RAMB18E1 is one of them, and a RAMB36E1 both, with its even bits in the lower.
"""

from typing import NamedTuple

from .block import Block, Design

_HALF_WIDTHS = (1, 2, 4, 9, 18)
_ROW_BITS = 256


class _Port(NamedTuple):
    """The names of one port's pins."""

    letter: str
    address: str
    clock: str
    enable: str
    write_enable: str
    reset: str
    register_clock: str
    register_enable: str
    register_reset: str


_PORTS = (
    _Port(
        "A", "ADDRARDADDR", "CLKARDCLK", "ENARDEN", "WEA", "RSTRAMARSTRAM",
        "REGCLKARDRCLK", "REGCEAREGCE", "RSTREGARSTREG",
    ),
    _Port("B", "ADDRBWRADDR", "CLKBWRCLK", "ENBWREN", "WEBWE", "RSTRAMB", "REGCLKB", "REGCEB", "RSTREGB"),
)  # fmt: skip


def audit_ram(design: Design, name: str) -> None:
    block = Block(design, name)
    is_whole = block.cell["type"] == "RAMB36E1"
    halves = [_Half(block, rank, is_whole) for rank in ((0, 1) if is_whole else (block.site.rank,))]
    for half in halves:
        half.audit()
    # These two are for simulators only.
    block.text("SIM_COLLISION_CHECK")
    block.text("SIM_DEVICE")
    block.choice("INIT_FILE", "NONE")
    prefixes = [half.own for half in halves]
    if is_whole:
        _whole_tile(block)
        prefixes.append("RAMB36.")
    block.close(*prefixes)


def _whole_tile(block: Block) -> None:
    for port in "AB":
        for parameter in (f"READ_WIDTH_{port}", f"WRITE_WIDTH_{port}"):
            # The halves take turns at the odd bit. nextpnr omits this.
            block.mend(f"RAMB36.BRAM36_{parameter}_1", block.number(parameter) in (1, 9))
        block.choice(f"RAM_EXTENSION_{port}", "NONE")
    block.choice("EN_ECC_READ", "FALSE")
    block.choice("EN_ECC_WRITE", "FALSE")
    # Without a cascade and without ECC, these have no effect.
    for pin in ("CASCADEINA", "CASCADEINB", "INJECTDBITERR", "INJECTSBITERR"):
        block.nets(pin, 1)


class _Half:
    def __init__(self, block: Block, rank: int, is_whole: bool) -> None:
        self.block = block
        self.rank = rank
        self.is_whole = is_whole
        self.own = f"RAMB18_Y{rank}."
        self._count = 2 if is_whole else 1
        self._is_simple = block.choice("RAM_MODE", "TDP", ["SDP"]) == "SDP"

    def audit(self) -> None:
        self.block.expect(f"{self.own}IN_USE", 1, "the cell")
        self.block.choice("RDADDR_COLLISION_HWCONFIG", "DELAYED_WRITE")
        self._contents("INIT", 64)
        self._contents("INITP", 8)
        for port in _PORTS:
            self._widths(port.letter)
            self._output(port.letter)
            self._controls(port)
            self._address(port)
            self._write_enables(port)
            self._data(port.letter)

    def _contents(self, stem: str, rows: int) -> None:
        for row in range(rows):
            names = [f"{stem}_{row * self._count + n:02X}" for n in range(self._count)]
            bits = "".join(f"{self.block.number(name):0{_ROW_BITS}b}"[::-1] for name in names)
            share = bits[self.rank :: 2] if self.is_whole else bits
            self.block.expect(f"{self.own}{stem}_{row:02X}", int(share[::-1], 2), " and ".join(names))

    def _width(self, direction: str, port: str) -> int:
        """The port's bits in this half, rounded down. Only a simple dual-port RAM has 36, on one port."""
        allowed = [*_HALF_WIDTHS, 36] if self.is_whole else [*_HALF_WIDTHS]
        if self._is_simple and (direction, port) in (("READ", "A"), ("WRITE", "B")):
            allowed.append(36 * self._count)
        width = self.block.choice(f"{direction}_WIDTH_{port}", 0, allowed)
        return max(width // self._count, 1) if width else 0

    def _is_double(self, direction: str) -> bool:
        """Whether words pass through the pins of both ports."""
        return 36 in (self._width(direction, "A"), self._width(direction, "B"))

    def _widths(self, port: str) -> None:
        for direction in ("READ", "WRITE"):
            parameter = f"{direction}_WIDTH_{port}"
            is_double = self._is_double(direction)
            self.block.expect(f"{self.own}SDP_{direction}_WIDTH_36", is_double, f"{direction}_WIDTH")
            if not is_double:
                for width in _HALF_WIDTHS[1:]:
                    is_chosen = width == self._width(direction, port)
                    self.block.expect(f"{self.own}{parameter}_{width}", is_chosen, parameter)
                continue
            # Some releases of nextpnr widen only one port. Vivado widens both, but for this one case.
            is_narrow = parameter == "READ_WIDTH_A" and self.rank == 0 and not self.is_whole
            for width in _HALF_WIDTHS:
                self.block.mend(f"{self.own}{parameter}_{width}", width == 18 and not is_narrow)

    def _output(self, port: str) -> None:
        block, parameter = self.block, f"WRITE_MODE_{port}"
        mode = block.choice(parameter, "WRITE_FIRST", ["READ_FIRST", "NO_CHANGE"])
        block.expect(f"{self.own}{parameter}_READ_FIRST", mode == "READ_FIRST", parameter)
        if self._is_simple and mode == "WRITE_FIRST":
            # As Vivado has it: the outputs belong to the reading port, so a write leaves them alone.
            block.mend(f"{self.own}{parameter}_NO_CHANGE", 1)
        else:
            block.expect(f"{self.own}{parameter}_NO_CHANGE", mode == "NO_CHANGE", parameter)
        block.expect(f"{self.own}DO{port}_REG", block.choice(f"DO{port}_REG", 0, [1]), f"DO{port}_REG")
        block.choice(f"RSTREG_PRIORITY_{port}", "RSTREG")
        # nextpnr writes 0 for these whatever they are. X-Ray knows the order of their bits at one width.
        is_known = not self.is_whole and (self._width("READ", port) == 18 or self._is_double("READ"))
        for parameter in (f"INIT_{port}", f"SRVAL_{port}"):
            value = block.number(parameter) if is_known else block.choice(parameter, 0)
            if value:
                block.mend(f"{self.own}Z{parameter}", ~value % 2**18)
            else:
                block.expect(f"{self.own}Z{parameter}", 2**18 - 1, parameter)

    def _wire(self, pin: str, index: int | str = "") -> str:
        if not self.is_whole:
            return f"BRAM_{('FIFO18', 'RAMB18')[self.rank]}_{pin}{index}"
        # The lower half's pin doubles as the FIFO's reset.
        side = "LRST" if (pin, self.rank) == ("RSTRAMARSTRAM", 0) else "LU"[self.rank]
        return f"BRAM_FIFO36_{pin}{side}{index}"

    def _controls(self, port: _Port) -> None:
        block = self.block
        has_register = block.number(f"DO{port.letter}_REG")
        for pin in (port.clock, port.enable, port.reset, port.register_reset):
            (net,) = block.nets(pin, 1)
            wanted = block.choice(f"IS_{pin}_INVERTED", 0, [1])
            made = not block.has(f"{self.own}ZINV_{pin}")
            is_idle = pin == port.register_reset and not has_register
            is_stopped = pin == port.clock and isinstance(net, str)
            if not is_idle and not is_stopped:
                block.expect_pin(pin, net, self._wire(pin), wanted=wanted, made=made)
        (enable,), (clock,) = block.nets(port.register_enable, 1), block.nets(port.clock, 1)
        is_upright = has_register and not block.number(f"IS_{port.clock}_INVERTED")
        block.mend(f"{self.own}ZINV_{port.register_clock}", is_upright)
        if has_register:
            block.expect_pin(port.register_enable, enable, self._wire(port.register_enable))
            block.expect_pin(f"the clock of DO{port.letter}_REG", clock, self._wire(port.register_clock))

    def _address(self, port: _Port) -> None:
        # Yosys gives a simple dual-port RAMB36E1 one bit too many. Above bit 14, they choose in a cascade.
        nets = self.block.nets(port.address, 17 if self.is_whole else 14)[:15]
        for index, net in enumerate(nets):
            self.block.expect_pin(f"{port.address}[{index}]", net, self._wire(port.address, index))
        if not self.is_whole:
            for index in (0, 1):
                pin = f"ADDR{port.letter}TIEHIGH"
                self.block.expect_pin(f"{pin}{index}", "1", self._wire(pin, index))
        elif self.rank == 0:
            self.block.expect_pin(f"{port.address}[15]", "1", self._wire(port.address, 15))

    def _write_enables(self, port: _Port) -> None:
        """A half has four for each port, or eight for a double word. Narrow words repeat theirs."""
        pin = port.write_enable
        nets = self.block.nets(pin, 8 if port.letter == "B" else 4)
        lanes = max(self.block.number(f"WRITE_WIDTH_{port.letter}") // 9, 1)
        is_double = self._is_double("WRITE")
        if is_double and port.letter == "A":
            nets, lanes = ["0"], 1
        elif port.letter == "B" and lanes == 2 and not self.is_whole and nets[0] != nets[1]:
            self.block.refuse(f"nextpnr crosses the two byte enables of {pin}")
        for index in range(8 if is_double and port.letter == "B" else 4):
            lane = (index if self.is_whole else index // 2) % lanes
            self.block.expect_pin(f"{pin}[{lane}]", nets[lane], self._wire(pin, index))

    def _data(self, port: str) -> None:
        """The pins beyond the port's width have no effect."""
        width = 18 if self._is_double("WRITE") else self._width("WRITE", port)
        whole_width = self.block.number(f"WRITE_WIDTH_{port}") if self.is_whole else 0
        data, parity = f"DI{port}DI", f"DIP{port}DIP"
        parity_bits = 1 if whole_width == 9 else width // 9
        for pin, size, used in ((data, 16, width - width // 9), (parity, 2, parity_bits)):
            nets = self.block.nets(pin, size * self._count)
            is_shared = (pin, whole_width) in ((data, 1), (parity, 9))
            for index in range(used):
                bit = 2 * index + self.rank if self.is_whole and not is_shared else index
                self.block.expect_pin(f"{pin}[{bit}]", nets[bit], self._wire(pin, index))
