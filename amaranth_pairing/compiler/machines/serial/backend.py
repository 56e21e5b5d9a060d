"""The back end for the serial datapath. Elements are below twice the modulus, and a flag is 0 or 1."""

import dataclasses
import functools
from collections.abc import Callable, Iterator

from amaranth_pairing.errors import InputError

from ...allocate.blocks import Block, allocate, tasks_of
from ...allocate.homes import Layout
from ...backend import InstructionBackend, Work, Write
from ...bounds import Builder, Compute, Variable, bound_of
from ...isa import Instruction, Opcode, Operand, Role
from ...program import Issue, Program
from ...schedule import Timing, schedule
from .machine import SerialMachine


class SerialBuilder(Builder):
    def __init__(self, machine: SerialMachine) -> None:
        super().__init__(machine, machine.adder.operand_bound)

    def _unary(self, opcode: Opcode, value: Variable, bound: int) -> Variable:
        return self._emit(opcode, value, value, bound)

    def begin_entry_point(self) -> None:
        # The queue may have loaded another modulus.
        modulus = self.machine.modulus
        self._unary(Opcode.MODULUS, self.constant(modulus), modulus + 1)

    def below(self, value: Variable, limit: int) -> Variable:
        bound_of(value)
        return self._emit(Opcode.BELOW, value, self.constant(limit), None)

    def keep(self, value: Variable, flag: Variable) -> Variable:
        return self._emit(Opcode.PICK, flag, value, value.bound)

    def keep_below(self, value: Variable, limit: int) -> Variable:
        return self._emit(Opcode.PICK, self.below(value, limit), value, limit)

    def invert(self, flag: Variable) -> Variable:
        return self._emit(Opcode.BELOW, flag, self.constant(1), None)

    def pack_flags(self, flags: list[Variable]) -> Variable:
        if 1 << len(flags) > self.element_bound:
            raise InputError(f"{len(flags)} faults do not fit a number below twice the modulus")
        word = flags[-1] if flags else self.constant(0)
        for bits, flag in enumerate(reversed(flags[:-1]), start=2):
            word = self._emit(Opcode.ADD, self._unary(Opcode.DOUBLE, word, 1 << bits), flag, 1 << bits)
        return word

    def reduce(self, value: Variable, limit: int) -> Variable:
        modulus = self.machine.modulus
        if bound_of(value) <= limit:
            return value
        if bound_of(value) > 2 * modulus or limit < modulus:
            raise InputError(f"the adder cannot reduce a value below {value.bound} to one below {limit}")
        return self._unary(Opcode.REDUCE, value, modulus)

    def combine(self, i: int, a: Variable, j: int, b: Variable) -> Variable:
        a, b = (self.reduce(value, self.element_bound) for value in (a, b))
        opcode = Opcode.SUB if j < 0 else Opcode.DOUBLE if a is b else Opcode.ADD
        return self._emit(opcode, a, b, self.element_bound)


def _sums_beside_a_product(machine: SerialMachine) -> int:
    pace, elsewhere = machine.pace(), Operand(offset=1)
    pace(Instruction(Opcode.MUL), 0)
    product_done, count = pace.finished, -1
    while count < 0 or pace.finished <= product_done:
        pace(Instruction(Opcode.ADD, elsewhere, elsewhere, elsewhere), 1)
        count += 1
    return count


class _Executor:
    """The interlocks make the machine behave as if each instruction ended before the next began."""

    def __init__(self, machine: SerialMachine, registers: dict[int, int]) -> None:
        self._machine, self._registers, self._pace = machine, registers, machine.pace()
        self._writes: list[Write] = []

    def execute(self, issue: Issue[Instruction]) -> None:
        instruction = issue.instruction
        self._pace(instruction, issue.step)
        if instruction.opcode.value.role is not Role.SEQUENCER:
            a, b = (issue.read(operand, self._registers) for operand in (instruction.a, instruction.b))
            register = issue.register(instruction.d)
            value = self._registers[register] = self._machine.compute(instruction.opcode, a, b)
            self._writes.append(Write(self._pace.finished - 1, register, value, issue.address, instruction))

    def finish(self) -> list[Write]:
        return sorted(self._writes, key=lambda write: write.cycle)


class SerialBackend(InstructionBackend):
    """Schedules in steps of one addition. That fixes the order, and the interlocks fix the cycles."""

    def __init__(self, machine: SerialMachine) -> None:
        super().__init__(machine.encoding, functools.partial(SerialBuilder, machine))
        self._machine = machine
        # The scheduler gives a product one step to issue and one to write, with the additions between.
        steps = _sums_beside_a_product(machine) + 2
        # Where the port is the limit, it is better to keep the next product waiting than the port.
        steps += not machine.costs.cheap_additions
        self._timings = {Role.MULTIPLIER: Timing(steps, steps), Role.ADDER: Timing(1, 1)}

    def copy(self, result: Variable, value: Variable) -> Compute:
        return Compute(Opcode.COPY, result, value, value)

    def arrange(self, ops: list[Compute], layout: Layout[Compute]) -> Block:
        tasks = tasks_of(ops, [list(self._timings).index(op.opcode.value.role) for op in ops], layout)
        if ops and ops[0].opcode is Opcode.MODULUS:
            tasks[1:] = [dataclasses.replace(task, after=[0, *task.after]) for task in tasks[1:]]
        times = schedule(tasks, list(self._timings.values()))
        issues = sorted(zip(times, ops, strict=True), key=lambda issue: issue[0])
        freed: dict[Variable, int] = {}
        for time, op in issues:
            # Reusing a product's `a` or its destination any sooner would hold an addition back.
            done = time + self._timings[op.opcode.value.role].latency
            for value, until in ((op.result, done), (op.a, done - 1), (op.b, time)):
                freed[value] = max(freed.get(value, 0), until)
        lifetimes = [
            (time, freed[op.result], op.result) for time, op in issues if op.result not in layout.homes
        ]
        return Block(issues, max(freed.values(), default=0), allocate(lifetimes))

    def emit(
        self, block: Block, operand: Callable[[Variable], Operand], overlap: int
    ) -> tuple[list[Instruction], int]:
        code = [
            Instruction(op.opcode, operand(op.result), operand(op.a), operand(op.b)) for _, op in block.issues
        ]
        # The call or return after a block waits for both units, so a block takes equally long everywhere.
        pace, cycle = self._machine.pace(), -1
        for instruction in (*code, Instruction(Opcode.RET)):
            cycle = pace(instruction, cycle + 1)
        return code, cycle

    def executor(self, program: Program, slots: dict[int, int], randomness: Iterator[int]) -> _Executor:
        slots.update(enumerate(program.constants, program.slots))
        return _Executor(self._machine, slots)

    @property
    def unit_names(self) -> list[str]:
        return list(map(str, self._timings))

    def work(self, instruction: Instruction, length: int) -> Iterator[Work]:
        if (role := instruction.opcode.value.role) is not Role.SEQUENCER:
            yield Work([str(role)], instruction.mnemonic, instruction.text(), length, length)
