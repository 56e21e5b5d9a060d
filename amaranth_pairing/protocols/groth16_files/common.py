"""A key and a claim, whichever tool wrote them."""

from collections.abc import Mapping
from typing import NamedTuple

from amaranth_pairing._fields import Document, read_object
from amaranth_pairing.errors import InputError

from ..session import Affine


class Located(NamedTuple):
    """A point that the core has yet to validate, with its file and field."""

    file: str
    field: str
    group: int
    point: Affine


class Key(NamedTuple):
    curve: str
    alpha: Located
    beta: Located
    gamma: Located
    delta: Located
    bases: list[Located]  # a constant term, then one for each input


class Claim(NamedTuple):
    """Public inputs, each below r and as many as the key takes, and the proof for them."""

    inputs: list[int]
    A: Located
    B: Located
    C: Located


def members_of(document: Document) -> Mapping[str, object]:
    return read_object("it", document.content)


def refuse_infinity(located: Located) -> Located:
    """For alpha, beta, gamma and delta."""
    if located.point is None:
        raise InputError(f"{located.field} is the point at infinity, which no setup gives")
    return located
