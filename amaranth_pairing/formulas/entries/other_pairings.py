"""Entry points for the pairings on BN curves other than the optimal ate. docs/curves.md defines them."""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from amaranth_pairing.curves import Curve
from amaranth_pairing.errors import InputError

from ..language.coordinates import kept_or_one
from ..language.field import Flag, Word
from ..language.program import EntryPoint, Outcome
from ..language.routines import routine
from ..pairings.final_exponentiation import final_exponentiation
from ..pairings.other_loops import Points, ate_loop, eta_loop, r_ate_loop, tate_loop
from ..towers.sextic import Sextic
from ..towers.target import Target, elements_of
from ..towers.torus import COMPRESSED_ONE, compress
from .pairing import checked_points, pairing_entry_points


class _Pairing(NamedTuple):
    loop: Callable[[Points, Curve], Target]
    compressed: bool = False


_PAIRINGS = {
    "tate": _Pairing(tate_loop),
    "ate": _Pairing(ate_loop),
    "eta": _Pairing(eta_loop),
    "r-ate": _Pairing(r_ate_loop),
    "compressed-tate": _Pairing(tate_loop, compressed=True),
    "compressed-eta": _Pairing(eta_loop, compressed=True),
}
#: The names of the pairings on BN curves other than the optimal ate; see `other_pairing_entry_points`.
OTHER_PAIRINGS = tuple(_PAIRINGS)


@routine
def _read_points(
    words: tuple[Word, ...], names: tuple[str, ...], curve: Curve, trusted: bool
) -> tuple[Points, Flag, list[Flag]]:
    """`checked_points` as a routine, so that six entry points share each form of it."""
    return checked_points(dict(zip(names, words, strict=True)), curve, trusted=trusted)


@routine
def _finish(f: Target, finite: Flag, curve: Curve) -> Target:
    """The final exponentiation, or 1 for a point at infinity, after the same instructions."""
    return kept_or_one(final_exponentiation(f, curve), finite)


def _body(words: Mapping[str, Word], *, pairing: _Pairing, curve: Curve, trusted: bool) -> Outcome:
    points, finite, faults = _read_points(tuple(words.values()), tuple(words), curve, trusted)
    value = _finish(pairing.loop(points, curve), finite, curve)
    if pairing.compressed and isinstance(value, Sextic):
        return Outcome(compress(value), faults)
    return Outcome(elements_of(value), faults)


@functools.cache
def other_pairing_entry_points(curve: Curve) -> tuple[EntryPoint, ...]:
    """The entry points N and N-trusted, for each name N in `OTHER_PAIRINGS`. docs/curves.md defines them.

    Their operands, faults and handling of infinity are those of "pairing" and "pairing-trusted". Their
    outputs start at `e0`. The compressed ones give four numbers, which `decompress_gt` turns into twelve.
    In one program they share the checks, the Miller steps and the final exponentiation.

    Each pairing is a fixed power of "tate". With u for the seed, E = (p^12 - 1)/r and
    s = 36u^3 + 18u^2 + 6u + 2, those powers are as follows. Quotients by r are exact, and all others are
    taken modulo r::

        c(x, n) = ((x^n - 1)/r) / (n * x^(n - 1))
        k = 12 / (12 - (p - 1) * E)    the Tate pairing with its arguments swapped

        eta          c(s, 6)
        ate          k * c(6u^2, 12)
        optimal ate  k * ((6u + 2 + p - p^2 + p^3)/r - (1 - 2p + 3p^2) * c(p, 12))
        r-ate        p + 1 times that of the optimal ate pairing

    Raises `InputError` unless the curve is a BN curve.
    """
    if curve.family != "BN":
        raise InputError(
            f"the Tate, ate, eta and R-ate pairings need a BN curve; {curve.name} is a {curve.family} curve"
        )
    checked, trusted = pairing_entry_points(curve)

    def entry_point(name: str, pairing: _Pairing, like: EntryPoint) -> EntryPoint:
        outputs = like.outputs[: len(COMPRESSED_ONE)] if pairing.compressed else like.outputs
        body = functools.partial(_body, pairing=pairing, curve=curve, trusted=like is trusted)
        return EntryPoint(name, like.inputs, outputs, like.faults, body, curve=curve)

    return tuple(
        entry_point(name + suffix, pairing, like)
        for name, pairing in _PAIRINGS.items()
        for suffix, like in (("", checked), ("-trusted", trusted))
    )
