"""Ethereum's precompiled contracts: EIP-196 and EIP-197 on BN254, and EIP-2537 and EIP-4844 on BLS12-381."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from amaranth_pairing._fields import read_octets
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.host import Result
from amaranth_pairing.host.operations import MAX_PAIRS, Operations
from amaranth_pairing.host.points import PointRefusal

from .g1_sums import affine_points, projective, sums_of_multiples
from .kzg import verify_kzg
from .layout import EIP_197, EIP_2537, FIELD_BYTES, WORD_BYTES, Encoding, pack, split
from .refusals import Given, check_points
from .session import Session, affine_of

# EIP-4844's first byte of a commitment's hash, and the number of field elements in a blob.
_KZG_VERSION, _BLOB_ELEMENTS = b"\x01", 4096


def _add(group: int, session: Session, encoding: Encoding, data: bytes) -> bytes:
    size = encoding.point_bytes(group)
    parts = split(read_octets("the input", data, 2 * size), size)
    points = [encoding.decode(f"point {n}", part) for n, part in enumerate(parts, start=1)]
    # EIP-2537 adds any points of the curve, and on BN254 those are all in G1.
    return encoding.encode(group, session.driver.point_sum(group, points, trusted=True).value)


def _multi_scalar(group: int, session: Session, encoding: Encoding, data: bytes) -> bytes:
    terms = _records(data, encoding.point_bytes(group) + WORD_BYTES, "a point and a scalar")
    points = [encoding.decode(f"point {n}", term[:-WORD_BYTES]) for n, term in enumerate(terms, start=1)]
    scalars = [int.from_bytes(term[-WORD_BYTES:]) for term in terms]
    driver = session.driver
    # Shared doublings gain nothing while there is a lane for each term.
    if group == 2 or len(points) <= driver.width or not driver.has_entry("g1-sum-multiples"):
        return encoding.encode(group, driver.multi_scalar(group, points, scalars).value)
    check_points(session, [Given(f"point {n}", 1, point, session.curve) for n, point in enumerate(points, 1)])
    total = sums_of_multiples(session, [list(zip(map(projective, points), scalars, strict=True))])
    return encoding.encode(group, *affine_points(session, total))


def _map(group: int, session: Session, encoding: Encoding, data: bytes) -> bytes:
    element = encoding.numbers("the field element", read_octets("the input", data, group * encoding.size))
    [point] = session.each(f"g{group}-map", [element])
    return encoding.encode(group, affine_of(point))


def _point_evaluation(session: Session, encoding: Encoding, data: bytes) -> bytes:
    words = 3 * WORD_BYTES
    data = read_octets("the input", data, words + 2 * FIELD_BYTES)
    (versioned_hash, z, y), (commitment, proof) = (
        split(data[:words], WORD_BYTES),
        split(data[words:], FIELD_BYTES),
    )
    if versioned_hash != _KZG_VERSION + hashlib.sha256(commitment).digest()[1:]:
        raise InputError("the versioned hash is not that of the commitment")
    if not verify_kzg(session.driver, commitment, z, y, proof):
        raise InputError("the proof does not hold, so the call fails")
    return pack([_BLOB_ELEMENTS, session.curve.r], WORD_BYTES)


def _pairing(session: Session, encoding: Encoding, data: bytes) -> bytes:
    size = encoding.point_bytes(1)
    pair_bytes = size + encoding.point_bytes(2)
    if (count := len(data) // pair_bytes) > MAX_PAIRS:
        raise InputError(f"a product takes at most {MAX_PAIRS:,} pairs, not {count:,}")
    pairs = [
        (encoding.decode(f"pair {n}: P", part[:size]), encoding.decode(f"pair {n}: Q", part[size:]))
        for n, part in enumerate(_records(data, pair_bytes, "a pair"), start=1)
    ]
    try:
        return pack([session.driver.pairing_check(pairs).value], WORD_BYTES)
    except PointRefusal as refusal:
        raise InputError(
            refusal.worded(first_half="imaginary" if encoding.imaginary_first else "real")
        ) from None


def _records(data: bytes, size: int, record: str) -> list[bytes]:
    if len(data) % size:
        raise InputError(
            f"the input must be a multiple of {size} bytes, the size of {record}, not {len(data)}"
        )
    return split(data, size)


class _Contract(NamedTuple):
    encoding: Encoding
    compute: Callable[[Session, Encoding, bytes], bytes]
    # EIP-196 pads its input with zeros to this length, and ignores the rest.
    fitted_to: int | None = None


_CONTRACTS = {
    "bn254-add": _Contract(EIP_197, partial(_add, 1), fitted_to=128),
    "bn254-mul": _Contract(EIP_197, partial(_multi_scalar, 1), fitted_to=96),
    "bn254-pairing": _Contract(EIP_197, _pairing),
    "bls12-g1-add": _Contract(EIP_2537, partial(_add, 1)),
    "bls12-g2-add": _Contract(EIP_2537, partial(_add, 2)),
    "bls12-g1-msm": _Contract(EIP_2537, partial(_multi_scalar, 1)),
    "bls12-g2-msm": _Contract(EIP_2537, partial(_multi_scalar, 2)),
    "bls12-pairing": _Contract(EIP_2537, _pairing),
    "bls12-map-fp-to-g1": _Contract(EIP_2537, partial(_map, 1)),
    "bls12-map-fp2-to-g2": _Contract(EIP_2537, partial(_map, 2)),
    "point-evaluation": _Contract(EIP_2537, _point_evaluation),
}
CURVE_OF_PRECOMPILE = {name: contract.encoding.curve for name, contract in _CONTRACTS.items()}


def precompile(driver: Operations, name: str, data: bytes) -> Result[bytes]:
    """The output of one of Ethereum's precompiled contracts, on a core for its curve.

    Zeros are the point at infinity, and scalars may exceed r. Gas is not counted. The names and inputs are:

    ``bn254-add``, ``bn254-mul`` (EIP-196)
        Padded with zeros to 128 or 96 bytes. The rest is ignored.
    ``bn254-pairing`` (EIP-197)
        192 bytes per pair. No pairs give 1.
    ``bls12-g1-add``, ``bls12-g2-add`` (EIP-2537)
        256 or 512 bytes: any two points of the curve, in the subgroup or not.
    ``bls12-g1-msm``, ``bls12-g2-msm`` (EIP-2537)
        160 or 288 bytes per term, and at least one term.
    ``bls12-pairing`` (EIP-2537)
        384 bytes per pair, and at least one pair.
    ``bls12-map-fp-to-g1``, ``bls12-map-fp2-to-g2`` (EIP-2537)
        64 or 128 bytes.
    ``point-evaluation`` (EIP-4844)
        192 bytes. A proof that does not hold fails the call.

    Raises
    ------
    InputError
        The EIP says that the call fails.
    UsageError
        The name is unknown, or the core is for the other curve.
    """
    if name not in _CONTRACTS:
        raise UsageError(f"unknown precompile {name!r}; the known ones are {', '.join(_CONTRACTS)}")
    encoding, compute, length = _CONTRACTS[name]
    session, data = Session(driver, name, encoding.curve), read_octets("the input", data)
    if length is not None:
        data = data[:length].ljust(length, b"\0")
    if not data and name.startswith("bls12"):
        raise InputError("the input is empty, which EIP-2537 forbids")
    return session.result(compute(session, encoding, data))
