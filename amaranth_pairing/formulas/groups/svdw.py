"""RFC 9380's map of Shallue and van de Woestijne to BN254's G1, in constant time. Its Z is 1 there."""

from typing import cast

from sympy import sqrt_mod

from ..language.coordinates import select
from ..language.field import Element
from ..language.routines import routine
from ..towers.joint_roots import inverse_roots
from ..towers.roots import inverse
from .group_law import Point
from .signs import differ, is_odd


@routine
def svdw_point(u: Element, b: int) -> Point[Element]:
    """The point of y^2 = x^3 + b that u stands for."""
    p, at_one = u.field.modulus, 1 + b
    root = cast(int, sqrt_mod(-3 * at_one % p, p))
    even_root = p - root if root % 2 else root
    scaled = u.square() * at_one
    plus, minus = 1 + scaled, 1 - scaled
    reciprocal = inverse(plus * minus)
    offset, middle = u * minus * reciprocal * even_root, p // 2  # which is -1/2
    xs = [
        middle - offset,
        middle + offset,
        (plus.square() * reciprocal).square() * (-4 * at_one * pow(3, -1, p)) + 1,
    ]
    squares = [x.square() * x + b for x in xs]
    # At least one of the three is a square, and the first of those counts.
    point = None
    for x, square, (inverse_root, is_square) in reversed(
        list(zip(xs, squares, inverse_roots(squares), strict=True))
    ):
        found = x, square * cast(Element, inverse_root)
        point = found if point is None else select(is_square, found, point)
    x, y = cast(tuple[Element, Element], point)
    return Point.from_affine(x, select(differ(is_odd(u), is_odd(y)), -y, y))
