"""The entry points of whole verifications, for the two curves that have protocols."""

import functools

from amaranth_pairing.curves import Curve, get_curve

from ..language.program import EntryPoint
from .compressed import keys_entry_point
from .groth16 import groth16_entry_points
from .hashing import hashing_entry_points
from .kzg import kzg_entry_point
from .signatures import signature_entry_points


@functools.cache
def verification_entry_points(curve: Curve) -> tuple[EntryPoint, ...]:
    """All that BLS12-381 or BN254 has of them. Any other curve has none."""
    if curve.is_same_as(standard := get_curve("bls12-381")):
        return (
            *signature_entry_points(curve, standard),
            keys_entry_point(curve),
            *hashing_entry_points(curve),
            kzg_entry_point(curve, standard),
            *groth16_entry_points(curve),
        )
    if curve.is_same_as(standard := get_curve("bn254")):
        return (*groth16_entry_points(curve), *signature_entry_points(curve, standard))
    return ()
