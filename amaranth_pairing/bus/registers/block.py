"""The register block, which puts a core's host interface on a simple bus."""

from amaranth.build import Platform
from amaranth.hdl import Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import bits_for, exact_log2

from amaranth_pairing.cores.interface import WORD_BITS, Core, CoreInterface
from amaranth_pairing.cores.wide.load_map import Space

from . import register_map as regs
from .events import EventLog


class RegisterBus(wiring.PureInterface):
    """The signals of a `RegisterBusSignature`."""

    address: Signal
    read: Signal
    write: Signal
    write_data: Signal
    done: Signal
    read_data: Signal


class RegisterBusSignature(wiring.Signature):
    """The bus between an adapter and the registers, seen from the adapter.

    Pulse `read` or `write` for one cycle, and hold `address` and `write_data` until `done`. Every
    access gets one pulse of `done`, a cycle later at the earliest, with `read_data` valid during it.
    The next access may begin in the cycle after.

    Members
    -------
    address : Out(16)
        It counts 32-bit words.
    read : Out(1)
    write : Out(1)
    write_data : Out(32)
    done : In(1)
    read_data : In(32)
    """

    def __init__(self) -> None:
        super().__init__(
            {
                "address": Out(regs.ADDRESS_BITS),
                "read": Out(1),
                "write": Out(1),
                "write_data": Out(WORD_BITS),
                "done": In(1),
                "read_data": In(WORD_BITS),
            }
        )

    def create(self, *, path: tuple[str | int, ...] | None = None, src_loc_at: int = 0) -> RegisterBus:
        return RegisterBus(self, path=path, src_loc_at=1 + src_loc_at)  # pyright: ignore[reportArgumentType]


class RegisteredCore(wiring.Component):
    """A core's registers on a plain bus, for an adapter of your own. See docs/interfaces.md.

    Members
    -------
    bus : In(RegisterBusSignature())
        Accesses to the registers.
    busy : Out(1)
        High while the core computes or wipes itself.
    working : Out(1)
        The core is busy, and does not want a segment of its program from the host.
    irq : Out(1)
        High while a bit is set in both `EVENTS` and `IRQ_ENABLE`.
    """

    bus: RegisterBus
    busy: Signal
    working: Signal
    irq: Signal

    def __init__(self, core: Core) -> None:
        self._core = core
        flags = dict.fromkeys(("busy", "working", "irq"), Out(1))
        super().__init__({"bus": In(RegisterBusSignature()), **flags})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        core = self._core.create()
        bus, host = self.bus, core.host
        controls, abort = bus.write & (bus.address == regs.CONTROL.address), Signal()
        m.d.sync += abort.eq(controls & bus.write_data[regs.ABORT.offset])
        if self._core.info.holds_secrets:
            m.d.comb += host.abort.eq(abort)
        else:
            # A reset leaves memories alone, so the program and its constants survive.
            core = ResetInserter(abort)(core)
        m.submodules.core = core

        m.d.comb += [
            Cat(host.word, host.slot).eq(bus.address),
            host.write_data.eq(bus.write_data),
            host.entry.eq(bus.write_data[regs.ENTRY.bits]),
            self.busy.eq(host.busy),
            self.working.eq(host.busy & ~host.wants if self._core.info.loads else host.busy),
        ]

        # The address is decoded in one cycle and acted on in the next, which keeps both paths short.
        index = bus.address[: bits_for(max(register.address for register in regs.REGISTERS))]
        in_registers = bus.address[len(index) :] == 0
        in_window = self._within(regs.OPERANDS)
        read_register = Signal()
        write_tag = Signal()
        answer = Signal()
        m.d.sync += [
            host.read.eq(bus.read & in_window),
            host.write.eq(bus.write & in_window),
            host.start.eq(controls & bus.write_data[regs.START.offset] & ~bus.write_data[regs.ABORT.offset]),
            write_tag.eq(bus.write & (bus.address == regs.SCRATCH.address)),
            read_register.eq(bus.read & in_registers),
            answer.eq(bus.write | bus.read & ~in_window),
            bus.done.eq(answer | host.read_valid),
        ]

        tag = Signal(regs.TAG.width)
        with m.If(write_tag):
            m.d.sync += tag.eq(bus.write_data[regs.TAG.bits])
        # A host that saw the core idle just before a reset writes its tag into the wipe, and loses operands.
        recovering, lost = Signal(init=1), Signal()
        pushed = host.queue.valid if self._core.info.queue_depth else 0
        m.d.sync += [
            recovering.eq(abort | recovering & host.busy),
            lost.eq(recovering & (host.write | host.start | pushed)),
        ]
        # The slots may still hold an earlier run's results, which must not pass for this one's.
        with m.If(abort | lost):
            m.d.sync += tag.eq(0)

        # `busy` may come from across the chip, so the counter follows a registered copy.
        was_busy = Signal()
        started = Signal()
        cycles = Signal(WORD_BITS)
        m.d.sync += [was_busy.eq(host.busy), started.eq(host.start & ~host.busy)]
        with m.If(started):
            m.d.sync += cycles.eq(0)
        with m.Elif(was_busy):
            m.d.sync += cycles.eq(cycles + 1)

        status = was_busy.shift_left(regs.BUSY.offset)
        if self._core.info.queue_depth:
            status |= self._connect_queue(m, host.queue).shift_left(regs.QUEUE_FULL.offset)

        if self._core.info.loads:
            self._connect_loader(m, host)
            status |= host.wants.shift_left(regs.WANTS_SEGMENT.offset)
        if "random" in host.signature.members:
            self._connect_randomness(m, host)
        if "starved" in host.signature.members:
            starved = Signal()
            m.d.sync += starved.eq(host.starved)
            status |= starved.shift_left(regs.STARVED.offset)
            # That wait is for the bus, whose transfers no count includes.
            with m.If(starved):
                m.d.sync += cycles.eq(cycles)

        m.submodules.events = events = EventLog()
        m.d.comb += [events.busy.eq(was_busy), events.started.eq(started), events.abort.eq(abort)]
        m.d.comb += [events.pushed.eq(pushed), events.lost.eq(lost)]
        self._connect_events(m, host, events)

        identity = Const(self._core.info.identity, 2 * WORD_BITS)
        readable: dict[regs.Register, Value | int] = {
            regs.MAGIC: regs.MAP_MAGIC,
            regs.VERSION: regs.MAP_VERSION,
            regs.IDENTITY_LOW: identity[:WORD_BITS],
            regs.IDENTITY_HIGH: identity[WORD_BITS:],
            regs.STATUS: status,
            regs.FAULTS: host.faults,
            regs.CYCLES: cycles,
            regs.SCRATCH: tag.shift_left(regs.TAG.offset),
            regs.EVENTS: events.events,
            regs.IRQ_ENABLE: events.enabled,
        }
        if self._core.info.lanes > 1:
            readable[regs.SELECT] = self._connect_lanes(m, host)
        if self._core.info.loads:
            readable |= {
                regs.PROGRAM: host.program_id,
                regs.SEGMENT: host.segment,
                regs.LOAD_ADDRESS: host.load_address,
            }
        m.d.sync += bus.read_data.eq(0)
        with m.If(host.read_valid):
            m.d.sync += bus.read_data.eq(host.read_data)
        with m.Elif(read_register), m.Switch(index):
            for register, value in readable.items():
                with m.Case(register.address):
                    m.d.sync += bus.read_data.eq(value)
        return m

    def _connect_events(self, m: Module, host: CoreInterface, events: EventLog) -> None:
        bus, info = self.bus, self._core.info
        accessed, tried = host.read | host.write, Signal()
        if info.lanes > 1:
            running_bank = Signal()
            with m.If(events.started):
                m.d.sync += running_bank.eq(bus.write_data[regs.RUN_BANK.bits])
            accessed &= host.bank == running_bank
        mapped = regs.register_map(info)
        readable = Cat(self._within(register) for register in mapped).any()
        writable = Cat(self._within(register) for register in mapped if "w" in register.access).any()
        m.d.sync += [
            tried.eq(host.start | accessed),
            events.refuses.eq(host.faults.any()),
            events.wants.eq(host.wants if info.loads else 0),
            events.bad_access.eq(bus.read & ~readable | bus.write & ~writable),
            events.clear.eq(bus.write & self._within(regs.EVENTS)),
            events.set_enabled.eq(bus.write & self._within(regs.IRQ_ENABLE)),
        ]
        m.d.comb += [
            events.blocked.eq(tried & events.busy),
            events.data.eq(bus.write_data),
            self.irq.eq(events.irq),
        ]

    def _connect_lanes(self, m: Module, host: CoreInterface) -> Value:
        """Returns the contents of `SELECT`."""
        bus = self.bus
        write_select, bank = Signal(), Signal()
        m.d.sync += write_select.eq(bus.write & (bus.address == regs.SELECT.address))
        with m.If(write_select):
            m.d.sync += [
                host.lane.eq(bus.write_data[regs.LANE.bits]),
                bank.eq(bus.write_data[regs.BANK.bits]),
            ]
        # One port tells the core both which bank to run on and which to access.
        is_control = bus.address == regs.CONTROL.address
        m.d.sync += host.bank.eq(Mux(is_control, bus.write_data[regs.RUN_BANK.bits], bank))
        return host.lane.shift_left(regs.LANE.offset) | bank.shift_left(regs.BANK.offset)

    def _within(self, register: regs.Register) -> Value:
        return self.bus.address[exact_log2(register.words) :] == register.address // register.words

    def _connect_loader(self, m: Module, host: CoreInterface) -> None:
        bus, write_address = self.bus, Signal()
        # The rest of a burst that a reset has cut must not land in the program.
        address = Signal(len(host.load_address), name="load_address", init=Space.NOWHERE.at())
        m.d.comb += host.load_address.eq(address)
        m.d.sync += [
            write_address.eq(bus.write & (bus.address == regs.LOAD_ADDRESS.address)),
            host.load.eq(bus.write & self._within(regs.LOAD)),
            address.eq(Mux(write_address, bus.write_data, address + host.load)),
        ]

    def _connect_randomness(self, m: Module, host: CoreInterface) -> None:
        bus, random = self.bus, host.random
        in_range = self._within(regs.RANDOM)
        settled = random.ready | ~host.busy
        m.d.comb += random.payload.eq(bus.write_data)
        m.d.sync += random.valid.eq(bus.write & in_range | random.valid & ~settled)
        with m.If(random.valid):
            m.d.sync += bus.done.eq(settled)

    def _connect_queue(self, m: Module, queue: stream.Interface) -> Value:
        """A push is answered when the queue takes it. Returns whether the queue is full."""
        bus = self.bus
        in_queue = self._within(regs.QUEUE)
        m.d.comb += queue.payload.eq(bus.write_data)
        m.d.sync += queue.valid.eq(bus.write & in_queue | queue.valid & ~queue.ready)
        with m.If(queue.valid):
            m.d.sync += bus.done.eq(queue.ready)
        return ~queue.ready
