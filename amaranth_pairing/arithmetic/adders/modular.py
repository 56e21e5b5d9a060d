"""The pipelined modular adder and subtractor."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from amaranth.hdl import Cat, Mux

from amaranth_pairing._checks import (
    MAX_WIDTH,
    require_bit,
    require_integer,
    require_modulus,
    require_operand,
    require_type,
)
from amaranth_pairing.errors import InputError

from ..multipliers.montgomery.reduction import loose_bound
from ..pipeline import Number, Pipeline
from .carry import add_chosen, add_wide, make_canonical, table_entry
from .signed import SignedAdder


@dataclass(frozen=True, kw_only=True)
class ModularAdder(SignedAdder):
    """`value = (a << a_shift) ± (b << b_shift) mod modulus`, one result per cycle.

    The top bits of the operands tell, before any carry has moved, which multiple of the modulus to
    take away. The result is then nearly reduced without a comparison, and small factors are free.

    `create()` gives a pipelined unit whose operands are `a` and `b` (both below `operand_bound`),
    `subtract`, `a_shift`, `b_shift` and `wrap`. The last three are empty unless enabled below.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. It need not be prime.
    canonical : bool
        If true, operands and results are below the modulus. If false, both may exceed it by up to a
        quarter, which saves the final subtraction.
    a_shift_bits, b_shift_bits : int
        The widths of the shift operands, 0 to 2. Two bits give the factors 1, 2, 4 and 8.
    wrap_width : int, optional
        Makes operands and results this wide, up to 4,096 bits, and enables `wrap`: when it is set, any
        operands are added or subtracted modulo 2^wrap_width, as comparisons need. Not with `canonical`.

    Raises
    ------
    InputError
        If the modulus is even or a parameter is out of range.
    """

    modulus: int
    canonical: bool = True
    a_shift_bits: int = 0
    b_shift_bits: int = 0
    wrap_width: int | None = None

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        require_type("canonical", self.canonical, bool)
        require_integer("a_shift_bits", self.a_shift_bits, 0, 2)
        require_integer("b_shift_bits", self.b_shift_bits, 0, 2)
        if self.wrap_width is not None:
            if self.canonical:
                raise InputError("wrap_width needs canonical=False")
            require_integer(
                "wrap_width", self.wrap_width, (self.operand_bound - 1).bit_length(), 2 * MAX_WIDTH
            )

    @property
    def interval(self) -> int:
        return 1

    @property
    def operand_bound(self) -> int:
        """The operands of a modular sum must be below this."""
        return self.modulus if self.canonical else loose_bound(self.modulus)

    @property
    def result_bound(self) -> int:
        """Modular results are below this."""
        return self.modulus if self.canonical else self._loose_result_bound

    @cached_property
    def _loose_result_bound(self) -> int:
        return max(
            ((e + 2) << self._ignored_bits) - self._multiple(e) * self.modulus for e in self._estimates
        )

    @property
    def _ignored_bits(self) -> int:
        # An estimate is at most two of its units too low, and those stay within a quarter of the modulus.
        return max(self.modulus.bit_length() - 4, 0)

    @property
    def _estimates(self) -> range:
        a_top, b_top = (
            (self.operand_bound - 1) << ((1 << bits) - 1) >> self._ignored_bits
            for bits in (self.a_shift_bits, self.b_shift_bits)
        )
        return range(-b_top - 1, a_top + b_top + 1)

    def _multiple(self, estimate: int) -> int:
        return (estimate << self._ignored_bits) // self.modulus

    def model(
        self, a: int, b: int, subtract: bool = False, a_shift: int = 0, b_shift: int = 0, wrap: bool = False
    ) -> int:
        """The result, bit for bit."""
        widths = self._operand_widths
        require_bit("subtract", subtract)
        require_bit("wrap", wrap)
        for name, value in (("a_shift", a_shift), ("b_shift", b_shift), ("wrap", int(wrap))):
            require_operand(name, value, 1 << widths[name])
        for name, value in (("a", a), ("b", b)):
            require_operand(name, value, 1 << widths[name] if wrap else self.operand_bound)
        a, b = a << a_shift, ~(b << b_shift) if subtract else b << b_shift
        if wrap:
            return (a + b + subtract) % (1 << widths["a"])
        estimate = (a >> self._ignored_bits) + (b >> self._ignored_bits)
        result = a + b + subtract - self._multiple(estimate) * self.modulus
        return result - self.modulus if self.canonical and result >= self.modulus else result

    @property
    def _operand_widths(self) -> dict[str, int]:
        width = self.wrap_width or (self.operand_bound - 1).bit_length()
        return {
            "a": width,
            "b": width,
            "subtract": 1,
            "a_shift": self.a_shift_bits,
            "b_shift": self.b_shift_bits,
            "wrap": int(self.wrap_width is not None),
        }

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        now = {name: pipe.read(operand, 0) for name, operand in operands.items()}
        width = self.wrap_width or (loose_bound(self.modulus) - 1).bit_length()
        estimate_bits = (len(self._estimates) - 1).bit_length()
        top = slice(self._ignored_bits, self._ignored_bits + estimate_bits)
        full = max(width, top.stop)
        a = pipe.wire(now["a"] << now["a_shift"], "a_scaled", full)
        b = pipe.wire(now["b"] << now["b_shift"], "b_scaled", full)
        b = pipe.wire(Mux(now["subtract"], ~b, b), "b_signed")

        # Estimates and multiples can be negative, so both tables are indexed modulo their size.
        multiples = range(self._multiple(self._estimates[0]), self._multiple(self._estimates[-1]) + 1)
        multiple_bits = (len(multiples) - 1).bit_length()
        choices, corrections = [0] * (1 << estimate_bits), [0] * (1 << multiple_bits)
        for estimate in self._estimates:
            choices[estimate] = self._multiple(estimate) % len(corrections)
        for multiple in multiples:
            corrections[multiple] = -multiple * self.modulus
        estimate = pipe.wire(a[top] + b[top], "estimate", estimate_bits)
        choice = Mux(Cat(now["wrap"]).any(), 0, table_entry(estimate, choices, multiple_bits))
        chosen = pipe.capture(choice, 0, "multiple")

        first, second = (pipe.number(value[:width], 0, value.name) for value in (a, b))
        total = add_wide(pipe, first, second, operands["subtract"], "sum")
        result = add_chosen(pipe, total[:width], chosen, corrections)
        return make_canonical(pipe, result, self.modulus, "canonical") if self.canonical else result
