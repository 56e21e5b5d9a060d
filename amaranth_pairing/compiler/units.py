"""What a unit says of itself. The compiler reads this and nothing else, so a user's unit fits in too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from .isa import Instruction, Opcode


@dataclass
class RunState:
    """What units keep between instructions: the condition bit, and the values that `random` will draw."""

    randomness: Iterator[int]
    condition: int = 0


class Gain(NamedTuple):
    """A limit on the sums of a `TermAdder`.

    Attributes
    ----------
    positive, negative : int
        The most that the positive factors of a sum may add up to, and the magnitudes of the negative ones.
    """

    positive: int
    negative: int

    def allows(self, factors: Sequence[int]) -> bool:
        """Whether a sum with these signed factors is within the limit."""
        positive = sum(factor for factor in factors if factor > 0)
        return positive <= self.positive and positive - sum(factors) <= self.negative


class Unit(Protocol):
    """See `arithmetic.UnitConfig`."""

    @property
    def modulus(self) -> int: ...
    @property
    def operations(self) -> Sequence[Opcode]: ...
    @property
    def latency(self) -> int: ...
    @property
    def interval(self) -> int: ...
    @property
    def dsp_count(self) -> int: ...
    @property
    def registers_operands(self) -> bool: ...
    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int: ...


class Multiplier(Unit, Protocol):
    """A unit that offers `mul`; see `arithmetic.MultiplierConfig`. Bounds are exclusive."""

    @property
    def representation(self) -> str: ...
    @property
    def radix(self) -> int: ...
    @property
    def operand_bound(self) -> int: ...
    @property
    def largest_result(self) -> int: ...
    def result_bound(self, a_bound: int, b_bound: int) -> int: ...
    def encode(self, residue: int) -> int: ...
    def model(self, a: int, b: int) -> int: ...


class Adder(Unit, Protocol):
    """A unit that offers `add` and `sub`; see `arithmetic.ModularAdder`.

    One that offers `diff` and `keep` too does those on signed integers of `wrap_width` bits.
    """

    @property
    def terms(self) -> int: ...
    @property
    def a_shift_bits(self) -> int: ...
    @property
    def b_shift_bits(self) -> int: ...
    @property
    def wrap_width(self) -> int | None: ...
    @property
    def operand_bound(self) -> int: ...
    @property
    def result_bound(self) -> int: ...


class TermUnit(Adder, Protocol):
    """An adder of more than two terms; see `arithmetic.TermAdder`.

    With a `factor_gain`, the multiplier's operands pass through it, and gain `factor_offset` on the way.
    """

    @property
    def gain(self) -> Gain: ...
    @property
    def factor_gain(self) -> Gain | None: ...
    @property
    def factor_offset(self) -> int: ...
    @property
    def factor_bound(self) -> int: ...
    @property
    def factor_latency(self) -> int: ...
    def factors(self, instruction: Instruction, operands: Sequence[int]) -> tuple[int, int]: ...
    def total(self, instruction: Instruction, operands: Sequence[int]) -> int: ...


class FactorUnit(Unit, Protocol):
    """One that offers `scale`, which gives `factor * a`, or `invert`, which gives `factor / a`.

    Its operand and its result are below the modulus.
    """

    @property
    def factor(self) -> int: ...


class Loadable(Protocol):
    """A unit that takes its modulus at run time; see `arithmetic.WordSerialMultiplier`."""

    @property
    def modulus_bits(self) -> int: ...
    def with_modulus(self, modulus: int) -> Unit: ...
