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

    docs/interfaces.md gives the protocol. There is no interrupt. The words of a write wait in a buffer until
    the CRC is checked, and the link clears that buffer in its idle cycles.

    Parameters
    ----------
    divisor : int
        Clock cycles per bit, at least 4. The rate that it gives should be within 2% of the host's.

    Members
    -------
    rx : In(1)
        The line from the host. It needs no synchroniser.
    tx : Out(1)
        The line to the host.
    busy : Out(1)
        High while the core computes or wipes itself.

    Notes
    -----
    A USB serial chip holds each reply back for up to 16 ms, so the Python driver sends its requests in
    groups, and needs about three round trips per operation. A host of your own can follow the same rules:

    - Follow each request with enough flags to outlast its work and its longest reply. The work takes up to 16
      cycles, and 11 more for each word written. Escapes can double a reply.
    - Group only reads, and writes to `SCRATCH`, `SELECT` and the operands. Send any other write alone and
      wait for its reply, because the link recognises a retry only if no other request has come between.
    - Write no operand after a change of `SELECT` that has not been acknowledged.
    - If a reply is missing, read 0 words until that is answered. Then restore `SELECT`, and resend the
      unanswered request and all that followed it, with new sequence numbers.

    The driver sends the operands, and the reads of the results, together with a poll, and repeats them if the
    core was busy. That can set `rejected` in `EVENTS`.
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
