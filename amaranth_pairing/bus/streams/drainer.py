"""The output side of `StreamingCore`: turns a finished batch into result packets."""

from amaranth.build import Platform
from amaranth.hdl import Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import MAX_LANES, WORD_BITS, CoreInfo

from .loader import ADDRESS, TICKET
from .packets import BEAT, ENTRY, FAULT_SLOT, STATUS, TAG, Status
from .slot_walker import SlotWalker

BATCH = data.StructLayout({"entry": ENTRY.width, "count": range(MAX_LANES + 1), "cycles": WORD_BITS})


class ResultDrainer(wiring.Component):
    """Reads a word only when it has room for it, so that back-pressure never blocks the core's port.

    Members
    -------
    batch : In(stream)
        Taken once its last result has been read.
    ticket : In
        That of the lane in `read`.
    read : Out(stream)
    read_valid, read_data, faults : In
        The core's.
    o : Out(stream)
    """

    batch: stream.Interface
    ticket: data.View
    read: stream.Interface
    read_valid: Signal
    read_data: Signal
    faults: Signal
    o: stream.Interface

    def __init__(self, info: CoreInfo) -> None:
        self._info = info
        super().__init__(
            {
                "batch": In(stream.Signature(BATCH)),
                "ticket": In(TICKET),
                "read": Out(stream.Signature(ADDRESS)),
                "read_valid": In(1),
                "read_data": In(WORD_BITS),
                "faults": In(WORD_BITS),
                "o": Out(stream.Signature(BEAT)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        info, batch, address = self._info, self.batch.payload, self.read.payload
        slots = {entry.number: list(entry.outputs.values()) for entry in info.entries}
        m.submodules.walker = walker = SlotWalker(slots, info.operand_words)
        lane, computed, room = Signal(range(info.lanes + 1)), Signal(), Signal()
        m.d.comb += [walker.entry.eq(batch.entry), address.lane.eq(lane), room.eq(~self.o.valid)]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)

        def send(word: Value | int, then: str, *, last: Value | int = 0) -> None:
            m.d.sync += [self.o.valid.eq(1), self.o.payload.data.eq(word), self.o.payload.last.eq(last)]
            m.next = then
            with m.If(last):
                m.next = "next_lane"

        def request(then: str) -> None:
            m.d.comb += self.read.valid.eq(room)
            with m.If(room & self.read.ready):
                m.next = then

        with m.FSM():
            with m.State("header"), m.If(self.batch.valid & room):
                m.d.comb += walker.restart.eq(1)
                m.d.sync += computed.eq(self.ticket.status == Status.COMPUTED)
                send(self.ticket.status << STATUS.offset | self.ticket.tag << TAG.offset, "faults")

            with m.State("faults"):
                with m.If(~computed & room):
                    send(0, "cycles")
                if info.lanes == 1:
                    with m.Elif(room):
                        send(self.faults, "cycles")
                else:
                    m.d.comb += address.slot.eq(FAULT_SLOT)
                    with m.If(computed):
                        request("read_faults")
            with m.State("read_faults"), m.If(self.read_valid):
                send(self.read_data, "cycles")

            with m.State("cycles"), m.If(room):
                send(batch.cycles & computed.replicate(WORD_BITS), "result", last=~computed | walker.done)

            with m.State("result"):
                m.d.comb += [address.slot.eq(walker.slot), address.word.eq(walker.word)]
                request("read_result")
            with m.State("read_result"), m.If(self.read_valid):
                m.d.comb += walker.advance.eq(1)
                send(self.read_data, "result", last=walker.last)

            with m.State("next_lane"):
                m.d.sync += lane.eq(lane + 1)
                m.next = "header"
                with m.If(lane + 1 == batch.count):
                    m.d.comb += self.batch.ready.eq(1)
                    m.d.sync += lane.eq(0)
        return m
