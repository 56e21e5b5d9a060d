"""Points as a core's operands, and their refusals."""

from collections.abc import Mapping, Sequence
from typing import Literal

from amaranth_pairing.cores.interface import Core, EntryInfo
from amaranth_pairing.curves import Curve, explain_point
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas.entries.products import IN_SECOND_PAIR
from amaranth_pairing.formulas.entries.validation import POINT_OF_FAULT
from amaranth_pairing.formulas.language.program import Refusal

from .jobs import UnfitOperand

# Affine coordinates, the real half of an Fp2 value first. None is the point at infinity.
Point = Sequence[int] | None
PointName = Literal["P", "Q"]

POINT_NAMES: tuple[PointName, ...] = ("P", "Q")


def check_group(group: int) -> None:
    # Anything else in its place may be a secret.
    if type(group) is not int or group not in (1, 2):
        shown = f", not {group}" if type(group) is int and abs(group) < 100 else ""
        raise UsageError(f"the groups are 1 and 2{shown}")


def coordinates_of(entry: EntryInfo, name: PointName) -> tuple[str, ...]:
    """The coordinates that an entry point takes for a point, in order. Their number depends on the curve."""
    operands = (operand.partition(".") for operand in entry.inputs)
    return tuple(key for point, _, key in operands if point == name and key != "infinity")


class PointRefusal(InputError):
    """One of `points` was refused. `reasons` maps each reason to the point that it is about, if it says.

    `place` is where they stand in a list, such as "pair 3". `curve` serves only to find hints.
    """

    def __init__(
        self,
        reasons: Mapping[str, PointName | None],
        points: Mapping[PointName, Point],
        curve: Curve | None = None,
        place: str = "",
    ) -> None:
        super().__init__(reasons, points, curve, place)
        self.reasons, self.points, self.curve, self.place = reasons, points, curve, place

    def __str__(self) -> str:
        return self.worded()

    def worded(self, *, first_half: str = "real") -> str:
        """The reasons, with likely causes such as swapped halves. These only word a decision already made."""
        words = [f"{self.place}:"] if self.place else []
        words.append("; ".join(self.reasons))
        for name, point in self.points.items():
            if self.curve is None or point is None:
                continue
            if hint := explain_point(self.curve, name, point, first_half=first_half):
                words.append(f"({name}: {hint})")
        return " ".join(words)


def point_refusal(
    core: Core, error: Refusal | UnfitOperand, points: Mapping[PointName, Point], place: str = ""
) -> PointRefusal:
    reasons: dict[str, PointName | None]
    if isinstance(error, Refusal):
        reasons = {reason: POINT_OF_FAULT.get(reason) for reason in error.reasons if reason != IN_SECOND_PAIR}
    else:
        reasons = {str(error): next((name for name in points if error.slot.startswith(name)), None)}
    curve = getattr(core, "curve", None)
    return PointRefusal(reasons, points, curve if isinstance(curve, Curve) else None, place)
