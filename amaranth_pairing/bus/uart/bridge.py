"""A core behind a serial port."""

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import Core

from ..registers.block import RegisteredCore
from .link import UartLink
from .uart import check_divisor


class UartBridge(wiring.Component):
    """A core, its registers and the serial link: all that a board needs besides a clock.

    Parameters
    ----------
    core : Core
    divisor : int
        Clock cycles a bit, at least 4. The rate that it gives should be within 2% of the host's.

    Members
    -------
    rx : In(1)
        The line from the host. It needs no synchroniser.
    tx : Out(1)
        The line to the host.
    busy : Out(1)
        High while the core computes.
    """

    rx: Signal
    tx: Signal
    busy: Signal

    def __init__(self, core: Core, *, divisor: int) -> None:
        self._core = core
        self._divisor = check_divisor(divisor)
        super().__init__({"rx": In(1, init=1), "tx": Out(1, init=1), "busy": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.link = link = UartLink(divisor=self._divisor)
        m.submodules.registers = registers = RegisteredCore(self._core)
        wiring.connect(m, link.bus, registers.bus)
        m.d.comb += [link.rx.eq(self.rx), self.tx.eq(link.tx), self.busy.eq(registers.busy)]
        return m
