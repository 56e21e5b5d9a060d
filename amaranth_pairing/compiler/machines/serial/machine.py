"""The serial datapath: what its instructions compute, and when they issue."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, cast

from ...isa import Encoding, Instruction, Opcode, Operand, Role, Step
from ...machine import HOST_WORD_BITS, Machine, MachineDescription, Pace
from ...trace import Costs
from ...units import Multiplier

# From a word's address to the word at a unit: a cycle in the RAM, and one in a register.
READ_CYCLES = 2
# From the adder's last word in to its first word out.
_TURN_CYCLES = 2
# Both operands and the result pass the RAM's port once.
ACCESSES_AN_INSTRUCTION = 3
# Formulas that save products at the price of additions win once a product takes as long as so many of those.
_CHEAP_ADDITIONS = 6

# The name of the adder's operation behind each of its instructions.
ADDER_OPERATIONS = {
    Opcode.ADD: "ADD",
    Opcode.SUB: "SUBTRACT",
    Opcode.DOUBLE: "DOUBLE",
    Opcode.HALVE: "HALVE",
    Opcode.REDUCE: "REDUCE",
    Opcode.BELOW: "BELOW",
    Opcode.PICK: "PICK",
    Opcode.COPY: "COPY",
    Opcode.MODULUS: "COPY",
}


def takes_b(opcode: Opcode) -> bool:
    return "{b}" in opcode.value.syntax


class WordMultiplier(Multiplier, Protocol):
    """One that takes words in its `operand_cycles`, from 0 on, and gives words in its `result_cycles`.

    It takes each word of `b` before a later addition can overwrite that. See `arithmetic.SystolicMultiplier`.
    """

    @property
    def word_width(self) -> int: ...
    @property
    def word_count(self) -> int: ...
    @property
    def operand_cycles(self) -> Sequence[int]: ...
    @property
    def result_cycles(self) -> Sequence[int]: ...


class WordAdder(Protocol):
    """See `arithmetic.SerialAdder`."""

    @property
    def operand_bound(self) -> int: ...
    def model(self, operation: str, a: int, b: int | None = None) -> int: ...


@dataclass(frozen=True, kw_only=True)
class SerialMachine(Machine):
    """A multiplier and an adder that take turns at one single-port RAM, a word at a time.

    Instructions issue in order, and the hardware holds each back until it is safe. So any order gives the
    right result, and the compiler's order decides only how many additions hide behind products.
    """

    datapath = "serial"

    multiplier: WordMultiplier
    adder: WordAdder
    # From a product to the first addition that is known not to collide with it: 2, or 3 for a faster clock.
    compare_cycles: int = 2

    @property
    def costs(self) -> Costs:
        addition_cycles = ACCESSES_AN_INSTRUCTION * self.multiplier.word_count
        return Costs(
            compact=True, cheap_additions=self.multiplier.interval >= _CHEAP_ADDITIONS * addition_cycles
        )

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.registers)

    def describe(self) -> MachineDescription:
        return super().describe() | self.encoding.describe() | {"jump_cycles": self.jump_steps}

    @property
    def operand_words(self) -> int:
        """The host writes whole registers, so no bit of an operand is left over from before."""
        return self.multiplier.word_count * self.multiplier.word_width // HOST_WORD_BITS

    def compute(self, opcode: Opcode, a: int, b: int) -> int:
        """What an instruction makes of these register values, bit for bit."""
        if opcode is Opcode.MUL:
            return self.multiplier.model(a, b)
        return self.adder.model(ADDER_OPERATIONS[opcode], a, b if takes_b(opcode) else None)

    def pace(self) -> "Interlocks":
        return Interlocks(self.multiplier, self.compare_cycles)


class Interlocks(Pace):
    """The cycles in which the hardware lets instructions go. They depend on addresses, never on data.

    An addition waits for the addition before it. It waits for a product only if it reads or writes the
    product's destination, or writes its `a`, which is still being read. Anything else waits for both units.
    """

    def __init__(self, multiplier: WordMultiplier, compare_cycles: int) -> None:
        self._multiplier, self._compare_cycles = multiplier, compare_cycles
        writes = (READ_CYCLES + cycle for cycle in multiplier.result_cycles)
        self._product_accesses = [*multiplier.operand_cycles, *writes]
        self._product = Instruction(Opcode.NOP)
        self._product_done = self._sum_done = 0
        self._port_taken: set[int] = set()

    def __call__(self, step: Step, due: int) -> int:
        instruction = cast(Instruction, step)
        opcode = instruction.opcode
        cycle = max(due, self._sum_done)
        if opcode.value.role is not Role.ADDER or opcode is Opcode.MODULUS or self._collides(instruction):
            cycle = max(cycle, self._product_done)
        if opcode is Opcode.MUL:
            self._product, self._sum_done = instruction, cycle + self._compare_cycles
            self._port_taken = {cycle + 1 + access for access in self._product_accesses}
            self.finished = self._product_done = max(self._port_taken) + 1
        elif opcode.value.role is Role.ADDER:
            words = self._multiplier.word_count
            last_read = self._last_access(cycle + 1, 2 * words if takes_b(opcode) else words)
            last_write = self._last_access(last_read + READ_CYCLES + _TURN_CYCLES, words)
            self.finished = self._sum_done = last_write + 1
        return cycle

    def _collides(self, addition: Instruction) -> bool:
        touched: list[Operand] = [addition.d, addition.a]
        if takes_b(addition.opcode):
            touched.append(addition.b)
        return self._product.d in touched or self._product.a == addition.d

    def _last_access(self, cycle: int, count: int) -> int:
        """The adder gets the port in the cycles that the multiplier leaves."""
        while count:
            count -= cycle not in self._port_taken
            cycle += 1
        return cycle - 1
