"""Where the wide datapath's program comes from, and so what it knows of the program's registers."""

from typing import NamedTuple, cast

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.utils import exact_log2

from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.machines.wide.machine import WideMachine

from ..interface import MAX_SLOTS, WORD_BITS, CoreInterface
from ..wipe import WipeControl
from .code_store import CodeStore
from .engine import Engine
from .load_map import OFFSET_BITS, SEGMENT_INSTRUCTIONS, Layout, Space, stride
from .load_plan import LoadPlan


class HostWrite(NamedTuple):
    """Whether the host writes a word in this cycle, the register, and which of its words."""

    valid: Value
    register: Value
    word: Value


class BuiltInProgram:
    def __init__(self, program: Program, host: CoreInterface) -> None:
        self._program, self._host = program, host
        self.slots: Value | int = program.slots
        self.settings: dict[str, Value] = {}

    def is_secret(self, slot: Value) -> Value:
        return slot.matches(*self._program.secret_slots)

    def is_constant(self, register: Value) -> Value:
        return (register >= self.slots) & (register < len(self._program.initial_registers))

    def host_write(self, accessible: Value) -> HostWrite:
        return HostWrite(self._host.write & accessible, self._host.slot, self._host.word)

    def connect(self, m: Module, engine: Engine, wipe: WipeControl) -> None:
        m.d.comb += wipe.starts.eq(engine.start & self._host.entry.matches(*self._program.secret_entries))


class LoadedProgram(BuiltInProgram):
    """After configuration it holds the program of `plan`. What has been loaded outlasts a reset.

    When it reaches a segment that is not in memory, the sequencer stands still and the units finish. The
    machine is `loadable`, so the compiler has made that safe at every instruction.

    It never runs a mixture of programs. A load is open from the 0 that is written for the identity, until a
    reset or a word that the core is too busy to take; and only an open load can set the identity. Any other
    word but those of a wanted segment belongs to a transfer that has lost its start, and unloads the program.
    """

    def __init__(self, plan: LoadPlan, host: CoreInterface) -> None:
        super().__init__(plan.program, host)
        self._plan, self._machine = plan, cast(WideMachine, plan.program.machine)
        self._loading, self._empty = Signal(name="loading"), Signal(name="empty", reset_less=True)

        def kept(shape: int | range, name: str, init: int) -> Signal:
            return Signal(shape, name=name, init=init, reset_less=True)

        slots, constants_end, *secrets = plan.layout_words
        self.slots = self._slot_count = kept(range(MAX_SLOTS + 1), "slot_count", slots)
        self._constants_end = kept(range(self._machine.registers + 1), "constants_end", constants_end)
        self._secrets = [kept(WORD_BITS, f"secrets{n}", word) for n, word in enumerate(secrets)]
        self._setting_words = [
            kept(WORD_BITS, f"settings{n}", word) for n, word in enumerate(plan.setting_words)
        ]
        self.settings = {name: Cat(self._setting_words)[bits] for name, bits in plan.setting_bits.items()}

    def is_secret(self, slot: Value) -> Value:
        return Cat(self._secrets).bit_select(slot, 1)

    def is_constant(self, register: Value) -> Value:
        return ~self._empty & (register >= self._slot_count) & (register < self._constants_end)

    def host_write(self, accessible: Value) -> HostWrite:
        host, word_bits = self._host, exact_log2(stride(self._machine.operand_words * WORD_BITS))
        word, register = host.load_address[:word_bits], host.load_address[word_bits:OFFSET_BITS]
        loads = ~host.busy & (host.load_address[OFFSET_BITS:] == Space.REGISTERS)
        return HostWrite(
            Mux(host.load, loads & (register < self._machine.registers), host.write & accessible),
            Mux(host.load, register, host.slot),
            Mux(host.load, word, host.word),
        )

    def _loads(self, space: Space, offset: int = 0) -> Value:
        return self._loading & (self._host.load_address == space.at(offset))

    def _load(self, m: Module, wipe: WipeControl) -> None:
        """Takes the words that are neither code nor registers, and decides whether there is a program."""
        host, space = self._host, self._host.load_address[OFFSET_BITS:]
        identity, is_open = Signal(WORD_BITS, init=self._plan.identity, reset_less=True), Signal()
        m.d.comb += [host.program_id.eq(identity), self._loading.eq(host.load & (~host.busy | host.wants))]
        loaded = {
            (Space.LAYOUT, Layout.SLOTS): self._slot_count,
            (Space.LAYOUT, Layout.CONSTANTS_END): self._constants_end,
            **{(Space.LAYOUT, Layout.SECRETS + n): word for n, word in enumerate(self._secrets)},
            **{(Space.SETTINGS, n): word for n, word in enumerate(self._setting_words)},
        }
        for address, register in loaded.items():
            with m.If(is_open & self._loads(*address)):
                m.d.sync += register.eq(host.write_data)

        opens = self._loads(Space.PROGRAM) & (host.write_data == 0)
        supplies = host.wants & space.matches(Space.CODE, Space.SEGMENTS)
        with m.If(opens | self._loading & ~is_open & ~supplies):
            m.d.sync += [identity.eq(0), self._empty.eq(1), is_open.eq(opens)]
            # A program that names no secrets has none, and no register after its slots is wiped.
            m.d.sync += [Cat(self._secrets).eq(0), self._constants_end.eq(self._machine.registers)]
            m.d.comb += wipe.cut.eq(1)
        with m.Elif(self._loads(Space.PROGRAM)):
            m.d.sync += [identity.eq(host.write_data), self._empty.eq(0), is_open.eq(0)]
        with m.Elif(host.load & ~self._loading):
            m.d.sync += is_open.eq(0)

    def connect(self, m: Module, engine: Engine, wipe: WipeControl) -> None:
        host, machine, sequencer = self._host, self._machine, engine.sequencer
        m.submodules.store = store = CodeStore(
            width=machine.encoding.width,
            segments=self._plan.capacity,
            words=self._program.words,
            resident=self._plan.resident,
            entries=self._plan.entry_words,
        )
        self._load(m, wipe)
        wiring.connect(m, sequencer.code, store.code)
        # No load can end a pause before the last result has landed.
        draining = sum(machine.timing(role).latency for role in machine.by_role)
        paused_for = Signal(range(draining + 1))
        m.d.sync += paused_for.eq(Mux(host.starved, paused_for + ~host.wants, 0))
        m.d.comb += [
            engine.paused.eq(host.starved),
            engine.empty.eq(self._empty),
            # A host that takes this for another program may put a key in any slot.
            wipe.soils.eq(host.write & ~host.busy),
            wipe.starts.eq(engine.start & store.wipes & ~self._empty),
            host.starved.eq(sequencer.busy & ~store.present),
            host.wants.eq(host.starved & (paused_for == draining)),
            host.segment.eq(sequencer.code.address[exact_log2(SEGMENT_INSTRUCTIONS) :]),
            store.entry.eq(host.entry),
            store.load.eq(self._loading),
            store.load_address.eq(host.load_address),
            store.load_data.eq(host.write_data),
        ]
