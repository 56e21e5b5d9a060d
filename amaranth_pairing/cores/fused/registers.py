"""The register file of the fused datapath: twelve read ports and four write ports, from plain block RAM.

Each thread reads a whole register in a cycle, and a block gives 36 bits. So the number of blocks follows from
the threads and the width, and not from the program. Sakamoto's core reads two operands per cycle; reading
twelve is how this one needs about half the cycles.
"""

from collections.abc import Sequence
from typing import NamedTuple, cast

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.arithmetic._words import select_word
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.machines.fused.isa import PORTS, WRITERS
from amaranth_pairing.compiler.machines.fused.machine import ADDRESS_CYCLE, OPERAND_CYCLE, FusedMachine

from ..delay import registered
from .timing import SlotClock

# Four inputs fill a LUT6.
_FAN = 4
# A block RAM's widest word. So few bits beyond a whole number of them cost less in distributed RAM.
_BLOCK_WIDTH, _MOST_SPILLED = 36, 6
_DISTRIBUTED = {"no_rw_check": "1", "ram_style": "distributed"}


class Write(NamedTuple):
    """What a thread's RAM is given."""

    en: Value
    addr: Value
    data: Value


def bits_in_blocks(width: int) -> int:
    """How many of a register's bits are in block RAM."""
    spilled = width % _BLOCK_WIDTH
    return width - spilled if spilled <= _MOST_SPILLED < width else width


def block_ram(m: Module, name: str, width: int, depth: int, init: Sequence[int] = ()) -> memory.Memory:
    """A RAM that gives an undefined value for a word that is being written."""
    attributes = {"no_rw_check": "1", "ram_style": "block"}
    m.submodules[name] = ram = memory.Memory(shape=width, depth=depth, init=init, attrs=attributes)
    return ram


def read_ram(m: Module, ram: memory.Memory, address: Value, name: str) -> Signal:
    """The word, two cycles later. Yosys honours `no_rw_check` only with a register that it merges in."""
    port = ram.read_port(domain="comb")
    m.d.comb += port.addr.eq(address)
    return registered(m, registered(m, Cat(port.data), f"{name}_fetched"), name)


def _choose(m: Module, values: Sequence[Value], index: Value, name: str, zero: Value | None = None) -> Signal:
    return registered(m, select_word(Cat(values), len(values[0]), index), name, zero=zero)


class ThreadRegisters(wiring.Component):
    """Each thread has a RAM with one read port and one write port, and a whole slot in which to use them.

    Its twelve operands are read in consecutive cycles, and each thread is a cycle behind the last, so in any
    cycle the twelve ports want twelve different RAMs. Two levels of multiplexers turn with the slot and
    connect them. Every RAM gets the addresses of the one before it, a cycle later.

    Members
    -------
    ticks, sources, targets, enables : In
        The slot's cycle, and the registers that its bundle reads and writes.
    operands : Out
        Operand k is from cycle `k + OPERAND_CYCLE`.
    results : In
        Result k is from the cycle before the machine's `write_cycles[k]`.
    wiping : In
        From the next cycle, whatever is written is 0.
    zeroing, zeroed : In
        Write this register, in each thread in turn.
    """

    ticks: Signal
    sources: list[Signal]
    targets: list[Signal]
    enables: Signal
    operands: list[Signal]
    results: list[Signal]
    wiping: Signal
    zeroing: Signal
    zeroed: Signal

    def __init__(self, program: Program) -> None:
        self._machine = machine = cast(FusedMachine, program.machine)
        self._depth, self._init = program.registers_used, program.initial_registers
        self.write_ports: list[Write] = []  # a thread's own, once elaborated
        super().__init__(
            {
                "ticks": In(machine.threads),
                "sources": In(range(machine.registers)).array(PORTS),
                "targets": In(range(machine.registers)).array(WRITERS),
                "enables": In(WRITERS),
                "operands": Out(machine.width).array(PORTS),
                "results": In(machine.width).array(WRITERS),
                "wiping": In(1),
                "zeroing": In(1),
                "zeroed": In(range(machine.registers)),
            }
        )

    def _write_bus(self, m: Module, clock: SlotClock, bus: int) -> Signal:
        """The data of every fourth thread. The write cycles let only one of them need it at a time."""
        writers = {(cycle - 1 + bus) % WRITERS: n for n, cycle in enumerate(self._machine.write_cycles)}
        writer = clock.table(lambda now: writers[now % WRITERS], f"bus{bus}_writer")
        return _choose(m, self.results, writer, f"bus{bus}", zero=self.wiping)

    def _thread_ram(self, m: Module, thread: int, write: Write, source: Value) -> Value:
        """The word that it reads, two cycles later."""
        width, cut = self._machine.width, bits_in_blocks(self._machine.width)
        name, low = f"thread{thread}", [value % (1 << cut) for value in self._init]
        rams = {name: (block_ram(m, name, cut, self._depth, low), write.data[:cut])}
        if cut < width:
            high = [value >> cut for value in self._init]
            top = memory.Memory(shape=width - cut, depth=self._depth, init=high, attrs=_DISTRIBUTED)
            m.submodules[f"{name}_top"] = top
            rams[f"{name}_top"] = top, write.data[cut:]
        for ram, data in rams.values():
            port = ram.write_port()
            m.d.comb += [port.en.eq(write.en), port.addr.eq(write.addr), port.data.eq(data)]
        return Cat(read_ram(m, ram, source, f"{name}_word") for name, (ram, _) in rams.items())

    def _gather(self, m: Module, clock: SlotClock, words: list[Value], first: int, column: int) -> Signal:
        """Of every fourth thread's words, the one that the four ports from `first` on will need."""

        def row(now: int) -> int:
            leader = now - (first + OPERAND_CYCLE - 2)
            return (leader - (leader - column) % _FAN) % len(words) // _FAN

        name = f"ports{first}_column{column}"
        return _choose(m, words[column::_FAN], clock.table(row, f"{name}_row"), name)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        machine, clock = self._machine, SlotClock(m, self.ticks)
        source = clock.pick(
            {n + ADDRESS_CYCLE: register for n, register in enumerate(self.sources)}, "source"
        )
        cycles = machine.write_cycles
        target = clock.pick(dict(zip(cycles, self.targets, strict=True)), "target")
        enable = clock.pick({cycle: self.enables[n] for n, cycle in enumerate(cycles)}, "enable")
        target, enable = Mux(self.zeroing, self.zeroed, target), enable | self.zeroing
        buses = [self._write_bus(m, clock, bus) for bus in range(WRITERS)]
        words = []
        for thread in range(machine.threads):
            self.write_ports.append(write := Write(enable, target, buses[thread % WRITERS]))
            words.append(self._thread_ram(m, thread, write, source))
            source, target = (
                registered(m, source, f"source{thread}"),
                registered(m, target, f"target{thread}"),
            )
            enable, earlier = Signal(name=f"enable{thread}"), enable
            m.d.sync += enable.eq(earlier)
        for first in range(0, PORTS, _FAN):
            columns = [self._gather(m, clock, words, first, column) for column in range(_FAN)]
            for port in range(first, first + _FAN):
                cycle = port + OPERAND_CYCLE - 1
                column = clock.table(lambda now, cycle=cycle: (now - cycle) % _FAN, f"port{port}_column")
                m.d.comb += self.operands[port].eq(_choose(m, columns, column, f"port{port}"))
        return m
