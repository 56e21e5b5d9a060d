"""Groth16 proofs."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from amaranth_pairing._fields import Document
from amaranth_pairing.curves import get_curve
from amaranth_pairing.errors import InputError
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.host.points import POINT_NAMES, PointRefusal

from . import groth16_files
from .groth16_files import Located
from .session import Affine, Session, Verdict

_FORGEABLE = "so anyone can forge a proof"


class Claim(NamedTuple):
    curve: str
    key: list[Located]
    bases: list[Located]
    inputs: list[int]
    proof: list[Located]


def read_claim(documents: Sequence[Document]) -> Claim:
    key_document, public, proof = groth16_files.sort_documents(documents)
    key = groth16_files.read_key(key_document)
    inputs, A, B, C = groth16_files.read_claim(key, public, proof)
    return Claim(key.curve, [key.alpha, key.beta, key.gamma, key.delta], key.bases, inputs, [A, B, C])


def verify_groth16(
    driver: Operations,
    key: Mapping[str, object],
    public: Sequence[int | str] | Mapping[str, object],
    proof: Mapping[str, object],
    *,
    allow_test_key: bool = False,
) -> Verdict:
    """Whether a proof holds, from the parsed JSON of the three files that snarkjs writes.

    The core must be for `key["curve"]`. Raises `InputError` for a malformed document, a point outside its
    group, a public input of r or more, and a key that shows how to forge a proof. `allow_test_key` lets
    such a key through, and the verdict then proves nothing.
    """
    documents = [
        Document("the key", key),
        Document("the public inputs", public),
        Document("the proof", proof),
    ]
    return verify_claim(driver, read_claim(documents), allow_test_key=allow_test_key)


def verify_claim(driver: Operations, claim: Claim, *, allow_test_key: bool) -> Verdict:
    session = Session(driver, "this proof", claim.curve)
    if not allow_test_key:
        _check_setup(claim)
    A, B, C = (located.point for located in claim.proof)
    alpha, beta, gamma, delta = (located.point for located in claim.key)
    bases = [located.point for located in claim.bases]
    try:
        inputs = session.take(driver.multi_scalar(1, bases, [1, *claim.inputs]))
        minus_A = session.take(driver.multiply(1, A, session.curve.r - 1))
        pairs = [(minus_A, B), (alpha, beta), (inputs, gamma), (C, delta)]
        holds = session.take(driver.pairing_check(pairs))
    except PointRefusal as refusal:
        raise _located(claim, refusal) from None
    # A = alpha, B = beta and C at infinity would hold; or with the sum at alpha, B = beta + gamma.
    if not allow_test_key and (inputs is None or _equal_up_to_sign(inputs, alpha)):
        where = "the point at infinity" if inputs is None else "vk_alpha_1, up to sign"
        raise _test_key(claim, f"IC with these public inputs sums to {where}, {_FORGEABLE}")
    return session.verdict(holds)


def _check_setup(claim: Claim) -> None:
    """Refuse the relations between a key's points that a skipped phase of the setup or a mix-up leaves."""
    alpha, beta, gamma, delta = claim.key
    # Two of the key's three pairings then merge, and the proof's points can cancel what is left.
    for first, second in itertools.combinations((delta, gamma, beta), 2):
        if _equal_up_to_sign(first.point, second.point):
            raise _test_key(claim, f"{first.field} equals {second.field} or its negative, {_FORGEABLE}")
    for base in claim.bases:
        if _equal_up_to_sign(base.point, alpha.point):
            raise _test_key(claim, f"{base.field} equals {alpha.field} or its negative, which no setup gives")
    # Gamma need not be secret, and snarkjs always takes the generator for it.
    curve = get_curve(claim.curve)
    for located, generator in ((alpha, curve.g1), (beta, curve.g2), (delta, curve.g2)):
        if _equal_up_to_sign(located.point, generator):
            reason = f"{located.field} is the generator or its negative, so a secret of the setup is known"
            raise _test_key(claim, reason)


def _equal_up_to_sign(first: Affine, second: Affine) -> bool:
    if first is None or second is None:
        return first == second
    x = slice(len(first) // 2)
    return first[x] == second[x]


def _test_key(claim: Claim, reason: str) -> InputError:
    advice = "finish the setup, or for a test give --allow-test-key (in Python, allow_test_key=True)"
    return InputError(f"{claim.key[0].file}: {reason}; {advice}")


def _located(claim: Claim, refusal: PointRefusal) -> InputError:
    """The refusal by file and field, where the driver knows a point only by its place in a list."""
    for located in (*claim.proof, *claim.key, *claim.bases):
        name = POINT_NAMES[located.group - 1]
        if name in refusal.reasons.values() and refusal.points[name] == located.point:
            return InputError(f"{located.file}: {located.field}: {refusal.about(name)}")
    return refusal
