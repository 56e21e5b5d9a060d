"""A core between a stream of jobs and a stream of results."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, enum, memory, stream, wiring

from amaranth_pairing._checks import require_integer
from amaranth_pairing.cores.interface import WORD_BITS, Core, CoreInfo
from amaranth_pairing.errors import UsageError

from .drainer import BATCH, ResultDrainer
from .loader import TICKET, JobLoader
from .packets import bank_count, job_ports

# Longer than the gaps that a DMA engine leaves between bursts, and far shorter than a pairing.
DEFAULT_PATIENCE = 256


def check_patience(patience: int) -> int:
    require_integer("patience", patience, 0, 2**WORD_BITS - 1)
    return patience


def check_streamable(info: CoreInfo) -> None:
    """Refuse a core that needs more of its host than jobs."""
    if info.holds_secrets:
        raise UsageError(f"the {info.name} core gives secret results, which a stream would keep")
    if any(entry.random_words for entry in info.entries):
        raise UsageError(f"the {info.name} core draws randomness, and a stream brings none")
    if not all(entry.resident for entry in info.entries):
        raise UsageError(f"the {info.name} core's program does not fit its memory, and a stream loads none")


class _Bank(enum.Enum, shape=2):
    FREE = 0
    LOADED = 1
    FINISHED = 2


class StreamingCore(wiring.Component):
    """A core that takes packets of tagged jobs, and answers each with a result packet, in the same order.

    docs/interfaces.md gives the packets. Either stream may stall for any time, and nothing is lost.

    Consecutive jobs for one entry point run as a batch, one per lane. A batch closes when it is full, when a
    job names another entry point, or when `patience` runs out. A job that stalls halfway holds up its batch.
    On a core with lanes, the previous batch drains and the next one loads while the current one runs. A
    one-lane core moves data only while it is idle.

    A job's secret operands are wiped when its batch ends. A stream has no abort, so the results stay in the
    core until they are overwritten or a reset wipes them. `~amaranth_pairing.host.ArrayDriver` therefore
    resets after `multiply` and `multi_scalar`.

    Parameters
    ----------
    patience : int
        An idle core starts a batch that is not full once no job has come for this many cycles.

    Members
    -------
    i : In(stream.Signature)
        Jobs, at up to one word per cycle. The payload has 32 bits of `data`, and `last` on a packet's last
        word. `ready` does not depend on `valid`.
    o : Out(stream.Signature)
        Results, with the same payload. Each word takes one read of the core, which is several cycles.

    Raises
    ------
    UsageError
        If the core needs more from its host than jobs: its results are secret, as on the X448 and X25519
        cores, it draws randomness, or its program is larger than its instruction memory.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, core: Core, *, patience: int = DEFAULT_PATIENCE) -> None:
        check_streamable(core.info)
        self._core, self._patience = core, check_patience(patience)
        super().__init__(job_ports())

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        info = self._core.info
        core = self._core.create()
        m.submodules.core = core
        m.submodules.loader = loader = JobLoader(info, self._patience)
        m.submodules.drainer = drainer = ResultDrainer(info)
        wiring.connect(m, wiring.flipped(self.i), loader.i)
        wiring.connect(m, drainer.o, wiring.flipped(self.o))
        host, banks = core.host, bank_count(info)

        # Each bank goes round from loading to running to draining, and each stage takes the banks in turn.
        states = Signal(data.ArrayLayout(_Bank, banks))
        batches = Signal(data.ArrayLayout(BATCH, banks))
        loading, running, draining = (Signal(name=f"{stage}_bank") for stage in ("load", "run", "drain"))

        def pass_on(bank: Signal, state: _Bank) -> None:
            m.d.sync += [states[bank].eq(state), bank.eq(~bank if banks > 1 else 0)]

        m.d.comb += [
            loader.bank_free.eq(states[loading] == _Bank.FREE),
            loader.core_idle.eq(states[running] != _Bank.LOADED),
            drainer.batch.valid.eq(states[draining] == _Bank.FINISHED),
            drainer.batch.payload.eq(batches[draining]),
            drainer.read_valid.eq(host.read_valid),
            drainer.read_data.eq(host.read_data),
            drainer.faults.eq(host.faults),
        ]
        with m.If(loader.close):
            m.d.sync += [batches[loading].entry.eq(loader.entry), batches[loading].count.eq(loader.count)]
            pass_on(loading, _Bank.LOADED)
        with m.If(drainer.batch.ready):
            pass_on(draining, _Bank.FREE)

        lane_bits = (info.lanes - 1).bit_length()
        m.submodules.tickets = tickets = memory.Memory(shape=TICKET, depth=2 << lane_bits, init=[])
        store, fetch = tickets.write_port(), tickets.read_port(domain="comb")
        m.d.comb += [
            store.addr.eq(Cat(loader.count[:lane_bits], loading)),
            store.data.eq(loader.ticket),
            store.en.eq(loader.ticket_valid),
            fetch.addr.eq(Cat(drainer.read.payload.lane[:lane_bits], draining)),
            drainer.ticket.eq(fetch.data),
        ]

        # The core has one port. A start comes first, then a read, which keeps it until it is answered.
        wants_start, reading, open_port = Signal(), Signal(), Signal()
        # After a reset, the core may first have secrets to wipe.
        recovered = Signal()
        m.d.sync += recovered.eq(recovered | ~host.busy)
        m.d.comb += [
            open_port.eq(recovered & ~reading & ~wants_start),
            drainer.read.ready.eq(open_port),
            loader.write.ready.eq(open_port & ~drainer.read.valid),
        ]
        m.d.sync += [
            host.start.eq(wants_start & ~reading),
            host.read.eq(drainer.read.valid & drainer.read.ready),
            host.write.eq(loader.write.valid & loader.write.ready),
            host.write_data.eq(Mux(loader.write.valid, self.i.payload.data, 0)),  # a key must not linger
            host.entry.eq(batches[running].entry),
        ]

        def point_at(address: data.View, bank: Signal) -> None:
            m.d.sync += [host.slot.eq(address.slot), host.word.eq(address.word)]
            if banks > 1:
                m.d.sync += [host.lane.eq(address.lane), host.bank.eq(bank)]

        with m.If(reading):
            m.d.sync += reading.eq(~host.read_valid)
        with m.Elif(wants_start):
            point_at(loader.write.payload, running)
        with m.Elif(drainer.read.valid):
            m.d.sync += reading.eq(1)
            point_at(drainer.read.payload, draining)
        with m.Else():
            point_at(loader.write.payload, loading)

        # `busy` may come from across the chip, so only a registered copy is used.
        was_busy, cycles = Signal(), Signal(WORD_BITS)
        m.d.sync += was_busy.eq(host.busy)
        with m.FSM():
            with m.State("idle"), m.If(recovered & ~loader.core_idle):
                m.next = "request"
            with m.State("request"):
                m.d.comb += wants_start.eq(1)
                with m.If(~reading):
                    m.next = "start"
            with m.State("start"):
                m.next = "started"
            with m.State("started"):
                m.d.sync += cycles.eq(0)
                m.next = "run"
            with m.State("run"):
                m.d.sync += cycles.eq(cycles + 1)
                with m.If(~was_busy):
                    m.d.sync += batches[running].cycles.eq(cycles)
                    pass_on(running, _Bank.FINISHED)
                    m.next = "idle"
        return m
