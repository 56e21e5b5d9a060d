"""Square roots and inverses in Fp, Fp2 and Fp4, in constant time.

All of them share the microcode of one exponentiation in Fp. Below, p - 1 is 2^s times an odd m.
"""

import functools
import itertools
from collections.abc import Callable
from typing import cast

from sympy import sqrt_mod

from ..language.blame import formula_error
from ..language.coordinates import F, elements_in, select
from ..language.field import Element, Flag
from ..language.routines import repeat, routine
from .fp2 import Fp2
from .fp4 import Fp4
from .quadratic import Quadratic


def square_root(x: F) -> tuple[F, Flag]:
    """A root of x, and whether x is a square; 0 is one. If it is not, the root means nothing.

    x is an `Element`, an `Fp2` or an `Fp4`, and the modulus must be prime. In Fp it costs one
    exponentiation and about s^2 / 2 squarings, where 2^s divides p - 1. Those are negligible on BLS12-381,
    and take as long as three more exponentiations on BLS12-377, where s is 46. In Fp2 it costs twice as
    much, and in Fp4 four times.
    """
    if isinstance(x, Element):
        root = x * _inverse_root(x)[0]
    elif isinstance(x, Fp2):
        norm = x.norm()
        root = _fp2_root(x, norm * _inverse_root(norm)[0])
    elif isinstance(x, Fp4):
        halves, norm = x.halves, x.halves.norm()
        norm_root = norm * _fp2_inverse_root(norm)[0]
        root = Fp4(
            Quadratic(*_halves(halves.c0, halves.c1, norm_root, _fp2_inverse_root, Fp2.times_xi)), x.tower
        )
    else:
        raise formula_error(f"square_root takes an element of Fp, Fp2 or Fp4, not {type(x).__name__}")
    root = cast(F, root)
    return root, (root.square() - x).is_zero()


def inverse_root(x: F) -> tuple[F, Flag]:
    """One of `joint_roots.inverse_roots`, alone."""
    root, is_square = _fp2_inverse_root(x) if isinstance(x, Fp2) else _inverse_root(cast(Element, x))
    return cast(F, root), is_square | x.is_zero()


def inverse(x: F) -> F:
    """The inverse, or 0 for 0."""
    if isinstance(x, Fp4):
        return cast(F, Fp4(x.halves.conjugate().scaled(inverse(x.halves.norm())), x.tower))
    if isinstance(x, Fp2):
        return cast(F, x.frobenius(1) * inverse(x.norm()))
    return cast(F, _fp_inverse(cast(Element, x)))


def _fp_inverse(x: Element) -> Element:
    if x.field.has_inverter:
        return x.inverse()
    x.field.require_prime("an inversion")
    # p - 2 is m - 1, plus m times each power of 2 below 2^s.
    root, error = _first_guess(x)
    return repeat(_two_adicity(x.field.modulus), _gather_squares, (root.square(), error))[0]


def _gather_squares(state: tuple[Element, Element]) -> tuple[Element, Element]:
    product, square = state
    return product * square, square.square()


@routine
def _first_guess(x: Element) -> tuple[Element, Element]:
    """x^((m - 1)/2), which would be the inverse of a root if x^m were 1; and x^m."""
    p = x.field.modulus
    root = x ** (p >> _two_adicity(p) + 1)
    return root, root.square() * x


def _two_adicity(p: int) -> int:
    return ((p - 1) & (1 - p)).bit_length() - 1


@functools.cache
def _root_of_unity(p: int) -> int:
    """A generator of the elements whose order is a power of 2. It is no square."""
    non_square = next(n for n in itertools.count(2) if pow(n, p // 2, p) == p - 1)
    return pow(non_square, p >> _two_adicity(p), p)


def _halve_order(state: tuple[Element, ...]) -> tuple[Element, ...]:
    """A round of Tonelli and Shanks. `sign` is 1 or -1: the highest power of the error that may not be 1."""
    sign, error, root, unity = state
    settled, next_unity = (sign - 1).is_zero(), unity.square()
    error = error * settled.select(1, next_unity)
    return error, error, root * settled.select(1, unity), next_unity


def _square_first(state: tuple[Element, ...]) -> tuple[Element, ...]:
    return state[0].square(), *state[1:]


@routine
def _inverse_root(x: Element) -> tuple[Element, Flag]:
    """y with y^2 x = 1, and a set flag; or, for a non-square, y with y^2 x `_root_of_unity` = 1."""
    x.field.require_prime("a square root")
    p = x.field.modulus
    rounds, unity = _two_adicity(p), _root_of_unity(p)
    root, error = _first_guess(x)
    sign, *_ = repeat(rounds - 1, _square_first, (error,) * 4)
    is_square = (sign - 1).is_zero()
    error = error * is_square.select(1, unity)
    state = error, error, root, x.field.constant(unity)
    for squarings in reversed(range(rounds - 1)):
        state = repeat(1, _halve_order, repeat(squarings, _square_first, state))
    return state[2], is_square


def _inverse_root_or(x: Element, non_square: int) -> tuple[Element, Flag]:
    """`_inverse_root` with another non-square in place of the root of unity."""
    p = x.field.modulus
    root, is_square = _inverse_root(x)
    factor = cast(int, sqrt_mod(_root_of_unity(p) * pow(non_square, -1, p) % p, p))
    return root * is_square.select(1, factor), is_square


def _halves(
    a0: F, a1: F, norm_root: F, inverse_root: Callable[[F], tuple[F, Flag]], times_n: Callable[[F], F]
) -> tuple[F, F]:
    """The root x0 + x1*s of a0 + a1*s, where s^2 = n is also the non-square of `inverse_root`.

    Of x0^2 and n*x1^2, one is (a0 + norm_root)/2. Which one shows in whether that is a square, and the other
    half follows from a1 = 2*x0*x1.
    """
    half = elements_in(a0)[0].field.modulus // 2 + 1
    # With a1 = 0, the norm's root could cancel a0.
    d = select(a1.is_zero(), a0, (a0 + norm_root) * half)
    y, is_square = inverse_root(d)
    first, second = d * y, a1 * half * y
    return select(is_square, (first, second), (times_n(second), first))


def _fp2_root(x: Fp2, norm_root: Element) -> Fp2:
    i2 = x.tower.i2
    halves = _halves(x.c0, x.c1, norm_root, lambda d: _inverse_root_or(d, i2), lambda c: c * i2)
    return Fp2(*halves, x.tower)


@routine
def _fp2_inverse_root(x: Fp2) -> tuple[Fp2, Flag]:
    """y with y^2 x = 1, and a set flag; or, for a non-square, y with y^2 x xi = 1."""
    y, is_square = _inverse_root_or(x.norm(), x.tower.norm(x.tower.xi))
    x = select(is_square, x, x.times_xi())
    root = _fp2_root(x, x.norm() * y)
    # The root's norm is 1/y or -1/y, so its inverse is itself times y^2.
    return root.frobenius(1) * (root.norm() * y.square()), is_square
