"""One modular multiplier between two AXI4-Stream ports, at its full rate."""

from amaranth.build import Platform
from amaranth.hdl import Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.arithmetic.interface import add_unit
from amaranth_pairing.cores.interface import WORD_BITS
from amaranth_pairing.cores.single import SingleMultiplier

from ..axi import AxiStream, axi_stream_signature


class StreamedMultiplier(wiring.Component):
    """A beat of `s_axis` has `a` in its low half and `b` in its high half, each in whole words."""

    s_axis: AxiStream
    m_axis: AxiStream

    def __init__(self, single: SingleMultiplier) -> None:
        self._multiplier, self._bits = single.multiplier, single.words * WORD_BITS
        operands, result = (axi_stream_signature(count * self._bits) for count in (2, 1))
        super().__init__({"s_axis": In(operands), "m_axis": Out(result)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        unit = add_unit(m, "multiplier", self._multiplier)
        m.d.comb += [
            unit.i.payload.a.eq(self.s_axis.tdata[: self._bits]),
            unit.i.payload.b.eq(self.s_axis.tdata[self._bits :]),
            unit.i.valid.eq(self.s_axis.tvalid),
            self.s_axis.tready.eq(unit.i.ready),
            self.m_axis.tdata.eq(unit.o.payload.value),
            self.m_axis.tvalid.eq(unit.o.valid),
            unit.o.ready.eq(self.m_axis.tready),
        ]
        return m
