"""The wide datapath's instruction-level model. It refuses microcode that breaks the machine's timing."""

from collections import deque
from collections.abc import Iterator

from amaranth_pairing.errors import InputError

from ...backend import Write
from ...isa import Instruction, Opcode, Operand, Role
from ...program import Issue
from ...units import RunState, Unit
from .machine import READ_MARGIN, WideMachine, role_of


def _operands(part: Instruction) -> list[Operand | None]:
    """None for a term that is not used."""
    return [part.a, part.b, *(term.operand if term.factor else None for term in part.terms)]


class WideExecutor:
    def __init__(self, machine: WideMachine, registers: dict[int, int], randomness: Iterator[int]) -> None:
        self._machine, self._registers, self._state = machine, registers, RunState(randomness)
        self._timings = {role: machine.timing(role) for role in machine.by_role}
        self._free_at: dict[tuple[Role, int], deque[int]] = {}
        self._in_flight: dict[int, dict[int, Write]] = {}  # by cycle and write port
        self._writes: list[Write] = []
        self._now = 0

    def execute(self, issue: Issue[Instruction]) -> None:
        while self._now < issue.step:
            self._now += 1
            for write in self._in_flight.pop(self._now, {}).values():
                self._registers[write.register] = write.value
                self._writes.append(write)
        soon = (self._in_flight.get(self._now + ahead, {}) for ahead in range(1, READ_MARGIN))
        landing_soon = {write.register for writes in soon for write in writes.values()}
        for port, part in enumerate(issue.instruction.parts):
            if part.opcode.value.role is not Role.SEQUENCER:
                if any(issue.register(operand) in landing_soon for operand in _operands(part) if operand):
                    raise InputError("it reads a register as it is being written")
                self._start(issue, part, port)

    def _start(self, issue: Issue[Instruction], part: Instruction, port: int) -> None:
        unit = self._machine.unit_for(part.opcode)
        role = role_of(unit)
        timing, now = self._timings[role], self._now
        copies = self._free_at.setdefault((role, port), deque([0] * timing.copies, maxlen=timing.copies))
        landing = self._in_flight.setdefault(now + timing.latency, {})
        if now < copies[0] or port in landing:
            raise InputError(f"the {role} or the write port is not free")
        values = [issue.read(operand, self._registers) if operand else 0 for operand in _operands(part)]
        value = self._result(unit, part, values)
        copies.append(now + timing.interval)
        landing[port] = Write(now + timing.latency, issue.register(part.d), value, issue.address, part)

    def _result(self, unit: Unit, part: Instruction, values: list[int]) -> int:
        term_unit, pre_adder = self._machine.term_unit, self._machine.pre_adder
        if term_unit and role_of(unit) is Role.ADDER:
            return term_unit.total(part, values)
        a, b = pre_adder.factors(part, values) if pre_adder and part.opcode is Opcode.MUL else values[:2]
        return unit.execute(part, a, b, self._state)

    def finish(self) -> list[Write]:
        if self._in_flight:
            raise InputError("the entry point ends while results are still on their way")
        return self._writes
