"""The verification key and the proof that snarkjs writes. The caller puts the file in front of a refusal."""

import re
from collections.abc import Mapping, Sequence

from amaranth_pairing._fields import (
    Document,
    describe,
    is_given,
    read_integer,
    read_list,
    read_member,
    read_text,
    shorten,
)
from amaranth_pairing.errors import InputError

from .common import Key, Located, members_of, refuse_infinity

# Keyed without case or separators. `get_curve` would also take a path, which a proof must not choose.
_CURVES = {"bn128": "bn254", "altbn128": "bn254", "bn254": "bn254", "bls12381": "bls12-381"}
_KEY_POINTS = {"vk_alpha_1": 1, "vk_beta_2": 2, "vk_gamma_2": 2, "vk_delta_2": 2}
_PROOF_POINTS = {"pi_a": 1, "pi_b": 2, "pi_c": 1}


def is_key(members: Mapping[str, object]) -> bool:
    return any(field in members for field in _KEY_POINTS)


def is_proof(members: Mapping[str, object]) -> bool:
    return any(field in members for field in _PROOF_POINTS)


def read_key(key: Document) -> Key:
    curve = _read_curve(key)
    alpha, beta, gamma, delta = map(refuse_infinity, _read_points(key, _KEY_POINTS))
    bases = [_read_point(key, f"IC[{n}]", 1, value) for n, value in enumerate(listed_bases(key))]
    return Key(curve, alpha, beta, gamma, delta, bases)


def read_proof(proof: Document, key: Key) -> list[Located]:
    """A, B and C."""
    # Some provers leave the curve out.
    if is_given(members_of(proof), "curve") and (curve := _read_curve(proof)) != key.curve:
        raise InputError(f"curve is {curve}, and that of {key.alpha.file} is {key.curve}")
    return _read_points(proof, _PROOF_POINTS)


def listed_bases(key: Document) -> Sequence[object]:
    members = members_of(key)
    listed = read_list("IC", read_member(members, "IC"))
    if not listed:
        raise InputError("IC is empty")
    if is_given(members, "nPublic") and read_integer("nPublic", members["nPublic"]) != len(listed) - 1:
        raise InputError(f"nPublic must be {len(listed) - 1}, one less than the number of points in IC")
    return listed


def _read_curve(document: Document) -> str:
    name = read_text("curve", read_member(members_of(document), "curve", "give bn128 or bls12381"))
    if (curve := _CURVES.get(re.sub(r"[-_\s]", "", name.lower()))) is None:
        raise InputError(f"curve is {shorten(name)}; the supported ones are bn128 and bls12381")
    return curve


def _read_points(document: Document, groups: Mapping[str, int]) -> list[Located]:
    return [
        _read_point(document, f, group, read_member(members_of(document), f)) for f, group in groups.items()
    ]


def _read_point(document: Document, field: str, group: int, value: object) -> Located:
    """[x, y, 1] or [x, y]; infinity is [0, 1, 0], or zero x and y. In G2 each is [real, imaginary]."""
    coordinates = read_list(field, value)
    if len(coordinates) not in (2, 3):
        raise InputError(f"{field} must be [x, y, 1], not {describe(value)}")
    x, y, *z = (_read_coordinate(f"{field}[{n}]", group, item) for n, item in enumerate(coordinates))
    zero, one = (0, 0)[:group], (1, 0)[:group]
    # (0, 0) is on neither curve, so it can mean nothing else.
    at_infinity = (x, y, *z) == (zero, one, zero) or (x == y == zero and z in ([], [zero], [one]))
    if z == [(0, 1)]:
        raise InputError(f"{field} has its Fp2 halves swapped, as its z shows; give the real half first")
    if z not in ([], [one]) and not at_infinity:
        raise InputError(
            f"{field} must be [x, y, 1], or [0, 1, 0] for the point at infinity; it has another z"
        )
    return Located(document.name, field, group, None if at_infinity else x + y)


def _read_coordinate(field: str, group: int, value: object) -> tuple[int, ...]:
    if group == 1:
        return (read_integer(field, value),)
    halves = read_list(field, value)
    if len(halves) != 2:
        raise InputError(f"{field} must be [real, imaginary], not {describe(value)}")
    return tuple(read_integer(f"{field}[{n}]", half) for n, half in enumerate(halves))
