"""A curve: a family, a seed, a few conventional choices, and everything that follows from them."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from amaranth_pairing.errors import InputError, UsageError

from .families import Family, evaluate, get_family
from .groups import Group
from .tower import Flat, Fp4Tower, Tower
from .twists import TwistType, find_coefficient, find_twist


class Isomorphism(NamedTuple):
    """(x, y) -> (x * x_factor, y * y_factor) on both groups, and 3b of the twist that it leads to."""

    x_factor: int
    y_factor: int
    twist_3b: Flat


def _find_tower(
    family: Family, p: int, i2: int | None, xi: Sequence[int] | None, v2: Sequence[int] | None
) -> Tower | Fp4Tower:
    if family.embedding_degree != 24:
        if v2 is not None:
            raise InputError(f"a {family.name} curve has no Fp4, so it takes xi and not v2")
        return Tower.find(p, i2, None if xi is None else tuple(xi), family.twist_degree)
    tower = Fp4Tower(Tower.find(p, i2, None if v2 is None else tuple(v2), label="v2"))
    if xi is not None and tuple(xi) != tower.xi:
        raise InputError(f"xi is always v on a {family.name} curve; choose v2 instead")
    return tower


@dataclass(frozen=True)
class Curve:
    """A pairing-friendly curve y^2 = x^3 + ax + b over Fp. Make one with `get_curve` or `from_seed`.

    G1 is its subgroup of order r. G2 is that of the twist y^2 = x^3 + twist_a*x + twist_b over Fp2, or over
    Fp4 for BLS24. An element of either field is a tuple of integers, laid out as docs/curves.md says.

    Attributes
    ----------
    name : str
        A preset's name, or by default `family:seed`.
    family : str
        "BN", "BLS12", "BLS24" or "GMT8".
    seed : int
        The number at which the family's polynomials give p and r.
    p, r : int
        The prime of the field, and the prime order of G1, G2 and GT.
    a, b : int
        The curve's coefficients. b is 0 on GMT8, and a is 0 on the others.
    i2 : int
        The square of i, which defines Fp2.
    v2 : tuple or None
        On BLS24, the square of v, which defines Fp4 over Fp2.
    xi : tuple
        The element of the twist's field that defines the twist and the field of pairing values.
    twist_type : str
        "D" if the twist divides a and b by xi, and "M" if it multiplies them.
    tower
        The extension fields, as `formulas.Fp2` and `formulas.Fp4` take them.
    trace : int
        The trace of Frobenius: the curve has p + 1 - trace points.
    loop_parameter : int
        The signed length of the Miller loop: 6 * seed + 2 on BN, and the seed on the others.
    g1_cofactor, g2_cofactor : int
        The number of points on the curve and on the twist, divided by r.
    """

    name: str
    family: str
    seed: int
    p: int = field(repr=False)
    r: int = field(repr=False)
    a: int
    b: int
    i2: int
    v2: Flat | None
    xi: Flat
    twist_type: TwistType
    tower: Tower | Fp4Tower = field(repr=False)
    trace: int = field(repr=False)
    loop_parameter: int = field(repr=False)
    g1_cofactor: int = field(repr=False)
    g2_cofactor: int = field(repr=False)
    _g1: tuple[int, ...] | None = field(default=None, repr=False)
    _g2: tuple[int, ...] | None = field(default=None, repr=False)

    @classmethod
    def from_seed(
        cls,
        family: str,
        seed: int,
        *,
        name: str | None = None,
        a: int | None = None,
        b: int | None = None,
        i2: int | None = None,
        v2: Sequence[int] | None = None,
        xi: Sequence[int] | None = None,
        g1: Sequence[int] | None = None,
        g2: Sequence[int] | None = None,
    ) -> Curve:
        """Derive a "BN", "BLS12", "BLS24" or "GMT8" curve from its seed.

        The keywords fix choices, to match another implementation. Each one is checked, and the twist type
        follows from them. The defaults are part of the curve file's format, so they never change.

        Parameters
        ----------
        a, b : int, optional
            `b`, or `a` for GMT8. By default the smallest positive one that gives the right group order.
        i2 : int, optional
            By default the first non-square of -1, -2, ...
        xi, v2 : (c0, c1), optional
            `xi`, or `v2` for BLS24. By default the first of i, 1 + i, 2 + i, ... that is neither a square
            nor a cube; for GMT8, the first that is not a square.
        g1, g2 : sequence of int, optional
            The generators. By default the cofactor times the first point with x = 1, 2, ... (and the
            smaller y) that does not give infinity.

        Raises
        ------
        InputError
            If p is not an integer, p or r is composite, p has more than 2,048 bits, r has fewer than 8, or
            a choice is unsuitable. The curve's security is not judged.
        UsageError
            If the family is unknown.
        """
        polynomials = get_family(family)
        if not isinstance(seed, int):
            raise InputError(f"the seed must be an integer, not {seed!r}")
        for key, number in {"a": a, "b": b, "i2": i2}.items():
            if not isinstance(number, int | None):
                raise InputError(f"{key} must be an integer, not {number!r:.40}")
        for key, items in {"v2": v2, "xi": xi, "g1": g1, "g2": g2}.items():
            if not (
                items is None or (isinstance(items, Sequence) and all(isinstance(n, int) for n in items))
            ):
                raise InputError(f"{key} must be a sequence of integers, not {items!r:.40}")
        quartic = polynomials.twist_degree == 4
        if b if quartic else a:
            raise InputError(f"{'b' if quartic else 'a'} is 0 on every {polynomials.name} curve")
        p, r = polynomials.primes(seed)
        trace = evaluate(polynomials.trace, seed)
        tower = _find_tower(polynomials, p, i2, xi, v2)
        coefficient = find_coefficient(p, trace, tower.twist_degree, a if quartic else b)
        twist_type, twist_order = find_twist(tower, r, trace)
        curve = cls(
            name=name or f"{polynomials.name.lower()}:{seed:#x}",
            family=polynomials.name,
            seed=seed,
            p=p,
            r=r,
            a=coefficient if quartic else 0,
            b=0 if quartic else coefficient,
            i2=tower.i2,
            v2=tower.base.xi if isinstance(tower, Fp4Tower) else None,
            xi=tower.xi,
            twist_type=twist_type,
            tower=tower,
            trace=trace,
            loop_parameter=evaluate(polynomials.loop_parameter, seed),
            g1_cofactor=(p + 1 - trace) // r,
            g2_cofactor=twist_order // r,
        )
        for number, generator in ((1, g1), (2, g2)):
            if generator is not None and generator not in curve.group(number):
                raise InputError(f"g{number} is not a point of order r in G{number} of {curve.name}")
        return replace(curve, _g1=None if g1 is None else tuple(g1), _g2=None if g2 is None else tuple(g2))

    @property
    def twist_degree(self) -> int:
        """6, or 4 on GMT8."""
        return self.tower.twist_degree

    @property
    def embedding_degree(self) -> int:
        """k, the number of coefficients of a pairing value."""
        return self.tower.degree * self.twist_degree

    def _twisted(self, coefficient: int) -> Flat:
        apply = self.tower.div if self.twist_type == "D" else self.tower.mul
        return apply(self.tower.embed(coefficient), self.xi)

    @cached_property
    def twist_a(self) -> Flat:
        """The coefficient of x in the twist's equation."""
        return self._twisted(self.a)

    @cached_property
    def twist_b(self) -> Flat:
        """The constant term of the twist's equation."""
        return self._twisted(self.b)

    def is_same_as(self, other: Curve) -> bool:
        """Whether the two are the same curve, apart from their names and generators."""
        return (self.seed, self.b, self.tower) == (other.seed, other.b, other.tower)

    def coordinates(self, point: Literal["P", "Q"]) -> tuple[str, ...]:
        """The names of the numbers that make up a point of G1 ("P") or G2 ("Q"), in order."""
        if point not in ("P", "Q"):
            raise UsageError(f'a point is "P" or "Q", not {point!r}')
        if point == "P":
            return "x", "y"
        return tuple(f"{axis}{n}" for axis in "xy" for n in range(self.tower.degree))

    @cached_property
    def g1(self) -> tuple[int, ...]:
        """The generator of G1: (x, y)."""
        return self._g1 or self.group(1).find_generator()

    @cached_property
    def g2(self) -> tuple[int, ...]:
        """The generator of G2: the coefficients of x, then those of y, real halves first."""
        return self._g2 or self.group(2).find_generator()

    def group(self, number: int) -> Group:
        """G1 or G2, by its number, for checks on the host.

        `point in curve.group(1)` tests membership. It multiplies by r, in variable time.
        """
        if number not in (1, 2):
            raise UsageError(f"the groups are 1 and 2, not {number!r}")
        tower = self.tower
        return {
            1: Group(tower, 1, tower.embed(self.a), tower.embed(self.b), self.r, self.g1_cofactor),
            2: Group(tower, tower.degree, self.twist_a, self.twist_b, self.r, self.g2_cofactor),
        }[number]

    def frobenius(self, power: int) -> tuple[Flat, ...]:
        """The constants c[j] with (w^j)^(p^power) = c[j] * w^j.

        :meta private:
        """
        return self.tower.frobenius(power)

    def twist_frobenius(self, power: int) -> tuple[Flat, Flat]:
        """(cx, cy) such that (cx * x^(p^power), cy * y^(p^power)) is p^power times (x, y) on G2.

        :meta private:
        """
        (cx, cy), one = self.frobenius(power)[2:4], self.tower.embed(1)
        return (cx, cy) if self.twist_type == "D" else (self.tower.div(one, cx), self.tower.div(one, cy))

    @cached_property
    def small_twist(self) -> Isomorphism:
        """A map, defined over Fp, to a curve whose twist constant is small. It keeps every pairing value.

        Scaling by (c^2, c^3) multiplies b by c^6. The sixth powers have only six cosets, so it can turn
        the Fp factor of b/xi = b/norm(xi) * adjugate(xi) into a small integer.

        :meta private:
        """
        tower, p = self.tower, self.p
        twist_3b = tower.scale(self.twist_b, 3)
        if tower.is_small(twist_3b):
            return Isomorphism(1, 1, twist_3b)
        direction = tower.adjugate(self.xi) if self.twist_type == "D" else self.xi
        unit = tower.div(direction, twist_3b)[0]
        sizes = itertools.chain((1, 2, 4, 8), itertools.count(3))  # an adder shifts for free
        factors = (sign * n for n in sizes for sign in (1, -1))
        c6 = next(tower.embed(k * unit) for k in factors if pow(k * unit, (p - 1) // 6, p) == 1)
        return Isomorphism(tower.root(c6, 3)[0], tower.root(c6, 2)[0], tower.mul(c6, twist_3b))
