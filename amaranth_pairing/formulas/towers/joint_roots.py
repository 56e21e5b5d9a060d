"""Several square roots side by side, in Fp and Fp2, for primes that are 3 modulo 4.

A root is a chain of squarings that each wait for the last, so four chains take no longer than one. A root in
Fp2 takes one such chain here, not two in a row: the Frobenius map halves the exponent.
"""

from collections.abc import Sequence
from typing import cast

from ..language.blame import formula_error
from ..language.coordinates import F, TowerElement, constant_like, select
from ..language.field import Element, Flag
from ..language.routines import field_of, is_compact, repeat, routine
from .fp2 import Fp2
from .roots import inverse_root

Lanes = tuple[TowerElement, ...]
# y with y^2 x = 1, and a set flag. For a non-square, y^2 x is -1 in Fp and 1/xi in Fp2. For 0, y is 0.
InverseRoot = tuple[TowerElement, Flag]

LANES = 4


def inverse_roots(values: Sequence[TowerElement]) -> list[InverseRoot]:
    """Of up to `LANES` values. If any is in Fp2, the last of four must be in Fp, and p is 11 modulo 16."""
    if is_compact(values):
        return list(map(inverse_root, values))
    # Every use is brought to one of two shapes, so that there are only two copies of the microcode.
    zero = field_of(values).constant(0)
    lanes = [*values, *[zero] * (LANES - len(values))]
    tower = next((value.tower for value in values if isinstance(value, Fp2)), None)
    if tower is None:
        return list(_inverse_roots(tuple(lanes)))[: len(values)]
    wide = [Fp2(x, zero, tower) if isinstance(x, Element) else x for x in lanes[:-1]]
    roots = _inverse_roots((*wide, lanes[-1]))
    return [
        _narrowed(*root) if isinstance(x, Element) else root for x, root in zip(values, roots, strict=False)
    ]


def _narrowed(y: TowerElement, is_square: Flag) -> InverseRoot:
    """Every element of Fp has a root in Fp2, which is imaginary if it has none in Fp."""
    return (y.c0 + y.c1, y.c1.is_zero()) if isinstance(y, Fp2) else (y, is_square)


@routine
def _inverse_roots(values: Lanes) -> tuple[InverseRoot, ...]:
    bases, factors = zip(*map(_split_power, values), strict=True)
    powers = _power(bases, field_of(values).modulus // 16)
    guesses = (power * factor for power, factor in zip(powers, factors, strict=True))
    return tuple(map(_corrected, values, guesses))


def _split_power(x: TowerElement) -> tuple[TowerElement, TowerElement]:
    """b and c such that b^(p // 16) * c is x^((p - 3)/4) in Fp, or x^((p^2 - 9)/16) in Fp2."""
    rest = field_of(x).modulus % 16
    if isinstance(x, Element) and rest % 4 == 3:
        return x**4, x ** (rest // 4)
    if isinstance(x, Fp2) and rest == 11:
        fourth = x**4
        seventh = x**3 * fourth
        return seventh * (fourth * x.frobenius(1)), seventh
    raise formula_error(f"roots side by side are not for {type(x).__name__} with p = {rest} modulo 16")


def _corrected(x: F, y: F) -> tuple[F, Flag]:
    """From a y for which y^2 x is a root of unity: a second one in Fp, and an eighth one in Fp2."""
    error = y.square() * x
    if not isinstance(error, Fp2):
        return y, ~(error + 1).is_zero()
    tower = error.tower
    eighth = tower.root((0, 1), 2)
    is_square = (error.c0 * error.c1).is_zero()
    # Each step halves the order of the error, as in the method of Tonelli and Shanks.
    to_fourth = tower.root(tower.div(eighth, tower.xi), 2)
    root = cast(Fp2, y)
    root, error = select(
        is_square, (root, error), (root.times_constant(to_fourth), error.times_constant(eighth))
    )
    is_real = error.c1.is_zero()
    root = select(is_real, root, root.times_constant(eighth))
    is_negative = (error.c0 - error.c1 + 1).is_zero()
    return cast(F, select(is_negative, root.times_constant((0, 1)), root)), is_square


@routine
def _multiply(xs: Lanes, ys: Lanes) -> Lanes:
    return tuple(x * y for x, y in zip(xs, ys, strict=True))


def _window_bits(values: Lanes) -> int:
    """The programmable core, which has no inverter, also has no room in its registers for a larger table."""
    return 4 if field_of(values).has_inverter else 3


def _next_window(xs: Lanes, factors: Lanes) -> Lanes:
    for _ in range(_window_bits(xs)):
        xs = tuple(x.square() for x in xs)
    return tuple(x * factor for x, factor in zip(xs, factors, strict=True))


def _power(bases: Lanes, exponent: int) -> Lanes:
    """Windows of one size take a few more products than sliding ones, and far less microcode."""
    window = _window_bits(bases)
    table = [tuple(constant_like(base, 1) for base in bases), bases]
    while len(table) < 1 << window:
        table.append(_multiply(table[-1], bases))
    shifts = reversed(range(0, exponent.bit_length(), window))
    first, *digits = ((exponent >> shift) % len(table) for shift in shifts)
    powers = table[first]
    for digit in digits:
        powers = repeat(1, _next_window, powers, table[digit])
    return powers
