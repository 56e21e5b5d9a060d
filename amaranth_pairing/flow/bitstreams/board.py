"""A board's description, and the top level that puts a core behind its serial port."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol, cast

from amaranth.build import Platform
from amaranth.hdl import ClockDomain, ClockSignal, Fragment, Instance, Module, ResetInserter, Signal
from amaranth.lib import io, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.wiring import In, Out

from amaranth_pairing.bus import DEFAULT_BAUD, UartBridge
from amaranth_pairing.bus.uart.uart import MIN_DIVISOR
from amaranth_pairing.cores.interface import Core
from amaranth_pairing.errors import InputError
from amaranth_pairing.targets import Device, get_target

from ..stages.design import lowered

# A receiver that samples mid-bit allows about 5% between both ends; we take under half of that.
_BAUD_TOLERANCE = 0.02


class _UartPins(Protocol):
    rx: io.PortLike
    tx: io.PortLike


def uart_divisor(mhz: float, baud: int) -> int:
    """The number of cycles in a bit."""
    exact = mhz * 1e6 / baud if 0 < baud < 1 << 32 else 0
    if not MIN_DIVISOR <= exact < 1 << 24 or abs(exact / round(exact) - 1) > _BAUD_TOLERANCE:
        raise InputError(
            f"a clock of {mhz:g} MHz cannot be divided down to {baud} baud: a bit must last "
            f"{MIN_DIVISOR} cycles or more, and a whole number of them to within {_BAUD_TOLERANCE:.0%}"
        )
    return round(exact)


@dataclass(frozen=True, kw_only=True)
class Board:
    """A development board.

    A file in the `boards` folder that sets `BOARD` to one of these adds that board to every command.
    `BoardTop` takes any `Board`, whether it is in that folder or not.

    Parameters
    ----------
    name
        The name of the board's file, which is what ``--board`` takes.
    platform
        The class of the Amaranth platform, whose default clock feeds the PLL. On an iCE40, that clock must
        be on the PLL's own pin.
    device
        `find_device` of the part's whole name, with its package and speed grade. For a part that the
        toolkit does not know, make a `Device`.
    clock_mhz
        The frequency of the platform's default clock.
    uart
        The platform's resource for the serial port, by name and number.
    led
        Its resource for the light that is on while the core computes. A third item picks one colour of an
        RGB light.
    programmer
        The command that loads a bitstream, whose path is appended.
    usb_interface
        Which of the board's USB serial ports is the UART, as Linux numbers them. A build's summary names it.
    baud
        The serial rate. It is 1,000,000 unless the USB chip cannot make that.
    design_properties
        On a Xilinx board, Vivado's properties of the whole design, such as ``CONFIG_VOLTAGE``.
    """

    name: str
    platform: type[Platform]
    device: Device
    clock_mhz: float
    uart: tuple[str, int]
    led: tuple[str, int] | tuple[str, int, str]
    programmer: tuple[str, ...]
    usb_interface: int = 0
    baud: int = DEFAULT_BAUD
    design_properties: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        get_target(self.device.target)

    @property
    def is_xilinx(self) -> bool:
        """Whether a build leaves a hand-over folder.

        :meta private:
        """
        return get_target(self.device.target).has_handover

    @property
    def bitstream_suffix(self) -> str:
        """The usual ending of a bitstream's file name for this family, such as ``.bit``."""
        nextpnr = get_target(self.device.target).nextpnr
        return nextpnr.suffix if nextpnr else ".bit"


class BoardTop(wiring.Component):
    """The top level that `build_bitstream` builds: a core behind a board's serial port.

    The PLL clocks it, and it stays in reset until that locks. Elaborated without a platform, as simulators
    do, it has no PLL and no pin buffers: the ``sync`` domain stands for the PLL's output, and the members
    below for the pins.

    Parameters
    ----------
    board
        One from `amaranth_pairing.boards.get_board`, or any other `Board`.
    core
        A core for the board's FPGA family, which is ``board.device.target``.
    mhz
        The wanted clock.
    baud
        The serial rate; by default the board's.

    Attributes
    ----------
    mhz
        The nearest clock that the PLL can make.
    divisor
        The number of clock cycles per serial bit.

    Members
    -------
    rx : In(1)
        The serial line from the host, idle high.
    tx : Out(1)
        The serial line to the host, idle high.
    busy : Out(1)
        The light that is on while the core computes.
    unlocked : In(1)
        High while the PLL is not locked. It may change at any time.

    Raises
    ------
    InputError
        If the clock is out of the PLL's range, or cannot be divided down to the serial rate within 2%.
    """

    rx: Signal
    tx: Signal
    busy: Signal
    unlocked: Signal

    def __init__(self, board: Board, core: Core, *, mhz: float, baud: int | None = None) -> None:
        self.board = board
        self.core = core
        self.baud = board.baud if baud is None else baud
        self._target = get_target(board.device.target)
        self._pll = self._target.pll.solve(board.clock_mhz, mhz)
        self.mhz = self._pll.output_mhz
        self.divisor = uart_divisor(self.mhz, self.baud)
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "busy": Out(1), "unlocked": In(1)})

    def elaborate(self, platform: Platform | None) -> Module | Fragment:
        m = Module()
        reset = Signal(init=1)
        m.submodules.lock_sync = FFSynchronizer(self.unlocked, reset, init=1, stages=3)
        bridge = UartBridge(self.core, divisor=self.divisor)
        m.submodules.bridge = ResetInserter(reset)(bridge)
        m.d.comb += [
            bridge.rx.eq(self.rx),
            self.tx.eq(bridge.tx),
            self.busy.eq(bridge.busy),
        ]
        if platform is None:
            return m
        self._add_clock_and_pins(m, platform)
        return lowered(m, platform, self._target.name)

    def _add_clock_and_pins(self, m: Module, platform: Platform) -> None:
        uart = cast(_UartPins, platform.request(*self.board.uart, dir="-"))
        oscillator = cast(io.SingleEndedPort, platform.request(platform.default_clk, dir="-"))
        reference = self._pll.reference(m, oscillator)
        m.submodules.rx_pin = rx = io.Buffer(io.Direction.Input, uart.rx)
        m.submodules.tx_pin = tx = io.Buffer(io.Direction.Output, uart.tx)
        name, number, *colour = self.board.led
        light = cast(io.PortLike, platform.request(name, number, dir="-"))
        m.submodules.led_pin = led = io.Buffer(
            io.Direction.Output, getattr(light, *colour) if colour else light
        )
        if cell := self._target.parts.processor_cell(self.board.device):
            m.submodules.processor = Instance(cell, a_keep=1, a_DONT_TOUCH="TRUE")

        locked = Signal()
        m.domains.sync = ClockDomain(reset_less=True)
        m.submodules.pll = self._pll.instance(reference=reference, output=ClockSignal(), locked=locked)
        m.d.comb += [self.unlocked.eq(~locked), self.rx.eq(rx.i), tx.o.eq(self.tx), led.o.eq(self.busy)]
