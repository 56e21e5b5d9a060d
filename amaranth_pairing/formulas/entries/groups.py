"""Arithmetic in G1, G2 and GT, as a host starts it."""

import dataclasses
import functools

from amaranth_pairing.curves import Curve

from ..language.program import EntryPoint
from .gt import gt_entry_points
from .points import point_entry_points


@functools.cache
def group_entry_points(curve: Curve) -> tuple[EntryPoint, ...]:
    """The entry points that the driver's sums, multiples, decompression and powers need.

    G2 has the same six as G1, with `g2` for `g1` and `Q` for `P`. Results are in the slots from `e0` up.

    ================= ============================ =========================== ======================
    entry point       operands                     results                     checks
    ================= ============================ =========================== ======================
    ``g1-check``      `P.x`, `P.y`, `P.infinity`   none                        range, curve, subgroup
    ``g1-on-curve``   the same                     none                        range, curve
    ``g1-add``        projective `f` and `g`       their projective sum        range
    ``g1-multiply``   projective `f`, limbs `k`    its projective multiple     range
    ``g1-affine``     projective `f`               x, y, and 1 for infinity    range; not (0, 0, 0)
    ``g1-decompress`` `P.x`, `larger`              y                           range, curve
    ``gt-check``      a value `f`                  none                        range, subgroup
    ``gt-power``      a value `f`, limbs `k`       its power                   range
    ================= ============================ =========================== ======================

    **Run a check before a multiplication or a power on input from others**, as the driver does.

    A projective point is (x, y, z), in `f0`, `f1` and so on. An affine point enters as (x, y, 1), and
    infinity as (0, 1, 0). Limb `k0` is the least significant. Each limb but the last has the largest
    multiple of 12 bits that is narrower than p, or 6 bits if there is none. So BLS12-381 has one limb, and
    BN254 has one of 252 bits and one of 4.
    """
    entries = point_entry_points(curve, 1) + point_entry_points(curve, 2) + gt_entry_points(curve)
    return tuple(dataclasses.replace(entry, curve=curve) for entry in entries)
