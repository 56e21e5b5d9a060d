"""The adder of several terms, whose two halves are also the multiplier's pre-adders."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from amaranth.hdl import Const, Mux, Value

from amaranth_pairing._checks import (
    MAX_WIDTH,
    require_integer,
    require_modulus,
    require_operand,
    require_type,
)
from amaranth_pairing.compiler.isa import Instruction, Opcode
from amaranth_pairing.compiler.units import Gain, RunState
from amaranth_pairing.errors import InputError

from ..dsp.compressor import Term, compress, partition, whole
from ..dsp.constant_product import shifted_copies
from ..interface import UnitConfig
from ..multipliers.montgomery.reduction import loose_bound
from ..pipeline import Number, Pipeline, PipelineConfig
from .carry import add_chosen, add_wide

# In a smaller modulus, a quarter is less than the terms' carries.
LEAST_MODULUS = 64
TERM_COUNTS = (4, 6, 8)
# The estimate's adders are short, so more of them fit a cycle.
_SHORT_LEVELS = 3


class _Estimator(NamedTuple):
    """How many times a sum holds the modulus, or a little less, from the top bits of its terms.

    It counts from the most negative sum: `bias` is that one's size, without the `ignored` low bits.
    """

    ignored: int
    bias: int
    most: int
    reciprocal: int
    fraction_bits: int

    def multiple(self, tops: int) -> int:
        return max(tops + self.bias, 0) * self.reciprocal >> self.fraction_bits


class _Signed(NamedTuple):
    """A term or a sum of terms. To negate a term is to complement it, and to owe it a carry."""

    number: Number
    owed: Number


@dataclass(frozen=True, kw_only=True)
class TermAdder(PipelineConfig, UnitConfig):
    """`value = ± 2^i * a ± 2^j * b ± ... mod modulus`, one result per cycle, for four, six or eight terms.

    The terms go by turns to a left and a right half, and the top bits tell which multiple of the modulus to
    take from the halves' sum. Operands and results may exceed the modulus by up to a quarter. With
    `factor_gain`, each half plus `factor_offset` is also an output, `factor_a` or `factor_b`, which a
    multiplier can take as it is.

    `create()` gives a pipelined unit with the operands of a `ModularAdder`, and for each further term
    `term0`, `shift0`, `minus0` and so on. One that is not used must be 0.

    Parameters
    ----------
    modulus : int
        Odd, of 7 to 2,048 bits.
    terms : int
        4, 6 or 8.
    shift_bits : int
        The width of each term's shift, 1 or 2. Two bits give the factors 1, 2, 4 and 8.
    gain, factor_gain : Gain
        What the positive factors may add up to, and the negative ones: in a sum, and in a half.
    wrap_width : int
        The width of operands and results. With `wrap` set, they are added modulo 2 to this power.

    Raises
    ------
    InputError
        If a parameter is out of range.
    """

    modulus: int
    terms: int = 4
    shift_bits: int = 1
    gain: Gain
    factor_gain: Gain | None = None
    wrap_width: int

    operations = (Opcode.ADD, Opcode.SUB, Opcode.DIFF, Opcode.KEEP)

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        if self.modulus < LEAST_MODULUS:
            raise InputError(f"more than two terms need a modulus above {LEAST_MODULUS}, not {self.modulus}")
        if self.terms not in TERM_COUNTS:
            raise InputError(f"terms must be 4, 6 or 8, not {self.terms!r:.20}")
        require_integer("shift_bits", self.shift_bits, 1, 2)
        require_integer("wrap_width", self.wrap_width, (self.operand_bound - 1).bit_length(), 2 * MAX_WIDTH)
        require_type("gain", self.gain, Gain)
        # Any one term must fit, and the sum of two.
        for limit in self.gain:
            require_integer("gain", limit, 1 + (1 << (1 << self.shift_bits) - 1), 64)
        for limit in self.factor_gain or ():
            require_integer("factor_gain", limit, 1, 64)

    @property
    def interval(self) -> int:
        return 1

    @property
    def a_shift_bits(self) -> int:
        """`shift_bits`, by the name that a `ModularAdder` has for it.

        :meta private:
        """
        return self.shift_bits

    b_shift_bits = a_shift_bits

    @property
    def operand_bound(self) -> int:
        """The terms and the result of a modular sum are below this."""
        return loose_bound(self.modulus)

    result_bound = operand_bound

    def _offset(self, gain: Gain) -> int:
        """The least multiple of the modulus that keeps such a sum from being negative."""
        return -(-gain.negative * (self.operand_bound - 1) // self.modulus) * self.modulus

    @property
    def factor_offset(self) -> int:
        """The multiple of the modulus that keeps `factor_a` and `factor_b` from being negative."""
        return self._offset(self.factor_gain) if self.factor_gain else 0

    @property
    def factor_bound(self) -> int:
        """`factor_a` and `factor_b` are below this."""
        return self.factor_offset + (self.factor_gain or Gain(1, 0)).positive * (self.operand_bound - 1) + 1

    @cached_property
    def factor_latency(self) -> int:
        """The cycles from the operands to `factor_a` and `factor_b`."""
        return self._lay_out()[0].tap_cycle

    @cached_property
    def _estimator(self) -> _Estimator:
        """The shortest whose errors stay within a quarter of the modulus."""
        p, offset = self.modulus, self._offset(self.gain)
        highest = self.gain.positive * (self.operand_bound - 1)
        # The bits that are ignored, of each term and of the bias, take at most 3/16 of the modulus.
        ignored = max((3 * p // (16 * (self.terms + 1))).bit_length() - 1, 0)
        bias = offset >> ignored
        for fraction_bits in itertools.count():
            reciprocal = (1 << fraction_bits + ignored) // p
            found = _Estimator(ignored, bias, (highest >> ignored) + bias, reciprocal, fraction_bits)
            sums = range(-bias - self.terms, found.most - bias + 1)
            worst = max((tops + self.terms << ignored) + offset - found.multiple(tops) * p for tops in sums)
            if worst <= self.operand_bound:
                return found
        raise AssertionError

    def factors(self, instruction: Instruction, operands: Sequence[int]) -> tuple[int, int]:
        """`factor_a` and `factor_b`, bit for bit."""
        halves = []
        for side in (0, 1):
            factors, values = instruction.factors[side::2], operands[side::2]
            self._check(factors, values, self.factor_gain or Gain(1, 0))
            halves.append(self.factor_offset + sum(map(int.__mul__, factors, values)))
        return halves[0], halves[1]

    def _check(self, factors: Sequence[int], operands: Sequence[int], gain: Gain) -> None:
        for operand in operands:
            require_operand("a term", operand, self.operand_bound)
        if not gain.allows(factors):
            raise InputError(f"the factors {list(factors)} are more than the adder's gain")

    def total(self, instruction: Instruction, operands: Sequence[int]) -> int:
        """What an instruction makes of its terms' values, bit for bit."""
        row, factors = instruction.opcode.value, instruction.factors
        if row.conditional:
            return operands[0] if operands[1] >> self.wrap_width - 1 else 0
        terms = list(map(int.__mul__, factors, operands))
        if row.wrap:
            return sum(terms) % (1 << self.wrap_width)
        self._check(factors, operands, self.gain)
        estimator = self._estimator
        tops = sum(
            term - (factor < 0) >> estimator.ignored for factor, term in zip(factors, terms, strict=False)
        )
        return sum(terms) + self._offset(self.gain) - estimator.multiple(tops) * self.modulus

    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        return self.total(instruction, (a, b))

    @property
    def _operand_widths(self) -> dict[str, int]:
        further = {"term": (self.operand_bound - 1).bit_length(), "shift": self.shift_bits, "minus": 1}
        return {
            **dict.fromkeys("ab", self.wrap_width),
            **dict.fromkeys(("subtract", "wrap"), 1),
            **dict.fromkeys(("a_shift", "b_shift"), self.shift_bits),
            **{f"{name}{n}": bits for n in range(self.terms - 2) for name, bits in further.items()},
        }

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        now = {name: pipe.read(operand, 0) for name, operand in operands.items()}
        given = [(now["a"], now["a_shift"], Const(0, 1)), (now["b"], now["b_shift"], now["subtract"])]
        given += [(now[f"term{n}"], now[f"shift{n}"], now[f"minus{n}"]) for n in range(self.terms - 2)]
        estimator, factor_bits = self._estimator, (self.factor_bound - 1).bit_length()
        top = slice(estimator.ignored, estimator.ignored + estimator.most.bit_length() + 1)
        width = max(self.wrap_width, factor_bits)

        terms, tops = [], []
        for n, (value, shift, minus) in enumerate(given):
            scaled = pipe.wire(value << shift, f"scaled{n}", max(width, top.stop))
            signed = pipe.wire(Mux(minus, ~scaled, scaled), f"signed{n}")
            tops.append(whole(signed[top]))
            terms.append(
                _Signed(pipe.number(signed[:width], 0, signed.name), pipe.number(minus, 0, f"owed{n}"))
            )
        left, right = (_tree(pipe, terms[side::2], name) for side, name in enumerate(("left", "right")))

        if self.factor_gain:
            offset = pipe.constant(self.factor_offset, factor_bits)
            for name, half in (("factor_a", left), ("factor_b", right)):
                factor = add_wide(pipe, half.number[:factor_bits], offset, pipe.constant(0), name)
                pipe.taps[name] = factor[:factor_bits]

        total = _tree(pipe, [left, right], "total").number[: self.wrap_width]
        multiples = range(estimator.multiple(estimator.most - estimator.bias) + 1)
        corrections = [self._offset(self.gain) - multiple * self.modulus for multiple in multiples]
        chosen = self._choice(pipe, tops, operands["wrap"], corrections.index(0))
        return add_chosen(pipe, total, chosen, corrections)

    def _choice(self, pipe: Pipeline, tops: list[Term], wrap: Number, uncorrected: int) -> Number:
        """The hardware of the estimator's `multiple`; or `uncorrected`, for a sum that wraps."""
        estimator, bits = self._estimator, len(tops[0].value)
        biased, cycle = _short_sum(pipe, [*tops, whole(Const(estimator.bias, bits))], bits, "estimate")
        # A sum near the most negative one may seem to lie below it.
        estimate = pipe.register(Mux(biased[-1], 0, biased[:-1]), "estimate")
        product_bits = (estimator.most * estimator.reciprocal).bit_length()
        product, cycles = _short_sum(
            pipe, shifted_copies(estimate, estimator.reciprocal), product_bits, "multiple"
        )
        cycle += 1 + cycles
        choice = Mux(pipe.read(wrap, cycle), uncorrected, product[estimator.fraction_bits :])
        return pipe.capture(choice, cycle, "multiple")


def _short_sum(pipe: Pipeline, terms: list[Term], bits: int, name: str) -> tuple[Value, int]:
    """Their sum modulo 2^bits, and the cycles that it takes."""
    [[total]], cycles = compress(
        pipe,
        partition(terms, [0, bits]),
        levels_used=0,
        levels_after=0,
        levels_per_stage=_SHORT_LEVELS,
        name=name,
    )
    return pipe.wire(total.aligned(0), f"{name}_total", bits), cycles


def _tree(pipe: Pipeline, terms: Sequence[_Signed], name: str) -> _Signed:
    """Each adder pays the carry that its second operand is owed."""
    if len(terms) == 1:
        return terms[0]
    half = (len(terms) + 1) // 2
    first, second = _tree(pipe, terms[:half], f"{name}a"), _tree(pipe, terms[half:], f"{name}b")
    return _Signed(add_wide(pipe, first.number, second.number, second.owed, name)[:-1], first.owed)
