"""What the protocols share: the core's curve, its cycles, and the answer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar, cast

from amaranth_pairing.curves import Curve, get_curve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.host import Result
from amaranth_pairing.host.groups import Numbers
from amaranth_pairing.host.jobs import accepted
from amaranth_pairing.host.operations import Operations

T = TypeVar("T")
# As the driver gives it: x and then y, the real half of each first. None is the point at infinity.
Affine = Numbers | None
Verdict = Result[bool]


class Session:
    """One computation of several steps on a core, which must be for one of the curves that are named."""

    def __init__(self, driver: Operations, purpose: str, *curves: str) -> None:
        own = getattr(driver.core, "curve", None)
        matching = [c for c in map(get_curve, curves) if isinstance(own, Curve) and own.is_same_as(c)]
        if not matching:
            found = "has no curve" if own is None else f"is for {own.name}"
            raise UsageError(f"{purpose} needs a core for {' or '.join(curves)}, and this one {found}")
        self.driver, self.curve, self._began = driver, matching[0], driver.cycles_spent

    @property
    def cycles(self) -> int:
        return self.driver.cycles_spent - self._began

    def result(self, value: T) -> Result[T]:
        return Result(value, self.cycles)

    def answers(self, entry: str, cases: Iterable[Sequence[int]]) -> Iterator[Result[Numbers] | InputError]:
        """Run an entry point on all lanes. A case has a number for each operand slot, in order."""
        slots = self.driver.core.info.entry(entry).inputs
        for answer in self.driver.run_many(entry, (dict(zip(slots, case, strict=True)) for case in cases)):
            if isinstance(answer, InputError):
                yield answer
            else:
                yield Result(cast(Numbers, tuple(answer.value.values())), answer.cycles)

    def each(self, entry: str, cases: Iterable[Sequence[int]]) -> list[Numbers]:
        """`answers` to cases that the core has no reason to refuse."""
        return [accepted(answer).value for answer in self.answers(entry, cases)]

    def fold(self, entry: str, lists: Sequence[Sequence[Numbers]], *last_operands: int) -> list[Numbers]:
        """Each list brought down to one value by an entry point that combines two, with all lanes at work."""
        rests = [list(values) for values in lists]
        while owners := [rest for rest in rests for _ in range(len(rest) // 2)]:
            twos = [(*rest.pop(), *rest.pop(), *last_operands) for rest in owners]
            for rest, combined in zip(owners, self.each(entry, twos), strict=True):
                rest.append(combined)
        return [value for (value,) in rests]

    def minus_generator(self, group: int) -> Numbers:
        """A constant of the curve. It moves a pairing to the other side of an equation."""
        point = self.curve.g1 if group == 1 else self.curve.g2
        return (*point[:group], *(-y % self.curve.p for y in point[group:]))


def point_slots(group: int, point: Affine) -> Numbers:
    """The coordinates, and the flag for infinity."""
    return (0,) * 2 * group + (1,) if point is None else (*point, 0)


def affine_of(slots: Numbers) -> Affine:
    """The inverse of `point_slots`."""
    return None if slots[-1] else slots[:-1]
