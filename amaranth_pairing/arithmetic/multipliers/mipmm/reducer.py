"""The MIPMM's reduction in hardware. Coefficients pass through it one per cycle, lowest first."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from amaranth.hdl import Cat, Mux, Signal, Value, signed

from ...dsp.compressor import LEVELS_PER_STAGE
from ...pipeline import Pipeline
from .form import ZERO, CarryPass, Reduction, Span, signed_width


@dataclass(frozen=True)
class Coefficients:
    """`value` shows coefficient i, which lies in `spans[i]`, in cycle `start + i`."""

    value: Value
    start: int
    spans: Sequence[Span]


def when(pipe: Pipeline, cycles: Iterable[int], name: str) -> Signal:
    """High when some operation is in one of `cycles`, which need not be consecutive."""
    return pipe.register(Cat(pipe.at(cycle - 1) for cycle in cycles).any(), name)


def signed_wire(pipe: Pipeline, value: Value, width: int, name: str) -> Signal:
    signal = Signal(signed(width), name=name)
    pipe.comb.append(signal.eq(value))
    return signal


@dataclass(frozen=True)
class _Addend:
    """`sign * value << shift`."""

    value: Value
    sign: int = 1
    shift: int = 0


def _multiple(value: Value, factor: int) -> list[_Addend]:
    """`value * factor`, by the non-adjacent form of the factor."""
    addends, shift = [], 0
    while factor:
        if factor % 2:
            addends.append(_Addend(value, 2 - factor % 4, shift))
            factor -= addends[-1].sign
        factor, shift = factor // 2, shift + 1
    return addends


def multiple_of(value: Value, factor: int) -> list[Value]:
    """Terms that add up to `value * factor`, which synthesis would give a DSP block."""
    return [(x.value if x.sign > 0 else -x.value).shift_left(x.shift) for x in _multiple(value, factor)]


def _add(pipe: Pipeline, x: _Addend, y: _Addend, width: int, name: str) -> _Addend:
    """`x + y`, modulo 2^width. Its sign is negative only if both of theirs are."""
    x, y = sorted((x, y), key=lambda addend: (-addend.sign, addend.shift))
    shift = min(x.shift, y.shift)
    first, gap = x.value.shift_left(x.shift - shift), y.shift - shift
    total = separate_sum(first.shift_right(gap), y.value, subtract=x.sign != y.sign)
    passed = signed_wire(pipe, first, max(gap, 1), f"{name}_low")[:gap]
    joined = Cat(passed, total).as_signed()
    return _Addend(signed_wire(pipe, joined, max(min(len(joined), width - shift), 1), name), x.sign, shift)


def separate_sum(x: Value, y: Value, *, subtract: bool = False) -> Value:
    """`x + y` or `x - y` on a carry chain of its own.

    Yosys merges adjoining adders into 3:2 counters, at twice the LUTs. A spare low column prevents it.
    """
    x, y = (v if v.shape().signed else Cat(v, 0) for v in (x, y))
    x, y = Cat(1, x).as_signed(), Cat(0, y).as_signed()
    return (x - y if subtract else x + y).shift_right(1)


def _sum(pipe: Pipeline, addends: list[_Addend], width: int, name: str) -> tuple[Value, int]:
    """A register with the sum, modulo 2^width, and the cycles it takes. One addend must be positive."""
    level = cycles = 0
    while len(addends) > 1:
        if level and level % LEVELS_PER_STAGE == 0:
            kept = (pipe.register(x.value, f"{name}_r{cycles}_{n}") for n, x in enumerate(addends))
            addends, cycles = (
                [_Addend(v, x.sign, x.shift) for v, x in zip(kept, addends, strict=True)],
                cycles + 1,
            )
        pairs = zip(addends[::2], addends[1::2], strict=False)
        sums = [_add(pipe, x, y, width, f"{name}_l{level}_{n}") for n, (x, y) in enumerate(pairs)]
        addends, level = sums + addends[2 * len(sums) :], level + 1
    total = signed_wire(pipe, addends[0].value.shift_left(addends[0].shift), width, f"{name}_total")
    return pipe.register(total, name), cycles + 1


def _carry(pipe: Pipeline, carry: CarryPass, stream: Coefficients, name: str) -> Coefficients:
    x, start, count = stream.value, stream.start, len(stream.spans)
    x = signed_wire(pipe, x, max(len(x), carry.shift + 1), f"{name}_in")
    quotient, remainder = x.shift_right(carry.shift), x[: carry.shift]
    if carry.rounded:
        quotient, remainder = quotient + remainder[-1], remainder.as_signed()
    if top_is_wide := carry.split(stream.spans[-1])[0] != ZERO:
        top = pipe.at(start + count - 1)
        quotient, remainder = Mux(top, 0, quotient), Mux(top, x, remainder)
    quotient_width = signed_width([carry.split(span)[0] for span in stream.spans[:-1]])
    quotient = signed_wire(pipe, quotient, quotient_width, f"{name}_quotient")
    if carry.rounded or top_is_wide:
        quotient = pipe.register(quotient, f"{name}_quotient_ready")
        remainder, start = pipe.register(remainder, f"{name}_remainder"), start + 1

    carries = pipe.during(range(start, start + count - 1), f"{name}_carries")
    carried = pipe.register(Mux(carries, quotient, 0), f"{name}_carried")
    spans = carry(stream.spans)
    addends = [_Addend(carried), *_multiple(quotient, -carry.offset), _Addend(remainder)]
    total, cycles = _sum(pipe, addends, signed_width(spans), name)
    return Coefficients(total, start + cycles, spans)


def _cancel(pipe: Pipeline, reduction: Reduction, stream: Coefficients) -> Coefficients:
    """Phase 3, as a recursive filter. With w the coefficients being cancelled, and 0 in other cycles,

        y[i] = c[i] - 6*sign*w[i-1] - 24*w[i-2] - 36*(sign*w[i-3] + w[i-4])

    where the sign is the seed's. All but the second term are summed in earlier cycles.
    """
    sign = 1 if reduction.seed > 0 else -1
    spans, steps = reduction.cancel(stream.spans), reduction.steps
    width, w_width = signed_width(spans), signed_width(spans[:steps])

    def times(value: Value, shift: int, name: str) -> Value:
        """`value * (2^shift + 1)`."""
        return _add(pipe, _Addend(value), _Addend(value, 1, shift), width, name).value

    def less(x: Value, y: Value, sign: int, shift: int, name: str) -> Value:
        return signed_wire(
            pipe, _add(pipe, _Addend(x), _Addend(y, -sign, shift), width, name).value, width, name
        )

    w = Signal(signed(w_width), reset_less=True)
    triple = times(w, 1, "triple")
    pair = _add(pipe, _Addend(pipe.register(w, "w_before")), _Addend(w, sign), width, "pair").value
    far = pipe.register(times(pair, 3, "nine_pairs"), "far")
    near = less(less(stream.value, far, 1, 2, "less_far"), triple, 1, 3, "less_near")
    y = less(pipe.register(near, "near"), triple, sign, 1, "y")

    cancelling = pipe.during(range(stream.start + 1, stream.start + 1 + steps), "cancelling")
    pipe.sync.append(w.eq(Mux(cancelling, y, 0)))
    return Coefficients(pipe.register(y, "divided"), stream.start + 2 + steps, spans[steps:])


def reduce_coefficients(pipe: Pipeline, reduction: Reduction, stream: Coefficients) -> Coefficients:
    """The five coefficients of the result, from the `reduction.length` of the product."""
    for n, carry in enumerate(reduction.before):
        stream = _carry(pipe, carry, stream, f"before{n}")
    stream = _cancel(pipe, reduction, stream)
    for n, carry in enumerate(reduction.after):
        stream = _carry(pipe, carry, stream, f"after{n}")
    return stream
