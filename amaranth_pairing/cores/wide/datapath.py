"""The wide datapath behind the host interface: who may read what, the abort, and the wipe."""

from typing import cast

from amaranth.hdl import Array, Cat, Const, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import wiring

from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.isa import Role
from amaranth_pairing.compiler.machines.wide.machine import WideMachine
from amaranth_pairing.compiler.program import FAULT_REGISTER

from ..delay import delayed, registered
from ..interface import WORD_BITS, CoreComponent, CoreSignature
from ..wipe import WipeControl, WipePlan
from .engine import Engine, units_to_build
from .load_plan import LoadPlan
from .sources import BuiltInProgram, LoadedProgram


def abort_bit(program: Program) -> int:
    """The fault bit that an abort sets, on a core that holds secrets."""
    return max(len(entry.faults) for entry in program.entries)


def wipe_plan(program: Program, holds_secrets: bool) -> WipePlan | None:
    """A core that loads its program must be ready for any secrets, in any register."""
    machine = cast(WideMachine, program.machine)
    if not (machine.loadable or holds_secrets or program.secret_slots):
        return None
    flushed = [
        machine.timing(role) for role, unit in units_to_build(program).items() if not unit.reset_clears
    ]
    interval = max(timing.interval for timing in flushed)
    # The last zero takes two cycles to the RAM, and must reach the units in time for two operations.
    flush = 2 + max(machine.read_cycles, machine.operand_cycle(Role.MULTIPLIER)) + 3 * interval
    settle = max(timing.latency for timing in flushed) + interval
    return WipePlan(machine.registers if machine.loadable else program.registers_used, flush, settle)


class WideDatapath(CoreComponent):
    """Runs a program that was compiled for a `WideMachine`. The host uses the first port while it is idle.

    One that `holds_secrets` leaves nothing of any run behind but its results, and has a port to abort it.
    With a `load_plan` the host can replace the modulus, the constants and the microcode.
    """

    def __init__(self, program: Program, *, holds_secrets: bool, load_plan: LoadPlan | None) -> None:
        self._program, self._machine = program, cast(WideMachine, program.machine)
        self._holds_secrets = holds_secrets
        draws = Role.RANDOMNESS in units_to_build(program)
        signature = CoreSignature(secrets=holds_secrets, random=draws, loads=load_plan is not None)
        super().__init__({"host": wiring.Out(signature)})
        self._source = (
            LoadedProgram(load_plan, self.host) if load_plan else BuiltInProgram(program, self.host)
        )
        self.engine = Engine(program, self._source.settings, hides_results=holds_secrets)

    def _sweep(self, m: Module, wipe: WipeControl) -> Value:
        """Write 0 to all but the constants, and what a finished run leaves. Returns the register."""
        source = self._source
        if self._holds_secrets:
            results = {slot for entry in self._program.entries for slot in entry.outputs.values()}
            is_left = wipe.step.matches(FAULT_REGISTER, *sorted(results))
        else:
            is_left = (wipe.step < source.slots) & ~source.is_secret(wipe.step)
        stays = source.is_constant(wipe.step) | ~wipe.everything & is_left
        m.d.sync += self.engine.zeroing.eq(wipe.sweeping & ~stays)
        m.d.comb += [self.engine.wiping.eq(wipe.wiping), self.engine.flushing.eq(wipe.flushing)]
        return registered(m, wipe.step[: len(self.engine.write_address)], "zeroed")

    def _serve_reads(self, m: Module, accessible: Value) -> None:
        host, engine, cycles, words = (
            self.host,
            self.engine,
            self._machine.read_cycles,
            self._machine.operand_words,
        )
        # From distributed RAM, a secret is not even fetched.
        m.d.comb += [
            engine.read_address.eq(host.slot),
            engine.fetch.eq(host.read & accessible & ~self._source.is_secret(host.slot)),
        ]
        index = delayed(m, host.word[: (words - 1).bit_length()], cycles, "read_word")
        word = Value.cast(Array(engine.fetched.word_select(n, WORD_BITS) for n in range(words))[index])
        if self._holds_secrets:
            # An abort wipes the register of the fault word too.
            is_fault_word = delayed(
                m, (host.slot == FAULT_REGISTER) & (host.word == 0), cycles, "reads_faults"
            )
            word |= (is_fault_word & host.faults[abort_bit(self._program)]) << abort_bit(self._program)
        m.d.sync += host.read_data.eq(
            Mux(delayed(m, engine.fetch, cycles, "read_allowed", reset=True), word, 0)
        )
        m.d.comb += host.read_valid.eq(delayed(m, host.read, cycles + 1, "read", reset=True))

    def _allow_abort(self, m: Module, wipe: WipeControl) -> Value:
        """An abort resets the engine, and wipes as a reset does. Returns the cycle of that reset."""
        host = self.host
        stopping = registered(m, host.abort, "stopping", reset=True)
        is_entry = host.entry < len(self._program.entries)
        m.d.comb += [wipe.starts.eq(self.engine.start & is_entry), wipe.soils.eq(host.write | host.abort)]
        with m.If(host.abort | stopping):
            m.d.sync += host.faults.eq(1 << abort_bit(self._program))
        return stopping

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, engine, source, words = self.host, self.engine, self._source, self._machine.operand_words
        wipe = WipeControl(wipe_plan(self._program, self._holds_secrets))
        source.connect(m, engine, wipe)
        with m.If(engine.writes_faults):
            fault_bits = WORD_BITS if self._machine.loadable else abort_bit(self._program)
            m.d.sync += host.faults.eq(engine.faults[:fault_bits])
        stopping = self._allow_abort(m, wipe) if self._holds_secrets else Const(0)
        for name, part in (("engine", engine), ("wipe", wipe)):
            m.submodules[name] = ResetInserter(stopping)(part) if self._holds_secrets else part
        if engine.draws_randomness:
            wiring.connect(m, wiring.flipped(host.random), engine.random)
            m.d.comb += host.starved.eq(engine.starved)

        accessible, zeroed = Signal(), self._sweep(m, wipe)
        write = source.host_write(accessible)
        m.d.comb += [
            host.busy.eq(engine.running | wipe.busy | stopping),
            accessible.eq(~host.busy & (host.slot < source.slots) & (host.word < words)),
            engine.start.eq(host.start & ~host.busy),
            engine.entry.eq(host.entry),
            engine.write_address.eq(Mux(engine.zeroing, zeroed, write.register)),
            engine.write_lanes.eq(Cat(write.valid & (write.word == n) for n in range(words))),
            engine.write_word.eq(Mux(write.valid, host.write_data, 0)),
            wipe.running.eq(engine.running),
            wipe.stores.eq(host.write & accessible & source.is_secret(host.slot)),
        ]
        self._serve_reads(m, accessible)
        return m
