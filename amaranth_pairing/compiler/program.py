"""Compiled microcode, the path that a run takes through it, and its listing."""

import dataclasses
import json
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from amaranth_pairing.errors import InputError

from .isa import Control, Operand, Step, StepT, Use
from .machine import Machine

FAULT_REGISTER = 0

Kind = TypeVar("Kind", bound=Hashable)


@dataclass(frozen=True)
class Routine:
    """Where a routine starts, and what one pass through it costs, its calls included.

    `cycles` are for all threads together, and the products and additions for one.
    """

    name: str
    address: int
    cycles: int
    products: int
    additions: int


@dataclass(frozen=True)
class Entry:
    """An entry point. `inputs` and `outputs` map names to slots; `routine.cycles` is start to return.

    `secrets` are the inputs that it declares secret.
    """

    routine: Routine
    inputs: dict[str, int]
    outputs: dict[str, int]
    faults: tuple[str, ...]
    secrets: tuple[str, ...]


class SlotUsage(NamedTuple):
    """Issue slots that start a product; those that only add or move values; and those that start nothing."""

    products: int
    additions: int
    idle: int


class Issue(NamedTuple, Generic[StepT]):
    """An instruction on its way to the units. `bases` are the first registers of the blocks in force."""

    step: int
    address: int
    instruction: StepT
    bases: tuple[int, ...]

    def register(self, operand: Operand) -> int:
        return self.bases[operand.base] + operand.offset

    def read(self, operand: Operand, registers: dict[int, int]) -> int:
        if self.register(operand) not in registers:
            raise InputError("it reads a register that holds nothing")
        return registers[self.register(operand)]


class _Frame(NamedTuple):
    bases: tuple[int, ...] = (0, 0, 0, 0)
    start: int = 0
    passes_left: int = 0
    return_address: int = 0


@dataclass(frozen=True)
class Program:
    """The microcode of a core, as `core.program` gives it. `run_model` and `draw_schedule` take one.

    Attributes
    ----------
    words : tuple of int
        The encoded instructions.
    slots : int
        How many slots the host may access.
    constants : tuple of int
        The values of the constant registers, which are never written.
    registers_used : int
        How many registers it needs in all.
    """

    machine: Machine
    words: tuple[int, ...]
    slots: int
    constants: tuple[int, ...]
    registers_used: int
    entries: tuple[Entry, ...]
    routines: tuple[Routine, ...]

    @property
    def initial_registers(self) -> list[int]:
        """What the registers hold at power-up.

        :meta private:
        """
        return [0] * self.machine.first_constant(self.slots) + list(self.constants)

    @property
    def secret_slots(self) -> list[int]:
        """The slots of the operands that any entry point calls secret.

        :meta private:
        """
        return sorted({entry.inputs[name] for entry in self.entries for name in entry.secrets})

    def secrets_of(self, entry: Entry) -> tuple[str, ...]:
        """Operands of one name share a slot, so one that any entry point calls secret is so in all.

        :meta private:
        """
        secret_slots = self.secret_slots
        return tuple(name for name, slot in entry.inputs.items() if slot in secret_slots)

    @property
    def secret_entries(self) -> list[int]:
        """The numbers of the entry points that have a secret operand.

        :meta private:
        """
        return [number for number, entry in enumerate(self.entries) if self.secrets_of(entry)]

    @cached_property
    def code(self) -> list[Step]:
        """The words, decoded.

        :meta private:
        """
        return list(map(self.machine.encoding.decode, self.words))

    @cached_property
    def bodies(self) -> dict[Routine, list[Step]]:
        """The code of each routine and entry point. Callees come before their callers.

        :meta private:
        """
        routines = sorted((*self.routines, *(e.routine for e in self.entries)), key=lambda r: r.address)
        ends = [routine.address for routine in routines[1:]] + [len(self.words)]
        return {
            routine: self.code[routine.address : end] for routine, end in zip(routines, ends, strict=True)
        }

    @property
    def call_depth(self) -> int:
        """How deep calls nest.

        :meta private:
        """
        depths: dict[int, int] = {}
        for routine, body in self.bodies.items():
            calls = (step for step in body if step.control is Control.CALL)
            depths[routine.address] = max((depths[call.target] + 1 for call in calls), default=0)
        return max(depths.values())

    def count(self, kinds_of: Callable[[Step], Counter[Kind]]) -> dict[Routine, Counter[Kind]]:
        """For each routine, the sum over all that a pass issues. It reads each word once.

        :meta private:
        """
        totals: dict[int, Counter[Kind]] = {}
        for routine, body in self.bodies.items():
            total = totals[routine.address] = Counter()
            for step in body:
                total.update(kinds_of(step))
                if step.control is Control.CALL:
                    total.update({kind: step.count * times for kind, times in totals[step.target].items()})
        return {routine: totals[routine.address] for routine in self.bodies}

    def slot_usage(self) -> dict[Routine, SlotUsage]:
        """How one pass through each routine and entry point uses its issue slots, calls included.

        Each key has a `name`. Each value counts the slots that start a product (`products`), those that
        only add or move values (`additions`), and those that start nothing (`idle`).
        """
        counts = self.count(lambda step: Counter([step.use]) + Counter({Use.IDLE: step.wait}))
        return {routine: SlotUsage(*(count[use] for use in Use)) for routine, count in counts.items()}

    def issues(self, start: Routine) -> Iterator[Issue[Step]]:
        """All that a run issues, whatever the data. The last is its return.

        :meta private:
        """
        pace, jump = self.machine.pace(), self.machine.jump_steps
        stack, named, step, address = [_Frame()], (), jump, start.address
        while stack:
            instruction, frame = self.code[address], stack[-1]
            issue = Issue(pace(instruction, step), address, instruction, frame.bases)
            yield issue
            step = issue.step + (1 + instruction.wait if instruction.control is Control.NEXT else jump)
            address += 1
            if instruction.blocks:
                named = (0, *map(issue.register, instruction.blocks))
            if instruction.control is Control.CALL:
                stack.append(_Frame(named, instruction.target, instruction.count, address))
                address = instruction.target
            elif instruction.control is Control.RETURN and frame.passes_left > 1:
                stack[-1], address = frame._replace(passes_left=frame.passes_left - 1), frame.start
            elif instruction.control is Control.RETURN:
                address = stack.pop().return_address

    def _header(self) -> Iterator[str]:
        first_constant, threads = self.machine.first_constant(self.slots), self.machine.threads
        shared = f", {threads} threads" if threads > 1 else ""
        yield f"; {len(self.words)} instructions, {self.registers_used} registers{shared}"
        names = {n: f"{name!r}, an operand" for entry in self.entries for name, n in entry.inputs.items()}
        names |= {n: f"{name!r}, a result" for entry in self.entries for name, n in entry.outputs.items()}
        for slot, name in sorted(names.items()):
            yield f"; {'r' if first_constant else 'slot'}{slot}: {name}"
        for register, value in enumerate(self.constants, first_constant):
            yield f"; r{register} = {value:#x}"

    def _cost(self, routine: Routine, usage: SlotUsage) -> str:
        if self.machine.threads > 1:
            products, additions, idle = usage
            return f"{sum(usage)} slots: {products} products, {additions} of additions alone, {idle} idle"
        time = f"{routine.cycles} cycles (floor {self.machine.floor(routine.products)})"
        return f"{time}, {routine.products} products, {routine.additions} additions"

    def listing(self) -> str:
        """The microcode as text: the registers, then each routine with its cost and its instructions.

        An instruction's line has its address and, after `@`, its time within the routine. A routine's
        `floor` is a lower bound on its cycles: the time for which its products keep the multipliers busy.
        """
        machine, lines = self.machine, list(self._header())
        routines = {routine.address: routine for routine in self.bodies}
        for routine, usage in self.slot_usage().items():
            lines.append(f"\n{routine.name}: ; {self._cost(routine, usage)}")
            step, pace = 0, machine.pace()
            for address, instruction in enumerate(self.bodies[routine], routine.address):
                step = pace(instruction, step)
                text = instruction.text(lambda target: routines[target].name)
                wait = f"wait {instruction.wait}" if instruction.wait else ""
                lines.append(f"{address:6} {f'@{step}':>8}  {text:<40} {wait}".rstrip())
                if instruction.control is Control.CALL:
                    a_pass = routines[instruction.target].cycles // machine.threads
                    step += machine.jump_steps + instruction.count * a_pass
                else:
                    step += 1 + instruction.wait
        return "\n".join(lines) + "\n"


def dump_program(program: Program) -> str:
    """Everything but the machine, for the cache. It is no stored format: entries die with the source."""
    fields = {field.name: getattr(program, field.name) for field in dataclasses.fields(program)[1:]}
    return json.dumps(fields, default=dataclasses.asdict)


def load_program(text: str, machine: Machine) -> Program:
    fields = json.loads(text)
    entries = tuple(
        Entry(
            Routine(**entry["routine"]),
            entry["inputs"],
            entry["outputs"],
            tuple(entry["faults"]),
            tuple(entry["secrets"]),
        )
        for entry in fields["entries"]
    )
    routines = tuple(Routine(**routine) for routine in fields["routines"])
    words, constants = tuple(fields["words"]), tuple(fields["constants"])
    used = fields["registers_used"]
    return Program(machine.holding(used), words, fields["slots"], constants, used, entries, routines)
