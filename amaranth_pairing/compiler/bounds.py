"""Machine operations, each with a proof that its operands are in range.

Every value carries an exclusive upper bound, which follows from the units' own configurations. An
operand that could exceed what a unit accepts is reduced first, and a value that could outgrow a
register is refused. Each shape of machine has its own `Builder`.
"""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.field import Op

from .isa import Opcode
from .machine import HOST_WORD_BITS, Machine
from .trace import Trace


@dataclass(eq=False)
class Variable:
    """A register's content. `bound` is None for a flag, whose form is the machine's own."""

    bound: int | None
    constant: int | None = None


class Operation(Protocol):
    """Any datapath's operation, as the allocator and the linker see it."""

    @property
    def result(self) -> Variable: ...
    @property
    def sources(self) -> tuple[Variable, ...]: ...
    @property
    def products(self) -> int: ...
    @property
    def additions(self) -> int: ...


OperationT = TypeVar("OperationT", bound=Operation)


# A factor that one term can apply, and its operand.
Addend = tuple[int, Variable]


@dataclass(frozen=True, eq=False)
class Compute:
    """`terms` are those of an `Instruction`, with None for one that is not used."""

    opcode: Opcode
    result: Variable
    a: Variable
    b: Variable
    a_shift: int = 0
    b_shift: int = 0
    terms: tuple[Addend | None, ...] = ()

    @property
    def sources(self) -> tuple[Variable, ...]:
        return self.a, self.b, *(term[1] for term in self.terms if term)

    @property
    def products(self) -> int:
        return int(self.opcode is Opcode.MUL)

    @property
    def additions(self) -> int:
        return len(self.sources) - 1 - self.products


@dataclass(frozen=True, eq=False)
class Invoke:
    callee: Trace
    count: int
    x: tuple[Variable, ...]
    y: tuple[Variable, ...]
    results: tuple[Variable, ...]


@dataclass
class Body(Generic[OperationT]):
    """A routine in machine operations: straight-line blocks, with one call between each two."""

    x: tuple[Variable, ...] = ()
    y: tuple[Variable, ...] = ()
    results: tuple[Variable, ...] = ()
    blocks: list[list[OperationT]] = dataclasses.field(default_factory=lambda: [[]])
    calls: list[Invoke] = dataclasses.field(default_factory=list)


def bound_of(value: Variable) -> int:
    if value.bound is None:
        raise InputError("a flag is used as a number; use Flag.select")
    return value.bound


class Builder(ABC):
    """Appends operations to a `Body`. Equal operations are made once.

    Between routines, all that is known of an element is that it is below `element_bound`. A register holds an
    element times `radix`. `shift_bits` are the widths of the adder's two shift operands.
    """

    def __init__(self, machine: Machine, element_bound: int, shift_bits: tuple[int, int] = (0, 0)) -> None:
        self.machine = machine
        self.body = Body[Compute]()
        self.radix, self.shift_bits = machine.multiplier.radix, shift_bits
        self.element_bound = element_bound
        self.word_bound = 1 << (machine.operand_words * HOST_WORD_BITS)
        self._constants: dict[int, Variable] = {}
        self._made: dict[tuple[object, ...], Variable] = {}

    def constant(self, value: int) -> Variable:
        return self._constants.setdefault(value, Variable(value + 1, value))

    def _emit(
        self, opcode: Opcode, a: Variable, b: Variable, bound: int | None, a_shift: int = 0, b_shift: int = 0
    ) -> Variable:
        key = (opcode, a, b, a_shift, b_shift, bound)
        if key not in self._made:
            self._made[key] = Variable(bound)
            self.body.blocks[-1].append(Compute(opcode, self._made[key], a, b, a_shift, b_shift))
        return self._made[key]

    def invoke(self, call: Invoke) -> None:
        self.body.calls.append(call)
        self.body.blocks.append([])

    def multiply(self, a: Variable, b: Variable) -> Variable:
        multiplier = self.machine.multiplier
        a, b = (self.reduce(value, multiplier.operand_bound) for value in (a, b))
        return self._emit(Opcode.MUL, a, b, multiplier.result_bound(bound_of(a), bound_of(b)))

    def encoded(self, residue: int) -> Variable:
        """A constant element."""
        return self.constant(residue * self.radix % self.machine.modulus)

    def from_word(self, word: Variable) -> Variable:
        """The element for a word that is below the modulus, else 0."""
        in_range = self.keep_below(word, self.machine.modulus)
        return self.multiply(in_range, self.encoded(self.radix))

    def plain(self, value: Variable, factor: int) -> Variable:
        """An element times `factor` as the host reads it: out of the multiplier's form, and canonical."""
        modulus = self.machine.modulus
        return self.reduce(self.multiply(value, self.constant(factor % modulus)), modulus)

    def is_zero(self, value: Variable) -> Variable:
        return self.below(self.reduce(value, self.machine.modulus), 1)

    def extra(self, op: Op, operands: tuple[Variable, ...], mask: int, *, of_word: bool) -> Variable:
        """One of the operations that the machine's `costs` offer as extras."""
        raise InputError(f"this core has no unit for {op.name.lower()}")

    def begin_entry_point(self) -> None:  # noqa: B027 - most machines need nothing
        """Whatever must come before an entry point's first operation."""

    @abstractmethod
    def below(self, value: Variable, limit: int) -> Variable:
        """The flag `value < limit`."""

    @abstractmethod
    def keep(self, value: Variable, flag: Variable) -> Variable:
        """`value` if the flag is set, else 0."""

    @abstractmethod
    def keep_below(self, value: Variable, limit: int) -> Variable:
        """`value` if it is below `limit`, else 0."""

    @abstractmethod
    def invert(self, flag: Variable) -> Variable: ...

    @abstractmethod
    def pack_flags(self, flags: list[Variable]) -> Variable:
        """A word whose bit n is `flags[n]`."""

    @abstractmethod
    def reduce(self, value: Variable, limit: int) -> Variable:
        """The same residue below `limit`."""

    @abstractmethod
    def combine(self, i: int, a: Variable, j: int, b: Variable) -> Variable:
        """`i * a + j * b`, for factors that the adder has."""
