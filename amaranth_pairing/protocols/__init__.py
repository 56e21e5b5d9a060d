"""Signatures, proofs and Ethereum's precompiles, from untrusted bytes, with the arithmetic on a core.

    with connect(get_core("balanced", "bls12-381")) as driver:
        is_valid = Bls(driver).verify(key, message, signature).value

bls, drand          signatures, and the beacons that are made of them
groth16             proofs, whose files groth16_files reads
kzg, precompiles    Ethereum's openings and precompiled contracts
compressed, layout  points as bytes
arkworks, pyecc     conversions for other libraries, and hashing to the curve
session             what all of them share
"""

from .arkworks import Arkworks, hash_to_curve
from .bls import Bls
from .compressed import compress, decompress
from .drand import verify_drand
from .groth16 import verify_groth16
from .kzg import verify_kzg
from .precompiles import precompile
from .pyecc import PyEcc

__all__ = [
    "Arkworks",
    "Bls",
    "PyEcc",
    "compress",
    "decompress",
    "hash_to_curve",
    "precompile",
    "verify_drand",
    "verify_groth16",
    "verify_kzg",
]
