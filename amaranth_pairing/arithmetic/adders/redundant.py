"""Partitioned redundant numbers: wide sums whose carries wait in guard bits until they are needed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from amaranth.hdl import Cat, Const, Mux, Signal, Value

from amaranth_pairing._checks import MAX_WIDTH, require_integer, require_operand
from amaranth_pairing.errors import InputError

from .._words import add_on_chain
from ..pipeline import Number, Pipeline, PipelineConfig


@dataclass(frozen=True, kw_only=True)
class RedundantForm:
    """An integer as the sum of `part << shift` over a few parts (Sakamoto et al., eq. 8).

    Each part is a two's complement number with `guard_bits` more bits than lie between its shift and
    the next. Parts are added with no carry from one to another, so the longest carry chain is one part
    long. They are packed side by side, lowest first, into `packed_width` bits.

    A plain number enters by `split`, which is only wiring; `add` adds and subtracts; and a
    `RedundantResolver` leads back to binary. `pack` and `unpack` convert Python integers.

    A sum is exact if at most `max_added` plain numbers were added into it and at most `max_subtracted`
    subtracted, in any order and grouping. Both are at least 2^(guard_bits - 1). A number that is
    doubled counts twice, and subtracting a sum exchanges its two counts.

    Parameters
    ----------
    width : int
        The bits of the plain, unsigned numbers that go in; 2 to 2,048.
    partitions : int
        The number of parts, up to half the width. It need not divide the width.
    guard_bits : int
        The extra bits of each part, its sign included; 1 to 64.

    Raises
    ------
    InputError
        If a parameter is out of range.
    """

    width: int
    partitions: int = 4
    guard_bits: int = 8

    def __post_init__(self) -> None:
        require_integer("width", self.width, 2, MAX_WIDTH)
        require_integer("partitions", self.partitions, 1, self.width // 2)
        require_integer("guard_bits", self.guard_bits, 1, 64)

    @cached_property
    def _spans(self) -> list[slice]:
        """Where each part's bits lie in a plain number."""
        edges = [n * self.width // self.partitions for n in range(self.partitions + 1)]
        return [slice(low, high) for low, high in pairwise(edges)]

    @cached_property
    def _fields(self) -> list[slice]:
        """Where each part lies in a packed number."""
        guard = self.guard_bits
        return [slice(s.start + n * guard, s.stop + (n + 1) * guard) for n, s in enumerate(self._spans)]

    @property
    def packed_width(self) -> int:
        """The bits of a packed number."""
        return self._fields[-1].stop

    def _terms_within(self, slack: int) -> int:
        widest = -(-self.width // self.partitions)
        return ((1 << (widest + self.guard_bits - 1)) - slack) // ((1 << widest) - 1)

    @property
    def max_added(self) -> int:
        """How many plain numbers may be added into a sum. With one more, a part can overflow."""
        return self._terms_within(1)

    @property
    def max_subtracted(self) -> int:
        """How many plain numbers may be subtracted from it besides."""
        return self._terms_within(0)

    def pack(self, plain: int) -> int:
        """The packed form of a plain number."""
        require_operand("plain", plain, 1 << self.width)
        return sum(_bits(plain, s) << f.start for s, f in zip(self._spans, self._fields, strict=True))

    def unpack(self, packed: int) -> int:
        """The integer, of either sign, that a packed number stands for."""
        require_operand("packed", packed, 1 << self.packed_width)
        total = 0
        for span, field in zip(self._spans, self._fields, strict=True):
            sign = 1 << (field.stop - field.start - 1)
            total += ((_bits(packed, field) ^ sign) - sign) << span.start
        return total

    def split(self, plain: Value) -> Value:
        """`pack` in hardware, where it costs no logic."""
        _require_width("plain", plain, self.width)
        return Cat(Cat(plain[span], Const(0, self.guard_bits)) for span in self._spans)

    def add(self, a: Value, b: Value, subtract: Value | bool = False) -> Value:
        """`a + b` or `a - b` of packed numbers, combinationally, for one LUT per bit on Xilinx parts."""
        _require_width("a", a, self.packed_width)
        _require_width("b", b, self.packed_width)
        negate = Value.cast(subtract).bool()
        return Cat(add_on_chain(a[f], Mux(negate, ~b[f], b[f]), negate)[:-1] for f in self._fields)


def _bits(value: int, span: slice) -> int:
    return value % (1 << span.stop) >> span.start


def _from_flip_flops(pipe: Pipeline, number: Number, cycle: int) -> Value:
    """An operand in `cycle`, by way of a register whose reset keeps it out of a LUT shift register.

    Synthesis makes those of three stages or more, and they give their output a nanosecond later.
    """
    if cycle < 3:
        return pipe.read(number, cycle)
    last_stage = Signal(len(number), name=f"part_c{cycle}")
    pipe.sync.append(last_stage.eq(pipe.read(number, cycle - 1)))
    return last_stage


def _require_width(name: str, value: Value, width: int) -> None:
    if len(value) != width:
        raise InputError(f"{name} must have {width} bits, not {len(value)}")


def _require_form(form: object) -> None:
    if not isinstance(form, RedundantForm):
        raise TypeError(f"form must be a RedundantForm, not {form!r}")


@dataclass(frozen=True, kw_only=True)
class RedundantAdder(PipelineConfig):
    """`value = a ± b` in a `RedundantForm`, one result per cycle with a latency of one.

    `create()` gives a pipelined unit whose operands are the packed numbers `a` and `b`, and `subtract`.

    Parameters
    ----------
    form : RedundantForm
        It states how many terms a sum may have.
    """

    form: RedundantForm

    def __post_init__(self) -> None:
        _require_form(self.form)

    @property
    def interval(self) -> int:
        return 1

    def model(self, a: int, b: int, subtract: bool = False) -> int:
        """The result, bit for bit. A part that overflows wraps around."""
        require_operand("a", a, 1 << self.form.packed_width)
        require_operand("b", b, 1 << self.form.packed_width)
        sign = -1 if subtract else 1
        return sum(((_bits(a, f) + sign * _bits(b, f)) << f.start) % (1 << f.stop) for f in self.form._fields)

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {"a": self.form.packed_width, "b": self.form.packed_width, "subtract": 1}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        a, b, subtract = (pipe.read(operands[name], 0) for name in ("a", "b", "subtract"))
        return pipe.capture(self.form.add(a, b, subtract), 0, "sum")


@dataclass(frozen=True, kw_only=True)
class RedundantResolver(PipelineConfig):
    """`value = packed + offset mod 2^result_width`, in plain binary: Sakamoto's ToUint module.

    The guard bits move up one part per cycle, and there is one result per cycle. A negative sum comes out
    in two's complement, unless an offset that is a large enough multiple of the modulus lifts it.
    `create()` gives a pipelined unit whose operand is `packed`.

    Parameters
    ----------
    form : RedundantForm
        The form of the operand.
    offset : int
        A constant to add, not negative.
    width : int, optional
        The bits of the result, at least the form's width. The default, the form's width and guard
        bits together, holds the two's complement of any sum of up to 2^(guard_bits - 1) terms a side.

    Raises
    ------
    InputError
        If the width is too small for the form or for the offset.
    """

    form: RedundantForm
    offset: int = 0
    width: int | None = None

    def __post_init__(self) -> None:
        _require_form(self.form)
        if self.width is not None:
            require_integer("width", self.width, self.form.width, 2 * MAX_WIDTH)
        require_operand("offset", self.offset, 1 << self.result_width)

    @property
    def interval(self) -> int:
        return 1

    @property
    def result_width(self) -> int:
        """The bits of the result: `width`, or its default."""
        return self.width or self.form.width + self.form.guard_bits

    def model(self, packed: int) -> int:
        """The result, bit for bit."""
        return (self.form.unpack(packed) + self.offset) % (1 << self.result_width)

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {"packed": self.form.packed_width}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        """Every step is one two-operand adder, although it takes a part, a carry and some of the offset.

        Each step also adds the offset's bits that lie under its carry out. Above a carry there is then
        only a constant, or one less if the carry is negative.
        """
        form, under = self.form, self.form.guard_bits + 1
        pieces: list[Number] = []
        carry, cycle, owed = Number(()), 0, self.offset
        for n, (span, field) in enumerate(zip(form._spans, form._fields, strict=True)):
            if span.stop == form.width:
                bits = width = self.result_width - span.start
                constant = owed
            else:
                # The part is within a quarter of the total's range, the centred constant within half,
                # and the carry within a quarter, as parts have at least two bits.
                bits = span.stop - span.start
                width, half = bits + under + 1, 1 << (bits + under - 1)
                constant = (owed + half) % (2 * half) - half
                owed = (owed - constant) >> bits
            addend: Value = Const(constant, width)
            if n:
                carried, above = pipe.read(carry, cycle), constant >> under
                addend = Cat(carried[:-1], Mux(carried[-1], Const(above - 1, width), Const(above, width)))
            part = pipe.wire(
                _from_flip_flops(pipe, operands["packed"][field], cycle).as_signed(), f"part{n}", width
            )
            if n or constant:
                total = add_on_chain(part, addend[:width], Const(0))[:width]
                number, cycle = pipe.capture(total, cycle, f"resolved{n}"), cycle + 1
            else:
                number = pipe.number(part, cycle, "lowest")
            pieces.append(number[:bits])
            carry = number[bits:]
        return Number.join(pieces)
