"""Sums, multiples and decompression in G1 and G2, and powers in GT. The host only moves numbers."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from amaranth_pairing._fields import naming
from amaranth_pairing.cores.interface import Core, CoreInfo, EntryInfo
from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.layout import integer, point_operands, scalar_operands, sequence
from amaranth_pairing.formulas.language.program import Refusal

from .jobs import Answer, Result, UnfitOperand, accepted
from .points import POINT_NAMES, Point, check_group, coordinates_of, point_refusal

T = TypeVar("T")
Numbers = tuple[int, ...]


class GroupOperations(ABC):
    """The part of a driver that needs `formulas.group_entry_points`.

    A group is 1 or 2. A point is flat, as `pairing` takes it, or None for infinity. A result's `cycles` is
    the sum over all starts, and depends only on how many points there are. Refused input raises `InputError`,
    which counts the points of a list from 1.
    """

    core: Core
    _info: CoreInfo

    @abstractmethod
    def _run_slots(self, entry: EntryInfo, cases: Iterable[Mapping[str, int]]) -> Iterator[Answer]: ...

    @property
    @abstractmethod
    def cycles_spent(self) -> int:
        """The sum over all starts since the driver was made. On an array it is the time, with transfers."""

    def _keeping_secrets(self) -> contextlib.AbstractContextManager[None]:
        """A block after which the core is wiped. Each run on a scalar wipes that by itself."""
        return contextlib.nullcontext()

    def point_sum(
        self, group: int, points: Iterable[Point], *, trusted: bool = False
    ) -> Result[Numbers | None]:
        """The sum of any number of points. The sum of no points is None, the point at infinity.

        `trusted` skips the subgroup test. The sum is then right for all points of the curve, even those of
        order 2, as EIP-2537's addition needs.

        The cycles depend only on the number of points. Much of a short sum is its one inversion.
        """
        began = self.cycles_spent
        total = self._affine_sum(group, self._checked(group, points, trusted=trusted, label="point"))
        return Result(total, self.cycles_spent - began)

    def multiply(
        self, group: int, point: Point, scalar: int, *, trusted: bool = False
    ) -> Result[Numbers | None]:
        """`scalar` times the point, in a number of cycles that depends on neither.

        The scalar is a secret operand. It is not negative, and has at most 256 bits, or as many as r if that
        is wider. It may exceed r and p.

        `trusted` skips the subgroup test. A point of even order may then be refused, but never gives a wrong
        result.
        """
        return self._sum_of_multiples(group, [point], [scalar], trusted=trusted, label=None)

    def multi_scalar(
        self, group: int, points: Iterable[Point], scalars: Iterable[int], *, trusted: bool = False
    ) -> Result[Numbers | None]:
        """The sum of each scalar times its point. Each term takes a lane, and is computed as by `multiply`.

        The cycles depend only on the number of terms. Since the scalars are secret, the terms share no
        doublings, and no endomorphism shortens a scalar.
        """
        points, scalars = _listed("points", points), _listed("scalars", scalars)
        if len(points) != len(scalars):
            raise InputError(f"each point needs one scalar, but there are {len(points)} and {len(scalars)}")
        return self._sum_of_multiples(group, points, scalars, trusted=trusted, label="point")

    def decompress(
        self, group: int, x: Sequence[int], larger: bool, *, trusted: bool = False
    ) -> Result[Numbers]:
        """The point with this x, which is 1, 2 or 4 numbers with the real coefficient first.

        `larger` picks the larger of y and -y, comparing the highest coefficient first, as Zcash's encoding
        does. Where y is 0, both choices give it. `trusted` skips the subgroup test, and the result is then
        right for every point of the curve. For bytes, use `amaranth_pairing.protocols.decompress`.
        """
        began, entry = self.cycles_spent, self._entry(group, "decompress")
        numbers = _numbers("x", len(entry.inputs) - 1, x)
        [y] = self._each(entry, [(*numbers, int(bool(larger)))])
        point = numbers + y
        if not trusted:
            self._checked(group, [point], trusted=False, label=None)
        return Result(point, self.cycles_spent - began)

    def gt_power(self, value: Sequence[int], exponent: int, *, trusted: bool = False) -> Result[Numbers]:
        """A pairing value to a power, in constant time. The exponent is like a scalar of `multiply`.

        `trusted` skips the test that the value is in GT, but not the range check. The power of a value
        outside GT is meaningless.
        """
        began, check, power = self.cycles_spent, self._info.entry("gt-check"), self._info.entry("gt-power")
        numbers, limbs = _numbers("the value", len(check.inputs), value), self._limbs(power, exponent)
        if not trusted:
            self._each(check, [numbers])
        [result] = self._each(power, [numbers + limbs])
        return Result(result, self.cycles_spent - began)

    def _entry(self, group: int, operation: str) -> EntryInfo:
        check_group(group)
        return self._info.entry(f"g{group}-{operation}")

    def _limbs(self, entry: EntryInfo, scalar: int) -> Numbers:
        slots = [name for name in entry.inputs if name.startswith("k")]
        limbs = scalar_operands("the scalar", slots, integer("the scalar", scalar), self._info.modulus)
        return tuple(limbs.values())

    def _checked(
        self, group: int, points: Iterable[Point], *, trusted: bool, label: str | None
    ) -> list[Numbers]:
        """The points in projective form, once the core has accepted every one."""
        entry = self._entry(group, "on-curve" if trusted else "check")
        letter = POINT_NAMES[group - 1]
        names, points, cases = coordinates_of(entry, letter), _listed("points", points), []
        for number, point in enumerate(points, start=1):
            with _about(label, number):
                cases.append(point_operands(letter, names, point))
        for number, answer in enumerate(self._run_slots(entry, cases), start=1):
            if isinstance(answer, Refusal | UnfitOperand):
                place = f"{label} {number}" if label else ""
                raise point_refusal(self.core, answer, {letter: points[number - 1]}, place)
            accepted(answer)
        size = len(names) // 2
        return [_projective(None if infinite else xy, size) for *xy, infinite in map(dict.values, cases)]

    def _sum_of_multiples(
        self, group: int, points: list[Point], scalars: list[int], *, trusted: bool, label: str | None
    ) -> Result[Numbers | None]:
        began, entry, limbs = self.cycles_spent, self._entry(group, "multiply"), []
        for number, scalar in enumerate(scalars, start=1):
            with _about(label, number):
                limbs.append(self._limbs(entry, scalar))
        terms = zip(self._checked(group, points, trusted=trusted, label=label), limbs, strict=True)
        # A multiple may be a shared secret, and its projective form tells of the scalar.
        with self._keeping_secrets():
            multiples = self._each(entry, (point + scalar for point, scalar in terms), label)
            total = self._affine_sum(group, multiples)
        return Result(total, self.cycles_spent - began)

    def _each(self, entry: EntryInfo, cases: Iterable[Numbers], label: str | None = None) -> list[Numbers]:
        results = []
        answers = self._run_slots(entry, (dict(zip(entry.inputs, case, strict=True)) for case in cases))
        for number, answer in enumerate(answers, start=1):
            with _about(label, number):
                results.append(tuple(accepted(answer).value.values()))
        return results

    def _affine_sum(self, group: int, terms: list[Numbers]) -> Numbers | None:
        if not terms:
            return None
        while len(terms) > 1:  # in pairs, so that every lane has work
            pairs = (f + g for f, g in zip(terms[::2], terms[1::2], strict=False))
            terms = self._each(self._entry(group, "add"), pairs) + terms[len(terms) // 2 * 2 :]
        ((*point, infinite),) = self._each(self._entry(group, "affine"), terms)
        return None if infinite else tuple(point)


def _about(label: str | None, number: int) -> contextlib.AbstractContextManager[None]:
    """Say which item of a list a refusal is about."""
    return naming(f"{label} {number}") if label else contextlib.nullcontext()


def _listed(name: str, items: Iterable[T]) -> list[T]:
    if not isinstance(items, Iterable):
        raise InputError(f"{name} must be a list, not {type(items).__name__}")
    return list(items)


def _numbers(what: str, count: int, given: Sequence[int]) -> Numbers:
    numbers = sequence(what, given)
    if len(numbers) != count:
        raise InputError(f"{what} must be {count} number{'s' * (count > 1)}, not {len(numbers)}")
    return tuple(integer(f"each number of {what}", number) for number in numbers)


def _projective(point: Sequence[int] | None, size: int) -> Numbers:
    zero, one = (0,) * size, (1,) + (0,) * (size - 1)
    return zero + one + zero if point is None else (*point, *one)
