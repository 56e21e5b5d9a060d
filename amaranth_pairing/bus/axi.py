"""A core on AXI4-Lite and AXI4-Stream, and an array of cores on AXI4-Stream."""

from typing import Protocol

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import WORD_BITS, Core

from .registers import register_map as regs
from .registers.block import RegisterBus
from .registers.shared import SharedCore
from .streams.array import CoreArray, check_array

_BYTES = WORD_BITS // 8
_BYTE_ADDRESS_BITS = regs.ADDRESS_BITS + 2
_SLVERR = 0b10


def _lite_signature() -> wiring.Signature:
    """Seen from the manager."""
    requests = {
        "aw": {"addr": _BYTE_ADDRESS_BITS, "prot": 3},
        "w": {"data": WORD_BITS, "strb": _BYTES},
        "ar": {"addr": _BYTE_ADDRESS_BITS, "prot": 3},
    }
    responses = {"b": {"resp": 2}, "r": {"data": WORD_BITS, "resp": 2}}
    members = {}
    for forward, back, channels in ((Out, In, requests), (In, Out, responses)):
        for channel, fields in channels.items():
            members |= {channel + name: forward(width) for name, width in {**fields, "valid": 1}.items()}
            members[channel + "ready"] = back(1)
    return wiring.Signature(members)


class AxiStream(Protocol):
    """The signals of an `axi_stream_signature`. It has `tkeep` and `tlast` if they were asked for."""

    tdata: Signal
    tkeep: Signal
    tlast: Signal
    tvalid: Signal
    tready: Signal


def axi_stream_signature(width: int, **sidebands: int) -> wiring.Signature:
    """Seen from the transmitter."""
    forward = {"tdata": width, **sidebands, "tvalid": 1}
    return wiring.Signature({**{name: Out(bits) for name, bits in forward.items()}, "tready": In(1)})


def _packet_ports() -> dict[str, wiring.Member]:
    return {
        "s_axis": In(axi_stream_signature(WORD_BITS, tlast=1)),
        "m_axis": Out(axi_stream_signature(WORD_BITS, tkeep=_BYTES, tlast=1)),
    }


def _join_packets(
    m: Module, s_axis: AxiStream, i: stream.Interface, o: stream.Interface, m_axis: AxiStream
) -> None:
    m.d.comb += [
        i.payload.data.eq(s_axis.tdata),
        i.payload.last.eq(s_axis.tlast),
        i.valid.eq(s_axis.tvalid),
        s_axis.tready.eq(i.ready),
        m_axis.tdata.eq(o.payload.data),
        m_axis.tkeep.eq(-1),
        m_axis.tlast.eq(o.payload.last),
        m_axis.tvalid.eq(o.valid),
        o.ready.eq(m_axis.tready),
    ]


class AxiArray(wiring.Component):
    """A `CoreArray` between two AXI4-Stream ports of 32 bits. It refuses the same arguments.

    Members
    -------
    s_axis : In
        Jobs, each ending with `tlast`.
    m_axis : Out
        A result for each job, in any order.
    """

    s_axis: AxiStream
    m_axis: AxiStream

    def __init__(self, core: Core, cores: int) -> None:
        self._core, self._cores = core, cores
        check_array(core.info, cores)
        super().__init__(_packet_ports())

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.array = array = CoreArray(self._core, self._cores)
        _join_packets(m, self.s_axis, array.i, array.o, self.m_axis)
        return m


class AxiCore(wiring.Component):
    """A core on AXI4-Lite for a processor, and on AXI4-Stream for a DMA engine. See docs/interfaces.md.

    No output depends combinationally on an input.

    Members
    -------
    s_axi : In
        The registers on AXI4-Lite, with 32 bits of data and 18 of byte address. A write of part of a word
        is dropped with SLVERR. Every other response is OKAY, so that a stray access sets the event
        `bad_access` and causes no bus fault in the processor.
    s_axis : In
        Packets of commands on AXI4-Stream, 32 bits wide.
    m_axis : Out
        One reply to each packet.
    irq : Out(1)
        High while a bit is set in both `EVENTS` and `IRQ_ENABLE`.
    busy : Out(1)
        High while the core computes or wipes itself.
    """

    s_axi: wiring.FlippedInterface
    s_axis: AxiStream
    m_axis: AxiStream
    irq: Signal
    busy: Signal

    def __init__(self, core: Core) -> None:
        self._core = core
        super().__init__({"s_axi": In(_lite_signature()), **_packet_ports(), "irq": Out(1), "busy": Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.shared = shared = SharedCore(self._core)
        _join_packets(m, self.s_axis, shared.i, shared.o, self.m_axis)
        m.d.comb += [self.irq.eq(shared.irq), self.busy.eq(shared.busy)]
        self._serve(m, shared.bus)
        return m

    def _serve(self, m: Module, bus: RegisterBus) -> None:
        axi = self.s_axi
        write_address, read_address = Signal.like(bus.address), Signal.like(bus.address)
        strobes = Signal(_BYTES)
        # Each channel holds one request, so they may come in any order.
        has = {channel: Signal(name=f"has_{channel}") for channel in ("aw", "w", "ar")}
        kept = {
            "aw": [write_address.eq(axi.awaddr[2:])],
            "w": [bus.write_data.eq(axi.wdata), strobes.eq(axi.wstrb)],
            "ar": [read_address.eq(axi.araddr[2:])],
        }
        for channel, full in has.items():
            m.d.comb += getattr(axi, f"{channel}ready").eq(~full)
            with m.If(getattr(axi, f"{channel}valid") & ~full):
                m.d.sync += [full.eq(1), *kept[channel]]
        with m.If(axi.bready):
            m.d.sync += axi.bvalid.eq(0)
        with m.If(axi.rready):
            m.d.sync += [axi.rvalid.eq(0), axi.rdata.eq(0)]
        m.d.sync += [bus.read.eq(0), bus.write.eq(0)]

        # A response is still pending when its access ends, so neither direction can starve the other.
        with m.FSM():
            with m.State("idle"):
                with m.If(has["aw"] & has["w"] & ~axi.bvalid):
                    m.d.sync += bus.address.eq(Mux(strobes.all(), write_address, regs.NOWHERE))
                    # Width converters pad with writes of no bytes.
                    m.d.sync += bus.write.eq(strobes.any())
                    m.next = "write"
                with m.Elif(has["ar"] & ~axi.rvalid):
                    m.d.sync += [bus.address.eq(read_address), bus.read.eq(1)]
                    m.next = "read"
            with m.State("write"), m.If(bus.done | ~strobes.any()):
                m.d.sync += [has["aw"].eq(0), has["w"].eq(0), bus.write_data.eq(0), axi.bvalid.eq(1)]
                m.d.sync += axi.bresp.eq(Mux(strobes.any() & ~strobes.all(), _SLVERR, 0))
                m.next = "idle"
            with m.State("read"), m.If(bus.done):
                m.d.sync += [has["ar"].eq(0), axi.rvalid.eq(1), axi.rdata.eq(bus.read_data)]
                m.next = "idle"
