"""A core on Wishbone."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import WORD_BITS, Core

from .registers import register_map as regs
from .registers.block import RegisteredCore
from .registers.shared import SharedCore
from .streams.packets import job_ports


class WishboneCore(wiring.Component):
    """A core's registers as a classic Wishbone B4 target, 32 bits wide. See docs/interfaces.md.

    Every access is acknowledged. A write of part of a word is dropped. An access that the initiator
    gives up is still carried out, and its acknowledgement is never taken for that of the next.

    Parameters
    ----------
    streams : bool
        Adds the members `i` and `o`, for a DMA engine.

    Members
    -------
    bus : In
        `adr` (16 bits, counting words), `dat_w`, `dat_r`, `sel`, `cyc`, `stb`, `we` and `ack`.
    i : In(stream.Signature)
        Packets of commands. The payload has 32 bits of `data`, and `last` on a packet's last word.
    o : Out(stream.Signature)
        One reply to each packet, with the same payload.
    irq : Out(1)
        High while a bit is set in both `EVENTS` and `IRQ_ENABLE`.
    busy : Out(1)
        High while the core computes or wipes itself.
    """

    bus: wiring.FlippedInterface
    i: stream.Interface
    o: stream.Interface
    irq: Signal
    busy: Signal

    def __init__(self, core: Core, *, streams: bool = False) -> None:
        self._core, self._streams = core, streams
        members = {"bus": In(self._bus_signature()), "irq": Out(1), "busy": Out(1)}
        super().__init__(members | (job_ports() if streams else {}))

    def _bus_signature(self) -> wiring.Signature:
        requests = {"adr": regs.ADDRESS_BITS, "dat_w": WORD_BITS, "sel": 4, "cyc": 1, "stb": 1, "we": 1}
        replies = {"dat_r": In(WORD_BITS), "ack": In(1)}
        return wiring.Signature({name: Out(width) for name, width in requests.items()} | replies)

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        inner = SharedCore(self._core) if self._streams else RegisteredCore(self._core)
        m.submodules.registers = inner
        if isinstance(inner, SharedCore):
            wiring.connect(m, wiring.flipped(self.i), inner.i)
            wiring.connect(m, inner.o, wiring.flipped(self.o))
        port, bus = self.bus, inner.bus
        asked, given_up = Signal(), Signal()
        m.d.comb += [
            asked.eq(port.cyc & port.stb),
            port.dat_r.eq(bus.read_data),
            self.irq.eq(inner.irq),
            self.busy.eq(inner.busy),
        ]
        m.d.sync += [bus.read.eq(0), bus.write.eq(0)]
        with m.FSM():
            with m.State("idle"), m.If(asked):
                m.d.sync += [
                    bus.address.eq(Mux(port.we & ~port.sel.all(), regs.NOWHERE, port.adr)),
                    bus.write_data.eq(port.dat_w),
                    bus.read.eq(~port.we),
                    bus.write.eq(port.we),
                    given_up.eq(0),
                ]
                m.next = "access"
            with m.State("access"):
                m.d.sync += given_up.eq(given_up | ~asked)
                m.d.comb += port.ack.eq(bus.done & asked & ~given_up)
                with m.If(bus.done):
                    m.d.sync += bus.write_data.eq(0)  # it may be part of a key
                    m.next = "idle"
        return m
