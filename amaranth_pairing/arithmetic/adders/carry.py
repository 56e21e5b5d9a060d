"""Pipelined carry propagation: the final adder, wide additions and the conditional subtraction."""

from collections.abc import Sequence
from dataclasses import dataclass

from amaranth.hdl import Array, Cat, Const, Mux, Value

from ..dsp.compressor import Term, add_all, whole
from ..pipeline import Number, Pipeline

# The longest carry chain of one cycle: about 7 ns on an ECP5.
MAX_CHAIN = 136


@dataclass(frozen=True)
class Segment:
    """`width` bits of a sum. Bits of `value` beyond them are guard bits, owed to the next segment."""

    value: Number
    width: int


def chain_spans(width: int) -> list[slice]:
    """`width` bits, cut evenly into as few carry chains as possible."""
    count = -(-width // MAX_CHAIN)
    return [slice(n * width // count, (n + 1) * width // count) for n in range(count)]


def _pad(pipe: Pipeline, number: Number, width: int) -> Number:
    return Number.join([number, pipe.constant(0, width)])[:width]


def pack_rows(terms: Sequence[Term]) -> list[Term]:
    """Join terms that do not overlap into rows, which costs no logic."""
    rows: list[Term] = []
    for term in sorted(terms, key=lambda term: term.shift):
        for n, row in enumerate(rows):
            if row.stop <= term.shift:
                rows[n] = whole(Cat(row.value, term.aligned(row.stop)), row.shift)
                break
        else:
            rows.append(term)
    return rows


def propagate(pipe: Pipeline, segments: Sequence[Segment], name: str) -> Number:
    """The plain binary value of a partitioned number, modulo 2 to the sum of the widths.

    Carries move one chain a cycle, starting as soon as the low segments are ready.
    """
    done: list[Number] = []
    carry = Number(())
    waiting = list(segments)
    while waiting:
        chain = [waiting.pop(0)]
        total = chain[0].value
        if len(carry):
            cycle = max(carry.ready, total.ready)
            while waiting and waiting[0].value.ready <= cycle:
                if sum(segment.width for segment in chain) + waiting[0].width > MAX_CHAIN:
                    break
                chain.append(waiting.pop(0))
            terms, shift = [whole(pipe.read(carry, cycle))], 0
            for segment in chain:
                if len(segment.value):
                    terms.append(whole(pipe.read(segment.value, cycle), shift))
                shift += segment.width
            label = f"{name}{len(done)}"
            total = pipe.capture(add_all(pipe, pack_rows(terms), label).value, cycle, label)
        width = sum(segment.width for segment in chain)
        done.append(_pad(pipe, total, width))
        carry = total[width:]
    return Number.join(done)


def add_chain(pipe: Pipeline, a: Value, b: Value, carry: Value, cycle: int, name: str) -> Number:
    """`a + b + carry` on one carry chain, one bit wider than its operands."""
    return pipe.capture((Cat(1, a) + Cat(carry, b))[1:], cycle, name)


def add_wide(pipe: Pipeline, a: Number, b: Number, carry: Number, name: str) -> Number:
    """`a + b + carry`, one bit wider than `a` and `b`, which are equally wide."""
    sums = []
    for span in chain_spans(len(a)):
        operands = (a[span], b[span], carry)
        cycle = max(operand.ready for operand in operands)
        x, y, z = (pipe.read(operand, cycle) for operand in operands)
        total = add_chain(pipe, x, y, z, cycle, f"{name}{len(sums)}")
        sums.append(total[:-1])
        carry = total[-1:]
    return Number.join([*sums, carry])


def table_entry(index: Value, table: Sequence[int], width: int) -> Value:
    padding = [0] * ((1 << len(index)) - len(table))
    return Value.cast(Array(Const(entry, width) for entry in [*table, *padding])[index])


def add_chosen(pipe: Pipeline, number: Number, chosen: Number, constants: Sequence[int]) -> Number:
    """`number + constants[chosen]`, modulo 2 to the width of `number`."""
    parts, carry = [], pipe.constant(0)
    for span in chain_spans(len(number)):
        cycle, bits = max(number[span].ready, chosen.ready, carry.ready), span.stop - span.start
        table = [(constant >> span.start) % (1 << bits) for constant in constants]
        constant = pipe.wire(table_entry(pipe.read(chosen, cycle), table, bits), f"correction{len(parts)}")
        x, z = pipe.read(number[span], cycle), pipe.read(carry, cycle)
        part = add_chain(pipe, x, constant, z, cycle, f"reduced{len(parts)}")
        parts.append(part[:-1])
        carry = part[-1:]
    return Number.join(parts)


def make_canonical(pipe: Pipeline, number: Number, modulus: int, name: str) -> Number:
    """`number mod modulus`, for a number below twice the modulus."""
    width = max(len(number), modulus.bit_length())
    number = _pad(pipe, number, width)
    negated = pipe.constant((1 << width) - modulus, width)
    difference = add_wide(pipe, number, negated, pipe.constant(0), f"{name}_less")
    cycle = difference.ready
    chosen = Mux(*(pipe.read(part, cycle) for part in (difference[-1:], difference[:-1], number)))
    return pipe.capture(chosen[: modulus.bit_length()], cycle, name)
