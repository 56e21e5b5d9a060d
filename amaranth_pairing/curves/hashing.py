"""The constants of RFC 9380's simplified SWU map for BLS12-381."""

import functools
from typing import NamedTuple

from .catalog import get_curve
from .groups import Group
from .tower import Flat

# Section 8.8.1 of the RFC.
_G1_A = 0x144698A3B8E9433D693A02C96D4982B0EA985383EE66A8D8E8981AEFD881AC98936F8DA0E0F97F5CF428082D584C1D
_G1_B = 0x12E2908D11688030018B12E8753EEE3B2016C1F0F24F4070A0B9C14FCEF35EF55A23215A316CEAA5D1CC48E98E172BE0
_G1_DEGREE = 11


class Pole(NamedTuple):
    """Vélu's isogeny adds v/(X - x) + u/(X - x)^2 to X, for each pair of opposite points in its kernel."""

    x: Flat
    v: Flat
    u: Flat


class SwuMap(NamedTuple):
    """The map leads to y^2 = x^3 + ax + b, with the non-square `z`. An isogeny leads on to the group's curve.

    That is Vélu's, followed by a division of x by `scale` squared and of y by `scale` cubed. Written so, it
    has 15 constants for G1 where the RFC's polynomials have 53, and each constant takes a register.
    """

    a: Flat
    b: Flat
    z: Flat
    poles: tuple[Pole, ...]
    scale: int


@functools.cache
def swu_map(group: int) -> SwuMap:
    """Its numbers have one coefficient for G1, and two for G2."""
    curve = get_curve("bls12-381")
    tower = curve.tower
    if group == 1:
        a, b, z, scale = tower.embed(_G1_A), tower.embed(_G1_B), tower.embed(11), _G1_DEGREE
        # Isogenous curves have equally many points, and this one has one subgroup of the isogeny's degree.
        kernel = Group(tower, 1, a, b, _G1_DEGREE, curve.g1_cofactor * curve.r // _G1_DEGREE)
        generator = kernel.find_generator()
        points = (kernel.multiply(generator, n) for n in range(1, _G1_DEGREE // 2 + 1))
        xs = [tower.embed(point[0]) for point in points if point is not None]
    else:  # section 8.8.2, and the root of the denominators in appendix E.3
        a, b, z, scale = (0, 240), (1012, 1012), (-2, -1), -3
        xs = [(-6, 6)]

    def pole(x: Flat) -> Pole:
        xx = tower.mul(x, x)
        slope, y_squared = tower.add(tower.scale(xx, 3), a), tower.add(tower.mul(tower.add(xx, a), x), b)
        return Pole(x[:group], tower.scale(slope, 2)[:group], tower.scale(y_squared, 4)[:group])

    return SwuMap(a[:group], b[:group], z[:group], tuple(map(pole, xs)), scale)
