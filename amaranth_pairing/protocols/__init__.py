"""Signatures, proofs and Ethereum's precompiles, from untrusted bytes, with the arithmetic on a core.
Read docs/protocols.md for the security rules. A `driver` is a `~amaranth_pairing.host.Driver` or an
`~amaranth_pairing.host.ArrayDriver`. A check returns a `~amaranth_pairing.host.Result` that is true only if
the check holds. Malformed input raises `InputError`, and a core for the wrong curve raises `UsageError`.

    with connect(get_core("balanced", "bls12-381")) as driver:
        is_valid = Bls(driver).verify(key, message, signature).value

bls, drand                     signatures, and the beacons that are made of them
groth16, groth16_files         proofs, and their files
groth16_key, groth16_batches   a prepared key with the check of one proof, and one equation for many
kzg, precompiles               Ethereum's openings and precompiled contracts
hashing, g1_sums               hashing to the curve, and sums of multiples
compressed, layout             points as bytes
arkworks, pyecc                conversions for other libraries
checks, streams                verifications of one start each, and many items in a row
session, refusals              what all of them share
"""

from .arkworks import Arkworks
from .bls import Bls
from .compressed import compress, decompress
from .drand import verify_drand, verify_drand_many
from .groth16 import Groth16, verify_groth16
from .hashing import hash_on_core, hash_to_curve
from .kzg import verify_kzg, verify_kzg_many
from .precompiles import precompile
from .pyecc import PyEcc

__all__ = [
    "Arkworks",
    "Bls",
    "Groth16",
    "PyEcc",
    "compress",
    "decompress",
    "hash_on_core",
    "hash_to_curve",
    "precompile",
    "verify_drand",
    "verify_drand_many",
    "verify_groth16",
    "verify_kzg",
    "verify_kzg_many",
]
