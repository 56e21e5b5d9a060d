"""Summing a Karatsuba block in the fabric, one coefficient at a time.

In a block of n plain products D[0..n-1], every pair (x, y) needs D[x] + D[y] at the weight x + y. Taken
together, the pairs of one weight need a run of consecutive D, and the runs share their adders.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from amaranth.hdl import Cat, Value

from ..pipeline import Pipeline
from .compressor import LEVELS_PER_STAGE


@dataclass(eq=False)
class Partial:
    """A sum that is valid in `cycle`, after `levels` adders within that cycle."""

    value: Value
    name: str
    cycle: int
    levels: int = 0
    registered: "Partial | None" = None

    def at(self, pipe: Pipeline, cycle: int) -> "Partial":
        if cycle == self.cycle:
            return self
        if self.registered is None:
            later = pipe.register(self.value, f"{self.name}_c{self.cycle + 1}")
            self.registered = Partial(later, self.name, self.cycle + 1)
        return self.registered.at(pipe, cycle)


def _add(pipe: Pipeline, x: Partial, y: Partial, name: str, width: int, apart: bool) -> Partial:
    cycle = max(operand.cycle + (operand.levels == LEVELS_PER_STAGE) for operand in (x, y))
    x, y = x.at(pipe, cycle), y.at(pipe, cycle)
    total = x.value + y.value
    if apart:
        total = pipe.wire(total, f"{name}_whole", width)
        total = Cat(x.value[0] ^ y.value[0], total[1:])
    return Partial(pipe.wire(total, name, width), name, cycle, max(x.levels, y.levels) + 1)


def sum_coefficients(
    pipe: Pipeline,
    plain: Sequence[Partial],
    signed: Mapping[tuple[int, int], Partial],
    widths: Sequence[int],
    name: str,
    apart: bool,
) -> list[Partial]:
    """The 2n - 1 coefficients of a block, each unsigned and of the given width. See `halve` for `apart`."""
    runs = {(x, x + 1): product for x, product in enumerate(plain)}

    def run(start: int, stop: int) -> Partial:
        if (start, stop) not in runs:
            # Prefixes and suffixes both grow from a power of two, which keeps them shallow and shared.
            half = 1 << ((stop - start - 1).bit_length() - 1)
            middle = stop - half if start and stop == len(plain) else start + half
            width = max(len(product.value) for product in plain) + (stop - start - 1).bit_length()
            label = f"{name}_run{start}to{stop}"
            runs[start, stop] = _add(pipe, run(start, middle), run(middle, stop), label, width, apart)
        return runs[start, stop]

    coefficients = []
    for weight, width in enumerate(widths):
        terms = [run(max(weight + 1 - len(plain), 0), min(weight + 1, len(plain)))]
        terms += [product for (x, y), product in signed.items() if x + y == weight]
        while len(terms) > 1:
            x, y, *terms = sorted(terms, key=lambda term: (term.cycle, term.levels))
            # The coefficient fits its width, so the sums on the way may wrap around.
            terms.append(_add(pipe, x, y, f"{name}_weight{weight}_{len(terms)}", width, apart))
        coefficients.append(terms[0])
    return coefficients
