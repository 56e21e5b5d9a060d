"""The abstract field that formulas are written over, and its integer form.

A formula handles three kinds of value: `Element` (of the field), `Flag` (a truth value) and `Word`
(an operand as the host wrote it, not yet checked). Python cannot branch on any of them, so every
formula runs in constant time. A `Field` decides what an operation does: `IntegerField` computes it,
and the compiler's tracer records it.
"""

from __future__ import annotations

import enum
import functools
import re
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NoReturn, TypeVar

from sympy import isprime

from amaranth_pairing.curves.tower import Flat
from amaranth_pairing.errors import InputError

from .blame import formula_error

# A core counts the cycles of an operation in 32 bits. So no loop can have more passes either.
MAX_CYCLES = (1 << 32) - 1
# Each bit takes up to two operations of microcode.
MAX_EXPONENT_BITS = 1 << 15
# The table of a power then takes 16 registers and products, which is the best trade from 250 to 560 bits.
_WINDOW_BITS = 5

State = TypeVar("State")


@functools.cache
def _is_prime(number: int) -> bool:
    return isprime(number)


class Op(enum.Enum):
    """The operations that every formula comes down to."""

    CONSTANT = enum.auto()  # the immediate, as an element
    ADD = enum.auto()
    SUB = enum.auto()
    MUL = enum.auto()
    SCALE = enum.auto()  # element times the immediate
    MASK = enum.auto()  # (element, flag): the element if the flag is set, else 0
    IS_ZERO = enum.auto()
    BELOW = enum.auto()  # an element's residue < immediate
    AND = enum.auto()
    NOT = enum.auto()
    WORD_BELOW = enum.auto()  # word < immediate
    FROM_WORD = enum.auto()  # the word as an element; 0 if it is not below the modulus
    INVERT = enum.auto()  # the inverse, or 0 for 0; only where the field `has_inverter`
    # The rest need the logic unit of the wide datapath, or its source of randomness.
    BITS = enum.auto()  # the bits that a word or an element shares with the immediate, as an element
    LACKS = enum.auto()  # whether an element shares no bit with the immediate
    CHOOSE = enum.auto()  # (flag, element if it is set, element if it is clear)
    RANDOM = enum.auto()  # a fresh element other than 0


class Field(ABC):
    """The residues of an odd modulus, as seen by formulas."""

    # Set while compiling for a machine with little room for microcode, on which calls cost little.
    compact = False
    # Set as well when even the compact form has overflowed the part. Any call that saves room then pays.
    cramped = False
    # Set while compiling for a machine that hides many additions behind each product.
    cheap_additions = False
    # Set while compiling for a machine with a unit that inverts.
    has_inverter = False
    # In the time between two products: from one, through its sums, to one that needs it; and the inverter's.
    product_latency = 0
    inversion_cost: int | None = None

    def __init__(self, modulus: int) -> None:
        if not isinstance(modulus, int) or modulus < 3 or modulus % 2 == 0:
            raise InputError(f"the modulus must be odd and at least 3, not {modulus!r}")
        self.modulus = modulus

    def require_prime(self, purpose: str) -> None:
        if not _is_prime(self.modulus):
            raise formula_error(f"{purpose} needs a prime modulus, and {self.modulus} is composite")

    def constant(self, value: int) -> Element:
        if not isinstance(value, int):
            raise formula_error(f"a constant must be a Python integer, not {type(value).__name__}")
        return Element(self, self.apply(Op.CONSTANT, (), value % self.modulus))

    def random(self) -> Element:
        """A fresh secret element other than 0."""
        return Element(self, self.apply(Op.RANDOM, ()))

    @abstractmethod
    def apply(self, op: Op, operands: tuple[int, ...], immediate: int = 0) -> int:
        """Perform `op` on the operands' handles and return the result's."""

    @abstractmethod
    def reveal(self, handle: int) -> int:
        """The number behind a handle, if this field knows it."""

    @abstractmethod
    def call(self, function: Callable[..., State], arguments: tuple[object, ...]) -> State:
        """`function(*arguments)`, as a routine."""

    @abstractmethod
    def repeat(
        self, count: int, step: Callable[..., State], state: State, context: tuple[object, ...]
    ) -> State:
        """`count` times `state = step(state, *context)`, as a loop."""


class Opaque:
    """What is known only when the core runs. Python's own tests on it would quietly give a fixed answer."""

    __slots__ = ()

    def __bool__(self) -> NoReturn:
        raise formula_error("a formula cannot branch on a field value; use Flag.select")

    def __eq__(self, other: object) -> NoReturn:
        raise formula_error(
            "a formula cannot compare field values with ==; use (a - b).is_zero(), or in a group a.equals(b)"
        )

    def __lt__(self, other: object) -> NoReturn:
        raise formula_error("a formula cannot order field values; use Element.below and Flag.select")

    __le__ = __gt__ = __ge__ = __lt__


class Value(Opaque):
    """What the three kinds of value share: a field, and a handle that only the field understands."""

    __slots__ = ("field", "handle")

    def __init__(self, field: Field, handle: int) -> None:
        self.field = field
        self.handle = handle

    def _apply(self, op: Op, *others: Value, immediate: int = 0) -> int:
        if any(other.field is not self.field for other in others):
            raise formula_error("values of two fields or two routines are mixed; pass each as an argument")
        return self.field.apply(op, (self.handle, *(other.handle for other in others)), immediate)

    def __int__(self) -> int:
        return self.field.reveal(self.handle)


class Flag(Value):
    """A truth value that may be secret.

    Its operators are `&`, `|` and `~`. Python cannot branch on it, so use `select`. As a result of an entry
    point it is 0 or 1.
    """

    __slots__ = ()

    def __and__(self, other: Flag) -> Flag:
        return Flag(self.field, self._apply(Op.AND, _require_flag(other)))

    def __invert__(self) -> Flag:
        return Flag(self.field, self._apply(Op.NOT))

    def __or__(self, other: Flag) -> Flag:
        return ~(~self & ~_require_flag(other))

    def _as_number(self, *other: object) -> NoReturn:
        raise formula_error("a flag is used as a number; flag.select(1, 0) makes one of it")

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __neg__ = _as_number

    def select(self, if_set: Element | int, if_clear: Element | int) -> Element:
        """`if_set` if this flag is set, else `if_clear`. For points and the like, use `formulas.select`."""
        if not isinstance(if_set, Element | int) or not isinstance(if_clear, Element | int):
            raise formula_error(
                "select takes elements or integers; for flags, write flag & a | ~flag & b, "
                "and for points and the like, select(flag, a, b)"
            )
        a, b = (self.field.constant(x) if isinstance(x, int) else x for x in (if_set, if_clear))
        return a.masked(self) + b.masked(~self)

    def choose(self, if_set: Element, if_clear: Element) -> Element:
        """`select` through a multiplexer, so that no intermediate zero reveals a secret flag.

        The core needs the `logic` unit.
        """
        if not isinstance(if_set, Element) or not isinstance(if_clear, Element):
            raise formula_error("choose takes two elements")
        return Element(self.field, self._apply(Op.CHOOSE, if_set, if_clear))


def _require_flag(value: Flag) -> Flag:
    if not isinstance(value, Flag):
        raise formula_error(f"a flag, such as is_zero() gives, is needed here, not {type(value).__name__}")
    return value


def require_exponent(exponent: int) -> int:
    if not isinstance(exponent, int):
        raise formula_error(f"an exponent must be a Python integer, not {type(exponent).__name__}")
    if exponent.bit_length() > MAX_EXPONENT_BITS:
        raise formula_error(
            f"an exponent has at most {MAX_EXPONENT_BITS:,} bits, not {exponent.bit_length():,}; "
            "for a long run of squarings, use repeat"
        )
    return exponent


class Element(Value):
    """A field element: a residue of the program's modulus.

    It has `+`, `-` and `*` with elements and Python integers, and unary `-`. It has `**` with a Python
    integer, which is public; a negative one inverts. `==`, `<` and `if` on an element are errors, and so is
    `int()` while compiling.

    Attributes
    ----------
    field
        The field that it belongs to. `x.field.constant(n)` makes an element of an integer.
        `x.field.random()` draws a fresh secret element other than 0, and needs the `randomness` unit. Code
        that draws randomness is compiled in the order written, and its loops are not unrolled.
    """

    __slots__ = ()

    def _combine(self, op: Op, other: Element | int) -> Element:
        if isinstance(other, int):
            other = self.field.constant(other)
        if not isinstance(other, Element):
            return NotImplemented
        return Element(self.field, self._apply(op, other))

    def __add__(self, other: Element | int) -> Element:
        return self._combine(Op.ADD, other)

    __radd__ = __add__

    def __sub__(self, other: Element | int) -> Element:
        return self._combine(Op.SUB, other)

    def __rsub__(self, other: int) -> Element:
        return -self + other

    def __neg__(self) -> Element:
        return self * -1

    def __mul__(self, other: Element | int) -> Element:
        if isinstance(other, int):
            return Element(self.field, self._apply(Op.SCALE, immediate=other % self.field.modulus))
        return self._combine(Op.MUL, other)

    __rmul__ = __mul__

    def square(self) -> Element:
        """This element times itself."""
        return self * self

    def times_constant(self, constant: Flat) -> Element:
        """As the extension fields have it, for a constant with one coefficient.

        :meta private:
        """
        (factor,) = constant
        return self * factor

    def inverse(self) -> Element:
        """The inverse, or 0 for 0, by the core's inverter or else a power. The modulus must be prime."""
        self.field.require_prime("an inversion")
        if self.field.has_inverter:
            return Element(self.field, self._apply(Op.INVERT))
        return self ** (self.field.modulus - 2)

    def __pow__(self, exponent: int) -> Element:
        """The exponent is a Python integer, and so public. A negative one inverts."""
        if require_exponent(exponent) <= 0:
            return self.inverse() ** -exponent if exponent else self.field.constant(1)
        zeros = (exponent & -exponent).bit_length() - 1
        result = (_power_by_windows if self.field.compact else _power_from_low_bit)(self, exponent >> zeros)
        for _ in range(zeros):
            result = result.square()
        return result

    def is_zero(self) -> Flag:
        """Whether it is 0. To compare two elements, write `(a - b).is_zero()`."""
        return Flag(self.field, self._apply(Op.IS_ZERO))

    def below(self, limit: int) -> Flag:
        """Whether the canonical residue is below a Python integer. It costs a product."""
        if not isinstance(limit, int):
            raise formula_error(f"a limit must be a Python integer, not {type(limit).__name__}")
        return Flag(self.field, self._apply(Op.BELOW, immediate=min(max(limit, 0), self.field.modulus)))

    def bits(self, mask: int) -> Element:
        """`self & mask`, of the canonical residue. The core needs the `logic` unit."""
        return Element(self.field, self._apply(Op.BITS, immediate=mask))

    def lacks(self, mask: int) -> Flag:
        """Whether `self & mask` is 0. The core needs the `logic` unit."""
        return Flag(self.field, self._apply(Op.LACKS, immediate=mask))

    def masked(self, keep: Flag) -> Element:
        """This element if `keep` is set, else 0."""
        return Element(self.field, self._apply(Op.MASK, _require_flag(keep)))


def _power_by_windows(x: Element, exponent: int) -> Element:
    """Sliding windows over an odd exponent: the fewest products, and the squarings in loops."""
    first, *windows = re.findall(f"0*1(?:[01]{{0,{_WINDOW_BITS - 2}}}1)?", f"{exponent:b}")
    odd_powers, square = [x], x.square()
    while len(odd_powers) < 1 << _WINDOW_BITS - 1:
        odd_powers.append(odd_powers[-1] * square)
    result = odd_powers[int(first, 2) // 2]
    for window in windows:
        result = x.field.repeat(len(window), Element.square, result, ()) * odd_powers[int(window, 2) // 2]
    return result


def _power_from_low_bit(x: Element, exponent: int) -> Element:
    """Only the squarings wait for each other; the products fill the pipeline between them."""
    result = square = x  # the exponent is odd
    for bit in range(1, exponent.bit_length()):
        square = square.square()
        if exponent >> bit & 1:
            result = result * square
    return result


class Word(Value):
    """An operand as the host wrote it: any non-negative integer that fits a slot. It has no operators.

    The body of an `EntryPoint` gets these, and must check them itself. `entry_point` does that for you.
    """

    __slots__ = ()

    def in_range(self) -> Flag:
        """Whether the word is below the modulus."""
        return Flag(self.field, self._apply(Op.WORD_BELOW, immediate=self.field.modulus))

    def is_zero(self) -> Flag:
        """Whether the word is 0 as an integer. The modulus itself is not."""
        return Flag(self.field, self._apply(Op.WORD_BELOW, immediate=1))

    def bits(self, mask: int) -> Element:
        """`self & mask`, reduced. The core needs the `logic` unit."""
        return Element(self.field, self._apply(Op.BITS, immediate=mask))

    def element(self) -> Element:
        """The word as an element. A word that is not `in_range` gives 0: it is never reduced."""
        return Element(self.field, self._apply(Op.FROM_WORD))


class IntegerField(Field):
    """The software model: each handle is the value itself, and `int(value)` reads it."""

    # How often the loops that are now running make their innermost body run.
    _passes = 1

    def word(self, value: int) -> Word:
        if value < 0:
            raise InputError("an operand cannot be negative")  # It may be a secret.
        return Word(self, value)

    def apply(self, op: Op, operands: tuple[int, ...], immediate: int = 0) -> int:
        a, b = (*operands, 0, 0)[:2]
        match op:
            case Op.ADD:
                return (a + b) % self.modulus
            case Op.SUB:
                return (a - b) % self.modulus
            case Op.MUL | Op.MASK | Op.AND:
                return a * b % self.modulus
            case Op.SCALE:
                return a * immediate % self.modulus
            case Op.CONSTANT:
                return immediate
            case Op.IS_ZERO | Op.NOT:
                return int(a == 0)
            case Op.WORD_BELOW | Op.BELOW:
                return int(a < immediate)
            case Op.FROM_WORD:
                return a if a < self.modulus else 0
            case Op.INVERT:
                return pow(a, self.modulus - 2, self.modulus)
            case Op.BITS:
                return (a & immediate) % self.modulus
            case Op.LACKS:
                return int(a & immediate == 0)
            case Op.CHOOSE:
                return b if a else operands[2]
            case Op.RANDOM:
                return 1 + secrets.randbelow(self.modulus - 1)

    def reveal(self, handle: int) -> int:
        return handle

    def call(self, function: Callable[..., State], arguments: tuple[object, ...]) -> State:
        return function(*arguments)

    def repeat(
        self, count: int, step: Callable[..., State], state: State, context: tuple[object, ...]
    ) -> State:
        around = self._passes
        if around * count > MAX_CYCLES:
            raise formula_error(
                f"these nested loops make {around * count:,} passes; the limit is {MAX_CYCLES:,}"
            )
        self._passes = around * count
        try:
            for _ in range(count):
                state = step(state, *context)
        finally:
            self._passes = around
        return state
