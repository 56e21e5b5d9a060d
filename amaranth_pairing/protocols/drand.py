"""drand's beacons, from the two documents that a node serves."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from amaranth_pairing._fields import (
    Document,
    is_given,
    naming,
    read_hex,
    read_integer,
    read_member,
    read_object,
    read_octets,
    read_text,
    shorten,
)
from amaranth_pairing.curves import get_curve
from amaranth_pairing.errors import InputError
from amaranth_pairing.host.operations import Operations

from .bls import ciphersuite, key_at_infinity, signature_check
from .checks import Check, run_check, run_checks
from .compressed import CURVE, Encoded, read_compressed
from .hashing import KECCAK_256, SHA_256, HashFunction, uniform_pieces
from .layout import EIP_197, FIELD_BYTES
from .refusals import Given
from .session import Session, Verdict
from .streams import Outcome, read_each

T = TypeVar("T")


class _Scheme(NamedTuple):
    key_group: int
    dst: bytes
    chained: bool = False
    curve: str = CURVE
    function: HashFunction = SHA_256

    def point_bytes(self, group: int) -> int:
        return group * FIELD_BYTES if self.curve == CURVE else EIP_197.point_bytes(group)

    def read_point(self, field: str, group: int, data: bytes) -> Encoded | Given:
        """drand compresses the points of BLS12-381, and writes those of BN254 as Ethereum does."""
        if self.curve == CURVE:
            return read_compressed(field, group, data)
        return Given(field, group, EIP_197.decode(field, data), get_curve(self.curve), "imaginary")


# Nodes that name no scheme are older than all but this one.
_FIRST_SCHEME = "pedersen-bls-chained"
_SCHEMES = {
    _FIRST_SCHEME: _Scheme(1, ciphersuite(2, "NUL"), chained=True),
    "pedersen-bls-unchained": _Scheme(1, ciphersuite(2, "NUL")),
    "bls-unchained-g1-rfc9380": _Scheme(2, ciphersuite(1, "NUL")),
    # It signs in G1 with the tag of G2, a mistake that the scheme above was made to fix.
    "bls-unchained-on-g1": _Scheme(2, ciphersuite(2, "NUL")),
    "bls-bn254-unchained-on-g1": _Scheme(
        2, b"BLS_SIG_BN254G1_XMD:KECCAK-256_SVDW_RO_NUL_", curve="bn254", function=KECCAK_256
    ),
}
_ROUND_BYTES = 8
_HASH_BYTES = 32
# A field's name in the first and in the second version of the API.
_SCHEME_FIELDS = ("schemeID", "scheme")
_HASH_FIELDS = ("hash", "chain_hash")
_SEED_FIELDS = ("groupHash", "genesis_seed")
_HASHED = "the chain's hash covers it, so give all that a node serves at /info"


def verify_drand(
    driver: Operations,
    beacon: Mapping[str, object],
    chain: Mapping[str, object],
    *,
    chain_hash: bytes | None = None,
) -> Verdict:
    """Whether the chain's key signed this round, and `randomness`, if given, is the signature's SHA-256.

    The schemes are ``pedersen-bls-chained`` (also when none is named), ``pedersen-bls-unchained``,
    ``bls-unchained-g1-rfc9380``, ``bls-unchained-on-g1``, and evmnet's ``bls-bn254-unchained-on-g1``. The
    last needs a core for BN254, and the others one for BLS12-381.

    Parameters
    ----------
    beacon
        The parsed JSON that a node serves for a round, in version 1 or 2 of the HTTP API.
    chain
        The parsed JSON that it serves for the chain.
    chain_hash
        The 32 bytes of the chain's expected hash. Give it if `chain` comes from a node that you do not trust.

    Raises
    ------
    InputError
        A document is malformed, or the chain's fields do not give `chain_hash`, or the hash that the chain
        itself states in ``hash`` or ``chain_hash``.
    """
    return Chain(Document("the chain", chain), chain_hash).verify(driver, Document("the beacon", beacon))


def verify_drand_many(
    driver: Operations,
    beacons: Iterable[Mapping[str, object] | InputError],
    chain: Mapping[str, object],
    *,
    chain_hash: bytes | None = None,
) -> Iterator[Outcome]:
    """`verify_drand` for each beacon of one chain, as in `Bls.verify_many`."""
    return Chain(Document("the chain", chain), chain_hash).verify_many(driver, beacons)


class Chain:
    """A chain's information, whose hash has been checked. It tells which core its beacons need."""

    def __init__(self, document: Document, pinned: bytes | None) -> None:
        if pinned is not None:
            pinned = read_octets("the pinned hash", pinned, _HASH_BYTES)
        with naming(document.name):
            information = read_object("a chain's information", document.content)
            self._scheme, key = _read_chain(information)
            _check_hash(information, key, pinned)
        self.curve, self.key_group = self._scheme.curve, self._scheme.key_group
        self._key = self._scheme.read_point(f"{document.name}: public_key", self.key_group, key)
        if self._key.slots[-1]:
            raise key_at_infinity(self._key.field)

    def verify(self, driver: Operations, beacon: Document) -> Verdict:
        return run_check(Session(driver, "this chain", self.curve), self._check(beacon))

    def verify_many(self, driver: Operations, beacons: Iterable[object]) -> Iterator[Outcome]:
        checks = read_each(beacons, lambda beacon: self._check(Document("the beacon", beacon)))
        return run_checks(Session(driver, "this chain", self.curve), checks)

    def _check(self, beacon: Document) -> Check:
        scheme, group = self._scheme, 3 - self.key_group
        with naming(beacon.name):
            members = read_object("a beacon", beacon.content)
            message = _message(members, scheme)
            signature = _bytes(members, "signature", scheme.point_bytes(group))
            claimed = _bytes(members, "randomness", _HASH_BYTES) if is_given(members, "randomness") else None
        hashed = uniform_pieces(get_curve(self.curve), group, message, scheme.dst, scheme.function)
        check = signature_check(
            self._key, hashed, scheme.read_point(f"{beacon.name}: signature", group, signature)
        )
        return check._replace(is_doomed=claimed not in (None, hashlib.sha256(signature).digest()))


def _read_chain(chain: Mapping[str, object]) -> tuple[_Scheme, bytes]:
    key = read_hex("public_key", read_member(chain, "public_key", "give what a node serves at /info"))
    name = _either(chain, _SCHEME_FIELDS, read_text)
    if name is None:
        if len(key) != FIELD_BYTES:
            read_member(
                chain, "schemeID", f"only {_FIRST_SCHEME}, with keys of 48 bytes, goes without saying"
            )
        name = _FIRST_SCHEME
    if name not in _SCHEMES:
        field = next(field for field in _SCHEME_FIELDS if field in chain)
        raise InputError(f"{field} is {shorten(name)}; the supported ones are {', '.join(_SCHEMES)}")
    scheme = _SCHEMES[name]
    return scheme, read_octets(f"public_key of {name}", key, scheme.point_bytes(scheme.key_group))


def _check_hash(chain: Mapping[str, object], key: bytes, pinned: bytes | None) -> None:
    stated = _either(chain, _HASH_FIELDS, _read_digest)
    if stated is None and pinned is None:
        return
    actual = _hash_of(chain, key)
    if stated not in (None, actual):
        raise InputError("its hash is not that of its key and other fields, so one of them has been changed")
    if pinned not in (None, actual):
        raise InputError(f"it is the chain with the hash {actual.hex()}, which is not the pinned one")


def _hash_of(chain: Mapping[str, object], key: bytes) -> bytes:
    """As `Info.Hash` in drand's common/chain/info.go. It does not cover the scheme."""
    period, genesis = _hashed_number(chain, "period", 4), _hashed_number(chain, "genesis_time", 8)
    # With any other length, bytes could move between the seed and the name and keep the hash.
    if (seed := _either(chain, _SEED_FIELDS, _read_digest)) is None:
        raise InputError(f"{' or '.join(_SEED_FIELDS)} is missing; {_HASHED}")
    metadata = read_object("metadata", chain.get("metadata") or {})
    name = _either({**metadata, **chain}, ("beaconID", "beacon_id"), read_text)
    suffix = b"" if name in (None, "default") else name.encode(errors="replace")
    return hashlib.sha256(period + genesis + key + seed + suffix).digest()


def _hashed_number(chain: Mapping[str, object], field: str, size: int) -> bytes:
    number = read_integer(field, read_member(chain, field, _HASHED))
    if number >> 8 * size:
        raise InputError(f"{field} must be below 2^{8 * size}")
    return number.to_bytes(size)


def _read_digest(field: str, value: object) -> bytes:
    return read_octets(field, read_hex(field, value), _HASH_BYTES)


def _either(
    members: Mapping[str, object], fields: tuple[str, str], read: Callable[[str, object], T]
) -> T | None:
    """An optional field that has two names."""
    values = {read(field, members[field]) for field in fields if is_given(members, field)}
    if len(values) > 1:
        raise InputError(f"{' and '.join(fields)} differ")
    return values.pop() if values else None


def _message(beacon: Mapping[str, object], scheme: _Scheme) -> bytes:
    number = read_integer("round", read_member(beacon, "round", "give what a node serves for one round"))
    if not 0 < number < 1 << 8 * _ROUND_BYTES:
        raise InputError("round must be from 1 to 2^64 - 1")
    previous = b""
    if scheme.chained:
        read_member(beacon, "previous_signature", f"{_FIRST_SCHEME} signs it with the round")
        # The first round follows the chain's seed.
        previous = _bytes(beacon, "previous_signature", _HASH_BYTES if number == 1 else 2 * FIELD_BYTES)
    return scheme.function.digest(previous + number.to_bytes(_ROUND_BYTES))


def _bytes(members: Mapping[str, object], field: str, length: int) -> bytes:
    return read_octets(field, read_hex(field, read_member(members, field)), length)
