"""The sequencer, the registers and the units of the wide datapath."""

import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple, cast

from amaranth.hdl import Cat, Const, EnableInserter, Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.arithmetic.interface import UnitComponent, UnitConfig, add_unit
from amaranth_pairing.arithmetic.randomness import RandomUnit
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.isa import Instruction, Opcode, Role, Row
from amaranth_pairing.compiler.machines.wide.machine import WideMachine
from amaranth_pairing.compiler.program import FAULT_REGISTER

from ..delay import delayed, registered
from ..interface import WORD_BITS
from ..sequencer import IssueLines, Sequencer
from .register_file import Port, RegisterFile


def units_to_build(program: Program) -> dict[Role, UnitConfig]:
    """A built-in program gets no further unit that it never uses."""
    machine = cast(WideMachine, program.machine)
    units = {role: cast(UnitConfig, unit) for role, unit in machine.by_role.items()}
    if machine.loadable or len(units) == 2:
        return units
    used = {cast(Instruction, step).opcode.value.role for step in program.code}
    return {role: unit for role, unit in units.items() if role in used | {Role.MULTIPLIER, Role.ADDER}}


class _Result(NamedTuple):
    """A unit's value. The write port's controls come a cycle before it, since each drives a whole word.

    A value that is `due` but not `kept` is written as 0.
    """

    due: Value
    kept: Value
    address: Value
    value: Value


class Engine(wiring.Component):
    """Runs a program with no interlocks. Reset stops it, and drops the results that are on their way.

    The compiler has proved that operands have arrived, that the units are free and that no two results meet
    at a write port. `settings` are the values that loadable units take. One that `hides_results` gives the
    units the fault word during a wipe, and never a register that the wipe leaves.

    Members
    -------
    start, entry, running
        As `start`, `entry` and `busy` of the sequencer, up to the last write.
    paused, empty : In
        A loadable core's sequencer stands still while the units finish; or it is held in reset.
    read_address, fetch, fetched
        Access to the registers while it is not running. `fetched` follows by the machine's `read_cycles`.
    write_address, write_lanes, write_word, zeroing : In
        Write a word to some lanes of a register; or 0 to all of it.
    wiping, flushing : In
        Throughout a wipe; and while the units are to start operations on what it has left.
    faults, writes_faults : Out
        The program writes this fault word.
    random, starved
        Random words. While an instruction lacks them, everything else stands still.
    """

    start: Signal
    entry: Signal
    running: Signal
    paused: Signal
    empty: Signal
    read_address: Signal
    fetch: Signal
    fetched: Signal
    write_address: Signal
    write_lanes: Signal
    write_word: Signal
    zeroing: Signal
    wiping: Signal
    flushing: Signal
    faults: Signal
    writes_faults: Signal
    random: stream.Interface
    starved: Signal

    def __init__(self, program: Program, settings: Mapping[str, Value], *, hides_results: bool) -> None:
        self._hides_results = hides_results
        self._machine = machine = cast(WideMachine, program.machine)
        self._configs, self._settings, words = units_to_build(program), settings, machine.operand_words
        self.draws_randomness = Role.RANDOMNESS in self._configs
        self.sequencer = Sequencer(program, loadable=machine.loadable)
        self.register_file = RegisterFile(
            count=machine.count(Role.ADDER),
            # Lanes are host words, except that the last also has the bits that the host never sees.
            lanes=[WORD_BITS] * (words - 1) + [machine.width - WORD_BITS * (words - 1)],
            depth=program.registers_used
            if machine.forwarding and not machine.loadable
            else machine.registers,
            init=program.initial_registers,
            distributed=machine.forwarding,
            terms=machine.encoding.terms,
        )
        # The multiplier's operands, where they pass through the adder.
        factor_bits = (machine.pre_adder.factor_bound - 1).bit_length() if machine.pre_adder else 0
        self._factors = {name: Signal(factor_bits, name=f"factor_{name}") for name in "ab"}
        self.units: dict[str, UnitComponent] = {}  # once elaborated
        strobes = ("start", "paused", "empty", "fetch", "zeroing", "wiping", "flushing")
        super().__init__(
            {
                **dict.fromkeys(strobes, In(1)),
                **dict.fromkeys(("running", "writes_faults", "starved"), Out(1)),
                **dict.fromkeys(("read_address", "write_address"), In(range(machine.registers))),
                "entry": In(8),
                "fetched": Out(machine.width),
                "write_lanes": In(words),
                "write_word": In(WORD_BITS),
                "faults": Out(WORD_BITS),
                "random": In(stream.Signature(WORD_BITS)),
            }
        )

    def _is(self, issue: IssueLines, opcodes: Iterable[Opcode]) -> Value:
        return issue.valid & ~self.paused & issue.opcode.matches(*(opcode.value.code for opcode in opcodes))

    def _line(self, issue: IssueLines, role: Role, selects: Callable[[Row], object]) -> Value:
        """A control line, decoded from the instruction table."""
        rows = (opcode.value for opcode in self._configs[role].operations)
        return issue.opcode.matches(*(row.code for row in rows if selects(row)))

    def _controls(self, issue: IssueLines, role: Role) -> dict[str, Value]:
        """All that a unit's payload may ask for, beside its operands."""
        line = functools.partial(self._line, issue, role)
        return {
            "a_shift": issue.a_shift,
            "b_shift": issue.b_shift,
            "subtract": line(lambda row: row.subtract),
            "wrap": line(lambda row: row.wrap),
            "take": Cat(line(lambda row: row.take & 1), line(lambda row: row.take & 2)),
            **{f"shift{n}": term.shift for n, term in enumerate(self.sequencer.terms)},
            **{f"minus{n}": term.minus for n, term in enumerate(self.sequencer.terms)},
            **{opcode.name.lower(): self._is(issue, [opcode]) for opcode in self._configs[role].operations},
        }

    def _operands(self, role: Role, port: Port) -> Mapping[str, Value]:
        machine = self._machine
        if role is Role.MULTIPLIER and machine.pre_adder:
            return self._factors
        if machine.operand_cycle(role) < machine.read_cycles:
            return {"a": port.early_a, "b": port.early_b}
        return {"a": port.a, "b": port.b, **{f"term{n}": term.value for n, term in enumerate(port.terms)}}

    def _add_unit(
        self, m: Module, role: Role, name: str, issue: IssueLines, port: Port, starts: Value
    ) -> UnitComponent:
        """`starts` is high in the cycle before the unit gets its operands."""
        config, cycle = self._configs[role], self._machine.operand_cycle(role)
        # The source of randomness goes on gathering while all else waits for it.
        home = self._unstalled if role is Role.RANDOMNESS else m
        cleared = self.wiping if config.reset_clears else None
        unit = self.units[name] = add_unit(
            home, name, config, settings=self._settings, hold=self.starved, reset=cleared
        )
        operands, controls = self._operands(role, port), self._controls(issue, role)
        if role is Role.ADDER and self._machine.pre_adder:
            m.d.comb += [factor.eq(getattr(unit, f"factor_{n}")) for n, factor in self._factors.items()]
        for field, _ in unit.i.payload.shape():
            if field in operands:
                m.d.comb += unit.i.payload[field].eq(operands[field])
            elif len(unit.i.payload[field]):
                is_strobe = field.upper() in Opcode.__members__
                m.d.comb += unit.i.payload[field].eq(
                    delayed(m, controls[field], cycle, f"{name}_{field}", reset=is_strobe)
                )
        flushing = Const(0) if config.reset_clears else self.flushing
        m.d.comb += unit.i.valid.eq(registered(m, starts | flushing, f"{name}_valid", reset=True))
        return unit

    def _add_role(self, m: Module, role: Role, issue: IssueLines, port: Port, number: int) -> _Result:
        """Add the units of one role to port `number`. Copies of a multiplier take products in turn."""
        machine, config, name = self._machine, self._configs[role], f"{role}{number}"
        operand_cycle, due_cycle = machine.operand_cycle(role), machine.write_cycle(role) - 1
        issued = self._is(issue, config.operations)
        starts = delayed(m, issued, operand_cycle - 1, f"{name}_starts", reset=True)

        turn = Signal(1 if role is Role.ADDER else machine.count(role), init=1, name=f"{name}_turn")
        with m.If(starts):
            m.d.sync += turn.eq(turn.rotate_left(1))
        first, *copies = (
            self._add_unit(
                m, role, f"{role}{number + n}", issue, port, starts & turn[n] if len(turn) > 1 else starts
            )
            for n in range(len(turn))
        )
        value = first.o.payload.value
        for copy in copies:
            value = Mux(copy.o.valid, copy.o.payload.value, value)

        if role in (Role.MULTIPLIER, Role.ADDER):
            value = delayed(m, value, machine.delay(role), f"{name}_value")
        elif config.latency:
            value = Mux(first.o.valid, value, 0)
        if role is Role.INVERTER and config.interval > config.latency > 0:
            # It works on one operand for hundreds of cycles, which a flip-flop for each would time dearly.
            address = Signal.like(issue.d, name=f"{name}_address")
            destination = delayed(m, issue.d, operand_cycle - 1, f"{name}_d")
            with m.If(starts):
                m.d.sync += address.eq(destination)
            due = first.o.valid & ~self.wiping
            return _Result(due, due, address, value)

        due = kept = delayed(m, starts, due_cycle - operand_cycle + 1, f"{name}_due", reset=True)
        if Opcode.KEEP in config.operations:
            conditional = delayed(m, port.b_zero, operand_cycle, f"{name}_conditional")
            kept = due & ~delayed(m, conditional & ~port.b_sign, due_cycle - operand_cycle, f"{name}_dropped")
        return _Result(due, kept, delayed(m, issue.d, due_cycle, f"{name}_d"), value)

    def _read(self, m: Module, issue: IssueLines, port: Port, *, for_host: bool) -> None:
        adder, busy = self._configs[Role.ADDER], self.sequencer.busy
        computes = self._is(issue, (opcode for unit in self._configs.values() for opcode in unit.operations))
        m.d.comb += [
            port.a_address.eq(Mux(busy, issue.a, self.read_address) if for_host else issue.a),
            port.b_address.eq(issue.b),
            port.reads_a.eq(computes | self.wiping | self.fetch),
            port.reads_b.eq(computes | self.wiping),
            port.b_zero.eq(self._line(issue, Role.ADDER, lambda row: row.conditional)),
            port.b_complement.eq(self._is(issue, [Opcode.SUB] if adder.complements_b else [])),
        ]
        for read, term in zip(port.terms, self.sequencer.terms, strict=False):
            m.d.comb += [read.address.eq(term.term), read.used.eq(issue.valid & term.used)]
        if self._hides_results:
            with m.If(self.wiping):
                m.d.comb += [port.a_address.eq(FAULT_REGISTER), port.b_address.eq(FAULT_REGISTER)]

    def _write(self, m: Module, port: Port, results: dict[Role, _Result], *, for_host: bool) -> None:
        """Each write port has banks of its own, so each takes part in the wipe."""
        address, words = self.write_address, len(port.write_lanes)
        for result in results.values():
            address = Mux(result.due, result.address, address)
        is_due = Cat(result.due for result in results.values()).any()
        m.d.comb += [
            port.write_address.eq(address),
            port.write_lanes.eq(
                (is_due | self.zeroing).replicate(words) | (self.write_lanes if for_host else 0)
            ),
        ]
        with m.If(registered(m, is_due, "computed", reset=True) & (port.write.address == FAULT_REGISTER)):
            m.d.comb += self.writes_faults.eq(1)
            if not for_host:
                m.d.comb += self.faults.eq(port.write.data)

        # The further units and the host share one register, which is 0 when none of them has a value.
        word = self.write_word if for_host else Const(0, WORD_BITS)
        direct = [role for role in (Role.MULTIPLIER, Role.ADDER) if role in results]
        if further := [result.value for role, result in results.items() if role not in direct]:
            data = registered(m, functools.reduce(operator.or_, further, word.replicate(words)), "other")
        else:
            data = registered(m, word, "host_word").replicate(words)
        # The last multiplexer goes to the value that comes latest.
        for role in direct if self._machine.forwarding else reversed(direct):
            data = Mux(
                registered(m, results[role].kept, f"take_{role}", reset=True), results[role].value, data
            )
        m.d.comb += port.write.data.eq(data)

    def elaborate(self, platform: object) -> Module:
        m, sequencer = Module(), self.sequencer
        self._unstalled = Module() if self.draws_randomness else m
        m.submodules.registers = self.register_file
        m.submodules.sequencer = (
            ResetInserter(self.empty)(EnableInserter(~self.paused)(sequencer))
            if self._machine.loadable
            else sequencer
        )
        storing = registered(m, sequencer.busy, "storing", reset=True) if self._machine.forwarding else 0
        m.d.comb += [
            sequencer.start.eq(self.start),
            sequencer.entry.eq(self.entry),
            self.running.eq(sequencer.busy | storing),
            self.fetched.eq(self.register_file.ports[0].a),
            self.faults.eq(self.register_file.ports[0].write.data),
        ]
        for number, (issue, port) in enumerate(zip(sequencer.issues, self.register_file.ports, strict=True)):
            self._read(m, issue, port, for_host=number == 0)
            roles = [Role.ADDER] if number else self._configs
            results = {role: self._add_role(m, role, issue, port, number) for role in roles}
            self._write(m, port, results, for_host=number == 0)
        if not self.draws_randomness:
            return m
        source = cast(RandomUnit, self.units[f"{Role.RANDOMNESS}0"])
        self._unstalled.submodules.stalled = EnableInserter(~self.starved)(m)
        self._unstalled.d.comb += [
            source.random.payload.eq(self.random.payload),
            source.random.valid.eq(self.random.valid & self.running),
            self.random.ready.eq(source.random.ready & self.running),
            self.starved.eq(source.starved),
        ]
        return self._unstalled
