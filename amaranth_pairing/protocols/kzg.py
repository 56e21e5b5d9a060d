"""EIP-4844's proof that a committed polynomial has the value y at z."""

from collections.abc import Iterable, Iterator
from typing import cast

from amaranth_pairing._fields import read_octets
from amaranth_pairing.errors import InputError
from amaranth_pairing.host.operations import Operations

from .checks import Check, run_check, run_checks
from .compressed import CURVE, read_compressed
from .session import Session, Verdict
from .streams import Outcome, parts_of, read_each

# The commitment, z, y and the proof.
Opening = tuple[bytes, bytes, bytes, bytes]

_SCALAR_BYTES = 32


def verify_kzg(driver: Operations, commitment: bytes, z: bytes, y: bytes, proof: bytes) -> Verdict:
    """Whether the committed polynomial has the value `y` at `z`: EIP-4844's ``verify_kzg_proof``.

    The mainnet setup is built in. `commitment` and `proof` are compressed points of G1, and `z` and `y` are
    32 bytes, big-endian. Raises `InputError` for a point that is malformed or outside G1, and for a scalar of
    r or more.
    """
    return run_check(Session(driver, "KZG", CURVE), _check((commitment, z, y, proof)))


def verify_kzg_many(driver: Operations, openings: Iterable[Opening | InputError]) -> Iterator[Outcome]:
    """`verify_kzg` for each (commitment, z, y, proof), as in `Bls.verify_many`."""
    return run_checks(Session(driver, "KZG", CURVE), read_each(openings, _check))


def _check(opening: Opening) -> Check:
    commitment, z, y, proof = cast(Opening, parts_of(opening, "a commitment", "z", "y", "a proof"))
    scalars = (
        int.from_bytes(read_octets(field, data, _SCALAR_BYTES)) for field, data in (("z", z), ("y", y))
    )
    points = {
        "P": read_compressed("the commitment", 1, commitment),
        "P2": read_compressed("the proof", 1, proof),
    }
    return Check("kzg-verify", points, tuple(scalars))
