"""A product with a constant, from shifts and adders alone."""

import re

from amaranth.hdl import Value

from ..pipeline import Pipeline
from .compressor import Term


def windows(constant: int, longest: int) -> list[tuple[int, int]]:
    """(odd factor, shift) pairs that sum to the constant. Only all ones go beyond `longest` bits."""
    bits = f"{constant:b}"
    pattern = f"1{{{longest + 1},}}|1(?:[01]{{0,{longest - 2}}}1)?" if longest > 1 else "1"
    return [(int(found[0], 2), len(bits) - found.end()) for found in re.finditer(pattern, bits)]


def _multiple(pipe: Pipeline, x: Value, factor: int, known: dict[int, Value], name: str) -> Value:
    """For factors of up to four bits and runs of ones, it is at most two adders deep."""
    if factor not in known:
        top = factor.bit_length() - 1
        if factor > 3 and factor.bit_count() > top:
            total = (x << top + 1) - x
        else:
            total = (x << top) + _multiple(pipe, x, factor - (1 << top), known, name)
        known[factor] = pipe.wire(total, f"{name}_times{factor}", len(x) + top + 1)
    return known[factor]


def shifted_copies(x: Value, constant: int) -> list[Term]:
    """Terms that sum to `x * constant`: one for each set bit."""
    return [Term(x, shift, (1 << len(x)) - 1) for _, shift in windows(constant, 1)]


def shared_multiples(pipe: Pipeline, x: Value, constant: int, name: str) -> list[Term]:
    """Terms that sum to `x * constant` a cycle later: a third as many, for a few multiples of `x`."""
    parts, known = windows(constant, 4), {1: x}
    held = {
        factor: pipe.register(_multiple(pipe, x, factor, known, name), f"{name}_held{factor}")
        for factor in dict(parts)
    }
    return [Term(held[factor], shift, factor * ((1 << len(x)) - 1)) for factor, shift in parts]
