"""Verifications that take one start of a core each: signatures, beacons and openings."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from amaranth_pairing.errors import InputError
from amaranth_pairing.host import Result
from amaranth_pairing.host.jobs import accepted
from amaranth_pairing.host.points import POINT_NAMES

from .compressed import Encoded
from .refusals import Given, refusal_of
from .session import Numbers, Session, Verdict, point_slots
from .streams import Outcome, for_the_rest, in_batches

# The starts in a batch on several lanes. Transfers overlap the runs only within a batch.
_STARTS = 8


class Check(NamedTuple):
    """The operands of a verifying entry point: its `points` by name and in order, and then `numbers`.

    With `is_doomed`, the host has seen that it is invalid, and the core only validates the points.
    """

    entry: str
    points: Mapping[str, Encoded | Given]
    numbers: Numbers
    is_doomed: bool = False


def run_check(session: Session, check: Check) -> Verdict:
    [outcome] = _outcomes(session, [check])
    return session.result(accepted(outcome).value)


def run_checks(session: Session, checks: Iterable[Check | InputError]) -> Iterator[Outcome]:
    """An outcome for each, in order, from all lanes."""
    width = session.driver.width
    return in_batches(checks, 1 if width == 1 else _STARTS * width, lambda batch: _outcomes(session, batch))


def _outcomes(session: Session, checks: list[Check]) -> Iterator[Outcome]:
    return for_the_rest(_on_their_curves(session, checks), lambda rest: _verdicts(session, rest))


def _on_their_curves(session: Session, checks: list[Check]) -> list[Check | InputError]:
    """The entry points take only the sign of y, so a y that came with its point is checked first."""
    passed: list[Check | InputError] = list(checks)
    for group, name in enumerate(POINT_NAMES, start=1):
        uncompressed = [
            (n, point)
            for n, check in enumerate(checks)
            for point in check.points.values()
            if isinstance(point, Encoded) and point.group == group and point.y is not None
        ]
        if not uncompressed:
            continue
        cases = (point_slots(group, point.point) for _, point in uncompressed)
        for (n, point), answer in zip(
            uncompressed, session.answers(f"g{group}-on-curve", cases), strict=True
        ):
            if isinstance(answer, InputError):
                passed[n] = refusal_of(answer, {name: point})
    return passed


def _verdicts(session: Session, checks: list[Check]) -> Iterator[Outcome]:
    answers: dict[str, Iterator[Result[Numbers] | InputError]] = {}
    for entry in {check.entry: None for check in checks}:
        answers[entry] = session.answers(entry, [_slots(check) for check in checks if check.entry == entry])
    if len(answers) > 1:  # two streams that took turns would undo each other's work
        answers = {entry: iter(list(stream)) for entry, stream in answers.items()}
    for check in checks:
        answer = next(answers[check.entry])
        if isinstance(answer, InputError):
            yield refusal_of(answer, check.points)
        else:
            yield Result(answer.value == (1,) and not check.is_doomed, answer.cycles)


def _slots(check: Check) -> Numbers:
    return (*(number for point in check.points.values() for number in point.slots), *check.numbers)
