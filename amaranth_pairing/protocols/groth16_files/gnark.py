"""What gnark writes: `json.Marshal` of a verifying key or a proof, and `ToJSON` of a public witness.

The caller puts the file in front of a refusal.
"""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence

from amaranth_pairing._fields import Document, read_integer, read_list, read_member, read_object, shorten
from amaranth_pairing.curves import get_curve
from amaranth_pairing.errors import InputError

from ..session import Affine
from .common import Key, Located, members_of, refuse_infinity

ALPHA = "G1.Alpha"
# The names under which one version of gnark or another writes commitments.
COMMITMENT_FIELDS = (
    *("CommitmentInfo", "CommitmentKey", "CommitmentKeys", "PublicAndCommitmentCommitted"),
    *("Commitment", "Commitments", "CommitmentPok"),
)

_CURVES = ("bn254", "bls12-381")
# G1.Beta and G1.Delta take no part in a verification.
_KEY_POINTS = {ALPHA: 1, "G2.Beta": 2, "G2.Gamma": 2, "G2.Delta": 2}
_PROOF_POINTS = {"Ar": 1, "Bs": 2, "Krs": 1}
_COORDINATES = {1: ("X", "Y"), 2: ("X.A0", "X.A1", "Y.A0", "Y.A1")}
# gnark-crypto prints the modulus minus n as -n: for n below 2^16, and in older versions below 2^64.
_NEGATIVE_BOUND = 1 << 64
_NEGATIVE = re.compile(r"-[1-9][0-9]{0,19}")
_MAX_NESTING = 64
_PLAIN_NAME = re.compile(r"\w{1,40}")


def is_key(members: Mapping[str, object]) -> bool:
    """G1 alone is no sign, since a circuit may give that name to a public input."""
    g1, g2 = members.get("G1"), members.get("G2")
    has_alpha = isinstance(g1, Mapping) and "Alpha" in g1
    has_gamma = isinstance(g2, Mapping) and "Gamma" in g2
    return has_alpha or has_gamma


def is_proof(members: Mapping[str, object]) -> bool:
    """Nor is one of these names alone."""
    return sum(field in members for field in _PROOF_POINTS) >= 2


def refuse_commitments(members: Mapping[str, object]) -> None:
    """A commitment adds a hashed input and a second equation, without which `valid` would mean nothing."""
    # Go matches names in any case, and a fork may add its own.
    fields = {name: value for name, value in members.items() if "commitment" in str(name).lower()}
    # gnark 0.9 and 0.10 fill CommitmentKey for every circuit, and only this list tells if it is used.
    if "PublicAndCommitmentCommitted" in fields:
        fields.pop("CommitmentKey", None)
    for name, value in fields.items():
        field = _printable(name)
        if not _is_unset(field, value):
            raise InputError(f"{field} shows a commitment, and gnark's commitments are not supported")


def read_key(key: Document) -> Key:
    listed = listed_bases(key)
    curve = _find_curve(key)
    alpha, beta, gamma, delta = map(refuse_infinity, _read_points(key, _KEY_POINTS, curve))
    bases: list[Located] = []
    for n, value in enumerate(listed):
        field = f"G1.K[{n}]"
        bases.append(Located(key.name, field, 1, _read_point(field, 1, value, curve)))
    return Key(curve, alpha, beta, gamma, delta, bases)


def read_proof(proof: Document, key: Key) -> list[Located]:
    """A, B and C."""
    points = _read_points(proof, _PROOF_POINTS, key.curve)
    # The core would blame one point for what is a mix-up of files.
    curve = _curve_of(proof, _PROOF_POINTS, likely=key.curve)
    if curve not in (None, key.curve):
        raise InputError(f"its points are on {curve}, and those of {key.alpha.file} are on {key.curve}")
    return points


def listed_bases(key: Document) -> Sequence[object]:
    if "Domain" in members_of(key):
        raise InputError("it is a proving key, as its Domain shows; give the verifying key")
    value = _descend("", key.content, "G1.K")
    # Go writes a list that was never made as null.
    listed = [] if value is None else read_list("G1.K", value)
    if not listed:
        raise InputError("G1.K is empty")
    return listed


def witness_inputs(value: object, field: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """The name and the value of each input, in the order of the file, which is that of the circuit."""
    if depth > _MAX_NESTING:
        raise InputError("it is nested too deeply")
    # A public witness keeps the circuit's secret arrays, with null for each element.
    if isinstance(value, Mapping):
        for name, member in read_object(field, value).items():
            if member is not None:
                yield from witness_inputs(member, _join(field, _printable(name)), depth + 1)
    elif isinstance(value, list | tuple):
        for n, item in enumerate(value):
            if item is not None:
                yield from witness_inputs(item, f"{field}[{n}]", depth + 1)
    else:
        yield field, value


def read_element(field: str, value: object, modulus: int) -> int:
    """A number, or gnark's short form of one just below the modulus. A larger one is not reduced."""
    if isinstance(value, str) and _NEGATIVE.fullmatch(value.strip()):
        value = int(value.strip())
    if type(value) is int and -_NEGATIVE_BOUND < value < 0:
        return modulus + value
    return read_integer(field, value)


def _is_unset(field: str, value: object, depth: int = 0) -> bool:
    """Whether it is Go's zero value. A list of one empty list is not: that is one commitment."""
    if isinstance(value, Mapping) and depth < _MAX_NESTING:
        return all(_is_unset(field, member, depth + 1) for member in read_object(field, value).values())
    return value in (None, 0, "0", [], ())


def _find_curve(key: Document) -> str:
    if curve := _curve_of(key, _KEY_POINTS):
        return curve
    # Alpha has one shape on all of gnark's curves, so a fault in it is not the curve's doing.
    refuse_infinity(*_read_points(key, {ALPHA: 1}, _CURVES[0]))
    supported = " nor ".join(_CURVES)
    raise InputError(f"{ALPHA} and the points of G2 are on neither {supported}, the supported curves")


def _curve_of(document: Document, groups: Mapping[str, int], likely: str = _CURVES[0]) -> str | None:
    """The curve of the first point that is on one. A damaged point is left to be refused by its name."""
    curves = sorted(_CURVES, key=lambda curve: curve != likely)
    for field, group in groups.items():
        for curve in curves:
            with contextlib.suppress(InputError):
                point = _read_point(field, group, _descend("", document.content, field), curve)
                if point is not None and get_curve(curve).group(group).on_curve(point):
                    return curve
    return None


def _read_points(document: Document, groups: Mapping[str, int], curve: str) -> list[Located]:
    points: list[Located] = []
    for field, group in groups.items():
        value = _descend("", document.content, field)
        points.append(Located(document.name, field, group, _read_point(field, group, value, curve)))
    return points


def _read_point(field: str, group: int, value: object, curve: str) -> Affine:
    """X and Y, which in G2 each have the real half A0 and the imaginary half A1. Infinity is all zeros."""
    p = get_curve(curve).p
    coordinates: list[int] = []
    for path in _COORDINATES[group]:
        name, number = _join(field, path), _descend(field, value, path)
        if isinstance(number, list):
            advice = "gnark wrote Montgomery words before it wrote numbers, so export it with a newer one"
            raise InputError(f"{name} must be an integer, not a list; {advice}")
        coordinates.append(read_element(name, number, p))
    return tuple(coordinates) if any(coordinates) else None


def _descend(field: str, value: object, path: str) -> object:
    """What `value`, which messages call `field`, holds under a dotted path."""
    for name in path.split("."):
        members = read_object(field, value)
        try:
            value = read_member(members, name)
        except InputError as error:
            # The message starts with the last name of the path.
            raise InputError(_join(field, str(error))) from None
        field = _join(field, name)
    return value


def _join(field: str, name: str) -> str:
    return f"{field}.{name}" if field else name


def _printable(name: object) -> str:
    """The file chooses these names, so one may be long or hold a line break."""
    text = str(name)
    return text if _PLAIN_NAME.fullmatch(text) else shorten(text)
