"""Pairing-friendly curves, derived from their seeds. All values are plain integers. See docs/curves.md.

    curve = get_curve("bls12-381")  # or by its seed, as in "bn:-0x29", or a file's path
    print(curve.p, curve.r, curve.g1, curve.g2)

catalog, seeds, curve_file  curves by name, by seed and from a file
curve, families             a curve, and the polynomials that give it
tower, twists               its extension fields and its twist
groups, membership          G1 and G2 on the host, and the equations that test for them
hashing                     the constants of the map to BLS12-381
explain                     hints on a refused point
montgomery                  Curve448 and Curve25519
"""

from .catalog import CURVE_NAMES, get_curve
from .curve import Curve
from .explain import explain_point

__all__ = ["CURVE_NAMES", "Curve", "explain_point", "get_curve"]
