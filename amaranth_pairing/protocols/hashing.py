"""RFC 9380's hash to the curve. The host expands the message to uniform bytes, and the rest is a formula."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

from Crypto.Hash import keccak

from amaranth_pairing._fields import read_octets
from amaranth_pairing.curves import Curve, get_curve
from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.entries.hashing import hash_names, piece_bytes
from amaranth_pairing.formulas.entries.selection import select_entry_points
from amaranth_pairing.host import Result
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.host.points import check_group

from .compressed import CURVE
from .layout import unpack
from .session import Affine, Numbers, Session, affine_of

_DIGEST_BYTES = 32
_LONGEST_TAG = 255


class HashFunction(NamedTuple):
    digest: Callable[[bytes], bytes]
    block_bytes: int


SHA_256 = HashFunction(lambda data: hashlib.sha256(data).digest(), 64)
KECCAK_256 = HashFunction(lambda data: keccak.new(data=data, digest_bits=256).digest(), 136)


def hash_on_core(driver: Operations, group: int, message: bytes, dst: bytes) -> Result[Affine]:
    """Hash a message to G1 or G2 of BLS12-381, under the domain separation tag `dst`.

    This is RFC 9380's suite ``BLS12381G1_XMD:SHA-256_SSWU_RO_``, or the one for G2. The host runs
    ``expand_message_xmd``, and the core does the rest in a fixed number of cycles.
    """
    session = Session(driver, "hashing", CURVE)
    [point] = session.each(f"g{group}-hash", [_checked_pieces(group, message, dst)])
    return session.result(affine_of(point))


def hash_to_curve(group: int, message: bytes, dst: bytes) -> Affine:
    """The point that `hash_on_core` gives, computed on the host and not in constant time."""
    pieces, curve = _checked_pieces(group, message, dst), get_curve(CURVE)
    [entry] = select_entry_points(curve, [f"g{group}-hash"])
    return affine_of(tuple(entry.evaluate(curve.p, pieces)[0]))


def read_tag(dst: bytes) -> bytes:
    if not (tag := read_octets("the domain separation tag", dst)):
        raise InputError("the domain separation tag is empty, which RFC 9380 forbids")
    return tag


def uniform_pieces(
    curve: Curve, group: int, message: bytes, dst: bytes, function: HashFunction = SHA_256
) -> Numbers:
    """The operands from which an entry point hashes to this group."""
    size = piece_bytes(curve.p)
    return unpack(expand_message(message, dst, size * len(hash_names(group)), function), size)


def expand_message(message: bytes, dst: bytes, length: int, function: HashFunction = SHA_256) -> bytes:
    """`expand_message_xmd`, of the RFC's section 5.3.1."""
    digest, block_bytes = function
    if len(dst) > _LONGEST_TAG:
        dst = digest(b"H2C-OVERSIZE-DST-" + dst)
    suffix = dst + bytes([len(dst)])
    seed = int.from_bytes(digest(bytes(block_bytes) + message + length.to_bytes(2) + b"\0" + suffix))
    uniform = b""
    while len(uniform) < length:
        chained = seed ^ int.from_bytes(uniform[-_DIGEST_BYTES:])
        number = len(uniform) // _DIGEST_BYTES + 1
        uniform += digest(chained.to_bytes(_DIGEST_BYTES) + bytes([number]) + suffix)
    return uniform[:length]


def _checked_pieces(group: int, message: bytes, dst: bytes) -> Numbers:
    check_group(group)
    return uniform_pieces(get_curve(CURVE), group, read_octets("the message", message), read_tag(dst))
