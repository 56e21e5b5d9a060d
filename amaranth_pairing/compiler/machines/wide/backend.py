"""Scheduling and emission for the wide datapath, which has no interlocks: each instruction gets its cycle."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

from ...allocate.blocks import Block, allocate, tasks_of
from ...allocate.homes import Layout
from ...backend import InstructionBackend, Stages, Work
from ...bounds import Compute, Variable
from ...isa import MAX_WAIT, Instruction, Opcode, Operand, Role, Term
from ...lower import Lowering
from ...program import Program
from ...schedule import ROUNDS, Task, schedule
from ...trace import Trace
from .flags import BitFlags, SignFlags
from .loops import overlap_passes
from .machine import READ_MARGIN, WideMachine, role_of
from .model import WideExecutor
from .polynomials import Polynomials
from .terms import TermLowering

# Registers in distributed RAM are few. So no operation overtakes one that stands this far before it, or its
# result would hold a register for long.
_REORDER_WINDOW = 24
# Programs for so few registers have short blocks, and a cycle that is saved in one is saved many times.
_SHORT_BLOCK_ROUNDS = 400


def _followed_by(instruction: Instruction, idle: int) -> Iterator[Instruction]:
    yield dataclasses.replace(instruction, wait=min(idle, MAX_WAIT))
    while (idle := idle - MAX_WAIT - 1) >= 0:
        yield Instruction(Opcode.NOP, wait=min(idle, MAX_WAIT))


class WideBackend(InstructionBackend):
    def __init__(self, machine: WideMachine) -> None:
        flags = SignFlags if machine.offers(Opcode.DIFF) else BitFlags
        builder = Polynomials if machine.offers(Opcode.TERM) else flags
        super().__init__(machine.encoding, functools.partial(builder, machine))
        self._machine, self._roles = machine, list(machine.by_role)
        self._timings = [machine.timing(role) for role in self._roles]

    def lowering(self, trace: Trace) -> Lowering:
        return TermLowering(trace, self._machine) if self._machine.term_unit else super().lowering(trace)

    def _role(self, opcode: Opcode) -> Role:
        return role_of(self._machine.unit_for(opcode))

    def copy(self, result: Variable, value: Variable) -> Compute:
        if self._machine.offers(Opcode.DIFF):
            return Compute(Opcode.DIFF, result, value, Variable(1, 0))
        return Compute(Opcode.AND, result, value, value)

    def _tasks(self, ops: list[Compute], layout: Layout[Compute]) -> list[Task]:
        window = _REORDER_WINDOW if self._machine.forwarding else len(ops)
        # What code with randomness hides depends on which values follow each other in a register.
        if any(op.opcode is Opcode.RANDOM for op in ops):
            window = 1
        units = [self._roles.index(self._role(op.opcode)) for op in ops]
        tasks, condition_users = [], []
        for index, (op, task) in enumerate(zip(ops, tasks_of(ops, units, layout), strict=True)):
            after = [*task.after, *([index - window] if index >= window else [])]
            # There is one condition bit, so a test and its selections stay between the tests around them.
            if op.opcode is Opcode.TEST:
                after, condition_users = after + condition_users, [index]
            elif op.opcode is Opcode.SELECT:
                after.append(condition_users[0])
                condition_users.append(index)
            tasks.append(dataclasses.replace(task, after=after))
        return tasks

    def arrange(self, ops: list[Compute], layout: Layout[Compute]) -> Block:
        tasks, timings = self._tasks(ops, layout), self._timings
        times = schedule(tasks, timings, _SHORT_BLOCK_ROUNDS if self._machine.forwarding else ROUNDS)
        issues = sorted(zip(times, ops, strict=True), key=lambda issue: issue[0])
        last_read = {value: time for time, op in issues for value in op.sources}
        lifetimes, length = [], 0
        for time, op, task in zip(times, ops, tasks, strict=True):
            timing = timings[task.unit]
            ready = time + timing.latency
            length = max(length, ready, time + timing.interval)
            if op.result not in layout.homes:
                # During a pause, a result may land before the next instruction is issued.
                taken = time + 1 if self._machine.loadable else ready
                lifetimes.append((taken, last_read.get(op.result, ready) + READ_MARGIN, op.result))
        return Block(issues, length, allocate(lifetimes))

    def arrange_loop(
        self, alone: Block, ops: list[Compute], layout: Layout[Compute], passes: Sequence[int]
    ) -> Stages[Compute, Block] | None:
        # The other units keep state between instructions, or take too long to gain.
        is_arithmetic = all(self._role(op.opcode) in (Role.MULTIPLIER, Role.ADDER) for op in ops)
        if not (ops and is_arithmetic):
            return None
        return overlap_passes(
            self._machine, alone, ops, self._tasks(ops, layout), self._timings, layout, passes
        )

    def idle(self, steps: int) -> list[Instruction]:
        return list(_followed_by(Instruction(Opcode.NOP), steps - 1)) if steps else []

    def emit(
        self, block: Block, operand: Callable[[Variable], Operand], overlap: int
    ) -> tuple[list[Instruction], int]:
        # The last results land during the control instructions that follow.
        end = max(block.length - overlap, *(time + 1 for time, _ in block.issues[-1:]), 0)
        parts: dict[int, list[Instruction]] = {}
        for time, op in block.issues:
            d, a, b = (operand(value) for value in (op.result, op.a, op.b))
            terms = tuple(Term(term[0], operand(term[1])) if term else Term() for term in op.terms)
            instruction = Instruction(op.opcode, d, a, b, op.a_shift, op.b_shift, terms=terms)
            parts.setdefault(time, []).append(instruction)
        code = self.idle(next(iter(parts), end))
        for time, next_time in itertools.pairwise([*parts, end]):
            code += _followed_by(self._together(parts[time]), next_time - time - 1)
        return code, end

    def _together(self, parts: list[Instruction]) -> Instruction:
        """One cycle's operations as one instruction. Additions take the side slots first."""
        sides = self._encoding.sides
        additions = [part for part in parts if self._role(part.opcode) is Role.ADDER]
        others = [part for part in parts if self._role(part.opcode) is not Role.ADDER]
        (main,) = others + additions[sides:] or [Instruction(Opcode.NOP)]
        return dataclasses.replace(main, beside=tuple(additions[:sides]))

    def executor(self, program: Program, slots: dict[int, int], randomness: Iterator[int]) -> WideExecutor:
        slots.update(enumerate(program.constants, program.slots))
        return WideExecutor(self._machine, slots, randomness)

    def _names(self, role: Role) -> list[str]:
        count = self._machine.count(role)
        return [str(role)] if count == 1 else [f"{role} {number + 1}" for number in range(count)]

    @property
    def unit_names(self) -> list[str]:
        return self._names(Role.MULTIPLIER) + self._names(Role.ADDER)

    def work(self, instruction: Instruction, length: int) -> Iterator[Work]:
        for port, part in enumerate(instruction.parts):
            if part.opcode.value.role is not Role.SEQUENCER:
                role = self._role(part.opcode)
                names, timing = self._names(role), self._machine.timing(role)
                units = [names[port]] if role is Role.ADDER else names
                yield Work(units, part.mnemonic, part.text(), timing.interval, timing.latency)
