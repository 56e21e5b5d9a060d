"""The core's refusals, by the field that the user gave, where the core knows only an operand."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from amaranth_pairing.curves import Curve, explain_point
from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.program import Refusal
from amaranth_pairing.host.jobs import UnfitOperand
from amaranth_pairing.host.points import POINT_NAMES

from .session import Affine, Session, point_slots


class Suspect(Protocol):
    """A point, with what messages call it and a likely cause if it is refused."""

    @property
    def field(self) -> str: ...
    def hint(self) -> str | None: ...


class Given(NamedTuple):
    """An affine point. `first_half` is that which its format puts first in Fp2."""

    field: str
    group: int
    point: Affine
    curve: Curve
    first_half: str = "real"

    @property
    def slots(self) -> tuple[int, ...]:
        return point_slots(self.group, self.point)

    def hint(self) -> str | None:
        if self.point is None:
            return None
        return explain_point(self.curve, POINT_NAMES[self.group - 1], self.point, first_half=self.first_half)


def refusal_of(error: InputError, operands: Mapping[str, Suspect]) -> InputError:
    """The reason that is about the first of these operands to be refused, or else `error` itself."""
    reasons = error.reasons if isinstance(error, Refusal) else (str(error),)
    for operand, suspect in operands.items():
        for reason in reasons:
            if re.split(r"[ .]", reason)[0] != operand:
                continue
            is_too_wide = isinstance(error, UnfitOperand)
            complaint = "has a coordinate that is not below p" if is_too_wide else reason.partition(" ")[2]
            hint = suspect.hint()
            return InputError(f"{suspect.field}: it {complaint}" + (f" ({hint})" if hint else ""))
    return error


def check_points(session: Session, points: Sequence[Given]) -> None:
    """Validate points of one group on all lanes. Raises `InputError` for the first that is not in it."""
    group = points[0].group
    for point, answer in zip(
        points, session.answers(f"g{group}-check", (p.slots for p in points)), strict=True
    ):
        if isinstance(answer, InputError):
            raise refusal_of(answer, {POINT_NAMES[group - 1]: point})
