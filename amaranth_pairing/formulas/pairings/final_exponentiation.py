"""The power (p^k - 1)/r, exactly: no multiple of it, as faster formulas give."""

from collections.abc import Callable

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.families import GMT8_HALF_LIFT

from ..language.routines import is_compact, is_cramped, once, routine
from ..towers import quartic
from ..towers.cyclotomic import power, square
from ..towers.fp2 import Fq
from ..towers.quartic import Quartic
from ..towers.roots import inverse
from ..towers.sextic import Sextic, multiply, multiply_conjugate
from ..towers.target import Target


def _hard_part_bn(f: Sextic[Fq], u: int) -> Sextic[Fq]:
    """y0 * y1^-2 * y2^6 * y3^-12 * y4^-18 * y5^-30 * y6^-36.

    Scott, Benger, Charlemagne, Dominguez Perez and Kachisa, "On the Final Exponentiation for Calculating
    Pairings on Ordinary Elliptic Curves". Their inversions are put off to the last product.
    """
    if is_compact(f):
        return _hard_part_bn_by_horner(f, u)
    fu = power(f, u)
    fu2 = power(fu, u)
    fu3 = power(fu2, u)
    y6 = multiply(fu3, fu3.frobenius(1))
    y4 = multiply(fu, fu2.frobenius(1))
    t0 = multiply(multiply(square(y6), y4), fu2)  # y5 is fu2
    t1 = multiply(multiply(t0, fu2), fu.frobenius(1))  # y3
    t0 = multiply_conjugate(t0, fu2.frobenius(2))  # y2
    t1 = square(multiply(square(t1), t0))
    t1 = multiply(square(multiply(t1, f)), t1)  # y1 is f
    f2 = f.frobenius(2)
    y0 = multiply(multiply(f, f2).frobenius(1), f2)
    return multiply_conjugate(y0, t1)


def _hard_part_bn_by_horner(f: Sextic[Fq], u: int) -> Sextic[Fq]:
    """The same exponent, with only two values alive beside f.

    With a = 1 + p, it is a * (1 + p^2) - 3 - 6u * (2a + 1 + u * (2 - p^2 + 3a * (2u + 1))). A step that needs
    a third value is a routine, and so keeps it in the registers that `power` has for its table.
    """

    def cube(g: Sextic[Fq]) -> Sextic[Fq]:
        return multiply(square(g), g)

    def times_square(g: Sextic[Fq], h: Sextic[Fq]) -> Sextic[Fq]:
        return multiply(square(h), g)

    def over_frobenius(g: Sextic[Fq], h: Sextic[Fq]) -> Sextic[Fq]:
        return multiply(once(Sextic.conjugate, h.frobenius(2)), g)

    def times_own_frobenius(g: Sextic[Fq]) -> Sextic[Fq]:
        return multiply(g.frobenius(2), g)

    fa = multiply(f.frobenius(1), f)
    g = once(cube, multiply(power(square(fa), u), fa))
    g = power(once(over_frobenius, once(times_square, g, f), f), u)
    g = power(multiply(once(times_square, g, fa), f), u)
    g = once(cube, multiply(square(g), f))
    return multiply(once(Sextic.conjugate, g), once(times_own_frobenius, fa))


def _hard_part_bls12(f: Sextic[Fq], u: int) -> Sextic[Fq]:
    """The exponent is (u - 1)/3 * (u - 1) * (u + p) * (u^2 + p^2 - 1) + 1.

    Hayashida, Hayasaka and Teruya, "Efficient Final Exponentiation via Cyclotomic Structure for Pairings
    over Families of Elliptic Curves".
    """
    g = power(f, (u - 1) // 3)
    g = multiply_conjugate(power(g, u), g)
    g = multiply(power(g, u), g.frobenius(1))
    g = multiply_conjugate(multiply(power(power(g, u), u), g.frobenius(2)), g)
    return multiply(g, f)


def _hard_part_bls24(f: Sextic[Fq], u: int) -> Sextic[Fq]:
    """The exponent is (u - 1)/3 * (u - 1) * (u + p) * (u^2 + p^2) * (u^4 + p^4 - 1) + 1, as for BLS12."""
    g = power(f, (u - 1) // 3)
    g = multiply_conjugate(power(g, u), g)
    g = multiply(power(g, u), g.frobenius(1))
    g = multiply(power(power(g, u), u), g.frobenius(2))
    g = multiply_conjugate(multiply(power(power(power(power(g, u), u), u), u), g.frobenius(4)), g)
    return multiply(g, f)


def _hard_part_gmt8(f: Quartic[Fq], u: int) -> Quartic[Fq]:
    """The exponent is (u + p) * (u^2 + p^2) * c + 1, where c = (p - u)/r.

    With h for half the lift of y, c = h * (h * (u^4 + 1) + u^3 - u^2) + (u^4 + u^2)/4 + 1. Powers by the
    sparse u and the short h take half the products that windows over the 288 bits of c do.
    """
    times, raised = quartic.multiply, quartic.power
    g = times(raised(f, u), f.frobenius(1))
    g = times(raised(raised(g, u), u), g.frobenius(2))
    g2 = raised(raised(g, u // 2), u // 2)  # g2, g3 and g4 are g to the u^2/4, u^3/4 and u^4/4
    g3 = raised(g2, u)
    g4 = raised(g3, u)
    inner = raised(times(raised(g4, 4), g), GMT8_HALF_LIFT)
    inner = times(inner, raised(quartic.multiply_conjugate(g3, g2), 4))
    return times(times(times(times(raised(inner, GMT8_HALF_LIFT), g4), g2), g), f)


_HARD_PARTS: dict[str, Callable[..., Target]] = {
    "BN": _hard_part_bn,
    "BLS12": _hard_part_bls12,
    "BLS24": _hard_part_bls24,
    "GMT8": _hard_part_gmt8,
}


def _easy_part(f: Target, curve: Curve) -> Target:
    """The power p^4 - 1 or (p^(k/2) - 1)(p^(k/6) + 1), which leads into the cyclotomic subgroup."""
    if isinstance(f, Quartic):
        return f.conjugate_over_self()
    # The second power takes the adjugate's spare factor down to Fq, where it is cheaper to divide by.
    adjugate, norm = f.adjugate()
    g = multiply_conjugate(adjugate, f)
    # The square roots have a long power already, which an inverse can share.
    scale = inverse(norm.norm()) if is_cramped(f) else norm.norm().inverse()
    return multiply(g, g.frobenius(curve.embedding_degree // 6).scaled(scale))


def _exponentiate(f: Target, curve: Curve) -> Target:
    return once(_HARD_PARTS[curve.family], once(_easy_part, f, curve), curve.seed)


def final_exponentiation(f: Target, curve: Curve) -> Target:
    """f^((p^k - 1)/r), or 0 for 0. All callers share its microcode."""
    # On a compact machine its parts are routines already, and one more frame would only take registers.
    return (_exponentiate if is_compact(f) else routine(_exponentiate))(f, curve)
