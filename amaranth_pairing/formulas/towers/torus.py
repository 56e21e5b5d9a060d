"""A pairing value in a third of its size, as a point of the torus T6(Fp2).

After Naehrig, Barreto and Schwabe, "On Compressible Pairings and Their Computation". A value g other than 1
is (b - w^3)/(b + w^3) for one b = b0 + b1*w^2 + b2*w^4, and 3*xi*b1*b2 = 3*b0^2 + xi. Since -xi/3 is no
square, b1 is never 0. So (b0, b1) determines g, and (1, 0) is free to stand for 1.

With gj for the coefficient of w^j, b0 = (g0 - 1)/(3*g3) and b1 = -2*g2/(3*g3).
"""

from collections.abc import Sequence

from amaranth_pairing.curves import Curve
from amaranth_pairing.errors import InputError

from ..language.coordinates import elements_in
from ..language.field import Element, IntegerField
from ..language.routines import routine
from .fp2 import Fq
from .sextic import Sextic, multiply
from .target import elements_of, twist_element

COMPRESSED_ONE = (1, 0, 0, 0)


@routine
def compress(g: Sextic[Fq]) -> list[Element]:
    """The halves of b0 and of b1, for g in the cyclotomic subgroup.

    There g's minimal polynomial over Fp4 reduces b = w^3 * (1 + g)/(1 - g) to
    (g0 - 1 - 2*g2*w^2 - 2*g4*w^4)/(3*g3), and g3 is 0 only for g = 1.
    """
    g0, _, g2, g3, _, _ = g.coefficients()
    scale = (g3 * 3).inverse()
    first, *rest = elements_in([(g0 - g0.from_int(1)) * scale, g2 * scale * -2])
    return [g3.is_zero().select(1, first), *rest]


def decompress_gt(curve: Curve, compressed: Sequence[int]) -> tuple[int, ...]:
    """The twelve numbers of a pairing value, from the four of "compressed-tate" or "compressed-eta".

    It runs on the host, in variable time. The result lies in the cyclotomic subgroup; whether its order is
    r is not checked. Raises `InputError` for numbers that stand for no value, such as the zeros of a
    refused run.

    The compression is to the torus T6(Fp2), after Naehrig, Barreto and Schwabe, "On Compressible Pairings
    and Their Computation". In Fp2[w]/(w^6 - xi), a value g other than 1 is::

        g = (b - w^3)/(b + w^3),   b = b0 + b1*w^2 + b2*w^4,   b2 = (3*b0^2 + xi)/(3*xi*b1)

    for exactly one pair (b0, b1) in Fp2, and b1 is never 0. The four numbers are the halves of b0, then
    those of b1. The value 1, which a point at infinity gives, is (1, 0, 0, 0).
    """
    if curve.embedding_degree != 12:
        raise InputError(f"compression needs embedding degree 12; {curve.name} has {curve.embedding_degree}")
    if len(compressed) != len(COMPRESSED_ONE):
        raise InputError(f"a compressed value has 4 numbers, not {len(compressed)}")
    if not all(isinstance(n, int) and 0 <= n < curve.p for n in compressed):
        raise InputError("a compressed value's numbers must be integers from 0 to p - 1")
    if tuple(compressed) == COMPRESSED_ONE:
        return (1,) + (0,) * 11
    if not any(compressed[2:]):
        raise InputError("only the compressed value (1, 0, 0, 0) may end in two zeros")
    field = IntegerField(curve.p)
    b0, b1, one, zero = (
        twist_element([field.constant(n) for n in pair], curve)
        for pair in (compressed[:2], compressed[2:], (1, 0), (0, 0))
    )
    b2 = (b0.square() * 3 + one.times_xi()) * (b1.times_xi() * 3).inverse()
    denominator = Sextic.from_coefficients([b0, zero, b1, one, b2, zero])
    g = multiply(denominator.conjugate(), denominator.inverse())
    return tuple(map(int, elements_of(g)))
