"""Several cores behind one pair of streams."""

from collections.abc import Sequence

from amaranth.build import Platform
from amaranth.hdl import Array, Module, Mux, Signal, Value
from amaranth.lib import fifo, stream, wiring

from amaranth_pairing._checks import require_integer
from amaranth_pairing.cores.interface import Core, CoreInfo

from .packets import BEAT, job_ports, longest_result
from .streaming import DEFAULT_PATIENCE, StreamingCore, check_patience, check_streamable

MAX_CORES = 256


def check_array(info: CoreInfo, cores: int) -> None:
    require_integer("cores", cores, 1, MAX_CORES)
    check_streamable(info)


class _PacketBuffer(wiring.Component):
    """Offers a packet only once it is whole, so that a core's slow reads do not hold up the shared stream.

    With `wipes`, it first overwrites all its words after a reset, as the core does its results.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, words: int, *, wipes: bool) -> None:
        self._words, self._wipes = words, wipes
        super().__init__(job_ports())

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        m.submodules.words = words = fifo.SyncFIFOBuffered(width=BEAT.size, depth=self._words)
        packets = Signal(range(self._words + 1))
        m.d.comb += [
            words.w_data.eq(self.i.payload),
            words.w_en.eq(self.i.valid),
            self.i.ready.eq(words.w_rdy),
            self.o.payload.eq(words.r_data),
            self.o.valid.eq(words.r_rdy & (packets != 0)),
            words.r_en.eq(self.o.valid & self.o.ready),
        ]
        arrives, leaves = (port.valid & port.ready & port.payload.last for port in (self.i, self.o))
        m.d.sync += packets.eq(packets + arrives - leaves)
        if self._wipes:
            # Zeros go in for a whole round, and two more cycles let the last one out.
            left = Signal(range(self._words + 3), init=self._words + 2)
            with m.If(left != 0):
                m.d.sync += left.eq(left - 1)
                m.d.comb += [
                    words.w_data.eq(0),
                    words.w_en.eq(left > 2),
                    words.r_en.eq(1),
                    self.i.ready.eq(0),
                ]
        return m


class CoreArray(wiring.Component):
    """Copies of a `StreamingCore` behind one pair of streams, with the same packets and restrictions.

    The dispatcher fills one core's batch, then moves on to the next core that has room. Each core's results
    pass through a buffer of one packet, and the collector takes whole packets from the cores in turn.

    Parameters
    ----------
    cores : int
        How many, from 1 to 256.
    patience : int
        As for `StreamingCore`.

    Members
    -------
    i : In(stream.Signature)
        Jobs, as for `StreamingCore`.
    o : Out(stream.Signature)
        Results, whole but in any order, so match them by their tags. A word leaves every other cycle, which
        limits any array to one BLS12-381 pairing in about 300 cycles.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, core: Core, cores: int, *, patience: int = DEFAULT_PATIENCE) -> None:
        check_array(core.info, cores)
        self._core, self._cores, self._patience = core, cores, check_patience(patience)
        super().__init__(job_ports())

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        units = [StreamingCore(self._core, patience=self._patience) for _ in range(self._cores)]
        info = self._core.info
        wipes = any(entry.secrets for entry in info.entries)
        buffers = [_PacketBuffer(longest_result(info), wipes=wipes) for _ in units]
        for index, (unit, buffer) in enumerate(zip(units, buffers, strict=True)):
            m.submodules[f"core{index}"], m.submodules[f"results{index}"] = unit, buffer
            wiring.connect(m, unit.o, buffer.i)
        self._dispatch(m, [unit.i for unit in units])
        self._collect(m, [buffer.o for buffer in buffers])
        return m

    def _dispatch(self, m: Module, inputs: Sequence[stream.Interface]) -> None:
        chosen, in_packet = Signal(range(len(inputs) + 1), name="filling"), Signal(name="in_job")
        m.d.comb += self.i.ready.eq(Array(port.ready for port in inputs)[chosen])
        for index, port in enumerate(inputs):
            m.d.comb += [port.payload.eq(self.i.payload), port.valid.eq(self.i.valid & (chosen == index))]

        # A core takes one cycle to file a job, so only a longer refusal means that its batch is closed.
        filing = Signal()
        m.d.sync += filing.eq(0)
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += [in_packet.eq(~self.i.payload.last), filing.eq(1)]
        with m.Elif(~self.i.ready & ~in_packet & ~filing):
            m.d.sync += chosen.eq(self._after(chosen))

    def _collect(self, m: Module, outputs: Sequence[stream.Interface]) -> None:
        chosen, in_packet = Signal(range(len(outputs) + 1), name="draining"), Signal(name="in_result")
        valid, beat = Signal(), Signal.like(self.o.payload)
        m.d.comb += [
            valid.eq(Array(port.valid for port in outputs)[chosen]),
            beat.eq(Array(port.payload.as_value() for port in outputs)[chosen]),
        ]
        # Half the rate is plenty, and keeps `o.ready` from reaching across the chip.
        for index, port in enumerate(outputs):
            m.d.comb += port.ready.eq(~self.o.valid & (chosen == index))
        with m.If(self.o.valid):
            m.d.sync += self.o.valid.eq(~self.o.ready)
        with m.Else():
            m.d.sync += [self.o.valid.eq(valid), self.o.payload.eq(beat)]
            with m.If(valid):
                m.d.sync += in_packet.eq(~beat.last)
            with m.If(Mux(valid, beat.last, ~in_packet)):
                m.d.sync += chosen.eq(self._after(chosen))

    def _after(self, index: Value) -> Value:
        return Mux(index == self._cores - 1, 0, index + 1)
