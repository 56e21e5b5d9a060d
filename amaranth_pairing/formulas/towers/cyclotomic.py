"""Powers in the cyclotomic subgroup, where a squaring is cheap and the inverse is the conjugate.

The squaring is that of Granger and Scott, "Faster Squaring in the Cyclotomic Subgroup of Sixth Degree
Extensions". For any other element these functions give a wrong result.
"""

from ..language.routines import field_of, in_place, is_compact
from .compressed import Compressed, Prices, compressed_power, find_plan
from .fp2 import Fq
from .powers import Subgroup
from .quadratic import Quadratic, squared
from .scaled_square import has_square_plan, scaled_square, square_factor
from .sextic import Sextic, multiply, multiply_conjugate

# A squaring waits for the one before, for so many product latencies: with `scaled_square`, and without.
_LATENCIES = {True: 1.6, False: 1.15}
# The chain of products through a decompression, apart from its inversion.
_RECOVERY_LATENCIES = 9


def _weight(q: Quadratic[Fq]) -> int:
    """How many times as many products of Fp an operation takes as it would over Fp2."""
    return 1 if q.c0.tower.degree == 2 else 3


def _squaring_time(q: Quadratic[Fq], count: int, *, by_plan: bool) -> float:
    """Of `count` squarings of such elements side by side, in the time of a product of Fp."""
    products = count * (5 if by_plan else 6) * _weight(q)
    return max(products, _LATENCIES[by_plan] * field_of(q).product_latency)


def _follows_plan(q: Quadratic[Fq]) -> bool:
    """`scaled_square` saves products, but its longer sums can keep the next squaring waiting."""
    is_faster = _squaring_time(q, 3, by_plan=True) < _squaring_time(q, 3, by_plan=False)
    return is_faster and has_square_plan(q)


def _square_part(q: Quadratic[Fq]) -> Quadratic[Fq]:
    return scaled_square(q) if _follows_plan(q) else squared(q)


def _part_factor(q: Quadratic[Fq]) -> int:
    return square_factor(q) if _follows_plan(q) else 1


def _square_compressed(state: Compressed[Fq], factor: int = 1) -> Compressed[Fq]:
    """With the `factor` 1, it is for the multiples that `tripled` works on."""
    b, c = state
    return (
        _square_part(c).times_s().scaled(factor) + b.conjugate().scaled(2),
        _square_part(b).scaled(factor) - c.conjugate().scaled(2),
    )


def _granger_scott(f: Sextic[Fq], factor: int) -> Sextic[Fq]:
    a = _square_part(f.a).scaled(factor) - f.a.conjugate().scaled(2)
    return Sextic(a, *_square_compressed((f.b, f.c), factor))


def _square(f: Sextic[Fq]) -> Sextic[Fq]:
    return _granger_scott(f, 3)


def _square_tripled(f: Sextic[Fq]) -> Sextic[Fq]:
    """3g -> 3g^2. The formula's factor 3 cancels, which saves the last addition of every coefficient.

    Where `scaled_square` has a factor n, it takes 3g/n to 3g^2/n.
    """
    return _granger_scott(f, 1)


def tripled(f: Sextic[Fq]) -> Subgroup[Sextic[Fq]]:
    p = f.a.c0.tower.p
    return Subgroup(_square_tripled, multiply, multiply_conjugate, 3 * pow(_part_factor(f.a), -1, p) % p)


def _untripled(f: Sextic[Fq]) -> Subgroup[Sextic[Fq]]:
    """For short runs of squarings. `_square` is right only if `scaled_square` has no factor."""
    return Subgroup(_square, multiply, multiply_conjugate) if _part_factor(f.a) == 1 else tripled(f)


def square(f: Sextic[Fq], times: int = 1) -> Sextic[Fq]:
    """f^(2^times)."""
    return _untripled(f).follow(f, (), {}, times)


def _prices(q: Quadratic[Fq]) -> Prices | None:
    """None on a machine that would have to invert by a power."""
    field, by_plan = field_of(q), _follows_plan(q)
    if field.inversion_cost is None:
        return None
    return Prices(
        squaring=_squaring_time(q, 3, by_plan=by_plan),
        compressed_squaring=_squaring_time(q, 2, by_plan=by_plan),
        product=54 * _weight(q) + field.product_latency,
        recovery=42 * _weight(q),
        inversion=field.inversion_cost + _RECOVERY_LATENCIES * field.product_latency,
    )


def _power_by_chain(f: Sextic[Fq], exponent: int) -> Sextic[Fq]:
    if abs(exponent) == 1:
        return f if exponent > 0 else f.conjugate()
    if is_compact(f):  # one squaring routine, not two
        return _untripled(f).power(f, exponent)
    return tripled(f).power(f, exponent, for_table=_untripled(f))


@in_place
def power(f: Sextic[Fq], exponent: int) -> Sextic[Fq]:
    """f^exponent, for a public exponent of either sign, but not 0."""
    prices = _prices(f.a)
    if prices and (plan := find_plan(exponent, prices)):
        return compressed_power(f, plan, tripled(f), _square_compressed, _power_by_chain)
    return _power_by_chain(f, exponent)
