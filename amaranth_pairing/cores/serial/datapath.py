"""The serial datapath: a multiplier and an adder on one single-port RAM, with interlocks.

The multiplier needs the RAM only to fetch `b`, to fetch a word of `a` now and then, and to store its result.
The adder has the RAM in all other cycles, so additions run beside a product. Instructions issue in order, and
an interlock holds one back while it touches the product's destination or overwrites its `a`. The interlocks
compare addresses and see no data. The compiler orders the instructions so that nearly every addition is
hidden, and makes routines of code that it would inline for other datapaths.

The adder keeps its words in flip-flops, or on an iCE40 in block RAM if the microcode leaves four of an UP5K's
30 blocks. With the ring multiplier the modulus is built in, and the adder works out its control a cycle
ahead. The RAM's port is then the limit. So wherever a product is shorter than the RAM accesses of six
additions, the compiler chooses formulas with more products and fewer additions.
"""

import math
from typing import cast

from amaranth.build import Platform
from amaranth.hdl import Array, Cat, Const, Fragment, Module, Mux, Signal, Value
from amaranth.lib import fifo
from amaranth.lib.wiring import Out
from amaranth.utils import ceil_log2, exact_log2

from amaranth_pairing.arithmetic.adders.serial import SerialAdder
from amaranth_pairing.arithmetic.multipliers.by_words import MultiplierByWords
from amaranth_pairing.arithmetic.ram_guards import with_whole_blocks
from amaranth_pairing.compiler.isa import OPCODE_BITS, Instruction, Opcode
from amaranth_pairing.compiler.machines.serial.machine import ADDER_OPERATIONS, READ_CYCLES, SerialMachine
from amaranth_pairing.compiler.program import FAULT_REGISTER, Program

from ..interface import MAX_SLOTS, WORD_BITS, CoreComponent, CoreSignature
from ..sequencer import Sequencer
from ..wipe import WipeControl, WipePlan
from .engines import (
    Fields,
    ProductEngine,
    SumEngine,
    instruction_layout,
    is_any_of,
    is_binary_sum,
    product_engine,
)
from .ram import WordRam

# An UP5K has 30 block RAMs, of 256 words of 16 bits, and the serial link takes one.
_UP5K_FREE_RAMS = 29
# A wipe's instructions are pushed this far apart, so that the shortest queue has room.
_PUSH_CYCLES = 4


def _flush(machine: SerialMachine) -> list[Opcode]:
    """These pass through every register of the two units, and leave 0 in their destination.

    A multiplier that takes whole operands may keep part of one product until the next is done.
    """
    return [Opcode.MUL] * (1 + isinstance(machine.multiplier, MultiplierByWords)) + [Opcode.BELOW]


def _constant_rams(program: Program) -> int:
    multiplier = cast(SerialMachine, program.machine).multiplier
    words = 1 << ceil_log2(len(program.constants)) + ceil_log2(multiplier.word_count)
    return math.ceil(words / 256) * (multiplier.word_width // 16)


def overflows_up5k(program: Program) -> bool:
    """Whether the microcode and the constants are too much for its block RAMs, even in their best shape."""
    microcode = math.ceil(math.ceil(len(program.words) / 256) * program.machine.encoding.width / 16)
    return microcode + _constant_rams(program) > _UP5K_FREE_RAMS


def _ice40_rams(program: Program) -> int:
    """The block RAMs of the microcode, the constants, and an adder that keeps its words there."""
    machine = cast(SerialMachine, program.machine)
    multiplier, adder_numbers = machine.multiplier, 1 + cast(SerialAdder, machine.adder).loadable
    # Yosys builds the microcode from blocks of 512 words of 8 bits.
    microcode = math.ceil(math.ceil(len(program.words) / 512) * program.machine.encoding.width / 8)
    return microcode + _constant_rams(program) + adder_numbers * (multiplier.word_width // 16)


def wipe_plan(program: Program) -> WipePlan:
    """Every word that the program or the queue can reach, and then a product and a sum of zeros."""
    registers = max(program.registers_used, MAX_SLOTS)
    machine = cast(SerialMachine, program.machine)
    pace = machine.pace()
    for opcode in _flush(machine):
        pace(Instruction(opcode), 0)
    sweep = registers << ceil_log2(machine.multiplier.word_count)
    return WipePlan(sweep, flush=len(_flush(machine)) * _PUSH_CYCLES, settle=pace.finished)


class SerialDatapath(CoreComponent):
    """Runs a program that was compiled for a `SerialMachine`, and instructions from the host's queue.

    The slots of secret operands are also registers of the queue. They are the queue's, and readable, from a
    push until a start or a reset. At any other time a word that is written there is a secret, and the queue
    drops what is pushed until that is wiped.

    With a `queue_depth` of 0 the host has no queue.
    """

    def __init__(self, program: Program, *, queue_depth: int, ice40: bool = False) -> None:
        self._program, self._queue_depth, self._ice40 = program, queue_depth, ice40
        self._machine = machine = cast(SerialMachine, program.machine)
        self.ram = WordRam(
            registers=machine.registers,
            word_count=machine.multiplier.word_count,
            word_width=machine.multiplier.word_width,
            first_constant=program.slots,
            constants=program.constants,
            spram=ice40,
        )
        self._wipe = WipeControl(wipe_plan(program))
        self._queue_in_use = Signal(name="queue_in_use")
        super().__init__({"host": Out(CoreSignature(queue=queue_depth > 0))})

    def elaborate(self, platform: Platform | None) -> Module | Fragment:
        m = Module()
        host, ram, wipe = self.host, self.ram, self._wipe
        m.submodules.ram, m.submodules.wipe = ram, wipe
        m.submodules.sequencer = sequencer = Sequencer(self._program, stalls=True)
        m.submodules.product = product = product_engine(self._machine)
        adder_in_ram = self._ice40 and _ice40_rams(self._program) <= _UP5K_FREE_RAMS
        m.submodules.sum = total = SumEngine(self._machine, block_ram=adder_in_ram)
        queue = self._add_queue(m, ignored=sequencer.busy | sequencer.start | wipe.busy | wipe.has_operand)
        with m.If(sequencer.start):
            m.d.sync += self._queue_in_use.eq(0)
        m.d.comb += [
            host.busy.eq(sequencer.busy | queue.r_rdy | product.busy | total.busy | wipe.busy),
            sequencer.start.eq(host.start & ~host.busy),
            sequencer.entry.eq(host.entry),
            wipe.starts.eq(sequencer.start & host.entry.matches(*self._program.secret_entries)),
            wipe.running.eq(sequencer.busy),
            product.modulus.eq(total.modulus),
            ram.see_constants.eq(sequencer.busy),
        ]

        (issue,), queued = sequencer.issues, instruction_layout(exact_log2(MAX_SLOTS))(queue.r_data)
        instruction = Signal(instruction_layout(len(issue.d)))
        for name in ("opcode", *"dab"):
            m.d.comb += instruction[name].eq(Mux(sequencer.busy, getattr(issue, name), queued[name]))
        ready = Signal(init=1)
        offered = issue.valid | queue.r_rdy
        issued = ready & offered
        may_overlap = self._compare(m, instruction, product.held, waits=offered & ~ready)
        # Much of the sequencer hangs on this, so it is worked out a cycle ahead.
        starts = product.start | total.start
        m.d.sync += ready.eq(~starts & ~total.continues & (~product.continues | may_overlap))
        m.d.comb += [
            sequencer.ready.eq(ready),
            queue.r_en.eq(ready),
            product.start.eq(issued & is_any_of(instruction.opcode, [Opcode.MUL])),
            total.start.eq(issued & is_any_of(instruction.opcode, ADDER_OPERATIONS)),
        ]
        for engine in (product, total):
            m.d.comb += [engine.instruction.eq(instruction), engine.read_data.eq(ram.read_data)]
        self._share_port(m, product, total)

        faults = max(len(entry.faults) for entry in self._program.entries)
        with m.If(sequencer.busy & total.writes & (total.held.d == FAULT_REGISTER) & (total.word == 0)):
            m.d.sync += host.faults.eq(total.write_data[:faults])
        # Here and not only in our flow, so that it holds in the user's own build too.
        return with_whole_blocks(m, platform) if self._ice40 else m

    def _compare(self, m: Module, instruction: Fields, product: Fields, *, waits: Value) -> Value:
        """Whether the waiting instruction may start beside the product, in the next cycle.

        The cycles that this takes cost little, as a product begins by taking the port.
        """
        for _ in range(self._machine.compare_cycles - 2):
            resolved, has_waited = Signal.like(instruction, reset_less=True), Signal()
            m.d.sync += [resolved.eq(instruction), has_waited.eq(waits)]
            instruction, waits = resolved, waits & has_waited
        return waits & _runs_beside(instruction, product)

    def _add_queue(self, m: Module, *, ignored: Value) -> fifo.SyncFIFO:
        layout, wipe = instruction_layout(exact_log2(MAX_SLOTS)), self._wipe
        # A core without a queue for the host keeps one for the wipe's second and third instructions.
        m.submodules.queue = queue = fifo.SyncFIFO(width=layout.size, depth=self._queue_depth or 2)
        if self._queue_depth:
            stream = self.host.queue
            pushed = stream.payload
            m.d.comb += [
                wipe.soils.eq(stream.valid & ~ignored & (pushed.operation[OPCODE_BITS:] == 0)),
                queue.w_data.eq(Cat(pushed.operation[:OPCODE_BITS], pushed.d, pushed.a, pushed.b)),
                queue.w_en.eq(wipe.soils),
                stream.ready.eq(queue.w_rdy),
            ]
        with m.If(wipe.soils):
            m.d.sync += self._queue_in_use.eq(1)

        # Every wipe has cleared this register. Without secret slots, there is only the wipe of everything.
        zero = Const(min(self._program.secret_slots, default=0), exact_log2(MAX_SLOTS))
        with m.If(wipe.flushing):
            turn = wipe.step[exact_log2(_PUSH_CYCLES) :]
            codes = Array(Const(opcode.value.code, OPCODE_BITS) for opcode in _flush(self._machine))
            m.d.comb += queue.w_data.eq(Cat(codes[turn[: ceil_log2(len(codes))]], zero, zero, zero))
            m.d.comb += queue.w_en.eq(wipe.step % _PUSH_CYCLES == 0)
        return queue

    def _sweep(self, m: Module) -> tuple[Value, Value, Value]:
        """Whether the wipe writes 0 in this cycle, the register, and which of its words."""
        program, wipe, word_bits = self._program, self._wipe, len(self.ram.word)
        register = wipe.step[word_bits:]
        stays = ~wipe.everything & (register < program.slots) & ~register.matches(*program.secret_slots)
        zeroing, zeroed = Signal(), Signal(len(wipe.step), reset_less=True)
        m.d.sync += [zeroing.eq(wipe.sweeping & ~stays), zeroed.eq(wipe.step)]
        return zeroing, zeroed[word_bits:], zeroed[:word_bits]

    def _share_port(self, m: Module, product: ProductEngine, total: SumEngine) -> None:
        """The multiplier comes first, then the adder. Otherwise the wipe or the host has the port."""
        host, ram = self.host, self.ram
        lanes = len(ram.write_lanes)
        lane, word = host.word[: exact_log2(lanes)], host.word[exact_log2(lanes) :]
        zeroing, zeroed_register, zeroed_word = self._sweep(m)
        register, word = Mux(zeroing, zeroed_register, host.slot), Mux(zeroing, zeroed_word, word)
        accessible, is_secret, host_word = Signal(), Signal(), Signal(WORD_BITS)
        m.d.comb += [
            is_secret.eq(host.slot.matches(*self._program.secret_slots) & ~self._queue_in_use),
            self._wipe.stores.eq(host.write & accessible & is_secret),
            host_word.eq(Mux(zeroing, 0, host.write_data)),
            accessible.eq(~host.busy & (host.word < self._machine.operand_words)),
            total.granted.eq(~product.takes_port),
            ram.register.eq(Mux(total.granted, Mux(total.busy, total.register, register), product.register)),
            ram.word.eq(Mux(total.granted, Mux(total.busy, total.word, word), product.word)),
            ram.write_data.eq(
                Mux(
                    product.writes,
                    product.write_data,
                    Mux(total.busy, total.write_data, host_word.replicate(lanes)),
                )
            ),
        ]
        for n in range(lanes):
            from_host = host.write & accessible & (lane == n)
            m.d.comb += ram.write_lanes[n].eq(product.writes | total.writes | zeroing | from_host)

        reading, allowed, read_lane = Signal(READ_CYCLES), Signal(READ_CYCLES), Signal.like(lane)
        readable = accessible & ~is_secret
        m.d.sync += [reading.eq(Cat(host.read, reading)), allowed.eq(Cat(host.read & readable, allowed))]
        with m.If(host.read):
            m.d.sync += read_lane.eq(lane)
        m.d.comb += [
            host.read_valid.eq(reading[-1]),
            host.read_data.eq(Mux(allowed[-1], ram.read_data.word_select(read_lane, WORD_BITS), 0)),
        ]


def _runs_beside(instruction: Fields, product: Fields) -> Value:
    """Whether an instruction may start while a product is under way."""
    collides = (
        (instruction.d == product.d)
        | (instruction.d == product.a)
        | (instruction.a == product.d)
        | (instruction.b == product.d) & is_binary_sum(instruction.opcode)
    )
    return (
        is_any_of(instruction.opcode, (op for op in ADDER_OPERATIONS if op is not Opcode.MODULUS)) & ~collides
    )
