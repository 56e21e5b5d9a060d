"""The adder beside the MIPMM: residues stay polynomials in the seed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from amaranth.hdl import Array, Cat, Const, Mux, Value, signed

from amaranth_pairing._checks import MAX_WIDTH, require_bit, require_integer, require_operand
from amaranth_pairing.compiler.isa import Instruction, Opcode, Take
from amaranth_pairing.compiler.units import RunState

from ..._words import add_on_chain
from ...adders.signed import SignedAdder
from ...pipeline import Number, Pipeline
from .form import TERMS, Span, signed_width
from .multiplier import PolynomialMultiplier
from .reducer import multiple_of, signed_wire
from .sums import ESTIMATE_BITS, Trim, plan_trims

# The largest sum is 8a + 2b.
_GAIN, _GUARD_BITS = 10, 4
_INDICES = 8


@dataclass(frozen=True, kw_only=True)
class PolynomialAdder(SignedAdder):
    """`value = (a << a_shift) ± (b << b_shift) mod modulus`, on the operands of `multiplier`, one per cycle.

    It adds coefficient by coefficient, moves each one's excess to the next, and takes away a multiple of
    the prime, so any result is again an operand. No carry crosses the word.

    With `wrap`, the coefficients' adders join into one of `wrap_width` bits, for plain integers. `take` then
    picks the part of `b` that converting to or from a polynomial needs; see `compiler.isa.Take`. For a
    coefficient or a digit, the shift operands together are its index, `b_shift` the top bit.
    """

    multiplier: PolynomialMultiplier
    wrap_width: int
    a_shift_bits: int = field(default=2, init=False)
    b_shift_bits: int = field(default=1, init=False)
    modulus: int = field(init=False, repr=False)

    operations = (*SignedAdder.operations, Opcode.RAISE, Opcode.TERM, Opcode.DIGIT)

    def __post_init__(self) -> None:
        object.__setattr__(self, "modulus", self.multiplier.modulus)
        require_integer("wrap_width", self.wrap_width, sum(self.multiplier.coefficient_widths), 2 * MAX_WIDTH)
        _ = self._trims

    @cached_property
    def _trims(self) -> list[Trim]:
        multiplier = self.multiplier
        return plan_trims(multiplier.seed, multiplier.shift, multiplier.operand_limits, _GAIN)

    @property
    def interval(self) -> int:
        return 1

    @property
    def operand_bound(self) -> int:
        return self.multiplier.operand_bound

    @property
    def result_bound(self) -> int:
        return self.multiplier.operand_bound

    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        if take := instruction.opcode.value.take:
            return self.model(a, b, False, instruction.a_shift, instruction.b_shift, True, take)
        return super().execute(instruction, a, b, state)

    def model(
        self,
        a: int,
        b: int,
        subtract: bool = False,
        a_shift: int = 0,
        b_shift: int = 0,
        wrap: bool = False,
        take: int = Take.WHOLE,
    ) -> int:
        """The result, bit for bit."""
        multiplier, sign = self.multiplier, -1 if subtract else 1
        require_bit("subtract", subtract)
        require_bit("wrap", wrap)
        for name, value in (("a", a), ("b", b), ("a_shift", a_shift), ("b_shift", b_shift)):
            require_operand(name, value, 1 << self._operand_widths[name])
        require_operand("take", take, len(Take) if wrap else 1)
        if not wrap:
            pairs = zip(multiplier.coefficients("a", a), multiplier.coefficients("b", b), strict=True)
            spans = [
                Span(total, total) for x, y in pairs for total in [(x << a_shift) + sign * (y << b_shift)]
            ]
            for trim in self._trims:
                spans = trim(spans)
            return multiplier.pack([span.low for span in spans])
        index = a_shift | b_shift << self.a_shift_bits
        if take == Take.COEFFICIENT:
            require_operand("a coefficient's index", index, TERMS)
            b = multiplier.unpack(b % multiplier.operand_bound)[index]
        elif take == Take.DIGIT:
            b = (b >> index * multiplier.shift) % (1 << multiplier.shift)
        else:
            a, b = a << a_shift, b << b_shift + (multiplier.shift if take == Take.RAISED else 0)
        return (a + sign * b) % (1 << self.wrap_width)

    @property
    def _operand_widths(self) -> dict[str, int]:
        controls = {"subtract": 1, "a_shift": self.a_shift_bits, "b_shift": self.b_shift_bits, "wrap": 1}
        return {"a": self.wrap_width, "b": self.wrap_width, **controls, "take": 2}

    @property
    def _parts(self) -> list[slice]:
        """The coefficients' fields, with the highest stretched to the top of a plain integer."""
        *lower, (start, _) = self.multiplier.fields
        return [*(slice(*ends) for ends in lower), slice(start, self.wrap_width)]

    def _taken(self, pipe: Pipeline, now: Mapping[str, Value]) -> Value:
        b, shift, index = now["b"], self.multiplier.shift, Cat(now["a_shift"], now["b_shift"])
        coefficients = [b[start:stop].as_signed() for start, stop in self.multiplier.fields]
        coefficient = Value.cast(Array(coefficients + coefficients[-1:] * (_INDICES - TERMS))[index])
        digit = Cat(b, Const(0, _INDICES * shift))[: _INDICES * shift].word_select(index, shift)
        choices = {
            Take.WHOLE: b,
            Take.RAISED: b.shift_left(shift),
            Take.COEFFICIENT: coefficient,
            Take.DIGIT: digit,
        }
        return pipe.wire(Value.cast(Array(choices[take] for take in Take)[now["take"]]), "b_taken", len(b))

    def _scaled(self, pipe: Pipeline, word: Value, shift: Value, wrap: Value, name: str) -> list[Value]:
        """Each part of `word << shift`, with guard bits. Only a plain integer shifts from part to part."""
        reach, parts = (1 << len(shift)) - 1, []
        for n, (part, (start, stop)) in enumerate(zip(self._parts, self.multiplier.fields, strict=True)):
            lower = Mux(wrap, word.shift_left(reach)[start : start + reach], 0)
            own = Mux(wrap, word[part].as_signed(), word[start:stop].as_signed())
            shifted = (Cat(lower, own).as_signed() << shift).shift_right(reach)
            parts.append(pipe.wire(shifted, f"{name}{n}", part.stop - part.start + _GUARD_BITS))
        return parts

    def _sums(self, pipe: Pipeline, now: Mapping[str, Value]) -> list[Value]:
        """The parts' sums, in cycle 1. With `wrap`, the first guard bit of each is its carry."""
        wrap, subtract = now["wrap"], now["subtract"]
        indexed = now["take"].matches(Take.COEFFICIENT, Take.DIGIT)
        a_shift, b_shift = (
            pipe.wire(Mux(indexed, 0, now[name]), f"{name}_used") for name in ("a_shift", "b_shift")
        )
        xs = self._scaled(pipe, now["a"], a_shift, wrap, "x")
        ys = self._scaled(pipe, self._taken(pipe, now), b_shift, wrap, "y")
        sums = []
        for n, (x, y) in enumerate(zip(xs, ys, strict=True)):
            x, y = (Cat(v[:-_GUARD_BITS], Mux(wrap, 0, v[-_GUARD_BITS:])) for v in (x, Mux(subtract, ~y, y)))
            total = add_on_chain(x, y, subtract & ~wrap if n else subtract)[: len(x)]
            sums.append(pipe.register(total, f"sum{n}").as_signed())
        return sums

    def _carries(self, pipe: Pipeline, sums: Sequence[Value]) -> list[Value]:
        carries: list[Value] = [Const(0, 1)]
        for n, total in enumerate(sums[:-1], start=1):
            passes_on = total[:-_GUARD_BITS].all() & carries[-1]
            carries.append(pipe.wire(total[-_GUARD_BITS] | passes_on, f"carry{n}"))
        return carries

    def _trim(
        self,
        pipe: Pipeline,
        trim: Trim,
        values: Sequence[Value],
        wrap: Value,
        carries: Sequence[Value],
        name: str,
    ) -> list[Value]:
        """Two cycles: one for each coefficient's small correction, and one to add it."""
        shift, results = trim.carry.shift, []
        values = [signed_wire(pipe, v, max(len(v), shift + 1), f"{name}_in{n}") for n, v in enumerate(values)]
        quotients = [
            signed_wire(pipe, v.shift_right(shift) + v[shift - 1], signed_width([quotient]), f"{name}_q{n}")
            for n, (v, span) in enumerate(zip(values[:-1], trim.spans, strict=False))
            for quotient, _ in [trim.carry.split(span)]
        ]
        estimate = pipe.wire(values[-1].shift_right(trim.ignored_bits), f"{name}_estimate", ESTIMATE_BITS)
        half = 1 << ESTIMATE_BITS - 1
        multiples = [trim.multiple(top) for top in (*range(half), *range(-half, 0))]
        for n, (value, part, span) in enumerate(zip(values, self._parts, trim(trim.spans), strict=True)):
            table = [-multiple * trim.prime[n] for multiple in multiples]
            shape = signed(signed_width([Span(min(table), max(table))]))
            terms = [Value.cast(Array(Const(entry, shape) for entry in table)[estimate])]
            if n:
                terms.append(quotients[n - 1])
            if n < len(quotients):
                terms += multiple_of(quotients[n], -trim.carry.offset)
                value = Mux(wrap, value, value[:shift].as_signed())
            correction = Mux(wrap, carries[n], sum(terms[1:], terms[0]))
            width = max(signed_width([span]), part.stop - part.start)
            total = pipe.register(value, f"{name}_kept{n}") + pipe.register(
                correction, f"{name}_correction{n}"
            )
            results.append(pipe.register(total, f"{name}_out{n}", width).as_signed())
        return results

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        values = self._sums(pipe, {name: pipe.read(operand, 0) for name, operand in operands.items()})
        carries, cycle = self._carries(pipe, values), 1
        for n, trim in enumerate(self._trims):
            values = self._trim(pipe, trim, values, pipe.read(operands["wrap"], cycle), carries, f"trim{n}")
            carries, cycle = [Const(0, 1)] * TERMS, cycle + 2
        word = Cat(value[: part.stop - part.start] for value, part in zip(values, self._parts, strict=True))
        packed = sum(self.multiplier.coefficient_widths)
        beyond = word[packed:] & pipe.read(operands["wrap"], cycle).replicate(self.wrap_width - packed)
        return pipe.number(pipe.wire(Cat(word[:packed], beyond), "result"), cycle, "result")
