"""The operations of `run`: how each reads a case, and what it makes of it."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar, cast

from amaranth_pairing._fields import naming, read_integer, read_list, read_member, read_object
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.cores.interface import EntryInfo
from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas.groups.ladder import COORDINATE, SCALAR
from amaranth_pairing.formulas.language.layout import Layout
from amaranth_pairing.host import Driver, KeyAgreement, Result
from amaranth_pairing.host.operations import MAX_PAIRS, Pair
from amaranth_pairing.host.points import POINT_NAMES, Point, coordinates_of

from .cases import read_bytes, read_point
from .results import Json, Printed

T = TypeVar("T")
V = TypeVar("V")


class Request(NamedTuple):
    """`cases` is None for the sample. `driver()` connects on its first call."""

    name: str
    core: NamedCore
    cases: Iterable[object] | None
    driver: Callable[[], Driver]
    trusted: bool

    def read(self, reader: Callable[[object], T], sample: Callable[[], T]) -> Iterator[T | InputError]:
        return iter([sample()]) if self.cases is None else (_or_refusal(reader, case) for case in self.cases)


Operation = Callable[[Request], Iterator[Printed]]


def _or_refusal(function: Callable[[T], V], case: T | InputError) -> V | InputError:
    try:
        return case if isinstance(case, InputError) else function(case)
    except InputError as error:
        return error


def _as_json(value: object) -> Json:
    if isinstance(value, dict):
        return {name: _as_json(item) for name, item in value.items()}
    if isinstance(value, tuple | list):
        return [_as_json(item) for item in value]
    if type(value) is int:
        return hex(value)
    return value.hex() if isinstance(value, bytes) else cast(bool | None, value)


def _printed(answer: Result[V] | InputError) -> Printed:
    if isinstance(answer, InputError):
        return {"error": str(answer)}
    zero = {"all_zero": not any(answer.value)} if isinstance(answer.value, bytes) else {}
    return {"value": _as_json(answer.value), "cycles": answer.cycles, **zero}


def _in_turn(cases: Iterable[T | InputError], compute: Callable[[T], Result[V]]) -> Iterator[Printed]:
    return (_printed(_or_refusal(compute, case)) for case in cases)


def _on_all_lanes(
    cases: Iterator[T | InputError],
    compute: Callable[[Iterator[T | InputError]], Iterable[Result[V] | InputError]],
) -> Iterator[Printed]:
    for case in cases:
        answers = [case] if isinstance(case, InputError) else compute(itertools.chain([case], cases))
        yield from map(_printed, answers)


def _read_pair(case: object, entry: EntryInfo) -> Pair:
    P, Q = (read_point(case, name, coordinates_of(entry, name)) for name in POINT_NAMES)
    return P, Q


def pairing_results(request: Request) -> Iterator[Printed]:
    entry = request.core.info.entry(f"{request.name}-trusted" if request.trusted else request.name)
    curve = cast(Curve, request.core.curve)
    return _on_all_lanes(
        request.read(lambda case: _read_pair(case, entry), lambda: (curve.g1, curve.g2)),
        lambda pairs: request.driver().pairings(pairs, trusted=request.trusted, kind=request.name),
    )


def check_results(request: Request) -> Iterator[Printed]:
    """The sample is e(P, Q) e(-P, Q), of the generators."""
    entry = request.core.info.entry("product-pair-trusted" if request.trusted else "product-pair")
    curve = cast(Curve, request.core.curve)

    def read(case: object) -> list[Pair]:
        members = read_object("a case", case)
        listed = read_list("pairs", read_member(members, "pairs", "give a list of {P, Q}"))
        if any(name in members for name in POINT_NAMES):
            raise InputError("it has both a list of pairs and a point outside that list")
        if len(listed) > MAX_PAIRS:
            raise InputError(f"a product takes at most {MAX_PAIRS:,} pairs, not {len(listed):,}")
        pairs = []
        for number, pair in enumerate(listed, start=1):
            with naming(f"pair {number}"):
                pairs.append(_read_pair(read_object("it", pair), entry))
        return pairs

    cases = request.read(
        read, lambda: [(curve.g1, curve.g2), ((curve.g1[0], curve.p - curve.g1[1]), curve.g2)]
    )
    return _in_turn(cases, lambda pairs: request.driver().pairing_check(pairs, trusted=request.trusted))


def multiple_results(request: Request) -> Iterator[Printed]:
    """The sample is twice the generator."""
    curve, group = cast(Curve, request.core.curve), 1 if request.name == "g1-mul" else 2
    name = POINT_NAMES[group - 1]
    request.core.info.entry(f"g{group}-multiply")

    def read(case: object) -> tuple[Point, int]:
        point = read_point(case, name, curve.coordinates(name))
        return point, read_integer("k", read_member(read_object("a case", case), "k"), secret=True)

    cases = request.read(read, lambda: (curve.g1 if group == 1 else curve.g2, 2))
    return _in_turn(cases, lambda case: request.driver().multiply(group, *case, trusted=request.trusted))


def ladder_results(request: Request) -> Iterator[Printed]:
    """In the sample, k and u are both the base point, as in the first of RFC 7748's iterations."""
    request.core.info.entry(request.name)
    curve = cast(MontgomeryCurve, request.core.curve)

    def read(case: object) -> tuple[bytes, bytes]:
        return read_bytes(case, SCALAR, curve.key_bytes), read_bytes(case, COORDINATE, curve.key_bytes)

    base = curve.base.to_bytes(curve.key_bytes, "little")
    return _in_turn(
        request.read(read, lambda: (base, base)), lambda case: KeyAgreement(request.driver()).multiply(*case)
    )


def read_operands(case: object, entry: EntryInfo, modulus: int) -> dict[str, int]:
    """The number for each slot. A case gives lists and points whole, or else names every slot."""
    members, layout = read_object("a case", case), Layout(entry.inputs, modulus)
    names = entry.inputs if all(slot in members for slot in entry.inputs) else layout.names
    operands = {name: read_member(members, name) for name in names}
    return layout.spread(entry.name, operands, lambda slot, value: read_integer(slot, value, secret=True))


def entry_results(request: Request) -> Iterator[Printed]:
    """Any entry point, from named operands to named results."""
    entry, modulus = request.core.info.entry(request.name), request.core.info.modulus
    if request.cases is None:
        names = Layout(entry.inputs, modulus).names
        raise UsageError(f"{entry.name} has no sample; give a FILE with {', '.join(names)}")

    return _on_all_lanes(
        request.read(lambda case: read_operands(case, entry, modulus), dict),
        lambda cases: request.driver().run_many(entry.name, cases),
    )
