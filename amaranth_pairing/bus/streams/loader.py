"""The input side of `StreamingCore`: gathers job packets into batches."""

from amaranth.build import Platform
from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import MAX_LANES, MAX_OPERAND_WORDS, MAX_SLOTS, CoreInfo

from .packets import BEAT, ENTRY, STATUS, TAG, Status
from .slot_walker import SlotWalker

ADDRESS = data.StructLayout(
    {"lane": range(MAX_LANES), "slot": range(MAX_SLOTS), "word": range(MAX_OPERAND_WORDS)}
)
# What is kept of a job beside its operands.
TICKET = data.StructLayout({"status": STATUS.width, "tag": TAG.width})


class JobLoader(wiring.Component):
    """Closes a batch when it is full, when a job names another entry point, or when the core is starved.

    Members
    -------
    i : In(stream)
        Between packets, `ready` says that there is room, and falls for a cycle at least as a batch closes.
    bank_free, core_idle : In
    write : Out(stream)
        The address at which to store the word that is on `i`.
    ticket, ticket_valid : Out
        A pulse for each job, while `count` is still its lane.
    close, entry, count : Out
        A pulse for each batch, with its entry point and its number of jobs.
    """

    i: stream.Interface
    bank_free: Signal
    core_idle: Signal
    write: stream.Interface
    ticket: data.View
    ticket_valid: Signal
    close: Signal
    entry: Signal
    count: Signal

    def __init__(self, info: CoreInfo, patience: int) -> None:
        self._info, self._patience = info, patience
        super().__init__(
            {
                "i": In(stream.Signature(BEAT)),
                "bank_free": In(1),
                "core_idle": In(1),
                "write": Out(stream.Signature(ADDRESS)),
                "ticket": Out(TICKET),
                "ticket_valid": Out(1),
                "close": Out(1),
                "entry": Out(ENTRY.width),
                "count": Out(range(info.lanes + 1)),
            }
        )

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        info, beat, address = self._info, self.i.payload, self.write.payload
        slots = {entry.number: list(entry.inputs.values()) for entry in info.entries}
        m.submodules.walker = walker = SlotWalker(slots, info.operand_words)
        m.d.comb += [address.lane.eq(self.count), address.slot.eq(walker.slot), address.word.eq(walker.word)]

        header_only, too_long, header_waits = Signal(), Signal(), Signal()
        quiet = Signal(range(self._patience + 1))
        length_status = Mux(too_long | ~walker.done, Status.WRONG_LENGTH, Status.COMPUTED)
        m.d.comb += self.ticket.status.eq(Mux(walker.known, length_status, Status.UNKNOWN_ENTRY))

        with m.FSM():
            with m.State("header"):
                m.d.comb += self.i.ready.eq(1)
                with m.If(self.i.valid):
                    m.d.sync += [
                        walker.entry.eq(beat.data[ENTRY.bits]),
                        self.ticket.tag.eq(beat.data[TAG.bits]),
                        header_only.eq(beat.last),
                        header_waits.eq(1),
                    ]
                    m.next = "admit"
                with m.Elif(quiet != self._patience):
                    m.d.sync += quiet.eq(quiet + 1)
                with m.Elif(self.core_idle & (self.count != 0)):
                    m.next = "close"

            with m.State("admit"):
                m.next = "close"
                with m.If((self.count == 0) | (walker.entry == self.entry)):
                    m.d.comb += walker.restart.eq(1)
                    m.d.sync += [self.entry.eq(walker.entry), header_waits.eq(0), too_long.eq(0)]
                    m.next = "operands"
                    with m.If(header_only):
                        m.next = "ticket"

            with m.State("operands"):
                m.d.comb += [
                    self.write.valid.eq(self.i.valid & ~walker.done),
                    self.i.ready.eq(self.write.ready),
                ]
                with m.If(self.i.valid & self.i.ready):
                    m.d.comb += walker.advance.eq(1)
                    m.d.sync += too_long.eq(walker.done)
                    with m.If(beat.last):
                        m.next = "ticket"

            with m.State("ticket"):
                m.d.comb += self.ticket_valid.eq(1)
                m.d.sync += [self.count.eq(self.count + 1), quiet.eq(0)]
                m.next = "header"
                with m.If(self.count == info.lanes - 1):
                    m.next = "close"

            with m.State("close"):
                m.d.comb += self.close.eq(1)
                m.d.sync += self.count.eq(0)
                m.next = "wait"

            with m.State("wait"), m.If(self.bank_free):
                m.next = "header"
                with m.If(header_waits):
                    m.next = "admit"
        return m
