"""Telling a key, public inputs and a proof apart, and reading each as the tool that wrote it meant."""

import itertools
from collections.abc import Mapping, Sequence

from amaranth_pairing._fields import (
    Document,
    describe,
    naming,
    read_integer,
    read_list,
    read_object,
    read_text,
    shorten,
)
from amaranth_pairing._json import CALL_DATA, CALL_DATA_START
from amaranth_pairing.curves import get_curve
from amaranth_pairing.errors import InputError

from . import gnark, snarkjs
from .common import Claim, Key, members_of

_KEY, _PUBLIC, _PROOF = _ROLES = ("verification key", "list of public inputs", "proof")
_ADVICE = f"give a {_KEY}, a {_PUBLIC} and a {_PROOF}"
_MARKED_KEY, _MARKED_PROOF = f"{_KEY} (with vk_alpha_1 or {gnark.ALPHA})", f"{_PROOF} (with pi_a or Ar)"
# A proof as a contract takes it: the coordinates of A, B and C in a row.
_PROOF_WORDS = 8


def sort_documents(documents: Sequence[Document]) -> tuple[Document, Document, Document]:
    """The key, the public inputs and the proof, which are told apart by their contents."""
    has_list = any(isinstance(document.content, list | tuple) for document in documents)
    may_be_witness = not has_list and any(map(_is_gnark, documents))
    found: dict[str, Document] = {}
    for document in documents:
        with naming(document.name):
            role = _role(document, may_be_witness)
        if role in found:
            raise _two_of_a_kind(role, found[role], document)
        found[role] = document
    for role in _ROLES:
        if role not in found:
            raise InputError(f"there is no {role}; {_ADVICE}")
    key, public, proof = found[_KEY], found[_PUBLIC], found[_PROOF]
    # The key's list may be long too, so both are counted before `read_key` converts any number.
    with naming(key.name):
        bases = gnark.listed_bases(key) if _is_gnark(key) else snarkjs.listed_bases(key)
    with naming(public.name):
        _counted_inputs(public, key.name, len(bases) - 1)
    return key, public, proof


def read_key(document: Document) -> Key:
    with naming(document.name):
        _expect(document, _KEY)
        return gnark.read_key(document) if _is_gnark(document) else snarkjs.read_key(document)


def read_claim(key: Key, public: Document, proof: Document) -> Claim:
    """Each of the three may be from either tool."""
    # Without gnark, an object is no witness and a negative input is a mistake.
    with_gnark = key.alpha.field == gnark.ALPHA or _is_gnark(proof)
    with naming(proof.name):
        _expect(proof, _PROOF)
        A, B, C = gnark.read_proof(proof, key) if _is_gnark(proof) else snarkjs.read_proof(proof, key)
    with naming(public.name):
        _expect(public, _PUBLIC, may_be_witness=with_gnark)
        return Claim(_read_inputs(public, key, with_gnark), A, B, C)


def _is_gnark(document: Document) -> bool:
    content = document.content
    return isinstance(content, Mapping) and (gnark.is_key(content) or gnark.is_proof(content))


def _is_snarkjs(members: Mapping[str, object]) -> bool:
    return snarkjs.is_key(members) or snarkjs.is_proof(members)


def _is_call_data(content: object) -> bool:
    """A verifying contract's arguments: in a list, by name, or as text."""
    match content:
        case [[_, _], [[_, _], [_, _]], [_, _], *_]:
            return True
        case {"a": [_, _], "b": [[_, _], [_, _]], "c": [_, _]}:
            return not (isinstance(content, Mapping) and _is_snarkjs(content))
        case str():
            return CALL_DATA_START.match(content) is not None
    return False


def _expect(document: Document, role: str, *, may_be_witness: bool = False) -> None:
    if (found := _role(document, may_be_witness)) != role:
        raise InputError(f"it is a {found}, not a {role}")


def _role(document: Document, may_be_witness: bool) -> str:
    """Refuses what belongs to another protocol, before any count or point can be blamed for it."""
    content = document.content
    if _is_call_data(content):
        raise InputError(CALL_DATA)
    if isinstance(content, list | tuple):
        return _PUBLIC
    if not isinstance(content, Mapping):
        raise InputError(f"expected a {_KEY}, a {_PUBLIC} or a {_PROOF}, not {describe(content)}")
    members = read_object("it", content)
    is_key = snarkjs.is_key(members) or gnark.is_key(members)
    is_proof = snarkjs.is_proof(members) or gnark.is_proof(members)
    protocol = members.get("protocol")
    # A circuit chooses the names in its witness, where even `protocol` may be an input.
    names_protocol = isinstance(protocol, str) and protocol[:1].isalpha()
    if may_be_witness and not (is_key or is_proof or names_protocol):
        return _PUBLIC
    _check_protocol(members)
    if is_key and is_proof:
        raise InputError(f"it has fields of both a {_KEY} and a {_PROOF}")
    if not (is_key or is_proof):
        raise InputError(f"it is no {_MARKED_KEY}, no {_MARKED_PROOF} and no {_PUBLIC}")
    if not _is_gnark(document):
        # A converter may carry gnark's fields over, but `commitment` may as well be an application's own.
        gnark.refuse_commitments({name: members[name] for name in gnark.COMMITMENT_FIELDS if name in members})
    elif _is_snarkjs(members):
        raise InputError("it has the points of both snarkjs's format and gnark's")
    else:
        gnark.refuse_commitments(members)
    return _KEY if is_key else _PROOF


def _check_protocol(members: Mapping[str, object]) -> None:
    protocol = read_text("protocol", members.get("protocol", "groth16"))
    if protocol.lower() != "groth16":
        raise InputError(f"protocol is {shorten(protocol)}, not groth16")


def _two_of_a_kind(role: str, first: Document, second: Document) -> InputError:
    advice = _ADVICE
    if role == _PUBLIC:
        # Any object passes for a witness, so either could be the one at fault.
        if isinstance(first.content, Mapping):
            both = f"neither {first.name} nor {second.name}"
            return InputError(f"{both} is a {_MARKED_KEY} or a {_MARKED_PROOF}; {advice}")
        if any(len(read_list(role, document.content)) == _PROOF_WORDS for document in (first, second)):
            advice += f" (a proof as {_PROOF_WORDS} numbers in a row is Solidity call data)"
    return InputError(f"{first.name} and {second.name} are each a {role}; {advice}")


def _counted_inputs(public: Document, key_name: str, count: int) -> list[tuple[str, object]]:
    """The name and the unread value of each input, once their number is known to be the key's."""
    if not isinstance(public.content, Mapping):
        listed = read_list("it", public.content)
        if len(listed) != count:
            raise InputError(f"the number of inputs is {len(listed)}, and {key_name} takes {count}")
        return [(f"input {n}", value) for n, value in enumerate(listed, start=1)]
    named = list(itertools.islice(gnark.witness_inputs(members_of(public)), count + 1))
    if len(named) > count:
        advice = "give the public witness, without the secret inputs"
        raise InputError(f"it has more inputs than the {count} that {key_name} takes; {advice}")
    if len(named) < count:
        # gnark's witness has no exported field, so `json.Marshal` makes {} of it.
        advice = "" if public.content else "; write a witness with its ToJSON, not with json.Marshal"
        raise InputError(f"the number of inputs is {len(named)}, and {key_name} takes {count}{advice}")
    return named


def _read_inputs(public: Document, key: Key, with_gnark: bool) -> list[int]:
    r = get_curve(key.curve).r
    inputs: list[int] = []
    for field, value in _counted_inputs(public, key.alpha.file, len(key.bases) - 1):
        number = gnark.read_element(field, value, r) if with_gnark else read_integer(field, value)
        # Reducing it would let one proof stand for many inputs.
        if number >= r:
            raise InputError(f"{field} is not below r, the order of the groups")
        inputs.append(number)
    return inputs
