"""Covering a product with DSP tiles, by the asymmetric Karatsuba rule of Awaludin et al.

Two digit products of equal weight take one multiplier, given two others that are needed anyway:

    a[i]*b[l] + a[k]*b[j] = (a[i] - a[k]) * (b[l] - b[j]) + a[i]*b[j] + a[k]*b[l]
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from amaranth.hdl import Signal, Value

from amaranth_pairing.targets.target import Tile

from ..pipeline import Pipeline
from .blocks import Registers, add_block
from .coefficients import Partial, sum_coefficients
from .compressor import Term

DigitProduct = tuple[int, int]


@dataclass(frozen=True)
class Tiling:
    """Each block lists (i, j) for its plain products a[i]*b[j]. Any two of them give both cross products."""

    tile: Tile
    a_digit: int
    b_digit: int
    blocks: tuple[tuple[DigitProduct, ...], ...]

    @property
    def multipliers(self) -> int:
        return sum(math.comb(len(block) + 1, 2) for block in self.blocks)


def karatsuba_tiling(tile: Tile, a_width: int, b_width: int, a_digit: int, b_digit: int) -> Tiling:
    # Digits of a and of b that lie this many bits apart trade places without changing the weight.
    period = math.lcm(a_digit, b_digit)
    a_stride, b_stride = period // a_digit, period // b_digit
    a_digits, b_digits = range(-(-a_width // a_digit)), range(-(-b_width // b_digit))
    blocks = []
    for a_first, b_first in itertools.product(range(a_stride), range(b_stride)):
        rows, columns = a_digits[a_first::a_stride], b_digits[b_first::b_stride]
        while rows and columns:
            diagonal = tuple(zip(rows, columns, strict=False))
            blocks.append(diagonal)
            if len(rows) > len(columns):
                rows = rows[len(diagonal) :]
            else:
                columns = columns[len(diagonal) :]
    return Tiling(tile, a_digit, b_digit, tuple(blocks))


def schoolbook_tiling(
    tile: Tile, a_width: int, b_width: int, a_digit: int, b_digit: int, low_bits: int
) -> Tiling:
    """Every digit product that reaches the `low_bits` lowest bits."""
    products = itertools.product(range(-(-a_width // a_digit)), range(-(-b_width // b_digit)))
    return Tiling(
        tile, a_digit, b_digit, tuple(((i, j),) for i, j in products if i * a_digit + j * b_digit < low_bits)
    )


@functools.cache
def best_tiling(
    tile: Tile, a_width: int, b_width: int, low_bits: int | None = None, *, schoolbook: bool = False
) -> Tiling:
    """The tiling with the fewest DSP blocks. A tie goes to schoolbook, which needs fewer LUTs."""
    wanted = a_width + b_width if low_bits is None else low_bits
    unsigned, digits = tile.schoolbook_digits, (tile.a_digit, tile.b_digit)
    candidates = [
        schoolbook_tiling(tile, a_width, b_width, x, y, wanted) for x, y in (unsigned, unsigned[::-1])
    ]
    if not schoolbook:
        candidates += [karatsuba_tiling(tile, a_width, b_width, x, y) for x, y in (digits, digits[::-1])]
    return min(candidates, key=lambda tiling: tiling.multipliers)


def dsp_tile(pipe: Pipeline, tile: Tile, a: Value, b: Value, name: str) -> Signal:
    """One DSP block: `a * b`, a cycle later.

    A bare multiplier is left to inference, with its registers in the fabric: nextpnr does not time a
    multiplication between the ECP5 block's own registers.
    """
    if tile.block == "multiplier":
        return pipe.register(a * b, name)
    return add_block(pipe, tile, a, b, name, shape=(a * b).shape()).result


class _Array:
    """Builds a tiling's blocks. Each gives its sums with the digit products that they stand for."""

    def __init__(self, pipe: Pipeline, tiling: Tiling, a: Value, b: Value, name: str, apart: bool) -> None:
        self._pipe, self._tiling, self._name, self._apart = pipe, tiling, name, apart
        self._a = [a[n : n + tiling.a_digit] for n in range(0, len(a), tiling.a_digit)]
        self._b = [b[n : n + tiling.b_digit] for n in range(0, len(b), tiling.b_digit)]
        self._differences: dict[str, Value] = {}

    def maximum(self, products: Sequence[DigitProduct]) -> int:
        return sum(((1 << len(self._a[i])) - 1) * ((1 << len(self._b[j])) - 1) for i, j in products)

    def _difference(self, operand: str, x: int, y: int) -> Value:
        label, digits = f"{self._name}_{operand}{x}_less_{y}", self._a if operand == "a" else self._b
        if label not in self._differences:
            self._differences[label] = self._pipe.register(digits[x] - digits[y], label)
        return self._differences[label]

    def _product(self, x: Value, y: Value, label: str, cycle: int) -> Partial:
        label = f"{self._name}_{label}"
        return Partial(dsp_tile(self._pipe, self._tiling.tile, x, y, label), label, cycle)

    def _plain(self, block: Sequence[DigitProduct]) -> list[Partial]:
        return [self._product(self._a[i], self._b[j], f"a{i}b{j}", 1) for i, j in block]

    def in_fabric(self, block: Sequence[DigitProduct]) -> Iterator[tuple[Partial, list[DigitProduct]]]:
        """For bare multipliers: one sum for each weight."""
        plain = self._plain(block)
        signed = {
            (x, y): self._product(
                self._difference("a", i, k), self._difference("b", n, j), f"a{i}b{n}_a{k}b{j}", 2
            )
            for (x, (i, j)), (y, (k, n)) in itertools.combinations(enumerate(block), 2)
        }
        weights: dict[int, list[DigitProduct]] = {}
        for (x, (i, _)), (y, (_, j)) in itertools.product(enumerate(block), repeat=2):
            weights.setdefault(x + y, []).append((i, j))
        widths = [self.maximum(products).bit_length() for products in weights.values()]
        return zip(
            sum_coefficients(self._pipe, plain, signed, widths, plain[0].name, self._apart),
            weights.values(),
            strict=True,
        )

    def in_blocks(self, block: Sequence[DigitProduct]) -> Iterator[tuple[Partial, list[DigitProduct]]]:
        """For a DSP48: the pre-adder takes the wider difference, and the post-adder the plain products."""
        plain = dict(zip(block, self._plain(block), strict=True))
        yield from ((total, [product]) for product, total in plain.items())
        for (i, j), (k, n) in itertools.combinations(block, 2):
            if self._tiling.a_digit >= self._tiling.b_digit:
                first, second, other = self._a[i], self._a[k], self._difference("b", n, j)
            else:
                first, second, other = self._b[n], self._b[j], self._difference("a", i, k)
            products, label = [(i, n), (k, j)], f"{self._name}_a{i}b{n}_a{k}b{j}"
            pair = add_block(
                self._pipe,
                self._tiling.tile,
                first,
                other,
                label,
                shape=self.maximum(products).bit_length(),
                minus=second,
                addend=plain[i, j].value + plain[k, n].value,
                registers=Registers(pre_adder=1),
            )
            yield Partial(pair.result, label, 2), products


def digit_products(
    pipe: Pipeline, tiling: Tiling, a: Value, b: Value, name: str, *, apart: bool = False
) -> tuple[list[Term], int, int]:
    """Terms that sum to `a * b`, the cycles they take, and the adders they pass in their last cycle."""
    array = _Array(pipe, tiling, a, b, name, apart)
    build = array.in_blocks if tiling.tile.has_adders else array.in_fabric
    sums = [entry for block in tiling.blocks for entry in build(block)]
    cycles, levels = max((total.cycle, total.levels) for total, _ in sums)
    terms = []
    for total, products in sums:
        (i, j), most = products[0], array.maximum(products)
        value = total.at(pipe, cycles).value[: most.bit_length()]
        terms.append(Term(value, i * tiling.a_digit + j * tiling.b_digit, most))
    return terms, cycles, levels
