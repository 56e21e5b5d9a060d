"""Compiled microcode, and its listing."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, Generic, cast

from .isa import Encoding, Opcode
from .machine import MachineT, floor_of

FAULT_REGISTER = 0


@dataclass(frozen=True)
class Routine:
    """Where a routine starts, and what one pass through it costs, its calls included."""

    name: str
    address: int
    cycles: int
    products: int
    additions: int


@dataclass(frozen=True)
class Entry:
    """An entry point. `inputs` and `outputs` map names to registers; `routine.cycles` is start to return.

    `secrets` are the inputs that it declares secret.
    """

    routine: Routine
    inputs: dict[str, int]
    outputs: dict[str, int]
    faults: tuple[str, ...]
    secrets: tuple[str, ...]


@dataclass(frozen=True)
class Program(Generic[MachineT]):
    """Microcode for one machine.

    The host may access the registers below `slots`. The `constants` follow them and are never written.
    """

    machine: MachineT
    words: tuple[int, ...]
    slots: int
    constants: tuple[int, ...]
    registers_used: int
    entries: tuple[Entry, ...]
    routines: tuple[Routine, ...]

    @property
    def initial_registers(self) -> list[int]:
        return [0] * self.slots + list(self.constants)

    @property
    def secret_slots(self) -> list[int]:
        return sorted({entry.inputs[name] for entry in self.entries for name in entry.secrets})

    def secrets_of(self, entry: Entry) -> tuple[str, ...]:
        """Operands of one name share a slot, so one that any entry point calls secret is so in all."""
        secret_slots = self.secret_slots
        return tuple(name for name, slot in entry.inputs.items() if slot in secret_slots)

    @property
    def secret_entries(self) -> list[int]:
        """The numbers of the entry points that have a secret operand."""
        return [number for number, entry in enumerate(self.entries) if self.secrets_of(entry)]

    @property
    def call_depth(self) -> int:
        """How deep calls nest."""
        encoding, depths, current = Encoding(self.machine), {0: 0}, 0
        for address, word in enumerate(self.words):  # callees come before their callers
            instruction = encoding.decode(word)
            if instruction.opcode is Opcode.CALL:
                depths[current] = max(depths[current], depths[instruction.target] + 1)
            elif instruction.opcode is Opcode.RET:
                current = address + 1
                depths[current] = 0
        return max(depths.values())

    def slot_names(self) -> list[tuple[int, str]]:
        names = {n: f"{name!r}, an operand" for entry in self.entries for name, n in entry.inputs.items()}
        names |= {n: f"{name!r}, a result" for entry in self.entries for name, n in entry.outputs.items()}
        return sorted(names.items())

    def listing(self) -> str:
        """The microcode as text: the registers, then each instruction's address and cycle in its routine."""
        lines = [f"; {len(self.words)} instructions, {self.registers_used} registers"]
        lines += [f"; r{n}: {text}" for n, text in self.slot_names()]
        lines += [f"; r{self.slots + n} = {value:#x}" for n, value in enumerate(self.constants)]
        routines = {r.address: r for r in (*self.routines, *(entry.routine for entry in self.entries))}
        encoding, cycle = Encoding(self.machine), 0
        pace = self.machine.pace()
        for address, word in enumerate(self.words):
            if routine := routines.get(address):
                cycle, pace = 0, self.machine.pace()
                floor = floor_of(self.machine, routine.products)
                lines.append(
                    f"\n{routine.name}: ; {routine.cycles} cycles (floor {floor}), "
                    f"{routine.products} products, {routine.additions} additions"
                )
            instruction = encoding.decode(word)
            cycle = pace(instruction, cycle)
            text = instruction.text(lambda target: routines[target].name)
            wait = f"wait {instruction.wait}" if instruction.wait else ""
            lines.append(f"{address:6} {f'@{cycle}':>8}  {text:<40} {wait}".rstrip())
            if instruction.opcode is Opcode.CALL:
                cycle += self.machine.jump_cycles + instruction.count * routines[instruction.target].cycles
            else:
                cycle += 1 + instruction.wait
        return "\n".join(lines) + "\n"


def with_room_for(registers: int, machine: MachineT) -> MachineT:
    """The machine, grown to the next power of two if it has fewer registers than these."""
    if registers <= machine.registers:
        return machine
    return dataclasses.replace(cast(Any, machine), registers=1 << (registers - 1).bit_length())


def dump_program(program: Program[Any]) -> str:
    """Everything but the machine, for the cache. It is no stored format: entries die with the source."""
    fields = {name: value for name, value in vars(program).items() if name != "machine"}
    return json.dumps(fields, default=dataclasses.asdict)


def load_program(text: str, machine: MachineT) -> Program[MachineT]:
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
    return Program(with_room_for(used, machine), words, fields["slots"], constants, used, entries, routines)
