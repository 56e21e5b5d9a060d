"""The host's slots on the fused datapath: two banks for each lane, in memories apart from the registers."""

from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from amaranth_pairing.arithmetic._words import select_word
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.machines.fused.isa import SLOT_BITS
from amaranth_pairing.compiler.program import FAULT_REGISTER

from ..delay import delayed, registered
from ..interface import WORD_BITS, CoreInterface, CoreSignature
from .registers import block_ram, read_ram

LOAD_CYCLES = 3


def _operand_count(program: Program) -> int:
    return len({slot for entry in program.entries for slot in entry.inputs.values()})


def secret_words(program: Program) -> int:
    """The addresses that the secret operands of one bank span."""
    return len(program.secret_slots) << ceil_log2(program.machine.threads)


def slot_words(program: Program) -> int:
    """The addresses of the larger of the two memories."""
    rows = max(_operand_count(program), program.slots - _operand_count(program))
    return rows << ceil_log2(program.machine.threads) + 1


class HostSlots(wiring.Component):
    """Only the host writes operands and only the core writes results, so neither ever waits for the other.

    Members
    -------
    host : Out(CoreSignature(threads))
        Everything but starting the sequencer.
    busy : In
    load_lane, load_slot, loaded
        An operand of the running bank, `LOAD_CYCLES` later.
    store, store_lane, store_slot, stored : In
        Write a result to the running bank.
    stores_secret : Out
        The host writes a secret operand.
    sweeping, everything : In
        Write 0 to the running bank's secret operands, in the cycles in which the host leaves the other bank
        alone; or to every slot of both banks.
    swept : Out
    """

    host: CoreInterface
    busy: Signal
    load_lane: Signal
    load_slot: Signal
    loaded: Signal
    store: Signal
    store_lane: Signal
    store_slot: Signal
    stored: Signal
    stores_secret: Signal
    sweeping: Signal
    everything: Signal
    swept: Signal

    def __init__(self, program: Program) -> None:
        self._lanes, self._words = program.machine.threads, program.machine.operand_words
        self._program, self._slots, self._operands = program, program.slots, _operand_count(program)
        lane, value = In(range(self._lanes)), self._words * WORD_BITS
        super().__init__(
            {
                "host": Out(CoreSignature(self._lanes)),
                "busy": In(1),
                **{"load_lane": lane, "load_slot": In(SLOT_BITS), "loaded": Out(value)},
                **{"store": In(1), "store_lane": lane, "store_slot": In(SLOT_BITS), "stored": In(value)},
                **{"stores_secret": Out(1), "sweeping": In(1), "everything": In(1), "swept": Out(1)},
            }
        )

    def _sweep(self, m: Module, running: Value, port_is_free: Value) -> tuple[Value, Value]:
        """Whether the wipe writes 0 in this cycle, and the address."""
        program, lane_bits = self._program, len(self.load_lane)
        count, zeroing = Signal(range(slot_words(program) + 1)), Signal()
        m.d.comb += [
            self.swept.eq(count == Mux(self.everything, slot_words(program), secret_words(program))),
            zeroing.eq(self.sweeping & ~self.swept & port_is_free),
        ]
        m.d.sync += count.eq(Mux(self.sweeping, count + zeroing, 0))
        rows = Array(slot - 1 for slot in program.secret_slots)
        return zeroing, Mux(self.everything, count, Cat(count[:lane_bits], running, rows[count[lane_bits:]]))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, lane_bits = self.host, len(self.load_lane)
        running = Signal()
        with m.If(~self.busy):
            m.d.sync += running.eq(host.bank)

        # Slot 0 is a result, and the operands lie between it and the other results.
        def operand_address(lane: Value, bank: Value, slot: Value) -> Value:
            return Cat(lane[:lane_bits], bank, slot - 1)

        def result_address(lane: Value, bank: Value, slot: Value) -> Value:
            return Cat(lane[:lane_bits], bank, Mux(slot == FAULT_REGISTER, 0, slot - self._operands))

        exists = (host.lane < self._lanes) & (host.slot < self._slots) & (host.word < self._words)
        accessible, is_operand = Signal(), Signal()
        is_secret = host.slot.matches(*self._program.secret_slots)
        m.d.comb += [
            host.busy.eq(self.busy),
            accessible.eq(exists & ~(self.busy & (host.bank == running)) & ~self.everything),
            self.stores_secret.eq(host.write & accessible & is_secret),
            is_operand.eq((host.slot != FAULT_REGISTER) & (host.slot <= self._operands)),
        ]

        zeroing, zeroed = self._sweep(m, running, port_is_free=~((host.read | host.write) & accessible))
        addressed = operand_address(host.lane, host.bank, host.slot)
        for_host = registered(m, Mux(zeroing, zeroed, addressed), "host_operand")
        for_core = registered(m, operand_address(self.load_lane, running, self.load_slot), "core_operand")
        written = registered(m, host.write_data, "written", zero=zeroing)
        operand = []
        for word in range(self._words):
            ram = block_ram(m, f"operands{word}", WORD_BITS, max(self._operands, 1) << (lane_bits + 1))
            write = ram.write_port()
            m.d.comb += [write.addr.eq(for_host), write.data.eq(written)]
            m.d.sync += write.en.eq(host.write & accessible & is_operand & (host.word == word) | zeroing)
            m.d.comb += self.loaded.word_select(word, WORD_BITS).eq(read_ram(m, ram, for_core, f"load{word}"))
            operand.append(read_ram(m, ram, for_host, f"operand{word}"))

        ram = block_ram(m, "results", len(self.stored), (self._slots - self._operands) << (lane_bits + 1))
        write = ram.write_port()
        m.d.sync += write.en.eq(self.store | zeroing & self.everything)
        stored_at = result_address(self.store_lane, running, self.store_slot)
        m.d.comb += [
            write.addr.eq(registered(m, Mux(self.everything, zeroed, stored_at), "core_result")),
            write.data.eq(registered(m, self.stored, "storing", zero=self.everything)),
        ]
        asked_for = registered(m, result_address(host.lane, host.bank, host.slot), "host_result")
        result = read_ram(m, ram, asked_for, "result")
        with m.If(self.store & (self.store_slot == FAULT_REGISTER) & (self.store_lane == 0)):
            m.d.sync += host.faults.eq(self.stored)

        word = delayed(m, host.word[: (self._words - 1).bit_length()], LOAD_CYCLES, "read_word")
        words = [
            registered(
                m, select_word(value, WORD_BITS, word), name, zero=~delayed(m, asked, LOAD_CYCLES, name)
            )
            for name, value, asked in (
                ("operand_word", Cat(operand), host.read & accessible & is_operand & ~is_secret),
                ("result_word", result, host.read & accessible & ~is_operand),
            )
        ]
        reads = Signal(LOAD_CYCLES + 2)
        m.d.sync += [reads.eq(Cat(host.read, reads)), host.read_data.eq(words[0] | words[1])]
        m.d.comb += host.read_valid.eq(reads[-1])
        return m
