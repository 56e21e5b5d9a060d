"""The serial datapath's two engines. Each carries one instruction between the RAM and a unit.

`compiler.machines.serial.machine.Interlocks` is the model of their timing.
"""

from collections.abc import Iterable
from typing import TypeAlias, cast

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.arithmetic.adders.serial import SerialAdder, SerialOperation
from amaranth_pairing.arithmetic.adders.serial_planned import PlannedAdder
from amaranth_pairing.arithmetic.interface import UnitComponent
from amaranth_pairing.arithmetic.multipliers.by_words import StreamedMultiplier
from amaranth_pairing.arithmetic.multipliers.ring.multiplier import RingMultiplier
from amaranth_pairing.compiler.isa import OPCODE_BITS, Opcode
from amaranth_pairing.compiler.machines.serial.machine import (
    ADDER_OPERATIONS,
    READ_CYCLES,
    SerialMachine,
    takes_b,
)

Fields: TypeAlias = "data.View[data.StructLayout]"


def instruction_layout(address_bits: int) -> data.StructLayout:
    return data.StructLayout({"opcode": OPCODE_BITS, **dict.fromkeys("dab", address_bits)})


def is_any_of(opcode: Value, opcodes: Iterable[Opcode]) -> Value:
    return opcode.matches(*(member.value.code for member in opcodes))


def is_binary_sum(opcode: Value) -> Value:
    return is_any_of(opcode, filter(takes_b, ADDER_OPERATIONS))


class _Engine(wiring.Component):
    """
    Members
    -------
    start, instruction : In
        Pulse `start` while not `busy`.
    busy, held : Out
        High up to the cycle of the last write, and the instruction meanwhile.
    continues : Out
        As `busy`, but for that last cycle.
    reads, writes, register, word, write_data : Out
        The access of this cycle.
    read_data : In
        The word that was read `READ_CYCLES` ago.
    """

    start: Signal
    instruction: Fields
    busy: Signal
    continues: Signal
    held: Fields
    reads: Signal
    writes: Signal
    register: Signal
    word: Signal
    write_data: Signal
    read_data: Signal
    modulus: Signal

    def __init__(self, machine: SerialMachine, **members: wiring.Member) -> None:
        self._machine = machine
        width, register_bits = machine.multiplier.word_width, (machine.registers - 1).bit_length()
        super().__init__(
            {
                "start": In(1),
                "instruction": In(instruction_layout(register_bits)),
                "busy": Out(1),
                "continues": Out(1),
                "held": Out(instruction_layout(register_bits)),
                "reads": Out(1),
                "writes": Out(1),
                "register": Out(register_bits),
                "word": Out(range(machine.multiplier.word_count)),
                "write_data": Out(width),
                "read_data": In(width),
                **members,
            }
        )

    def _connect(self, m: Module, unit: UnitComponent) -> Signal:
        """Feed the unit, count the words, and return the signal that marks a number's last word."""
        arriving = Signal(READ_CYCLES)
        m.d.sync += arriving.eq(Cat(self.reads, arriving))
        m.d.comb += [
            unit.i.valid.eq(arriving[-1]),
            unit.i.payload.word.eq(self.read_data),
            self.write_data.eq(unit.o.payload.value),
        ]
        word, last = self._count_words(m, self.reads | self.writes, "word")
        m.d.comb += self.word.eq(word)
        self._hold(m, until=self.writes & last)
        return last

    def _count_words(self, m: Module, moves: Value, name: str) -> tuple[Signal, Signal]:
        """The next word of a number, and whether it is the last."""
        count = self._machine.multiplier.word_count
        word, last = Signal(range(count), name=name), Signal(name=f"{name}_is_last")
        m.d.comb += last.eq(word == count - 1)
        with m.If(moves):
            m.d.sync += word.eq(Mux(last, 0, word + 1))
        return word, last

    def _hold(self, m: Module, *, until: Value) -> None:
        # Loading while idle keeps `start`, which comes late, off these registers.
        held = Signal.like(self.held, reset_less=True)
        m.d.comb += self.held.eq(held)
        with m.If(~self.busy):
            m.d.sync += held.eq(self.instruction)
        m.d.comb += self.continues.eq(self.busy & ~until)
        m.d.sync += self.busy.eq(self.start | self.continues)


class ProductEngine(_Engine):
    """It never waits for the port. `modulus` is for a multiplier that takes one at run time."""

    takes_port: Signal

    def __init__(self, machine: SerialMachine) -> None:
        super().__init__(machine, takes_port=Out(1), modulus=In(machine.modulus.bit_length()))

    def elaborate(self, platform: object) -> Module:
        raise NotImplementedError


class _StreamEngine(ProductEngine):
    """Reads all of `b`, then each word of `a` just as it is needed."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = cast(StreamedMultiplier, self._machine.multiplier)
        m.submodules.array = array = config.create_word_serial()
        last = self._connect(m, array)
        reading_b, reading_a = Signal(), Signal()
        bit = Signal(range(config.a_stride))
        if config.settings:
            m.d.comb += array.setting("modulus").eq(self.modulus)
        m.d.comb += [
            array.o.ready.eq(1),
            self.writes.eq(array.o.valid),
            self.takes_port.eq(self.reads | self.writes),
            self.register.eq(Mux(reading_b, self.held.b, Mux(reading_a, self.held.a, self.held.d))),
        ]
        m.d.sync += bit.eq(Mux(reading_a, bit + 1, 0))
        next_is_due = bit.all() if config.a_stride > 1 else ~last
        m.d.sync += self.reads.eq(self.start | reading_b | reading_a & next_is_due)
        with m.If(self.start):
            m.d.sync += reading_b.eq(1)
        with m.If(self.reads & last):
            m.d.sync += [reading_b.eq(0), reading_a.eq(reading_b)]
        return m


class _RingEngine(ProductEngine):
    """Reads each word when the ring asks for it."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ring = ring = cast(RingMultiplier, self._machine.multiplier).create_ring(READ_CYCLES)
        a_word, _ = self._count_words(m, ring.wants_a, "a_word")
        # The result begins after the end of `b`.
        other_word, last = self._count_words(m, ring.wants_b | ring.gives, "other_word")
        self._hold(m, until=ring.gives & last)
        m.d.comb += [
            ring.start.eq(self.start),
            ring.word.eq(self.read_data),
            self.reads.eq(ring.wants_a | ring.wants_b),
            self.writes.eq(ring.gives),
            self.takes_port.eq(ring.takes_port),
            self.register.eq(Mux(ring.wants_a, self.held.a, Mux(ring.wants_b, self.held.b, self.held.d))),
            self.word.eq(Mux(ring.wants_a, a_word, other_word)),
            self.write_data.eq(ring.result),
        ]
        return m


def product_engine(machine: SerialMachine) -> ProductEngine:
    return (_RingEngine if isinstance(machine.multiplier, RingMultiplier) else _StreamEngine)(machine)


class SumEngine(_Engine):
    """Reads `a`, then `b` if there is one, and writes the result, in the cycles that are `granted`.

    If the adder is loadable, it keeps the `modulus`, which a reset leaves alone. With `block_ram`, the adder
    keeps its words there.
    """

    granted: Signal

    def __init__(self, machine: SerialMachine, *, block_ram: bool) -> None:
        self._config, self._block_ram = cast(SerialAdder, machine.adder), block_ram
        super().__init__(machine, granted=In(1), modulus=Out(machine.modulus.bit_length()))

    def _decode(self, m: Module, operation: Value, domain: str) -> None:
        with m.Switch(self.held.opcode):
            for opcode, name in ADDER_OPERATIONS.items():
                with m.Case(opcode.value.code):
                    m.d[domain] += operation.eq(SerialOperation[name])

    def _planned_adder(self, m: Module) -> UnitComponent:
        adder = PlannedAdder(self._config, block_ram=self._block_ram)
        self._decode(m, adder.operation, "comb")
        m.d.sync += adder.start.eq(self.start)
        return adder

    def _loadable_adder(self, m: Module) -> UnitComponent:
        adder = self._config.create_in_block_ram() if self._block_ram else self._config.create()
        # The first word is `READ_CYCLES` away, so there is time to decode through a register.
        self._decode(m, adder.i.payload.operation, "sync")

        width = len(self.read_data)
        words = Signal(self._config.word_count * width, reset_less=True)
        m.d.comb += self.modulus.eq(words)
        loading = is_any_of(self.held.opcode, [Opcode.MODULUS])
        m.d.comb += adder.load_modulus.eq(loading) if self._block_ram else adder.setting("modulus").eq(words)
        with m.If(adder.i.valid & loading):
            m.d.sync += words.eq(Cat(words[width:], self.read_data))
        return adder

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.adder = adder = (self._loadable_adder if self._config.loadable else self._planned_adder)(
            m
        )
        last = self._connect(m, adder)
        reading_a, reading_b = Signal(), Signal()
        m.d.comb += [
            adder.o.ready.eq(self.granted),
            self.reads.eq((reading_a | reading_b) & self.granted),
            self.writes.eq(adder.o.valid & self.granted),
            self.register.eq(Mux(reading_a, self.held.a, Mux(reading_b, self.held.b, self.held.d))),
        ]
        with m.If(self.start):
            m.d.sync += reading_a.eq(1)
        with m.If(self.reads & last):
            m.d.sync += [reading_a.eq(0), reading_b.eq(reading_a & is_binary_sum(self.held.opcode))]
        return m
