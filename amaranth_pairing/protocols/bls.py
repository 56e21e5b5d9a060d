"""BLS signatures on BLS12-381, after draft-irtf-cfrg-bls-signature-06."""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import cast

from amaranth_pairing._fields import read_octets
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas.language.layout import integer
from amaranth_pairing.host import Result
from amaranth_pairing.host.operations import MAX_PAIRS, Operations
from amaranth_pairing.host.points import check_group

from .checks import Check, run_check, run_checks
from .compressed import CURVE, Encoded, compress, encoded, read_point, validated
from .hashing import read_tag, uniform_pieces
from .refusals import Given
from .session import Affine, Numbers, Session, Verdict, affine_of
from .streams import Outcome, parts_of, read_each

# A key, a message and a signature.
Signed = tuple[bytes, bytes, bytes]

# By the group of the key.
VERIFYING_ENTRIES = {1: "bls-verify", 2: "bls-g1-verify"}
# Of keys or signatures in one call. It ends an endless iterator.
_MAX_ITEMS = 1 << 22
_REMEMBERED_KEYS = 1 << 16


def ciphersuite(signature_group: int, scheme: str) -> bytes:
    """The draft's tag for its basic scheme, "NUL", or for that with proofs of possession, "POP"."""
    return f"BLS_SIG_BLS12381G{signature_group}_XMD:SHA-256_SSWU_RO_{scheme}_".encode()


class Bls:
    """BLS signatures on BLS12-381, after draft-irtf-cfrg-bls-signature-06.

    Keys and signatures are Zcash's compressed points, or uncompressed ones of twice the size. Every method
    raises `InputError` for one that is malformed or outside its group, for a key at infinity, and for a list
    that is empty or has more than 4,194,304 items.

    It remembers up to 65,536 keys that it has validated for aggregates, so a committee's second signature
    costs only the sum of the keys and one verification.

    Parameters
    ----------
    key_group
        1 for keys in G1 (48 bytes) and signatures in G2 (96 bytes), or 2 for the other way round.
    dst
        The domain separation tag. The default is Ethereum's ``BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_``,
        with ``G1`` for signatures in G1. The tag also selects the defence against rogue keys, as
        docs/protocols.md explains.
    """

    def __init__(self, driver: Operations, *, key_group: int = 1, dst: bytes | None = None) -> None:
        check_group(key_group)
        self._driver, self._key_group, self._signature_group = driver, key_group, 3 - key_group
        self._dst = ciphersuite(self._signature_group, "POP") if dst is None else read_tag(dst)
        named = re.search(rb"_(?:RO|NU)_(NUL|AUG)[_:]", self._dst)
        self._scheme = named[1].decode() if named else "POP"
        self._curve = self._begin().curve
        self._valid_keys: dict[Encoded, Affine] = {}

    def public_key(self, secret: int) -> Result[bytes]:
        """The compressed key of a secret scalar from 1 to r - 1."""
        generator = self._curve.g1 if self._key_group == 1 else self._curve.g2
        product = self._driver.multiply(self._key_group, generator, self._secret(secret), trusted=True)
        return Result(compress(self._key_group, product.value), product.cycles)

    def sign(self, secret: int, message: bytes) -> Result[bytes]:
        """The compressed signature. The core multiplies by the secret in a fixed number of cycles."""
        session, group, scalar = self._begin(), self._signature_group, self._secret(secret)
        key = self.public_key(secret).value if self._scheme == "AUG" else b""
        [hashed] = self._hashes(session, [key + read_octets("the message", message)])
        return session.result(
            compress(group, self._driver.multiply(group, hashed, scalar, trusted=True).value)
        )

    def prove_possession(self, secret: int) -> Result[bytes]:
        """The proof that a key's owner knows its secret, which a key needs before it joins a fast aggregate.

        Raises `UsageError` unless the tag is of the proof-of-possession scheme and begins with ``BLS_SIG_``.
        """
        session, scheme = self._begin(), self._for_possession()
        return session.result(scheme.sign(secret, self.public_key(secret).value).value)

    def verify_possession(self, key: bytes, proof: bytes) -> Verdict:
        """Whether `proof` shows that the key's owner knows its secret; see `prove_possession`."""
        return self._for_possession().verify(key, self._key("the public key", key).compressed, proof)

    def aggregate(self, signatures: Iterable[bytes]) -> Result[bytes]:
        """The sum of the signatures, compressed."""
        session, group, points = self._begin(), self._signature_group, self._signatures(signatures)
        return session.result(compress(group, self._sum(group, validated(session, points))))

    def aggregate_keys(self, keys: Iterable[bytes]) -> Result[bytes]:
        """One key for many signers of one message. Sound only if each key passed `verify_possession`.

        Raises `InputError` if the keys sum to infinity.
        """
        session, group = self._begin(), self._key_group
        if (total := self._sum(group, self._validated(session, self._keys(keys)))) is None:
            raise InputError("the public keys cancel: their sum is infinity, for which anyone can sign")
        return session.result(compress(group, total))

    def verify(self, key: bytes, message: bytes, signature: bytes) -> Verdict:
        """Whether the key signed the message."""
        return run_check(self._begin(), self.check_of((key, message, signature)))

    def verify_many(self, items: Iterable[Signed | InputError]) -> Iterator[Outcome]:
        """`verify` for each (key, message, signature), in order, on all lanes and cores.

        A refused item yields an `InputError`, which is false, in place of a verdict, and does not stop the
        others. An `InputError` among the items, such as a parser's, keeps its place.

        It reads one batch ahead: eight items per lane, or a single item if there is only one lane. Items that
        ran together share their `cycles`; the driver's `cycles_spent` has the total.
        """
        return run_checks(self._begin(), read_each(items, self.check_of))

    def batch_verify(
        self, keys: Iterable[bytes], messages: Iterable[bytes], signatures: Iterable[bytes]
    ) -> Verdict:
        """Whether every one of these separate signatures holds."""
        session, read, signed = self._begin(), self._keys(keys), self._signatures(signatures)
        _check_count("signatures", len(signed), len(read))
        checks = list(map(self._check, read, self._messages(read, messages), signed))
        holds = True
        for outcome in run_checks(session, checks):
            if isinstance(outcome, InputError):
                raise InputError(str(outcome))
            holds &= outcome.value
        return session.result(holds)

    def aggregate_verify(self, keys: Iterable[bytes], messages: Iterable[bytes], signature: bytes) -> Verdict:
        """Whether each key signed its own message. There may be up to 65,535 messages.

        Under a tag of the basic scheme the messages must all differ. Under Ethereum's, equal ones are sound
        only if each key passed `verify_possession`. If the keys of any one message sum to infinity, the
        signature is invalid.
        """
        keys = _listed("public key", keys)
        if len(keys) >= MAX_PAIRS:  # the signature takes a pair too
            raise InputError(f"there are {len(keys):,} messages, and the limit is {MAX_PAIRS - 1:,}")
        read = self._keys(keys)
        return self._check_aggregate(read, self._messages(read, messages), signature)

    def fast_aggregate_verify(self, keys: Iterable[bytes], message: bytes, signature: bytes) -> Verdict:
        """Whether all keys signed the message. Sound only if each key passed `verify_possession`.

        If the keys sum to infinity, the signature is invalid. The basic and augmented schemes have no proofs
        of possession, so under their tags this is `aggregate_verify`.
        """
        keys = _listed("public key", keys)
        if self._scheme != "POP":
            return self.aggregate_verify(keys, [message] * len(keys), signature)
        return self._check_aggregate(
            self._keys(keys), [read_octets("the message", message)] * len(keys), signature
        )

    def check_of(self, item: Signed) -> Check:
        """What the core is asked for one item.

        :meta private:
        """
        key, message, signature = cast(Signed, parts_of(item, "a key", "a message", "a signature"))
        read = self._key("the public key", key)
        [hashed_message], [signed] = self._messages([read], [message]), self._signatures([signature])
        return self._check(read, hashed_message, signed)

    def _check(self, key: Encoded, message: bytes, signature: Encoded) -> Check:
        return signature_check(
            key, uniform_pieces(self._curve, signature.group, message, self._dst), signature
        )

    def _check_aggregate(self, keys: list[Encoded], messages: list[bytes], signature: bytes) -> Verdict:
        """The draft's CoreAggregateVerify, in which the keys of one message count as their sum."""
        session, group, [signed] = self._begin(), self._key_group, self._signatures([signature])
        if len(keys) == 1:
            return run_check(session, self._check(keys[0], messages[0], signed))
        signers: dict[bytes, list[Affine]] = {}
        for key, message in zip(self._validated(session, keys), messages, strict=True):
            signers.setdefault(message, []).append(key)
        sums = [points[0] if len(points) == 1 else self._sum(group, points) for points in signers.values()]
        # Keys that cancel would vouch for any message, with no signature of theirs.
        is_doomed = None in sums or (self._scheme == "NUL" and len(signers) < len(keys))
        if len(sums) == 1 and not is_doomed:
            total = encoded("the sum of the keys", group, sums[0])
            return run_check(session, self._check(total, messages[0], signed))
        [point] = validated(session, [signed])
        if is_doomed:
            return session.result(False)
        pairs = [
            *zip(sums, self._hashes(session, signers), strict=True),
            (session.minus_generator(group), point),
        ]
        in_order = pairs if group == 1 else [(P, Q) for Q, P in pairs]
        return session.result(self._driver.pairing_check(in_order, trusted=True).value)

    def _begin(self) -> Session:
        return Session(self._driver, "a BLS signature", CURVE)

    def _for_possession(self) -> "Bls":
        if self._scheme != "POP" or not self._dst.startswith(b"BLS_SIG_"):
            raise UsageError("a proof of possession needs a tag of that scheme, which begins with BLS_SIG_")
        return Bls(self._driver, key_group=self._key_group, dst=self._dst.replace(b"SIG", b"POP", 1))

    def _secret(self, secret: int) -> int:
        if not 0 < (scalar := integer("the secret key", secret)) < self._curve.r:
            raise InputError("the secret key must be from 1 to r - 1")
        return scalar

    def _hashes(self, session: Session, messages: Iterable[bytes]) -> list[Affine]:
        group = self._signature_group
        cases = (uniform_pieces(self._curve, group, message, self._dst) for message in messages)
        return [affine_of(slots) for slots in session.each(f"g{group}-hash", cases)]

    def _sum(self, group: int, points: list[Affine]) -> Affine:
        return self._driver.point_sum(group, points, trusted=True).value

    def _validated(self, session: Session, keys: list[Encoded]) -> list[Affine]:
        """The core sees each key once, under the name of its first place."""
        known, forms = self._valid_keys, [key._replace(field="") for key in keys]
        new: dict[Encoded, Encoded] = {}
        for form, key in zip(forms, keys, strict=True):
            if form not in known:
                new.setdefault(form, key)
        found = dict(zip(new, validated(session, list(new.values())), strict=True)) if new else {}
        points = [found[form] if form in found else known[form] for form in forms]
        if len(known) + len(found) > _REMEMBERED_KEYS:
            known.clear()
        known.update(itertools.islice(found.items(), _REMEMBERED_KEYS))
        return points

    def _key(self, field: str, data: bytes) -> Encoded:
        key = read_point(field, self._key_group, data)
        if key.x is None:
            raise key_at_infinity(field)
        return key

    def _keys(self, keys: Iterable[bytes]) -> list[Encoded]:
        return [self._key(name, data) for name, data in _named("public key", keys)]

    def _signatures(self, signatures: Iterable[bytes]) -> list[Encoded]:
        return [
            read_point(name, self._signature_group, data) for name, data in _named("signature", signatures)
        ]

    def _messages(self, keys: list[Encoded], messages: Iterable[bytes]) -> list[bytes]:
        """As they are hashed."""
        listed = [read_octets("the message", message) for message in _listed("message", messages)]
        _check_count("messages", len(listed), len(keys))
        if self._scheme == "AUG":
            return [key.compressed + message for key, message in zip(keys, listed, strict=True)]
        return listed


def signature_check(key: Encoded | Given, hashed: Numbers, signature: Encoded | Given) -> Check:
    """`hashed` is from `uniform_pieces`."""
    P, Q = (key, signature) if key.group == 1 else (signature, key)
    return Check(VERIFYING_ENTRIES[key.group], {"P": P, "Q": Q}, hashed)


def key_at_infinity(field: str) -> InputError:
    return InputError(f"{field} is the point at infinity, for which anyone can sign")


def _listed(noun: str, items: Iterable[bytes]) -> list[bytes]:
    if isinstance(items, bytes | bytearray | str) or not isinstance(items, Iterable):
        raise InputError(f"expected a list of {noun}s, not {type(items).__name__}")
    if not (listed := list(itertools.islice(items, _MAX_ITEMS + 1))):
        raise InputError(f"at least one {noun} is needed")
    if len(listed) > _MAX_ITEMS:
        raise InputError(f"there are more than {_MAX_ITEMS:,} {noun}s, which is the limit")
    return listed


def _named(noun: str, points: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    listed = _listed(noun, points)
    for number, data in enumerate(listed, start=1):
        yield f"{noun} {number}" if len(listed) > 1 else f"the {noun}", data


def _check_count(nouns: str, count: int, keys: int) -> None:
    if count != keys:
        raise InputError(
            f"the number of {nouns} is {count}, and that of public keys {keys}; they must be equal"
        )
